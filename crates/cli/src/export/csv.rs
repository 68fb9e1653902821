//! A table with a row for each call.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};
use ash_profiler_core::model::facts::{MAX_FACT_NAMES, key_among};
use ash_profiler_core::model::{
    CallKind, Calls, FactsByCall, FrameEnd, Record, Setup, Subject, sides_text,
};
use indexmap::IndexSet;

use super::cells::Cells;
use super::words::cannot_write;
use crate::input::Playback;
use crate::tree::push_name;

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
const BYTES_PER_WRITE: usize = 256 << 10;
const SUBJECTS_KEPT: usize = 4096;

struct Table {
    file: File,
    /// What is not yet in the file.
    cells: Cells,
    has_subjects: bool,
    fact_names: IndexSet<String>,
    /// The tags are in every row, so that the tables of several runs can be put together.
    tags: Cells,
    setup: Arc<Setup>,
    /// By address, which stays theirs while they are held here.
    subjects: HashMap<*const Subject, (Arc<Subject>, Cells)>,
}

pub fn write(playback: Playback, out: &Path) -> Result<()> {
    let failed = || cannot_write(out);
    let (mut has_subjects, mut fact_names) = (false, IndexSet::new());
    let mut playback = playback.look_ahead(|record| {
        if let Record::Setup(setup) = record {
            has_subjects = setup.frame_end != FrameEnd::Call;
        }
        for name in calls_of(record)
            .into_iter()
            .flat_map(|it| it.1.facts.names())
        {
            if fact_names.len() < MAX_FACT_NAMES && !fact_names.contains(name) {
                fact_names.insert(name.to_owned());
            }
        }
    })?;
    let mut table = Table {
        file: File::create(out).with_context(failed)?,
        cells: Cells::default(),
        has_subjects,
        fact_names,
        tags: Cells::default(),
        setup: Arc::default(),
        subjects: HashMap::new(),
    };
    table.start(&playback.reader.info().tags);
    playback.play(|record| {
        if let Record::Setup(setup) = record {
            table.setup = setup.clone();
        }
        calls_of(record)
            .map_or(Ok(()), |(frame, calls)| table.add(frame, calls))
            .with_context(failed)
    })?;
    table.flush().with_context(failed)
}

fn calls_of(record: &Record) -> Option<(Option<u64>, &Calls)> {
    match record {
        Record::Frame(frame) => Some((Some(frame.number), &frame.calls)),
        Record::SingleShot(calls) => Some((None, calls)),
        _ => None,
    }
}

impl Table {
    fn start(&mut self, tags: &[(String, String)]) {
        let tags = std::collections::BTreeMap::from_iter(tags.iter().cloned());
        let of_tags = Vec::from_iter(tags.keys().map(|key| format!("tag:{key}")));
        let of_subjects = OF_SUBJECTS.into_iter().filter(|_| self.has_subjects);
        let mut taken = Vec::from_iter(COLUMNS.into_iter().chain(of_subjects));
        taken.iter().for_each(|title| self.cells.text(title));
        taken.extend(of_tags.iter().map(String::as_str));
        for name in &self.fact_names {
            self.cells.text(&key_among(name, &taken));
        }
        of_tags.iter().for_each(|title| self.cells.text(title));
        self.cells.end_row();
        tags.values().for_each(|value| self.tags.text(value));
    }

    fn add(&mut self, frame: Option<u64>, calls: &Calls) -> std::io::Result<()> {
        let facts = FactsByCall::new(calls);
        let threads = Vec::from_iter(calls.threads.iter().map(|it| it.label()));
        let mut subjects = calls.subjects.iter().peekable();
        let mut paths = Paths::default();
        for (index, call) in calls.list.iter().enumerate() {
            let name = calls.name(call);
            let (path, depth) = paths.add(call.parent, name);
            let subject = subjects.next_if(|it| it.0 as usize == index);
            if call.kind == CallKind::Context {
                continue;
            }
            let on_gpu = call.gpu.get().and(calls.queue_times(call.queue));
            let cells = &mut self.cells;
            cells.number(frame);
            cells.text(path);
            cells.text(name);
            cells.number(Some(depth));
            cells.text(&threads[call.thread as usize]);
            cells.optional_text(self.setup.queues.get(usize::from(call.queue)));
            cells.number(call.cpu.get().map(|_| call.cpu_begin));
            cells.number(call.cpu.get());
            cells.number(on_gpu.map(|times| times.placement.place(call.gpu_begin)));
            cells.number(call.gpu.get());
            cells.optional_text(call.lost.map(|cause| cause.name()));
            match subject {
                _ if !self.has_subjects => {}
                Some((_, subject)) => self.add_subject(subject),
                None => OF_SUBJECTS.iter().for_each(|_| self.cells.empty()),
            }
            let facts = facts.of(index);
            for column in &self.fact_names {
                let fact = facts.iter().find(|(name, _)| name == column);
                self.cells.number(fact.map(|&(_, count)| count));
            }
            self.cells.append(&self.tags);
            self.cells.end_row();
            if self.cells.bytes().len() > BYTES_PER_WRITE {
                self.flush()?;
            }
        }
        Ok(())
    }

    fn add_subject(&mut self, subject: &Arc<Subject>) {
        if self.subjects.len() > SUBJECTS_KEPT {
            self.subjects.clear();
        }
        let known = self.subjects.entry(Arc::as_ptr(subject));
        let (_, cells) = known.or_insert_with(|| (subject.clone(), cells_of(subject)));
        self.cells.append(cells);
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.file.write_all(self.cells.bytes())?;
        self.cells.clear();
        Ok(())
    }
}

/// The paths of a list's calls, each made from its parent's.
#[derive(Default)]
struct Paths {
    text: String,
    /// Each call's place in the text, and its depth.
    calls: Vec<(Range<usize>, u64)>,
}

impl Paths {
    /// Gives the path and the depth of the next call.
    fn add(&mut self, parent: u32, name: &str) -> (&str, u64) {
        let (start, mut depth) = (self.text.len(), 1);
        if let Some((above, depth_above)) = self.calls.get(parent as usize) {
            self.text.extend_from_within(above.clone());
            self.text.push('/');
            depth += depth_above;
        }
        push_name(&mut self.text, name);
        self.calls.push((start..self.text.len(), depth));
        (&self.text[start..], depth)
    }
}

fn cells_of(subject: &Subject) -> Cells {
    let (pass, kernel) = (subject.pass.as_ref(), subject.kernel());
    let constants = kernel.map(|it| Vec::from_iter(it.constants.iter().map(ToString::to_string)));
    let pushed = subject.push_constants.iter();
    let pushed = Vec::from_iter(pushed.map(|&it| subject.push_constant_text(it)));
    let mut cells = Cells::default();
    // A hash keeps its `#`, or `12e345` would be read as a number.
    cells.optional_text(subject.hash.as_ref().map(|hash| format!("#{hash}")));
    cells.optional_text(pass.and_then(|it| Some(sides_text(&it.size?))));
    cells.number(pass.and_then(|it| it.layers));
    cells.number(pass.and_then(|it| it.samples));
    cells.optional_text(subject.groups.map(|it| sides_text(&it)));
    cells.optional_text(kernel.and_then(|it| Some(sides_text(&it.local_size?))));
    cells.number(kernel.and_then(|it| it.shared_bytes));
    cells.optional_text(constants.map(|words| words.join(" ")));
    cells.text(&pushed.join(" "));
    cells
}
