//! Runs known work as frames of a profiler, and times it by the CPU's clock too.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use ash::vk;
use ash_profiler::{Profiler, Report};

use super::vulkan::{Device, Loader, Pipelines};

/// Speeds are measured on work that takes about this long.
const SIZING_TIME: Duration = Duration::from_millis(20);
const MAX_GROWTH: f64 = 8.0;
const MAX_UNITS: u32 = 1 << 28;

/// A part of a frame. The numbers are units of work, where 0 is next to none.
#[derive(Clone)]
pub enum Work {
    Dispatch(u32),
    /// A render pass with one draw.
    Pass(u32),
    /// A render pass with a section for each draw.
    SplitPass(Vec<(&'static str, u32)>),
    Section {
        name: String,
        isolated: bool,
        contents: Vec<Work>,
    },
}

impl Work {
    /// In an isolated section, so that it gets its own time whatever ran before.
    pub fn named(self, name: &str) -> Self {
        Self::section(name, true, vec![self])
    }

    pub fn section(name: &str, isolated: bool, contents: Vec<Self>) -> Self {
        Self::Section {
            name: name.to_owned(),
            isolated,
            contents,
        }
    }
}

/// Units of work a second, by the CPU's clock, as the GPU's is on trial.
#[derive(Clone, Copy)]
pub struct Speed(f64);

impl Speed {
    /// Grows the work from one unit, in steps too small to come near a driver's time-out.
    pub fn of(mut time_of: impl FnMut(u32) -> Result<Duration>) -> Result<Self> {
        // Some drivers finish compiling at the first use.
        time_of(1)?;
        let mut units = 1;
        loop {
            // Noise only adds time. Work that is too short even so needs no second look.
            let mut time = time_of(units)?;
            for _ in 0..3 {
                if time >= SIZING_TIME / 2 {
                    time = time.min(time_of(units)?);
                }
            }
            if time >= SIZING_TIME / 2 || units == MAX_UNITS {
                return Ok(Self(f64::from(units) / time.as_secs_f64()));
            }
            let growth = SIZING_TIME.div_duration_f64(time).min(MAX_GROWTH);
            units = ((f64::from(units) * growth) as u32).min(MAX_UNITS);
        }
    }

    /// The work that takes about `time`.
    pub fn units(self, time: Duration) -> u32 {
        ((self.0 * time.as_secs_f64()).ceil() as u32).min(MAX_UNITS)
    }
}

pub struct Rig<'a> {
    pub device: Device<'a>,
    pub profiler: Profiler,
    pub pipelines: Pipelines,
    dispatches: Cell<u32>,
}

/// A frame that the GPU has been given.
pub struct Started {
    pub submitted: Instant,
    /// The CPU's time to record it.
    pub recording: Duration,
}

/// A frame that has run.
pub struct Frame {
    /// From before its submit to after its fence.
    pub wall: Duration,
    /// The CPU's time to record it and to read it back.
    pub cpu: Duration,
    report: Report,
}

impl Frame {
    /// The GPU time of a section.
    pub fn gpu(&self, path: &[&str]) -> Result<Duration> {
        let section = self.report.section(path);
        if let Some(stats) = section.and_then(|section| section.gpu) {
            return Ok(stats.last);
        }
        let any_cause = self.report.lost.first().map(|loss| loss.cause);
        match section.and_then(|section| section.lost).or(any_cause) {
            Some(cause) => bail!("no GPU time ({cause})"),
            None => bail!("no GPU time: the timestamps of finished work never came"),
        }
    }
}

impl<'a> Rig<'a> {
    pub fn new(loader: &'a Loader, physical: vk::PhysicalDevice, labels: bool) -> Result<Self> {
        let device = Device::open(loader, physical).context("cannot open the device")?;
        let pipelines = Pipelines::new(&device).context("cannot create the pipelines")?;
        let (entry, instance) = (&loader.entry, &loader.instance);
        let builder = Profiler::builder(
            entry,
            instance,
            physical,
            &device.raw,
            device.main_queue().family,
        );
        // SAFETY: the handles belong together, the flag is true, and the device destroys the
        // profiler before itself.
        let profiler = unsafe { builder.debug_labels(labels && loader.has_labels).build() }?;
        let doomed = profiler.clone();
        // SAFETY: the device is idle then, and nothing records any more.
        device.on_drop(move |_| unsafe { doomed.destroy() });
        Ok(Self {
            device,
            profiler,
            pipelines,
            dispatches: Cell::new(0),
        })
    }

    pub fn speed_of(&self, work: fn(u32) -> Work) -> Result<Speed> {
        Speed::of(|units| Ok(self.run(&[work(units)])?.wall))
    }

    pub fn run(&self, work: &[Work]) -> Result<Frame> {
        self.profiler.reset(0);
        let started = self.start(work)?;
        self.device.wait()?;
        let finished = Instant::now();
        self.profiler.flush();
        Ok(Frame {
            wall: finished - started.submitted,
            cpu: started.recording + finished.elapsed(),
            report: self.profiler.report(),
        })
    }

    /// Records and submits a frame. The device must be waited for before the next.
    pub fn start(&self, work: &[Work]) -> Result<Started> {
        let (queue, begun) = (self.device.main_queue(), Instant::now());
        self.dispatches.set(0);
        // SAFETY: `cmd` is the frame's only buffer, on the profiler's queue, and is submitted once.
        self.device.record(queue, |cmd| unsafe {
            self.profiler.begin_frame(cmd);
            self.record(cmd, work);
            self.profiler.end_frame();
        })?;
        let submitted = Instant::now();
        // SAFETY: it was recorded just now.
        unsafe { self.device.submit(queue) }?;
        Ok(Started {
            submitted,
            recording: submitted - begun,
        })
    }

    /// # Safety
    /// `cmd` is the open frame's buffer, and is outside a render pass.
    unsafe fn record(&self, cmd: vk::CommandBuffer, work: &[Work]) {
        let (profiler, pipelines) = (&self.profiler, &self.pipelines);
        for part in work {
            // SAFETY: only draws and their plain sections are inside a pass, and each part ends
            // all that it begins.
            unsafe {
                match part {
                    Work::Dispatch(units) => {
                        let index = self.dispatches.replace(self.dispatches.get() + 1);
                        pipelines.dispatch(cmd, index, *units);
                    }
                    Work::Pass(units) => pipelines.pass(cmd, || pipelines.draw(cmd, *units)),
                    Work::SplitPass(draws) => pipelines.pass(cmd, || {
                        for &(name, units) in draws {
                            profiler.scope(cmd, name, || pipelines.draw(cmd, units));
                        }
                    }),
                    Work::Section {
                        name,
                        isolated,
                        contents,
                    } => {
                        let options = profiler.options().isolated(*isolated);
                        options.scope(cmd, name, || self.record(cmd, contents));
                    }
                }
            }
        }
    }
}
