//! What the user sees while a program runs.

use std::ops::ControlFlow;

use super::recordings::Written;

/// It is dropped before the report is printed.
pub trait Watcher {
    /// Shows the busiest recording, and lets a moment pass. It breaks if the user wants to end the run.
    fn watch(&mut self, recording: Option<&Written>) -> ControlFlow<()>;

    /// Tells the user something.
    fn note(&mut self, text: &str);
}
