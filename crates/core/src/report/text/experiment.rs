//! An experiment's table, and what it comes to in words.

use std::fmt;

use super::columns::{PAGE_WIDTH, TIME_WIDTH, printable, time_or_dash};
use super::parts::{Role, Text};
use super::table::{Row, Table};
use crate::report::units::Change;
use crate::report::{ExperimentReport, VariantReport};

/// Each with its width.
pub const EXPERIMENT_COLUMNS: [(&str, usize); 6] = [
    ("GPU mean", TIME_WIDTH),
    ("median", TIME_WIDTH),
    ("uses", 10),
    ("change", 9),
    ("95% interval", 20),
    ("verdict", 11),
];
const NAME_WIDTH: usize = 32;
/// A sentence names at most this many variants.
const MOST_NAMED: usize = 8;

impl fmt::Display for ExperimentReport {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Text::default();
        write(&mut text, self);
        text.fmt(formatter)
    }
}

pub(super) fn write(out: &mut Text, experiment: &ExperimentReport) {
    let name = printable(&experiment.name, PAGE_WIDTH - 12);
    out.block(Role::Title, format_args!("experiment: {name}"));
    let mut table = Table::new("  variant", EXPERIMENT_COLUMNS);
    table.titles.role = Role::Plain;
    for (index, variant) in experiment.variants.iter().enumerate() {
        let label = format!("  {}", printable(&variant.name, NAME_WIDTH - 2));
        table
            .rows
            .push(Row::new(label, variant_cells(experiment, index)));
    }
    table.write_lines(out);
    out.wrap(Role::Plain, " ", "  ", conclusion(experiment).split(' '));
}

/// A variant's row under [`EXPERIMENT_COLUMNS`].
pub fn variant_cells(experiment: &ExperimentReport, index: usize) -> [String; 6] {
    let VariantReport {
        gpu,
        ratio,
        verdict,
        ..
    } = experiment.variants[index];
    let [change, interval, verdict] = match ratio {
        _ if index == 0 => [String::new(), String::new(), "baseline".to_owned()],
        None => ["-".to_owned(), "-".to_owned(), verdict.to_string()],
        Some(ratio) => [
            Change(ratio.value).to_string(),
            format!("{} to {}", Change(ratio.low), Change(ratio.high)),
            verdict.to_string(),
        ],
    };
    [
        time_or_dash(gpu.map(|gpu| gpu.mean)),
        time_or_dash(gpu.map(|gpu| gpu.p50)),
        gpu.map_or(0, |gpu| gpu.samples).to_string(),
        change,
        interval,
        verdict,
    ]
}

/// Which variant is the best, or else what it would take to know.
pub fn conclusion(experiment: &ExperimentReport) -> String {
    let variants = &experiment.variants;
    let best = variants.iter().filter(|variant| variant.may_be_best);
    let mut names = Vec::from_iter(best.map(|it| printable(&it.name, NAME_WIDTH)));
    let count = names.len();
    if count > MOST_NAMED {
        names.truncate(MOST_NAMED - 1);
        names.push(format!("{} more", count - names.len()));
    }
    let last = names.pop().unwrap_or_default();
    let others = names.join(", ");

    if variants.iter().all(|variant| variant.gpu.is_none()) {
        "No use has a GPU time yet.".to_owned()
    } else if variants.iter().all(|variant| variant.ratio.is_none()) {
        "Too few uses to tell. Each variant needs a few dozen, each recorded anew.".to_owned()
    } else if count <= 1 {
        format!("The best is {last}.")
    } else if experiment.decided {
        // Through a shorter float, so that 7% is not 7.000000000000001%.
        let percent = (experiment.margin * 100.0) as f32;
        format!("The best are {others} and {last}, which are within {percent}% of each other.")
    } else {
        format!(
            "The best is one of {others} and {last}. Four times the uses would about halve the intervals."
        )
    }
}
