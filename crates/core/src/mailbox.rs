//! A list that any thread can add to or empty without waiting, even for one that is paused.
//!
//! Each item costs an allocation, so it is for what is rare. Channels won't do: their receivers spin
//! while a sender is half way through.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use arc_swap::ArcSwapOption;

use crate::lock::Lock;

pub struct Mailbox<T> {
    newest: ArcSwapOption<Lock<Letter<T>>>,
    /// Never less than the number of letters, and cheaper to look at.
    count: AtomicUsize,
}

/// Nobody waits for its lock: the sender is done with it before
/// anyone else can see the letter.
struct Letter<T> {
    item: Option<T>,
    earlier: Option<Arc<Lock<Self>>>,
}

impl<T> Mailbox<T> {
    pub fn post(&self, item: T) {
        self.count.fetch_add(1, SeqCst);
        let letter = Arc::new(Lock::new(Letter {
            item: Some(item),
            earlier: None,
        }));
        self.newest.rcu(|earlier| {
            letter.lock().earlier.clone_from(earlier);
            Some(letter.clone())
        });
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.count.load(SeqCst)
    }

    /// Empties it, oldest first.
    #[inline]
    pub fn take(&self) -> impl Iterator<Item = T> + use<T> {
        let mut items = Vec::new();
        if self.count() > 0 {
            let mut next = self.newest.swap(None);
            while let Some(letter) = next {
                let mut letter = letter.lock();
                items.extend(letter.item.take());
                next = letter.earlier.take();
            }
            self.count.fetch_sub(items.len(), SeqCst);
        }
        items.into_iter().rev()
    }
}

impl<T> Default for Mailbox<T> {
    fn default() -> Self {
        Self {
            newest: ArcSwapOption::empty(),
            count: AtomicUsize::new(0),
        }
    }
}

impl<T> Drop for Mailbox<T> {
    fn drop(&mut self) {
        // One by one, as dropping a long chain would overflow the stack.
        self.take().for_each(drop);
    }
}
