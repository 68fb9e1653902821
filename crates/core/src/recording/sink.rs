//! From records to entries.

use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};
use std::{fmt, io};

use super::file::EntryWriter;
use super::pack::{self, Packer};
use super::schema::{self, Entry};
use crate::model::{LossCause, Losses, Record, Setup, nanos};
use crate::settings::Settings;
use crate::sink::{Event, Sink, program_name};

/// A [`Sink`] that keeps all that the profiler takes in, for a [`Recording`](super::Recording) or
/// the `ash-profiler` command to open later.
///
/// Attach it as it is. It needs more than [`Event`]s hold, so it fails inside a sink of your own.
pub struct RecordingSink {
    out: EntryWriter,
    packer: Packer,
    /// What is known of the run, until the first record. It is written then with the settings.
    run: Option<schema::Run>,
}

impl RecordingSink {
    /// Creates the file, or empties it if it exists; a pipe will do too. Such files usually end in
    /// `.ashprof`.
    ///
    /// # Errors
    ///
    /// If the file can't be written, or another sink is still writing it. The message names the path.
    pub fn create(path: impl AsRef<Path>) -> io::Result<Self> {
        Ok(Self {
            out: EntryWriter::create(path.as_ref(), Entry::Run(new_run()))?,
            packer: Packer::default(),
            run: Some(new_run()),
        })
    }

    /// Notes something about the run, such as the commit or the scene.
    #[must_use]
    pub fn tag(mut self, key: &str, value: &str) -> Self {
        if let Some(run) = &mut self.run {
            let (key, value) = (key.to_owned(), value.to_owned());
            run.tags.push(schema::Tag { key, value });
        }
        self
    }

    pub(crate) fn write_record(
        &mut self,
        record: &Record,
        run: &Settings,
        losses: &Losses,
    ) -> io::Result<()> {
        if let Some(mut info) = self.run.take() {
            info.settings = Some(settings(run));
            self.out.push(Entry::Run(info))?;
        }
        match self.entry(record)? {
            Some(entry) => self.out.push(entry)?,
            None => losses.count(LossCause::RecordingLimit),
        }
        match record {
            // Even a run that is killed at once is to say where it ran.
            Record::Setup(setup) if **setup != Setup::default() => self.flush(),
            _ => Ok(()),
        }
    }

    /// The record's own entry, after writing any that go before it. `None` if it is too large.
    fn entry(&mut self, record: &Record) -> io::Result<Option<Entry>> {
        Ok(Some(match record {
            Record::Frame(frame) => {
                let Some(summary) = self.packer.pack(&frame.calls, &mut self.out)? else {
                    return Ok(None);
                };
                Entry::Frame(schema::Frame {
                    number: frame.number,
                    end: frame.end,
                    interval: frame.start.map(|start| frame.end.wrapping_sub(start)),
                    cpu: frame.begun.map(|begun| frame.end.wrapping_sub(begun)),
                    reading: frame.reading,
                    summary,
                })
            }
            Record::SingleShot(calls) => {
                return Ok(self
                    .packer
                    .pack(calls, &mut self.out)?
                    .map(Entry::SingleShot));
            }
            _ => return Ok(simple_entry(record)),
        }))
    }
}

pub(super) fn new_run() -> schema::Run {
    let date = SystemTime::now().duration_since(UNIX_EPOCH).ok();
    schema::Run {
        program: program_name(),
        profiler_version: env!("CARGO_PKG_VERSION").to_owned(),
        unix_seconds: date.map(|date| date.as_secs()),
        ..schema::Run::default()
    }
}

/// The entry of a record that has no calls.
pub(super) fn simple_entry(record: &Record) -> Option<Entry> {
    Some(match record {
        Record::Setup(setup) => Entry::Setup(schema::Setup {
            device: setup.device.clone(),
            driver: setup.driver.clone(),
            notes: setup.notes.clone(),
            queues: setup.queues.iter().map(|name| name.to_string()).collect(),
        }),
        Record::Experiment(setup) => Entry::Experiment(schema::Experiment {
            id: setup.id.into(),
            name: setup.name.clone(),
            variants: setup.variants.clone(),
            margin: setup.margin,
        }),
        &Record::FrameEnd { number, time } => Entry::FrameEnd(schema::FrameEnd { number, time }),
        Record::Frame(_)
        | Record::SingleShot(_)
        | Record::Shader(_)
        | Record::Memory(_)
        | Record::Resources(_) => {
            return None;
        }
        Record::CompileStart {
            id,
            name,
            pipelines,
            time,
        } => Entry::CompileStart(schema::CompileStart {
            id: *id,
            name: name.to_string(),
            pipelines: *pipelines,
            time: *time,
        }),
        Record::CompileEnd(end) => Entry::CompileEnd(schema::CompileEnd {
            id: end.id,
            name: end.name.to_string(),
            thread: pack::thread(&end.thread),
            start: end.time.start,
            end: end.time.end,
            pipelines: end.pipelines,
            declined: end.declined,
            cache_hits: end.cache_hits,
            cache_hit: end.cache_hit,
        }),
        Record::Losses(totals) => {
            let loss = |(cause, count): (LossCause, u64)| schema::Loss {
                cause: cause.name().to_owned(),
                count,
            };
            let losses = totals.iter().map(loss).collect();
            Entry::Losses(schema::Losses { losses })
        }
        Record::Reset { first_frame } => Entry::Reset(*first_frame),
        Record::ClearSingleShots => Entry::ClearSingleShots(()),
        Record::Async {
            track,
            category,
            name,
            time,
        } => Entry::Async(schema::Async {
            track: track.clone(),
            category: category.clone(),
            name: name.clone(),
            start: time.start,
            end: time.end,
        }),
        Record::Counter { name, time, value } => Entry::Counter(schema::Counter {
            name: name.clone(),
            time: *time,
            value: *value,
        }),
    })
}

impl Sink for RecordingSink {
    fn write(&mut self, event: &Event<'_>) -> io::Result<()> {
        if let Event::Start(_) = event {
            return Ok(());
        }
        let message = "a `RecordingSink` can't be fed events; attach it to the profiler itself";
        Err(io::Error::new(io::ErrorKind::Unsupported, message))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    fn finish(&mut self) -> io::Result<()> {
        self.out.finish()
    }
}

/// Those that reports depend on.
fn settings(settings: &Settings) -> schema::Settings {
    schema::Settings {
        window: settings.window as u64,
        max_age: nanos(settings.max_age),
        max_nodes: settings.max_nodes as u64,
        hitch_factor: settings.hitch_factor,
        hitch_min_excess: nanos(settings.hitch_min_excess),
        verdict_skips_first_frame: settings.verdict_skips_first_frame,
    }
}

impl fmt::Debug for RecordingSink {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("RecordingSink")
            .finish_non_exhaustive()
    }
}
