//! The public handle, its builder and its guards. They wire the stages together.

mod builder;
mod compiles;
mod core;
mod experiment;
mod handle;
mod options;
mod prerecorded;
mod reports;
mod sections;
mod sinks;

pub use builder::ProfilerBuilder;
pub use compiles::Compile;
pub use experiment::Experiment;
pub use handle::Profiler;
pub use options::SectionOptions;
pub use prerecorded::Prerecorded;
