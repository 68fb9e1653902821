//! The comparison as one page, which needs no script.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ash_profiler::Verdict;
use ash_profiler_core::report::units::Change;
use askama::Template;

use super::lines::{Line, Lines, tables};
use crate::compare::outcome::Outcome;
use crate::compare::runs::Measured;
use crate::compare::sweep::Sweep;
use crate::destination::Destination;
use crate::export::html::{BASE_STYLE, Sentence, marked};

/// The ratios at which a chart may end. A wider interval runs off its edge.
const REACHES: [f64; 8] = [1.02, 1.05, 1.1, 1.25, 1.5, 2.0, 4.0, 10.0];

pub struct PageFile(Destination);

impl PageFile {
    /// It comes before the measuring, so that a wrong name loses none of that.
    pub fn open(path: &Path) -> Result<Self> {
        let suffix = path.extension().unwrap_or_default().to_ascii_lowercase();
        ensure!(
            suffix == "html" || suffix == "htm",
            "--html takes the name of the page to write, which ends in .html"
        );
        Destination::open(path).map(Self)
    }

    pub fn write(&self, sweep: &Sweep, measured: &Measured) -> Result<()> {
        let mut tables = tables(sweep, &measured.titles, marked);
        // A page is read from the top, so the ranking leads.
        tables.sort_by_key(|table| table.sides.is_some());
        let page = Page { tables, measured }.render()?;
        (self.0).write(|out| fs::write(out, page).with_context(|| format!("cannot write {out:?}")))
    }
}

#[derive(Template)]
#[template(path = "comparison.html")]
struct Page<'a> {
    tables: Vec<Lines<'a>>,
    measured: &'a Measured,
}

/// A scale of ratios, on which twice and half are equally far from the middle.
struct Chart {
    reach: f64,
}

impl Chart {
    fn of(table: &Lines<'_>) -> Self {
        let ratios = table.lines.iter().flat_map(|line| {
            let (ratio, interval) = line.ratios;
            let ends = interval.filter(|_| line.outcome.is_a_change());
            ratio.into_iter().chain(ends.into_iter().flatten())
        });
        let furthest = ratios.map(|it| it.max(it.recip())).fold(1.0, f64::max);
        let reach = REACHES.into_iter().find(|&it| it >= furthest);
        Self {
            reach: reach.unwrap_or(REACHES[REACHES.len() - 1]),
        }
    }

    fn ends(&self) -> [Change; 2] {
        [self.reach.recip(), self.reach].map(Change)
    }

    /// From 0 to 100.
    fn place(&self, ratio: &f64) -> String {
        let place = 50.0 + 50.0 * ratio.log(self.reach);
        format!("{:.2}", place.clamp(0.0, 100.0))
    }
}

fn class_of(line: &Line) -> &'static str {
    match line.outcome {
        Outcome::Compared(Verdict::Faster) => "faster",
        Outcome::Compared(Verdict::Slower) => "slower",
        Outcome::Compared(_) => "unchanged",
        Outcome::Added | Outcome::Removed => "other",
    }
}
