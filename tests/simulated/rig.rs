//! A profiler on a simulated device, and a frame loop around the two.

use std::ops::Deref;
use std::time::Duration;

use ash::vk;
use ash_profiler::{LossCause, Profiler, ProfilerBuilder, Report, SectionReport, Stats};
use ash_profiler_core::clock::Clock;
use testkit::simulated::{Config, GRAPHICS, Gpu};

use super::logs;
use crate::common::{self, Control, Open};

/// Frames start this far apart, as under vsync, unless the CPU and GPU together take longer.
pub const PACE: Duration = ms(10);

/// The real time after which a thread that is still waiting for another counts as stuck.
pub const PATIENCE: Duration = Duration::from_secs(20);

pub const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub const fn us(count: u64) -> Duration {
    Duration::from_micros(count)
}

/// It dereferences to its profiler, whose timeline is [`Gpu::now`]. Dropping it destroys both, and
/// fails the test on a leak or any other broken rule.
pub struct Rig {
    pub profiler: Profiler,
    pub gpu: Gpu,
    pub config: Config,
    /// How many submits the graphics queue still has pending after each frame.
    pub lag: usize,
}

impl Rig {
    pub fn new(config: Config) -> Self {
        Self::with(config, |builder| builder)
    }

    pub fn with(config: Config, set: impl FnOnce(ProfilerBuilder) -> ProfilerBuilder) -> Self {
        logs::restart();
        let gpu = Gpu::new(config.clone());
        let builder = set(common::builder(&gpu, &config));
        Self {
            profiler: build_on_its_clock(&gpu, builder),
            gpu,
            config,
            lag: 0,
        }
    }

    /// One rig without host query reset, then one with it.
    pub fn both() -> impl Iterator<Item = Self> {
        Self::both_with(|builder| builder)
    }

    pub fn both_with(
        set: impl Fn(ProfilerBuilder) -> ProfilerBuilder,
    ) -> impl Iterator<Item = Self> {
        let configs = Config::both_reset_modes().into_iter();
        configs.map(move |config| Self::with(config, &set))
    }

    /// Begins, records and ends a frame in one buffer, which it does not submit.
    pub fn record_frame(&self, record: impl FnOnce(vk::CommandBuffer)) -> vk::CommandBuffer {
        let cmd = self.gpu.begin();
        self.start_frame(cmd);
        record(cmd);
        self.end_frame();
        cmd
    }

    /// Records and submits a frame, runs the graphics queue up to `lag`, and waits out the pace.
    pub fn frame(&self, record: impl FnOnce(vk::CommandBuffer)) {
        let next = self.gpu.now() + PACE;
        self.gpu.submit(self.record_frame(record));
        self.gpu.run_queue(GRAPHICS, self.lag);
        self.gpu.sleep_until(next);
    }

    /// Runs `count` frames that each hold one section.
    pub fn frames_of(&self, count: u64, name: &str, gpu_time: Duration) {
        for _ in 0..count {
            self.frame(|cmd| self.pass(cmd, name, gpu_time));
        }
    }

    /// Records a section around GPU work.
    pub fn pass(&self, cmd: vk::CommandBuffer, name: &str, gpu_time: Duration) {
        let _section = self.open(cmd, name);
        self.gpu.work(cmd, gpu_time);
    }

    /// Waits for the GPU, flushes and reports.
    pub fn settle(&self) -> Report {
        self.gpu.run();
        self.flush();
        self.report()
    }

    /// Checks the counts of all losses, and that this thread has logged each cause exactly once.
    #[track_caller]
    pub fn assert_lost(&self, expected: &[(LossCause, u64)]) {
        let mut expected = expected.to_vec();
        expected.sort_by_key(|(cause, _)| cause.name());
        assert_eq!(losses(&self.report()), expected);
        let lines = logs::lines();
        for (cause, _) in expected {
            let cures = lines.iter().filter(|it| it.contains(cause.explanation()));
            assert_eq!(cures.count(), 1, "{cause} in the log: {lines:#?}");
        }
    }
}

impl Deref for Rig {
    type Target = Profiler;

    fn deref(&self) -> &Profiler {
        &self.profiler
    }
}

impl Drop for Rig {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("host query reset: {}", self.config.host_query_reset);
        } else {
            self.gpu.run();
            self.shut_down();
            self.gpu.destroy_device();
        }
    }
}

pub fn build_on_its_clock(gpu: &Gpu, builder: ProfilerBuilder<'_>) -> Profiler {
    Clock::scripted(gpu.clocks(), || common::build(builder)).unwrap()
}

/// The report's losses, in order of name.
pub fn losses(report: &Report) -> Vec<(LossCause, u64)> {
    let mut losses: Vec<_> = report.lost.iter().map(|it| (it.cause, it.count)).collect();
    losses.sort_by_key(|(cause, _)| cause.name());
    losses
}

/// The frame section, or else the single-shot, at a path such as `"scene/shadows"`.
#[track_caller]
pub fn node<'a>(report: &'a Report, path: &str) -> &'a SectionReport {
    let names: Vec<_> = path.split('/').collect();
    let found = report.section(&names).or(report.single_shot(&names));
    found.unwrap_or_else(|| panic!("no {path} in\n{report}"))
}

/// Every path below `sections`, parents first.
pub fn paths(sections: &[SectionReport]) -> Vec<String> {
    let subtree = |section: &SectionReport| {
        let below = paths(&section.children).into_iter();
        let below = below.map(|path| format!("{}/{path}", section.name));
        std::iter::once(section.name.clone())
            .chain(below)
            .collect::<Vec<_>>()
    };
    sections.iter().flat_map(subtree).collect()
}

/// The number of samples and their time, which must be the same for all.
#[track_caller]
pub fn steady(stats: Option<Stats>) -> (usize, Duration) {
    let stats = stats.expect("there are no samples");
    let Stats { last, mean, .. } = stats;
    let others = [last, stats.min, stats.max, stats.p50, stats.p95, stats.p99];
    assert_eq!(others, [mean; 6], "the samples differ: {stats:?}");
    (stats.samples, mean)
}

/// [`steady`] of the GPU times at a path.
#[track_caller]
pub fn gpu(report: &Report, path: &str) -> (usize, Duration) {
    let stats = node(report, path).gpu;
    assert!(stats.is_some(), "{path} has no GPU time in\n{report}");
    steady(stats)
}

/// [`steady`] of the CPU times at a path.
#[track_caller]
pub fn cpu(report: &Report, path: &str) -> (usize, Duration) {
    let stats = node(report, path).cpu;
    assert!(stats.is_some(), "{path} has no CPU time in\n{report}");
    steady(stats)
}
