//! `ash-profiler run` and its layer. Most tests are their own program: see [`support::program`].
#![cfg(target_os = "linux")]

mod buffers;
mod devices;
#[expect(dead_code, reason = "some is for the benchmark")]
mod fake;
mod family;
mod files;
mod frames;
mod manual;
mod process;
mod programs;
#[expect(dead_code, reason = "some is for the benchmark")]
mod real;
mod statistics;
mod support;
mod tree;
