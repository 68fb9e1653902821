//! From entries to records.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::layer::{FirstReading, SecondReading};
use super::schema::{self, Entry};
use super::stream::{EntryReader, Fault, Format, cannot_read, open_for_rereading, read_header};
use super::unpack::{self, Unpacker};
use crate::analysis::Collector;
use crate::model::{
    Calls, CompileEnd, ExperimentSetup, FrameEnd, FrameRecord, LossCause, LossTotals, Record, Setup,
};
use crate::settings::Settings;

/// What a recording says about its run. What a file was cut before is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunInfo {
    /// The file name of the program.
    pub program: String,
    /// The device's name.
    pub device: String,
    /// The driver's name and version.
    pub driver: String,
    /// When the file was created, to the second.
    pub date: Option<SystemTime>,
    /// The keys and values given to [`RecordingSink::tag`](super::RecordingSink::tag), in order.
    pub tags: Vec<(String, String)>,
    /// The version of ash-profiler that wrote it.
    pub profiler_version: String,
}

/// How to read a recording.
#[derive(Clone, Copy, Default)]
pub struct Reading {
    /// What ends a frame, in place of what the recording suggests.
    pub frame_end: Option<FrameEnd>,
    /// Each shape of a kernel gets a row.
    pub by_shape: bool,
    /// [`RecordReader::rewind`] will be called.
    pub twice: bool,
}

/// Reads a recording record by record. All that the collector and the sinks trust is checked.
pub struct RecordReader {
    entries: EntryReader,
    reading: Reading,
    /// Only the layer's recordings have them.
    first: Option<Box<FirstReading>>,
    second: Option<Box<SecondReading>>,
    unpacker: Unpacker,
    info: RunInfo,
    settings: Settings,
    /// The latest record, or the first, which `open` has read ahead.
    record: Option<Record>,
    has_read_ahead: bool,
    /// A frame that is done with, kept for its buffers.
    used: Calls,
    /// Reading on after an error would give an answer with a hole in it.
    failure: Option<io::Error>,
}

impl RecordReader {
    /// Reads what the file says about its run.
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::open_for(path, Reading::default())
    }

    /// The same, with the reader's choices.
    pub fn open_for(path: &Path, reading: Reading) -> io::Result<Self> {
        let mut file = File::open(path).map_err(|error| cannot_read(path, &error))?;
        let (header, format) = read_header(&mut file, path)?;
        if reading.by_shape && format == Format::Frames {
            let message = format!(
                "{path:?} has no shapes, as the library or version 0.2 recorded it; leave out --by shape, or record it again with `ash-profiler run`"
            );
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        if reading.frame_end.is_some() && format == Format::Frames {
            let message = format!(
                "{path:?} has its frames stored, as the library or version 0.2 recorded it; leave out --frame-end, or record it again with `ash-profiler run`"
            );
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        }
        let mut entries = match reading.twice || format == Format::Activities {
            true => {
                EntryReader::new(open_for_rereading(file, &header, path)?, format, path).again()?
            }
            false => EntryReader::new(file, format, path),
        };
        let mut first = None;
        if format == Format::Activities {
            first = Some(Box::new(FirstReading::of(&mut entries)?));
            entries = entries.again()?;
        }
        Self::start(entries, first, reading)
    }

    /// Starts again from the first record.
    pub fn rewind(self) -> io::Result<Self> {
        Self::start(self.entries.again()?, self.first, self.reading)
    }

    fn start(
        entries: EntryReader,
        first: Option<Box<FirstReading>>,
        reading: Reading,
    ) -> io::Result<Self> {
        let mut reader = Self {
            entries,
            reading,
            second: first
                .as_ref()
                .map(|first| Box::new(first.second(reading.frame_end, reading.by_shape))),
            first,
            unpacker: Unpacker::default(),
            info: RunInfo::default(),
            settings: Settings::default(),
            record: None,
            has_read_ahead: false,
            used: Calls::default(),
            failure: None,
        };
        reader.next_record()?;
        reader.has_read_ahead = true;
        Ok(reader)
    }

    /// What the file says about its run.
    pub fn info(&self) -> &RunInfo {
        &self.info
    }

    /// The run's settings, as far as reports depend on them.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// A fresh collector with the run's settings.
    pub fn collector(&self) -> Collector {
        Collector::new(&self.settings)
    }

    /// How far into the file it is.
    pub fn bytes_read(&self) -> u64 {
        self.entries.bytes_read()
    }

    /// The file's length. A pipe has none.
    pub fn file_bytes(&self) -> Option<u64> {
        self.entries.file_bytes()
    }

    /// Whether it has come to an end that the writer didn't make.
    pub fn is_cut(&self) -> bool {
        (self.first.as_ref()).map_or(self.entries.is_cut == Some(true), |first| first.is_cut)
    }

    /// `None` at the end. A frame lacks what the collector fills in.
    pub fn next_record(&mut self) -> io::Result<Option<&mut Record>> {
        if !std::mem::take(&mut self.has_read_ahead) && self.failure.is_none() {
            match self.record.take() {
                Some(Record::Frame(frame)) => self.used = frame.calls,
                Some(Record::SingleShot(calls)) => self.used = *calls,
                _ => {}
            }
            self.failure = self.read().err().map(|fault| self.entries.explain(fault));
        }
        match &self.failure {
            Some(error) => Err(io::Error::new(error.kind(), error.to_string())),
            None => Ok(self.record.as_mut()),
        }
    }

    fn read(&mut self) -> Result<(), Fault> {
        if let Some(mut second) = self.second.take() {
            let record = self.make_record(&mut second);
            self.second = Some(second);
            return record.map(|record| self.record = record);
        }
        while self.record.is_none()
            && let Some(entry) = self.entries.next()?
        {
            self.record = self.take_in(entry)?;
        }
        Ok(())
    }

    fn make_record(&mut self, second: &mut SecondReading) -> Result<Option<Record>, Fault> {
        while second.entries_left > 0 {
            if let Some(record) = second.maker.next_record() {
                return Ok(Some(record));
            }
            second.entries_left -= 1;
            match self.entries.next()? {
                Some(Entry::Activities(activities)) => second.add(activities)?,
                Some(entry) => self
                    .take_in(entry)?
                    .into_iter()
                    .for_each(|it| second.maker.add_record(it)),
                None => second.entries_left = 0,
            }
        }
        second.maker.finish();
        Ok(second.maker.next_record())
    }

    /// The record that the entry completes, if any.
    fn take_in(&mut self, entry: Entry) -> Result<Option<Record>, Fault> {
        let no_record = |outcome: Result<(), Fault>| outcome.map(|()| None);
        Ok(Some(match entry {
            Entry::Run(run) => return no_record(self.take_in_run(run)),
            Entry::Section(section) => return no_record(self.unpacker.declare(section)),
            Entry::Thread(thread) => return no_record(self.unpacker.add_thread(thread)),
            Entry::Calls(calls) => return no_record(self.unpacker.add_calls(&calls)),
            Entry::Metrics(metrics) => return no_record(self.unpacker.add_metrics(metrics)),
            Entry::ForgetSections(()) => {
                self.unpacker.forget_sections();
                return Ok(None);
            }
            Entry::End(()) | Entry::Activities(_) => return Ok(None),
            Entry::Setup(setup) => Record::Setup(Arc::new(self.take_in_setup(setup)?)),
            Entry::Experiment(entry) => {
                let setup = entry.id.try_into().ok().map(|id| ExperimentSetup {
                    id,
                    name: entry.name,
                    variants: entry.variants,
                    margin: entry.margin,
                });
                let setup = setup.filter(ExperimentSetup::is_valid).map(Arc::new);
                Record::Experiment(setup.ok_or(Fault::Damaged("an experiment is out of range"))?)
            }
            Entry::Frame(frame) => Record::Frame(Box::new(FrameRecord {
                number: frame.number,
                start: frame.interval.map(|time| frame.end.wrapping_sub(time)),
                begun: frame.cpu.map(|time| frame.end.wrapping_sub(time)),
                end: frame.end,
                reading: frame.reading,
                calls: self.complete(frame.summary)?,
                ..FrameRecord::default()
            })),
            Entry::SingleShot(summary) => Record::SingleShot(Box::new(self.complete(summary)?)),
            Entry::FrameEnd(schema::FrameEnd { number, time }) => Record::FrameEnd { number, time },
            Entry::CompileStart(start) => Record::CompileStart {
                id: start.id,
                name: start.name.into(),
                pipelines: start.pipelines,
                time: start.time,
            },
            Entry::CompileEnd(end) => Record::CompileEnd(Box::new(CompileEnd {
                id: end.id,
                name: end.name.into(),
                thread: unpack::thread(end.thread),
                time: end.start..end.end,
                pipelines: end.pipelines,
                declined: end.declined,
                cache_hits: end.cache_hits,
                cache_hit: end.cache_hit,
            })),
            Entry::Losses(list) => {
                let mut totals = LossTotals::default();
                for loss in list.losses {
                    let cause = LossCause::named_or_unknown(&loss.cause);
                    totals.set(cause, totals.get(cause).saturating_add(loss.count));
                }
                Record::Losses(Box::new(totals))
            }
            Entry::Reset(first_frame) => Record::Reset { first_frame },
            Entry::ClearSingleShots(()) => Record::ClearSingleShots,
            Entry::Async(event) => Record::Async {
                track: event.track,
                category: event.category,
                name: event.name,
                time: event.start..event.end,
            },
            Entry::Counter(schema::Counter { name, time, value }) if value.is_finite() => {
                Record::Counter { name, time, value }
            }
            Entry::Counter(_) => return Err(Fault::Damaged("a counter is not a number")),
        }))
    }

    fn complete(&mut self, summary: schema::Summary) -> Result<Calls, Fault> {
        self.unpacker
            .complete(summary, std::mem::take(&mut self.used))
    }

    fn take_in_run(&mut self, run: schema::Run) -> Result<(), Fault> {
        let date = run.unix_seconds.map(Duration::from_secs);
        self.info.date = date.and_then(|date| UNIX_EPOCH.checked_add(date));
        self.info.program = run.program;
        self.info.profiler_version = run.profiler_version;
        self.info.tags = run.tags.into_iter().map(|it| (it.key, it.value)).collect();
        if let Some(settings) = run.settings {
            let count = |count: u64| count.try_into().unwrap_or(usize::MAX);
            self.settings = Settings {
                window: count(settings.window),
                max_age: Duration::from_nanos(settings.max_age),
                max_nodes: count(settings.max_nodes),
                hitch_factor: settings.hitch_factor,
                hitch_min_excess: Duration::from_nanos(settings.hitch_min_excess),
                verdict_skips_first_frame: settings.verdict_skips_first_frame,
                ..Settings::default()
            };
        }
        let checked = self.settings.check();
        checked.map_err(|_| Fault::Damaged("a setting is out of range"))
    }

    fn take_in_setup(&mut self, setup: schema::Setup) -> Result<Setup, Fault> {
        if !(self.unpacker.queues..=255).contains(&setup.queues.len()) {
            return Err(Fault::Damaged(
                "its list of queues shrinks, or has over 255",
            ));
        }
        self.unpacker.queues = setup.queues.len();
        self.info.device.clone_from(&setup.device);
        self.info.driver.clone_from(&setup.driver);
        Ok(Setup {
            device: setup.device,
            driver: setup.driver,
            notes: setup.notes,
            queues: setup.queues.into_iter().map(Arc::from).collect(),
            ..Setup::default()
        })
    }
}
