//! Which sections to show when the tree has more than fit.

use crate::report::SectionReport;

/// A level is dropped before its lists are cut shorter than this.
const FEWEST_SIBLINGS: usize = 4;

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
    pub fn new(sections: &[SectionReport], max_depth: usize, room: usize) -> Self {
        let with = |depth, sibling_rows| Self {
            depth,
            top_level_rows: room,
            sibling_rows,
        };
        let fits = |pruning: &Self| pruning.rows(sections, 0, room) <= room;
        let deepest = (1..=max_depth)
            .map(|depth| with(depth, FEWEST_SIBLINGS))
            .take_while(fits);
        let deepest = deepest.last().unwrap_or(with(0, 0));
        let wider = (FEWEST_SIBLINGS..=room).map(|rows| with(deepest.depth, rows));
        wider.take_while(fits).last().unwrap_or(deepest)
    }

    /// The siblings to show at `level`. If they are not all, one more row says so.
    pub fn shown(self, siblings: &[SectionReport], level: usize) -> &[SectionReport] {
        let rows = if level == 0 {
            self.top_level_rows
        } else {
            self.sibling_rows
        };
        if siblings.len() <= rows {
            siblings
        } else {
            &siblings[..rows.saturating_sub(1)]
        }
    }

    /// Counts rows, but gives up soon after `limit`.
    fn rows(self, siblings: &[SectionReport], level: usize, limit: usize) -> usize {
        if level == self.depth {
            return 0;
        }
        let shown = self.shown(siblings, level);
        let mut rows = shown.len() + usize::from(shown.len() < siblings.len());
        for section in shown {
            if rows > limit {
                break;
            }
            rows += self.rows(&section.children, level + 1, limit - rows);
        }
        rows
    }
}
