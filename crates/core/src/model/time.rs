//! A length of time that may be absent.

use std::time::Duration;

/// Nanoseconds, in one word because every call holds two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time(u64);

impl Default for Time {
    fn default() -> Self {
        Self::UNUSED
    }
}

impl From<Option<u64>> for Time {
    #[inline]
    fn from(nanos: Option<u64>) -> Self {
        nanos.map_or(Self::MISSING, Self)
    }
}

impl Time {
    /// No call was meant to have this time.
    pub const UNUSED: Self = Self(u64::MAX - 1);
    /// A call should have this time and does not, so a sum with it would be partial.
    pub const MISSING: Self = Self(u64::MAX);

    #[inline]
    pub fn of(nanos: u64) -> Self {
        Self(nanos)
    }

    #[inline]
    pub fn get(self) -> Option<u64> {
        self.below(Self::UNUSED.0)
    }

    #[inline]
    pub(crate) fn below(self, limit: u64) -> Option<u64> {
        (self.0 < limit).then_some(self.0)
    }

    /// For a time that is there, and no shorter than `nanos`.
    #[inline]
    pub(crate) fn less(self, nanos: u64) -> Self {
        Self(self.0.wrapping_sub(nanos))
    }

    #[inline]
    pub(crate) fn add(&mut self, other: Self) {
        if *self == Self::UNUSED {
            *self = other;
        } else if other != Self::UNUSED {
            self.0 = self.0.saturating_add(other.0);
        }
    }
}

pub fn nanos(duration: Duration) -> u64 {
    u64::try_from(duration.as_nanos()).unwrap_or(u64::MAX)
}
