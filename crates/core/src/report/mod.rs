//! The report as plain data, and its text and JSON forms.

mod data;
mod experiment;
#[cfg(any(test, feature = "testing"))]
#[allow(missing_docs, reason = "it is for tests")]
pub mod fixture;
#[cfg(feature = "serde")]
mod json;
mod section;
mod stats;
mod stutter;
mod summary;
pub mod text;
pub mod units;
mod verdict;

pub use data::outside_sections;
pub use data::{
    Bound, DeviceInfo, FrameStats, Loss, ProfilerState, QueueReport, RecentFrame, RecentSection,
    Report, WorstFrame,
};
pub use experiment::{ExperimentReport, Ratio, VariantReport, Verdict, verdict_on};
#[cfg(feature = "json")]
pub use json::{BYTE_ORDER_MARK, SavedReport, read_json};
pub use section::{PipelineStatistics, SectionKind, SectionReport};
pub use stats::Stats;
pub use stutter::{CompileTime, Growth, Hitch, PipelineReport, Side, is_a_wait};
pub use summary::{SectionSummary, Summary, Timing};
pub use verdict::FrameVerdict;
pub(crate) use verdict::bound;
