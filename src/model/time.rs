//! A length of time that may be absent.

use std::time::Duration;

/// Nanoseconds, in one word because every call holds two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time(u64);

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
        (self.0 < Self::UNUSED.0).then_some(self.0)
    }

    /// The time, if there is one and it fits.
    #[inline]
    pub fn short(self) -> Option<u32> {
        u32::try_from(self.0).ok()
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
