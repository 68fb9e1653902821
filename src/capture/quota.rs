//! A thread's share of the sections and queries of the frame or single-shot that it is recording.

use super::batch::Batch;
use super::place::Owner;
use super::shared::Shared;
use crate::gpu::{Cursor, Queries, Query, Queue};
use crate::model::{CPU_ONLY, LossCause};

const MOST_QUERIES_AT_ONCE: u32 = 512;

/// Sizes a thread's claims, so that they are few and little of them is left unused: as much as it
/// used in the last frame, and after that an eighth more each time.
#[derive(Clone, Copy, Default)]
struct Claims {
    expected: u32,
    taken: u32,
}

impl Claims {
    fn next(self, most: u32) -> u32 {
        (self.expected.saturating_sub(self.taken))
            .max(self.taken / 8)
            .clamp(1, most)
    }

    fn for_next_frame(self, left: u32) -> Self {
        let expected = self.taken - left;
        Self { expected, taken: 0 }
    }
}

pub(super) struct Quota {
    owner: Owner,
    sections: u32,
    section_claims: Claims,
    /// The queue that the cursors are for.
    queue: u8,
    timestamps: Cursor,
    timestamp_claims: Claims,
    statistics: Cursor,
}

impl Quota {
    pub(super) fn new(owner: Owner) -> Self {
        Self {
            owner,
            sections: 0,
            section_claims: Claims::default(),
            queue: CPU_ONLY,
            timestamps: Cursor::default(),
            timestamp_claims: Claims::default(),
            statistics: Cursor::default(),
        }
    }

    /// Lets go of what is left, unless it is `owner`'s.
    #[inline(always)]
    pub(super) fn turn_to(&mut self, owner: Owner) {
        if self.owner != owner {
            self.restart(owner);
        }
    }

    #[cold]
    fn restart(&mut self, owner: Owner) {
        let before = std::mem::replace(self, Self::new(owner));
        if owner.is_frame() && before.owner.is_frame() {
            self.queue = before.queue;
            self.section_claims = before.section_claims.for_next_frame(before.sections);
            self.timestamp_claims =
                (before.timestamp_claims).for_next_frame(before.timestamps.left());
        }
    }

    /// Whether what it holds is for this queue in this frame.
    #[inline(always)]
    pub(super) fn is_for(&self, owner: Owner, queue: u8) -> bool {
        self.owner == owner && self.queue == queue
    }

    #[inline(always)]
    pub(super) fn has_timed_section(&self) -> bool {
        self.sections > 0 && self.timestamps.left() >= 2
    }

    /// Takes the section that it has, and gives the first of its two queries and the position of that.
    #[inline(always)]
    pub(super) fn take_timed_section(&mut self) -> (Query, u32) {
        self.sections -= 1;
        self.timestamps.take(2)
    }

    /// Gives whether the limit has room for another section of `batch`, and takes it if so.
    #[inline(always)]
    pub(super) fn take_section(&mut self, shared: &Shared, batch: &Batch) -> bool {
        if self.sections == 0 && !self.claim_sections(shared, batch) {
            return false;
        }
        self.sections -= 1;
        true
    }

    #[cold]
    fn claim_sections(&mut self, shared: &Shared, batch: &Batch) -> bool {
        // Small shares of a small limit, so that one thread cannot sit on all of it.
        let most = (shared.settings.max_sections_per_frame / 512).clamp(1, 256);
        let wanted = self.section_claims.next(most as u32);
        let limit = shared.limit_of(batch.start.single_shot.as_deref());
        self.sections = limit.take(wanted as usize) as u32;
        self.section_claims.taken += self.sections;
        self.sections > 0
    }

    /// The first of `count` timestamp queries, and its position.
    #[inline(always)]
    pub(super) fn take_timestamps(
        &mut self,
        shared: &Shared,
        batch: &Batch,
        queue: &Queue,
        count: u32,
    ) -> Result<(Query, u32), LossCause> {
        if self.queue != queue.index || self.timestamps.left() < count {
            self.claim_timestamps(shared, batch, queue, count)?;
        }
        Ok(self.timestamps.take(count))
    }

    #[cold]
    fn claim_timestamps(
        &mut self,
        shared: &Shared,
        batch: &Batch,
        queue: &Queue,
        needed: u32,
    ) -> Result<(), LossCause> {
        if std::mem::replace(&mut self.queue, queue.index) != queue.index {
            (self.timestamps, self.statistics) = Default::default();
            self.timestamp_claims = Claims::default();
        }
        let wanted = (self.timestamp_claims.next(MOST_QUERIES_AT_ONCE)).next_multiple_of(needed);
        let claim = |queries: &Queries| queries.claim_timestamps(&shared.device, needed, wanted);
        self.timestamps = with_queries(batch, queue, claim)?;
        self.timestamp_claims.taken += self.timestamps.left();
        Ok(())
    }

    /// The first of `count` statistics queries, for a section that has just taken its timestamps.
    pub(super) fn take_statistics(
        &mut self,
        shared: &Shared,
        batch: &Batch,
        queue: &Queue,
        count: u32,
    ) -> Result<(Query, u32), LossCause> {
        if self.statistics.left() < count {
            let claim = |queries: &Queries| queries.claim_statistics(&shared.device, count);
            self.statistics = with_queries(batch, queue, claim)?;
        }
        Ok(self.statistics.take(count))
    }
}

fn with_queries(
    batch: &Batch,
    queue: &Queue,
    claim: impl FnOnce(&Queries) -> Result<Cursor, LossCause>,
) -> Result<Cursor, LossCause> {
    let single_shot = batch.start.single_shot.as_ref();
    match (batch.owner, single_shot.and_then(|it| it.gpu.as_ref())) {
        (Owner::Frame(frame), _) => claim(&*queue.queries_of(frame)?),
        (_, Some((_, queries))) => claim(queries.as_ref().map_err(|cause| *cause)?),
        (_, None) => Err(LossCause::OutsideFrame),
    }
}
