//! A value that one thread replaces each frame and others read, where nobody ever waits.
//!
//! `ArcSwap` does the same, but replacing its value takes longer the more threads there are.
#![forbid(unsafe_code)]

use std::sync::RwLock;
use std::sync::atomic::{AtomicUsize, Ordering::Acquire, Ordering::Release};

pub struct Latest<T> {
    /// The locks are only ever tried. A paused reader keeps one slot, and the writer takes another.
    slots: boxcar::Vec<RwLock<T>>,
    newest: AtomicUsize,
}

impl<T> Latest<T> {
    pub fn new() -> Self {
        Self {
            slots: boxcar::Vec::new(),
            newest: AtomicUsize::new(0),
        }
    }

    pub fn set(&self, value: T) {
        let newest = self.newest.load(Acquire);
        let mut others = self.slots.iter().filter(|&(index, _)| index != newest);
        let index = match others.find_map(|(index, slot)| Some((index, slot.try_write().ok()?))) {
            Some((index, mut slot)) => {
                *slot = value;
                index
            }
            None => self.slots.push(RwLock::new(value)),
        };
        self.newest.store(index, Release);
    }

    /// Gives `None` if there is no value yet, or if it was replaced during the call.
    pub fn get(&self) -> Option<T>
    where
        T: Clone,
    {
        let slot = self.slots.get(self.newest.load(Acquire))?;
        slot.try_read().ok().map(|value| value.clone())
    }
}
