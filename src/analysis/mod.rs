//! Records in, reports out. Nothing here has a device, a clock or a lock.
#![forbid(unsafe_code)]

mod collector;
mod compiles;
mod history;
mod overlap;
mod reporting;

pub use collector::Collector;
pub(crate) use compiles::CompileRates;
