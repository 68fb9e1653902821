//! `run`: profiles a program under the Vulkan layer.

mod child;
mod layer;
mod recordings;
mod settings;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, anyhow};
use ash_profiler::{LossCause, Recording};

pub use self::child::cannot_run;
pub use self::layer::Layer;
use self::recordings::Destination;
pub use self::recordings::Folder;
pub use self::settings::{Settings, Timing};
use crate::{show, terminal};

/// Profile any Vulkan program, with no change to it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Where to write the recording [default: PROGRAM.ashprof]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// End the program once N frames are recorded
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
    #[command(flatten)]
    timing: Timing,
    /// Count vertex, fragment and compute invocations
    #[arg(long)]
    statistics: bool,
    /// Print no status line and no report, and leave standard output to the program
    #[arg(short, long)]
    quiet: bool,
    /// Run nothing, and print the variables that make a program record into FOLDER
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["output", "program"])]
    print_env: Option<PathBuf>,
    /// The program and its arguments
    #[arg(trailing_var_arg = true, required_unless_present = "print_env")]
    program: Vec<OsString>,
}

const EXAMPLES: &str = "Examples:
  ash-profiler run -- vkcube --c 300
  ash-profiler run --frames 1000 --draws -o level1.ashprof -- ./game --level 1
  ash-profiler run --print-env ~/recordings

The exit status is the program's, or 128 plus its signal, or 2 if it succeeded but left no recording.";

pub fn run(args: Args) -> Result<ExitCode> {
    if std::env::var_os(layer::PROBE).is_some() {
        return Ok(layer::probe());
    }
    if let Some(folder) = &args.print_env {
        return print_environment(&args, folder);
    }
    let (program, arguments) = args.program.split_first().context("name a program")?;
    let default_output = || {
        let mut name = Path::new(program).file_stem().unwrap_or(program).to_owned();
        name.push(".ashprof");
        name.into()
    };
    let destination = Destination::claim(args.output.clone().unwrap_or_else(default_output))?;
    let folder = Folder::new()?;
    let layer = Layer::install_or_use(&folder)?;
    let mut command = Command::new(program);
    command
        .args(arguments)
        .envs(args.settings(folder.path(), true).variables());
    layer.add_to(&mut command)?;
    let ending = child::run(&mut command, &folder, args.quiet)?;

    let warnings = folder.warnings();
    warnings
        .iter()
        .for_each(|it| terminal::warn(terminal::printable(it)));
    let shown = if folder.recordings().is_empty() {
        Err(match warnings.is_empty() {
            true => why_nothing_was_recorded(program, &folder, &layer),
            false => anyhow!("nothing was recorded"),
        })
    } else {
        save_and_show(&args, folder, destination)
    };
    match shown {
        Err(error) if ending == 0 => return Err(error),
        Err(error) => terminal::error(&error),
        Ok(()) => {}
    }
    // On Windows a status can be wider than `ExitCode` allows.
    Ok(u8::try_from(ending).map_or_else(|_| std::process::exit(ending), ExitCode::from))
}

impl Args {
    fn settings<'a>(&'a self, folder: &'a Path, watched: bool) -> Settings<'a> {
        Settings {
            folder,
            watched,
            turns: None,
            frames: self.frames,
            timing: &self.timing,
            statistics: self.statistics,
        }
    }
}

fn print_environment(args: &Args, folder: &Path) -> Result<ExitCode> {
    let folder = std::path::absolute(folder)?;
    std::fs::create_dir_all(&folder).with_context(|| format!("cannot create {folder:?}"))?;
    let variables = Layer::install()?.variables()?.into_iter();
    let mut words = Vec::new();
    for (name, value) in variables.chain(args.settings(&folder, false).variables()) {
        let value = value
            .to_str()
            .with_context(|| format!("{value:?} is not UTF-8"))?;
        if !value.is_empty() {
            words.push(format!("{name}={}", shlex::try_quote(value)?));
        }
    }
    terminal::print_data(&words.join(" "))?;
    Ok(ExitCode::SUCCESS)
}

fn save_and_show(args: &Args, folder: Folder, mut destination: Destination) -> Result<()> {
    let recordings = folder.recordings();
    let names = match destination.save(&recordings) {
        Ok(names) => names,
        Err(error) => {
            let kept = folder.keep();
            return Err(error.context(format!("the recording stays in {kept:?}")));
        }
    };
    if args.quiet {
        return Ok(());
    }
    let mut recording = Recording::open(&recordings[0].path)?;
    let report = recording.run_report()?;
    match report.frames == 0 && report.single_shots.is_empty() {
        true => terminal::warn("the program ended before any of its work was recorded"),
        false => show::print(&report)?,
    }
    let untimed = [LossCause::NoTimestamps, LossCause::BadTimestampPeriod];
    if recordings[0].gpu_time == 0 && report.lost.iter().any(|it| untimed.contains(&it.cause)) {
        let device = terminal::printable(&recording.info().device);
        terminal::warn(format_args!(
            "{device} has no timestamps that can be used, so there are no GPU times: try another \
             device or driver"
        ));
    }
    let name = |path: &PathBuf| terminal::printable(&path.to_string_lossy());
    let mut text = format!("\nRecording: {}", name(&names[0]));
    if recording.is_cut() {
        text += " (the program ended abruptly, so its last moments are missing)";
    }
    for other in &names[1..] {
        text += &format!(
            "\nAnother process or device, with less GPU time: {}",
            name(other)
        );
    }
    terminal::print(&text)
}

pub fn why_nothing_was_recorded(program: &OsStr, folder: &Folder, layer: &Layer) -> anyhow::Error {
    if folder.layer_has_loaded() {
        return anyhow!(
            "nothing was recorded: {program:?} started Vulkan, but submitted no GPU work"
        );
    }
    match layer.obstacle(folder) {
        Some(obstacle) => anyhow!("nothing was recorded, and the layer never loaded: {obstacle}"),
        None => anyhow!(
            "nothing was recorded: {program:?} did not use Vulkan.\nIf it did, the layer never \
             loaded: that happens in a sandbox, in a 32-bit program, in one that loads its driver \
             without the Vulkan loader, and when a launcher clears the environment or hands the \
             work to a process that was already running. For a launcher, see `ash-profiler run --print-env`."
        ),
    }
}
