//! `run`: profiles a program under the Vulkan layer.

mod child;
mod family;
mod growing;
mod keeping;
mod layer;
mod nothing;
mod outcome;
mod recordings;
mod signals;
mod status_line;
mod timing;
mod watcher;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ash_profiler_core::activity::{LayerOptions, Tag};
use ash_profiler_core::framing::Sampler;

pub use self::child::cannot_run;
pub use self::family::Family;
pub use self::growing::growing_recording;
pub use self::keeping::EXTRA_FOLDER;
pub use self::keeping::Keeper;
pub use self::layer::Layer;
pub use self::nothing::why_nothing_was_recorded;
pub use self::recordings::{Folder, Written};
#[cfg(unix)]
pub use self::signals::Signal;
pub use self::signals::Signals;
use self::status_line::StatusLine;
pub use self::timing::Timing;
pub use self::watcher::Watcher;
use crate::input::FrameEndFlag;
use crate::time::parse_time;
use crate::{doctor, terminal};

/// Profile any Vulkan program, with no change to it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    flags: Flags,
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

// What to record, and where. `top` has them too.
#[derive(clap::Args)]
pub struct Flags {
    /// Where to write the recording [default: PROGRAM.ashprof]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// End the program once N frames are recorded
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    frames: Option<u64>,
    /// Time only one frame in N on the GPU, to slow the program less. All frames keep their frame times
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=Sampler::MOST), conflicts_with = "count")]
    every: Option<u64>,
    /// Stay paused until this long after the program creates its device, such as 10s
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    start_after: Option<Duration>,
    /// End the program once this much time is recorded, such as 5s
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    duration: Option<Duration>,
    #[command(flatten)]
    ends: FrameEndFlag,
    #[command(flatten)]
    timing: Timing,
    /// Count vertex, fragment and compute invocations
    #[arg(long)]
    statistics: bool,
    /// Keep the shaders' code, and their registers and spills, for `ash-profiler shader`
    #[arg(long)]
    shaders: bool,
    /// Note something about the run in its recording, such as the commit or the scene
    #[arg(long = "tag", value_name = "KEY=VALUE")]
    tags: Vec<Tag>,
}

const EXAMPLES: &str = "Examples:
  ash-profiler run -- vkcube --c 300
  ash-profiler run --frames 1000 --draws -o level1.ashprof -- ./game --level 1
  ash-profiler run --start-after 10s --duration 5s -- ./game
  ash-profiler run --every 20 -- llama-bench -m model.gguf
  ash-profiler run --count -- ./simulation
  ash-profiler run --print-env ~/recordings

The exit status is the program's, or 128 plus its signal, or 2 if it succeeded but its recording
is missing, could not be written whole, or did not replace an earlier one.";

pub fn run(args: Args) -> Result<ExitCode> {
    if std::env::var_os(layer::PROBE).is_some() {
        return Ok(layer::probe());
    }
    if let Some(folder) = &args.print_env {
        return print_environment(&args, folder);
    }
    let line = |_: &mut Command, _: &Keeper| Ok(Box::new(StatusLine::new(args.quiet)) as _);
    profile(&args.flags, &args.program, args.quiet, line)
}

/// Runs a program to its end, keeps its recording, and prints its report.
pub fn profile(
    flags: &Flags,
    words: &[OsString],
    quiet: bool,
    watch: impl FnOnce(&mut Command, &Keeper) -> Result<Box<dyn Watcher>>,
) -> Result<ExitCode> {
    check_tags(&flags.tags)?;
    let (program, arguments) = words.split_first().context("name a program")?;
    let default_output = || {
        let mut name = Path::new(program).file_stem().unwrap_or(program).to_owned();
        name.push(".ashprof");
        name.into()
    };
    let mut keeper = Keeper::new(&flags.output.clone().unwrap_or_else(default_output))?;
    let layer = Layer::install_or_use(&keeper.folder)?;
    let mut command = Command::new(program);
    command
        .args(arguments)
        .envs(flags.variables(keeper.folder.path(), true));
    layer.add_to(&mut command)?;
    let watcher = watch(&mut command, &keeper)?;
    let ending = child::run(&mut command, &mut keeper, watcher)?;

    let code = ending.code();
    match outcome::conclude(program, &ending, keeper, &layer, quiet) {
        Err(error) if code == 0 => return Err(error),
        Err(error) => terminal::error(&error),
        Ok(()) => {}
    }
    // On Windows a status can be wider than `ExitCode` allows.
    Ok(u8::try_from(code).map_or_else(|_| std::process::exit(code), ExitCode::from))
}

impl Flags {
    pub fn are_unset(&self) -> bool {
        let unset = LayerOptions {
            folder: Some(PathBuf::new()),
            ..LayerOptions::default()
        };
        self.output.is_none() && self.options(Path::new(""), false) == unset
    }

    /// With `--count` it first measures each device's peaks, unless the user has given them.
    fn variables(&self, folder: &Path, watched: bool) -> Vec<(&'static str, OsString)> {
        let mut options = self.options(folder, watched);
        if options.count {
            options.peaks = LayerOptions::from_variables(|name| std::env::var_os(name))
                .0
                .peaks;
        }
        if options.count && options.peaks.is_empty() {
            options.peaks = doctor::peaks_of_all();
        }
        options.variables().into()
    }

    fn options(&self, folder: &Path, watched: bool) -> LayerOptions {
        LayerOptions {
            watched,
            frames: self.frames,
            every: self.every,
            start_after: self.start_after,
            duration: self.duration,
            frame_end: self.ends.frame_end,
            statistics: self.statistics,
            shaders: self.shaders,
            tags: self.tags.clone(),
            ..self.timing.options(folder)
        }
    }
}

fn check_tags(tags: &[Tag]) -> Result<()> {
    ensure!(
        tags.len() <= Tag::MOST,
        "a run has up to {} tags; leave some out",
        Tag::MOST
    );
    for (index, Tag { key, .. }) in tags.iter().enumerate() {
        ensure!(
            tags[..index].iter().all(|it| it.key != *key),
            "the tag {key:?} is given twice; give it once"
        );
    }
    Ok(())
}

fn parse_duration(text: &str) -> Result<Duration> {
    let time = Some(parse_time(text)?).filter(|time| !time.is_zero());
    time.context("it would record nothing; give a time above 0, such as 5s")
}

fn print_environment(args: &Args, folder: &Path) -> Result<ExitCode> {
    check_tags(&args.flags.tags)?;
    let folder = std::path::absolute(folder)?;
    std::fs::create_dir_all(&folder).with_context(|| format!("cannot create {folder:?}"))?;
    let variables = Layer::install()?.variables()?.into_iter();
    let mut words = Vec::new();
    for (name, value) in variables.chain(args.flags.variables(&folder, false)) {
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
