//! Timing rounds of frames.

use std::time::Instant;

/// After these the window is full, and a round can't win by having less to do.
pub const WARM_UP_FRAMES: usize = 200;

pub fn frames_in_a_round(sections: usize) -> usize {
    (50_000 / sections).max(16)
}

/// Warms `frame` up, and gives a function that runs it so many times and tells the nanoseconds for
/// one of its `sections`.
pub fn timed_frames(sections: usize, mut frame: impl FnMut()) -> impl FnMut(usize) -> f64 {
    (0..WARM_UP_FRAMES).for_each(|_| frame());
    move |frames| nanos(&mut || (0..frames).for_each(|_| frame())) / (frames * sections) as f64
}

/// All that is timed runs in this one function, so that callgrind can count just that.
#[inline(never)]
pub fn nanos(work: &mut dyn FnMut()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e9
}
