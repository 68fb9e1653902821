//! The device and its profiler, and the report's way to the terminal and to files.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use ash::vk;
use ash_profiler::{Profiler, SinkId};

use super::flags::check_writable;
use super::{DeviceOptions, Gpu, Instance, ProfilerFlags, Result};

pub struct Context {
    pub gpu: Arc<Gpu>,
    pub profiler: Profiler,
    json: Option<PathBuf>,
    sinks: Vec<SinkId>,
}

impl Context {
    pub fn headless(flags: &ProfilerFlags) -> Result<Self> {
        Self::new(
            &Instance::new(vk::API_VERSION_1_2, &[], Default::default())?,
            None,
            flags,
        )
    }

    pub(super) fn new(
        instance: &Arc<Instance>,
        surface: Option<vk::SurfaceKHR>,
        flags: &ProfilerFlags,
    ) -> Result<Self> {
        if let Some(path) = &flags.json {
            if cfg!(not(feature = "serde")) {
                return Err(needs_feature("--json", "serde").into());
            }
            check_writable(path)?;
        }
        if flags.record.is_some() && cfg!(not(feature = "recording")) {
            return Err(needs_feature("--record", "recording").into());
        }
        let options = DeviceOptions {
            surface,
            no_host_reset: flags.no_host_reset,
            ..Default::default()
        };
        let gpu = Gpu::new(instance, options)?;
        // SAFETY: the builder's flags are the device's own, and `drop` destroys the profiler first.
        let profiler = unsafe { gpu.profiler_builder().build()? };
        if flags.no_profiler {
            profiler.set_enabled(false);
            profiler.set_debug_labels(false);
        }
        let mut context = Self {
            gpu,
            profiler,
            json: flags.json.clone(),
            sinks: Vec::new(),
        };
        if let Some(path) = &flags.trace {
            context.sinks.push(context.start_trace(path)?);
        }
        #[cfg(feature = "recording")]
        if let Some(path) = &flags.record {
            let sink = ash_profiler::RecordingSink::create(path)?;
            context.sinks.push(context.profiler.attach(sink));
        }
        writeln!(stdout(), "Running on {}", context.gpu.name())?;
        Ok(context)
    }

    fn start_trace(&self, path: &Path) -> Result<SinkId> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let sink: std::io::Result<SinkId> = match extension.to_str() {
            #[cfg(feature = "perfetto")]
            Some("pftrace") => {
                ash_profiler::PerfettoSink::create(path).map(|sink| self.profiler.attach(sink))
            }
            #[cfg(not(feature = "perfetto"))]
            Some("pftrace") => Err(needs_feature("a .pftrace trace", "perfetto"))?,
            #[cfg(feature = "chrome")]
            Some("json") => {
                ash_profiler::ChromeSink::create(path).map(|sink| self.profiler.attach(sink))
            }
            #[cfg(not(feature = "chrome"))]
            Some("json") => Err(needs_feature("a .json trace", "chrome"))?,
            _ => Err(format!("--trace {path:?} must end in .pftrace or .json"))?,
        };
        Ok(sink?)
    }

    pub fn print_each_second(&self) -> Result {
        if let Some(report) = self.profiler.report_every(Duration::from_secs(1)) {
            writeln!(stdout(), "\n{report}")?;
        }
        Ok(())
    }

    /// Waits for the GPU, prints the report of the whole run, and completes the files that were asked for.
    pub fn finish(&self) -> Result<ash_profiler::Report> {
        self.gpu.wait_idle()?;
        self.profiler.flush();
        let report = self.profiler.run_report();
        #[cfg(feature = "serde")]
        if let Some(path) = &self.json {
            let json = serde_json::to_string_pretty(&report)? + "\n";
            std::fs::write(path, json).map_err(|error| super::flags::cannot_write(path, error))?;
        }
        writeln!(stdout(), "\n{report}")?;
        for &sink in &self.sinks {
            self.profiler.detach(sink)?;
        }
        Ok(report)
    }
}

fn needs_feature(what: &str, feature: &str) -> String {
    format!("{what} needs a feature: add `--features {feature}` to the cargo command")
}

impl Drop for Context {
    fn drop(&mut self) {
        // It fails only if the device is lost, and then nothing is running.
        let _ = self.gpu.wait_idle();
        // SAFETY: the device is alive and idle, and nobody is recording.
        unsafe { self.profiler.destroy() };
    }
}
