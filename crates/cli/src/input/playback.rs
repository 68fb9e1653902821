//! Plays a recording through the collector.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use ash_profiler::Report;
use ash_profiler_core::analysis::Collector;
use ash_profiler_core::model::Record;
use ash_profiler_core::recording::{Reading, RecordReader};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::frame_choice::{FrameChoice, Seen};
use crate::terminal;

pub struct Playback {
    pub reader: RecordReader,
    pub collector: Collector,
    path: PathBuf,
    pub choice: FrameChoice,
    pub warns_if_cut: bool,
}

/// What comes out of a recording.
#[derive(Clone, Copy)]
pub enum Played<'a> {
    /// As the collector left it.
    Record(&'a Record),
    /// A frame that was not chosen.
    Skipped { end: u64 },
}

impl Playback {
    pub fn open(path: &Path, choice: FrameChoice) -> Result<Self> {
        let reader = RecordReader::open_for(
            path,
            Reading {
                frame_end: choice.ends.frame_end,
                twice: false,
            },
        )?;
        Ok(Self {
            collector: reader.collector(),
            reader,
            path: path.to_owned(),
            choice,
            warns_if_cut: true,
        })
    }

    /// Reads to the end, and gives the report of the chosen frames.
    pub fn play(&mut self, mut visit: impl FnMut(Played<'_>) -> Result<()>) -> Result<Report> {
        let progress = progress_bar(self.reader.file_bytes());
        let (mut seen, mut any_chosen, mut bytes_read) = (None, false, 0);
        while let Some(record) = self.reader.next_record()? {
            match record {
                Record::Frame(frame) if !self.choice.has(frame, Seen::add(&mut seen, frame)) => {
                    visit(Played::Skipped { end: frame.end })?;
                }
                Record::Reset { .. } if !self.choice.heeds_resets() => {}
                _ => {
                    any_chosen |= matches!(record, Record::Frame(_));
                    self.collector.take_in(record);
                    visit(Played::Record(record))?;
                }
            }
            // The position moves a chunk at a time, which spares most records a look at the clock.
            if bytes_read != self.reader.bytes_read() {
                bytes_read = self.reader.bytes_read();
                if progress.elapsed() > QUICK_READ {
                    progress.set_position(bytes_read);
                }
            }
        }
        drop(progress);

        let (path, choice) = (&self.path, &self.choice);
        if self.reader.is_cut() && self.warns_if_cut {
            terminal::warn(format_args!("{path:?} {CUT}"));
        }
        match seen {
            _ if any_chosen || choice.is_all() => {
                let mut report = Report::default();
                self.collector.write_run_report(&mut report);
                Ok(report)
            }
            None => bail!("{path:?} has no frames, so leave out --skip and --range"),
            Some(Seen { count, numbers, .. }) => bail!(
                "{path:?} has no {choice}; its {count} frames have the numbers {} to {}",
                numbers.start(),
                numbers.end()
            ),
        }
    }

    /// When the run was recorded, to the minute.
    pub fn date(&self) -> Option<String> {
        let mut text = String::new();
        write!(
            text,
            "{}",
            humantime::format_rfc3339_seconds(self.reader.info().date?)
        )
        .ok()?;
        Some(format!("{} {} UTC", &text[..10], &text[11..16]))
    }
}

pub const CUT: &str = "was cut short: its program was killed or is still running, or the copy is \
                       incomplete. All before the cut was read.";

/// A read that takes less shows no progress.
const QUICK_READ: Duration = Duration::from_millis(200);

/// It is drawn only on a terminal.
fn progress_bar(bytes: Option<u64>) -> ProgressBar {
    let (bar, template) = match bytes {
        Some(bytes) => (
            ProgressBar::new(bytes),
            "reading {bar:30} {percent}% of {total_bytes}",
        ),
        None => (ProgressBar::no_length(), "reading: {bytes} so far"),
    };
    let style = ProgressStyle::with_template(template).expect("the templates are valid");
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
