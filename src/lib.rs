//! A GPU profiler for Vulkan programs on [`ash`].
//!
//! Named, nested [`Section`]s write timestamps and debug labels into your command buffers. The
//! [`Profiler`] reads them a few frames later, and averages them into a [`Report`]. It never asks
//! Vulkan to wait, though lavapipe makes a read wait all the same. What it cannot measure is `None`,
//! with a [`LossCause`].
//!
//! ```no_run
//! # use ash::vk;
//! # use std::time::Duration;
//! # fn run(entry: ash::Entry, instance: ash::Instance, physical_device: vk::PhysicalDevice, device: ash::Device, queue_family_index: u32, cmd: vk::CommandBuffer) -> Result<(), Box<dyn std::error::Error>> {
//! use ash_profiler::Profiler;
//!
//! let profiler = unsafe {
//!     Profiler::builder(&entry, &instance, physical_device, &device, queue_family_index)
//!         .debug_labels(true) // the instance has VK_EXT_debug_utils
//!         .build()?
//! };
//!
//! for _ in 0..1000 {
//!     unsafe {
//!         profiler.begin_frame(cmd); // outside a render pass
//!         let _scene = profiler.section(cmd, "scene");
//!         let _shadows = profiler.section(cmd, "shadows");
//!     } // the guards end here, before `end_command_buffer`
//!     profiler.end_frame();
//!     // End and submit `cmd`.
//!     if let Some(report) = profiler.report_every(Duration::from_secs(1)) {
//!         println!("{report}");
//!     }
//! }
//!
//! unsafe { device.device_wait_idle()? };
//! profiler.flush();
//! let report = profiler.report();
//! let shadows = report.section(&["scene", "shadows"]).and_then(|section| section.gpu);
//! println!("{:?}", shadows.map(|stats| stats.mean));
//! unsafe { profiler.destroy() };
//! # Ok(())
//! # }
//! ```
//!
//! | For | See |
//! |---|---|
//! | What holds the frame back | [`Profiler::wait_section`], [`Profiler::end_frame_in`] |
//! | The whole run, and a panel of your own | [`Profiler::run_report`], [`Profiler::summary`] |
//! | Bytes a second, and shader invocations | [`SectionOptions::bytes`], [`SectionOptions::statistics`] |
//! | Whether a change is faster | [`Profiler::experiment`] |
//! | Work outside frames | [`Profiler::single_shot`] |
//! | Worker threads, secondaries, multiview, isolation | [`SectionOptions`] |
//! | A guard that can change threads | [`Section::into_send`] |
//! | More queues | [`Profiler::add_queue`] |
//! | Buffers that are recorded once | [`Profiler::prerecorded`] |
//! | Stutter | [`Profiler::compile`], [`Hitch`] |
//! | Traces | [`Profiler::attach`], [`Sink`] |
//!
//! The manual in the package's `docs` folder has a recipe for each.
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `enabled` (default) | The measuring. Without it the same program builds, and the recording calls are empty. |
//! | `overlay` | `Overlay`, an on-screen panel |
//! | `perfetto`, `chrome`, `tracy` | `PerfettoSink`, `ChromeSink`, `TracySink` |
//! | `recording` | `RecordingSink`, which keeps a run in a file, and `Recording`, which opens it |
//! | `serde` | `Serialize` for [`Report`] |

mod capture;
mod error;
mod gpu;
mod latest;
#[cfg(feature = "overlay")]
mod overlay;
mod profiler;
mod readback;

#[cfg(feature = "recording")]
pub use ash_profiler_core::recording::{Recording, RecordingSink, RunInfo};
use ash_profiler_core::{analysis, clock, lock, mailbox, model, report, results, settings, sink};
pub use capture::{Section, SectionId, SendSection};
pub use error::Error;
pub use model::{Allocations, FrameEnd, HeapReport, IdleCause, LossCause, ResourceReport};
#[cfg(feature = "overlay")]
pub use overlay::{Corner, Overlay, OverlayBuilder, OverlayError};
pub use profiler::{Compile, Experiment, Prerecorded, Profiler, ProfilerBuilder, SectionOptions};
pub use report::{
    Bound, CompileTime, DeviceInfo, ExperimentReport, FrameStats, Growth, Hitch, HitchCause,
    IdleTime, Loss, MemoryReport, Pacing, PipelineReport, PipelineStatistics, ProfilerState,
    QueueReport, Ratio, RecentFrame, RecentSection, Report, SectionKind, SectionReport,
    SectionSummary, Side, Slack, Stats, StepKind, Summary, ThreadWork, Timing, VariantReport,
    Verdict, WarmUp, WorstFrame,
};
pub use settings::FRAME_DELAY;
#[cfg(feature = "chrome")]
pub use sink::ChromeSink;
#[cfg(feature = "perfetto")]
pub use sink::PerfettoSink;
#[cfg(feature = "tracy")]
pub use sink::TracySink;
pub use sink::{
    AsyncEvent, CompileEvent, CounterEvent, Event, Frame, Idle, SingleShot, Sink, SinkId, Span,
    Start, Submit,
};

/// Without the feature, everything still compiles, and all behind a test of this is dead code.
const ENABLED: bool = cfg!(feature = "enabled");

/// Compiles the manual's code as doctests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;
    #[doc = include_str!("../docs/slow-frames.md")]
    struct SlowFrames;
    #[doc = include_str!("../docs/experiments.md")]
    struct Experiments;
    #[doc = include_str!("../docs/recipes.md")]
    struct Recipes;
    #[doc = include_str!("../docs/reports.md")]
    struct Reports;
    #[doc = include_str!("../docs/stutter.md")]
    struct Stutter;
    #[cfg(feature = "serde")]
    #[doc = include_str!("../docs/json.md")]
    struct Json;
    #[cfg(all(feature = "perfetto", feature = "tracy"))]
    #[doc = include_str!("../docs/traces.md")]
    struct Traces;
    #[cfg(all(feature = "recording", feature = "perfetto"))]
    #[doc = include_str!("../docs/recordings.md")]
    struct Recordings;
    #[cfg(feature = "overlay")]
    #[doc = include_str!("../docs/overlay.md")]
    struct Overlay;
}
