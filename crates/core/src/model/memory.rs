//! The program's device memory, which only the layer can see.

use std::time::Duration;

/// Calls of `vkAllocateMemory`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allocations {
    /// Those that succeeded.
    pub count: u64,
    /// All that they allocated, whether or not it was freed again.
    pub bytes: u64,
    /// The time in them and in `vkFreeMemory`, summed over all threads.
    pub time: Duration,
}

impl Allocations {
    pub(crate) fn add(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.time = self.time.saturating_add(other.time);
    }

    pub(crate) fn take_away(&mut self, other: Self) {
        self.count = self.count.saturating_sub(other.count);
        self.bytes = self.bytes.saturating_sub(other.bytes);
        self.time = self.time.saturating_sub(other.time);
    }
}

/// One of the device's memory heaps, and the program's use of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct HeapReport {
    /// Its index in Vulkan.
    pub index: u64,
    /// Whether it is the device's own memory, and not the host's.
    pub is_device_local: bool,
    /// Its size.
    pub size_bytes: u64,
    /// The most that the program had allocated in it at one time.
    pub peak_bytes: u64,
    /// How often it allocated there.
    pub allocations: u64,
    /// What the driver said that the process could use, when the least of that was left.
    pub budget_bytes: Option<u64>,
    /// What it used then: by the driver's count or by its allocations, whichever is more.
    pub used_bytes: Option<u64>,
}

impl HeapReport {
    /// Whether the program ever used more than its budget.
    pub fn is_over_budget(&self) -> bool {
        self.used_bytes > self.budget_bytes
    }
}

/// A buffer or an image.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ResourceReport {
    /// Its debug name.
    pub name: Option<String>,
    /// `buffer`, or `image` and its size.
    pub about: String,
    /// The memory that it needs.
    pub bytes: u64,
    /// The index of the heap that it was bound in.
    pub heap: u64,
}

/// What happened in one heap within a moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MemoryChange {
    pub time: u64,
    /// Its figures cover only this change.
    pub heap: HeapReport,
    /// What is allocated there afterwards.
    pub bytes: u64,
    pub peak_of_all: u64,
    pub allocations: Allocations,
}
