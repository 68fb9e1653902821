//! What holds the frame back: the rule, and the words for it in the text, the page and the overlay.

use std::time::Duration;

use super::text::printable;
use super::{Bound, FrameStats, Slack, ThreadWork};
use crate::model::FrameEnd;

/// A side bounds the frame if its work fills this much of the interval.
const BOUNDING_SHARE: f64 = 0.8;

fn share(frame: &FrameStats, work: Option<Duration>) -> Option<f64> {
    Some(work?.div_duration_f64(frame.interval?.mean)).filter(|share| share.is_finite())
}

/// The verdict that the interval and the two sides' work give.
pub(crate) fn bound(frame: &FrameStats) -> Bound {
    let fills = |share: f64| share >= BOUNDING_SHARE;
    let gpu_may_be_full = share(frame, frame.gpu_work_at_most).is_some_and(fills);
    // A thread that the operating system has timed is never fuller only because it waits for the GPU.
    let is_measured = frame.ends_at.is_some_and(|end| end != FrameEnd::Call);
    match [frame.gpu_work, frame.cpu_work].map(|work| share(frame, work)) {
        [Some(gpu), cpu] if fills(gpu) && (is_measured || cpu.is_none_or(|cpu| cpu <= gpu)) => {
            Bound::Gpu
        }
        [_, Some(cpu)] if fills(cpu) => Bound::Cpu,
        [Some(_), Some(_)] if !gpu_may_be_full => Bound::Neither,
        _ => Bound::Unknown,
    }
}

/// A frame's [`Bound`] in words.
#[derive(Clone, Copy, Debug)]
pub struct FrameVerdict<'a> {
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
    pub advice: &'static str,
    frame: &'a FrameStats,
}

impl<'a> FrameVerdict<'a> {
    /// There is none without an interval. It doesn't allocate.
    pub fn of(frame: &'a FrameStats) -> Option<Self> {
        frame.interval?;
        let percents = [frame.gpu_work, frame.cpu_work].map(|work| percent(frame, work));
        let plain = |title| Self {
            title,
            short_title: title,
            percents,
            hint: None,
            advice: "",
            frame,
        };
        Some(match frame.bound {
            Bound::Gpu => plain("GPU-bound"),
            Bound::Cpu => plain("CPU-bound"),
            Bound::Neither => Self {
                short_title: "Not GPU- or CPU-bound",
                advice: explain_slack(frame),
                ..plain("Neither GPU- nor CPU-bound")
            },
            Bound::Unknown => {
                let (hint, advice) = what_is_missing(frame);
                Self {
                    short_title: "Bound unknown",
                    hint: Some(hint),
                    advice,
                    ..plain(match frame.has_steps() {
                        true => "Can't tell what bounds the run",
                        false => "Can't tell what bounds the frame",
                    })
                }
            }
        })
    }

    /// The figures that decided it, and what to do about it. It starts in lower case.
    pub fn reason(&self, threads: &[ThreadWork]) -> String {
        let whole = if self.frame.has_steps() {
            "the time"
        } else {
            "the frame"
        };
        let most = percent(self.frame, self.frame.gpu_work_at_most);
        let gpu = self.percents[0].map(|least| match most {
            Some(most) if most.round() > least.round() => format!("{least:.0}% to {most:.0}%"),
            _ => format!("{least:.0}%"),
        });
        let thread = threads.first().map_or("the CPU".to_owned(), |thread| {
            format!("the busiest thread ({})", printable(&thread.name, 32))
        });
        let figures = match (gpu, self.percents[1]) {
            (Some(gpu), Some(cpu)) => {
                format!("the GPU works for {gpu} of {whole}, and {thread} for {cpu:.0}%")
            }
            (Some(gpu), None) => format!("the GPU works for {gpu} of {whole}"),
            (None, Some(cpu)) => format!("{thread} works for {cpu:.0}% of {whole}"),
            (None, None) => "no work is timed".to_owned(),
        };
        format!("{figures}. {}", self.advice).trim_end().to_owned()
    }
}

fn percent(frame: &FrameStats, work: Option<Duration>) -> Option<f64> {
    share(frame, work).map(|share| share.min(1.0) * 100.0)
}

fn explain_slack(frame: &FrameStats) -> &'static str {
    match (frame.slack.unwrap_or_default(), frame.has_steps()) {
        (Slack::Display, false) => {
            "The program waits for the display. Switch its vsync off to see its full speed."
        }
        (Slack::Display, true) => "The program waits for the display.",
        (Slack::Semaphore, _) if frame.ends_at == Some(FrameEnd::Present) => {
            "Its submits wait for a semaphore, as they do for the display under vsync."
        }
        (Slack::Semaphore, _) => "Its submits wait for a semaphore.",
        (Slack::Sleeping, false) => {
            "The program sleeps or is blocked outside Vulkan, as by a frame limiter, a lock, a file or \
             a busy machine."
        }
        (Slack::Sleeping, true) => {
            "The program sleeps or is blocked outside Vulkan, as by a pause, a lock, a file or a busy \
             machine."
        }
        (Slack::TakingTurns, _) => {
            "The CPU and the GPU are taking turns: the program waits for its work before it \
             submits more."
        }
        (Slack::Unknown, false) => "Look for vsync, a frame limiter, or too few frames in flight.",
        (Slack::Unknown, true) => "",
    }
}

/// In a few words, and in full.
fn what_is_missing(frame: &FrameStats) -> (&'static str, &'static str) {
    let has_gpu_time = frame.gpu_work.is_some();
    match (frame.is_from_layer(), frame.cpu_work) {
        (true, None) if frame.ends_at.is_none() => (
            "no CPU time",
            "The recording has no CPU times. Record it again with this version.",
        ),
        (true, None) => ("no CPU time", "The threads' CPU times were not measured."),
        (true, _) if frame.timed == Some(0) => (
            "no GPU time",
            "Record for longer, or give `--every` a smaller number.",
        ),
        (true, _) if frame.gpu_all_queues.is_none() && frame.gpu.is_some() => (
            "GPU time in part",
            "Some of the GPU's work is untimed, or its queues' clocks can't be lined up.",
        ),
        (true, _) => (
            "GPU time missing",
            "Some of the GPU's work is untimed; the losses say why.",
        ),
        (false, None) => (
            "add wait_section",
            "Put a `wait_section` around each wait for a fence, an acquire or a present.",
        ),
        (false, _) if has_gpu_time => (
            "gaps between buffers",
            "Between two command buffers it may work or be idle. `ash-profiler run` sees which.",
        ),
        (false, _) => (
            "no GPU time",
            "There is no GPU time. End the frame with `end_frame_in`, or add a GPU section.",
        ),
    }
}
