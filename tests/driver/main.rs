//! Tests on a real Vulkan driver, under the validation layer. `scripts/test` runs them on lavapipe
//! and on SwiftShader, along with the ignored ones, which need one driver or a tool.
#![cfg_attr(not(feature = "enabled"), allow(dead_code, unused_macros))]

#[cfg(feature = "enabled")]
mod basics;
#[cfg(not(feature = "enabled"))]
mod compiled_out;
mod example;
#[cfg(feature = "enabled")]
mod examples;
#[cfg(feature = "enabled")]
mod held_queue;
#[cfg(feature = "enabled")]
mod labels;
#[cfg(all(feature = "enabled", feature = "overlay"))]
mod overlay;
#[cfg(all(not(feature = "enabled"), feature = "overlay"))]
mod overlay_compiled_out;
#[cfg(feature = "enabled")]
mod patterns;
#[cfg(feature = "enabled")]
mod pipelines;
#[cfg(feature = "enabled")]
mod renderdoc;
#[cfg(feature = "enabled")]
mod statistics;
mod support;
#[cfg(feature = "enabled")]
mod ultrasound;
mod validated;
#[allow(dead_code, unused_imports, reason = "the examples use the rest")]
#[path = "../../examples/common/vulkan/mod.rs"]
mod vulkan;
#[cfg(feature = "enabled")]
mod window;
