//! Arithmetic on raw timestamps, which wrap at their valid bits.

#[derive(Clone, Copy, Debug, Default)]
pub struct Ticks {
    /// The number of high bits that are not valid.
    unused_bits: u32,
    valid_mask: u64,
    /// Nanoseconds a tick, in 32.32 fixed point, which holds any real `timestampPeriod` exactly.
    period: i64,
}

impl Ticks {
    pub fn new(valid_bits: u32, period: f32) -> Self {
        Self {
            unused_bits: 64 - valid_bits.clamp(1, 64),
            valid_mask: u64::MAX >> (64 - valid_bits.clamp(1, 64)),
            period: (f64::from(period) * (1_u64 << 32) as f64) as i64,
        }
    }

    /// False if the driver's period was not a positive number within reason.
    pub fn have_a_unit(&self) -> bool {
        (1..i64::MAX).contains(&self.period)
    }

    /// The ticks from `from` to `to`. More than half the range counts as going backwards.
    #[inline]
    pub fn between(&self, from: u64, to: u64) -> i64 {
        ((to.wrapping_sub(from) << self.unused_bits) as i64) >> self.unused_bits
    }

    /// The ticks from `from` on to `to`, however many.
    #[inline]
    pub fn forwards(&self, from: u64, to: u64) -> u64 {
        to.wrapping_sub(from) & self.valid_mask
    }

    /// Convert both ends from one base and then subtract, so that order and nesting survive.
    #[inline]
    pub fn to_nanos(self, ticks: i64) -> i64 {
        ((i128::from(ticks) * i128::from(self.period)) >> 32) as i64
    }

    /// Fewer ticks than this, which come to some seconds, can be converted in 64 bits.
    #[inline]
    pub fn few(self) -> u64 {
        1 << self.period.leading_zeros().min(62)
    }

    #[inline]
    pub fn few_to_nanos(self, ticks: u64) -> u64 {
        (ticks * self.period as u64) >> 32
    }

    /// The ticks in this many nanoseconds, up to a quarter of the range of 64 bits.
    pub fn in_nanos(self, nanos: u64) -> u64 {
        ((nanos as f64 * (1_u64 << 32) as f64 / self.period as f64) as u64).min(1 << 62)
    }

    /// Whether it is all zeros or all ones, as drivers give in place of a sample that they lack.
    pub fn is_blank(self, tick: u64) -> bool {
        matches!(self.between(0, tick), 0 | -1)
    }

    /// The nanoseconds after which the counter repeats.
    pub fn wrap_time(&self) -> i64 {
        let ticks = i128::from(self.valid_mask);
        i64::try_from((ticks * i128::from(self.period)) >> 32).unwrap_or(i64::MAX)
    }

    /// The nanoseconds from `from` to `to`, with the number of wraps that brings the result
    /// nearest to `expected`.
    pub fn nanos_near(&self, from: u64, to: u64, expected: i64) -> i64 {
        let guess = ((i128::from(expected) << 32) / i128::from(self.period)) as i64;
        let correction = self.between(from.wrapping_add_signed(guess), to);
        self.to_nanos(guess.saturating_add(correction))
    }
}
