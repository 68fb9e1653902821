//! From the layer's entries on memory to records.

use std::cmp::Reverse;
use std::time::Duration;

use crate::activity::entries::{Heap, Memory, Resource};
use crate::model::{Allocations, HeapReport, MemoryChange, Record, ResourceReport};

const RESOURCES_KEPT: usize = 10;

pub(super) fn change(time: u64, entry: Memory, heaps: &[Heap]) -> MemoryChange {
    let heap = heaps.get(entry.heap as usize).copied().unwrap_or_default();
    let peak_bytes = entry.peak.max(entry.bytes);
    MemoryChange {
        time,
        heap: HeapReport {
            index: entry.heap.into(),
            is_device_local: heap.is_device_local,
            size_bytes: heap.size,
            peak_bytes,
            allocations: entry.allocations,
            budget_bytes: entry.budget,
            used_bytes: entry
                .budget
                .map(|_| peak_bytes.max(entry.usage.unwrap_or(0))),
        },
        bytes: entry.bytes,
        peak_of_all: entry.peak_of_all,
        allocations: Allocations {
            count: entry.allocations,
            bytes: entry.allocated_bytes,
            time: Duration::from_nanos(entry.length),
        },
    }
}

/// Those that can't be told apart are listed once.
pub(super) fn largest(mut all: Vec<Resource>) -> Record {
    all.sort_by_key(|it| Reverse(it.bytes));
    let mut list = Vec::new();
    for Resource {
        name,
        about,
        bytes,
        heap,
    } in all
    {
        let resource = ResourceReport {
            name,
            about,
            bytes,
            heap: heap.into(),
        };
        if list.len() < RESOURCES_KEPT && !list.contains(&resource) {
            list.push(resource);
        }
    }
    Record::Resources(list)
}
