//! Running commands under the layer, round after round. Each round starts all of them afresh.

mod command_line;
mod flags;
mod interrupts;
mod program;
mod round;
mod turns;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

pub use self::flags::Flags;
pub use self::interrupts::Interrupted;
use self::program::Finished;
use self::round::{Length, Stage};
use super::comparison::Question;
use super::estimate::LEAST_RUNS;
use super::privacy::without_quoted;
use super::reading;
use super::runs::{Design, FRAME, Measured, Run, Runs};
use super::stopping::{self, PATIENT_ROUNDS};
use super::sweep::Sweep;
use crate::input::FrameChoice;
use crate::run::Folder;
use crate::terminal::printable;

const DEFAULT_FRAMES: u64 = 200;
const DEFAULT_TIME: Duration = Duration::from_secs(60);
/// How long each program without presents gets, to show that it ends by itself.
const TIME_TO_END: Duration = Duration::from_secs(15);

pub fn measure(
    lines: &[String],
    flags: &Flags,
    choice: &FrameChoice,
    question: Question,
) -> Result<(Measured, Sweep)> {
    let spare_folder = Folder::new()?;
    let mut rounds = Rounds {
        stage: Stage::new(lines, flags, choice.ends.frame_end, &spare_folder)?,
        flags,
        choice,
        length: match flags.to_end {
            true => Length::ToEnd,
            false if wants_all(flags, choice) => Length::FramesOrEnd(DEFAULT_FRAMES, TIME_TO_END),
            false => Length::Frames(flags.frames.unwrap_or(DEFAULT_FRAMES)),
        },
        sides: lines.iter().map(|_| Runs::default()).collect(),
        warnings: BTreeSet::new(),
    };
    // Each side starts first as often, so that a machine that warms up favours none.
    let mut order = Vec::from_iter(0..lines.len());
    fastrand::shuffle(&mut order);
    let start = Instant::now();
    let sweep = loop {
        let number = rounds.sides[0].count() + 1;
        let title = match flags.rounds {
            Some(all) => format!("round {number} of {all}"),
            None => format!("round {number}"),
        };
        rounds.stage.announce(&title);
        rounds.add_round(&order).context(title)?;
        order.rotate_left(1);
        let is_late = match flags.max_time {
            Some(time) => number >= LEAST_RUNS && start.elapsed() >= time,
            None => number >= PATIENT_ROUNDS && start.elapsed() >= DEFAULT_TIME,
        };
        let sides = &rounds.sides;
        let sweep = match flags.rounds {
            Some(all) if number < all as usize => None,
            Some(_) => Some(Sweep::new(sides, &Design::Rounds, question, 1.0)),
            None => stopping::look(sides, question, is_late),
        };
        if let Some(sweep) = sweep {
            break sweep;
        }
    };
    let measured = Measured {
        method: rounds.method(),
        titles: rounds.stage.programs(),
        sides: rounds.sides,
        design: Design::Rounds,
        warnings: rounds.warnings.into_iter().collect(),
    };
    Ok((measured, sweep))
}

fn wants_all(flags: &Flags, choice: &FrameChoice) -> bool {
    flags.frames.is_none() && (choice.is_all() || choice.skips_warm_up())
}

struct Rounds<'a> {
    stage: Stage<'a>,
    flags: &'a Flags,
    choice: &'a FrameChoice,
    length: Length,
    sides: Vec<Runs>,
    warnings: BTreeSet<String>,
}

impl Rounds<'_> {
    fn add_round(&mut self, order: &[usize]) -> Result<()> {
        let finished = self.stage.play(order, self.length)?;
        let mut are_jobs = wants_all(self.flags, self.choice) && self.have_steps(&finished)?;
        if are_jobs && finished.iter().any(|it| it.was_stopped) {
            are_jobs = false;
            self.warnings.insert(format!(
                "a program did not end by itself soon, so only the first {DEFAULT_FRAMES} steps are \
                 compared. If it does end, give --to-end; if not, --frames saves the wait."
            ));
        }
        if let Length::FramesOrEnd(frames, _) = self.length {
            self.length = match are_jobs {
                true => Length::ToEnd,
                false => Length::Frames(frames),
            };
        }

        let end = if are_jobs {
            u64::MAX
        } else {
            self.common_frames(&finished)?
        };
        for (side, finished) in finished.iter().enumerate() {
            let name = self.stage.names[side].clone();
            let run = self.read(side, finished, end);
            let mut run = run.with_context(|| format!("the {name} program"))?;
            run.extent.is_whole &= are_jobs;
            self.sides[side].add(run);
            for text in &finished.warnings {
                let text = printable(&without_quoted(text));
                self.warnings.insert(format!("the {name} program: {text}"));
            }
        }
        Ok(())
    }

    fn have_steps(&self, finished: &[Finished]) -> Result<bool> {
        let mut all = true;
        for program in finished {
            all = all && reading::has_steps(&program.recordings[0].path, self.choice)?;
        }
        Ok(all)
    }

    /// The work of all of a program's processes and devices is added up.
    fn read(&mut self, side: usize, finished: &Finished, end: u64) -> Result<Run> {
        let mut all: Option<Run> = None;
        for (place, recording) in finished.recordings.iter().enumerate() {
            let mut playback = reading::open(&recording.path, self.choice)?;
            playback.warns_if_cut = false;
            let run = reading::read(&mut self.sides[side], &mut playback, end);
            match (&mut all, run) {
                // A helper's device may have none of the chosen frames.
                (Some(_), Err(_))
                    if !self.choice.is_all() && recording.frames < finished.frames => {}
                (Some(all), run) => {
                    let mut run = run?;
                    *run.series(FRAME) = Default::default();
                    // A device's frames then include the time in which another waits for its turn.
                    let is_peer = place == 1 && 10 * recording.frames > finished.frames;
                    if is_peer && !self.flags.one_after_another {
                        *all.series(FRAME) = Default::default();
                        self.warnings.insert("with several devices, only the GPU's times are compared; --one-after-another gives the frames' too".into());
                    }
                    all.absorb(run);
                }
                (None, run) => all = Some(run?),
            }
        }
        Ok(all.unwrap_or_default())
    }

    /// All sides are compared over the same frames, as later ones may show another scene.
    fn common_frames(&self, finished: &[Finished]) -> Result<u64> {
        let counts = finished
            .iter()
            .map(|it| it.frames.min(self.length.frames().unwrap_or(u64::MAX)));
        let more = counts.clone().max().unwrap_or(0);
        let (fewer, side) = counts.zip(0..).min().unwrap_or_default();
        let name = &self.stage.names[side];
        let ended = format!("the {name} program ended early, after {fewer}");
        let output = &finished[side].last_output;
        if let Some(wanted) = self.flags.frames {
            ensure!(
                fewer == wanted,
                "{ended} of {wanted} frames. Make it run longer, or ask for fewer with --frames.{output}"
            );
        }
        ensure!(
            2 * fewer >= more,
            "{ended} frames, where another had {more}. Make it run longer, or compare only that many \
             with --frames.{output}"
        );
        Ok(fewer)
    }

    fn method(&self) -> String {
        let extents = || self.sides.iter().flat_map(|side| &side.extents);
        let fewest = extents().map(|it| it.frames).min().unwrap_or(0);
        let length = match extents().all(|it| it.ends_at.makes_steps()) {
            true if extents().all(|it| it.is_whole) => "whole runs".into(),
            true => format!("{fewest} steps"),
            false => format!("{fewest} frames"),
        };
        let order = match self.flags.one_after_another {
            true => "one after another",
            false => "taking turns",
        };
        let count = self.sides[0].count();
        let plural = if count == 1 { "" } else { "s" };
        format!("{count} round{plural} of {length}, {order}")
    }
}
