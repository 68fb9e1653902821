//! Runs that were recorded earlier.

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};

use super::runs::{Design, Measured, Runs, SIDES};
use crate::input::{FrameChoice, Input, Purpose, Source};
use crate::run::EXTRA_FOLDER;

pub fn read(files: [&[PathBuf]; 2], choice: &FrameChoice) -> Result<Measured> {
    let mut sides = [Runs::default(), Runs::default()];
    let (mut dates, mut warnings) = (Vec::new(), Vec::new());
    let mut programs = [BTreeSet::new(), BTreeSet::new()];
    for (side, runs) in sides.iter_mut().enumerate() {
        let mut seen = HashSet::new();
        // A pattern such as `old/*` takes in the folder that `run` leaves there.
        let files = files[side].iter().filter(|it| !it.ends_with(EXTRA_FOLDER));
        for (number, file) in (1..).zip(files) {
            // It would pass for a second run that agrees with the first.
            if !seen.insert(file.canonicalize().unwrap_or(file.clone())) {
                warnings.push(format!(
                    "file {number} of the {} side is named twice, and counts once",
                    SIDES[side]
                ));
                continue;
            }
            let (file, frames) = (file.clone(), choice.clone());
            let input = Input { file, frames };
            let file = &input.file;
            let Source::Recording(mut playback) = input.open(Purpose::Data)? else {
                bail!("{file:?} is a saved report; `compare` needs recordings (.ashprof)");
            };
            let run = runs.count;
            dates.push((playback.reader.info().date, side, run));
            programs[side].insert(playback.reader.info().program.clone());
            runs.read(&mut playback, u64::MAX)?;
            ensure!(runs.has_times_of(run), "{file:?} has no times to compare");
        }
    }

    ensure!(
        sides.iter().all(|side| side.count > 0),
        "{EXTRA_FOLDER} is a folder; name the recordings themselves"
    );

    dates.sort();
    let mut places = sides.each_ref().map(|side| vec![0.0; side.count]);
    for (place, &(_, side, run)) in dates.iter().enumerate() {
        places[side][run] = place as f64;
    }
    Ok(Measured {
        titles: programs.map(|names| Vec::from_iter(names).join(", ")),
        method: format!(
            "{} old and {} new recordings",
            sides[0].count, sides[1].count
        ),
        design: Design::Stored(places),
        sides,
        warnings,
    })
}
