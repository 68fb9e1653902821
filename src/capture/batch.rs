//! A batch: one section and those nested in it, as one thread records them.
//!
//! It is handed over when its outermost section ends. If the thread turns to something else first,
//! it is handed over as it is, and the end of each open section follows as a message of its own.
//!
//! No thread reaches into another's batch. One that starts a batch announces it, with the frame and a
//! hash of the name, and then checks that the frame is still open. So read-back finds either the batch or
//! its announcement. With only the announcement, the paths of that name get no sample.

use std::sync::Arc;

use ash::vk;

use super::place::{CallKey, Level, Owner, Place};
use super::single_shot::{InSingleShot, Path, SingleShot};
use super::stack::Entry;
use crate::gpu::Query;
use crate::model::{CPU_ONLY, Count, LossCause, NameScan, Trial};

/// The `cpu_end` of a call that has not ended.
pub(crate) const OPEN: u64 = u64::MAX;

#[derive(Clone, Copy)]
pub(crate) enum Role {
    Cpu,
    Wait,
    /// Each of its timestamps takes this many queries.
    Timed(u8),
    Untimed(LossCause),
    /// A CPU-only call that came too late for its frame, and has been counted.
    Late,
}

/// One call of a section, in half a cache line.
#[derive(Clone, Copy)]
pub(crate) struct RawCall {
    pub cpu_begin: u64,
    pub cpu_end: u64,
    /// The position of its first query.
    pub query: u32,
    /// How many calls earlier its parent is. It is 0 for the batch's outermost section.
    pub parent_distance: u32,
    /// Its name follows that of the call before, and each ends in a NUL so that a label can use it.
    pub name_len: u16,
    pub role: Role,
    pub color: Option<[u8; 3]>,
}

/// What only a few calls have.
#[derive(Clone, Copy)]
pub(crate) struct Extra {
    pub index: u32,
    pub detail: Detail,
}

#[derive(Clone, Copy)]
pub(crate) enum Detail {
    /// The number of its name, and its count.
    Fact(u8, Count),
    Trial(Trial),
    /// It shares the timestamp at this position with its predecessor, and writes none at its begin.
    BeginsAt(u32),
    /// It began in another buffer than its batch's.
    Buffer(vk::CommandBuffer),
    /// The position of its first statistics query and the number of views, unless they are of no use.
    Statistics(Option<(u32, u8)>),
}

impl Extra {
    pub(crate) fn statistics(&self) -> Option<(u32, u8)> {
        match self.detail {
            Detail::Statistics(queries) => queries,
            _ => None,
        }
    }
}

/// The end of a call that was handed over while open.
pub(crate) struct Ended {
    pub frame: u64,
    pub single_shot: Option<Arc<SingleShot>>,
    pub call: CallKey,
    pub time: u64,
    /// The buffer that it ended in, if it left its first. Its statistics stop where it did.
    pub moved_to: Option<vk::CommandBuffer>,
}

pub(crate) struct BatchHeader {
    pub id: u64,
    /// It belongs to this frame, unless it has a single-shot.
    pub frame: u64,
    pub single_shot: Option<Arc<SingleShot>>,
    /// The parent of its outermost section, and the depth of that section.
    pub parent: Option<CallKey>,
    pub depth: u16,
    /// All its GPU sections are on this queue.
    pub queue: u8,
    /// The buffer of its first GPU section, or null.
    pub cmd: vk::CommandBuffer,
    /// Something else may refer to one of its calls.
    pub is_referred_to: bool,
    pub calls: u32,
    pub open_calls: u32,
    pub name_bytes: usize,
}

/// A section of the batch that has not ended.
#[derive(Clone, Copy)]
pub(super) struct Open {
    /// Null for a CPU-only section.
    pub cmd: vk::CommandBuffer,
    /// The two halves of its end's query, which pack better apart. Null if it writes no timestamps.
    pub pool: vk::QueryPool,
    pub end_query: u32,
    /// Its call. Its serial is this much greater than the batch's id.
    pub index: u32,
    pub level: Level,
    pub isolated: bool,
    /// A timestamp and a label are all that its end needs.
    pub is_plain: bool,
}

impl Open {
    #[inline(always)]
    pub(super) fn end_query(&self) -> Query {
        Query {
            pool: self.pool,
            index: self.end_query,
        }
    }
}

pub(super) struct Batch {
    /// The serial of its first section, by which that one's guard finds it. Each capture counts its
    /// sections from a number of its own.
    pub id: u64,
    pub owner: Owner,
    pub queue: u8,
    pub cmd: vk::CommandBuffer,
    pub is_referred_to: bool,
    pub calls: Vec<RawCall>,
    /// The first `name_bytes` are in use. The rest is room, which then needs no clearing.
    pub names: Vec<u8>,
    pub name_bytes: usize,
    pub extras: Vec<Extra>,
    /// Each is the parent of the next. The batch has calls only while this has any.
    pub open: Vec<Open>,
    pub start: Start,
}

/// Where a batch's outermost section goes.
#[derive(Default)]
pub(super) struct Start {
    pub parent: Option<CallKey>,
    pub depth: u16,
    pub single_shot: Option<Arc<SingleShot>>,
    /// In a single-shot, the path above it.
    pub path: Option<Arc<Path>>,
}

impl Batch {
    pub(super) fn new(id: u64) -> Self {
        Self {
            id,
            owner: Owner::Frame(0),
            queue: CPU_ONLY,
            cmd: vk::CommandBuffer::null(),
            is_referred_to: false,
            calls: Vec::new(),
            names: Vec::new(),
            name_bytes: 0,
            extras: Vec::new(),
            open: Vec::new(),
            start: Start::default(),
        }
    }

    #[inline(always)]
    pub(super) fn serial_of(&self, open: &Open) -> u64 {
        self.id + u64::from(open.index)
    }

    /// Makes room for a name and a NUL.
    #[inline(always)]
    pub(super) fn make_room_for(&mut self, name: &str) {
        let needed = self.name_bytes + name.len() + 1;
        if needed > self.names.len() {
            self.names.resize(2 * needed, 0);
        }
    }

    /// Writes a name and a NUL after the names, if they have room.
    #[inline(always)]
    pub(super) fn write_name(&mut self, name: &str) -> Option<NameScan> {
        let room = self.names.get_mut(self.name_bytes..)?;
        *room.get_mut(name.len())? = 0;
        Some(NameScan::of_copied(
            name.as_bytes(),
            &mut room[..name.len()],
        ))
    }

    /// Notes the buffer of the next call, which is a GPU section under a CPU-only one.
    pub(super) fn note_buffer(&mut self, cmd: vk::CommandBuffer) {
        if self.cmd == vk::CommandBuffer::null() {
            self.cmd = cmd;
        } else if self.cmd != cmd {
            let (index, detail) = (self.calls.len() as u32, Detail::Buffer(cmd));
            self.extras.push(Extra { index, detail });
        }
    }

    pub(super) fn place_of(&self, open: &Open) -> Place {
        let (batch, index) = (self.id, open.index);
        Place {
            owner: self.owner,
            call: Ok(CallKey { batch, index }),
            level: open.level,
        }
    }

    /// That of the timestamp at the end of a timed section.
    pub(super) fn end_position(&self, open: &Open) -> u32 {
        self.calls[open.index as usize].query + u32::from(open.level.views())
    }

    /// Its open sections with their serials, as entries of the thread's stack.
    pub(super) fn open_entries(&self) -> impl Iterator<Item = (u64, Entry)> {
        let mut above = self.start.path.clone();
        let (mut earlier, mut name_start, mut parent) = (0, 0, self.start.parent);
        self.open.iter().map(move |open| {
            let call = &self.calls[open.index as usize];
            let in_single_shot = self.start.single_shot.clone().map(|single_shot| {
                let between = &self.calls[earlier..open.index as usize];
                name_start += between
                    .iter()
                    .map(|it| usize::from(it.name_len) + 1)
                    .sum::<usize>();
                earlier = open.index as usize;
                let path = Arc::new(Path {
                    name: self.names[name_start..][..call.name_len.into()].into(),
                    color: call.color,
                    parent: above.take(),
                });
                above = Some(path.clone());
                InSingleShot { single_shot, path }
            });
            let entry = Entry {
                end_query: open.end_query(),
                end_position: self.end_position(open),
                parent: parent.replace(CallKey {
                    batch: self.id,
                    index: open.index,
                }),
                isolated: open.isolated,
                in_single_shot,
                ..Entry::new(open.cmd, self.place_of(open))
            };
            (self.serial_of(open), entry)
        })
    }

    /// Whether it is a whole root of a frame, which nothing else refers to.
    #[inline(always)]
    pub(super) fn is_plain_root(&self) -> bool {
        self.open.is_empty()
            && self.extras.is_empty()
            && !self.is_referred_to
            && self.start.parent.is_none()
            && self.start.single_shot.is_none()
    }

    /// Takes all but its contents out of it, so that the next batch starts as a root of a frame.
    #[inline]
    pub(super) fn take_header(&mut self) -> BatchHeader {
        let start = std::mem::take(&mut self.start);
        BatchHeader {
            id: self.id,
            frame: self.owner.frame(),
            single_shot: start.single_shot,
            parent: start.parent,
            depth: start.depth,
            queue: self.queue,
            cmd: self.cmd,
            is_referred_to: std::mem::take(&mut self.is_referred_to)
                || !self.open.is_empty()
                || !self.extras.is_empty(),
            calls: self.calls.len() as u32,
            open_calls: self.open.len() as u32,
            name_bytes: self.name_bytes,
        }
    }

    #[inline]
    pub(super) fn clear(&mut self) {
        self.id += self.calls.len() as u64;
        self.calls.clear();
        self.name_bytes = 0;
        self.extras.clear();
        self.open.clear();
    }
}
