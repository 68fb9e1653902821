//! The top of the page: which run this is.

use std::path::Path;

use ash_profiler::Report;
use ash_profiler_core::report::text::over_budget_lines;

use super::sentence::Sentence;
use crate::input::{CUT, Playback};

pub struct Heading {
    pub title: String,
    pub facts: Vec<String>,
    pub tags: Vec<(String, String)>,
    /// What the reader must know before any number.
    pub notices: Vec<Sentence>,
}

impl Heading {
    pub fn new(report: &Report, playback: Option<&Playback>, file: &Path) -> Self {
        let file = file.file_name().unwrap_or_default().to_string_lossy();
        let mut heading = Self {
            title: file.into_owned(),
            facts: vec![report.device.name.clone(), report.device.driver.clone()],
            tags: report.tags.clone().into_iter().collect(),
            notices: Vec::from_iter(
                over_budget_lines(report)
                    .map(|line| Sentence(format!("Over its memory budget: {line}"))),
            ),
        };
        if let Some(playback) = playback {
            let info = playback.reader.info();
            if !info.program.is_empty() {
                heading.title.clone_from(&info.program);
            }
            heading.facts.extend(playback.date());
            let cut = playback
                .reader
                .is_cut()
                .then(|| format!("The recording {CUT}"));
            heading.notices.extend(
                cut.into_iter()
                    .chain(playback.choice.remark())
                    .map(Sentence),
            );
        } else {
            let covers = if report.whole_run {
                "the whole run"
            } else {
                "the run's last frames"
            };
            heading.facts.push(format!(
                "A saved report of {covers}, without single {}s",
                report.frame.noun()
            ));
        }
        if !report.lost.is_empty() {
            let notice = "Not all was measured. The end of the page says what is missing, and why.";
            heading.notices.push(Sentence::new(notice));
        }
        heading.facts.retain(|fact| !fact.is_empty());
        heading
    }
}
