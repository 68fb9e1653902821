//! The most arithmetic and bandwidth that a device was seen to reach.

/// A device's peaks, as small kernels measured them before the run.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Peaks {
    /// With many independent multiply-adds of 32-bit floats.
    pub flops_per_second: f64,
    /// Loaded and stored, by the quickest copy that no cache holds.
    pub bytes_per_second: f64,
    /// With a loop in which each multiply-add needs the one before.
    pub plain_flops_per_second: f64,
    /// With a copy of one float in each invocation.
    pub plain_bytes_per_second: f64,
}

impl Peaks {
    /// From its fields in their order, if they are four positive numbers.
    #[doc(hidden)]
    pub fn of(rates: &[f64]) -> Option<Self> {
        let [flops, bytes, plain_flops, plain_bytes] = rates.try_into().ok()?;
        rates
            .iter()
            .all(|it| it.is_normal() && *it > 0.0)
            .then_some(Self {
                flops_per_second: flops,
                bytes_per_second: bytes,
                plain_flops_per_second: plain_flops,
                plain_bytes_per_second: plain_bytes,
            })
    }
}
