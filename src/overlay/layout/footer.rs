//! The lines below the tree: why times are absent, compiles, hitches and other queues.

use super::canvas::{Canvas, Pen};
use super::style::{COMPILE, COMPILE_MARK, DIM_TEXT, HITCH_MARK, SOFT_TEXT, WARNING};
use super::table::any_cpu_time;
use crate::model::LossCause;
use crate::report::units::ShortTime;
use crate::report::{Hitch, ProfilerState, SectionSummary, Side, Summary};

pub(super) const MAX_LINES: i32 = 12;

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
        let y = self.y + self.drawn * self.canvas.metrics.line;
        (self.drawn < self.max_lines).then(|| {
            self.drawn += 1;
            self.canvas.line(y)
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

    fn draw_hitch(&mut self, title: &str, hitch: &Hitch) -> Option<()> {
        let side = match hitch.side {
            Side::Cpu => "CPU",
            Side::Gpu => "GPU",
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
