//! The time of twins under `--count`.

use super::*;

#[test]
fn a_counted_call_is_in_no_time_and_no_hitch_though_the_next_frame_waits_for_it() {
    let present = || {
        What::Present(entries::Present {
            swapchains: vec![1],
        })
    };
    let frame = |it: &mut Program, number| {
        it.runs_twins = number == 50;
        match number {
            50 => it.submit(&["a"], 40 * MS).sleep(MS).note(present()),
            70 => it
                .compute(90 * MS)
                .note(What::TwinMade(90 * MS))
                .submit(&["a"], 2 * MS)
                .show(1),
            _ => it.submit(&["a"], 2 * MS).show(1),
        };
    };
    let read = Program::new().repeat(100, frame).read();
    // The first frame never has an interval.
    assert_eq!(
        (read.frames.len(), read.intervals()),
        (100, vec![2 * MS; 96])
    );
    assert_eq!(read.gpu(&["a"]), Some((97, 2 * MS)));
    let waits = read
        .report
        .section(&["wait for fence"])
        .unwrap()
        .cpu
        .unwrap();
    assert_eq!(waits.max.as_nanos() as u64, 2 * MS);
    assert_eq!((read.losses(), read.report.hitches.len()), (vec![], 0));
}

#[test]
fn a_compile_that_a_counted_call_may_have_held_up_has_no_time() {
    let step = |it: &mut Program, number| {
        it.runs_twins = number == 0;
        it.submit(&["a"], 100 * MS).compile("b", 90 * MS).wait();
    };
    let read = Program::new().repeat(3, step).read();
    assert_eq!(read.warm_up.loading_ends, Some(MS));
    let compiles = &read.report.pipelines;
    assert_eq!((compiles.total, compiles.total_time.as_millis()), (3, 180));
    read.says("2 of 3 steps in 200 ms")
        .says("leaves out those that ran during a counted call");
}
