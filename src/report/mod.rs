//! The report as plain data, and its text and JSON forms.
#![forbid(unsafe_code)]

mod data;
#[cfg(test)]
mod fixture;
#[cfg(feature = "serde")]
mod json;
mod stutter;
mod text;
pub(crate) mod units;

pub use data::{
    FrameStats, Loss, ProfilerState, QueueReport, RecentFrame, RecentSection, Report,
    SectionReport, Stats,
};
pub use stutter::{CompileTime, Growth, Hitch, PipelineReport, Side};
