//! Measuring a device's peak arithmetic and bandwidth, for `doctor` and for `run --count`.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use ash::vk;
use ash_profiler_core::activity::Tag;

use super::rig::Speed;
use super::vulkan::{Device, Loader, STAGES, Storage};
use crate::terminal;

/// Makes `doctor` print only the peaks.
pub const ONLY_PEAKS: &str = "ASH_PROFILER_DOCTOR_PEAKS";
/// Starts a line with a device's peaks, as layers may print too.
const ANSWER: &str = "peaks: ";
const GROUP_SIZE: u32 = 128;
const MAX_GROUPS: u32 = 32_768;
/// By the constant that chooses it in `peak.comp`, and in the order of the fields of `Peaks`: the
/// trips of its loop, and the flops or bytes of an invocation.
const KERNELS: [(Option<u32>, u32); 4] = [
    (Some(16), 16 * 256),
    (None, 32),
    (Some(1024), 1024 * 2),
    (None, 8),
];
const RUN_TIME: Duration = Duration::from_millis(10);
const ROUNDS: usize = 6;
/// A copy must go through more than any cache holds. Every device can bind the smaller size.
const BYTES: [u64; 2] = [128 << 20, 512 << 20];

/// In a process of its own, so that no driver is loaded into this one, or can crash it.
pub fn peaks_of_all() -> Vec<Tag> {
    let measure = || {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg("doctor")
            .env(ONLY_PEAKS, "1")
            .env_remove("VK_INSTANCE_LAYERS");
        let output = command.stdin(Stdio::null()).output()?;
        let lines = String::from_utf8_lossy(&output.stdout).into_owned();
        let answers = lines
            .lines()
            .filter_map(|it| it.strip_prefix(ANSWER)?.parse().ok());
        let tags = Vec::from_iter(answers.take(Tag::MOST));
        ensure!(!tags.is_empty(), "`ash-profiler doctor` says why");
        Ok(tags)
    };
    measure().unwrap_or_else(|error| {
        terminal::warn(format_args!("no device's peaks could be measured: {error}"));
        Vec::new()
    })
}

/// A device that fails is left out.
pub fn print_all(loader: &Loader) -> Result<()> {
    for physical in loader.devices()? {
        if let Ok(rates) = Device::open(loader, physical).and_then(|it| measure(&it)) {
            let (name, rates) = (
                loader.quirks(physical).device,
                rates.map(|it| format!("{it:.0}")),
            );
            terminal::print_data(&format!("{ANSWER}{name}={}", rates.join(" ")))?;
        }
    }
    Ok(())
}

/// Gives the fields of `Peaks`, by the CPU's clock.
pub fn measure(device: &Device<'_>) -> Result<[f64; 4]> {
    let mut bench = Bench::new(device).context("cannot create the kernels")?;
    let mut groups = [0; KERNELS.len()];
    for (kernel, groups) in groups.iter_mut().enumerate() {
        let speed = Speed::of(|groups| Ok(bench.run(kernel, groups)?.1))?;
        *groups = speed.units(RUN_TIME);
    }
    // Noise only adds time, so the best counts. They take turns, to meet the same noise.
    let mut best = [0.0_f64; KERNELS.len()];
    for kernel in (0..KERNELS.len()).cycle().take(ROUNDS * KERNELS.len()) {
        let (work, time) = bench.run(kernel, groups[kernel])?;
        best[kernel] = best[kernel].max(work / time.as_secs_f64());
    }
    let [flops, bytes, plain_flops, plain_bytes] = best;
    Ok([
        flops.max(plain_flops),
        bytes.max(plain_bytes),
        plain_flops,
        plain_bytes,
    ])
}

struct Bench<'a> {
    device: &'a Device<'a>,
    storage: Storage,
    pipelines: Vec<vk::Pipeline>,
    /// Each copy starts where the one before it ended, so no cache has its bytes.
    bytes_copied: u32,
}

impl<'a> Bench<'a> {
    fn new(device: &'a Device<'a>) -> Result<Self> {
        // SAFETY: the device is the instance's.
        let about =
            unsafe { (device.loader.instance).get_physical_device_properties(device.physical) };
        let is_large = about.device_type == vk::PhysicalDeviceType::DISCRETE_GPU
            && u64::from(about.limits.max_storage_buffer_range) >= BYTES[1];
        let bytes = BYTES[usize::from(is_large)];
        let storage = Storage::new(device, bytes, bytes)?;
        let shader = include_bytes!("../../shaders/spv/peak.comp.spv");
        let pipelines = (0..KERNELS.len() as u32).map(|it| storage.kernel(device, shader, it));
        let bench = Self {
            device,
            pipelines: pipelines.collect::<Result<_>>()?,
            storage,
            bytes_copied: 0,
        };
        // Memory that was never written may have no pages of its own.
        let (buffer, one) = (bench.storage.buffer, 1_f32.to_bits());
        // SAFETY: the buffer is recording, and the range is all of ours.
        bench.time(|cmd| unsafe { device.raw.cmd_fill_buffer(cmd, buffer, 0, bytes, one) })?;
        Ok(bench)
    }

    /// Runs about so many groups, and gives their flops or bytes, and their time.
    fn run(&mut self, kernel: usize, groups: u32) -> Result<(f64, Duration)> {
        let (trips, each) = KERNELS[kernel];
        let rows = groups.div_ceil(MAX_GROUPS).max(1);
        let (columns, of_group) = (groups / rows, GROUP_SIZE * each);
        let given = trips.unwrap_or(self.bytes_copied / of_group);
        if trips.is_none() {
            self.bytes_copied = self
                .bytes_copied
                .wrapping_add(groups.wrapping_mul(of_group));
        }
        let (raw, point) = (&self.device.raw, vk::PipelineBindPoint::COMPUTE);
        let Storage { layout, set, .. } = self.storage;
        // SAFETY: the kernel needs only this set and this constant, and every device allows the groups.
        let time = self.time(|cmd| unsafe {
            raw.cmd_bind_pipeline(cmd, point, self.pipelines[kernel]);
            raw.cmd_bind_descriptor_sets(cmd, point, layout, 0, &[set], &[0]);
            raw.cmd_push_constants(cmd, layout, STAGES, 0, &given.to_ne_bytes());
            raw.cmd_dispatch(cmd, columns, rows, 1);
        })?;
        Ok((f64::from(columns * rows) * f64::from(of_group), time))
    }

    fn time(&self, record: impl FnOnce(vk::CommandBuffer)) -> Result<Duration> {
        let queue = self.device.main_queue();
        self.device.record(queue, record)?;
        let start = Instant::now();
        // SAFETY: it was recorded just now.
        unsafe { self.device.submit(queue) }?;
        self.device.wait()?;
        Ok(start.elapsed())
    }
}
