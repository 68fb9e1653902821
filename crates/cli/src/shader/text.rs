//! Shaders as text.

use std::time::Duration;

use ash_profiler_core::model::{Shader, sides_text};
use ash_profiler_core::report::text::{
    Role, Row, Table, Text, about_with_cost, branches, printable,
};
use ash_profiler_core::report::units::{ShortBytes, ShortTime};

use super::kept::Kept;
use super::lines;
use super::usage::Usage;

const NAME_WIDTH: usize = 200;
const BOUND: &str =
    "≤ is the time of whole passes, which run other shaders too; `run --draws` times each draw.";
const PIPELINE: &str = "A pipeline's time counts for each of its stages.";

pub fn safe(text: &str) -> String {
    printable(text, NAME_WIDTH)
}

fn time(time: Option<Duration>, is_bound: bool) -> String {
    let sign = if is_bound { "≤ " } else { "" };
    time.map_or("-".to_owned(), |time| format!("{sign}{}", ShortTime(time)))
}

/// Its hash, and its names if they say anything.
fn title(shader: &Shader) -> String {
    let entry_point = Some(&shader.entry_point).filter(|it| !matches!(it.as_str(), "" | "main"));
    let entry_point = entry_point.filter(|&it| Some(it) != shader.name.as_ref());
    let words = [&shader.hash, &shader.stage]
        .into_iter()
        .chain(&shader.name)
        .chain(entry_point);
    format!("#{}", Vec::from_iter(words.map(|it| safe(it))).join(" "))
}

pub fn list(shaders: &[Usage<'_>]) -> Text {
    let has_bounds = shaders.iter().any(Usage::is_shared);
    let titles = ["GPU total", "calls"]
        .into_iter()
        .chain(has_bounds.then_some("with shared passes"));
    let mut table = Table::new("shader", titles.map(|title| (title, 0)));
    table.titles.remark = "used by".into();
    // A game compiles far more than any one scene runs.
    let any_has_run = shaders.iter().any(Usage::has_run);
    for usage in shaders.iter().filter(|it| it.has_run() || !any_has_run) {
        let own = usage.rows.iter().filter(|row| !row.is_shared);
        let calls = own
            .filter_map(|row| row.calls())
            .reduce(u64::saturating_add);
        let most = usage.is_shared().then(|| time(usage.most_time(), true));
        let cells = [
            time(usage.own_time(), false),
            calls.map_or("-".into(), |it| it.to_string()),
        ];
        let cells = cells
            .into_iter()
            .chain(has_bounds.then(|| most.unwrap_or_default()));
        let more = (usage.rows.len() > 1).then(|| format!(" and {} more", usage.rows.len() - 1));
        let first = usage
            .rows
            .first()
            .map_or("nothing".into(), |row| safe(&row.path));
        let remark = first + &more.unwrap_or_default();
        let mut label = title(usage.shader);
        label.extend(own_constants(usage.shader, shaders).map(|it| format!(" {}", safe(&it))));
        table.rows.push(Row {
            remark,
            ..Row::new(label, cells)
        });
    }
    let mut out = Text::default();
    table.fit_columns();
    table.write(&mut out);
    write_notes(&mut out, shaders);
    if let count @ 1.. = shaders.len() - table.rows.len() {
        out.push(
            Role::Faint,
            format_args!(
                "\nLeft out: {count} that were compiled and did not run; `--json` has them."
            ),
        );
    }
    out.push(
        Role::Faint,
        "\n`ash-profiler shader FILE HASH` tells of one.",
    );
    out
}

/// The first few that tell it from others with the same code.
fn own_constants<'a>(shader: &'a Shader, all: &'a [Usage<'_>]) -> impl Iterator<Item = String> {
    let alike = Vec::from_iter(
        all.iter()
            .map(|it| it.shader)
            .filter(|it| it.hash == shader.hash && it.entry_point == shader.entry_point),
    );
    let own = shader
        .constants
        .iter()
        .filter(move |it| alike.iter().any(|other| !other.constants.contains(it)));
    own.take(3).map(ToString::to_string)
}

fn write_notes(out: &mut Text, shaders: &[Usage<'_>]) {
    writeln!(out);
    let has_stages = shaders.iter().any(|it| !it.shader.is_kernel());
    for (note, is_needed) in [
        (BOUND, shaders.iter().any(Usage::is_shared)),
        (PIPELINE, has_stages),
    ] {
        if is_needed {
            out.push(Role::Faint, format_args!("\n{note}"));
        }
    }
}

pub fn in_full(shaders: &[Usage<'_>], kept: &Kept) -> Text {
    let mut out = Text::default();
    for usage in shaders {
        write!(out, "\n\n");
        out.push(Role::Title, title(usage.shader));
        let shader = usage.shader;
        let constants = Vec::from_iter(shader.constants.iter().map(|it| safe(&it.to_string())));
        let pushed = shader
            .push_words
            .iter()
            .flatten()
            .filter(|it| !it.name.is_empty());
        let facts = [
            (
                "GPU total",
                Some(time(usage.most_time(), usage.is_shared())),
            ),
            (
                "entry point",
                Some(safe(&shader.entry_point)).filter(|_| !shader.entry_point.is_empty()),
            ),
            ("local size", shader.local_size.map(|it| sides_text(&it))),
            (
                "shared memory",
                shader.shared_bytes.map(|it| ShortBytes(it).to_string()),
            ),
            ("constants", Some(constants.join(" "))),
            (
                "push constants",
                Some(Vec::from_iter(pushed.map(|it| safe(&it.name))).join(" ")),
            ),
        ];
        for (name, value) in facts {
            if let Some(value) = value.filter(|it| !it.is_empty()) {
                write!(out, "\n  {name:16}{value}");
            }
        }
        match usage.has_run() {
            true => write_rows(&mut out, usage),
            false => write!(out, "\n  It was compiled, and did not run."),
        }
        usage
            .counts
            .iter()
            .for_each(|it| lines::write(&mut out, it));
        for executable in kept.executables(shader) {
            let mut table = Table::new(
                &format!("the driver's {}", safe(&executable.name)),
                [("", 0)],
            );
            let row = |(name, value): &(String, String)| {
                Row::new(format!("  {}", safe(name)), [safe(value)])
            };
            table.rows.extend(executable.statistics.iter().map(row));
            table.fit_columns();
            table.write(&mut out);
        }
    }
    write_notes(&mut out, shaders);
    if shaders
        .iter()
        .any(|it| it.shader.is_kernel() && it.has_run() && it.counts.is_empty())
    {
        out.push(
            Role::Faint,
            "\nA recording of `run --count` has a kernel's flops, bytes and hottest lines.",
        );
    }
    if shaders
        .iter()
        .any(|it| kept.executables(it.shader).is_empty())
    {
        let why = match !kept.is_empty() {
            true => {
                "The driver told no registers or spills, for which it needs VK_KHR_pipeline_executable_properties."
            }
            false => {
                "A recording of `run --shaders` also has the code and, if the driver tells them, registers and spills."
            }
        };
        out.push(Role::Faint, format_args!("\n{why}"));
    }
    out
}

fn write_rows(out: &mut Text, usage: &Usage<'_>) {
    let mut table = Table::new("used by", [("GPU total", 0), ("calls", 0), ("a call", 0)]);
    for row in &usage.rows {
        let one = row
            .time()
            .zip(row.calls())
            .map(|(time, calls)| time.div_f64(calls.max(1) as f64));
        let cells = [
            time(row.time(), row.is_shared),
            row.calls().map_or("-".into(), |it| it.to_string()),
            time(one, row.is_shared),
        ];
        let about = about_with_cost(row.section)
            .split_whitespace()
            .map(safe)
            .collect();
        table.rows.push(Row {
            about,
            branch: branches([0].into_iter()).remove(0),
            ..Row::new(safe(&row.path), cells)
        });
    }
    table.fit_columns();
    table.write(out);
}
