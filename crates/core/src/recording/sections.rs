//! What packing and unpacking calls must agree on: sections, limits, and the guess at each begin.

use super::schema::Section;
use super::stream::Fault;
use crate::model::{CPU_ONLY, Call, CallKind, LossCause, NO_PARENT, Time};

/// The most that one frame's calls, threads and metrics may weigh. These limits keep a damaged file from
/// using up all memory.
pub(super) const MAX_FRAME_WEIGHT: usize = 112 << 20;
/// The sections known between two frames may weigh this much. Then they are forgotten.
pub(super) const MAX_KEPT_WEIGHT: usize = 16 << 20;

/// About the memory for a call, section, thread or metric with such a name.
pub(super) fn weight(name_bytes: usize) -> usize {
    64 + name_bytes
}

/// By their numbers in the format.
const KINDS: [CallKind; 3] = [CallKind::Work, CallKind::Wait, CallKind::Context];
const TIMED: u32 = 0;
const UNUSED: u32 = 1;
const MISSING: u32 = 2;

fn state(time: Time) -> u32 {
    match time {
        Time::UNUSED => UNUSED,
        Time::MISSING => MISSING,
        _ => TIMED,
    }
}

/// Calls with the same name and the same key have the same [`section`].
pub(super) fn key(call: &Call) -> [u8; 10] {
    let [red, green, blue] = call.color.unwrap_or_default();
    [
        call.queue,
        call.kind as u8,
        state(call.cpu) as u8,
        state(call.gpu) as u8,
        call.lost.map_or(u8::MAX, |cause| cause as u8),
        call.partial.into(),
        call.color.is_some().into(),
        red,
        green,
        blue,
    ]
}

pub(super) fn section(call: &Call, name: &str) -> Section {
    Section {
        name: name.to_owned(),
        queue: (call.queue != CPU_ONLY).then_some(call.queue.into()),
        kind: match call.kind {
            CallKind::Work => 0,
            CallKind::Wait => 1,
            CallKind::Context => 2,
        },
        cpu: state(call.cpu),
        gpu: state(call.gpu),
        lost: call.lost.map(|cause| cause.name().to_owned()),
        partial: call.partial,
        color: (call.color).map(|[red, green, blue]| u32::from_be_bytes([0, red, green, blue])),
    }
}

/// A call of the section, with zero for each time that it has, and without its places in the frame.
pub(super) fn blank_call(section: &Section, queues: usize) -> Result<Call, Fault> {
    let time = |state| match state {
        TIMED => Time::of(0),
        UNUSED => Time::UNUSED,
        _ => Time::MISSING,
    };
    let queue = match section.queue {
        Some(queue) => known_queue(queue, queues)?,
        None if section.gpu == TIMED => return Err(Fault::Damaged("a GPU time has no queue")),
        None => CPU_ONLY,
    };
    let name_len = u16::try_from(section.name.len());
    Ok(Call {
        cpu_begin: 0,
        cpu: time(section.cpu),
        gpu_begin: 0,
        gpu: time(section.gpu),
        name_start: 0,
        name_len: name_len.map_err(|_| Fault::Limit("a name is over 65,535 bytes"))?,
        parent: NO_PARENT,
        thread: 0,
        queue,
        kind: *KINDS.get(section.kind as usize).unwrap_or(&CallKind::Work),
        lost: section.lost.as_deref().map(LossCause::named_or_unknown),
        partial: section.partial,
        color: section.color.map(u32::to_be_bytes).map(|[_, rgb @ ..]| rgb),
    })
}

pub(super) fn known_queue(queue: u32, queues: usize) -> Result<u8, Fault> {
    let known = (queue as usize) < queues.min(CPU_ONLY.into());
    known
        .then_some(queue as u8)
        .ok_or(Fault::Damaged("a queue is not declared"))
}

/// A moment on both clocks.
#[derive(Clone, Copy, Default)]
pub(super) struct Guess {
    pub cpu: u64,
    pub gpu: i64,
}

/// A call is expected to begin where its last sibling ended, or else where its parent began. Only
/// the gap to that is stored, which is small.
#[derive(Default)]
pub(super) struct Guesses {
    for_roots: Guess,
    for_children: Vec<Guess>,
}

impl Guesses {
    pub(super) fn clear(&mut self) {
        self.for_roots = Guess::default();
        self.for_children.clear();
    }

    #[inline]
    pub(super) fn under(&mut self, parent: u32) -> &mut Guess {
        self.for_children
            .get_mut(parent as usize)
            .unwrap_or(&mut self.for_roots)
    }

    /// Takes in the frame's next call.
    #[inline]
    pub(super) fn learn(&mut self, call: &Call) {
        let for_siblings = self.under(call.parent);
        let mut begin = Guess {
            cpu: call.cpu_begin,
            gpu: for_siblings.gpu,
        };
        for_siblings.cpu = begin.cpu.wrapping_add(call.cpu.get().unwrap_or(0));
        if let Some(time) = call.gpu.get() {
            begin.gpu = call.gpu_begin;
            for_siblings.gpu = begin.gpu.wrapping_add_unsigned(time);
        }
        self.for_children.push(begin);
    }
}
