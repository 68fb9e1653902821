//! The command line.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use ash::vk;

use super::Result;

/// The largest image that every device can make.
const MAX_SIDE: u32 = 4096;

// The flags of every example.
#[derive(clap::Args)]
pub struct ProfilerFlags {
    /// Write the report of the whole run as JSON (feature `serde`)
    #[arg(long, value_name = "FILE")]
    pub json: Option<PathBuf>,
    /// Write a trace: FILE.pftrace (feature `perfetto`) or FILE.json (feature `chrome`)
    #[arg(long, value_name = "FILE")]
    pub trace: Option<PathBuf>,
    /// Keep the whole run in FILE.ashprof, for the `ash-profiler` command (feature `recording`)
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Reset queries in the command buffer, even if the device can do it on the host
    #[arg(long)]
    pub no_host_reset: bool,
    /// Switch profiling and debug labels off at run time
    #[arg(long)]
    pub no_profiler: bool,
}

// The flags of the examples that have a picture.
#[derive(clap::Args)]
pub struct LoopFlags {
    /// Render offscreen and unthrottled, for 5 seconds unless told otherwise [default without a display]
    #[arg(long)]
    pub headless: bool,
    /// Stop after N frames
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub frames: Option<u64>,
    /// Stop after S seconds
    #[arg(long, value_name = "S", value_parser = parse_seconds, allow_negative_numbers = true)]
    pub seconds: Option<Duration>,
    /// The size of the picture in pixels
    #[arg(long, value_name = "WxH", value_parser = parse_size, default_value = "960x540")]
    pub size: vk::Extent2D,
    /// Save the last frame as a PNG
    #[arg(long, value_name = "FILE")]
    pub screenshot: Option<PathBuf>,
    /// Start with the overlay (feature `overlay`) hidden; the O key toggles it
    #[arg(long)]
    pub no_overlay: bool,
    #[command(flatten)]
    pub profiler: ProfilerFlags,
}

pub fn parse_seconds(text: &str) -> Result<Duration> {
    let seconds = text.parse().ok().filter(|&seconds| seconds > 0.0);
    let duration = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    Ok(duration.ok_or("give a number above 0, such as 2.5")?)
}

fn parse_size(text: &str) -> Result<vk::Extent2D> {
    let side = |text: &str| {
        text.parse()
            .ok()
            .filter(|side| (1..=MAX_SIDE).contains(side))
    };
    let extent = text.split_once('x').and_then(|(width, height)| {
        Some(vk::Extent2D {
            width: side(width)?,
            height: side(height)?,
        })
    });
    Ok(extent.ok_or(format!(
        "give two sides from 1 to {MAX_SIDE}, such as 1280x720"
    ))?)
}

/// Parses the flags and runs `example`. Any failure is one line and a non-zero exit.
pub fn main<Flags: clap::Parser>(example: impl FnOnce(Flags) -> Result) -> ExitCode {
    let filter = env_logger::Env::default().default_filter_or("ash_profiler=warn");
    env_logger::init_from_env(filter);
    match Flags::try_parse().map(example) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
        Err(error) if error.use_stderr() => {
            let message = error.to_string();
            eprintln!(
                "{} (see --help)",
                message.lines().next().unwrap_or_default()
            );
            ExitCode::from(2)
        }
        Err(help) => help.exit(),
    }
}

/// Fails now, and not after the run, if `path` can't be written. It leaves all as it was.
pub(super) fn check_writable(path: &Path) -> Result {
    if File::create_new(path).is_ok() {
        return Ok(std::fs::remove_file(path)?);
    }
    let file = File::options().append(true).create(true).open(path);
    Ok(file.map(drop).map_err(|error| cannot_write(path, error))?)
}

pub(super) fn cannot_write(path: &Path, error: impl std::fmt::Display) -> String {
    format!("cannot write {path:?}: {error}")
}
