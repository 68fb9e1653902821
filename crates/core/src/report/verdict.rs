//! What holds the frame back: the rule, and the words for it in the text, the page and the overlay.

use std::fmt;
use std::time::Duration;

use super::{Bound, FrameStats};

/// A side bounds the frame if its work fills this much of the interval.
const BOUNDING_SHARE: f64 = 0.8;

/// The parts of the interval that the GPU's work and the CPU's fill.
fn work_shares(frame: &FrameStats) -> [Option<f64>; 2] {
    let share = |work: Option<Duration>| {
        Some(work?.div_duration_f64(frame.interval?.mean)).filter(|share| share.is_finite())
    };
    [frame.gpu_work, frame.cpu_work].map(share)
}

/// The verdict that the interval and the two sides' work give.
pub(crate) fn bound(frame: &FrameStats) -> Bound {
    let fills = |share: f64| share >= BOUNDING_SHARE;
    match work_shares(frame) {
        [Some(gpu), cpu] if fills(gpu) && cpu.is_none_or(|cpu| cpu <= gpu) => Bound::Gpu,
        [_, Some(cpu)] if fills(cpu) => Bound::Cpu,
        [Some(_), Some(_)] => Bound::Neither,
        _ => Bound::Unknown,
    }
}

/// A frame's [`Bound`] in words. `Display` gives the title and the reason.
#[derive(Clone, Copy, Debug)]
pub struct FrameVerdict {
    /// The conclusion.
    pub title: &'static str,
    /// The same for a narrow panel.
    pub short_title: &'static str,
    /// How much of the interval the GPU and the CPU work. Frames can overlap on the GPU, so these are
    /// cut off at 100.
    pub percents: [Option<f64>; 2],
    /// In two or three words, what a better verdict lacks.
    pub hint: Option<&'static str>,
    /// What follows the figures.
    ending: &'static str,
}

impl FrameVerdict {
    /// There is none without an interval. It doesn't allocate.
    pub fn of(frame: &FrameStats) -> Option<Self> {
        frame.interval?;
        let percents = work_shares(frame).map(|share| share.map(|share| share.min(1.0) * 100.0));
        let plain = |title| Self {
            title,
            short_title: title,
            percents,
            hint: None,
            ending: ".",
        };
        let unknown = |hint, ending| Self {
            short_title: "Bound unknown",
            hint: Some(hint),
            ending,
            ..plain("Can't tell what bounds the frame")
        };
        Some(match (frame.bound, percents) {
            (Bound::Gpu, _) => plain("GPU-bound"),
            (Bound::Cpu, _) => plain("CPU-bound"),
            (Bound::Neither, _) => Self {
                short_title: "Not GPU- or CPU-bound",
                ending: ". Look for vsync, a frame limiter, or too few frames in flight.",
                ..plain("Neither GPU- nor CPU-bound")
            },
            (Bound::Unknown, [_, Some(_)]) => unknown(
                "no GPU time",
                ", and there is no GPU time. End the frame with `end_frame_in`, or add a GPU section.",
            ),
            (Bound::Unknown, [_, None]) => unknown(
                "add wait_section",
                ". Put a `wait_section` around each wait for a fence, an acquire or a present.",
            ),
        })
    }

    /// The figures that decided it, and what to do about it. It starts in lower case.
    pub fn reason(&self) -> String {
        let figures = match self.percents {
            [Some(gpu), Some(cpu)] => {
                format!("the GPU works for {gpu:.0}% of the frame, and the CPU for {cpu:.0}%")
            }
            [Some(gpu), None] => format!("the GPU works for {gpu:.0}% of the frame"),
            [None, Some(cpu)] => format!("the CPU works for {cpu:.0}% of the frame"),
            [None, None] => "no work is timed".to_owned(),
        };
        figures + self.ending
    }
}

impl fmt::Display for FrameVerdict {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.title, self.reason())
    }
}
