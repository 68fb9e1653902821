//! The lines below the tree: why times are absent, compiles, experiments, hitches and other queues.

use super::canvas::{Canvas, Pen, length};
use super::style::{COMPILE, COMPILE_MARK, DIM_TEXT, HITCH_MARK, SOFT_TEXT, TEXT, WARNING};
use super::table::any_cpu_time;
use crate::model::LossCause;
use crate::report::units::{Change, ShortTime};
use crate::report::{
    ExperimentReport, Hitch, HitchCause, ProfilerState, SectionSummary, Side, Summary, Verdict,
};

pub(super) const MAX_LINES: i32 = 12 + EXPERIMENT_LINES as i32;
/// Experiments share this many lines, so that they leave room for hitches and losses.
const EXPERIMENT_LINES: usize = 12;
/// Enough for a title, the baseline and the leader.
const LEAST_EXPERIMENT_LINES: usize = 3;

/// Why times are absent from the tree now, as opposed to what was lost in the past.
#[derive(Default)]
pub(super) struct Absences {
    /// The first two in the tree: more would crowd out the sections.
    causes: [Option<LossCause>; 2],
    prerecorded: bool,
}

impl Absences {
    pub fn of(sections: &[SectionSummary]) -> Self {
        let mut absences = Self::default();
        absences.gather(sections);
        absences.prerecorded &= any_cpu_time(sections);
        absences
    }

    fn gather(&mut self, sections: &[SectionSummary]) {
        for section in sections {
            self.prerecorded |= section.cpu.is_none() && section.lost.is_none();
            if !self.causes.contains(&section.lost)
                && let Some(free) = self.causes.iter_mut().find(|cause| cause.is_none())
            {
                *free = section.lost;
            }
            self.gather(&section.children);
        }
    }
}

/// Draws up to `max_lines` lines, the most pressing first, and returns how many it drew.
pub(super) fn draw(
    canvas: &mut Canvas,
    y: i32,
    max_lines: i32,
    summary: &Summary,
    absences: &Absences,
) -> i32 {
    let mut lines = Lines {
        canvas,
        y,
        drawn: 0,
        max_lines,
    };
    lines.draw_all(summary, absences);
    lines.drawn
}

struct Lines<'a, 'shapes> {
    canvas: &'a mut Canvas<'shapes>,
    y: i32,
    drawn: i32,
    max_lines: i32,
}

impl Lines<'_, '_> {
    fn next(&mut self) -> Option<Pen<'_>> {
        self.next_y().map(|y| self.canvas.line(y))
    }

    fn next_y(&mut self) -> Option<i32> {
        let y = self.y + self.drawn * self.canvas.metrics.line;
        (self.drawn < self.max_lines).then(|| {
            self.drawn += 1;
            y
        })
    }

    /// Returns `None` when it runs out of lines.
    fn draw_all(&mut self, summary: &Summary, absences: &Absences) -> Option<()> {
        if summary.state == ProfilerState::Disabled {
            self.next()?
                .text(WARNING, "Profiling is off: these times are old");
        } else if summary.frames == 0 {
            self.next()?.text(DIM_TEXT, "Waiting for the first frame");
        }
        for cause in absences.causes.into_iter().flatten() {
            self.explain(cause)?;
        }
        if absences.prerecorded {
            self.next()?
                .text(DIM_TEXT, "– A pre-recorded section has no CPU time.");
        }
        self.draw_compiles(summary)?;
        self.draw_experiments(&summary.experiments)?;
        if let Some(worst) = summary.hitches.first() {
            self.draw_hitch("Worst", worst)?;
            let latest = summary.hitches.iter().max_by_key(|hitch| hitch.frame)?;
            if latest.frame != worst.frame {
                self.draw_hitch("Last", latest)?;
            }
        }
        if !summary.lost.is_empty() {
            let mut pen = self.next()?;
            pen.text(WARNING, "! ").text(DIM_TEXT, "Lost");
            for loss in &summary.lost {
                pen.text(SOFT_TEXT, format_args!("  {}", loss.count));
                pen.text(DIM_TEXT, format_args!(" {}", loss.cause));
            }
        }
        for queue in &summary.queues {
            let mut pen = self.next()?;
            match queue.gpu {
                Some(gpu) => pen.text(SOFT_TEXT, format_args!("  {}", ShortTime(gpu.mean))),
                None => pen.text(DIM_TEXT, "  No GPU time"),
            };
            pen.text(DIM_TEXT, " on queue ")
                .text(SOFT_TEXT, &queue.name);
        }
        Some(())
    }

    /// Draws the cause's name and what happened, wrapped at spaces. The cure is in the log.
    fn explain(&mut self, cause: LossCause) -> Option<()> {
        let sentence = cause.explanation().split_inclusive(". ").next()?;
        let mut words = sentence.split_whitespace().peekable();
        let mut first = true;
        while words.peek().is_some() {
            let mut pen = self.next()?;
            let mut any_room = !first;
            if std::mem::take(&mut first) {
                pen.text(WARNING, format_args!("– {cause}:"));
            } else {
                pen.text(DIM_TEXT, ' ');
            }
            // A word that is longer than a whole line is cut, or this would never end.
            while let Some(word) = words
                .next_if(|word| std::mem::take(&mut any_room) || pen.fits(format_args!(" {word}")))
            {
                pen.text(DIM_TEXT, ' ');
                for part in word.split('`') {
                    pen.text(DIM_TEXT, part);
                }
            }
        }
        Some(())
    }

    fn draw_compiles(&mut self, summary: &Summary) -> Option<()> {
        let pipelines = &summary.pipelines;
        let color = if pipelines.busy_percent > 0.0 {
            COMPILE
        } else {
            SOFT_TEXT
        };
        let mut pen = self.next()?;
        pen.text(COMPILE, COMPILE_MARK)
            .text(DIM_TEXT, " Compiles ")
            .text(SOFT_TEXT, pipelines.total);
        let rates = [
            (pipelines.per_second, 0, "/s"),
            (pipelines.ms_per_second, 1, " ms/s"),
            (pipelines.busy_percent, 0, "% busy"),
        ];
        for (value, decimals, unit) in rates {
            // Padded, so that the units stand still while the digits change.
            let width = 5 + 2 * decimals;
            if pen.fits(format_args!("{value:width$.decimals$}{unit}")) {
                pen.text(color, format_args!("{value:width$.decimals$}"))
                    .text(DIM_TEXT, unit);
            }
        }
        Some(())
    }

    fn draw_experiments(&mut self, all: &[ExperimentReport]) -> Option<()> {
        let shown = all.len().min(EXPERIMENT_LINES / LEAST_EXPERIMENT_LINES);
        for experiment in &all[..shown] {
            self.draw_experiment(experiment, EXPERIMENT_LINES / shown - 1)?;
        }
        if shown < all.len() {
            let left_out = all.len() - shown;
            self.next()?
                .text(DIM_TEXT, format_args!("… {left_out} more in the report"));
        }
        Some(())
    }

    /// Draws the baseline and, of the other variants, the fastest that fit in `rows`.
    fn draw_experiment(&mut self, experiment: &ExperimentReport, rows: usize) -> Option<()> {
        let variants = &experiment.variants;
        let mut best = variants.iter().filter(|variant| variant.may_be_best);
        let mut pen = self.next()?;
        pen.text(DIM_TEXT, "Experiment ")
            .text(SOFT_TEXT, &experiment.name);
        match (best.next(), 1 + best.count()) {
            (Some(best), 1) => pen.text(DIM_TEXT, ": best is ").text(TEXT, &best.name),
            (_, count) if experiment.decided => {
                pen.text(DIM_TEXT, format_args!(": {count} tie for best"))
            }
            (_, count) => pen.text(DIM_TEXT, format_args!(": {count} may be best")),
        };
        if variants.len() > rows {
            let left_out = variants.len() - rows;
            pen.text(DIM_TEXT, format_args!(", {left_out} not shown"));
        }

        let rank = |index: usize| {
            let variant = &variants[index];
            let ratio = variant.ratio.map_or(f64::INFINITY, |ratio| ratio.value);
            (index > 0, !variant.may_be_best, ratio, index)
        };
        let ahead_of = |index| (0..variants.len()).filter(move |&it| rank(it) < rank(index));
        let shown = (0..variants.len()).filter(|&index| ahead_of(index).nth(rows - 1).is_none());
        // The numbers take 45 columns, and names get the rest.
        let names = shown.clone().map(|index| length(&variants[index].name));
        let names_end = 2 + names.max()?.min((self.canvas.columns - 47).max(8));
        for index in shown {
            let (variant, y) = (&variants[index], self.next_y()?);
            let mut pen = self.canvas.pen(y, 2, names_end);
            pen.text(SOFT_TEXT, &variant.name);
            let time_end = names_end + 1 + ShortTime::WIDTH as i32;
            match variant.gpu.map(|gpu| ShortTime(gpu.p50)) {
                Some(time) => self.canvas.right_aligned(y, time_end, SOFT_TEXT, time),
                None => self.canvas.right_aligned(y, time_end, DIM_TEXT, '–'),
            };
            let mut pen = self.canvas.pen(y, time_end + 2, i32::MAX);
            match variant.verdict {
                _ if index == 0 => pen.text(DIM_TEXT, "baseline"),
                Verdict::Undecided => pen.text(DIM_TEXT, Verdict::Undecided),
                verdict => pen.text(TEXT, format_args!("{verdict:9}")),
            };
            if let Some(ratio) = variant.ratio {
                let [value, low, high] = [ratio.value, ratio.low, ratio.high].map(Change);
                pen.text(SOFT_TEXT, format_args!(" {value}"));
                if pen.fits(format_args!(" ({low} to {high})")) {
                    pen.text(DIM_TEXT, format_args!(" ({low} to {high})"));
                }
            }
        }
        Some(())
    }

    fn draw_hitch(&mut self, title: &str, hitch: &Hitch) -> Option<()> {
        let side = match hitch.side {
            Side::Gpu => "GPU",
            _ if hitch.cause == HitchCause::Wait => "waiting",
            _ => "CPU",
        };
        let mut pen = self.next()?;
        pen.text(WARNING, HITCH_MARK)
            .text(DIM_TEXT, format_args!(" {title} hitch "));
        pen.text(SOFT_TEXT, ShortTime(hitch.time))
            .text(DIM_TEXT, format_args!(" {side}"));
        if let Some(name) = hitch.sections.first().and_then(|growth| growth.path.last()) {
            pen.text(DIM_TEXT, " in ").text(SOFT_TEXT, name);
        }
        if let Some(compile) = hitch.compiles.first() {
            pen.text(DIM_TEXT, ", compiling ")
                .text(SOFT_TEXT, &compile.name);
        }
        Some(())
    }
}
