//! The latest second of a growing recording.

use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::Result;
use ash_profiler::Report;
use ash_profiler_core::analysis::Collector;
use ash_profiler_core::model::Record;
use ash_profiler_core::recording::{LiveReader, SharedFollower};
use ash_profiler_core::settings::Settings;

/// The report covers the frames of this many nanoseconds, up to that many.
const WINDOW: u64 = 1_000_000_000;
const MOST_FRAMES: usize = 512;
/// Behind a long file, it comes up for the keys this often.
const TURN: Duration = Duration::from_millis(150);

pub struct Live {
    pub path: PathBuf,
    pub reader: LiveReader,
    /// It starts with the first record, when the run's settings are known.
    collector: Option<Collector>,
    frames: VecDeque<Frame>,
    /// The bytes that are allocated in each heap.
    heaps: BTreeMap<u64, u64>,
    pub is_behind: bool,
    /// When the latest frame arrived.
    pub latest_frame: Option<Instant>,
}

#[derive(Clone, Copy)]
pub struct Frame {
    pub number: u64,
    pub interval: Option<u64>,
    end: u64,
}

/// All that the screen shows of a run.
#[derive(Default)]
pub struct Snapshot {
    pub program: String,
    pub report: Report,
    pub allocated_bytes: u64,
    /// The latest last.
    pub frames: Vec<Frame>,
}

impl Live {
    /// It is `None` while the file is too short to tell what it is.
    pub fn open(path: &Path, follower: Option<SharedFollower>) -> Result<Option<Self>> {
        Ok(LiveReader::open(path, follower)?.map(|reader| Self {
            path: path.to_owned(),
            reader,
            collector: None,
            frames: VecDeque::new(),
            heaps: BTreeMap::new(),
            is_behind: false,
            latest_frame: None,
        }))
    }

    /// Gives whether there was anything new.
    pub fn catch_up(&mut self) -> Result<bool> {
        if self.reader.catch_up()? {
            (self.collector, self.frames, self.heaps) = Default::default();
        }
        let (start, mut has_news) = (Instant::now(), false);
        self.is_behind = false;
        while !self.is_behind
            && let Some(record) = self.reader.next_record()?
        {
            has_news = true;
            if let Record::Frame(frame) = record {
                self.latest_frame = Some(start);
                if self.frames.len() == MOST_FRAMES {
                    self.frames.pop_front();
                }
                self.frames.push_back(Frame {
                    number: frame.number,
                    interval: frame.start.map(|start| frame.end.saturating_sub(start)),
                    end: frame.end,
                });
            }
            if let Record::Memory(change) = record {
                self.heaps.insert(change.heap.index, change.bytes);
            }
            match &mut self.collector {
                Some(collector) => collector.take_in(record),
                None => {
                    let mut record = record.clone();
                    let settings = Settings {
                        window: MOST_FRAMES,
                        ..*self.reader.settings()
                    };
                    self.collector
                        .insert(Collector::new(&settings))
                        .take_in(&mut record);
                }
            }
            self.is_behind = start.elapsed() > TURN;
        }
        Ok(has_news)
    }

    pub fn write(&mut self, out: &mut Snapshot) {
        let latest = self.frames.back().map_or(0, |frame| frame.end);
        let recent = self.frames.iter().rev();
        let recent = recent.take_while(|frame| latest.saturating_sub(frame.end) < WINDOW);
        if let Some(collector) = &mut self.collector {
            collector.write_latest(&mut out.report, recent.count().max(1) as u64);
        }
        out.program.clone_from(&self.reader.info().program);
        out.allocated_bytes = self.heaps.values().copied().fold(0, u64::saturating_add);
        out.frames.clear();
        out.frames.extend(&self.frames);
    }
}
