//! One page that holds all that it needs. Its template, styles and scripts are in the folder `templates`.
//!
//! A recording is read twice. The first reading gives the report and a `survey`. With the rows and the
//! listed frames known, the second gives the `samples` for ranges, and the `timelines`. Each part has
//! a limit in bytes, and the samples get what is left of 5 MB.

mod assets;
mod bars;
mod clocks;
mod figures;
mod fitting;
mod graph;
mod heading;
mod kernels;
mod layout;
mod ledger;
mod roofline;
mod row_details;
mod rows;
mod samples;
mod sentence;
mod summary;
mod survey;
mod tiles;
mod timelines;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use ash_profiler::{ExperimentReport, Report};
use ash_profiler_core::model::{FrameEnd, Record};
use ash_profiler_core::report::text::{
    EXPERIMENT_COLUMNS, conclusion, heap_phrase, memory_headline, percent, printable, variant_cells,
};
use ash_profiler_core::report::units::{ShortBytes, ShortTime};
use askama::Template;
use indexmap::IndexSet;
use serde::Serialize;

pub use self::assets::BASE_STYLE;
use self::assets::{STYLE, script};
use self::clocks::EarlierWork;
use self::fitting::{bytes_of, short};
use self::graph::GraphData;
use self::heading::Heading;
use self::kernels::Kernels;
use self::row_details::ShaderText;
use self::rows::{Table, kinds};
use self::samples::{SampleData, Samples};
use self::sentence::capitalized;
pub use self::sentence::{Sentence, marked};
use self::summary::{Summary, VerdictWords, verdict_words};
use self::survey::{FrameTimes, Survey};
use self::tiles::{Tile, tiles};
use self::timelines::{TimelineData, Timelines};
use super::words::cannot_write;
use crate::input::{Playback, Source};

const MOST_BYTES: usize = 4_900_000;
/// What the timelines leave for the markup, the script, the kernels and the samples.
const RESERVED_BYTES: usize = 1_400_000;

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    report: &'a Report,
    heading: &'a Heading,
    summary: Summary<'a>,
    kernels: Kernels<'a>,
    data: &'a Data<'a>,
}

impl Page<'_> {
    const MOST_EXPERIMENTS: usize = 32;

    fn conclusion(experiment: &ExperimentReport) -> Sentence {
        let mut experiment = experiment.clone();
        (experiment.variants.iter_mut()).for_each(|it| it.name = marked(&it.name));
        Sentence(conclusion(&experiment))
    }
}

/// What the script draws. `templates/scripts/types.js` has the same. Times are in nanoseconds.
#[derive(Serialize)]
struct Data<'a> {
    /// `frame` or `step`.
    noun: &'static str,
    /// For the commands that the page suggests.
    frame_end: Option<&'static str>,
    /// `--every` has timed only some frames on the GPU.
    is_sampled: bool,
    tiles: Vec<Tile>,
    verdicts: BTreeMap<&'static str, VerdictWords>,
    /// The first has the sections of all frames.
    tables: Vec<Table<'a>>,
    shaders: Vec<ShaderText>,
    /// For each baseline, the first frame after it.
    baselines: Vec<u64>,
    /// A frame with the median interval, and that.
    typical: Option<(u64, u64)>,
    graph: Option<GraphData>,
    timelines: TimelineData,
    samples: Option<SampleData<'a>>,
}

pub fn write(source: Source, file: &Path, out: &Path) -> Result<()> {
    let (report, survey, mut playback) = match source {
        Source::Saved(report) => (*report, Survey::default(), None),
        Source::Recording(mut playback) => {
            let (report, survey) = Survey::take(&mut playback)?;
            (report, survey, Some(*playback))
        }
    };
    let heading = Heading::new(&report, playback.as_ref(), file);
    let mut data = Data::new(&report, playback.as_mut());
    if let Some(playback) = playback.filter(|_| !survey.frames.is_empty()) {
        let samples = data.add_frames(&report, &survey, playback)?;
        let taken = data.render(&report, &heading)?.len();
        data.samples = Some(samples.finish(MOST_BYTES.saturating_sub(taken)));
    }
    fs::write(out, data.render(&report, &heading)?).with_context(|| cannot_write(out))
}

impl<'a> Data<'a> {
    fn new(report: &'a Report, playback: Option<&mut Playback>) -> Self {
        let frame_end = playback.as_ref().and_then(|it| it.choice.ends.frame_end);
        let [of_sections, of_single_shots] =
            (playback.map(|it| it.collector.distributions())).unwrap_or_default();
        let mut tables = vec![Table::of_sections(report, &of_sections)];
        tables.extend(
            (kinds(report).enumerate()).map(|(index, kind)| Table::of_kind(report, index, kind)),
        );
        tables.push(Table::of_single_shots(report, &of_single_shots));
        let mut shaders = IndexSet::new();
        (tables.iter_mut()).for_each(|table| table.name_shaders(&mut shaders));
        Self {
            noun: report.frame.noun(),
            is_sampled: report.frame.timed.is_some(),
            frame_end: frame_end.map(FrameEnd::name),
            tiles: tiles(report),
            verdicts: verdict_words(report),
            tables,
            shaders: shaders.iter().map(|it| ShaderText::new(it)).collect(),
            baselines: Vec::new(),
            typical: None,
            graph: None,
            timelines: TimelineData::default(),
            samples: None,
        }
    }

    /// Reads the recording again.
    fn add_frames(
        &mut self,
        report: &Report,
        survey: &Survey,
        playback: Playback,
    ) -> Result<Samples<'a>> {
        let (setup, rows) = (playback.collector.setup().clone(), &self.tables[0].rows);
        let mut earlier = EarlierWork::default();
        let (mut samples, mut timelines) = (
            Samples::new(rows, survey, self.is_sampled),
            Timelines::plan(report, survey),
        );
        // The file may have grown since.
        let numbers = survey.first..=survey.frames.last().map_or(0, |it| it.number);
        playback
            .rewind()?
            .play_with_collector(|record, collector| {
                if let Record::Frame(frame) = record
                    && numbers.contains(&frame.number)
                {
                    let (latest, of_calls) =
                        (collector.latest_frame(), samples.rows_of(&frame.calls));
                    samples.add(frame, latest, &of_calls, survey);
                    let context = layout::Context {
                        report,
                        survey,
                        queues: &setup.queues,
                        rows,
                        earlier: &earlier,
                    };
                    timelines.add(frame.number, || {
                        layout::lay_out(frame, FrameTimes::of(frame, latest), &of_calls, context)
                    });
                    earlier.add(frame);
                }
                Ok(())
            })?;
        samples.write_details(&mut self.tables[0].rows);
        self.graph = survey.graph.finish(&capitalized(self.noun), &setup.queues);
        self.baselines.clone_from(&survey.baselines);
        let room = (MOST_BYTES - RESERVED_BYTES).saturating_sub(bytes_of(self));
        (self.typical, self.timelines) = (timelines.typical, timelines.finish(room));
        Ok(samples)
    }

    /// The kinds of steps say more than all steps together.
    fn tables_in_order(&self) -> Vec<&Table<'a>> {
        let mut tables = Vec::from_iter(self.tables.iter().filter(|it| !it.rows.is_empty()));
        tables.sort_by_key(|table| !table.id.starts_with("kind"));
        tables
    }

    fn render(&'a self, report: &'a Report, heading: &'a Heading) -> Result<String> {
        let summary = Summary::new(report, &self.tables[0]);
        Ok(Page {
            report,
            heading,
            summary,
            kernels: Kernels::new(report)?,
            data: self,
        }
        .render()?)
    }
}
