//! Where our command buffers go among the program's.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use foldhash::HashSet;
use smallvec::SmallVec;

use crate::capture::{Buffers, Captured, Script};
use crate::chain::{Rerouted, find, slice};
use crate::counting::SiteRun;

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
    entries: SmallVec<[Known<B::Entry>; 2]>,
    groups: Groups,
    chain: Chain,
}

/// One of the program's buffers, and what we know of it.
type Known<Entry> = (Entry, Option<Arc<Captured>>);

type Groups = SmallVec<[Group; 1]>;

/// Buffers in a row, of which some have queries, and among which none repeats. One that does repeat needs its
/// results copied and its queries reset before it runs again.
#[derive(Default)]
pub struct Group {
    entries: Range<usize>,
    pub reset: Option<vk::CommandBuffer>,
    pub copy: Option<vk::CommandBuffer>,
    pub sites: Vec<SiteRun>,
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
        let entries = SmallVec::from_iter(unsafe { slice(first, count) }.iter().map(look_up));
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

    /// Each group, with those of its buffers that have queries.
    pub fn groups(
        &mut self,
    ) -> impl Iterator<Item = (&mut Group, impl Iterator<Item = &Arc<Captured>> + Clone)> {
        self.groups.iter_mut().map(|group| {
            let entries = self.entries[group.entries.clone()].iter();
            (
                group,
                entries.filter_map(|(_, captured)| with_queries(captured)),
            )
        })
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

fn with_queries(captured: &Option<Arc<Captured>>) -> Option<&Arc<Captured>> {
    captured.as_ref().filter(|it| it.script.all_words > 0)
}

/// They cover all the entries, so that none of ours comes between the parts of a suspended pass.
fn groups<Entry>(entries: &[Known<Entry>]) -> Groups {
    let (mut groups, mut seen) = (Groups::new(), None::<HashSet<_>>);
    for (index, (_, captured)) in entries.iter().enumerate() {
        let Some(captured) = with_queries(captured).map(Arc::as_ptr) else {
            continue;
        };
        let repeats = entries.len() > 1 && !seen.get_or_insert_default().insert(captured);
        let start = match groups.last_mut() {
            None => 0,
            Some(_) if !repeats => continue,
            Some(last) => {
                seen.iter_mut()
                    .for_each(|seen| seen.retain(|&it| it == captured));
                last.entries.end = index;
                index
            }
        };
        groups.push(Group {
            entries: start..entries.len(),
            ..Group::default()
        });
    }
    groups
}

/// Gives `down` the drafts' batches, with our buffers in them.
pub fn rewrite<B: Batch, R>(drafts: &[Draft<B>], down: impl FnOnce(&[B]) -> R) -> R {
    // One list has the entries of all. It is whole before any batch points into it.
    let mut list = SmallVec::<[B::Entry; 4]>::new();
    let mut batches = SmallVec::<[B; 2]>::new();
    let mut add = |mut batch: B, count: usize| {
        *batch.entries().1 = count as u32;
        batches.push(batch);
    };
    for draft in drafts {
        let (mut batch, mut start) = (draft.batch, list.len());
        let own = |range: Range<usize>| draft.entries[range].iter().map(|it| it.0);
        if draft.is_sealed() {
            list.extend(draft.groups.iter().filter_map(|it| it.reset.map(B::entry)));
            add(B::default(), list.len() - start);
            start = list.len();
        }
        if let Chain::WithoutMasks(chain) = &draft.chain {
            *batch.chain() = chain.head;
        }
        if draft.is_sealed() || draft.groups.is_empty() {
            list.extend(own(0..draft.entries.len()));
        } else {
            for group in &draft.groups {
                let [reset, copy] = [group.reset, group.copy].map(|it| it.map(B::entry));
                let entries = reset
                    .into_iter()
                    .chain(own(group.entries.clone()))
                    .chain(copy);
                entries.for_each(|entry| list.push(entry));
            }
        }
        add(batch, list.len() - start);
    }
    let mut rest = &list[..];
    for batch in &mut batches {
        let (first, &mut count) = batch.entries();
        (*first, rest) = (rest.as_ptr(), &rest[count as usize..]);
    }
    down(&batches)
}
