//! The report as plain data, and its text and JSON forms.

mod data;
mod experiment;
#[cfg(any(test, feature = "testing"))]
#[allow(missing_docs, reason = "it is for tests")]
pub mod fixture;
mod frame;
#[cfg(feature = "serde")]
mod json;
mod kernel;
mod memory;
mod parts;
mod section;
mod stats;
mod stutter;
mod summary;
pub mod text;
pub mod units;
mod verdict;

pub use data::{DeviceInfo, Loss, ProfilerState, RecentFrame, RecentSection, Report, WorstFrame};
pub use experiment::{ExperimentReport, Ratio, VariantReport, Verdict, verdict_on};
pub use frame::{Bound, FrameStats, IdleTime, QueueReport, Slack, ThreadWork, outside_sections};
#[cfg(feature = "json")]
pub use json::{BYTE_ORDER_MARK, SavedReport, read_json};
pub use kernel::{BlockReport, KernelBound, KernelReport, LineReport, LoopReport, SourceFile};
pub use memory::MemoryReport;
pub use parts::{FEW_STEPS, StepKind, WarmUp};
pub use section::{PipelineStatistics, SectionKind, SectionReport};
pub use stats::Stats;
pub use stutter::{CompileTime, Growth, Hitch, HitchCause, Pacing, PipelineReport, Side};
pub use summary::{SectionSummary, Summary, Timing};
pub use verdict::FrameVerdict;
pub(crate) use verdict::bound;
