//! A run's records in a file, and the way back to its report and its events.

mod file;
mod follower;
mod layer;
mod live;
mod metrics;
mod pack;
mod reader;
mod schema;
mod sections;
mod sink;
mod stream;
#[cfg(test)]
mod tests;
mod translator;
mod unpack;
mod varint;

use std::path::Path;
use std::{fmt, io};

pub use follower::{Follower, SharedFollower};
pub use layer::LayerEncoder;
pub use live::LiveReader;
pub use reader::{Reading, RecordReader};
pub use sink::RecordingSink;
pub use stream::RECORDING_MAGIC;
pub use translator::RunInfo;

use crate::analysis::{Collector, WarmUpFinder};
use crate::report::Report;
use crate::sink::{Feed, Sink};

/// A file that a [`RecordingSink`] wrote. It is read once, front to back, so its length doesn't
/// matter, and no device is needed.
///
/// A file that was cut short is no error: see [`is_cut`](Self::is_cut).
pub struct Recording {
    reader: RecordReader,
    collector: Collector,
    warm_up: WarmUpFinder,
}

impl Recording {
    /// Reads what the file says about its run.
    ///
    /// # Errors
    ///
    /// `InvalidData` if it is no recording or is damaged, and `Unsupported` if its format is newer
    /// than this release. The message names the path.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let reader = RecordReader::open(path.as_ref())?;
        let collector = reader.collector();
        Ok(Self {
            reader,
            collector,
            warm_up: WarmUpFinder::default(),
        })
    }

    /// The program, device, date and tags.
    pub fn info(&self) -> &RunInfo {
        self.reader.info()
    }

    /// Reads to the end, and gives the report of the whole run.
    ///
    /// # Errors
    ///
    /// `InvalidData` if the file is damaged.
    pub fn run_report(&mut self) -> io::Result<Report> {
        while let Some(record) = self.reader.next_record()? {
            self.warm_up.take_in(record);
            self.collector.take_in(record);
        }
        let mut report = Report::default();
        self.collector.write_run_report(&mut report);
        report.warm_up =
            (report.frame.is_from_layer()).then(|| self.warm_up.clone().finish().summary);
        Ok(report)
    }

    /// Reads to the end, gives `sink` the events that it would have got from the program, on this
    /// thread, and finishes it. [`run_report`](Self::run_report) can follow, but not go before.
    ///
    /// # Errors
    ///
    /// The sink's error, or `InvalidData` if the file is damaged.
    pub fn feed(&mut self, sink: &mut dyn Sink) -> io::Result<()> {
        let mut feed = Feed::start(sink, self.reader.settings())?;
        while let Some(record) = self.reader.next_record()? {
            self.warm_up.take_in(record);
            self.collector.take_in(record);
            feed.write(record)?;
        }
        feed.finish()
    }

    /// Whether the file stops before its sink had finished, as when the program was killed or is
    /// still running. That is known only once it has been read to the end.
    pub fn is_cut(&self) -> bool {
        self.reader.is_cut()
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Recording");
        fields.field("info", self.info()).finish_non_exhaustive()
    }
}
