//! What a test reads and sets from any thread, even before the device exists.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64, Ordering::Relaxed};

use super::state::Slot;

#[derive(Default)]
pub struct Switches {
    /// Objects that have been created and not destroyed.
    pub objects: AtomicI64,
    /// Timestamps that have been recorded.
    pub timestamps: AtomicU64,
    /// What each pipeline takes to create.
    pub compile_millis: AtomicU64,
    /// Query pools and memory cannot be had.
    pub out_of_memory: AtomicBool,
    /// Whether [`UNKNOWN_COMMAND`](super::UNKNOWN_COMMAND) can be looked up.
    pub offers_unknown_command: AtomicBool,
    /// The handle of a queue whose submits wait for [`Self::release`].
    pub held_queue: AtomicU64,
    pub(super) devices: Mutex<Vec<&'static Slot>>,
}

impl Switches {
    /// Lets the held queue run.
    pub fn release(&self) {
        self.held_queue.store(0, Relaxed);
        for device in &*self.devices.lock().unwrap() {
            device.enter(|state| state.run_all());
        }
    }
}

impl std::fmt::Debug for Switches {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Switches").finish_non_exhaustive()
    }
}
