//! One page that holds all that it needs. Its template, style and script are in the folder `templates`.
//!
//! Each part has a limit in bytes, so that the page of any run stays under 5 MB.

mod fitting;
mod frame_times;
mod graph;
mod rows;
mod summary;
mod timelines;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use ash_profiler::Report;
use ash_profiler_core::model::Record;
use ash_profiler_core::report::FEW_STEPS;
use ash_profiler_core::report::text::{
    EXPERIMENT_COLUMNS, conclusion, describe_kind, heap_phrase, memory_headline, printable,
    variant_cells,
};
use ash_profiler_core::report::units::{ShortBytes, ShortTime};
use askama::Template;
use serde::Serialize;

use self::frame_times::FrameTimes;
use self::graph::{Graph, GraphData};
use self::rows::Rows;
use self::summary::{Heading, Summary, Titles, capitalized};
use self::timelines::{TimelineData, Timelines};
use super::words::cannot_write;
use crate::input::{Playback, Source};

const STYLE: &str = include_str!("../../../templates/style.css");
const SCRIPT: &str = concat!(
    include_str!("../../../templates/common.js"),
    include_str!("../../../templates/distribution.js"),
    include_str!("../../../templates/graph.js"),
    include_str!("../../../templates/timeline.js"),
    include_str!("../../../templates/tree.js"),
    include_str!("../../../templates/main.js"),
);

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    report: &'a Report,
    heading: Heading,
    titles: Titles,
    summary: Summary,
    data: Data<'a>,
}

impl Page<'_> {
    const MOST_EXPERIMENTS: usize = 32;
    const MOST_KINDS: usize = 6;
}

/// What the script draws. Times are in nanoseconds.
#[derive(Serialize)]
struct Data<'a> {
    /// `frame` or `step`.
    noun: &'static str,
    sections: Rows<'a>,
    /// The kinds of steps that take the most time, each with its title.
    kinds: Vec<(String, Rows<'a>)>,
    single_shots: Rows<'a>,
    graph: Option<GraphData>,
    timelines: TimelineData,
}

pub fn write(source: Source, file: &Path, out: &Path) -> Result<()> {
    let (report, frames, mut playback) = match source {
        Source::Saved(report) => (*report, SingleFrames::default(), None),
        Source::Recording(mut playback) => {
            let (report, frames) = SingleFrames::play(&mut playback)?;
            (report, frames, Some(playback))
        }
    };
    let heading = Heading::new(&report, playback.as_deref(), file);
    let collector = playback.as_mut().map(|playback| &mut playback.collector);
    let (setup, [of_sections, of_single_shots]) = collector
        .map(|collector| (collector.setup().clone(), collector.distributions()))
        .unwrap_or_default();
    let noun = report.frame.noun();
    let kinds = report
        .step_kinds
        .iter()
        .filter(|_| report.frames >= FEW_STEPS)
        .take(Page::MOST_KINDS);
    let kinds = kinds.map(|kind| {
        (
            capitalized(&describe_kind(kind)),
            Rows::of_kind(&report, kind),
        )
    });
    let page = Page {
        report: &report,
        heading,
        titles: Titles::new(&report.frame),
        summary: Summary::new(&report),
        data: Data {
            noun,
            kinds: kinds.collect(),
            sections: Rows::of_sections(&report, &of_sections),
            single_shots: Rows::of_single_shots(&report, &of_single_shots),
            graph: frames.graph.finish(&capitalized(noun), &setup.queues),
            timelines: frames.timelines.finish(&setup.queues),
        },
    };
    fs::write(out, page.render()?).with_context(|| cannot_write(out))
}

/// What the page keeps of single frames. Like the report, it starts afresh at a reset.
#[derive(Default)]
struct SingleFrames {
    first: u64,
    graph: Graph,
    timelines: Timelines,
}

impl SingleFrames {
    fn play(playback: &mut Playback) -> Result<(Report, Self)> {
        let mut frames = Self::default();
        let report = playback.play(|record| {
            match record {
                Record::Frame(frame) if frame.number >= frames.first => {
                    let times = FrameTimes::of(frame);
                    frames.graph.add(frame, times);
                    frames.timelines.add(frame, times);
                }
                &Record::Reset { first_frame } => {
                    frames = Self::default();
                    frames.first = first_frame;
                }
                _ => {}
            }
            Ok(())
        })?;
        Ok((report, frames))
    }
}
