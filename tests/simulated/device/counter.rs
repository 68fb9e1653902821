//! The GPU's counter, which can restart, stand still or change its speed.

/// It maps the device's steady ticks, in which work and time are kept, to what a timestamp shows.
#[derive(Clone, Copy)]
pub struct Counter {
    /// It shows `value` at this steady tick.
    pub since: u64,
    pub value: u64,
    /// Its ticks for each steady one, unless that is just one.
    pub speed: Option<f64>,
}

impl Counter {
    pub fn at(&self, tick: u64) -> u64 {
        let passed = tick.wrapping_sub(self.since) as i64;
        let scale = |speed| (passed as f64 * speed) as i64;
        (self.value).wrapping_add_signed(self.speed.map_or(passed, scale))
    }

    /// Goes on from `value` at `tick`.
    pub fn set(&mut self, tick: u64, value: u64) {
        (self.since, self.value) = (tick, value);
    }
}
