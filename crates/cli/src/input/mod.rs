//! The file that a subcommand reads.

mod report_json;

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use ash_profiler::Report;

#[derive(clap::Args)]
pub struct Input {
    /// A report that was saved as JSON
    file: PathBuf,
}

impl Input {
    pub fn report(&self) -> Result<Report> {
        let report = || report_json::parse(&fs::read(&self.file)?);
        report().with_context(|| format!("cannot read {:?}", self.file))
    }
}
