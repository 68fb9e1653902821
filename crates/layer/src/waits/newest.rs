//! Knowing whether the newest submit has ended: by its results or, without any, by what the
//! program itself has waited for. Neither takes a Vulkan call.

use ash::vk::{self, Handle};
use smallvec::SmallVec;

use crate::submit::Readback;

/// Few programs follow a submit with more empty ones than this.
const MOST_ENDS: usize = 32;

#[derive(Default)]
pub struct Newest {
    pub results: Option<Readback>,
    /// It is empty once the program has seen one of them.
    pub ends: Ends,
}

/// The queue, fence and semaphores that tell of a submit's end, each with its value or 0.
#[derive(Default)]
pub struct Ends(SmallVec<[(u64, u64); 4]>);

/// What a call waits for or asks about. With no objects, that is the whole device.
#[derive(Clone, Copy, Default)]
pub struct Awaited<'a> {
    pub objects: &'a [u64],
    /// One for each object, if they are timelines.
    pub values: &'a [u64],
}

impl Ends {
    pub fn of(
        queue: vk::Queue,
        fence: vk::Fence,
        signals: impl Iterator<Item = (vk::Semaphore, u64)>,
    ) -> Self {
        let signals = signals.map(|(semaphore, value)| (semaphore.as_raw(), value));
        let own = [(queue.as_raw(), 0), (fence.as_raw(), 0)];
        Self(own.into_iter().chain(signals).collect())
    }
}

impl Newest {
    pub fn is_done(&self) -> bool {
        match &self.results {
            Some(results) => results.words().is_some(),
            None => self.is_seen(),
        }
    }

    pub fn is_seen(&self) -> bool {
        self.ends.0.is_empty()
    }

    /// What a later submit to the same queue signals tells of this one's end too.
    pub fn follow_with(&mut self, later: impl FnOnce() -> Ends) {
        if (1..MOST_ENDS).contains(&self.ends.0.len()) {
            let Ends(later) = later();
            if later.first() == self.ends.0.first() {
                self.ends.0.extend_from_slice(&later[1..]);
            }
        }
    }

    /// A wait for these has succeeded.
    pub fn see(&mut self, Awaited { objects, values }: Awaited<'_>) {
        let values = values.iter().copied().chain(std::iter::repeat(0));
        let is_end = |(object, value): (&u64, u64)| {
            self.ends
                .0
                .iter()
                .any(|it| it.0 == *object && it.1 <= value)
        };
        if objects.is_empty() || objects.iter().zip(values).any(is_end) {
            self.ends.0.clear();
        }
    }
}
