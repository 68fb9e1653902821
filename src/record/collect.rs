//! Gathering every thread's calls into one list when a frame ends.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Recording;
use super::log::{ForeignParent, ThreadLog};
use crate::frame::{Calls, ThreadInfo};
use crate::lock::QuickLock;

#[derive(Default)]
pub(super) struct Threads {
    frame: u64,
    logs: Vec<Registered>,
    /// Scratch: each thread's id, with the index of its first call in the merged list.
    offsets: Vec<(i64, u32)>,
    foreign_parents: Vec<ForeignParent>,
}

struct Registered {
    log: Arc<QuickLock<ThreadLog>>,
    had_foreign_parents: bool,
}

impl Registered {
    fn thread_is_gone(&self) -> bool {
        Arc::strong_count(&self.log) == 1
    }
}

impl Recording {
    pub(super) fn register_thread(&self, thread: ThreadInfo) -> Arc<QuickLock<ThreadLog>> {
        let mut threads = self.threads.lock();
        // Without frames, nothing else would ever remove the threads that have exited.
        threads
            .logs
            .retain(|entry| !(entry.thread_is_gone() && entry.log.lock().is_empty()));
        let log = Arc::new(QuickLock::new(ThreadLog::new(threads.frame, thread)));
        threads.logs.push(Registered {
            log: log.clone(),
            had_foreign_parents: false,
        });
        log
    }

    /// Moves the open frame's calls into the empty `calls`, and opens the next frame.
    /// `note_used` gets a queue's index and the end of the queries that one thread used on it.
    pub(crate) fn collect_frame(&self, calls: &mut Calls, mut note_used: impl FnMut(usize, u32)) {
        let Threads {
            frame,
            logs,
            offsets,
            foreign_parents,
        } = &mut *self.threads.lock();
        *frame += 1;
        self.budget
            .0
            .store(self.settings.max_sections_per_frame, Relaxed);
        self.missed_a_section.store(false, Relaxed);
        offsets.clear();
        logs.retain_mut(|entry| {
            // Asked first: a thread that is gone now cannot record after the hand-over.
            let gone = entry.thread_is_gone();
            let log = &mut *entry.log.lock();
            log.frame = *frame;
            log.budget = 0;
            log.stack
                .end_frame(frame.saturating_sub(self.settings.submit_deadline.into()));
            if !log.is_empty() {
                for (queue, cursor) in log.cursors.iter_mut().enumerate() {
                    note_used(queue, std::mem::take(cursor).position);
                }
                let offset = calls.list.len() as u32;
                entry.had_foreign_parents = !log.foreign_parents.is_empty();
                foreign_parents.extend(log.foreign_parents.drain(..).map(|link| ForeignParent {
                    child: link.child + offset,
                    ..link
                }));
                log.log.abandon_open_calls(&self.losses);
                hand_over(log, calls, offsets.is_empty());
                offsets.push((log.thread.id.into(), offset));
            }
            !gone
        });
        if !foreign_parents.is_empty() && !link_parents(calls, foreign_parents, offsets) {
            put_parents_first(calls);
            // In this order, the next frame is unlikely to need that.
            let workers: Vec<_> = logs
                .extract_if(.., |entry| entry.had_foreign_parents)
                .collect();
            logs.extend(workers);
        }
    }

    /// Frees the logs' memory, which threads would otherwise hold until they exit.
    pub(super) fn drop_logs(&self) {
        for entry in std::mem::take(&mut self.threads.lock().logs) {
            let mut log = entry.log.lock();
            *log = ThreadLog::new(u64::MAX, ThreadInfo::default());
        }
    }
}

fn hand_over(log: &mut ThreadLog, calls: &mut Calls, is_first: bool) {
    let own = &mut log.log.calls;
    if !is_first {
        calls.append(own);
        own.clear();
        return;
    }
    std::mem::swap(calls, own);
    if !matches!(own.threads.as_slice(), [only] if only.id == log.thread.id) {
        own.threads.clear();
        own.threads.push(log.thread.clone());
    }
}

/// Gives whether every parent comes before its children.
fn link_parents(
    calls: &mut Calls,
    links: &mut Vec<ForeignParent>,
    offsets: &mut [(i64, u32)],
) -> bool {
    offsets.sort_unstable();
    let mut in_order = true;
    for link in links.drain(..) {
        if let Ok(found) =
            offsets.binary_search_by_key(&link.parent_thread.into(), |&(thread, _)| thread)
        {
            let parent = offsets[found].1 + link.parent;
            calls.list[link.child as usize].parent = parent;
            in_order &= parent < link.child;
        }
    }
    in_order
}

#[cold]
fn put_parents_first(calls: &mut Calls) {
    let unordered = calls.list.clone();
    let mut by_depth: Vec<(i64, u32)> = unordered
        .iter()
        .map(|call| call.depth.into())
        .zip(0..)
        .collect();
    by_depth.sort_unstable();
    let mut new_indices = vec![0; unordered.len()];
    for ((new_index, call), (_, old_index)) in (0..).zip(&mut calls.list).zip(by_depth) {
        new_indices[old_index as usize] = new_index;
        *call = unordered[old_index as usize];
        if let Some(&parent) = new_indices.get(call.parent as usize) {
            call.parent = parent;
        }
    }
}
