//! The large figures under the verdict.

use std::time::Duration;

use ash_profiler::{Report, Stats};
use ash_profiler_core::analysis::FrameFigure;
use ash_profiler_core::report::FEW_STEPS;
use ash_profiler_core::report::text::{counted, per_second};
use ash_profiler_core::report::units::ShortTime;
use serde::Serialize;

use super::fitting::short;
use super::samples::key;
use super::sentence::capitalized;

/// The script makes a range's from its title, form and figure.
#[derive(Serialize)]
pub struct Tile {
    pub title: String,
    form: Form,
    figure: String,
    #[serde(skip)]
    pub value: String,
    #[serde(skip)]
    pub details: Vec<String>,
    /// It is a mean of steps that are not alike, which is of use only for a range.
    #[serde(skip)]
    pub is_hidden: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Form {
    Rate,
    Mean,
    WallTime,
    GpuWork,
    Total,
}

impl Tile {
    fn new(title: &str, form: Form, figure: FrameFigure, value: impl ToString) -> Self {
        Self {
            title: title.to_owned(),
            form,
            figure: key(figure),
            value: value.to_string(),
            details: Vec::new(),
            is_hidden: false,
        }
    }

    fn with(mut self, details: impl IntoIterator<Item = String>) -> Self {
        self.details.extend(details);
        self
    }
}

/// A run of steps leads with its totals.
pub fn tiles(report: &Report) -> Vec<Tile> {
    let frame = &report.frame;
    let interval = frame.interval.filter(|it| !it.mean.is_zero());
    let mut tiles = interval.map_or(Vec::new(), |interval| match frame.has_steps() {
        true => totals(report, interval),
        false => vec![rate(interval)],
    });
    let is_hidden = frame.has_steps() && !has_alike_steps(report);
    tiles.extend(means(report).map(|tile| Tile { is_hidden, ..tile }));
    tiles
}

fn has_alike_steps(report: &Report) -> bool {
    report.frames >= FEW_STEPS && report.step_kinds.is_empty()
}

fn rate(interval: Stats) -> Tile {
    let (frames, time) = (interval.samples as u64, ShortTime(interval.total));
    let value = format!("{} fps", per_second(interval.mean));
    Tile::new("Frame rate", Form::Rate, FrameFigure::Interval, value)
        .with([format!("over {}, {time}", counted(frames, "frame"))])
}

fn means(report: &Report) -> impl Iterator<Item = Tile> {
    use FrameFigure::*;
    let frame = &report.frame;
    let has_queues =
        frame.gpu_all_queues.is_some() && report.queues.iter().any(|it| it.gpu.is_some());
    let (interval, main) = (
        format!("{} time", capitalized(frame.noun())),
        if has_queues { "GPU main" } else { "GPU" },
    );
    let usual = [
        (&*interval, Interval, frame.interval),
        (
            "GPU",
            GpuAllQueues,
            frame.gpu_all_queues.filter(|_| has_queues),
        ),
        (main, QueueSpan(0), frame.gpu),
        (
            "GPU idle",
            GpuIdle,
            frame.gpu_idle.filter(|_| !frame.has_steps()),
        ),
        match frame.is_from_layer() {
            true => ("CPU work", CpuWork, frame.cpu),
            false => ("Command recording", Recording, frame.cpu),
        },
    ];
    let usual = usual.map(|(name, figure, stats)| (name.to_owned(), figure, stats));
    let queues = (report.queues.iter().zip(1..)).map(|(queue, index)| {
        (
            format!("GPU {}", short(&queue.name)),
            QueueSpan(index),
            queue.gpu,
        )
    });
    usual
        .into_iter()
        .chain(queues)
        .filter_map(|(name, figure, stats)| {
            let stats = stats?;
            let details = [
                ("median", stats.p50),
                ("p99", stats.p99),
                ("max", stats.max),
            ];
            let tile = Tile::new(
                &format!("{name}, mean"),
                Form::Mean,
                figure,
                ShortTime(stats.mean),
            );
            Some(tile.with(details.map(|(name, time)| format!("{name} {}", ShortTime(time)))))
        })
}

fn totals(report: &Report, interval: Stats) -> Vec<Tile> {
    let frame = &report.frame;
    let part = |title: &str, form, figure, time: Duration| {
        let percent = time.div_duration_f64(interval.total).min(1.0) * 100.0;
        Tile::new(title, form, figure, ShortTime(time)).with([format!("{percent:.0}% of the time")])
    };
    let rate = has_alike_steps(report).then(|| format!("{} a second", per_second(interval.mean)));
    let wall = Tile::new(
        "Wall time",
        Form::WallTime,
        FrameFigure::Interval,
        ShortTime(interval.total),
    );
    let timed = (interval.samples as u64) < report.frames;
    let timed = if timed {
        format!("{} of ", interval.samples)
    } else {
        String::new()
    };
    let wall = wall
        .with([timed + &counted(report.frames, "step")])
        .with(rate);
    let work = frame.gpu_work.map(|work| {
        let title = match (frame.gpu_work_at_most, frame.timed) {
            (Some(_), _) => "GPU work, at least",
            (None, Some(_)) => "GPU work, about",
            (None, None) => "GPU work",
        };
        let total = work.mul_f64(interval.samples as f64);
        part(title, Form::GpuWork, FrameFigure::GpuAtLeast, total)
    });
    let idle = frame.gpu_idle.filter(|it| it.samples == interval.samples);
    let idle = idle.map(|idle| part("GPU idle", Form::Total, FrameFigure::GpuIdle, idle.total));
    [Some(wall), work, idle].into_iter().flatten().collect()
}
