//! Arithmetic on raw timestamps, which wrap at their valid bits.

#[derive(Clone, Copy, Debug)]
pub(crate) struct Ticks {
    /// The number of high bits that are not valid.
    unused_bits: u32,
    period: f64,
}

impl Ticks {
    pub(crate) fn new(valid_bits: u32, period: f32) -> Self {
        Self {
            unused_bits: 64 - valid_bits.clamp(1, 64),
            period: f64::from(period),
        }
    }

    /// The ticks from `from` to `to`. More than half the range counts as going backwards.
    #[inline]
    pub(crate) fn between(&self, from: u64, to: u64) -> i64 {
        ((to.wrapping_sub(from) << self.unused_bits) as i64) >> self.unused_bits
    }

    /// Convert both ends from one base and then subtract, so that order and nesting survive.
    #[inline]
    pub(crate) fn to_nanos(self, ticks: i64) -> i64 {
        (ticks as f64 * self.period) as i64
    }

    /// The nanoseconds after which the counter repeats.
    pub(crate) fn wrap_time(&self) -> i64 {
        ((u64::MAX >> self.unused_bits) as f64 * self.period) as i64
    }

    /// The nanoseconds from `from` to `to`, with the number of wraps that brings the result
    /// nearest to `expected`.
    pub(crate) fn nanos_near(&self, from: u64, to: u64, expected: i64) -> i64 {
        let guess = (expected as f64 / self.period) as i64;
        let correction = self.between(from.wrapping_add_signed(guess), to);
        self.to_nanos(guess.saturating_add(correction))
    }
}
