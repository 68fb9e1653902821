//! A counted kernel's source, with each line's share of its work. Without lines, its loops and blocks.

use std::collections::{BTreeMap, BTreeSet};

use ash_profiler_core::report::text::{
    Role, Row, Table, Text, kernel_cells, kernel_work, percent, printable, with_prefix,
};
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

pub fn write(out: &mut Text, kernel: &KernelReport) {
    write!(out, "\n\n");
    out.push(
        Role::Title,
        format_args!("one call of {}", safe(&kernel.name)),
    );
    write!(out, "\n  {}", kernel_work(kernel));
    if kernel.time.is_some() {
        let [time, flops, of_arithmetic, bytes, of_memory, _] = kernel_cells(kernel);
        let of_peak = |share| {
            kernel
                .memory_share
                .map_or(String::new(), |_| format!(" ({share} of the peak)"))
        };
        let [of_arithmetic, of_memory] = [of_arithmetic, of_memory].map(of_peak);
        write!(
            out,
            "\n  {time}: {flops} GFLOP/s{of_arithmetic}, {bytes} GB/s{of_memory}"
        );
    }
    if let Some(advice) = kernel.advice() {
        write!(out, "\n  {advice}");
    }

    let mut files = Vec::from_iter(kernel.lines.chunk_by(|one, other| one.file == other.file));
    let instructions = |lines: &[LineReport]| sum(lines.iter().map(|it| it.instructions));
    files.sort_by_key(|lines| std::cmp::Reverse(instructions(lines)));
    for lines in files {
        write_file(out, kernel, lines);
    }
    let rest = kernel
        .instructions
        .saturating_sub(instructions(&kernel.lines));
    let note = if kernel.lines.is_empty() {
        write_loops_and_blocks(out, kernel);
        format!("Its code has no lines. Compile it with {SWITCHES}.")
    } else if kernel.source.is_empty() {
        "Its code has lines, but no source. `-g` for glslang and glslc embeds that, as do `-g2` for slangc and `-Zi` for DXC.".into()
    } else if rest as f64 >= LEAST_HOT_SHARE * kernel.instructions as f64 {
        format!(
            "{} of its instructions have no line.",
            share(rest, kernel.instructions)
        )
    } else {
        return;
    };
    out.push(
        Role::Faint,
        format_args!("\n{}", textwrap::fill(&note, 100)),
    );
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
    with_prefix((trips * 10.0).round() / 10.0, "")
}

fn write_file(out: &mut Text, kernel: &KernelReport, lines: &[LineReport]) {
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

    let is_hot = |parts: &[u64; 3]| {
        (parts.iter().zip(wholes))
            .any(|(&part, whole)| part as f64 > LEAST_HOT_SHARE * whole as f64)
    };
    let is_short = text.len().max(lines.len()) <= WHOLE_FILE;
    let mut shown = BTreeSet::new();
    for (&number, _) in lines.iter().filter(|it| is_short || is_hot(it.1)) {
        let around = number.saturating_sub(AROUND)..=number.saturating_add(AROUND);
        shown.extend(text.range(around).map(|it| *it.0).chain([number]));
    }
    shown.extend(text.keys().filter(|_| is_short));
    if !lines.values().any(is_hot) {
        return;
    }

    let columns = ["instructions", "flops", "bytes", "trips"];
    let mut table = Table::new("line", columns.map(|title| (title, 0)));
    table.titles.remark = safe(name);
    let mut before = None;
    for number in shown {
        if before.replace(number).is_some_and(|it| it + 1 < number) && !text.is_empty() {
            table.rows.push(Row::new("   …", [""; 4]));
        }
        let parts = lines.get(&number).copied().unwrap_or_default();
        let shares = parts
            .into_iter()
            .zip(wholes)
            .map(|(part, whole)| share(part, whole));
        let trips = loops.get(&Some(number)).map(|all| all.join(", "));
        let line = text.get(&number).map_or("", |it| it).replace('\t', "    ");
        table.rows.push(Row {
            remark: printable(&line, TEXT_WIDTH),
            role: if is_hot(&parts) {
                Role::Plain
            } else {
                Role::Faint
            },
            ..Row::new(
                format!("{number:>4}"),
                shares.chain([trips.unwrap_or_default()]),
            )
        });
    }
    table.fit_columns();
    table.write(out);
}

/// They are named as `spirv-dis --raw-id` names their labels.
fn write_loops_and_blocks(out: &mut Text, kernel: &KernelReport) {
    let row = |id: u32, instructions, last| {
        Row::new(
            format!("%{id}"),
            [share(instructions, kernel.instructions), last],
        )
    };
    let mut loops = Table::new("loop", [("instructions", 0), ("trips", 0)]);
    let hottest = kernel.loops.iter().take(MOST_LOOPS);
    loops
        .rows
        .extend(hottest.map(|it| row(it.id, it.instructions, trips(it.trips))));
    let mut blocks = Table::new("block", [("instructions", 0), ("runs", 0)]);
    let runs = |runs: u64| with_prefix(runs as f64, "");
    blocks.rows.extend(
        kernel
            .blocks
            .iter()
            .map(|it| row(it.id, it.instructions, runs(it.runs))),
    );
    for mut table in [loops, blocks].into_iter().filter(|it| !it.rows.is_empty()) {
        table.fit_columns();
        table.write(out);
    }
}
