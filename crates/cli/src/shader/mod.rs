//! `shader`: lists a run's shaders by their time, and tells of single ones.

mod json;
mod kept;
mod lines;
pub mod listing;
mod text;
mod usage;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};

use self::kept::Kept;
use self::usage::Usage;
use crate::input::{Input, Purpose, Source};
use crate::terminal::{self, styled};

/// List a run's shaders by GPU time, show one's hottest lines, or save their code
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// A shader's hash, or a part of its name, its entry point or a row that uses it
    name: Option<String>,
    /// Write their SPIR-V into this folder, which needs a recording of `run --shaders`
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
    /// Print all that is known of them as JSON
    #[arg(long)]
    json: bool,
}

const EXAMPLES: &str = "Examples:
  ash-profiler shader run.ashprof
  ash-profiler shader run.ashprof 93868c
  ash-profiler shader run.ashprof blur --save shaders";

/// If a name fits more shaders than this, they are only listed.
const MOST_IN_FULL: usize = 8;

pub fn run(args: Args) -> Result<ExitCode> {
    let (file, mut kept) = (&args.input.file, Kept::new(args.save.is_some()));
    let report = match args.input.open(Purpose::Data)? {
        Source::Saved(report) => *report,
        Source::Recording(mut playback) => playback.play(|record| {
            kept.take_in(record);
            Ok(())
        })?,
    };
    let mut shaders = Usage::all(&report, kept.compiled());
    ensure!(
        !shaders.is_empty(),
        "{file:?} tells of no shaders: its program ran none, or the library or version 0.2 \
         recorded it. `ash-profiler run` records them"
    );
    if let Some(name) = &args.name {
        usage::keep_named(&mut shaders, name);
        ensure!(
            !shaders.is_empty(),
            "{file:?} has no shader like {name:?}; leave the name out to list them all"
        );
    }
    if let Some(folder) = &args.save {
        ensure!(
            !kept.is_empty(),
            "{file:?} holds no code; record the program again with `ash-profiler run --shaders`"
        );
        ensure!(
            shaders.iter().any(Usage::has_run),
            "{file:?} has the code of only those shaders that ran, and none of these did"
        );
        kept.save(&shaders, folder)?;
    }
    match &args.name {
        _ if args.json => {
            terminal::print_data(&serde_json::to_string_pretty(&json::of(&shaders, &kept))?)?
        }
        Some(_) if shaders.len() <= MOST_IN_FULL => {
            terminal::print(styled(&text::in_full(&shaders, &kept)).trim_start())?
        }
        _ => terminal::print(styled(&text::list(&shaders)).trim_start())?,
    }
    Ok(ExitCode::SUCCESS)
}
