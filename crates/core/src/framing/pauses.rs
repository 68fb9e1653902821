//! The stretches of a run that the user has left out, and the moments that they have marked.

use std::ops::Range;

use foldhash::HashSet;

use crate::activity::{Event, Step, Submit};
use crate::model::{LossCause, Record};

/// A pause lasts until the buffers that were recorded in it have been submitted. Past this many
/// submits they are taken to stay in use, and count as a loss.
const MOST_LATE_SUBMITS: u32 = 64;
/// Only a damaged file has more at once.
const MOST_COMPILES: usize = 65_536;
/// Later ones can still be chosen with `--range`.
const MOST_BASELINE_NOTES: u64 = 9;

#[derive(Default)]
pub(super) struct Pauses {
    /// It covers all that a frame to come could overlap.
    time: Option<Range<u64>>,
    late_submits_left: u32,
    /// Those that began in a pause, and have not ended.
    compiles: HashSet<u64>,
    baselines: u64,
    /// Those that a frame has followed.
    baselines_placed: u64,
}

impl Pauses {
    pub(super) fn take_in(&mut self, time: u64, event: &Event) {
        match event {
            Event::Paused(true) => self.time.get_or_insert(time..time).end = u64::MAX,
            Event::Paused(false) if self.is_paused() => {
                self.time.get_or_insert(time..time).end = time;
                self.late_submits_left = MOST_LATE_SUBMITS;
            }
            Event::Submit(submit) if self.late_submits_left > 0 && is_from_pause(submit) => {
                self.late_submits_left -= 1;
                let paused = self.time.get_or_insert(time..time);
                paused.end = paused.end.max(time + 1);
            }
            Event::Baseline => self.baselines += 1,
            _ => {}
        }
    }

    pub(super) fn is_paused(&self) -> bool {
        self.until() == u64::MAX
    }

    /// When the latest pause ended, or 0.
    pub(super) fn until(&self) -> u64 {
        self.time.as_ref().map_or(0, |time| time.end)
    }

    /// Whether a part of the next frame is paused.
    pub(super) fn leave_out(&mut self, frame: Range<u64>) -> bool {
        let Some(paused) = self.time.clone() else {
            return false;
        };
        self.time.take_if(|paused| paused.end <= frame.end);
        frame.start < paused.end && paused.start < frame.end
    }

    /// Whether it is the start or the end of a compile that began in a pause.
    pub(super) fn hides_compile(&mut self, record: &Record) -> bool {
        match record {
            Record::CompileStart { id, time, .. } => {
                let is_paused = self.time.as_ref().is_some_and(|it| it.contains(time));
                is_paused && self.compiles.len() < MOST_COMPILES && self.compiles.insert(*id)
            }
            Record::CompileEnd(end) => self.compiles.remove(&end.id),
            _ => false,
        }
    }

    /// Gives how many baselines come before this frame, and a sentence on each that is new.
    pub(super) fn place_baselines(&mut self, noun: &str, frame: u64) -> (u64, Vec<String>) {
        let placed = std::mem::replace(&mut self.baselines_placed, self.baselines);
        let note = |number| {
            let name = baseline_name(number);
            format!(
                "A baseline was taken before {noun} {frame}. `--range 0-{name}` chooses what came before, and `--range {name}-` the rest."
            )
        };
        let new = placed + 1..=self.baselines.min(MOST_BASELINE_NOTES);
        (self.baselines, new.map(note).collect())
    }
}

/// What `--range` calls the baseline of this number, from 1.
pub fn baseline_name(number: u64) -> String {
    match number {
        1 => "baseline".to_owned(),
        _ => format!("baseline{number}"),
    }
}

fn is_from_pause(submit: &Submit) -> bool {
    let mut steps = submit.scripts().flat_map(|script| &script.steps);
    steps.any(
        |it| matches!(it, Step::Gap(cause) if *cause.text == *LossCause::RecordedInPause.name()),
    )
}
