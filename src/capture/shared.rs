//! What all the threads that record with one profiler share.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use super::facts::FactNames;
use super::frame::OpenFrame;
use super::label::BarredBuffers;
use super::limit::SectionLimit;
use super::mode::{MAX_SINGLE_SHOTS, SharedMode};
use super::single_shot::NamedSections;
use super::statistics::ActiveStatistics;
use super::{Inbox, Kind, Path, Request, SectionId, SingleShot, Switch};
use crate::clock::Clock;
use crate::gpu::{Device, Headroom, Peak, Queue, Reset, Room};
use crate::mailbox::Mailbox;
use crate::model::{LossCause, Losses};
use crate::settings::Settings;

/// On cache lines of its own, as it changes while threads record.
#[repr(align(128))]
pub(crate) struct Apart<T>(pub T);

pub(crate) struct Shared {
    pub mode: SharedMode,
    pub settings: Settings,
    pub clock: Clock,
    pub device: Device,
    pub losses: Arc<Losses>,
    pub fact_names: FactNames,
    /// By index.
    pub queues: boxcar::Vec<Arc<Queue>>,
    pub frame: Apart<OpenFrame>,
    pub new_inboxes: Arc<Mailbox<Inbox>>,
    /// The calls of the largest frame or single-shot.
    pub most_calls: Peak,
    /// Those that have begun and still hold their place under the limit.
    pub pending_single_shots: AtomicUsize,
    /// Tells this profiler's section ids from another's.
    pub(super) id: u32,
    pub(super) named_sections: NamedSections,
    pub(super) barred_buffers: BarredBuffers,
    pub(super) active_statistics: ActiveStatistics,
    /// The open sections that state a view count, above a byte for the most that any of them states.
    /// A secondary buffer may be inside any of them, whatever parent its sections name.
    stated_views: AtomicU32,
    last_single_shot: AtomicU64,
}

impl Shared {
    pub(crate) fn new(settings: Settings, clock: Clock, device: Device) -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        let mode = SharedMode::default();
        mode.set(Switch::Measuring, true);
        mode.set(Switch::Labels, device.labels.is_some());
        Self {
            mode,
            settings,
            clock,
            device,
            losses: Arc::default(),
            fact_names: FactNames::new(),
            queues: boxcar::Vec::new(),
            frame: Apart(OpenFrame::new(settings.max_sections_per_frame)),
            new_inboxes: Arc::default(),
            most_calls: Peak::default(),
            pending_single_shots: 0.into(),
            id: NEXT_ID.fetch_add(1, Relaxed),
            named_sections: NamedSections::new(),
            barred_buffers: BarredBuffers::default(),
            active_statistics: ActiveStatistics::new(),
            stated_views: 0.into(),
            last_single_shot: 0.into(),
        }
    }

    /// Whether calls that record must do nothing. After `destroy`, that is also counted.
    #[inline]
    pub(crate) fn is_over(&self) -> bool {
        let destroyed = self.mode.get().has(Switch::Destroyed);
        if destroyed {
            self.losses.count(LossCause::UsedAfterDestroy);
        }
        destroyed || !crate::ENABLED
    }

    /// Whether to measure work that belongs to no frame, and so need not wait for one to end.
    pub(crate) fn is_measuring(&self) -> bool {
        self.mode.get().has(Switch::Measuring) || (crate::ENABLED && self.frame.0.is_wanted())
    }

    /// Cuts a name that is over the limit, between two characters.
    #[inline(always)]
    pub(crate) fn limit_name<'a>(&self, name: &'a str) -> &'a str {
        match name.len() <= self.settings.max_name_bytes {
            true => name,
            false => self.cut_name(name),
        }
    }

    #[cold]
    fn cut_name<'a>(&self, name: &'a str) -> &'a str {
        self.losses.count(LossCause::NameCut);
        let mut ends = (0..=self.settings.max_name_bytes).rev();
        ends.find_map(|end| name.get(..end)).unwrap_or_default()
    }

    /// Whether a buffer for this many calls is far larger than anything has needed for long.
    pub(crate) fn is_oversized(&self, calls: usize) -> bool {
        calls > 4096 && calls / 8 > self.most_calls.get() as usize
    }

    pub(super) fn limit_of<'a>(&'a self, single_shot: Option<&'a SingleShot>) -> &'a SectionLimit {
        single_shot.map_or(&self.frame.0.limit, |single_shot| &single_shot.limit)
    }

    #[inline(always)]
    pub(super) fn stated_views(&self) -> u8 {
        self.stated_views.load(Relaxed) as u8
    }

    pub(super) fn state_views(&self, views: u8) {
        let add = |word: u32| Some((word & !0xff) + 0x100 + u32::from(views.max(word as u8)));
        _ = self.stated_views.fetch_update(Relaxed, Relaxed, add);
    }

    pub(super) fn withdraw_views(&self) {
        let remove = |word: u32| Some(if word >> 8 > 1 { word - 0x100 } else { 0 });
        _ = self.stated_views.fetch_update(Relaxed, Relaxed, remove);
    }

    pub(crate) fn single_shots_are_at_limit(&self) -> bool {
        let limit = self
            .settings
            .max_pending_single_shots
            .min(MAX_SINGLE_SHOTS / 2);
        self.pending_single_shots.load(Relaxed) >= limit
    }

    pub(super) fn next_single_shot_id(&self) -> u64 {
        self.last_single_shot.fetch_add(1, Relaxed) + 1
    }

    /// Starts a single-shot or a pre-recorded buffer with this section, whose batch is counted in.
    ///
    /// # Safety
    /// If there is a target, the contract of the public method for this kind of section.
    pub(super) unsafe fn start_single_shot(
        &self,
        id: u64,
        request: &Request<'_>,
        context: Option<Arc<Path>>,
    ) -> Result<Arc<SingleShot>, LossCause> {
        if self.single_shots_are_at_limit() {
            return Err(LossCause::SingleShotLimit);
        }
        self.pending_single_shots.fetch_add(1, Relaxed);
        self.mode.single_shot_opened();
        let (device, prerecorded) = (&self.device, request.kind == Kind::Prerecorded);
        let (headroom_key, can_grow) = (Headroom::key(request.name), device.has_host_reset());
        let gpu = request.target.map(|(cmd, queue)| {
            let room = match request.options.expected_sections {
                Some(sections) => {
                    let most = self.settings.max_sections_per_frame as u32;
                    Room::for_sections(sections.min(most), self.stated_views())
                }
                None => (queue.headroom).for_single_shot(headroom_key, prerecorded, can_grow),
            };
            let reset = if prerecorded {
                Reset::All
            } else {
                Reset::Dirty
            };
            // A plain section may be inside a render pass, where no reset can be recorded.
            let queries = if request.kind == Kind::Plain && !can_grow {
                queue.can_time(device).and(Err(LossCause::OutsideFrame))
            } else {
                // SAFETY: without host reset, only single-shots and pre-recorded buffers get here,
                // and those then begin outside a render pass.
                unsafe { queue.take_queries(device, cmd, room, reset) }
            };
            (queue.clone(), queries)
        });
        Ok(Arc::new(SingleShot {
            id,
            prerecorded,
            gpu,
            context,
            limit: SectionLimit::new(self.settings.max_sections_per_frame),
            began: self.clock.check(),
            clock_jumps: self.clock.jumps(),
            discarded: false.into(),
            headroom_key,
            batches: 1.into(),
        }))
    }

    /// The single-shot or pre-recorded buffer that has this section, until it has been read back.
    pub(crate) fn single_shot_of(&self, section: SectionId) -> Option<Arc<SingleShot>> {
        let key = section
            .place
            .call
            .ok()
            .filter(|_| section.profiler == self.id)?;
        Some(self.named_sections.find(key)?.single_shot)
    }
}
