//! The CPU's clock and the GPU's, each checked against another, and the way from one to the other.

mod check;
mod cpu;
mod ticks;
mod timeline;

pub use check::{ClockCheck, Scale, UsualScale};
pub use cpu::Clock;
pub use ticks::Ticks;
pub use timeline::{Stream, Timeline};
