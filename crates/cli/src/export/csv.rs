//! A table with a row for each call.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Seek;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use ash_profiler::LossCause;
use ash_profiler_core::model::facts::{MAX_FACT_NAMES, key_among};
use ash_profiler_core::model::{
    CallKind, Calls, FactsByCall, FrameEnd, Record, Setup, Subject, sides_text,
};
use csv::{QuoteStyle, ReaderBuilder, Writer, WriterBuilder};
use serde::Serialize;

use super::words::cannot_write;
use crate::input::Playback;
use crate::tree::path_text;

const COLUMNS: [&str; 11] = [
    "frame",
    "path",
    "name",
    "depth",
    "thread",
    "queue",
    "cpu_start_ns",
    "cpu_ns",
    "gpu_start_ns",
    "gpu_ns",
    "lost",
];
/// Only the layer's recordings have these.
const OF_SUBJECTS: [&str; 9] = [
    "hash",
    "size",
    "layers",
    "samples",
    "shape",
    "local_size",
    "shared_bytes",
    "constants",
    "push_constants",
];

pub fn write(mut playback: Playback, out: &Path) -> Result<()> {
    let failed = || cannot_write(out);
    // Without quotes, a spreadsheet that splits at semicolons would find a formula in `a;=A1`.
    let mut builder = WriterBuilder::new();
    builder
        .quote_style(QuoteStyle::NonNumeric)
        .has_headers(false)
        .flexible(true);
    let mut table = builder.from_path(out).with_context(failed)?;
    // The columns of facts are known only at the end, so the rows wait in a file of their own.
    let rows = tempfile::tempfile().context("cannot create a temporary file")?;
    let (mut rows, mut fact_names) = (builder.from_writer(rows), Vec::new());

    let mut setup = Arc::default();
    let report = playback.play(|record| {
        let (frame, calls) = match record {
            Record::Frame(frame) => (Some(frame.number), &frame.calls),
            Record::SingleShot(calls) => (None, &**calls),
            Record::Setup(new) => {
                setup = new.clone();
                return Ok(());
            }
            _ => return Ok(()),
        };
        write_calls(&mut rows, &mut fact_names, frame, calls, &setup).with_context(failed)
    })?;
    let more = OF_SUBJECTS.into_iter().filter(|_| has_subjects(&setup));
    let columns = Vec::from_iter(COLUMNS.into_iter().chain(more));
    write_table(&mut table, &columns, &fact_names, &report.tags, rows).with_context(failed)
}

/// Writes the titles, and each row with empty cells for the facts that came after it. The tags are
/// in every row, so that the tables of several runs can be put together.
fn write_table(
    table: &mut Writer<File>,
    columns: &[&str],
    fact_names: &[String],
    tags: &BTreeMap<String, String>,
    rows: Writer<File>,
) -> Result<()> {
    let of_tags = Vec::from_iter(tags.keys().map(|key| format!("tag:{key}")));
    let taken = Vec::from_iter(
        columns
            .iter()
            .copied()
            .chain(of_tags.iter().map(String::as_str)),
    );
    let title = |name: &String| as_text(&key_among(name, &taken)).into_owned();
    let titles = columns.iter().map(|&it| it.to_owned());
    table.write_record(
        titles
            .chain(fact_names.iter().map(title))
            .chain(of_tags.iter().cloned()),
    )?;
    let values = Vec::from_iter(tags.values().map(|value| as_text(value)));
    let mut rows = rows.into_inner()?;
    rows.rewind()?;
    let mut rows = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .from_reader(rows);
    for row in rows.byte_records() {
        let row = row?;
        let cells = row.iter().chain(std::iter::repeat(&b""[..]));
        let cells = cells.take(columns.len() + fact_names.len());
        table.write_record(cells.chain(values.iter().map(|value| value.as_bytes())))?;
    }
    Ok(table.flush()?)
}

fn write_calls(
    table: &mut Writer<File>,
    fact_names: &mut Vec<String>,
    frame: Option<u64>,
    calls: &Calls,
    setup: &Setup,
) -> csv::Result<()> {
    let facts = FactsByCall::new(calls);
    let all = calls.list.iter().enumerate();
    for (index, call) in all.filter(|(_, call)| call.kind != CallKind::Context) {
        let ancestors =
            std::iter::successors(Some(call), |call| calls.list.get(call.parent as usize));
        let mut path: Vec<_> = ancestors.map(|call| calls.name(call)).collect();
        path.reverse();
        let queue = setup.queues.get(usize::from(call.queue));
        let on_gpu = calls
            .queue_times(call.queue)
            .filter(|_| call.gpu.get().is_some());
        table.serialize((
            frame,
            as_text(&path_text(&path)),
            as_text(calls.name(call)),
            path.len(),
            as_text(&calls.threads[call.thread as usize].label()),
            queue.map(|name| as_text(name)),
            call.cpu.get().map(|_| call.cpu_begin),
            call.cpu.get(),
            on_gpu.map(|times| times.placement.place(call.gpu_begin)),
            call.gpu.get(),
            call.lost.map(LossCause::name),
            Vec::from_iter(has_subjects(setup).then(|| subject_cells(calls.subject(index)))),
            fact_cells(facts.of(index), fact_names),
        ))?;
    }
    Ok(())
}

fn has_subjects(setup: &Setup) -> bool {
    setup.frame_end != FrameEnd::Call
}

/// A hash keeps its `#`, or `12e345` would be read as a number.
fn subject_cells(subject: Option<&Subject>) -> impl Serialize {
    let pass = subject.and_then(|it| it.pass.as_ref());
    let kernel = subject.and_then(Subject::kernel);
    let listed = |words: Vec<String>| as_text(&words.join(" ")).into_owned();
    let pushed = |subject: &Subject| {
        let constants = subject.push_constants.iter();
        listed(
            constants
                .map(|&it| subject.push_constant_text(it))
                .collect(),
        )
    };
    (
        subject.and_then(|it| Some(format!("#{}", it.hash.as_ref()?))),
        pass.and_then(|it| Some(sides_text(&it.size?))),
        pass.and_then(|it| it.layers),
        pass.and_then(|it| it.samples),
        subject.and_then(|it| Some(sides_text(&it.groups?))),
        kernel.and_then(|it| Some(sides_text(&it.local_size?))),
        kernel.and_then(|it| it.shared_bytes),
        kernel.map(|it| listed(it.constants.iter().map(ToString::to_string).collect())),
        subject.map(pushed),
    )
}

/// A cell for each of the `columns`, to which it first adds the names that are new.
fn fact_cells(facts: &[(&str, u64)], columns: &mut Vec<String>) -> Vec<Option<u64>> {
    for &(name, _) in facts {
        if columns.len() < MAX_FACT_NAMES && !columns.iter().any(|known| known == name) {
            columns.push(name.to_owned());
        }
    }
    let cell = |column: &String| Some(facts.iter().find(|(name, _)| name == column)?.1);
    columns.iter().map(cell).collect()
}

/// Puts an apostrophe before what a spreadsheet would run as a formula, and before an apostrophe, so
/// that a script gets every name back by taking one off.
fn as_text(name: &str) -> Cow<'_, str> {
    let signs = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    let start = name.trim_start_matches(|first: char| first.is_whitespace() || first.is_control());
    if start.starts_with(signs) || name.starts_with(['\'', '\t', '\r', '\n']) {
        format!("'{name}").into()
    } else {
        name.into()
    }
}
