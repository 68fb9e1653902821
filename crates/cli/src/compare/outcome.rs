//! What a comparison says of one row.

use std::fmt;

use ash_profiler::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// It is on both sides.
    Compared(Verdict),
    Added,
    Removed,
}

impl Outcome {
    pub fn is_a_change(self) -> bool {
        !matches!(self, Self::Compared(Verdict::Same | Verdict::Undecided))
    }
}

impl Default for Outcome {
    fn default() -> Self {
        Self::Compared(Verdict::Undecided)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Compared(verdict) => verdict.fmt(formatter),
            Self::Added => formatter.pad("added"),
            Self::Removed => formatter.pad("removed"),
        }
    }
}
