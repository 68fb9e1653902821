//! Reading a recording from its start to its end.

use std::fs::File;
use std::io;
use std::path::Path;

use super::layer::{FirstReading, SecondReading};
use super::schema::Entry;
use super::stream::{EntryReader, Fault, Format, cannot_read, open_for_rereading, read_header};
use super::translator::{RunInfo, Translator};
use crate::analysis::Collector;
use crate::model::{FrameEnd, Record};
use crate::settings::Settings;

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

/// Reads a recording record by record.
pub struct RecordReader {
    entries: EntryReader,
    reading: Reading,
    /// Only the layer's recordings have them.
    first: Option<Box<FirstReading>>,
    second: Option<Box<SecondReading>>,
    translator: Translator,
    /// The latest record, or the first, which `open` has read ahead.
    record: Option<Record>,
    has_read_ahead: bool,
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
            translator: Translator::default(),
            record: None,
            has_read_ahead: false,
            failure: None,
        };
        reader.next_record()?;
        reader.has_read_ahead = true;
        Ok(reader)
    }

    /// What the file says about its run.
    pub fn info(&self) -> &RunInfo {
        &self.translator.info
    }

    /// The run's settings, as far as reports depend on them.
    pub fn settings(&self) -> &Settings {
        &self.translator.settings
    }

    /// A fresh collector with the run's settings, for the report of the whole run.
    pub fn collector(&self) -> Collector {
        Collector::new(&Settings {
            whole_run_only: true,
            ..*self.settings()
        })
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
            self.translator.recycle(self.record.take());
            self.failure = self.read().err().map(|fault| self.entries.explain(fault));
        }
        match &self.failure {
            Some(error) => Err(io::Error::new(error.kind(), error.to_string())),
            None => Ok(self.record.as_mut()),
        }
    }

    fn read(&mut self) -> Result<(), Fault> {
        if self.first.is_some() {
            if let Some(mut second) = self.second.take() {
                self.record = self.make_record(&mut second)?;
                // At the end its memory is better spent on the report.
                self.second = self.record.is_some().then_some(second);
            }
            return Ok(());
        }
        while self.record.is_none()
            && let Some(entry) = self.entries.next()?
        {
            self.record = self.translator.take_in(entry)?;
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
                    .translator
                    .take_in(entry)?
                    .into_iter()
                    .for_each(|it| second.maker.add_record(it)),
                None => second.entries_left = 0,
            }
        }
        second.maker.finish();
        Ok(second.maker.next_record())
    }
}
