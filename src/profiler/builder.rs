//! Setting a profiler up.

use std::fmt;
use std::time::Duration;

use ash::vk;

use super::Profiler;
use crate::capture::Shared;
use crate::clock::Clock;
use crate::error::Error;
use crate::gpu::Device;
use crate::settings::Settings;

/// The settings of a [`Profiler`], from [`Profiler::builder`].
///
/// The defaults need only Vulkan 1.0. Vulkan cannot tell a library what the device was created
/// with, so the flags say it.
#[derive(Clone)]
#[must_use = "call `build` to get the profiler"]
pub struct ProfilerBuilder<'a> {
    entry: &'a ash::Entry,
    instance: &'a ash::Instance,
    physical_device: vk::PhysicalDevice,
    device: &'a ash::Device,
    queue_family_index: u32,
    settings: Settings,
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
        ProfilerBuilder {
            entry,
            instance,
            physical_device,
            device,
            queue_family_index,
            settings: Settings::default(),
        }
    }
}

/// Writes a method for each plain setting.
macro_rules! setters {
    ($($(#[$doc:meta])* $setting:ident($value:ident: $type:ty);)*) => {$(
        $(#[$doc])*
        pub fn $setting(mut self, $value: $type) -> Self {
            self.settings.$setting = $value;
            self
        }
    )*};
}

impl ProfilerBuilder<'_> {
    setters! {
        /// Says that the instance has `VK_EXT_debug_utils`. Sections then show as labels in
        /// RenderDoc and other debuggers, and query pools get names. Default: `false`.
        debug_labels(on: bool);

        /// Says that the device has the `hostQueryReset` feature switched on. A frame can then grow
        /// at any point, its command buffers can be submitted in any order, and transfer and
        /// video queues can be timed. Default: `false`.
        host_query_reset(on: bool);

        /// Says that the device has `VK_KHR_calibrated_timestamps` or its `EXT` twin. Traces then
        /// show when GPU work ran, in place of an estimate. Only with that extension does Vulkan promise
        /// that timestamps of different submits can be compared. Default: `false`.
        calibrated_timestamps(on: bool);

        /// Says that the device is used as Vulkan 1.3, or has `VK_EXT_pipeline_creation_feedback`.
        /// The pipeline wrappers then count cache hits. Default: `false`.
        pipeline_creation_feedback(on: bool);

        /// Says that the device has the `pipelineStatisticsQuery` feature switched on. Sections can
        /// then ask for [`statistics`](crate::SectionOptions::statistics). Default: `false`.
        pipeline_statistics(on: bool);

        /// Whether sections have CPU times. Without them a section is cheaper, as it reads no clock.
        /// Frames and wait sections keep theirs. Default: `true`.
        cpu_times(on: bool);

        /// How many frames later a frame's results are first read. Less gives fresher numbers and
        /// more reads that find nothing; no value loses a result. Default:
        /// [`FRAME_DELAY`](crate::FRAME_DELAY).
        frame_delay(frames: u32);

        /// Within how many more frames you submit a frame's command buffers, if at all. More lets
        /// you hold them longer, and makes it slower to notice one that was thrown away.
        /// Default and minimum: 4.
        submit_deadline(frames: u32);

        /// How many frames the statistics cover, and how many samples each single-shot keeps. More
        /// is steadier, slower to follow a change, and takes more memory. Default: 128.
        window(frames: usize);

        /// How long a section that has stopped running stays in the report. Default: 60 seconds.
        max_age(age: Duration);

        /// The most sections in one frame or one single-shot. Default: 100,000.
        max_sections_per_frame(sections: usize);

        /// How deeply sections may nest, up to 1,024. Default: 256.
        max_depth(depth: usize);

        /// The most paths in the tree of frames, and in that of single-shots. At the limit, the
        /// path that has not run for longest makes room. Default: 65,536.
        max_nodes(nodes: usize);

        /// The most frames that may wait for one queue. Each holds its queries.
        /// Default: 64.
        max_pending_frames(frames: usize);

        /// The most unfinished single-shots and live pre-recorded buffers, taken together. Each
        /// holds its queries. Default: 1,024.
        max_pending_single_shots(count: usize);

        /// The longest name, in bytes. Longer ones are cut. Default: 1,024.
        max_name_bytes(bytes: usize);
    }

    /// A frame is a hitch if its interval or its GPU time is more than `factor` times the median of
    /// the 32 frames before it, and also at least `min_excess` above that median. An infinite
    /// factor turns detection off. Default: 2 and 4 ms.
    pub fn hitch_threshold(mut self, factor: f64, min_excess: Duration) -> Self {
        self.settings.hitch_factor = factor;
        self.settings.hitch_min_excess = min_excess;
        self
    }

    /// Builds the profiler. A device without timestamps is not an error: CPU times and labels work,
    /// and the report says why there are no GPU times.
    ///
    /// The first profiler of a process calibrates the CPU clock, which can take up to 0.2 s.
    ///
    /// # Errors
    /// If the queue family does not exist, a setting is out of range, or a function that a flag
    /// promised is missing.
    ///
    /// # Safety
    /// - The entry, the instance, the physical device and the device belong together.
    /// - Each flag that is `true` is true of them.
    /// - The device has one physical device. If it has `VK_KHR_portability_subset`, the feature
    ///   `events` is switched on.
    /// - The device lives until [`destroy`](Profiler::destroy). If that is never called, it lives
    ///   until the last use of the profiler or its guards, other than dropping the profiler and
    ///   asking it for reports.
    pub unsafe fn build(self) -> Result<Profiler, Error> {
        (self.settings.check()).map_err(|(setting, requirement)| Error::InvalidSetting {
            setting,
            requirement,
        })?;
        // SAFETY: loading only asks about the handles and looks up functions. One that a flag names
        // but the driver lacks is an error, and is never called.
        let device = unsafe {
            Device::load(
                self.entry,
                self.instance,
                self.physical_device,
                self.device,
                &self.settings,
            )
        }?;
        Profiler::new(
            Shared::new(self.settings, Clock::start(), device),
            self.queue_family_index,
        )
    }
}

impl fmt::Debug for ProfilerBuilder<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_tuple("ProfilerBuilder")
            .field(&self.settings)
            .finish()
    }
}
