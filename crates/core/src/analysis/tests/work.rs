//! Bytes, items and shader invocations.

use super::*;

#[test]
fn a_rate_is_all_the_bytes_over_all_the_time_of_the_calls_that_have_both() {
    let mut run = Run::with(Settings {
        window: 2,
        ..Settings::default()
    });
    for (bytes, time) in [(8_000, Some(100)), (1_000, Some(100)), (3_000, Some(900))] {
        run.frame(MS, |list| {
            for time in [time, None] {
                list.pass("copy", 0).gpu = time.into();
                (
                    list.metrics().bytes,
                    list.calls.metrics.last_mut().unwrap().items,
                ) = (Some(bytes), Some(5));
            }
            list.pass("plain", 5);
        });
    }
    let report = run.report();
    let rates = |it: &SectionReport| (it.bytes_per_second, it.items_per_second, it.statistics);
    assert_eq!(rates(&report.sections[0]), (Some(4e9), Some(1e7), None));
    assert_eq!(rates(&report.sections[1]), (None, None, None));
    assert!(
        report
            .to_string()
            .ends_with("\n\nwork    bytes/s    items/s\ncopy  4.00 GB/s     10.0 M"),
        "{report}"
    );
    assert_eq!(
        run.run_report().sections[0].bytes_per_second,
        Some(12_000.0 / 1_100.0 * 1e9)
    );
}

#[test]
fn invocations_are_a_mean_over_the_frames_in_which_every_call_was_counted() {
    let mut run = Run::new();
    for counts in [
        [Some(10), Some(20)],
        [Some(1_000), None],
        [Some(40), Some(50)],
    ] {
        run.frame(MS, |list| {
            for compute in counts {
                list.pass("simulate", 5);
                list.metrics().statistics = compute.map(|_| Invocations {
                    compute,
                    ..Invocations::default()
                });
            }
        });
        run.frame(MS, |_| {});
    }
    let simulate = &run.report().sections[0];
    let statistics = simulate.statistics.unwrap();
    assert_eq!(
        (
            statistics.compute_invocations,
            statistics.vertex_invocations
        ),
        (Some(60.0), None)
    );
    assert_eq!(simulate.gpu.unwrap().samples, 3);
}
