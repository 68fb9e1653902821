//! The command buffers that must get no more labels. On some drivers, once a label has been closed in
//! a buffer that did not open it, the next label there crashes.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Weak};

use arc_swap::ArcSwap;
use ash::vk;

use super::SingleShot;

/// How long a buffer may still be recording.
#[derive(Clone)]
pub(super) enum Until {
    EndOfFrame(u64),
    ReadBack(Weak<SingleShot>),
}

impl Until {
    fn lasts_into(&self, frame: u64) -> bool {
        match self {
            Self::EndOfFrame(last) => frame <= *last,
            Self::ReadBack(single_shot) => single_shot.strong_count() > 0,
        }
    }
}

#[derive(Default)]
pub(super) struct BarredBuffers {
    list: ArcSwap<Vec<(vk::CommandBuffer, Until)>>,
    /// Never less than the length of the list, and cheaper to look at.
    count: AtomicUsize,
}

impl BarredBuffers {
    pub(super) fn add(&self, cmd: vk::CommandBuffer, until: &Until) {
        self.count.fetch_add(1, SeqCst);
        (self.list).rcu(|list| [&list[..], &[(cmd, until.clone())]].concat());
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        self.count.load(SeqCst) == 0
    }

    #[inline(always)]
    pub(super) fn contains(&self, cmd: vk::CommandBuffer, frame: u64) -> bool {
        !self.is_empty() && self.search(cmd, frame)
    }

    #[cold]
    fn search(&self, cmd: vk::CommandBuffer, frame: u64) -> bool {
        let lasts = |(_, until): &&(vk::CommandBuffer, Until)| until.lasts_into(frame);
        let list = self.list.load_full();
        let lasting: Vec<_> = list.iter().filter(lasts).cloned().collect();
        let (found, over) = (
            lasting.iter().any(|it| it.0 == cmd),
            list.len() - lasting.len(),
        );
        if over > 0 && Arc::ptr_eq(&self.list.compare_and_swap(&list, lasting.into()), &list) {
            self.count.fetch_sub(over, SeqCst);
        }
        found
    }
}
