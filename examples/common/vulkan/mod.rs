//! Just enough Vulkan plumbing for the examples and the driver tests.
//!
//! To stay short, it keeps every image in the `GENERAL` layout and has one kind of barrier.
//! Objects are destroyed when they drop, so wait for the GPU first.

mod bindings;
mod commands;
mod gpu;
mod instance;
mod memory;
mod owned;
mod pipeline;
mod render_pass;
mod workload;

pub use bindings::{Binding, Bindings, linear_sampler};
pub use commands::Commands;
pub use gpu::{DeviceOptions, Gpu};
pub use instance::Instance;
pub use memory::{Buffer, Image};
pub use owned::Owned;
pub use pipeline::{Graphics, Pipeline, Shader};
pub use render_pass::{Attachments, Framebuffer, RenderPass};
pub use workload::Workload;

pub type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The [`Shader`] compiled from `shaders/NAME`.
#[macro_export]
macro_rules! shader {
    ($name:literal) => {
        include_bytes!(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/shaders/spv/",
            $name,
            ".spv"
        ))
    };
}
