//! All the calls of one path in one frame, added up.

/// A sum of nanoseconds that may be absent. It is one word, as the window holds many.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Total(u64);

impl Total {
    /// No call was meant to have this time.
    pub(super) const UNUSED: Self = Self(u64::MAX - 1);
    /// A call should have had this time and has none, so the rest would be a partial sum.
    pub(super) const LOST: Self = Self(u64::MAX);

    #[inline]
    pub(super) fn or_lost(nanos: Option<u64>) -> Self {
        nanos.map_or(Self::LOST, Self)
    }

    #[inline]
    pub(crate) fn get(self) -> Option<u64> {
        (self.0 < Self::UNUSED.0).then_some(self.0)
    }

    /// The sum, if there is one and it fits.
    #[inline]
    pub(crate) fn short(self) -> Option<u32> {
        u32::try_from(self.0).ok()
    }

    #[inline]
    fn add(&mut self, other: Self) {
        if *self == Self::UNUSED {
            *self = other;
        } else if other != Self::UNUSED {
            self.0 = self.0.saturating_add(other.0);
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sample {
    pub node: u32,
    pub calls: u32,
    pub cpu: Total,
    pub gpu: Total,
    pub gpu_self: Total,
}

impl Sample {
    #[inline]
    pub(super) const fn empty(node: u32) -> Self {
        Self {
            node,
            calls: 0,
            cpu: Total::UNUSED,
            gpu: Total::UNUSED,
            gpu_self: Total::UNUSED,
        }
    }

    #[inline]
    pub(super) fn add(&mut self, other: &Self) {
        self.calls += other.calls;
        self.cpu.add(other.cpu);
        self.gpu.add(other.gpu);
        self.gpu_self.add(other.gpu_self);
    }
}
