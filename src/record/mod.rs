//! Recording: sections from any thread become lists of calls, and timestamps in command buffers.

mod begin;
mod collect;
mod jobs;
mod log;
mod mode;
mod place;
mod recorder;
mod request;
mod section;
mod stack;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering::Relaxed};

pub(crate) use jobs::Job;
pub(crate) use mode::Switch;
pub(crate) use place::Parent;
pub use place::SectionId;
pub(crate) use request::{Kind, Options, Request};
pub use section::Section;

use crate::clock::Clock;
use crate::lock::{Lock, QuickLock};
use crate::model::{LossCause, Losses};
use crate::settings::Settings;
use crate::vulkan::Device;

/// What every recording thread of one profiler shares.
///
/// Locks are taken in this order: `threads`, a thread's log, `jobs`, a queue's own.
pub(crate) struct Recording {
    pub mode: mode::Mode,
    pub settings: Settings,
    pub clock: Clock,
    pub device: Device,
    pub losses: Arc<Losses>,
    /// Tells this profiler's section ids from another's.
    id: u32,
    /// The sections that the open frame may still take.
    budget: Budget,
    threads: QuickLock<collect::Threads>,
    jobs: Lock<jobs::Jobs>,
    has_finished_jobs: AtomicBool,
    /// A CPU section began in the open frame while measuring was off.
    missed_a_section: AtomicBool,
}

/// On cache lines of its own, as it changes while threads record.
#[repr(align(128))]
struct Budget(AtomicUsize);

impl Recording {
    pub(crate) fn new(settings: Settings, clock: Clock, device: Device) -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        let mode = mode::Mode::default();
        mode.set(Switch::Measuring, true);
        mode.set(Switch::Labels, device.labels.is_some());
        Self {
            mode,
            settings,
            clock,
            device,
            losses: Arc::default(),
            id: NEXT_ID.fetch_add(1, Relaxed),
            budget: Budget(AtomicUsize::new(settings.max_sections_per_frame)),
            threads: QuickLock::default(),
            jobs: Lock::default(),
            has_finished_jobs: AtomicBool::new(false),
            missed_a_section: AtomicBool::new(false),
        }
    }

    /// Cuts a name that is over the limit, between two characters.
    #[inline]
    pub(crate) fn limit_name<'a>(&self, name: &'a str) -> &'a str {
        let limit = self.settings.max_name_bytes;
        if name.len() <= limit {
            return name;
        }
        self.losses.count(LossCause::NameCut);
        (0..=limit)
            .rev()
            .find_map(|end| name.get(..end))
            .unwrap_or_default()
    }

    /// Takes up to `wanted` sections from the open frame's budget, and says how many it got.
    pub(crate) fn take_budget(&self, wanted: usize) -> usize {
        let take = |left: usize| Some(left.saturating_sub(wanted));
        self.budget
            .0
            .fetch_update(Relaxed, Relaxed, take)
            .map_or(0, |left| left.min(wanted))
    }

    #[inline]
    pub(crate) fn note_missed_section(&self) {
        if crate::ENABLED && !self.missed_a_section() {
            self.missed_a_section.store(true, Relaxed);
        }
    }

    /// Whether it is too late to measure the whole of the open frame.
    #[inline]
    pub(crate) fn missed_a_section(&self) -> bool {
        self.missed_a_section.load(Relaxed)
    }

    /// Whether calls that record must do nothing. After `destroy`, that is also counted.
    #[inline]
    pub(crate) fn is_over(&self) -> bool {
        if !crate::ENABLED {
            return true;
        }
        let destroyed = self.mode.get().has(Switch::Destroyed);
        if destroyed {
            self.losses.count(LossCause::UsedAfterDestroy);
            self.losses.log_new();
        }
        destroyed
    }
}
