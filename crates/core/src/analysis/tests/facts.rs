//! Facts, and the rates and shader invocations that come of them.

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
                list.fact("bytes", Count::Total(bytes));
                list.fact("items", Count::Total(5));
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
                if let Some(count) = compute {
                    list.fact("compute_invocations", Count::Spot(count));
                }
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

/// A frame with a scene of two passes, in which these three calls have the fact `n`.
fn scene(run: &mut Run, [own, first, second]: [Option<Count>; 3]) {
    run.frame(MS, |list| {
        list.nest("scene", 1, |list| {
            own.into_iter().for_each(|it| list.fact("n", it));
            for (name, count) in [("first", first), ("second", second)] {
                list.pass(name, 1);
                count.into_iter().for_each(|it| list.fact("n", it));
            }
        });
    });
}

fn means(report: &Report) -> [Option<f64>; 3] {
    let scene = &report.sections[0];
    [scene, &scene.children[0], &scene.children[1]].map(|it| it.facts.get("n").copied())
}

#[test]
fn a_parent_has_its_childrens_counts_once_and_no_partial_sum() {
    use Count::*;
    for (counts, expected) in [
        (
            [Some(Own(1)), Some(Own(2)), Some(Total(4))],
            [Some(7.0), Some(2.0), Some(4.0)],
        ),
        ([None, Some(Own(2)), None], [Some(2.0), Some(2.0), None]),
        (
            [Some(Total(9)), Some(Own(2)), Some(Unknown)],
            [Some(9.0), Some(2.0), None],
        ),
        (
            [Some(Own(1)), Some(Own(2)), Some(Unknown)],
            [None, Some(2.0), None],
        ),
        ([None, Some(Spot(2)), None], [None, Some(2.0), None]),
        (
            [Some(Spot(5)), Some(Spot(2)), Some(Spot(3))],
            [Some(5.0), Some(2.0), Some(3.0)],
        ),
    ] {
        let mut run = Run::new();
        scene(&mut run, counts);
        assert_eq!(means(&run.report()), expected, "{counts:?}");
    }
}

#[test]
fn a_frame_without_a_fact_counts_as_zero_and_one_where_it_is_unknown_does_not() {
    let mut run = Run::with(Settings {
        window: 3,
        ..Settings::default()
    });
    let mut report = Report::default();
    for count in [
        Some(Count::Own(90)),
        Some(Count::Own(30)),
        None,
        Some(Count::Unknown),
    ] {
        scene(&mut run, [None, count, None]);
        run.collector.write_report(&mut report, 0);
    }
    assert_eq!(means(&report), [Some(15.0), Some(15.0), None]);
    assert_eq!(means(&run.run_report()), [Some(40.0), Some(40.0), None]);
    assert_eq!(line(&report, "scene > first:"), "scene > first: n 15");

    scene(&mut run, [None; 3]);
    run.collector.write_report(&mut report, 0);
    assert_eq!(means(&report), [None; 3]);
}

#[test]
fn a_frame_that_lacks_calls_adds_nothing_to_a_mean() {
    let mut run = Run::new();
    for (draws, incomplete) in [(Some(8), false), (Some(2), true), (None, true)] {
        run.frame(MS, |list| {
            list.pass("scene", 1);
            draws
                .into_iter()
                .for_each(|it| list.fact("draws", Count::Own(it)));
            list.calls.incomplete = incomplete;
        });
    }
    assert_eq!(run.report().sections[0].facts["draws"], 8.0);
}

#[test]
fn facts_are_printed_as_text_in_the_unit_that_their_name_gives() {
    let mut run = Run::new();
    run.single_shot(|list| {
        list.pass("upload", 1);
        list.fact("bytes_copied", Count::Own(2_500_000));
        list.fact("a\nb", Count::Own(1_200));
    });
    assert_eq!(
        line(&run.report(), "upload:"),
        r"upload: a\nb 1.20 k, bytes_copied 2.50 MB"
    );
}

#[test]
fn ever_new_names_stay_bounded() {
    let mut run = Run::new();
    for number in 0..300 {
        run.frame(MS, |list| {
            list.pass("scene", 1);
            list.fact(&number.to_string(), Count::Own(1));
        });
    }
    assert_eq!(run.run_report().sections[0].facts.len(), 128);
}
