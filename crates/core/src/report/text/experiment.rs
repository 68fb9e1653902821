//! An experiment's table, and what it comes to in words.

use std::fmt::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::columns::{PAGE_WIDTH, printable, wrap};
use super::table::{TIME_WIDTH, write_line};
use super::time_or_dash;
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
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = printable(&self.name, PAGE_WIDTH - 12);
        write!(out, "experiment: {name}")?;
        let label = |variant: &VariantReport| printable(&variant.name, NAME_WIDTH - 2);
        let labels = self.variants.iter().map(|it| format!("  {}", label(it)));
        let title = "  variant";
        let label_width = (labels.clone().map(|it| it.width())).fold(title.len(), usize::max);
        write_line(out, title, label_width, EXPERIMENT_COLUMNS)?;
        for (index, label) in labels.enumerate() {
            let widths = EXPERIMENT_COLUMNS.map(|(_, width)| width);
            let cells = variant_cells(self, index).into_iter().zip(widths);
            write_line(out, &label, label_width, cells)?;
        }
        out.write_char('\n')?;
        wrap(out, " ", "  ", conclusion(self).split(' '))
    }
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
