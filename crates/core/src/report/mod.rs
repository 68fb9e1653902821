//! The report as plain data, and its text and JSON forms.

mod data;
mod experiment;
#[cfg(any(test, feature = "testing"))]
#[allow(missing_docs, reason = "it is for tests")]
pub mod fixture;
#[cfg(feature = "serde")]
mod json;
mod section;
mod stutter;
mod summary;
pub mod text;
pub mod units;

pub use data::{
    Bound, DeviceInfo, FrameStats, Loss, ProfilerState, QueueReport, RecentFrame, RecentSection,
    Report, Stats, WorstFrame,
};
pub use data::{loss, outside_sections, work_percents};
pub use experiment::{ExperimentReport, Ratio, VariantReport, Verdict};
pub use section::{PipelineStatistics, SectionKind, SectionReport};
pub use stutter::{CompileTime, Growth, Hitch, PipelineReport, Side, is_a_wait};
pub use summary::{SectionSummary, Summary, Timing};
