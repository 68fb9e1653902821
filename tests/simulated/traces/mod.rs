//! Trace files, read back by decoders that share nothing with the writers.

mod content;
mod files;
mod submits;
mod viewer;
