//! Pauses and baselines.

use super::*;

fn frames(program: &mut Program, count: u64, pass: &str) {
    for _ in 0..count {
        program
            .acquire()
            .submit(&[pass], 2 * MS)
            .compute(MS)
            .show(1);
    }
}

/// A buffer that a paused layer has left without timestamps.
fn untimed(program: &mut Program) -> &mut Program {
    program.submit(&["{menu", "?recorded_in_pause", "}"], 0)
}

#[test]
fn a_pause_is_no_hitch_no_idle_time_and_no_loss() {
    let mut program = Program::new();
    frames(&mut program, 40, "level");
    // It begins and ends in the middle of a frame.
    program.submit(&["level"], 9 * MS).note(What::Paused(true));
    untimed(&mut program).show(1).compile("menu", 900 * MS);
    frames(&mut program, 5, "reused");
    untimed(&mut program).sleep(MS).note(What::Paused(false));
    program.submit(&["level"], 7 * MS).show(1);
    // This one was recorded ahead.
    untimed(&mut program).submit(&["level"], 5 * MS).show(1);
    frames(&mut program, 40, "level");

    let read = program.read();
    assert_eq!(read.intervals(), [2 * MS; 80]);
    assert_eq!(read.gpu(&["level"]), Some((80, 2 * MS)));
    assert_eq!(read.report.frame.gpu_idle.unwrap().max.as_nanos(), 0);
    assert_eq!((read.losses(), read.report.hitches.len()), (vec![], 0));
    read.never_says("menu").never_says("reused");
}

#[test]
fn a_buffer_from_a_pause_that_stays_in_use_is_named() {
    let mut program = Program::new();
    program
        .note(What::Paused(true))
        .sleep(MS)
        .note(What::Paused(false));
    let read = program
        .repeat(100, |it, _| _ = untimed(it).sleep(MS).show(1))
        .read();
    assert_eq!(read.frames.len(), 36);
    read.says("recorded during a pause and is still in use");
}

#[test]
fn a_step_that_the_last_pause_cuts_gives_no_sample() {
    let step = |it: &mut Program, _| _ = it.submit(&["a"], MS).submit(&["b"], MS).wait();
    let mut program = Program::new().repeat(10, step);
    program
        .submit(&["a"], MS)
        .sleep(3 * MS)
        .note(What::Paused(true));
    let read = program.read();
    assert_eq!(read.summary(), (FrameEnd::Wait, 10, 0));
}

#[test]
fn a_frame_limit_counts_only_what_is_recorded() {
    let mut program = Program::asked_for(None, Some(10));
    program.note(What::Paused(true));
    frames(&mut program, 30, "menu");
    program.note(What::Paused(false));
    frames(&mut program, 4, "level");
    let path = program.save();
    let mut follower = crate::recording::Follower::open(&path).unwrap().unwrap();
    assert_eq!(follower.catch_up().unwrap().frames(), 4);
    assert_eq!(Read::of(&path, None).unwrap().frames.len(), 4);
}

#[test]
fn frames_know_the_baselines_before_them() {
    let mut program = Program::new();
    for _ in 0..2 {
        frames(&mut program, 2, "level");
        program.note(What::Baseline(()));
    }
    frames(&mut program, 1, "level");
    let read = program.read();
    let counts = read
        .frames
        .iter()
        .map(|it| it.usage.as_ref().unwrap().baselines);
    assert_eq!(Vec::from_iter(counts), [0, 0, 1, 1, 2]);
    read.says("before frame 2. `--range 0-baseline` chooses")
        .says("before frame 4. `--range 0-baseline2` chooses");
}
