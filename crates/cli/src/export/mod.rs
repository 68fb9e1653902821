//! `export`: writes a run in another format.

mod cells;
mod csv;
pub mod html;
mod words;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Result, bail};
use ash_profiler::Sink;
use ash_profiler_core::recording::RECORDING_MAGIC;
use ash_profiler_core::sink::{Feed, chrome_sink_for, perfetto_sink_for};

use crate::destination::Destination;
use crate::input::{Input, Playback, Purpose, Source};

/// Write a run as a web page, a trace or a table
#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// The file to write. Its suffix chooses the format
    out: PathBuf,
}

const HELP: &str = "Formats:
  .html     One page that works offline: verdict, frame times, sections and timelines
  .pftrace  A trace for Perfetto
  .json     A trace in Chrome's format
  .csv      A row for each call of a section

Examples:
  ash-profiler export run.ashprof run.html
  ash-profiler export run.ashprof hitch.pftrace --range 800-820";

enum Format {
    Html,
    Perfetto,
    Chrome,
    Csv,
}

impl Format {
    fn of(path: &Path) -> Result<Self> {
        let suffix = path.extension().unwrap_or_default().to_ascii_lowercase();
        Ok(match suffix.to_str() {
            Some("html" | "htm") => Self::Html,
            Some("pftrace" | "perfetto-trace") => Self::Perfetto,
            Some("json") => Self::Chrome,
            Some("csv") => Self::Csv,
            _ => bail!("{path:?} names no format; end it in .html, .pftrace, .json or .csv"),
        })
    }
}

pub fn run(Args { input, out }: Args) -> Result<ExitCode> {
    let (format, file) = (Format::of(&out)?, &input.file);
    let source = input.open(match format {
        Format::Html => Purpose::Page,
        Format::Csv => Purpose::Table,
        _ => Purpose::Data,
    })?;
    let destination = Destination::open(&out)?;
    if destination.file().is_some() {
        check_replaceable(&out, file)?;
    }
    destination.write(|out| match (format, source) {
        (Format::Html, source) => html::write(source, file, out),
        (_, Source::Saved(_)) => bail!(
            "{file:?} is a saved report, which has no single calls; export it as .html, or export \
             a recording"
        ),
        (Format::Csv, Source::Recording(playback)) => csv::write(*playback, out),
        (Format::Perfetto, Source::Recording(playback)) => {
            write_trace(*playback, out, perfetto_sink_for)
        }
        (Format::Chrome, Source::Recording(playback)) => {
            write_trace(*playback, out, chrome_sink_for)
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

/// An export can be made again, but what was measured can't.
fn check_replaceable(out: &Path, input: &Path) -> Result<()> {
    let mut start = Vec::new();
    _ = File::open(out).and_then(|file| file.take(4096).read_to_end(&mut start));
    // Past white space and any byte order mark. Our traces in JSON are lists, not objects.
    let first_sign = start.iter().find(|byte| byte.is_ascii_graphic());
    // A Perfetto trace may start with the same two bytes, but it is no text.
    let is_perfetto = start.starts_with(b"\n") && start.iter().any(|byte| (1..9).contains(byte));
    let is_report = first_sign == Some(&b'{') && !is_perfetto;
    let what = match same_file::is_same_file(out, input) {
        Ok(true) => "is the file being read",
        _ if start.starts_with(RECORDING_MAGIC) => "is a recording",
        _ if is_report => "holds a saved report, or other JSON that `export` did not write",
        _ => return Ok(()),
    };
    bail!("{out:?} {what}; choose another name")
}

fn write_trace<S: Sink>(
    mut playback: Playback,
    out: &Path,
    create: fn(&Path, String) -> io::Result<S>,
) -> Result<()> {
    let mut sink = create(out, playback.reader.info().program.clone())?;
    let mut feed = Feed::start(&mut sink, playback.reader.settings())?;
    playback.play(|record| Ok(feed.write(record)?))?;
    Ok(feed.finish()?)
}
