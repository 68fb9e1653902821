//! What the overhead benchmark shares with the comparison against other profilers.

pub mod by_hand;
pub mod ours;
pub mod race;
pub mod workload;
