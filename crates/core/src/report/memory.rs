//! The program's device memory over the whole run.

use std::time::Duration;

use crate::model::{HeapReport, MemoryChange, ResourceReport};

/// What the program allocated with `vkAllocateMemory`. It always covers the whole run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryReport {
    /// The most that it had allocated at one time, in all heaps together.
    pub peak_bytes: u64,
    /// How often it allocated.
    pub allocations: u64,
    /// The sum of those, whether or not they were freed again.
    pub allocated_bytes: u64,
    /// The time in which it allocated and freed, summed over all threads.
    pub time: Duration,
    /// The heaps that it allocated in, in Vulkan's order.
    pub heaps: Vec<HeapReport>,
    /// Its ten largest buffers and images, the largest first. Those that are alike count as one.
    pub largest: Vec<ResourceReport>,
}

impl MemoryReport {
    pub(crate) fn take_in(&mut self, change: &MemoryChange) {
        let MemoryChange {
            heap: new,
            allocations,
            ..
        } = change;
        self.peak_bytes = self.peak_bytes.max(change.peak_of_all);
        self.allocations = self.allocations.saturating_add(allocations.count);
        self.allocated_bytes = self.allocated_bytes.saturating_add(allocations.bytes);
        self.time = self.time.saturating_add(allocations.time);
        let heap = match self.heaps.binary_search_by_key(&new.index, |it| it.index) {
            Ok(place) => &mut self.heaps[place],
            Err(place) => return self.heaps.insert(place, new.clone()),
        };
        heap.peak_bytes = heap.peak_bytes.max(new.peak_bytes);
        heap.allocations = heap.allocations.saturating_add(new.allocations);
        let excess =
            |it: &HeapReport| Some(i128::from(it.used_bytes?) - i128::from(it.budget_bytes?));
        if excess(new) > excess(heap) {
            (heap.budget_bytes, heap.used_bytes) = (new.budget_bytes, new.used_bytes);
        }
    }
}
