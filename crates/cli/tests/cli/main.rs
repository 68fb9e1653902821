//! Runs the real binary, as a user does.

mod check;
mod saved_reports;
mod show;
mod support;
mod usage;
