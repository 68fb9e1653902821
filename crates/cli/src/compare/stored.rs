//! Runs that were recorded earlier.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::runs::{Design, Measured, Runs};
use crate::input::{FrameChoice, Input, Source};

pub fn read(files: [&[PathBuf]; 2], choice: &FrameChoice) -> Result<Measured> {
    let mut sides = [Runs::default(), Runs::default()];
    let (mut dates, mut warnings) = (Vec::new(), Vec::new());
    for (side, runs) in sides.iter_mut().enumerate() {
        let mut seen = HashSet::new();
        for file in files[side] {
            // It would pass for a second run that agrees with the first.
            if !seen.insert(file.canonicalize().unwrap_or(file.clone())) {
                warnings.push(format!("{file:?} is named twice, and counts once"));
                continue;
            }
            let (file, frames) = (file.clone(), choice.clone());
            let input = Input { file, frames };
            let file = &input.file;
            let Source::Recording(mut playback) = input.open()? else {
                bail!("{file:?} is a saved report; `compare` needs recordings (.ashprof)");
            };
            let run = runs.count;
            dates.push((playback.reader.info().date, side, run));
            runs.read(&mut playback, u64::MAX)?;
            ensure!(runs.has_times_of(run), "{file:?} has no times to compare");
        }
    }

    dates.sort();
    let mut places = sides.each_ref().map(|side| vec![0.0; side.count]);
    for (place, &(_, side, run)) in dates.iter().enumerate() {
        places[side][run] = place as f64;
    }
    Ok(Measured {
        titles: [0, 1].map(|side| title(&files[side][0], sides[side].count)),
        method: format!(
            "{} old and {} new recordings",
            sides[0].count, sides[1].count
        ),
        design: Design::Stored(places),
        sides,
        warnings,
    })
}

fn title(first: &Path, count: usize) -> String {
    match count {
        1 => first.display().to_string(),
        _ => format!("{} and {} more", first.display(), count - 1),
    }
}
