//! The history: each frame's calls summed by path, for as long as the window lasts. It only
//! appends; statistics are worked out when a report is asked for.

mod frames;
mod hitches;
mod node;
mod single_shots;
mod summing;
mod tree;

pub(crate) use frames::{FrameHistory, FrameSamples};
pub(crate) use hitches::HitchRecord;
pub(crate) use node::{NO_NODE, Node, ROOT, Sample};
pub(crate) use single_shots::{SingleShotHistory, SingleShotSamples};
