//! The report as plain data, and its text and JSON forms.
#![forbid(unsafe_code)]

mod data;
#[cfg(test)]
pub(crate) mod fixture;
pub mod for_command;
#[cfg(feature = "serde")]
mod json;
mod share;
mod stutter;
mod text;
pub(crate) mod units;

pub use data::{
    FrameStats, Loss, ProfilerState, QueueReport, RecentFrame, RecentSection, Report,
    SectionReport, Stats,
};
pub(crate) use share::share;
pub use stutter::{CompileTime, Growth, Hitch, PipelineReport, Side};
