//! Which of the GPU, compiles, the CPU and a wait made a frame slow.

use smallvec::SmallVec;

use super::frame_times::{CPU_WORK, FrameTimes, SPAN};
use super::rise::Rise;
use super::series::Series;
use super::stats::median;
use super::threshold::BASELINE_FRAMES;
use crate::model::{FrameRecord, nanos};
use crate::report::{Growth, HitchCause, SectionKind};

/// By how much the newest frame's CPU work is above the usual, if that work is known.
pub(super) fn more_work(times: &FrameTimes) -> Option<u64> {
    times
        .frame
        .newest_first()
        .next()
        .filter(|(_, it)| it.calls > 0)?;
    Rise::of(&times.frame, CPU_WORK, None).map(|work| work.excess())
}

/// The largest rise on a queue in the newest frame, though that has too few earlier times for a hitch.
pub(super) fn rare_gpu_work(times: &FrameTimes) -> Option<Rise> {
    let queues = (0..=u8::MAX).zip(&times.queues);
    let used = queues.filter(|(_, series)| series.arrival == times.frame.arrival);
    let rise = |(queue, series): (u8, &Series)| {
        let mut spans = series.newest_first().map(|(_, it)| it.times[SPAN].get());
        let time = spans.next()??;
        let mut earlier: SmallVec<[u64; BASELINE_FRAMES]> =
            spans.flatten().take(BASELINE_FRAMES).collect();
        let median = median(&mut earlier).unwrap_or(0);
        let is_rare = earlier.len() < BASELINE_FRAMES / 2;
        is_rare.then_some(Rise {
            queue: Some(queue),
            time,
            previous: median,
            median,
            expected: 0,
        })
    };
    used.filter_map(rise).max_by_key(Rise::excess)
}

/// A thread that compiles seems to work, and one that needs the pipeline seems to wait. So those
/// count only for what compiles leave over.
pub(super) fn cause_of(
    rise: Rise,
    record: &FrameRecord,
    more_work: Option<u64>,
    sections: &[Growth],
) -> HitchCause {
    if rise.queue.is_some() {
        return HitchCause::Gpu;
    }
    let (excess, compiling) = (rise.excess(), record.compiles.busy);
    let grown = |is_wait: bool| {
        let sections = sections
            .iter()
            .filter(|it| (it.kind == SectionKind::Wait) == is_wait);
        let growth = sections.map(|it| nanos(it.time.saturating_sub(it.median)));
        growth.fold(0, u64::saturating_add)
    };
    let (work, wait) = match more_work {
        Some(work) => (work, excess.saturating_sub(work)),
        None => (grown(false), grown(true)),
    };
    let unexplained = excess.saturating_sub(work.saturating_add(wait));
    // The wait may have been for work on the GPU that was not timed.
    let is_skipped = record.usage.as_ref().is_some_and(|it| it.is_skipped);
    let others = [
        (unexplained, HitchCause::Unknown),
        (
            wait,
            if is_skipped {
                HitchCause::Unknown
            } else {
                HitchCause::Wait
            },
        ),
        (work, HitchCause::Cpu),
    ];
    let others = others.map(|(time, cause)| (time.saturating_sub(compiling), cause));
    let all = others
        .into_iter()
        .chain([(compiling, HitchCause::Compiles)]);
    all.max_by_key(|&(time, _)| time)
        .map_or(HitchCause::Unknown, |(_, cause)| cause)
}
