//! The report as plain data, and its text and JSON forms.
#![forbid(unsafe_code)]

mod data;
mod stutter;

pub use data::{
    FrameStats, Loss, ProfilerState, QueueReport, RecentFrame, RecentSection, Report,
    SectionReport, Stats,
};
pub use stutter::{CompileTime, Growth, Hitch, PipelineReport, Side};
