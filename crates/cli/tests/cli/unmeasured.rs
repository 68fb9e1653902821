//! No budget passes on frames that were not measured.

use ash_profiler::LossCause;
use ash_profiler_core::model::Record;

use crate::recordings::{DEVICE, Run};
use crate::support::{Folder, ash_profiler, assert_has};

/// 100 frames. In frame N, "sky" takes 10 µs and "fog" N + 1. `odd` makes frame 50.
fn record(folder: &Folder, cause: LossCause, odd: impl Fn(&mut Run<'_>)) -> String {
    folder.record(DEVICE, |run| {
        for number in 0..100 {
            match number {
                50 => odd(run),
                _ => run.frame(|frame| {
                    frame.gpu("sky", 10);
                    frame.gpu("fog", number + 1);
                }),
            }
        }
        run.count_loss(cause);
    })
}

fn saved(folder: &Folder, file: &str) -> String {
    let report = ash_profiler(&["show", file, "--json"]).exits(0);
    folder.write("report.json", report)
}

/// Those of the `budgets` that fail.
fn failing<'a>(input: &[&str], budgets: &[&'a str]) -> Vec<&'a str> {
    Vec::from_iter(budgets.iter().copied().filter(|budget| {
        let flag = match budget.contains(':') {
            true => "--budget",
            false => "--frame-budget",
        };
        let output = ash_profiler(&[&["check", flag, budget], input].concat());
        let fails = output.stdout.contains("not measured");
        output.exits(fails.into());
        fails
    }))
}

const BROKEN: [&str; 4] = ["fog:max<1s", "fog:mean<1s", "gpu.max<1s", "gpu.mean<1s"];
const HELD: [&str; 5] = [
    "fog:p99<1s",
    "fog:p50<1s",
    "gpu.p95<1s",
    "sky:max<1s",
    "max<1s",
];

#[test]
fn a_section_that_lost_its_time_or_was_left_out_fails_what_that_could_break() {
    let all = [&BROKEN[..], &HELD].concat();
    for cause in [LossCause::NeverRan, LossCause::SectionLimit] {
        let folder = Folder::new();
        let file = record(&folder, cause, |run| {
            run.frame(|frame| {
                frame.gpu("sky", 10);
                match cause {
                    LossCause::NeverRan => frame.lost("fog"),
                    _ => frame.overflow(),
                }
            });
        });
        for input in [
            &[&*file][..],
            &[&saved(&folder, &file)],
            &[&file, "--skip=20"],
        ] {
            let failing = failing(input, &all);
            // Of 80 frames, the 99th percentile is the longest.
            let extra = (input.len() == 2).then_some("fog:p99<1s");
            assert_eq!(
                failing,
                [&BROKEN[..], extra.as_slice()].concat(),
                "{input:?}"
            );
        }
        for choice in ["--skip=51", "--range=0-49"] {
            assert_eq!(failing(&[&file, choice], &all), [""; 0], "{choice}");
        }
        let table = ash_profiler(&["check", &file, "--budget", BROKEN[0]]).exits(1);
        assert_has(&table, &format!("1 time was not measured ({cause})"));
    }
}

#[test]
fn a_partial_sum_from_the_layer_of_0_2_0_is_no_measurement() {
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        for number in 0..100 {
            run.frame(|frame| {
                frame.gpu("fog", 10);
                frame.forget_cpu_times();
                if number == 50 {
                    frame.overflow();
                }
            });
        }
        run.count_loss(LossCause::SectionLimit);
    });
    let budgets = ["fog:max<1s", "fog:p95<1s"];
    assert_eq!(failing(&[&file], &budgets), budgets[..1]);
}

#[test]
fn a_percentile_fails_if_the_missing_frames_could_push_it_over() {
    let folder = Folder::new();
    let file = folder.record(DEVICE, |run| {
        (1..=90).for_each(|micros| run.frame(|frame| frame.gpu("fog", micros)));
        (0..10).for_each(|_| run.frame(|frame| frame.lost("fog")));
        run.count_loss(LossCause::NeverRan);
    });
    let budgets = ["fog:p50<47us", "fog:p95<1s", "fog:p50<90us"];
    assert_eq!(failing(&[&file], &budgets), budgets[..2]);
}

#[test]
fn a_frame_that_was_dropped_counts_for_every_budget() {
    let folder = Folder::new();
    let file = record(&folder, LossCause::SinkOverflow, |run| run.drop_frame());
    let budgets = ["sky:max<1s", "max<1s", "cpu.mean<1s", "p95<1s"];
    assert_eq!(failing(&[&file], &budgets), budgets[..3]);
    assert_eq!(failing(&[&file, "--skip=20"], &budgets), budgets[..3]);
    assert_eq!(failing(&[&file, "--skip=60"], &budgets), [""; 0]);
}

#[test]
fn a_section_that_did_not_run_and_frames_before_a_reset_are_not_missing() {
    let all = [&BROKEN[..], &HELD].concat();
    for resets in [false, true] {
        let folder = Folder::new();
        let file = record(&folder, LossCause::NameCut, |run| {
            if resets {
                run.write(Record::Reset { first_frame: 50 });
            }
            run.frame(|frame| frame.gpu("sky", 10));
        });
        assert_eq!(failing(&[&file], &all), [""; 0]);
        assert_eq!(failing(&[&saved(&folder, &file)], &all), [""; 0]);
    }
}
