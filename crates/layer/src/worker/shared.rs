//! What the program's threads and the worker both use.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use ash_profiler_core::activity::entries::Heap;
use ash_profiler_core::model::{LossCause, Losses, nanos};
use ash_profiler_core::quirks::Quirks;

use crate::memory::{Heaps, Largest};
use crate::options::Options;
use crate::threads::Threads;

/// The most that may wait for the worker, by the weight of its messages.
pub const MAX_BACKLOG: usize = 8 << 20;
const MAX_NAME_BYTES: usize = 1024;

/// What the recording says of the device.
pub struct About {
    pub options: Options,
    pub quirks: Quirks,
    pub period: f32,
    pub can_present: bool,
    pub engine: String,
    pub heaps: Vec<Heap>,
    pub counts: bool,
}

pub struct Shared {
    pub about: About,
    zero: Instant,
    pub losses: Losses,
    pub threads: Threads,
    pub heaps: Mutex<Heaps>,
    pub largest: Mutex<Largest>,
    pub backlog: AtomicUsize,
    /// No more messages are wanted.
    pub is_closed: AtomicBool,
    /// The recording is to be finished now, whatever the GPU is doing.
    pub must_finish: AtomicBool,
    /// A thread of the program's is waiting for a flush.
    pub is_urgent: AtomicBool,
    /// It is 0 while the layer records, and the end of time in a pause that only the user ends.
    pub paused_until: AtomicU64,
    /// Under `--every`: how many waits, submits or presents the worker has found to make a frame.
    pub signs_in_a_frame: AtomicU64,
}

impl Shared {
    pub fn new(about: About) -> Self {
        Self {
            paused_until: about.options.start_after.map_or(0, nanos).into(),
            signs_in_a_frame: 1.into(),
            about,
            zero: Instant::now(),
            losses: Losses::default(),
            threads: Threads::new(),
            heaps: Mutex::default(),
            largest: Mutex::default(),
            backlog: 0.into(),
            is_closed: false.into(),
            must_finish: false.into(),
            is_urgent: false.into(),
        }
    }

    pub fn now(&self) -> u64 {
        nanos(self.zero.elapsed())
    }

    pub fn is_paused(&self) -> bool {
        let until = self.paused_until.load(Relaxed);
        until > 0 && self.now() < until
    }

    /// Adds a name to `names` as UTF-8 of a bounded length, and gives its start and length.
    #[inline]
    pub fn push_name(&self, names: &mut Vec<u8>, name: &[u8]) -> (u32, u16) {
        let start = names.len();
        match name.len() <= MAX_NAME_BYTES && name.is_ascii() {
            true => names.extend_from_slice(name),
            false => {
                names.extend_from_slice(self.shortened(&String::from_utf8_lossy(name)).as_bytes())
            }
        }
        (start as u32, (names.len() - start) as u16)
    }

    pub fn shortened<'a>(&self, name: &'a str) -> &'a str {
        self.losses
            .count_many(LossCause::NameCut, (name.len() > MAX_NAME_BYTES).into());
        let end = (0..=MAX_NAME_BYTES.min(name.len())).rfind(|&end| name.is_char_boundary(end));
        &name[..end.unwrap_or(0)]
    }
}
