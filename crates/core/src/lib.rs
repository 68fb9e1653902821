//! The part of [ash-profiler](https://docs.rs/ash-profiler) that needs no Vulkan.
//!
//! ```text
//! the library ----------+
//!                       +-> records (model) -> collector (analysis) -> report
//! activity -> framing --+                   -> sink, and a recording, which gives the same records again
//! ```
//!
//! Use `ash-profiler`, which re-exports the types that are stable. All else here is for that
//! library, its layer and its command, and may change in any release.
#![forbid(unsafe_code)]

#[cfg(feature = "recording")]
#[allow(missing_docs, reason = "none of it is public API")]
pub mod activity;
#[allow(missing_docs, reason = "none of it is public API")]
pub mod analysis;
#[allow(missing_docs, reason = "none of it is public API")]
pub mod clock;
#[cfg(feature = "recording")]
#[allow(missing_docs, reason = "none of it is public API")]
pub mod framing;
#[allow(missing_docs, reason = "none of it is public API")]
pub mod lock;
#[allow(missing_docs, reason = "none of it is public API")]
pub mod mailbox;
pub mod model;
#[allow(missing_docs, reason = "none of it is public API")]
pub mod quirks;
#[cfg(feature = "recording")]
pub mod recording;
pub mod report;
pub mod results;
pub mod settings;
pub mod sink;
#[cfg(feature = "spirv")]
#[allow(missing_docs, reason = "none of it is public API")]
pub mod spirv;
