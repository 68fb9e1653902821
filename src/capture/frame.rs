//! The open frame: when it started and began, and whether the next one is to be measured.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use ash::vk;

use super::limit::{DroppedNames, SectionLimit};
use super::mode::{SharedMode, Switch};
use crate::clock::Clock;

/// A shorter read-back is too little to matter. A long one has mostly waited, as lavapipe makes it.
const LONG_READ: u64 = 100_000;

/// A frame whose recording is over.
pub(crate) struct FrameEnd {
    pub number: u64,
    /// The frames that were begun and ended before it. Submit deadlines count in these, so that a
    /// stray `end_frame` cannot bring one nearer.
    pub epoch: u64,
    pub measured: bool,
    /// When the frame before it ended.
    pub start: Option<u64>,
    pub begun: Option<u64>,
    /// None of its GPU work was recorded before this time.
    pub recorded: u64,
    pub end: u64,
    /// The time that its own threads spent in long read-backs.
    pub reading: u64,
    pub clock_jumped: bool,
    /// The queue and the buffer of its closing timestamp.
    pub closed_on: Option<(u8, vk::CommandBuffer)>,
    pub dropped: Option<Box<DroppedNames>>,
}

#[derive(Default)]
struct OptionalTime(AtomicU64);

impl OptionalTime {
    fn get(&self) -> Option<u64> {
        self.0.load(Relaxed).checked_sub(1)
    }

    fn set(&self, time: Option<u64>) {
        self.0.store(time.map_or(0, |time| time + 1), Relaxed);
    }
}

pub(crate) struct OpenFrame {
    pub limit: SectionLimit,
    max_sections: usize,
    epoch: AtomicU64,
    reading: AtomicU64,
    start: OptionalTime,
    begun: OptionalTime,
    /// The clock's jumps when it started.
    clock_jumps: AtomicU64,
    /// The last `set_enabled`, which may be waiting for this frame's end.
    wanted: AtomicBool,
    /// Measuring has been on in it, if only for a moment.
    may_have_calls: AtomicBool,
    /// A CPU section began in it while measuring was off.
    missed_a_section: AtomicBool,
    /// The interval of the frame before, if that went by with measuring off.
    unmeasured_interval: OptionalTime,
    /// The program switched measuring off to wait, so the interval is not that of a frame.
    paused: AtomicBool,
    paused_after_begin: AtomicBool,
}

impl OpenFrame {
    pub(super) fn new(max_sections: usize) -> Self {
        Self {
            limit: SectionLimit::new(max_sections),
            max_sections,
            epoch: 0.into(),
            reading: 0.into(),
            start: OptionalTime::default(),
            begun: OptionalTime::default(),
            clock_jumps: 0.into(),
            wanted: true.into(),
            may_have_calls: true.into(),
            missed_a_section: false.into(),
            unmeasured_interval: OptionalTime::default(),
            paused: false.into(),
            paused_after_begin: false.into(),
        }
    }

    pub(crate) fn epoch(&self) -> u64 {
        self.epoch.load(Relaxed)
    }

    pub(crate) fn is_begun(&self) -> bool {
        self.begun.get().is_some()
    }

    pub(crate) fn is_wanted(&self) -> bool {
        self.wanted.load(Relaxed)
    }

    pub(crate) fn begin(&self, now: impl FnOnce() -> u64) {
        if !self.is_begun() {
            self.begun.set(Some(now()));
        }
    }

    /// Notes that one of the frame's own threads spent this long in read-back.
    pub(crate) fn note_reading(&self, time: u64) {
        if time >= LONG_READ {
            self.reading.fetch_add(time, Relaxed);
        }
    }

    #[inline]
    pub(crate) fn note_missed_section(&self) {
        if crate::ENABLED && !self.missed_a_section.load(Relaxed) {
            self.missed_a_section.store(true, Relaxed);
        }
    }

    /// Switches measuring now, or at the frame's end if it is too late to switch the whole frame.
    pub(crate) fn set_enabled(&self, mode: &SharedMode, clock: &Clock, on: bool) {
        let too_late = on && mode.get().frame() > 0 && self.missed_a_section.load(Relaxed);
        if !self.is_begun() && !too_late {
            self.may_have_calls.fetch_or(on, Relaxed);
            mode.set(Switch::Measuring, on);
        }
        let resumed = !self.wanted.swap(on, Relaxed) && on;
        if resumed && mode.get().has(Switch::Measuring) {
            // A loop that kept its pace while switched off has not paused.
            let waited = clock.now().saturating_sub(self.start.get().unwrap_or(0));
            let pace = self.unmeasured_interval.get();
            let paused = pace.is_none_or(|pace| waited / 2 > pace);
            self.paused.store(paused, Relaxed);
            self.paused_after_begin.store(self.is_begun(), Relaxed);
        }
    }

    /// Opens the next frame. Gives this one, unless measuring was off all through it.
    pub(crate) fn end(&self, mode: &SharedMode, clock: &Clock) -> Option<FrameEnd> {
        let take = |flag: &AtomicBool| flag.load(Relaxed) && flag.swap(false, Relaxed);
        let (wanted, may_have_calls) = (self.is_wanted(), self.may_have_calls.load(Relaxed));
        let end = if may_have_calls {
            clock.check()
        } else {
            clock.now()
        };
        let (start, begun, epoch) = (self.start.get(), self.begun.get(), self.epoch());
        let clock_jumped = self.clock_jumps.load(Relaxed) != clock.jumps();
        let paused = take(&self.paused) || clock_jumped;
        let paused_after_begin = take(&self.paused_after_begin) || clock_jumped;
        let reading = if self.reading.load(Relaxed) > 0 {
            self.reading.swap(0, Relaxed)
        } else {
            0
        };
        let dropped = self.limit.restart(self.max_sections);

        self.start.set(Some(end));
        self.begun.set(None);
        self.epoch
            .store(epoch + u64::from(begun.is_some()), Relaxed);
        self.clock_jumps.store(clock.jumps(), Relaxed);
        self.may_have_calls.store(wanted, Relaxed);
        self.missed_a_section.store(false, Relaxed);
        let ended = mode.next_frame(wanted);
        let measured = ended.has(Switch::Measuring);
        let interval = start.map(|start| end.saturating_sub(start));
        self.unmeasured_interval.set(interval.filter(|_| !measured));

        may_have_calls.then(|| FrameEnd {
            number: ended.frame(),
            epoch,
            measured,
            start: start.filter(|_| !paused),
            begun: begun.filter(|_| !paused_after_begin),
            recorded: match clock_jumped {
                true => start.filter(|&start| start <= end).unwrap_or(0),
                false => begun.or(start).unwrap_or(0),
            },
            end,
            reading,
            clock_jumped,
            closed_on: None,
            dropped,
        })
    }
}
