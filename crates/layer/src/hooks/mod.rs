//! The functions that the loader and the program call.
//!
//! [`table`] and [`registry`] name a handler for each. A handler's `down` passes the call on.

mod addresses;
mod call;
mod commands;
mod copies;
mod counting;
mod creation;
mod executables;
mod features;
mod follow;
mod hook;
mod infos;
mod look_up;
mod memory;
mod objects;
mod passes;
mod pipelines;
mod queues;
mod registry;
mod table;
mod unknown;
mod waits;
mod windows;
mod work;

pub use look_up::{get_device_proc_addr, get_instance_proc_addr};
