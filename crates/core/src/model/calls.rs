//! The calls of one frame or single-shot.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Batch, Facts, IdleCause, LossCause, Subject, ThreadInfo, Time, Trial};

pub const NO_PARENT: u32 = u32::MAX;
/// The `queue` of a call that has none.
pub const CPU_ONLY: u8 = u8::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallKind {
    Work,
    /// CPU time spent waiting, as for a fence, and not working.
    Wait,
    /// An enclosing single-shot, repeated without times only to complete the path.
    Context,
}

/// One call of a section. The fields that the collector compares together lie together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Call {
    /// When it was recorded or, in a pre-recorded buffer, submitted. If CPU times are switched off,
    /// this is only some moment before that, and many calls share it.
    pub cpu_begin: u64,
    pub cpu: Time,
    /// Nanoseconds from its queue's [`QueueTimes::base_tick`]. It means nothing without `gpu`.
    pub gpu_begin: i64,
    pub gpu: Time,
    /// Where its name is in [`Calls::names`].
    pub name_start: u32,
    pub name_len: u16,
    pub queue: u8,
    pub kind: CallKind,
    /// An index into [`Calls::list`], or [`NO_PARENT`].
    pub parent: u32,
    /// An index into [`Calls::threads`].
    pub thread: u32,
    /// Why a time is missing.
    pub lost: Option<LossCause>,
    /// Another call with this path may have been left out, so a sum over the path would be partial.
    /// Its own times are true.
    pub partial: bool,
    /// The user's own choice.
    pub color: Option<[u8; 3]>,
}

impl Call {
    /// A CPU-only call with no name, parent or time.
    pub const BLANK: Self = Self {
        cpu_begin: 0,
        cpu: Time::UNUSED,
        gpu_begin: 0,
        gpu: Time::UNUSED,
        name_start: 0,
        name_len: 0,
        parent: NO_PARENT,
        thread: 0,
        queue: CPU_ONLY,
        kind: CallKind::Work,
        lost: None,
        partial: false,
        color: None,
    };

    #[inline]
    pub fn cpu_end(&self) -> Option<u64> {
        Some(self.cpu_begin.saturating_add(self.cpu.get()?))
    }

    #[inline]
    pub fn gpu_end(&self) -> Option<i64> {
        Some(self.gpu_begin.saturating_add_unsigned(self.gpu.get()?))
    }
}

/// Where a queue's times go on the CPU's timeline.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Placement {
    /// The place of the GPU time `first`.
    pub origin: i64,
    pub first: i64,
    /// The fraction by which times after `first` are drawn in, to follow a GPU clock that is fast.
    pub squeeze: f64,
    pub calibrated: bool,
}

impl Placement {
    pub fn place(&self, gpu_time: i64) -> i64 {
        let offset = gpu_time.saturating_sub(self.first);
        let squeezed = offset - (offset as f64 * self.squeeze) as i64;
        self.origin.saturating_add(squeezed)
    }
}

/// What the calls on one queue have in common.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct QueueTimes {
    pub queue: u8,
    /// The raw timestamp that the calls' GPU times count from.
    pub base_tick: u64,
    /// The timestamps of `begin_frame` and `end_frame_in`, on the scale of the calls' `gpu_begin`.
    pub frame_begin: Option<i64>,
    pub frame_end: Option<i64>,
    /// The part of the span in which the queue is known to have had nothing to do.
    pub idle: u64,
    /// The part of the span that lies between command buffers, where the library can't tell work from
    /// idle time.
    pub unknown: u64,
    /// The time in which the queue worked on them, where that was measured. It stands for the span.
    pub work: Time,
    /// The counter jumped within the frame. Each call's own time stands, but nothing is known that
    /// depends on where calls lie: span, busy time, and the self time of a call with children.
    pub broken: bool,
    /// First to last timestamp. The collector fills it in, unless it might miss a section.
    pub span: Option<u64>,
    /// The union of the sections, likewise.
    pub busy: Option<u64>,
    /// Set only while a sink is attached.
    pub placement: Placement,
}

/// Calls in recording order, parents before their children.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Calls {
    pub list: Vec<Call>,
    /// Each name is UTF-8, and is checked only where it is needed as text. Other bytes may lie
    /// between names, and calls may share one.
    pub names: Vec<u8>,
    pub threads: SmallVec<[ThreadInfo; 1]>,
    /// The queues with at least one timestamp.
    pub queues: SmallVec<[QueueTimes; 1]>,
    pub facts: Facts,
    /// What the calls are, where that is known, by their index, in order.
    pub subjects: Vec<(u32, Arc<Subject>)>,
    /// The calls that are uses of an experiment, by their index, in order.
    pub trials: Vec<(u32, Trial)>,
    /// The calls that only go on with an earlier one after a break, by their index, in order.
    pub resumed: Vec<u32>,
    /// How the calls were submitted, where that is known.
    pub batches: Vec<Batch>,
    /// The dispatches that have counts, in order.
    #[cfg(feature = "recording")]
    pub kernels: Vec<super::kernel::KernelCall>,
    /// Calls were left out, so no self time, span or busy time can be known.
    pub incomplete: bool,
}

impl Calls {
    #[inline]
    pub fn name_bytes(&self, call: &Call) -> &[u8] {
        let start = call.name_start as usize;
        let name = self.names.get(start..start + usize::from(call.name_len));
        name.unwrap_or_default()
    }

    pub fn name(&self, call: &Call) -> &str {
        str::from_utf8(self.name_bytes(call)).unwrap_or("\u{fffd}")
    }

    /// The calls that the next one is not nested in, with their indices.
    pub fn leaves(&self) -> impl Iterator<Item = (usize, &Call)> {
        let is_leaf = |index: usize| {
            self.list
                .get(index + 1)
                .is_none_or(|next| next.parent as usize != index)
        };
        let calls = self.list.iter().enumerate();
        calls.filter(move |&(index, _)| is_leaf(index))
    }

    /// That of the call with this index.
    pub fn subject(&self, call: usize) -> Option<&Subject> {
        let place = self
            .subjects
            .binary_search_by_key(&call, |it| it.0 as usize);
        Some(&self.subjects[place.ok()?].1)
    }

    pub fn queue_times(&self, queue: u8) -> Option<&QueueTimes> {
        self.queues.iter().find(|times| times.queue == queue)
    }

    /// Whether `--count` has taken their times.
    pub fn are_counted(&self) -> bool {
        (self.list.iter()).any(|it| it.lost == Some(LossCause::Counted))
    }

    /// When a batch's work ended, on the CPU's timeline.
    pub fn end_of(&self, batch: &Batch) -> Option<u64> {
        let times = self.queue_times(batch.queue).filter(|it| !it.broken)?;
        let end = batch.gpu_begin.saturating_add_unsigned(batch.gpu.get()?);
        Some(times.placement.place(end).max(0) as u64)
    }

    /// When no queue worked before its batches, and why, on the CPU's timeline.
    pub fn idle_stretches(&self) -> impl Iterator<Item = (IdleCause, Range<i64>)> {
        let before = |batch: &'_ Batch| {
            Some(
                self.queue_times(batch.queue)?
                    .placement
                    .place(batch.gpu_begin),
            )
        };
        let placed = self
            .batches
            .iter()
            .filter_map(move |batch| Some(batch.idle_stretches(before(batch)?)));
        placed.flatten()
    }

    /// Empties it and keeps its allocations.
    pub fn clear(&mut self) {
        self.list.clear();
        self.names.clear();
        self.threads.clear();
        self.queues.clear();
        self.facts.clear();
        self.subjects.clear();
        self.trials.clear();
        self.resumed.clear();
        self.batches.clear();
        #[cfg(feature = "recording")]
        self.kernels.clear();
        self.incomplete = false;
    }

    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        self.list.capacity() * size_of::<Call>()
            + self.names.capacity()
            + self.facts.bytes()
            + self.subjects.capacity() * size_of::<(u32, Arc<Subject>)>()
            + self.trials.capacity() * size_of::<(u32, Trial)>()
            + self.batches.capacity() * size_of::<Batch>()
    }
}
