//! A table with a row for each call.

use std::borrow::Cow;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use ash_profiler::LossCause;
use ash_profiler_core::model::{CallKind, Calls, Record, Setup};
use csv::{QuoteStyle, Writer, WriterBuilder};

use super::{cannot_write, play_chosen};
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

pub fn write(mut playback: Playback, out: &Path) -> Result<()> {
    let failed = || cannot_write(out);
    // Without quotes, a spreadsheet that splits at semicolons would find a formula in `a;=A1`.
    let mut builder = WriterBuilder::new();
    builder.quote_style(QuoteStyle::NonNumeric);
    let mut table = builder.from_path(out).with_context(failed)?;
    table.write_record(COLUMNS).with_context(failed)?;

    let mut setup = Arc::default();
    play_chosen(&mut playback, |record| {
        let (frame, calls) = match record {
            Record::Frame(frame) => (Some(frame.number), &frame.calls),
            Record::SingleShot(calls) => (None, &**calls),
            Record::Setup(new) => {
                setup = new.clone();
                return Ok(());
            }
            _ => return Ok(()),
        };
        write_calls(&mut table, frame, calls, &setup).with_context(failed)
    })?;
    table.flush().with_context(failed)
}

fn write_calls(
    table: &mut Writer<File>,
    frame: Option<u64>,
    calls: &Calls,
    setup: &Setup,
) -> csv::Result<()> {
    for call in calls
        .list
        .iter()
        .filter(|call| call.kind != CallKind::Context)
    {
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
            as_text(&super::thread_name(&calls.threads[call.thread as usize])),
            queue.map(|name| as_text(name)),
            call.cpu.get().map(|_| call.cpu_begin),
            call.cpu.get(),
            on_gpu.map(|times| times.placement.place(call.gpu_begin)),
            call.gpu.get(),
            call.lost.map(LossCause::name),
        ))?;
    }
    Ok(())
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
