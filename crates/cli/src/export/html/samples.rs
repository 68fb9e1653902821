//! The second reading of a recording: each frame's samples go to the ledger's columns.

use std::collections::{BTreeMap, HashMap};

use ash_profiler::SectionKind;
use ash_profiler_core::analysis::{FrameFigure, LatestFrame};
use ash_profiler_core::model::facts::unit_of;
use ash_profiler_core::model::{CPU_ONLY, CallKind, Calls, FrameRecord, NO_PARENT, nanos};
use serde::Serialize;

use super::fitting::{bytes_of, short};
use super::ledger::{Ledger, LedgerData};
use super::row_details::CallTally;
use super::rows::Row;
use super::survey::Survey;

/// Further threads of a range go unnamed.
const MOST_THREADS: usize = 1000;

/// What the script calls a figure of whole frames.
pub fn key(figure: FrameFigure) -> String {
    format!("{figure:?}")
}

/// A row's parent, name, queue and kind.
type RowKey<'a> = (Option<usize>, &'a str, Option<usize>, SectionKind);

pub struct Samples<'a> {
    ledger: Ledger,
    index: HashMap<RowKey<'a>, usize>,
    rows: Vec<Option<RowColumns<'a>>>,
    /// Only rows with several calls in a frame need their times tallied.
    tallies: Vec<(bool, CallTally)>,
    figures: HashMap<FrameFigure, usize>,
    threads: BTreeMap<u32, String>,
    events: EventColumns,
    latest_end: u64,
    is_sampled: bool,
}

#[derive(Serialize)]
struct RowColumns<'a> {
    calls: usize,
    cpu: usize,
    gpu: usize,
    /// It is the same column if the row has no children.
    gpu_self: usize,
    /// Each with its name and unit.
    facts: Vec<(&'a str, &'static str, usize)>,
}

#[derive(Serialize)]
struct EventColumns {
    compiles: usize,
    compile_time: usize,
    allocations: usize,
    allocation_time: usize,
}

#[derive(Serialize)]
pub struct SampleData<'a> {
    ledger: Option<LedgerData>,
    /// For each row of the table of sections.
    rows: Vec<Option<RowColumns<'a>>>,
    figures: BTreeMap<String, usize>,
    /// Each one's name, and the column of its work.
    threads: Vec<(String, usize)>,
    events: EventColumns,
}

impl<'a> Samples<'a> {
    pub fn new(rows: &[Row<'a>], survey: &Survey, is_sampled: bool) -> Self {
        let mut ledger = Ledger::new(survey.baselines.clone());
        let mut columns = |row: &Row<'a>| {
            let (section, gpu) = (row.section?, ledger.add_column(true));
            let is_leaf = section.gpu_self == section.gpu.map(|it| it.mean);
            let facts = section.facts.keys();
            Some(RowColumns {
                facts: Vec::from_iter(
                    facts.map(|name| (&**name, unit_of(name), ledger.add_column(false))),
                ),
                calls: ledger.add_column(false),
                cpu: ledger.add_column(true),
                gpu,
                gpu_self: if is_leaf && section.children.is_empty() {
                    gpu
                } else {
                    ledger.add_column(false)
                },
            })
        };
        let columns = rows.iter().map(&mut columns).collect();
        let index = (rows.iter().enumerate()).filter_map(|(index, row)| {
            Some(((row.parent, row.name, row.queue, row.section?.kind), index))
        });
        let tally = |row: &Row<'_>| {
            (
                row.section.is_some_and(|it| it.calls > 1.0),
                CallTally::default(),
            )
        };
        let [compiles, compile_time, allocations, allocation_time] =
            [false; 4].map(|it| ledger.add_column(it));
        Self {
            ledger,
            index: index.collect(),
            rows: columns,
            tallies: rows.iter().map(tally).collect(),
            figures: HashMap::new(),
            threads: BTreeMap::new(),
            events: EventColumns {
                compiles,
                compile_time,
                allocations,
                allocation_time,
            },
            latest_end: 0,
            is_sampled,
        }
    }

    /// For each call, the index of its row, if the page has that.
    pub fn rows_of(&self, calls: &Calls) -> Vec<Option<usize>> {
        let mut rows = Vec::<Option<usize>>::with_capacity(calls.list.len());
        for call in &calls.list {
            let (queue, kind) = match (call.queue, call.kind) {
                (CPU_ONLY, CallKind::Wait) => (None, SectionKind::Wait),
                (CPU_ONLY, _) => (None, SectionKind::Cpu),
                (queue, _) => (Some(usize::from(queue)), SectionKind::Gpu),
            };
            let parent = rows.get(call.parent as usize).copied().flatten();
            let has_place = parent.is_some() || call.parent == NO_PARENT;
            let key = has_place.then(|| (parent, calls.name(call), queue, kind));
            rows.push(key.and_then(|key| self.index.get(&key).copied()));
        }
        rows
    }

    /// `rows` are those of its calls.
    pub fn add(
        &mut self,
        frame: &FrameRecord,
        latest: LatestFrame<'_>,
        rows: &[Option<usize>],
        survey: &Survey,
    ) {
        self.ledger.add_frame(frame.number);
        self.add_figures(frame, latest);
        self.add_events(frame, survey);
        for sample in latest.rows() {
            let Some(columns) = rows[sample.first_call].and_then(|row| self.rows[row].as_ref())
            else {
                continue;
            };
            let times = [
                (columns.calls, Some(sample.calls.into())),
                (columns.cpu, sample.cpu),
                (columns.gpu, sample.gpu),
                (
                    columns.gpu_self,
                    sample.gpu_self.filter(|_| columns.gpu_self != columns.gpu),
                ),
            ];
            let facts =
                (columns.facts.iter()).map(|&(name, _, column)| (column, sample.fact(name)));
            for (column, value) in times.into_iter().chain(facts) {
                (value.into_iter()).for_each(|value| self.ledger.add(column, frame.number, value));
            }
        }
        self.add_calls(&frame.calls, rows);
    }

    fn add_figures(&mut self, frame: &FrameRecord, latest: LatestFrame<'_>) {
        for (thread, _) in frame
            .usage
            .iter()
            .flat_map(|usage| usage.threads.iter().flatten())
        {
            if self.threads.len() < MOST_THREADS {
                self.threads.insert(thread.id, thread.label());
            }
        }
        latest.figures(|figure, value| {
            let is_needed = match figure {
                FrameFigure::ThreadWork(id) => self.threads.contains_key(&id),
                // The layer has measured what these would tell.
                FrameFigure::Recording | FrameFigure::QueueWork(_) => frame.usage.is_none(),
                FrameFigure::TimedInterval => self.is_sampled,
                _ => true,
            };
            if is_needed {
                let column =
                    *(self.figures.entry(figure)).or_insert_with(|| self.ledger.add_column(true));
                self.ledger.add(column, frame.number, value);
            }
        });
    }

    /// An event goes with the first frame that ends after it.
    fn add_events(&mut self, frame: &FrameRecord, survey: &Survey) {
        let time = self.latest_end..frame.end;
        self.latest_end = self.latest_end.max(frame.end);
        let columns = &self.events;
        for compile in survey.compiles_ending_in(time) {
            let pipelines = compile.pipelines.saturating_sub(compile.declined);
            let length = compile.time.end.saturating_sub(compile.time.start);
            self.ledger.add(columns.compiles, frame.number, pipelines);
            self.ledger.add(columns.compile_time, frame.number, length);
        }
        if let Some(all) = (frame.usage.as_ref().map(|it| it.allocations)).filter(|it| it.count > 0)
        {
            self.ledger
                .add(columns.allocations, frame.number, all.count);
            self.ledger
                .add(columns.allocation_time, frame.number, nanos(all.time));
        }
    }

    fn add_calls(&mut self, calls: &Calls, rows: &[Option<usize>]) {
        for (index, row) in rows.iter().enumerate() {
            if let Some((true, tally)) = row.map(|row| &mut self.tallies[row]) {
                tally.add_times(calls, index);
            }
        }
        for (index, subject) in calls
            .subjects
            .iter()
            .filter(|(_, it)| it.kernel().is_some())
        {
            let index = *index as usize;
            if let Some((row, time)) = rows[index].zip(calls.list[index].gpu.get()) {
                self.tallies[row].1.add_shape(subject, time);
            }
        }
    }

    /// Gives the rows their shapes and the medians of their calls.
    pub fn write_details(&mut self, rows: &mut [Row<'_>]) {
        const SHAPE_BYTES: usize = 150_000;
        let mut bytes = 0;
        for (row, (_, tally)) in rows.iter_mut().zip(self.tallies.drain(..)) {
            tally.write(&mut row.details);
            bytes += bytes_of(&row.details.shapes);
            if bytes > SHAPE_BYTES {
                row.details.shapes.clear();
            }
        }
    }

    pub fn finish(self, most_bytes: usize) -> SampleData<'a> {
        let threads = self.threads.iter().filter_map(|(&id, name)| {
            Some((
                short(name),
                *self.figures.get(&FrameFigure::ThreadWork(id))?,
            ))
        });
        let mut data = SampleData {
            ledger: None,
            threads: threads.collect(),
            figures: (self.figures.iter())
                .map(|(&figure, &column)| (key(figure), column))
                .collect(),
            rows: self.rows,
            events: self.events,
        };
        data.ledger = Some(
            self.ledger
                .finish(most_bytes.saturating_sub(bytes_of(&data))),
        );
        data
    }
}
