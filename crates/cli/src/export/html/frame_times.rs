//! The times of one frame, which the graph and the timelines both show.

use ash_profiler_core::model::{FrameRecord, Usage};
use serde::Serialize;

#[derive(Clone, Copy, Serialize)]
pub struct FrameTimes {
    pub interval: Option<u64>,
    /// Under the layer, the work of the busiest thread.
    pub cpu: Option<u64>,
    /// On the builder's queue.
    pub gpu: Option<u64>,
}

impl FrameTimes {
    pub fn of(frame: &FrameRecord) -> Self {
        let since = |time: Option<u64>| time.map(|time| frame.end.saturating_sub(time));
        Self {
            interval: since(frame.start),
            cpu: frame
                .usage
                .as_ref()
                .map_or(since(frame.begun), Usage::cpu_work),
            gpu: frame.calls.queue_times(0).and_then(|queue| queue.span),
        }
    }
}
