//! What holds a program's frames back.

use super::*;
use crate::report::{Bound, Slack};

fn frames(frame: impl Fn(&mut Program)) -> Read {
    let program = Program::new().repeat(40, |it, _| {
        frame(it.acquire());
        it.show(1);
    });
    program.read()
}

fn verdict(read: &Read) -> (Bound, Option<Slack>) {
    (read.report.frame.bound, read.report.frame.slack)
}

#[test]
fn a_program_that_sleeps_is_not_bound_by_the_cpu() {
    let read = frames(|it| {
        _ = it
            .compute(200 * US)
            .submit(&["draw"], 400 * US)
            .wait()
            .sleep(19_400 * US)
    });
    assert_eq!(verdict(&read), (Bound::Neither, Some(Slack::Sleeping)));
    read.says("50.0 fps over 40 frames")
        .says("the GPU works for 2% of the frame, and the busiest thread (main) for 1%. The program sleeps")
        .says("(idle: nothing submitted) 19.1 ms")
        .says("A frame ends at a present");
    assert_eq!(read.report.frame.cpu.unwrap().max.as_micros(), 200);
}

#[test]
fn a_full_side_bounds_the_frame_and_the_gpu_comes_first() {
    let both = |cpu, gpu| frames(|it| _ = it.submit(&["draw"], gpu * MS).compute(cpu * MS));
    let bounds = [(1, 10), (10, 1), (10, 9)].map(|(cpu, gpu)| both(cpu, gpu).report.frame.bound);
    assert_eq!(bounds, [Bound::Gpu, Bound::Cpu, Bound::Gpu]);
    both(10, 1).says(
        "CPU-bound: the GPU works for 10% of the frame, and the busiest thread (main) for 100%.",
    );
}

#[test]
fn with_neither_side_full_it_says_what_they_wait_for() {
    let turns = frames(|it| _ = it.compute(5 * MS).submit(&["draw"], 5 * MS));
    assert_eq!(verdict(&turns), (Bound::Neither, Some(Slack::TakingTurns)));
    let held_in_submit = frames(|it| {
        it.compute(5 * MS).submit_length = 5 * MS;
        it.submit(&["draw"], 5 * MS);
    });
    assert_eq!(verdict(&held_in_submit), verdict(&turns));
    let side_by_side = frames(|it| {
        _ = it
            .submit(&["draw"], 5 * MS)
            .compute(4 * MS)
            .wait()
            .sleep(5 * MS)
    });
    assert_eq!(
        verdict(&side_by_side),
        (Bound::Neither, Some(Slack::Sleeping))
    );
    let display = frames(|it| {
        _ = it
            .block("wait for image", 10 * MS, false)
            .compute(3 * MS)
            .submit(&["draw"], 3 * MS)
    });
    assert_eq!(verdict(&display), (Bound::Neither, Some(Slack::Display)));
    display.says("The program waits for the display");

    let gated = frames(|it| {
        it.submit(&["scene"], MS).semaphore_until = Some(it.now + 26 * MS);
        it.submit(&["compose"], MS);
    });
    assert_eq!(verdict(&gated), (Bound::Neither, Some(Slack::Semaphore)));
    assert_eq!(gated.report.frame.gpu.unwrap().mean.as_millis(), 2);
}

#[test]
fn two_queues_that_take_turns_fill_the_gpu() {
    let read = frames(|it| {
        it.submit(&["draw"], 5 * MS).wait().queue = 1;
        it.submit(&["kernel"], 5 * MS);
    });
    assert_eq!(verdict(&read), (Bound::Gpu, None));
    read.says("GPU 10.0 ms")
        .says("GPU main 5.00 ms")
        .says("GPU compute 5.00 ms");
}

#[test]
fn work_that_is_not_timed_gives_no_verdict_unless_the_rest_is_enough() {
    let with_untimed = |cpu, gpu| {
        frames(|it| {
            _ = it
                .submit(&["draw", "?"], gpu * MS)
                .compute(cpu * MS)
                .sleep(10 * MS)
        })
    };
    let unknown = with_untimed(1, 1);
    assert_eq!(verdict(&unknown), (Bound::Unknown, None));
    unknown
        .says("the GPU works for 9% to 100%")
        .says("Some of the GPU's work is untimed");
    assert_eq!(verdict(&with_untimed(100, 1)), (Bound::Cpu, None));
    assert_eq!(verdict(&with_untimed(1, 100)), (Bound::Gpu, None));
}

#[test]
fn the_lows_are_the_mean_rates_of_the_slowest_frames() {
    let lows = |count| {
        let program = Program::new().repeat(count, |it, frame| {
            let time = [(50, 100), (70, 50)].into_iter().find(|it| it.0 == frame);
            it.acquire()
                .submit(&["draw"], time.map_or(10, |it| it.1) * MS)
                .show(1);
        });
        let frame = program.read().report.frame;
        [frame.slowest_percent, frame.slowest_permille]
            .map(|low| low.map(|it| (it.as_micros() + 1000) / 2000 * 2))
    };
    assert_eq!(
        [99, 300, 1000].map(lows),
        [[None, None], [Some(54), None], [Some(24), Some(100)]]
    );
}

#[test]
fn advice_is_only_what_the_layers_user_can_follow() {
    let mut report = frames(|it| _ = it.submit(&["draw"], MS)).report;
    let causes = [
        LossCause::SectionLimit,
        LossCause::DepthLimit,
        LossCause::NodeLimit,
        LossCause::NameCut,
    ];
    report
        .lost
        .extend(causes.map(|cause| crate::report::Loss { cause, count: 1 }));
    let text = report.to_string();
    assert!(
        ["`max_", "guard", "end_frame"]
            .iter()
            .all(|it| !text.contains(it)),
        "{text}"
    );
}

#[test]
fn a_program_without_labels_is_told_its_switch() {
    let read = |words: &[&str]| {
        let mut program = Program::new();
        program.note(What::Device(entries::Device {
            engine: "ggml-vulkan".into(),
            ..Default::default()
        }));
        program
            .repeat(3, |it, _| _ = it.submit(words, MS).wait())
            .read()
    };
    read(&["dispatch #93868c"])
        .says("no debug labels")
        .says("GGML_VK_DEBUG_MARKERS=1");
    read(&["dispatch blur"]).never_says("no debug labels");
    read(&["{blur", "dispatch #93868c", "}"]).never_says("no debug labels");
}
