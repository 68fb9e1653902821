//! `ash-profiler run` and its layer. Most tests are their own program: see [`support::program`].
#![cfg(target_os = "linux")]

mod buffers;
mod commands;
mod counting;
mod demand;
mod devices;
mod drivers;
mod endings;
mod every;
mod family;
mod files;
mod frames;
mod harm;
mod manual;
mod memory;
mod pipelines;
mod process;
mod programs;
mod queues;
mod shaders;
mod statistics;
mod support;
mod tags;
mod top;
mod tree;
mod work;

use testkit::{fake, real};
