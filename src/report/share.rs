//! A section's share of the frame.

use super::{Report, SectionReport};

/// The section's part of its queue's GPU time over the whole window, so that the shares of
/// siblings add up even if some run only now and then.
pub(crate) fn share(report: &Report, section: &SectionReport) -> Option<f64> {
    let frame = match section.queue {
        Some(queue) => report.queues.get(queue)?.gpu?,
        None => report.frame.gpu?,
    };
    let share = section.gpu?.mean.div_duration_f64(frame.mean) * section.frequency;
    (section.frequency > 0.0 && share.is_finite()).then_some(share)
}
