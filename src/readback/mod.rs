//! Read-back: taking in the threads' batches, finding out what the GPU wrote for them, and passing
//! each whole frame or single-shot on as a record. It never asks Vulkan to wait.

mod batches;
mod calls;
mod convert;
mod frames;
mod gaps;
mod prerecorded;
mod progress;
mod reader;
mod reading;
mod single_shots;
mod submit;

pub(crate) use reader::{Due, Readback};
