//! Timing contestants in turn, so that a noisy moment hits them alike.

use std::time::{Duration, Instant};

const DURATION: Duration = Duration::from_secs(3);

/// Does some work, and gives the nanoseconds that one unit of it took.
pub type Contestant<'a> = &'a mut dyn FnMut() -> f64;

/// Gives each contestant's best round in a few seconds.
pub fn race<const N: usize>(contestants: [Contestant<'_>; N]) -> [f64; N] {
    let start = Instant::now();
    race_rounds(
        std::iter::repeat(()).take_while(|()| start.elapsed() < DURATION),
        contestants,
    )
}

pub fn race_rounds<const N: usize>(
    rounds: impl Iterator<Item = ()>,
    mut contestants: [Contestant<'_>; N],
) -> [f64; N] {
    let mut best = [f64::INFINITY; N];
    for () in rounds {
        for (contestant, best) in contestants.iter_mut().zip(&mut best) {
            *best = best.min(contestant());
        }
    }
    best
}

/// Makes a contestant of `frame`, whose unit is one of its `sections`. It is warmed up first, until
/// the window is full and a round can't win by having less to do.
pub fn per_section(sections: usize, mut frame: impl FnMut()) -> impl FnMut() -> f64 {
    (0..200).for_each(|_| frame());
    let frames = (50_000 / sections).max(16);
    move || nanos(|| (0..frames).for_each(|_| frame())) / (frames * sections) as f64
}

pub fn nanos(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e9
}
