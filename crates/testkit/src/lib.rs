//! What the project's tests and benchmarks share.
#![allow(missing_docs, reason = "nobody outside the project uses it")]
#![allow(clippy::new_without_default, reason = "a device is no default value")]

mod display;
pub mod fake;
pub mod real;
pub mod simulated;

pub use display::Display;
