//! What happened, as plain data: all that passes from the stages that know Vulkan to those that
//! don't. Times are nanoseconds on the profiler's clock unless they say otherwise.
#![allow(missing_docs, reason = "only `LossCause` is public API")]

mod calls;
mod color;
mod experiment;
mod fact_sums;
pub mod facts;
mod frame_end;
#[cfg(feature = "recording")]
pub mod kernel;
mod loss;
mod memory;
mod peaks;
mod record;
mod schedule;
mod shader_data;
mod subject;
mod thread;
mod time;
mod usage;

pub use calls::{CPU_ONLY, Call, CallKind, Calls, NO_PARENT, Placement, QueueTimes};
pub use color::{NameScan, PALETTE, color_of};
pub use experiment::{ExperimentSetup, MAX_VARIANTS, MAX_VARIANTS_IN_ALL, Trial};
pub use fact_sums::FactsByCall;
pub(crate) use fact_sums::{FactSum, sum_facts};
pub use facts::{Count, Facts};
pub use frame_end::FrameEnd;
pub use loss::{LossCause, LossTotals, Losses};
pub use memory::{Allocations, HeapReport, MemoryChange, ResourceReport};
pub use peaks::Peaks;
pub use record::{CompileEnd, CompileShare, FrameRecord, Record, Setup};
pub use schedule::Schedule;
pub use shader_data::{Executable, ShaderData};
pub use subject::{
    Attachment, Constant, FEW_VALUES, MAX_CONSTANTS, MAX_PUSH_WORDS, Pass, PassContent,
    PushConstant, PushWord, Shader, Subject, product, short_hash, sides_text, stable_hash,
};
pub use thread::ThreadInfo;
pub use time::{Time, nanos};
pub use usage::{Batch, IdleCause, IdleTimes, Usage};
