//! The program's device memory in words.

use super::columns::{counted, listed, printable};
use super::parts::{Role, Text};
use crate::model::{Allocations, HeapReport, ResourceReport};
use crate::report::units::{ShortBytes, ShortTime};
use crate::report::{MemoryReport, Report};

const RESOURCES_SHOWN: usize = 3;

pub(super) fn write(out: &mut Text, report: &Report) {
    let Some(memory) = &report.memory else {
        return;
    };
    out.block(
        Role::Title,
        format_args!("memory: {}", memory_headline(memory)),
    );
    if memory.heaps.len() > 1 || memory.heaps.iter().any(|it| it.budget_bytes.is_some()) {
        out.wrap(
            Role::Plain,
            " ",
            "   ",
            listed(memory.heaps.iter().map(heap_phrase)),
        );
    }
    let largest = memory.largest.iter().take(RESOURCES_SHOWN);
    let phrases =
        listed(largest.map(|it| format!("{} ({})", resource_name(it), ShortBytes(it.bytes))));
    if !phrases.is_empty() {
        out.wrap(Role::Plain, "  largest:", "    ", phrases);
    }
}

/// The peak, and the allocations.
pub fn memory_headline(memory: &MemoryReport) -> String {
    let (peak, all) = (
        ShortBytes(memory.peak_bytes),
        counted(memory.allocations, "allocation"),
    );
    format!(
        "{peak} at the peak; {all} in the whole run took {}",
        ShortTime(memory.time)
    )
}

/// A heap's peak, against its budget or else its size.
pub fn heap_phrase(heap: &HeapReport) -> String {
    let whole = match heap.budget_bytes {
        Some(budget) => format!("a budget of {}", ShortBytes(budget)),
        None => ShortBytes(heap.size_bytes).to_string(),
    };
    format!(
        "{}: {} of {whole}",
        heap_name(heap),
        ShortBytes(heap.peak_bytes)
    )
}

fn heap_name(heap: &HeapReport) -> String {
    let side = if heap.is_device_local {
        "device"
    } else {
        "host"
    };
    format!("{side} heap {}", heap.index)
}

/// Its debug name, or else what it is.
fn resource_name(resource: &ResourceReport) -> String {
    printable(resource.name.as_ref().unwrap_or(&resource.about), 48)
}

/// What follows `Over its memory budget:`, for each heap that was.
pub fn over_budget_lines(report: &Report) -> impl Iterator<Item = String> {
    let heaps = report.memory.iter().flat_map(|memory| &memory.heaps);
    heaps.filter(|heap| heap.is_over_budget()).filter_map(|heap| {
        let (used, budget) = (heap.used_bytes?, heap.budget_bytes?);
        Some(format!(
            "the program used {} of {}, {} more than the driver's budget of {}. Allocations can then \
             fail, or move to slower memory. Use less, or close other programs.",
            ShortBytes(used),
            heap_name(heap),
            ShortBytes(used - budget),
            ShortBytes(budget)
        ))
    })
}

/// How many there were, how large, and how long they took.
pub fn allocations_phrase(allocations: Allocations) -> String {
    let Allocations { count, bytes, time } = allocations;
    match count {
        0 => format!("freeing memory took {}", ShortTime(time)),
        _ => format!(
            "{}, {} in all, took {}",
            counted(count, "allocation"),
            ShortBytes(bytes),
            ShortTime(time)
        ),
    }
}
