//! The chosen frames, with the events that happened during them.

use std::collections::BTreeMap;

use anyhow::Result;
use ash_profiler_core::model::{CallKind, Record};

use crate::input::{Playback, Played};

/// Events arrive before the frames in which they happened, as those wait for the GPU. So each waits
/// for the first frame that ends after it, and shares that frame's fate.
pub fn play_chosen(
    playback: &mut Playback,
    mut write: impl FnMut(&Record) -> Result<()>,
) -> Result<()> {
    let takes_all = playback.choice.is_all();
    let mut waiting = BTreeMap::<u64, Vec<Record>>::new();
    let mut is_chosen = false;
    playback.play(|played| {
        let frame_end = match played {
            Played::Skipped { end } => end,
            Played::Record(record) if takes_all => return write(record),
            Played::Record(record @ Record::Frame(frame)) => write(record).map(|()| frame.end)?,
            Played::Record(record) => {
                let Some(time) = time_of(record) else {
                    return write(record);
                };
                waiting.entry(time).or_default().push(record.clone());
                return Ok(());
            }
        };
        is_chosen = matches!(played, Played::Record(_));
        let later = waiting.split_off(&frame_end.saturating_add(1));
        let due = std::mem::replace(&mut waiting, later);
        due.values()
            .flatten()
            .filter(|_| is_chosen)
            .try_for_each(&mut write)
    })?;
    waiting
        .values()
        .flatten()
        .filter(|_| is_chosen)
        .try_for_each(write)
}

/// When an event ended or, for a single-shot, was last recorded into.
fn time_of(record: &Record) -> Option<u64> {
    match record {
        Record::SingleShot(calls) => {
            let own = calls
                .list
                .iter()
                .filter(|call| call.kind != CallKind::Context);
            own.map(|call| call.cpu_end().unwrap_or(call.cpu_begin))
                .max()
        }
        Record::CompileEnd(compile) => Some(compile.time.end),
        Record::Async { time, .. } => Some(time.end),
        Record::Counter { time, .. } => Some(*time),
        _ => None,
    }
}
