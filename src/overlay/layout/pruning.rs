//! Which sections to show when the tree has more than fit.

use crate::analysis::RowLimit;
use crate::report::SectionSummary;

/// More rows would hide the picture, and the panel's shapes must be bounded.
pub(in crate::overlay) const ROW_LIMIT: RowLimit = RowLimit {
    rows: 64,
    fewest_siblings: 4,
};

/// The sections under one parent. The summary has only as many as could ever be shown.
#[derive(Clone, Copy)]
pub(super) struct Siblings<'a> {
    pub first: &'a [SectionSummary],
    pub count: usize,
}

impl<'a> Siblings<'a> {
    pub fn new(first: &'a [SectionSummary], left_out: usize) -> Self {
        Self {
            first,
            count: first.len() + left_out,
        }
    }

    pub fn under(parent: &'a SectionSummary) -> Self {
        Self::new(&parent.children, parent.left_out)
    }
}

/// Shallow sections come first, and every parent gets the same number of rows for its children,
/// so that one huge list can't push the rest of the frame off the panel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Pruning {
    /// The number of levels shown.
    pub depth: usize,
    top_level_rows: usize,
    sibling_rows: usize,
}

impl Pruning {
    /// The fullest view of `sections` that takes no more than `room` rows.
    pub fn new(sections: Siblings, max_depth: usize, room: usize) -> Self {
        let with = |depth, sibling_rows| Self {
            depth,
            top_level_rows: room,
            sibling_rows,
        };
        let fits = |pruning: &Self| pruning.rows(sections, 0, room) <= room;
        let deepest = (1..=max_depth)
            .map(|depth| with(depth, ROW_LIMIT.fewest_siblings))
            .take_while(fits);
        let deepest = deepest.last().unwrap_or(with(0, 0));
        let wider = (ROW_LIMIT.fewest_siblings..=room).map(|rows| with(deepest.depth, rows));
        wider.take_while(fits).last().unwrap_or(deepest)
    }

    /// The siblings to show at `level`. If they are not all, one more row says so.
    pub fn shown(self, siblings: Siblings<'_>, level: usize) -> &[SectionSummary] {
        let rows = self.most_rows(level);
        let count = if siblings.count <= rows {
            siblings.count
        } else {
            rows.saturating_sub(1)
        };
        &siblings.first[..count.min(siblings.first.len())]
    }

    fn most_rows(self, level: usize) -> usize {
        if level == 0 {
            self.top_level_rows
        } else {
            self.sibling_rows
        }
    }

    /// Counts rows, but gives up soon after `limit`.
    fn rows(self, siblings: Siblings, level: usize, limit: usize) -> usize {
        if level == self.depth {
            return 0;
        }
        let mut rows = siblings.count.min(self.most_rows(level));
        for section in self.shown(siblings, level) {
            if rows > limit {
                break;
            }
            rows += self.rows(Siblings::under(section), level + 1, limit - rows);
        }
        rows
    }
}
