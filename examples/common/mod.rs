//! Set-up that the examples share.
//!
//! An example with a picture implements [`App`] and hands it to [`run`], which owns the window,
//! the frame loop and the overlay. One without a picture needs only a [`Context`].
#![allow(dead_code, unused_imports, reason = "each example uses its own part")]

mod context;
mod flags;
mod frame_loop;
#[cfg(feature = "overlay")]
mod hud;
mod screen;
mod swapchain;
mod vulkan;
mod window;

pub use context::Context;
pub use flags::{LoopFlags, ProfilerFlags, main, parse_seconds};
pub use frame_loop::{App, FRAMES_IN_FLIGHT, Frame, run};
pub use vulkan::*;
