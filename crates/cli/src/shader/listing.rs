//! A counted kernel's source, with each line's share of its work. Without lines, its loops and blocks.

use std::collections::{BTreeMap, BTreeSet};

use ash_profiler_core::report::text::{percent, printable, with_prefix};
use ash_profiler_core::report::{KernelReport, LineReport};

use super::text::safe;

/// A longer file is cut down to its hot lines, and the few around each.
const WHOLE_FILE: usize = 80;
const LEAST_HOT_SHARE: f64 = 0.01;
const AROUND: u32 = 2;
const MOST_LOOPS: usize = 8;
const TEXT_WIDTH: usize = 160;
const SWITCHES: &str =
    "`-g` for glslang, glslc and slangc, `-Zi` for DXC, or the instance flag `Debug` for wgpu";

/// A table that the terminal and the page both show. Its texts are safe to print.
pub struct Listing {
    pub title: &'static str,
    pub columns: &'static [&'static str],
    pub file: String,
    pub lines: Vec<Line>,
}

#[derive(Default)]
pub struct Line {
    pub label: String,
    pub cells: Vec<String>,
    pub text: String,
    /// The largest of its shares.
    pub heat: f64,
    pub is_faint: bool,
}

pub fn listings(kernel: &KernelReport) -> Vec<Listing> {
    let mut files = Vec::from_iter(kernel.lines.chunk_by(|one, other| one.file == other.file));
    files.sort_by_key(|lines| std::cmp::Reverse(instructions(lines)));
    let mut listings = match files.is_empty() {
        true => loops_and_blocks(kernel).into(),
        false => Vec::from_iter(files.into_iter().map(|lines| of_file(kernel, lines))),
    };
    listings.retain(|listing| !listing.lines.is_empty());
    listings
}

/// What its listings lack.
pub fn note_on_lines(kernel: &KernelReport) -> Option<String> {
    let rest = kernel
        .instructions
        .saturating_sub(instructions(&kernel.lines));
    let note = if kernel.lines.is_empty() {
        format!("Its code has no lines. Compile it with {SWITCHES}.")
    } else if kernel.source.is_empty() {
        "Its code has lines, but no source. `-g` for glslang and glslc embeds that, as do `-g2` for slangc and `-Zi` for DXC.".into()
    } else if rest as f64 >= LEAST_HOT_SHARE * kernel.instructions as f64 {
        format!(
            "{} of its instructions have no line.",
            share(rest, kernel.instructions)
        )
    } else {
        return None;
    };
    Some(note)
}

fn instructions(lines: &[LineReport]) -> u64 {
    sum(lines.iter().map(|it| it.instructions))
}

fn sum(counts: impl IntoIterator<Item = u64>) -> u64 {
    counts.into_iter().fold(0, u64::saturating_add)
}

fn share(part: u64, whole: u64) -> String {
    match part {
        0 => String::new(),
        _ => percent(part as f64 / whole as f64),
    }
}

fn trips(trips: f64) -> String {
    match trips {
        ..99.95 => ((trips * 10.0).round() / 10.0).to_string(),
        _ => format!("{trips:.0}"),
    }
}

fn of_file(kernel: &KernelReport, lines: &[LineReport]) -> Listing {
    let (name, no_text) = (&lines[0].file, BTreeMap::new());
    let source = kernel.source.iter().find(|it| it.name == *name);
    let text = source.map_or(&no_text, |it| &it.lines);
    let wholes = [
        kernel.instructions,
        kernel.flops,
        sum([kernel.bytes_loaded, kernel.bytes_stored]),
    ];
    let parts = |it: &LineReport| {
        [
            it.instructions,
            it.flops,
            sum([it.bytes_loaded, it.bytes_stored]),
        ]
    };
    let lines = BTreeMap::from_iter(lines.iter().map(|it| (it.line, parts(it))));
    let mut loops = BTreeMap::<_, Vec<_>>::new();
    for it in kernel
        .loops
        .iter()
        .filter(|it| it.file.as_ref() == Some(name))
    {
        // The compiler may have made several of one, by unrolling or inlining.
        let all = loops.entry(it.line).or_default();
        if all.len() < 2 && !all.contains(&trips(it.trips)) {
            all.push(trips(it.trips));
        }
    }

    let heat = |parts: &[u64; 3]| {
        let shares = (parts.iter().zip(wholes)).map(|(&part, whole)| part as f64 / whole as f64);
        shares.fold(0.0, f64::max)
    };
    let is_hot = |parts: &[u64; 3]| heat(parts) > LEAST_HOT_SHARE;
    let is_short = text.len().max(lines.len()) <= WHOLE_FILE;
    let mut shown = BTreeSet::new();
    for (&number, _) in lines.iter().filter(|it| is_short || is_hot(it.1)) {
        let around = number.saturating_sub(AROUND)..=number.saturating_add(AROUND);
        shown.extend(text.range(around).map(|it| *it.0).chain([number]));
    }
    shown.extend(text.keys().filter(|_| is_short));
    if !lines.values().any(is_hot) {
        shown.clear();
    }

    let (mut listed, mut before) = (Vec::new(), None);
    for number in shown {
        if before.replace(number).is_some_and(|it| it + 1 < number) && !text.is_empty() {
            listed.push(Line {
                label: "   …".into(),
                cells: vec![String::new(); 4],
                ..Line::default()
            });
        }
        let parts = lines.get(&number).copied().unwrap_or_default();
        let shares = parts
            .into_iter()
            .zip(wholes)
            .map(|(part, whole)| share(part, whole));
        let trips = loops.get(&Some(number)).map(|all| all.join(", "));
        let line = text.get(&number).map_or("", |it| it).replace('\t', "    ");
        listed.push(Line {
            label: format!("{number:>4}"),
            cells: shares.chain([trips.unwrap_or_default()]).collect(),
            text: if line.is_empty() {
                line
            } else {
                printable(&line, TEXT_WIDTH)
            },
            heat: heat(&parts),
            is_faint: !is_hot(&parts),
        });
    }
    Listing {
        title: "line",
        columns: &["instructions", "flops", "bytes", "trips"],
        file: safe(name),
        lines: listed,
    }
}

/// They are named as `spirv-dis --raw-id` names their labels.
fn loops_and_blocks(kernel: &KernelReport) -> [Listing; 2] {
    let line = |id: u32, instructions, last| Line {
        label: format!("%{id}"),
        cells: vec![share(instructions, kernel.instructions), last],
        heat: instructions as f64 / kernel.instructions.max(1) as f64,
        ..Line::default()
    };
    let loops = kernel.loops.iter().take(MOST_LOOPS);
    let loops = loops.map(|it| line(it.id, it.instructions, trips(it.trips)));
    let blocks = kernel.blocks.iter();
    let blocks = blocks.map(|it| line(it.id, it.instructions, with_prefix(it.runs as f64, "")));
    let listing = |title, columns, lines| Listing {
        title,
        columns,
        file: String::new(),
        lines,
    };
    [
        listing("loop", &["instructions", "trips"], loops.collect()),
        listing("block", &["instructions", "runs"], blocks.collect()),
    ]
}
