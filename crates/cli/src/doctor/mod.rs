//! `doctor`: runs known work on each device, and says which of its times can be believed.

mod checks;
mod finding;
mod peaks;
mod rig;
#[cfg(all(test, target_pointer_width = "64"))]
mod tests;
mod text;
mod vulkan;

use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use indicatif::ProgressBar;
use serde::Serialize;

use self::finding::{Examined, Status};
pub use self::peaks::peaks_of_all;
use self::vulkan::Loader;
use crate::terminal;

/// Test whether each GPU's timestamps can be trusted, and exit with 1 if not
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

const HELP: &str =
    "It takes a few seconds for each device. Close other programs that use the GPU first.

Examples:
  ash-profiler doctor
  ash-profiler doctor --json > doctor.json";

#[derive(Serialize)]
struct Json {
    devices: Vec<Examined>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let loader = Loader::load()?;
    let physical_devices = loader.devices()?;
    if let Ok(order) = std::env::var(checks::UNDER_LAYER) {
        checks::be_the_program(&loader, &order)?;
        return Ok(ExitCode::SUCCESS);
    }
    if std::env::var_os(peaks::ONLY_PEAKS).is_some() {
        peaks::print_all(&loader)?;
        return Ok(ExitCode::SUCCESS);
    }
    if !args.json {
        terminal::print(&text::heading(&loader))?;
    }
    let mut devices = Vec::new();
    for (index, physical) in physical_devices.into_iter().enumerate() {
        let (name, driver) = loader.describe(physical);
        // It is drawn only on a terminal.
        let progress = ProgressBar::new_spinner();
        progress.enable_steady_tick(Duration::from_millis(200));
        let checks = checks::run_all(&loader, index, |check| {
            progress.set_message(format!("{}: {check}", terminal::printable(&name)));
        });
        progress.finish_and_clear();
        let device = Examined {
            name,
            driver,
            checks,
        };
        if !args.json {
            terminal::print(&text::device(&device))?;
        }
        devices.push(device);
    }
    let has_failed = devices.iter().any(|it| it.count(Status::Fail) > 0);
    if args.json {
        terminal::print_data(&serde_json::to_string_pretty(&Json { devices })?)?;
    }
    Ok(ExitCode::from(u8::from(has_failed)))
}
