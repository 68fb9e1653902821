//! The program's allocations, summed up by heap and by moment.

use std::ops::Range;

use ash::vk;
use ash_profiler_core::activity::entries::Memory;
use foldhash::HashMap;

/// What happens in a heap within this time is one entry.
const MOMENT: u64 = 1_000_000;
/// Until the worker takes them, further changes go into the latest of this many entries.
const MAX_CHANGES: usize = 4096;

#[derive(Default)]
pub struct Heaps {
    /// The heap and the size of each.
    live: HashMap<vk::DeviceMemory, (u32, u64)>,
    heaps: [Heap; vk::MAX_MEMORY_HEAPS],
    changes: Vec<(u64, Memory)>,
}

#[derive(Clone, Copy, Default)]
struct Heap {
    bytes: u64,
    is_used: bool,
    budget: Option<u64>,
    /// By the driver's count, as it was last written.
    usage: u64,
    /// When its latest change began, and its place in the list.
    latest: Option<(u64, usize)>,
}

impl Heaps {
    pub fn allocated(&mut self, memory: vk::DeviceMemory, heap: u32, bytes: u64, call: Range<u64>) {
        self.live.insert(memory, (heap, bytes));
        let known = &mut self.heaps[heap as usize];
        (known.bytes, known.is_used) = (known.bytes.wrapping_add(bytes), true);
        let change = self.change(heap, call);
        change.allocations += 1;
        change.allocated_bytes = change.allocated_bytes.saturating_add(bytes);
    }

    pub fn heap_of(&self, memory: vk::DeviceMemory) -> Option<u32> {
        self.live.get(&memory).map(|&(heap, _)| heap)
    }

    /// It comes before the driver frees it, as another thread may then be given the same handle.
    pub fn forget(&mut self, memory: vk::DeviceMemory) -> Option<u32> {
        let (heap, bytes) = self.live.remove(&memory)?;
        let known = &mut self.heaps[heap as usize];
        known.bytes = known.bytes.wrapping_sub(bytes);
        Some(heap)
    }

    pub fn freed(&mut self, heap: u32, call: Range<u64>) {
        self.change(heap, call);
    }

    /// The driver's figures change all the time, so only a real change is written.
    pub fn note_budgets(
        &mut self,
        told: &vk::PhysicalDeviceMemoryBudgetPropertiesEXT<'_>,
        now: u64,
    ) {
        for (index, (&budget, &usage)) in told.heap_budget.iter().zip(&told.heap_usage).enumerate()
        {
            let heap = &mut self.heaps[index];
            let has_changed = |old: u64| {
                old.abs_diff(budget).max(heap.usage.abs_diff(usage)) > budget / 256
                    || (heap.usage > old) != (usage > budget)
            };
            if heap.is_used && budget > 0 && heap.budget.is_none_or(has_changed) {
                // An earlier peak is held against the budget of its own time.
                heap.latest.take_if(|_| heap.budget.is_some());
                (heap.budget, heap.usage) = (Some(budget), usage);
                self.change(index as u32, now..now).usage = Some(usage);
            }
        }
    }

    /// In the order of their times.
    pub fn take_changes(&mut self) -> Vec<(u64, Memory)> {
        self.heaps.iter_mut().for_each(|heap| heap.latest = None);
        let mut changes = std::mem::take(&mut self.changes);
        changes.sort_by_key(|&(time, _)| time);
        changes
    }

    fn change(&mut self, index: u32, call: Range<u64>) -> &mut Memory {
        let all = self
            .heaps
            .iter()
            .fold(0, |sum: u64, it| sum.saturating_add(it.bytes));
        let (heap, changes) = (&mut self.heaps[index as usize], &mut self.changes);
        let is_over = |&mut (began, _): &mut (u64, usize)| {
            call.end > began + MOMENT && changes.len() < MAX_CHANGES
        };
        heap.latest.take_if(is_over);
        let (_, place) = *heap.latest.get_or_insert_with(|| {
            changes.push((
                call.end,
                Memory {
                    heap: index,
                    ..Memory::default()
                },
            ));
            (call.end, changes.len() - 1)
        });
        let (time, change) = &mut changes[place];
        *time = call.end.max(*time);
        (change.bytes, change.budget) = (heap.bytes, heap.budget);
        change.peak = change.peak.max(heap.bytes);
        change.peak_of_all = change.peak_of_all.max(all);
        change.length += call.end.saturating_sub(call.start);
        change
    }
}

#[test]
fn ever_new_allocations_take_bounded_room_and_are_all_counted() {
    use ash::vk::Handle;
    let mut heaps = Heaps::default();
    for number in 1..=3 * MAX_CHANGES as u64 {
        let (memory, time) = (vk::DeviceMemory::from_raw(number), 4 * MOMENT * number);
        heaps.allocated(memory, (number % 2) as u32, number, time..time + 1);
        let heap = heaps.forget(memory).unwrap();
        heaps.freed(heap, time + 2 * MOMENT..time + 2 * MOMENT + 1);
    }
    assert!(heaps.live.capacity() < 16);
    let changes = heaps.take_changes();
    assert_eq!(changes.len(), MAX_CHANGES);
    let all = |part: fn(&Memory) -> u64| changes.iter().map(move |(_, it)| part(it));
    assert_eq!(
        all(|it| it.allocations).sum::<u64>(),
        3 * MAX_CHANGES as u64
    );
    assert_eq!(all(|it| it.peak_of_all).max(), Some(3 * MAX_CHANGES as u64));
}
