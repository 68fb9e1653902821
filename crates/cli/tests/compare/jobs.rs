//! Programs without presents, sweeps and stopping. The simulated driver's times are exact.

use std::fs;

use serde_json::json;
use testkit::fake::{Fake, Family};

use crate::commands::{command, compare, is_new, line, note};
use crate::programs::{Program, program, variant};
use crate::support::{assert_has, output_of};
use crate::{row, verdicts};

/// In the program: a step is one submit with these kernels' times. Longer ones than it takes to
/// simulate them would be rejected as impossible.
fn work(gpu: &Fake, label: &std::ffi::CStr, steps: u64, times: impl Fn(u64) -> Vec<u64>) {
    let queue = gpu.queue(Family::Compute, 0);
    let pool = gpu.pool(Family::Compute, Default::default());
    for step in 0..steps {
        let cmd = gpu.record(pool, Default::default(), |cmd| {
            gpu.label(cmd, label);
            times(step)
                .into_iter()
                .for_each(|it| gpu.dispatch(cmd, it as _));
            gpu.end_label(cmd);
        });
        gpu.submit(queue, &[cmd]);
    }
}

fn starts(program: &Program) -> usize {
    fs::read(program.path("starts")).unwrap().len()
}

#[test]
fn fewer_and_longer_steps_with_half_the_work_are_faster_from_commands_and_recordings() {
    let mut program = program(|| {
        note("starts", "x");
        match is_new() {
            false => work(&Fake::new(), c"product", 240, |_| vec![10_000]),
            true => work(&Fake::new(), c"product", 20, |_| vec![5000; 12]),
        }
    });
    let of_commands = compare(&program, "--json --rounds 3").json();
    assert_eq!(starts(&program), 6, "no round is played twice");
    let mut words = vec!["compare".to_owned(), "--json".into()];
    for side in ["old", "new"] {
        words.push(format!("--{side}"));
        for number in 0..3 {
            program.variant(side).run(&[]).exits(0);
            words.push(format!("{side}{number}.ashprof"));
            fs::rename(
                program.path("out.ashprof"),
                program.path(words.last().unwrap()),
            )
            .unwrap();
        }
    }
    let of_recordings = output_of(program.command(crate::programs::BINARY).args(words)).json();
    for comparison in [of_commands, of_recordings] {
        assert_eq!(comparison["total_gpu"]["verdict"], "faster");
        assert_eq!(comparison["frame_gpu"]["reason"], "the steps differ");
        assert_eq!(comparison["frame_gpu"]["ratio"], json!(null));
        let product = row(&comparison, &["product"]);
        assert_eq!(
            [&product["old_ns"], &product["new_ns"]],
            [2_400_000, 1_200_000]
        );
        let changes = row(&comparison, &["product", "dispatch"])["changes"].to_string();
        assert_has(&changes, "shape 10000x1x1 → 5000x1x1");
        assert_has(
            &comparison["remark"].to_string(),
            "240 calls in 240 steps, and the new 240 calls in 20",
        );
    }
    let cut = compare(&program, "--json --rounds 1 --frames 10").json();
    assert_eq!(row(&cut, &["product"])["reason"], "the steps differ");
}

#[test]
fn more_calls_in_a_few_steps_are_a_slowdown_in_those() {
    let program = program(|| {
        let calls = |step| if is_new() && step % 20 == 19 { 30 } else { 2 };
        work(&Fake::new(), c"shadows", 60, |step| vec![2000; calls(step)]);
    });
    let text = compare(&program, "--rounds 3 --fail-above 5%").exits(1);
    assert_has(&text, "slower in a few steps: FAIL");
    assert_has(&text, "4.00 µs → 60.0 µs in 3 of");
}

#[test]
fn the_work_of_all_devices_counts_and_a_plain_change_ends_the_rounds() {
    let program = program(|| {
        note("starts", "x");
        let time = if is_new() { 20_000 } else { 10_000 };
        work(&Fake::new(), c"first", 10, |_| vec![time]);
        work(&Fake::new(), c"second", 10, |_| vec![2 * time]);
    });
    let comparison = compare(&program, "--json").json();
    let labels = Vec::from_iter(verdicts(&comparison).into_iter().step_by(2));
    assert_eq!(labels, ["second: slower", "first: slower"]);
    assert_eq!(comparison["total_gpu"]["verdict"], "slower");
    assert_eq!((&comparison["rounds"], starts(&program)), (&json!(3), 6));
}

#[test]
fn a_sweep_names_the_best_and_holds_each_against_the_first() {
    let program = program(|| {
        let time = variant().parse().unwrap();
        work(&Fake::new(), c"tiles", 10, |_| vec![time]);
    });
    let sweep = |flags| {
        let [first, second, third] = ["30000", "20000", "40000"].map(|it| line(&program, it));
        output_of(command(&program, flags, [first, second]).arg(third))
    };
    let results = sweep("--json --name 8 --name 16 --name 32").json();
    assert_eq!(
        (&results["best"], &results["rounds"]),
        (&json!("16"), &json!(3))
    );
    let verdicts = [0, 1].map(|it| &results["comparisons"][it]["total_gpu"]["verdict"]);
    assert_eq!(verdicts, ["faster", "slower"]);
    assert_has(&sweep("--rounds 1").exits(0), "The best is one of");
    sweep("--name a --name b").refuses("3 sides and 2 names");
}
