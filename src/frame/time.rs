//! A length of time that may be absent.

/// Nanoseconds, in one word because every call and sample holds three.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Time(u64);

impl Time {
    /// No call was meant to have this time.
    pub(crate) const UNUSED: Self = Self(u64::MAX - 1);
    /// A call should have this time and does not, so a sum with it would be partial.
    pub(crate) const MISSING: Self = Self(u64::MAX);

    #[inline]
    pub(crate) fn of(nanos: u64) -> Self {
        Self(nanos)
    }

    #[inline]
    pub(crate) fn get(self) -> Option<u64> {
        (self.0 < Self::UNUSED.0).then_some(self.0)
    }

    /// The time, if there is one and it fits.
    #[inline]
    pub(crate) fn short(self) -> Option<u32> {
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

/// The times of one call, or their sums over several.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Times {
    pub cpu: Time,
    pub gpu: Time,
    /// The GPU time that no child on the same queue covers.
    pub gpu_self: Time,
}

impl Times {
    pub(crate) const fn all(time: Time) -> Self {
        Self {
            cpu: time,
            gpu: time,
            gpu_self: time,
        }
    }

    #[inline]
    pub(crate) fn add(&mut self, other: &Self) {
        self.cpu.add(other.cpu);
        self.gpu.add(other.gpu);
        self.gpu_self.add(other.gpu_self);
    }
}
