//! The report as plain data, and its text and JSON forms.
#![forbid(unsafe_code)]

mod data;
mod experiment;
#[cfg(test)]
pub(crate) mod fixture;
pub mod for_command;
#[cfg(feature = "serde")]
mod json;
mod section;
mod stutter;
mod summary;
mod text;
pub(crate) mod units;

pub(crate) use data::outside_sections;
pub use data::{
    Bound, DeviceInfo, FrameStats, Loss, ProfilerState, QueueReport, RecentFrame, RecentSection,
    Report, Stats, WorstFrame,
};
pub use experiment::{ExperimentReport, Ratio, VariantReport, Verdict};
pub use section::{PipelineStatistics, SectionKind, SectionReport};
pub use stutter::{CompileTime, Growth, Hitch, PipelineReport, Side};
pub use summary::{SectionSummary, Summary, Timing};
