//! Which frames are warm-up.

use super::*;

fn warm_frames(count: u64, time_of: impl Fn(u64) -> u64) -> Vec<u64> {
    let program = Program::new().repeat(count, |it, frame| {
        it.acquire().submit(&["draw"], time_of(frame) * MS).show(1);
    });
    program.read().warm_up.frames
}

#[test]
fn slow_first_frames_are_warm_up_and_steady_ones_never_are() {
    assert_eq!(
        warm_frames(60, |frame| if frame < 2 { 500 } else { 5 }),
        [0, 1]
    );
    assert_eq!(warm_frames(60, |_| 5), [0; 0]);
    // A heavy scene, a light one, uneven pacing, and a hitch.
    assert_eq!(
        warm_frames(200, |frame| if frame < 80 { 50 } else { 5 }),
        [0; 0]
    );
    assert_eq!(
        warm_frames(200, |frame| if frame < 80 { 1 } else { 50 }),
        [0; 0]
    );
    assert_eq!(warm_frames(60, |frame| 5 + frame % 2 * 30), [0; 0]);
    assert_eq!(
        warm_frames(300, |frame| if frame % 9 == 2 { 100 } else { 1 }),
        [0; 0]
    );
    assert_eq!(
        warm_frames(60, |frame| if frame == 8 { 25 } else { 5 }),
        [0; 0]
    );
}

#[test]
fn a_loading_screen_is_warm_up_and_is_summed_up() {
    let mut program = Program::new();
    program.submit(&["copy buffer to image"; 10], MS).wait();
    let program = program.repeat(80, |it, frame| {
        it.acquire();
        match frame {
            ..25 => it.submit(&["draw"], MS).wait().sleep(9 * MS),
            25..49 => it.submit(&["copy buffer", "draw"], 5 * MS),
            49 => it
                .compile("karts", 300 * MS)
                .submit(&["copy buffer", "draw"], 100 * MS),
            _ => it.submit(&["draw"], 20 * MS),
        }
        .show(1);
    });
    let summary = program.read().warm_up.summary;
    assert_eq!(
        (summary.frames, summary.compiles, summary.uploads),
        (50, 1, 35)
    );
    let times = [
        summary.time,
        summary.compile_time,
        summary.upload_time,
        summary.gpu_work.unwrap(),
    ];
    assert_eq!(times.map(|time| time.as_millis()), [1001, 300, 230, 475]);
    assert_eq!(summary.cpu_work.unwrap().as_millis(), 300);
}

#[test]
fn each_kind_of_step_has_its_own_first_uses_and_a_step_of_its_own_is_none() {
    let program = Program::new().repeat(30, |it, step| {
        match step {
            0 => it.submit(&["solve"], 9000 * MS),
            1 => it.compile("norm", 50 * MS).submit(&["norm"], 900 * MS),
            2 => it.submit(&["norm", "matrices"], 900 * MS),
            3 | 4 => it.submit(&["norm", "matrices"], 100 * MS),
            5 => it.compile("vector", 50 * MS).submit(&["vector"], MS),
            _ => it.submit(&["vector"], MS),
        }
        .wait();
    });
    assert_eq!(program.read().warm_up.frames, [1, 2, 5]);
}
