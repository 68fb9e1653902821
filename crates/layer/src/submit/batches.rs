//! Where our command buffers go among the program's.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use foldhash::HashSet;
use smallvec::SmallVec;

use crate::capture::{Buffers, Captured, Script};
use crate::chain::{Rerouted, find, slice};

/// `VkSubmitInfo` or `VkSubmitInfo2`.
pub trait Batch: Copy + Default {
    type Entry: Copy;

    fn entry(cmd: vk::CommandBuffer) -> Self::Entry;
    fn buffer(entry: &Self::Entry) -> vk::CommandBuffer;
    fn entries(&mut self) -> (&mut *const Self::Entry, &mut u32);
    fn chain(&mut self) -> &mut *const c_void;
    /// Those that it waits for, and those that it signals.
    ///
    /// # Safety
    /// It is valid.
    unsafe fn semaphores(&self) -> [Semaphores; 2];
}

/// Each with its value, which for a binary one means nothing.
pub type Semaphores = SmallVec<[(vk::Semaphore, u64); 4]>;

impl Batch for vk::SubmitInfo<'_> {
    type Entry = vk::CommandBuffer;

    fn entry(cmd: vk::CommandBuffer) -> Self::Entry {
        cmd
    }

    fn buffer(entry: &Self::Entry) -> vk::CommandBuffer {
        *entry
    }

    fn entries(&mut self) -> (&mut *const Self::Entry, &mut u32) {
        (&mut self.p_command_buffers, &mut self.command_buffer_count)
    }

    fn chain(&mut self) -> &mut *const c_void {
        &mut self.p_next
    }

    unsafe fn semaphores(&self) -> [Semaphores; 2] {
        let paired = |handles: &[vk::Semaphore], values: &[u64]| {
            let values = values.iter().copied().chain(std::iter::repeat(0));
            handles.iter().copied().zip(values).collect()
        };
        // SAFETY: its chain is valid, and each list has as many as its count says.
        unsafe {
            let values = find::<vk::TimelineSemaphoreSubmitInfo<'_>>(self.p_next);
            let [waited, signalled] = values.map_or([&[][..]; 2], |it| {
                [
                    slice(it.p_wait_semaphore_values, it.wait_semaphore_value_count),
                    slice(
                        it.p_signal_semaphore_values,
                        it.signal_semaphore_value_count,
                    ),
                ]
            });
            [
                paired(
                    slice(self.p_wait_semaphores, self.wait_semaphore_count),
                    waited,
                ),
                paired(
                    slice(self.p_signal_semaphores, self.signal_semaphore_count),
                    signalled,
                ),
            ]
        }
    }
}

impl<'a> Batch for vk::SubmitInfo2<'a> {
    type Entry = vk::CommandBufferSubmitInfo<'a>;

    fn entry(cmd: vk::CommandBuffer) -> Self::Entry {
        vk::CommandBufferSubmitInfo::default().command_buffer(cmd)
    }

    fn buffer(entry: &Self::Entry) -> vk::CommandBuffer {
        entry.command_buffer
    }

    fn entries(&mut self) -> (&mut *const Self::Entry, &mut u32) {
        let count = &mut self.command_buffer_info_count;
        (&mut self.p_command_buffer_infos, count)
    }

    fn chain(&mut self) -> &mut *const c_void {
        &mut self.p_next
    }

    unsafe fn semaphores(&self) -> [Semaphores; 2] {
        // SAFETY: each list has as many as its count says.
        let lists = unsafe {
            [
                slice(self.p_wait_semaphore_infos, self.wait_semaphore_info_count),
                slice(
                    self.p_signal_semaphore_infos,
                    self.signal_semaphore_info_count,
                ),
            ]
        };
        lists.map(|list| list.iter().map(|it| (it.semaphore, it.value)).collect())
    }
}

/// One of the program's batches, and what we add to it.
pub struct Draft<B: Batch> {
    batch: B,
    entries: Vec<(B::Entry, Option<Arc<Captured>>)>,
    pub groups: Vec<Group>,
    chain: Chain,
}

/// Buffers in a row that have queries, and among which none repeats. One that does repeat needs its
/// results copied and its queries reset before it runs again.
#[derive(Default)]
pub struct Group {
    entries: Range<usize>,
    pub captured: Vec<Arc<Captured>>,
    pub reset: Option<vk::CommandBuffer>,
    pub copy: Option<vk::CommandBuffer>,
}

/// `VkDeviceGroupSubmitInfo` has a mask for each buffer. With the one GPU that a timed device has,
/// leaving it out means the same.
enum Chain {
    AsItIs,
    WithoutMasks(Rerouted),
    /// The masks lie behind a struct that can't be copied, so the batch takes no more buffers.
    Sealed,
}

impl<B: Batch> Draft<B> {
    /// # Safety
    /// `batch` is valid, and what it points to outlives the result.
    pub unsafe fn new(mut batch: B, buffers: &Buffers) -> Self {
        let (&mut first, &mut count) = batch.entries();
        let look_up = |entry: &B::Entry| (*entry, buffers.captured(B::buffer(entry)));
        // SAFETY: a valid batch has that many.
        let entries = Vec::from_iter(unsafe { slice(first, count) }.iter().map(look_up));
        let (groups, head) = (groups(&entries), *batch.chain());
        // SAFETY: its chain is valid.
        let chain = match unsafe { find::<vk::DeviceGroupSubmitInfo<'_>>(head) } {
            // SAFETY: it is the chain of a submit.
            Some(masks) if !groups.is_empty() => unsafe {
                Rerouted::new(head, masks, masks.p_next).map_or(Chain::Sealed, Chain::WithoutMasks)
            },
            _ => Chain::AsItIs,
        };
        Self {
            batch,
            entries,
            groups,
            chain,
        }
    }

    pub fn scripts(&self) -> impl Iterator<Item = &Arc<Script>> {
        (self.entries.iter()).filter_map(|(_, captured)| Some(&captured.as_ref()?.script))
    }

    /// How many scripts it has, and whether it waits for a semaphore. One that the work before it
    /// has `signalled` holds nothing up that the queue's order doesn't.
    pub fn outline(&self, signalled: &mut Semaphores) -> (usize, bool) {
        // SAFETY: a draft's batch is valid.
        let [waits, signals] = unsafe { self.batch.semaphores() };
        let is_signalled = |wait: &(vk::Semaphore, u64)| {
            signalled.iter().any(|it| it.0 == wait.0 && it.1 >= wait.1)
        };
        let (scripts, waits) = (self.scripts().count(), !waits.iter().all(is_signalled));
        *signalled = if scripts > 0 {
            signals
        } else {
            Semaphores::new()
        };
        (scripts, waits)
    }

    /// Its reset goes into a batch of its own. Its copy can't, as the program's semaphores would
    /// not cover that.
    pub fn is_sealed(&self) -> bool {
        matches!(self.chain, Chain::Sealed)
    }

    pub fn has_no_place_for_a_reset(&self) -> bool {
        self.is_sealed() && self.groups.len() > 1
    }
}

/// They cover all the entries, so that none of ours comes between the parts of a suspended pass.
fn groups<Entry>(entries: &[(Entry, Option<Arc<Captured>>)]) -> Vec<Group> {
    let (mut groups, mut group, mut seen) = (Vec::new(), Group::default(), HashSet::default());
    for (index, (_, captured)) in entries.iter().enumerate() {
        if let Some(captured) = captured.as_ref().filter(|it| it.script.all_words > 0) {
            if entries.len() > 1 && !seen.insert(Arc::as_ptr(captured)) {
                groups.push(std::mem::take(&mut group));
                group.entries.start = index;
                seen.retain(|&other| other == Arc::as_ptr(captured));
            }
            group.captured.push(captured.clone());
        }
        group.entries.end = index + 1;
    }
    groups.extend((!group.captured.is_empty()).then_some(group));
    groups
}

/// The batches that go down, and the lists that they point to.
pub struct Rewritten<'a, B: Batch> {
    batches: Vec<B>,
    lists: Vec<Vec<B::Entry>>,
    /// They hold the chains.
    _drafts: &'a [Draft<B>],
}

impl<'a, B: Batch> Rewritten<'a, B> {
    pub fn new(drafts: &'a [Draft<B>]) -> Self {
        let mut all = Self {
            batches: Vec::with_capacity(drafts.len()),
            lists: Vec::new(),
            _drafts: drafts,
        };
        for draft in drafts {
            let mut batch = draft.batch;
            if draft.is_sealed() {
                let resets = draft.groups.iter().filter_map(|group| group.reset);
                all.push(B::default(), resets.map(B::entry).collect());
            }
            if draft.is_sealed() || draft.groups.is_empty() {
                all.batches.push(batch);
                continue;
            }
            if let Chain::WithoutMasks(chain) = &draft.chain {
                *batch.chain() = chain.head;
            }
            let mut list = Vec::with_capacity(draft.entries.len() + 2);
            for group in &draft.groups {
                list.extend(group.reset.map(B::entry));
                list.extend(draft.entries[group.entries.clone()].iter().map(|it| it.0));
                list.extend(group.copy.map(B::entry));
            }
            all.push(batch, list);
        }
        all
    }

    pub fn batches(&self) -> &[B] {
        &self.batches
    }

    fn push(&mut self, mut batch: B, list: Vec<B::Entry>) {
        let (first, count) = batch.entries();
        (*first, *count) = (list.as_ptr(), list.len() as u32);
        self.batches.push(batch);
        self.lists.push(list);
    }
}
