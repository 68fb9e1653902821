//! What the threads that record one single-shot or pre-recorded buffer share, and how they find it.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Weak};

use arc_swap::ArcSwapOption;

use super::limit::SectionLimit;
use super::place::CallKey;
use crate::gpu::{Queue, TakenQueries};

const CLOSED: u64 = 1 << 63;
const SHELVES: usize = 64;

/// A section's name and those around it. A single-shot that begins inside another repeats them.
pub(crate) struct Path {
    pub name: Box<[u8]>,
    pub color: Option<[u8; 3]>,
    pub parent: Option<Arc<Path>>,
}

pub(crate) struct SingleShot {
    pub id: u64,
    pub prerecorded: bool,
    /// `None` if it is CPU-only.
    pub gpu: Option<(Arc<Queue>, TakenQueries)>,
    /// The sections of other single-shots that it began in.
    pub context: Option<Arc<Path>>,
    pub limit: SectionLimit,
    pub began: u64,
    pub clock_jumps: u64,
    /// It will not be submitted, or not again.
    pub discarded: AtomicBool,
    pub(super) headroom_key: u32,
    /// The batches begun in it, and whether it is [`CLOSED`] to more.
    pub(super) batches: AtomicU64,
}

impl SingleShot {
    /// Gives whether another batch may begin in it.
    pub(super) fn join(&self) -> bool {
        let add = |batches: u64| (batches & CLOSED == 0).then_some(batches + 1);
        self.batches.fetch_update(SeqCst, SeqCst, add).is_ok()
    }

    /// Closes it, unless it has more batches than have been `received`.
    pub(crate) fn close(&self, received: u64) -> bool {
        (self
            .batches
            .compare_exchange(received, CLOSED, SeqCst, SeqCst))
        .is_ok()
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.batches.load(SeqCst) & CLOSED != 0
    }

    /// Tells its queue how many queries it has needed so far.
    pub(super) fn note_demand(&self) {
        if let Some((queue, Ok(queries))) = &self.gpu {
            (queue.headroom).note_single_shot(self.headroom_key, queries.timestamps.demand());
        }
    }
}

/// One section of a single-shot.
#[derive(Clone)]
pub(super) struct InSingleShot {
    pub single_shot: Arc<SingleShot>,
    pub path: Arc<Path>,
}

type Shelf = ArcSwapOption<Vec<(CallKey, Weak<SingleShot>, Arc<Path>)>>;

/// The sections of single-shots that have given out an id. Each addition copies a shelf.
pub(super) struct NamedSections([Shelf; SHELVES]);

impl NamedSections {
    pub(super) fn new() -> Self {
        Self(std::array::from_fn(|_| Shelf::empty()))
    }

    fn shelf(&self, key: CallKey) -> &Shelf {
        &self.0[(key.batch as usize).wrapping_add(key.index as usize) % SHELVES]
    }

    pub(super) fn add(&self, key: CallKey, section: &InSingleShot) {
        let entry = (
            key,
            Arc::downgrade(&section.single_shot),
            section.path.clone(),
        );
        self.shelf(key).rcu(|shelf| {
            let others = shelf.iter().flat_map(|shelf| shelf.iter());
            let alive = others.filter(|other| other.0 != key && other.1.strong_count() > 0);
            Some(Arc::new(alive.chain([&entry]).cloned().collect()))
        });
    }

    pub(super) fn find(&self, key: CallKey) -> Option<InSingleShot> {
        let shelf = self.shelf(key).load();
        let (_, single_shot, path) = shelf.as_ref()?.iter().find(|entry| entry.0 == key)?;
        Some(InSingleShot {
            single_shot: single_shot.upgrade()?,
            path: path.clone(),
        })
    }
}
