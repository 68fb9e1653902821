//! Why a frame was slow.

use super::*;
use crate::report::HitchCause;

/// Frames of 10 ms, of which `change` may change any before its present.
fn frames(change: impl Fn(&mut Program, u64)) -> Read {
    let program = Program::new().repeat(80, |it, frame| {
        it.acquire().submit(&["scene"], 4 * MS).compute(10 * MS);
        change(it, frame);
        it.show(1);
    });
    program.read()
}

#[track_caller]
fn hitch_of(slow: impl Fn(&mut Program)) -> (HitchCause, Read) {
    let read = frames(|it, frame| {
        if frame == 50 {
            slow(it);
        }
    });
    let found = Vec::from_iter(read.report.hitches.iter().map(|it| it.frame));
    assert_eq!(found, [50], "{}", read.report);
    (read.report.hitches[0].cause, read)
}

#[test]
fn the_cause_is_what_explains_the_most() {
    let (cause, read) = hitch_of(|it| {
        _ = it
            .compile("water", 87 * MS)
            .block("wait for image", 35 * MS, false)
    });
    assert_eq!(cause, HitchCause::Compiles);
    read.says("took 132 ms because of compiles")
        .says("compiling water (87.0 ms); wait for image");

    let (cause, read) = hitch_of(|it| _ = it.compile("water", 10 * MS).compute(50 * MS));
    assert_eq!(cause, HitchCause::Cpu);
    read.says("the CPU worked for 70.0 ms");

    let (cause, read) = hitch_of(|it| _ = it.compute(10 * MS).sleep(50 * MS));
    assert_eq!(cause, HitchCause::Wait);
    read.says("the program slept");
}

#[test]
fn a_wait_for_a_slow_pass_is_the_fault_of_that_pass_on_any_queue() {
    for queue in [0, 1] {
        let (cause, read) = hitch_of(|it| {
            it.queue = queue;
            it.submit(&["bake"], 4000 * MS);
        });
        assert_eq!(cause, HitchCause::Gpu);
        read.says("bake, which doesn't usually run, took 4.00 s");
    }
}

#[test]
fn time_in_which_the_gpu_was_idle_is_not_called_its_work() {
    let (cause, read) = hitch_of(|it| _ = it.compute(1900 * MS).submit(&["copy"], 100 * MS));
    assert_eq!(cause, HitchCause::Cpu);
    read.says("the GPU was idle for 1.91 s; the CPU worked for 1.91 s");
}

#[test]
fn a_pass_that_began_lately_rises_from_its_own_usual_time() {
    let read = frames(|it, frame| match frame {
        50 => _ = it.submit(&["fog"], 90 * MS),
        38.. => _ = it.submit(&["fog"], MS),
        _ => {}
    });
    read.says("fog rose from 1.00 ms to 90.0 ms");
}

#[test]
fn a_steady_rhythm_is_uneven_pacing_and_a_hitch_on_top_of_it_is_still_one() {
    for (period, from) in [(2, 0), (3, 0), (2, 40), (4, 31)] {
        let paced = |it: &mut Program, frame: u64| {
            it.sleep(u64::from(frame >= from && frame % period == 1) * 30 * MS);
        };
        let read = frames(paced);
        assert_eq!(read.report.hitches, [], "{period}, {from}");
        read.says(&format!(
            "uneven pacing: one frame in {period} takes 40.0 ms, and the others 10.0 ms."
        ));

        let read = frames(|it, frame| paced(it.sleep(u64::from(frame == 70) * 200 * MS), frame));
        assert_eq!(
            Vec::from_iter(read.report.hitches.iter().map(|it| it.frame)),
            [70]
        );
    }
    let rare = frames(|it, frame| _ = it.sleep(u64::from(frame % 20 == 19) * 30 * MS));
    assert_eq!((rare.report.hitches.len(), rare.report.pacing), (4, None));
}
