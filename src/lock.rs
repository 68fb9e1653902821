//! A mutex that a panic elsewhere never turns into a second panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// It has cache lines of its own, so that taking it doesn't slow threads that read its neighbours.
#[derive(Default)]
#[repr(align(128))]
pub(crate) struct Lock<T>(Mutex<T>);

impl<T> Lock<T> {
    pub(crate) fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    #[inline]
    pub(crate) fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
