//! The line that counts frames while the program runs.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;

use super::recordings::Written;
use super::watcher::Watcher;
use crate::terminal;

const POLL_INTERVAL: Duration = Duration::from_millis(20);
const STATUS_INTERVAL: Duration = Duration::from_millis(500);

/// It shows only on a terminal.
pub struct StatusLine {
    bar: ProgressBar,
    /// When it was last drawn, and the frames and GPU time until then.
    before: (Instant, u64, u64),
}

impl StatusLine {
    pub fn new(quiet: bool) -> Self {
        Self {
            bar: if quiet {
                ProgressBar::hidden()
            } else {
                ProgressBar::new_spinner()
            },
            before: (Instant::now(), 0, 0),
        }
    }

    fn update(&mut self, recording: Option<&Written>) {
        let (then, frames_then, gpu_then) = self.before;
        if then.elapsed() < STATUS_INTERVAL {
            return;
        }
        let (frames, gpu_time) = recording.map_or((0, 0), |it| (it.frames, it.gpu_time));
        self.before = (Instant::now(), frames, gpu_time);
        self.bar
            .set_message(match frames.saturating_sub(frames_then) as f64 {
                _ if recording.is_none() => "waiting for GPU work".into(),
                _ if recording.is_some_and(|it| it.is_paused) => {
                    format!("paused, with {frames} frames")
                }
                0.0 => format!("{frames} frames"),
                new => format!(
                    "{frames} frames, {:.1} a second, GPU {:.2} ms",
                    new / then.elapsed().as_secs_f64(),
                    gpu_time.saturating_sub(gpu_then) as f64 / new / 1e6
                ),
            });
        self.bar.tick();
    }
}

impl Watcher for StatusLine {
    fn watch(&mut self, recording: Option<&Written>) -> ControlFlow<()> {
        self.update(recording);
        std::thread::sleep(POLL_INTERVAL);
        ControlFlow::Continue(())
    }

    /// Prints above the line, and also where there is no terminal.
    fn note(&mut self, text: &str) {
        self.bar.suspend(|| terminal::note(text));
    }
}

impl Drop for StatusLine {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
