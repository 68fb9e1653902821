//! Which calls share a row, and finding a row again.

use super::*;
use crate::analysis::sections::RowLimit;
use crate::report::SectionSummary;

#[test]
fn one_name_on_two_queues_gives_two_rows_and_a_look_up_gives_the_earlier_queues() {
    let mut run = Run::new();
    run.frame(MS, |list| {
        list.cpu("cull", 7);
        list.on(1).nest("cull", 20 * US, |list| {
            list.pass("sort", 4 * US);
            list.pass("compact", 6 * US);
        });
        list.on(0)
            .nest("cull", 9 * US, |list| _ = list.pass("sort", US));
    });
    let report = run.report();
    assert_eq!(names(&report.sections), ["cull"; 3]);
    let found = |path: &[&str]| {
        report
            .section(path)
            .map(|it| (it.queue, it.gpu.unwrap().last))
    };
    assert_eq!(report.sections[1].gpu.unwrap().last, ns(30 * US));
    assert_eq!(found(&["cull"]), Some((None, ns(10 * US))));
    assert_eq!(found(&["cull", "sort"]), Some((None, ns(US))));
    assert_eq!(found(&["cull", "compact"]), Some((Some(0), ns(6 * US))));
}

#[test]
fn an_enclosing_single_shot_is_one_row_whichever_comes_first() {
    for (queue, child_first) in [(CPU_ONLY, true), (CPU_ONLY, false), (1, true), (1, false)] {
        let mut run = Run::new();
        for is_child in [child_first, !child_first, true] {
            run.single_shot(|list| {
                let level = list.on(1).nest("level", 5, |list| {
                    _ = is_child.then(|| list.pass("mesh", 2))
                });
                if is_child {
                    (level.kind, level.queue) = (CallKind::Context, queue);
                    (level.cpu, level.gpu) = (Time::UNUSED, Time::UNUSED);
                }
            });
        }
        let report = run.report();
        let [level] = &report.single_shots[..] else {
            panic!("{report}")
        };
        assert_eq!((level.queue, level.gpu.unwrap().total), (Some(0), ns(5)));
        assert_eq!(level.children[0].gpu.unwrap().samples, 2);
    }
}

#[test]
fn names_that_share_their_first_16_bytes_or_are_not_text_find_their_own_rows() {
    let mut run = Run::new();
    for last in ["a", "b", "a"] {
        run.frame(MS, |list| {
            list.pass(&format!("0123456789abcdef{last}"), 1);
            list.pass("xx", 1);
            *list.calls.names.last_mut().unwrap() = 0xff;
        });
    }
    let report = run.report();
    let rows: Vec<_> = report
        .sections
        .iter()
        .map(|it| (&*it.name, it.gpu.unwrap().samples))
        .collect();
    assert_eq!(
        rows,
        [
            ("0123456789abcdefa", 2),
            ("0123456789abcdefb", 1),
            ("\u{fffd}", 3)
        ]
    );
}

fn summary_within(run: &mut Run, rows: usize) -> Summary {
    let mut summary = Summary::default();
    let limit = RowLimit {
        rows,
        fewest_siblings: 4,
    };
    run.collector
        .write_summary_within(&mut summary, Some(limit), run.now);
    summary
}

fn count(sections: &[SectionSummary]) -> usize {
    sections.iter().map(|it| 1 + count(&it.children)).sum()
}

#[test]
fn a_panel_gets_only_the_rows_that_it_could_show_and_no_single_shots() {
    let mut run = Run::new();
    (0..20_000).for_each(|asset| run.single_shot(|list| _ = list.pass(&asset.to_string(), 1)));
    fn fill(list: &mut List, widths: &[usize]) {
        for index in 0..widths.first().copied().unwrap_or(0) {
            list.nest(&index.to_string(), 1, |list| fill(list, &widths[1..]));
        }
    }
    run.frame(MS, |list| fill(list, &[10, 20, 25]));
    assert_eq!(count(&run.summary().sections), 5_210);

    let summary = summary_within(&mut run, 64);
    assert_eq!((count(&summary.sections), summary.left_out), (210, 0));
    assert_eq!(summary.sections[9].children[19].left_out, 25);
    let summary = summary_within(&mut run, 6);
    assert_eq!((count(&summary.sections), summary.left_out), (6, 4));
    assert_eq!(summary.sections[0].left_out, 20);
}

#[test]
fn a_list_that_is_nested_without_end_is_cut_off() {
    let mut run = Run::new();
    run.frame(MS, |list| {
        for index in 0..2_000_u32 {
            list.pass("level", 1).parent = index.wrapping_sub(1);
        }
    });
    assert_eq!(run.collector.calls_without_room(), 2_000 - 1_024);
}

#[test]
fn memory_is_given_back_after_ten_frames_of_90_000_sections() {
    let mut run = Run::new();
    let draws = |run: &mut Run, frames, count| {
        for _ in 0..frames {
            // Backwards, so that they need sorting too.
            run.frame(MS, |list| {
                (0..count).for_each(|at| list.pass("draw", 1).gpu_begin = -at)
            });
        }
    };
    draws(&mut run, 200, 10);
    let grown = allocation_counter::measure(|| draws(&mut run, 10, 90_000)).bytes_current;
    let shrunk = allocation_counter::measure(|| draws(&mut run, 600, 10)).bytes_current;
    assert!(
        grown > 1_000_000 && grown + shrunk < 10_000,
        "{grown} {shrunk}"
    );
}

#[test]
fn warm_frames_and_summaries_allocate_nothing_as_the_tree_and_its_times_change() {
    let (mut run, mut random) = (Run::new(), fastrand::Rng::with_seed(1));
    let (mut summary, mut allocations) = (Summary::default(), 0);
    for frame in 0..3_000 {
        // Ever slower, so that each is a new worst frame.
        let mut record = run.record(MS + frame, |list| {
            list.wait(US);
            for index in (0..50).filter(|index| (index + frame) % 5 > 0) {
                list.pass(
                    &format!("pass {index:02}"),
                    random.u64(1..100) << random.u32(..6),
                );
                list.fact("bytes", Count::Total(4));
            }
        });
        let count = allocation_counter::measure(|| {
            run.collector.take_in_frame(&mut record);
            run.collector.write_summary(&mut summary, run.now);
        });
        allocations += count.count_total * u64::from(frame >= 150);
    }
    assert_eq!((allocations, summary.sections.len()), (0, 51));
}
