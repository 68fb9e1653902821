//! In any program that keeps the contract, each section is reported with its exact time or counted
//! as lost, no rule is broken, and timing comes back.

mod plan;
mod player;

use std::collections::BTreeMap;
use std::time::Duration;

use ash_profiler::LossCause::{
    ImpossibleTimestamps, NeverRan, NoHeadroom, OutOfQueries, PendingFrameLimit, ReadFailed,
};
use ash_profiler::{Frame, Report, SectionKind, SectionReport, Span, Stats};
use testkit::simulated::Config;

use super::capture::{Capture, Trace, gpu_time, path_of};
use super::rig::{Rig, gpu, losses, us};
use super::seeded;
use crate::common::Control;
use plan::{BufferPlan, Fault, FramePlan, Kind, Program, QUEUES, SUBMIT_DEADLINE, Step};
use player::{Call, Player, Reusable};

/// With 36 valid bits as with 64.
const FAR_FROM_A_WRAP: u64 = 1 << 50 | 1 << 35;

#[test]
fn random_programs_match_the_reference_model() {
    seeded(128, plan::program(), |program| check(&program));
}

fn check(program: &Program) {
    let mut config = Config {
        host_query_reset: program.host_query_reset,
        first_tick: program
            .wrap_after
            .map_or(FAR_FROM_A_WRAP, u64::wrapping_neg),
        ..Config::default()
    };
    for (family, bits) in config.families.iter_mut().zip(program.valid_bits) {
        family.valid_bits = bits;
    }
    let rig = Rig::with(config, |builder| {
        let builder = builder.frame_delay(program.frame_delay);
        builder.max_pending_frames(program.max_pending_frames)
    });
    let capture = Capture::attach(&rig);
    let (mut player, mut reusable) = (Player::new(&rig), Reusable::default());
    player.spoiled = program.wrap_after.is_none().then_some(0);
    for frame in &program.frames {
        player.play(frame, &mut reusable);
    }
    rig.set_enabled(true);
    player.enabled = true;
    for name in ['y'; 32].into_iter().chain(['z'; 4]) {
        player.play(&healthy_frame(name), &mut reusable);
    }
    assert_eq!(gpu(&rig.settle(), "z"), (4, us(1)));
    rig.shut_down();

    let report = rig.report();
    let mut truth = player.calls;
    let trace = capture.finish();
    let restarts = program
        .frames
        .iter()
        .filter(|it| it.fault == Some(Fault::Restart));
    let restarts = player.spoiled.map_or(0, |_| restarts.count() as u64);
    // A frame whose buffers run on both sides of a restart has no span, which is one more loss.
    let spans = restarts * QUEUES as u64 * (SUBMIT_DEADLINE + 1);
    if restarts == 0 {
        trace.frames.iter().for_each(check_span);
    }
    let mut traced = traced_calls(&trace, path_of);
    for calls in [&mut truth, &mut traced] {
        calls.sort_by_key(|it| (it.frame, it.cpu.clone().map(|it| it.start), it.path.clone()));
    }
    let spoiled = player.spoiled.unwrap_or(0);
    compare_calls(&truth, &traced, &report, spoiled, spans);
    compare_statistics(&traced_calls(&trace, row_of), &report);
}

fn healthy_frame(name: char) -> FramePlan {
    let buffer = BufferPlan {
        steps: vec![Step::Section(Kind::Gpu, name, vec![Step::Work(1_000)])],
        delay: Some(0),
    };
    FramePlan {
        buffers: [vec![buffer.clone()], vec![buffer]],
        lag: [Some(0); 2],
        ..FramePlan::default()
    }
}

/// A frame whose sections are all timed has a GPU time, which takes them all in.
fn check_span(frame: &Frame<'_>) {
    let on_main = frame.sections.iter().filter(|it| it.queue == Some("main"));
    let places = on_main.clone().filter_map(|span| span.gpu.clone());
    let whole = places.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
    if frame.gpu.is_some() || on_main.clone().all(|span| span.gpu.is_some()) {
        assert!(frame.gpu >= whole.map(|it| it.end - it.start), "{frame:?}");
    }
}

/// A path with the queue of each name, as a name on two queues has two rows.
fn row_of(spans: &[Span<'_>], index: usize) -> String {
    let Span {
        name,
        queue,
        parent,
        ..
    } = spans[index];
    let above = parent.map_or_else(String::new, |parent| row_of(spans, parent));
    format!("{above}/{name} {queue:?}")
}

/// Every row below `sections`, named as by [`row_of`].
fn rows<'a>(
    report: &Report,
    sections: &'a [SectionReport],
    above: &str,
) -> Vec<(String, &'a SectionReport)> {
    let subtree = |section: &'a SectionReport| {
        let queue = section
            .queue
            .map_or("main", |index| &report.queues[index].name);
        let queue = (section.kind == SectionKind::Gpu).then_some(queue);
        let row = format!("{above}/{} {queue:?}", section.name);
        let below = rows(report, &section.children, &row);
        below.into_iter().chain([(row, section)])
    };
    sections.iter().flat_map(subtree).collect()
}

fn traced_calls(trace: &Trace, path_of: fn(&[Span<'_>], usize) -> String) -> Vec<Call> {
    let frames = trace.frames.iter().map(|it| (Some(it.number), it.sections));
    let shots = trace.single_shots.iter().map(|it| (None, it.sections));
    let calls = frames.chain(shots).flat_map(|(frame, spans)| {
        spans.iter().enumerate().map(move |(index, span)| Call {
            frame,
            path: path_of(spans, index),
            cpu: span.cpu.clone(),
            gpu: gpu_time(span),
            missing: span.queue.is_some() && span.gpu.is_none(),
        })
    });
    calls.collect()
}

fn compare_calls(truth: &[Call], traced: &[Call], report: &Report, spoiled: u64, spans: u64) {
    let (mut thrown_away, mut ran_untimed) = (0, 0);
    for (truth, traced) in truth.iter().zip(traced) {
        assert_eq!(
            (traced.frame, &traced.path, &traced.cpu),
            (truth.frame, &truth.path, &truth.cpu)
        );
        match (truth.gpu, traced.gpu) {
            (Some(_), None) if truth.missing => thrown_away += 1,
            (Some(_), None) => ran_untimed += 1,
            (expected, got) => {
                assert_eq!(got, expected.filter(|_| !truth.missing), "{truth:?}")
            }
        }
    }
    assert_eq!(traced.len(), truth.len());

    let (mut never_ran, mut other_causes) = (0, 0);
    for (cause, count) in losses(report) {
        match cause {
            NeverRan => never_ran += count,
            NoHeadroom | OutOfQueries | PendingFrameLimit | ReadFailed => other_causes += count,
            ImpossibleTimestamps if count <= spoiled + spans => other_causes += count,
            _ => panic!("{count} lost to {cause}"),
        }
    }
    let (counted, untimed) = (never_ran + other_causes, thrown_away + ran_untimed);
    let is_all_counted = (untimed..=untimed + spans).contains(&counted);
    assert!(is_all_counted, "{untimed}, and {:?}", losses(report));
    assert!(never_ran <= thrown_away, "work that ran was written off");
}

/// The report must hold the per-frame sums of the calls, which were just found to be right.
fn compare_statistics(calls: &[Call], report: &Report) {
    let mut frames = BTreeMap::<&str, BTreeMap<u64, Vec<&Call>>>::new();
    for call in calls {
        if let Some(frame) = call.frame {
            let path = frames.entry(&call.path).or_default();
            path.entry(frame).or_default().push(call);
        }
    }
    let mut reported = rows(report, &report.sections, "");
    reported.sort_by(|one, other| one.0.cmp(&other.0));
    assert!(reported.iter().map(|row| &row.0).eq(frames.keys()));

    for ((path, frames), (_, row)) in frames.into_iter().zip(reported) {
        let cpu = frames.values().filter_map(|calls| {
            let times = calls
                .iter()
                .map(|it| it.cpu.as_ref().map(|it| it.end - it.start));
            times.sum()
        });
        let gpu = frames.values().filter_map(|calls| {
            let is_whole = calls.iter().all(|call| !call.missing);
            let sum = calls.iter().filter_map(|it| it.gpu).reduce(|a, b| a + b);
            sum.filter(|_| is_whole)
        });
        assert_statistics(row.cpu, cpu.collect(), path);
        assert_statistics(row.gpu, gpu.collect(), path);
    }
}

#[track_caller]
fn assert_statistics(stats: Option<Stats>, mut samples: Vec<Duration>, path: &str) {
    assert_eq!(stats.map(|it| it.last), samples.last().copied(), "{path}");
    let Some(stats) = stats else { return };
    samples.sort();
    let count = samples.len();
    let rank = |percent: usize| samples[(count * percent).div_ceil(100).max(1) - 1];
    let ranks = [stats.min, stats.p50, stats.p95, stats.p99, stats.max];
    assert_eq!(ranks, [0, 50, 95, 99, 100].map(rank), "{path}");
    let mean = samples.iter().sum::<Duration>() / count as u32;
    assert!(stats.samples == count && stats.mean.abs_diff(mean).as_nanos() <= 1);
}
