//! Ending a section and beginning its sibling, which starts at the same timestamp.

use super::ThreadCapture;
use crate::capture::guard::Guard;
use crate::capture::place::Owner;
use crate::capture::placing::place_beside;
use crate::capture::{Request, Shared};

/// How the section before a sibling has ended.
#[derive(Clone, Copy)]
pub(super) struct Predecessor {
    /// If it has read the CPU's clock.
    pub time: Option<u64>,
    pub end: Option<EndTimestamp>,
}

/// It has been written, if its owner is still open.
#[derive(Clone, Copy)]
pub(super) struct EndTimestamp {
    pub owner: Owner,
    pub position: u32,
    pub is_isolated: bool,
}

impl ThreadCapture {
    /// # Safety
    /// The guard's section may end in its buffer now, and the request's may begin there.
    pub(in crate::capture) unsafe fn next(
        &mut self,
        shared: &Shared,
        guard: &mut Guard,
        request: Request<'_>,
    ) {
        self.catch_up(shared);
        let batch = &self.batch;
        let innermost = batch
            .open
            .last()
            .filter(|it| batch.serial_of(it) == guard.serial);
        let (end, beside) = match innermost {
            // The sibling will find the same parent in the batch.
            Some(open) if batch.open.len() > 1 => {
                let end = open.end_query().is_some().then(|| EndTimestamp {
                    owner: batch.owner,
                    position: batch.end_position(open),
                    is_isolated: open.isolated,
                });
                (end, None)
            }
            _ => {
                let entry = match innermost {
                    Some(_) => batch.open_entries().next().map(|(_, entry)| entry),
                    None => self.entry(guard.serial).cloned(),
                };
                let timed = entry.as_ref().filter(|it| it.end_query.is_some());
                let end = timed.map(|it| EndTimestamp {
                    owner: it.place.owner,
                    position: it.end_position,
                    is_isolated: it.isolated,
                });
                // A single-shot must count the sibling in before its last section ends.
                let views = request.options.views.max(shared.stated_views());
                (
                    end,
                    entry.map(|it| place_beside(self.mode, it, views, guard.has_statistics)),
                )
            }
        };
        let time = guard.cpu_time(shared);
        let predecessor = Predecessor {
            time: guard.reads_clock.then_some(time),
            end,
        };
        // SAFETY: the section ends only here, as its guard is then replaced.
        unsafe {
            self.end_in_general(shared, guard, time);
            *guard = self.begin_after(shared, request, beside, Some(predecessor));
        }
    }
}
