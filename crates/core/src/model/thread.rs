//! Which thread recorded something.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ThreadInfo {
    pub id: u32,
    pub name: Option<Arc<str>>,
}

impl ThreadInfo {
    /// Its name, or else its number.
    pub fn label(&self) -> String {
        match &self.name {
            Some(name) => name.to_string(),
            None => format!("thread {}", self.id),
        }
    }

    pub fn current() -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        thread_local! {
            static CURRENT: ThreadInfo = ThreadInfo {
                id: NEXT_ID.fetch_add(1, Relaxed),
                name: std::thread::current().name().map(Arc::from),
            };
        }
        // A thread that is exiting may have lost its entry already.
        CURRENT.try_with(Self::clone).unwrap_or_else(|_| Self {
            id: NEXT_ID.fetch_add(1, Relaxed),
            name: None,
        })
    }
}
