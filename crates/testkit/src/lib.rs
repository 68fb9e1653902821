//! What the project's tests and benchmarks share.
#![allow(missing_docs, reason = "nobody outside the project uses it")]
#![allow(clippy::new_without_default, reason = "a device is no default value")]

mod display;
mod examples;
pub mod fake;
pub mod real;
pub mod simulated;
mod validation;

pub use display::Display;
pub use examples::build_examples;
pub use validation::write_validation_settings;
