//! Windows, summaries and whole runs against keeping every sample.

use super::*;
use crate::report::Stats;

fn exact(samples: &[u64]) -> Option<Stats> {
    let mut sorted = samples.to_vec();
    sorted.sort_unstable();
    let last = ns(*samples.last()?);
    let at = |percent: usize| ns(sorted[(sorted.len() * percent).div_ceil(100).max(1) - 1]);
    let total: u64 = samples.iter().sum();
    Some(Stats {
        last,
        mean: ns(total / samples.len() as u64),
        min: at(0),
        max: at(100),
        p50: at(50),
        p95: at(95),
        p99: at(99),
        total: ns(total),
        samples: samples.len(),
    })
}

#[track_caller]
fn assert_within_one_percent(got: Option<Stats>, samples: &[u64]) {
    let (Some(got), Some(exact)) = (got, exact(samples)) else {
        return assert_eq!(got, exact(samples));
    };
    let Stats { p50, p95, p99, .. } = exact;
    assert_eq!(
        Stats {
            p50,
            p95,
            p99,
            ..got
        },
        exact
    );
    for (got, exact) in [(got.p50, p50), (got.p95, p95), (got.p99, p99)] {
        assert!(got.abs_diff(exact) * 100 <= exact, "{got:?} for {exact:?}");
    }
}

#[test]
fn every_kind_of_report_matches_the_samples_whenever_it_is_asked_for() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..90 {
        let window = [1, 5, 32, 128, 300][round % 5];
        let (percent_of_frames, bits) = ([100, 100, 60, 5][round % 4], random.u32(1..36));
        let floor = [0, random.u64(..1 << 20), (1 << 24) - 4][random.usize(..3)];
        // Without a missing time, short ones are summed and ranked many at once.
        let percent_missing = [0, 0, 5][round % 3];
        let mut run = Run::with(Settings {
            window,
            ..Settings::default()
        });
        // By frame: the calls and their sum, if it ran.
        let mut frames = Vec::<Option<(u64, Option<u64>)>>::new();
        for _ in 0..700 {
            let calls = u64::from(random.u32(..100) < percent_of_frames) * random.u64(1..3);
            let time = |_| {
                (random.u32(..100) >= percent_missing)
                    .then(|| floor + (random.u64(..1 << bits) >> random.u32(..4)))
            };
            let times: Vec<_> = (0..calls).map(time).collect();
            run.frame(MS, |list| {
                times
                    .iter()
                    .for_each(|&time| list.pass("pass", 0).gpu = time.into())
            });
            frames.push((calls > 0).then(|| (calls, times.into_iter().sum())));

            let recent: Vec<_> = frames[frames.len().saturating_sub(window)..]
                .iter()
                .flatten()
                .collect();
            let samples: Vec<_> = recent.iter().filter_map(|it| it.1).collect();
            let calls = recent.iter().map(|it| it.0).sum::<u64>() as f64 / recent.len() as f64;
            if recent.is_empty() || random.usize(..1 + round / 3) > 0 {
                continue;
            }
            let summary = &run.summary().sections[0];
            let expected = exact(&samples);
            assert_eq!(
                summary.gpu.map(|it| (it.last, it.mean)),
                expected.map(|it| (it.last, it.mean))
            );
            assert_eq!(
                (summary.calls, summary.gpu_self),
                (calls, expected.map(|it| it.mean))
            );
            assert_eq!(
                summary.frequency,
                recent.len() as f64 / frames.len().min(window) as f64
            );
            assert_eq!(run.report().sections[0].gpu, expected);
            if random.u32(..30) == 0 {
                let all: Vec<_> = frames.iter().filter_map(|it| (*it)?.1).collect();
                assert_within_one_percent(run.run_report().sections[0].gpu, &all);
            }
        }
    }
}

#[test]
fn times_on_either_side_of_what_a_float_holds_stay_exact() {
    for most in (1 << 24) - 3..(1 << 24) + 3 {
        let (mut run, mut random) = (Run::new(), fastrand::Rng::with_seed(most));
        let times: Vec<_> = (0..400).map(|_| most - random.u64(..4)).collect();
        for &time in &times {
            run.frame(MS, |list| _ = list.pass("pass", time));
        }
        assert_eq!(run.report().sections[0].gpu, exact(&times[400 - 128..]));
        assert_within_one_percent(run.run_report().sections[0].gpu, &times);
    }
}

#[test]
fn counts_calls_and_gaps_beyond_16_bits_stay_exact() {
    let mut run = Run::with(Settings {
        window: 100_000,
        max_age: Duration::MAX,
        ..Settings::default()
    });
    let mut samples = Vec::new();
    for frame in 0..110_000 {
        samples.push(if frame % 3 == 0 { 2 * MS } else { MS });
        run.frame(MS, |list| {
            list.pass("steady", samples[frame]);
            if frame % 40_000 == 0 {
                (0..70_000).for_each(|_| _ = list.pass("draw", 1));
            }
        });
    }
    let report = run.report();
    let draw = report.section(&["draw"]).unwrap();
    assert_eq!(
        (draw.calls, draw.gpu.unwrap().total),
        (70_000.0, ns(140_000))
    );
    assert_within_one_percent(run.run_report().sections[0].gpu, &samples);
}

#[test]
fn the_first_time_too_long_for_a_float_allocates_nothing_in_a_warm_summary() {
    let (mut run, mut summary) = (Run::new(), Summary::default());
    for _ in 0..200 {
        run.frame(16 * MS, |list| _ = list.pass("draw", MS));
    }
    run.collector.write_summary(&mut summary, run.now);

    run.frame(17 * MS, |list| _ = list.pass("draw", MS));
    let memory = allocation_counter::measure(|| run.collector.write_summary(&mut summary, run.now));
    assert_eq!(summary.frame.interval.unwrap().max, ns(17 * MS));
    assert_eq!(memory.count_total, 0);
}
