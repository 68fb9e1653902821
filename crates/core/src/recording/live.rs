//! The records of a recording that is still growing, in either format.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::follower::{Follower, SharedFollower, WholeBlocks};
use super::layer::SecondReading;
use super::schema::Entry;
use super::stream::{EntryReader, Fault, Format, HEADER_BYTES, cannot_read, read_header};
use super::translator::{RunInfo, Translator};
use crate::framing::FrameMaker;
use crate::model::Record;
use crate::settings::Settings;

/// Gives records as they arrive. The layer's frames are cut by the rule that fits the run so far.
pub struct LiveReader {
    path: PathBuf,
    file: Arc<File>,
    entries: EntryReader<WholeBlocks>,
    translator: Translator,
    /// The two readings of a recording of the layer.
    layer: Option<Box<(SharedFollower, SecondReading)>>,
    /// The file's length when the records last started afresh.
    started_at: u64,
    record: Option<Record>,
}

impl LiveReader {
    /// It is `None` while the file has no header yet. A `follower` that it already has saves a reading.
    pub fn open(path: &Path, follower: Option<SharedFollower>) -> io::Result<Option<Self>> {
        let mut file = File::open(path).map_err(|error| cannot_read(path, &error))?;
        if file.metadata()?.len() < HEADER_BYTES as u64 {
            return Ok(None);
        }
        let (_, format) = read_header(&mut file, path)?;
        let file = Arc::new(file);
        let entries = || WholeBlocks::entries(path, Some(file.clone()), format);
        let layer = (format == Format::Activities).then(|| {
            let follower = follower.unwrap_or_else(|| Follower::new(entries()).shared());
            let second = second_reading(&follower.borrow());
            Box::new((follower, second))
        });
        Ok(Some(Self {
            path: path.to_owned(),
            entries: entries(),
            file,
            translator: Translator::default(),
            layer,
            started_at: 0,
            record: None,
        }))
    }

    /// Looks at what is new. Gives whether the records start afresh, as frames now end elsewhere.
    pub fn catch_up(&mut self) -> io::Result<bool> {
        self.entries.is_cut.take_if(|is_cut| *is_cut);
        let Some((follower, second)) = self.layer.as_deref_mut() else {
            return Ok(false);
        };
        let (length, mut follower) = (self.file.metadata()?.len(), follower.borrow_mut());
        follower.catch_up()?;
        // So all the readings together take a few times as long as one, however often the rule changes.
        let may_restart = follower.is_whole() || length > self.started_at + self.started_at / 4;
        let restarts = may_restart && !second.maker.agrees_with(&follower.survey);
        if restarts {
            let file = Some(self.file.clone());
            self.entries = WholeBlocks::entries(&self.path, file, Format::Activities);
            (*second, self.started_at) = (second_reading(&follower), length);
            self.translator = Translator::default();
        } else {
            let later = follower.survey.decoder(&follower.decoder);
            second.decoder.rename_as(later);
            second.maker.split_rows_as(&follower.survey);
        }
        Ok(restarts)
    }

    /// It is `None` until there is more, and [`catch_up`](Self::catch_up) has been called again.
    pub fn next_record(&mut self) -> io::Result<Option<&mut Record>> {
        self.translator.recycle(self.record.take());
        self.record = self.read().map_err(|fault| self.entries.explain(fault))?;
        Ok(self.record.as_mut())
    }

    /// What the file has said of its run so far.
    pub fn info(&self) -> &RunInfo {
        &self.translator.info
    }

    /// They are known from the first record on.
    pub fn settings(&self) -> &Settings {
        &self.translator.settings
    }

    /// Whether the layer writes it, and not the library.
    pub fn is_from_layer(&self) -> bool {
        self.layer.is_some()
    }

    /// Whether the layer is paused.
    pub fn is_paused(&self) -> bool {
        (self.layer.as_deref()).is_some_and(|(follower, _)| follower.borrow().survey.is_paused())
    }

    /// Whether it has come to the end that the writer made.
    pub fn is_whole(&self) -> bool {
        self.entries.is_cut == Some(false)
    }

    /// Whether the file has been emptied for another run.
    pub fn was_emptied(&self) -> bool {
        (self.file.metadata()).is_ok_and(|it| it.len() < self.entries.bytes_read())
    }

    /// How long ago the file last grew.
    pub fn age(&self) -> std::time::Duration {
        let modified = self.file.metadata().and_then(|it| it.modified());
        modified
            .ok()
            .and_then(|it| it.elapsed().ok())
            .unwrap_or_default()
    }

    fn read(&mut self) -> Result<Option<Record>, Fault> {
        let mut second = self.layer.as_deref_mut().map(|(_, second)| second);
        loop {
            if let Some(record) = second.as_mut().and_then(|it| it.maker.next_record()) {
                return Ok(Some(record));
            }
            match (self.entries.next()?, &mut second) {
                (Some(Entry::Activities(list)), Some(second)) => second.add(list)?,
                (Some(entry), second) => match (self.translator.take_in(entry)?, second) {
                    (Some(record), Some(second)) => second.maker.add_record(record),
                    (Some(record), None) => return Ok(Some(record)),
                    (None, _) => {}
                },
                (None, Some(second)) if self.entries.is_cut == Some(false) => {
                    second.maker.finish();
                    return Ok(second.maker.next_record());
                }
                (None, _) => return Ok(None),
            }
        }
    }
}

fn second_reading(first: &Follower) -> SecondReading {
    SecondReading {
        decoder: first.survey.decoder(&first.decoder),
        maker: FrameMaker::new(&first.survey, None, false),
        entries_left: u64::MAX,
    }
}
