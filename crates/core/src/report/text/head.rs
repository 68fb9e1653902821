//! The report's first lines: its rate or totals, its verdict, and the times of whole frames.

use std::time::Duration;

use unicode_width::UnicodeWidthStr;

use super::columns::{
    QUEUE_NAME_WIDTH, counted, in_words, listed, per_second, printable, time_or_dash,
};
use super::memory::over_budget_lines;
use super::parts::{Role, Text};
use crate::model::FrameEnd;
use crate::report::units::ShortTime;
use crate::report::{
    FEW_STEPS, FrameStats, FrameVerdict, ProfilerState, Report, SectionReport, Stats,
};

pub(super) fn write(out: &mut Text, report: &Report) {
    out.block(Role::Title, headline(report));
    for line in over_budget_lines(report) {
        out.wrap(
            Role::Warning,
            "  Over its memory budget:",
            "  ",
            line.split(' '),
        );
    }
    if report.frames == 0 {
        return;
    }
    let frame = &report.frame;
    if let Some(verdict) = FrameVerdict::of(frame) {
        let lead = format!("  {}:", verdict.title);
        out.wrap(
            Role::Title,
            &lead,
            "  ",
            verdict.reason(&report.threads).split(' '),
        );
    }
    let costliest = costliest(report);
    if costliest.len() > 1 {
        let phrase = |(name, share): &(String, f64)| format!("{name} {:.0}%", share * 100.0);
        out.wrap(
            Role::Plain,
            "  Costliest:",
            "    ",
            listed(costliest.iter().map(phrase)),
        );
    }
    if !frame.has_steps() || (report.frames >= FEW_STEPS && report.step_kinds.is_empty()) {
        write_times(out, report);
    }
    for line in lows(frame).into_iter().chain(what_ends_a_frame(frame)) {
        out.wrap(Role::Plain, " ", "  ", line.split(' '));
    }
}

fn headline(report: &Report) -> String {
    let state = match report.state {
        ProfilerState::Enabled => "",
        ProfilerState::Disabled => {
            "Profiling is switched off; `set_enabled(true)` switches it on.\n"
        }
        ProfilerState::CompiledOut => {
            return "Profiling is compiled out; build ash-profiler with its feature `enabled`."
                .into();
        }
    };
    let (frames, frame) = (report.frames, &report.frame);
    let is_warm = report
        .warm_up
        .as_ref()
        .is_some_and(|it| it.is_left_out && it.frames > 0);
    let period = match report.whole_run && frames > 0 {
        true if is_warm => "After warm-up: ",
        true => "The whole run: ",
        false => "",
    };
    let rate = match frame.interval {
        _ if frames == 0 && frame.is_from_layer() => {
            let end = frame.ends_at.unwrap_or_default().name();
            format!(
                "No {}s: the program's work has no {end} after it.",
                frame.noun()
            )
        }
        _ if frames == 0 && report.single_shots.is_empty() => {
            "No results yet: they come a few frames after `end_frame`, or with `flush`.".into()
        }
        _ if frames == 0 => "No frames so far.".into(),
        Some(interval) if frame.has_steps() => totals(report, interval),
        Some(interval) if !interval.mean.is_zero() => {
            let (rate, all) = (per_second(interval.mean), counted(frames, "frame"));
            match interval.samples as u64 == frames {
                true => format!("{rate} fps over {all}"),
                false => format!("{rate} fps over {} of {all}", interval.samples),
            }
        }
        _ if frame.has_steps() => counted(frames, "step"),
        _ => format!("- fps, frames so far: {frames}"),
    };
    format!("{state}{period}{rate}")
}

fn totals(report: &Report, interval: Stats) -> String {
    let (frame, steps) = (&report.frame, counted(report.frames, "step"));
    let mut line = format!("{steps} in {}", ShortTime(interval.total));
    if (interval.samples as u64) < report.frames {
        line = format!("{} of {line}", interval.samples);
    }
    if report.frames >= FEW_STEPS && report.step_kinds.is_empty() && !interval.mean.is_zero() {
        line += &format!(", {} a second", per_second(interval.mean));
    }
    if let Some(work) = frame.gpu_work {
        let total = ShortTime(work.mul_f64(interval.samples as f64));
        let idle = 100.0 * (1.0 - work.div_duration_f64(interval.mean)).max(0.0);
        line += &match frame.gpu_work_at_most {
            Some(_) => format!(", with at least {total} of GPU work"),
            None if frame.timed.is_some() => format!(", with about {total} of GPU work"),
            None => format!(", with {total} of GPU work; the GPU is idle for {idle:.0}%"),
        };
    }
    line
}

/// The few passes and kernels with the largest shares.
pub fn costliest(report: &Report) -> Vec<(String, f64)> {
    let all = by_own_share(report).into_iter();
    let large = all.take_while(|it| it.share >= 0.05).take(3);
    large.map(|it| (in_words(it.name), it.share)).collect()
}

/// The work of one name, wherever it is in the tree.
pub struct OwnShare<'a> {
    /// That of the outermost label that holds nothing else, as it says the most.
    pub name: &'a str,
    /// Its part of the main queue's time, without that of its children.
    pub share: f64,
    /// The row with the most of that.
    pub section: &'a SectionReport,
    largest: f64,
}

/// The passes and kernels of the main queue, the costliest first.
pub fn by_own_share(report: &Report) -> Vec<OwnShare<'_>> {
    fn gather<'a>(
        siblings: &'a [SectionReport],
        label: Option<&'a str>,
        all: &mut Vec<OwnShare<'a>>,
    ) {
        for section in siblings
            .iter()
            .filter(|it| it.queue.is_none() && it.gpu.is_some())
        {
            let name = label
                .filter(|_| siblings.len() == 1)
                .unwrap_or(&section.name);
            let inside = section.children.iter().filter(|it| it.queue.is_none());
            let own = section.share.unwrap_or(0.0) - inside.filter_map(|it| it.share).sum::<f64>();
            match all.iter_mut().find(|it| it.name == name) {
                Some(known) => {
                    known.share += own;
                    if own > known.largest {
                        (known.section, known.largest) = (section, own);
                    }
                }
                None if own >= 0.0005 => all.push(OwnShare {
                    name,
                    share: own,
                    section,
                    largest: own,
                }),
                None => {}
            }
            gather(&section.children, Some(name), all);
        }
    }
    let mut all = Vec::new();
    gather(&report.sections, None, &mut all);
    all.sort_by(|one, other| other.share.total_cmp(&one.share));
    all
}

fn write_times(out: &mut Text, report: &Report) {
    let frame = &report.frame;
    let is_measured = frame.is_from_layer() && frame.ends_at.is_some();
    let busy = |busy: Option<Stats>| busy.filter(|_| !is_measured);
    let mut lines = vec![(frame.noun().to_owned(), frame.interval, None)];
    lines.extend(frame.cpu.map(|cpu| ("CPU".to_owned(), Some(cpu), None)));
    let queues = report
        .queues
        .iter()
        .filter(|it| !is_measured || it.gpu.is_some());
    let queues = Vec::from_iter(queues.map(|queue| {
        let label = format!("GPU {}", printable(&queue.name, QUEUE_NAME_WIDTH));
        (label, queue.gpu, busy(queue.gpu_busy))
    }));
    let main = if is_measured && !queues.is_empty() {
        lines.push(("GPU".to_owned(), frame.gpu_all_queues, None));
        "GPU main"
    } else {
        "GPU"
    };
    lines.push((main.to_owned(), frame.gpu, busy(frame.gpu_busy)));
    lines.extend(queues);
    lines.extend(
        frame
            .gpu_idle
            .map(|idle| ("GPU idle".to_owned(), Some(idle), None)),
    );
    let widths = lines.iter().map(|(label, ..)| label.width());
    let label_width = widths.max().unwrap_or_default();

    for (label, stats, busy) in lines {
        let cell = |pick: fn(Stats) -> Duration| time_or_dash(stats.map(pick));
        write!(
            out,
            "\n  {label}{:padding$}  {:>width$}   median {:>width$}   p95 {:>width$}   max {:>width$}",
            "",
            cell(|stats| stats.mean),
            cell(|stats| stats.p50),
            cell(|stats| stats.p95),
            cell(|stats| stats.max),
            padding = label_width - label.width(),
            width = ShortTime::WIDTH,
        );
        if let Some(busy) = busy {
            write!(out, "   busy {}", ShortTime(busy.mean));
        }
        let samples = stats
            .zip(frame.interval)
            .map(|(own, all)| (own.samples, all.samples));
        if let Some((own, all)) = samples.filter(|&(own, all)| own < all && busy.is_none()) {
            write!(out, "   in {own} of {all}");
        }
    }
}

/// The rates that players know as the lows, with their definition.
pub fn lows(frame: &FrameStats) -> Option<String> {
    let percent = per_second(frame.slowest_percent?);
    Some(match frame.slowest_permille.map(per_second) {
        Some(permille) => format!(
            "1% low {percent} fps, 0.1% low {permille} fps: the mean rates of the slowest 1% and 0.1% of the frames."
        ),
        None => format!(
            "1% low {percent} fps: the mean rate of the slowest 1% of the frames. A 0.1% low needs 1,000 frames."
        ),
    })
}

/// It is said only under the layer, where the program doesn't say it.
pub fn what_ends_a_frame(frame: &FrameStats) -> Option<String> {
    let sentence = match (frame.ends_at?, frame.cycle) {
        (FrameEnd::Call, _) => return None,
        (end, Some(cycle)) => format!(
            "A step is a cycle of {cycle} {}s, each with other work.",
            end.name()
        ),
        (FrameEnd::Present, _) => "A frame ends at a present to the main window.".to_owned(),
        (FrameEnd::Marker, _) => "A frame ends at the program's frame marker.".to_owned(),
        (FrameEnd::Label, _) => "A step ends with the outermost queue label.".to_owned(),
        (FrameEnd::Wait, _) => "A step ends where the program waits for the GPU.".to_owned(),
        (FrameEnd::Submit, _) => "A step is one submit.".to_owned(),
    };
    Some(sentence + " `--frame-end` changes that." + &what_was_timed(frame).unwrap_or_default())
}

fn what_was_timed(frame: &FrameStats) -> Option<String> {
    let noun = frame.noun();
    Some(match frame.timed? {
        0 => format!(
            " `--every` timed no {noun} in full on the GPU. Record for longer, or with a smaller number."
        ),
        timed => format!(
            " `--every` timed {} on the GPU, so the GPU's totals are estimates. Calls and {noun} times are of all.",
            counted(timed, noun)
        ),
    })
}
