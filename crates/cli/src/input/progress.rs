//! Showing that a long read goes on.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A read that takes less shows no progress.
pub const QUICK_READ: Duration = Duration::from_millis(200);

/// It is drawn only on a terminal.
pub fn progress_bar(bytes: Option<u64>) -> ProgressBar {
    let (bar, template) = match bytes {
        Some(bytes) => (
            ProgressBar::new(bytes),
            "reading {bar:30} {percent}% of {total_bytes}",
        ),
        None => (ProgressBar::no_length(), "reading: {bytes} so far"),
    };
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}

/// For a first pass, whose length is not known. It turns until it drops.
pub struct Spinner(Option<(Sender<()>, JoinHandle<()>)>);

impl Spinner {
    pub fn new() -> Self {
        let (stop, stopped) = mpsc::channel();
        let turn = move || {
            let mut bar = None;
            while stopped.recv_timeout(5 * QUICK_READ) == Err(RecvTimeoutError::Timeout) {
                let new = || ProgressBar::new_spinner().with_message("reading: looking for frames");
                bar.get_or_insert_with(new).tick();
            }
            bar.inspect(ProgressBar::finish_and_clear);
        };
        Self(Some((stop, thread::spawn(turn))))
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.0.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}
