//! Runs that were recorded earlier.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::reading;
use super::runs::{Design, FRAME, FRAME_ON_GPU, Measured, Runs, SIDES};
use crate::input::{FrameChoice, Playback, is_json};
use crate::run::EXTRA_FOLDER;

/// A range is cut into at most this many stretches, of at least this many frames.
const STRETCHES: u64 = 10;
const STRETCH_FRAMES: u64 = 5;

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
            let (mut playback, number) = (open(file, choice)?, runs.count());
            dates.push((playback.reader.info().date, side, number));
            programs[side].insert(playback.reader.info().program.clone());
            let run = reading::read(runs, &mut playback, u64::MAX)?;
            runs.add(run);
            ensure!(
                runs.has_times_of(number),
                "{file:?} has no times to compare"
            );
        }
    }

    ensure!(
        sides.iter().all(|side| side.count() > 0),
        "{EXTRA_FOLDER} is a folder; name the recordings themselves"
    );

    dates.sort();
    let mut places = sides.each_ref().map(|side| vec![0.0; side.count()]);
    for (place, &(_, side, run)) in dates.iter().enumerate() {
        places[side][run] = place as f64;
    }
    let [old, new] = sides.each_ref().map(Runs::count);
    Ok(Measured {
        titles: programs
            .map(|names| Vec::from_iter(names).join(", "))
            .into(),
        method: format!("{old} old and {new} new recordings"),
        design: Design::Stored(places),
        sides: sides.into(),
        warnings,
    })
}

/// One process has one bias, so the stretches of its ranges can stand for runs.
pub fn read_ranges(file: &Path, choices: [FrameChoice; 2]) -> Result<Measured> {
    let mut sides = [Runs::default(), Runs::default()];
    let (mut places, mut spans) = ([Vec::new(), Vec::new()], Vec::new());
    for (side, runs) in sides.iter_mut().enumerate() {
        let mut playback = open(file, &choices[side])?;
        playback.warns_if_cut = side == 0;
        let mut run = reading::read(runs, &mut playback, u64::MAX)?;
        let frames = [FRAME, FRAME_ON_GPU].map(|node| run.series(node).samples.clone());
        let numbers = frames.iter().flatten().map(|&(number, _)| number);
        let numbers = BTreeSet::from_iter(numbers.filter(|it| !run.warm_up.contains(it)));
        let (Some(&first), Some(&last)) = (numbers.first(), numbers.last()) else {
            anyhow::bail!("{file:?} has no times in its {}", choices[side]);
        };
        let length = last + 1 - first;
        let count = (length / STRETCH_FRAMES).clamp(1, STRETCHES);
        for [start, end] in (0..count).map(|it| [it, it + 1].map(|it| first + length * it / count))
        {
            runs.add(run.stretch(start..end));
            places[side].push((start + end) as f64 / 2.0);
        }
        spans.push(first..=last);
    }
    ensure!(
        spans[0].end() < spans[1].start() || spans[1].end() < spans[0].start(),
        "the two ranges have frames in common; end one before the other begins"
    );
    let [old, new] = sides.each_ref().map(Runs::count);
    Ok(Measured {
        titles: choices.map(|choice| choice.to_string()).into(),
        method: format!("{old} and {new} stretches of one recording"),
        design: Design::Stretches(places),
        sides: sides.into(),
        warnings: Vec::new(),
    })
}

fn open(file: &Path, choice: &FrameChoice) -> Result<Playback> {
    ensure!(
        !is_json(file),
        "{file:?} is a saved report; `compare` needs recordings (.ashprof)"
    );
    reading::open(file, choice)
}
