//! The public handle. It wires the stages together and holds no logic of theirs.

mod builder;
mod compiles;
mod frames;
mod intake;
mod options;
mod prerecorded;
mod reports;
mod sections;
mod sinks;

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use ash::vk;

pub use builder::ProfilerBuilder;
pub use compiles::Compile;
pub use options::SectionOptions;
pub use prerecorded::Prerecorded;

use crate::error::Error;
use crate::frame::CPU_ONLY;
use crate::lock::Lock;
use crate::readback::Readback;
use crate::record::{Recording, Switch};
use crate::results::Results;
use crate::vulkan::Queue;

/// Times sections of command buffers on one queue.
///
/// Clones share everything, and every method can be called from any thread. No method panics or
/// waits for the GPU: what cannot be measured is counted in [`Report::lost`](crate::Report::lost)
/// and logged once through the `log` crate.
///
/// Dropping a profiler calls no Vulkan. To free its query pools, call [`destroy`](Self::destroy).
#[derive(Clone)]
pub struct Profiler {
    recording: Arc<Recording>,
    queue: Arc<Queue>,
    shared: Arc<Shared>,
}

/// All that comes after recording. Locks are taken in the order of the fields.
struct Shared {
    stages: Lock<Stages>,
    results: Results,
    /// The compiles started. Until there is one, nobody needs to know when frames end.
    compiles: AtomicU64,
    last_periodic_report: AtomicU64,
    recording: Arc<Recording>,
}

struct Stages {
    frame: frames::OpenFrame,
    readback: Readback,
    intake: intake::Intake,
}

impl Drop for Shared {
    fn drop(&mut self) {
        self.results.finish_sinks();
        self.recording.orphan();
    }
}

impl Profiler {
    /// Starts the set-up of a profiler for one queue of the family `queue_family_index`.
    pub fn builder<'a>(
        entry: &'a ash::Entry,
        instance: &'a ash::Instance,
        physical_device: vk::PhysicalDevice,
        device: &'a ash::Device,
        queue_family_index: u32,
    ) -> ProfilerBuilder<'a> {
        ProfilerBuilder::new(entry, instance, physical_device, device, queue_family_index)
    }

    fn new(recording: Recording, queue_family_index: u32) -> Result<Self, Error> {
        let recording = Arc::new(recording);
        let mut stages = Stages {
            frame: frames::OpenFrame::default(),
            readback: Readback::default(),
            intake: intake::Intake::default(),
        };
        let results = Results::new(&recording.settings, recording.losses.clone());
        let queue = stages.add_queue(&recording, &results, "main", queue_family_index)?;
        let shared = Arc::new(Shared {
            stages: Lock::new(stages),
            results,
            compiles: AtomicU64::new(0),
            last_periodic_report: AtomicU64::new(0),
            recording: recording.clone(),
        });
        Ok(Self {
            recording,
            queue,
            shared,
        })
    }

    /// Gives a handle for another queue of the device. Its sections join the same tree, and the
    /// report and traces show its frame times under `name`.
    ///
    /// Each handle needs its own [`begin_frame`](Self::begin_frame) in the frames that use it. One
    /// [`end_frame`](Self::end_frame), on any handle, ends the frame for all.
    ///
    /// # Errors
    /// If there is no such family, or another queue has this name. The builder's is `"main"`.
    pub fn add_queue(&self, name: &str, queue_family_index: u32) -> Result<Self, Error> {
        let name = self.recording.limit_name(name);
        let queue = self.shared.stages.lock().add_queue(
            &self.recording,
            &self.shared.results,
            name,
            queue_family_index,
        )?;
        Ok(Self {
            queue,
            ..self.clone()
        })
    }

    /// Switches debug labels off, or on again, for the sections that begin from now on. There are
    /// none without the builder's [`debug_labels`](ProfilerBuilder::debug_labels).
    pub fn set_debug_labels(&self, on: bool) {
        let recording = &self.recording;
        recording
            .mode
            .set(Switch::Labels, on && recording.device.labels.is_some());
    }
}

impl Stages {
    fn add_queue(
        &mut self,
        recording: &Recording,
        results: &Results,
        name: &str,
        family_index: u32,
    ) -> Result<Arc<Queue>, Error> {
        let invalid = |requirement| Error::InvalidSetting {
            setting: "add_queue",
            requirement,
        };
        let names = self.intake.queue_names();
        if names.iter().any(|taken| **taken == *name) {
            return Err(invalid(
                "given a name that no other queue has; clone a handle to share it",
            ));
        }
        if names.len() == usize::from(CPU_ONLY) {
            return Err(invalid(
                "called at most 254 times; clone a handle to share it",
            ));
        }
        let queue = Arc::new(Queue::new(
            &recording.device,
            names.len() as u8,
            name,
            family_index,
        )?);
        self.readback.add_queue(queue.clone());
        self.intake.add_queue(queue.clone(), results);
        Ok(queue)
    }
}

impl fmt::Debug for Profiler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Profiler")
            .field("queue", &self.queue.name)
            .finish_non_exhaustive()
    }
}
