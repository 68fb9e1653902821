//! What each way of using the profiler costs, as ratios within one run. See `docs/performance.md`.
#![cfg_attr(not(target_os = "linux"), no_main)]
#![cfg(target_os = "linux")]

mod commands;
mod counting;
mod in_process;
mod layer;
mod library;
#[allow(dead_code, reason = "the library's own benchmarks use the rest")]
#[path = "../../../../benches/support/mod.rs"]
mod support;
mod turns;
mod workloads;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use tempfile::TempDir;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Group {
    /// Each subcommand and export, on small and large recordings
    Commands,
    /// Sections, on a null device and on the real driver
    Library,
    /// What the layer adds to each kind of call
    Calls,
    /// Whole programs under the layer
    Programs,
    /// The layer's memory for many small command buffers
    Memory,
    /// Calls under `run --count`. It needs glslang
    Counting,
}

#[derive(Parser)]
struct Args {
    /// What to measure [default: all]
    groups: Vec<Group>,
    /// The command to measure, with its layer
    #[arg(long, value_name = "FILE", default_value = env!("CARGO_BIN_EXE_ash-profiler"))]
    binary: PathBuf,
    /// Another build of the command, whose layer gets a column of its own
    #[arg(long, value_name = "FILE", value_parser = |it: &str| std::path::absolute(it))]
    against: Option<PathBuf>,
    /// How long each row's contestants take turns, at least
    #[arg(long, default_value_t = 2.0)]
    seconds: f64,
    /// Measure only this command line, whole, under each layer
    #[arg(long, value_name = "LINE")]
    program: Option<String>,
    /// The program prints its own time after this text, which leaves its loading out
    #[arg(long, value_name = "TEXT", requires = "program")]
    time_after: Option<String>,
    #[arg(long, hide = true)]
    serve: Option<String>,
    /// Cargo gives it.
    #[arg(long, hide = true)]
    bench: bool,
}

/// The flags, and a folder for recordings.
struct Bench {
    args: Args,
    folder: TempDir,
}

fn main() {
    let args = Args::parse();
    if let Some(name) = &args.serve {
        return workloads::serve(name);
    }
    let folder = tempfile::tempdir().expect("there is room for a temporary folder");
    // SAFETY: there is no other thread yet.
    unsafe { std::env::set_var("XDG_CACHE_HOME", folder.path().join("cache")) };
    let bench = Bench { args, folder };
    if let Some(line) = &bench.args.program {
        return layer::program(&bench, line);
    }
    let groups = &bench.args.groups;
    // The commands come first, as a child's peak memory counts this process's.
    for group in Group::value_variants()
        .iter()
        .filter(|it| groups.is_empty() || groups.contains(it))
    {
        match group {
            Group::Commands => commands::measure(&bench),
            Group::Library => library::measure(&bench),
            Group::Calls => layer::calls(&bench),
            Group::Programs => layer::programs(&bench),
            Group::Counting => counting::measure(&bench),
            Group::Memory => layer::memory(&bench),
        }
    }
}

/// Prints a row of a table.
fn line<T: AsRef<str>>(name: &str, cells: impl IntoIterator<Item = T>) {
    let cells = cells
        .into_iter()
        .map(|cell| format!(" {:>11}", cell.as_ref()));
    println!("{name:<44}{}", String::from_iter(cells));
}

fn heading<T: AsRef<str>>(title: &str, columns: impl IntoIterator<Item = T>) {
    println!();
    line(title, columns);
}

fn ratio_heading(title: &str) {
    heading(title, ["ours, ns", "against, ns", "ratio", "target"]);
}

fn ratio_row(name: &str, ours: f64, against: f64, target: Option<f64>) {
    let ratio = ours / against;
    let target = target.map(|it| format!("{}{it}", if ratio > it { "missed " } else { "" }));
    let cells = [
        format!("{ours:.1}"),
        format!("{against:.1}"),
        format!("{ratio:.2}"),
    ];
    line(name, cells.into_iter().chain(target));
}
