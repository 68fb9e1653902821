//! The time between command buffers, in which the GPU may work or wait.

use std::time::Duration;

use ash::vk::CommandBuffer;
use ash_profiler::{Bound, HitchCause, Report};
use testkit::simulated::{Config, GRAPHICS};

use super::rig::{Rig, ms, steady, us};
use crate::common::{Control, Open, before_submit, continue_in};

/// Each puts a pass of this time in each of two buffers.
type Recording = fn(&Rig, [CommandBuffer; 2], Duration);

const RECORDINGS: [Recording; 5] = [
    |rig, buffers, time| {
        buffers
            .into_iter()
            .for_each(|cmd| rig.pass(cmd, "pass", time))
    },
    |rig, buffers, time| {
        let _record = rig.cpu_section("record");
        for cmd in [buffers[0], buffers[1]] {
            let _outer = rig.open(cmd, "outer");
            rig.pass(cmd, "pass", time);
        }
    },
    |rig, buffers, time| {
        let mut both = rig.open(buffers[0], "both");
        rig.pass(buffers[0], "pass", time);
        continue_in(&mut both, buffers[1]);
        rig.pass(buffers[1], "pass", time);
    },
    |rig, buffers, time| {
        std::thread::scope(|scope| {
            _ = buffers.map(|cmd| scope.spawn(move || rig.pass(cmd, "pass", time)));
        });
    },
    // Work outside sections is known, if its buffer has a timestamp on either side of it.
    |rig, buffers, time| {
        for cmd in [buffers[0], buffers[1], buffers[0], buffers[1]] {
            rig.gpu.work(
                cmd,
                if cmd == buffers[0] {
                    time / 4
                } else {
                    Duration::ZERO
                },
            );
            rig.pass(cmd, "pass", time / 4);
            rig.gpu.work(
                cmd,
                if cmd == buffers[0] {
                    Duration::ZERO
                } else {
                    time / 4
                },
            );
        }
    },
];

/// The CPU spends `between` after the first buffer has run, and before it submits the second.
fn run(record: Recording, pass: Duration, between: impl Fn(&Rig)) -> Report {
    let rig = Rig::new(Config::default());
    for _ in 0..20 {
        let buffers = [rig.gpu.begin(), rig.gpu.begin()];
        rig.start_frame(buffers[0]);
        record(&rig, buffers, pass);
        rig.close_frame(buffers[1]);
        rig.gpu.submit(buffers[0]);
        wait(&rig, || rig.gpu.run());
        between(&rig);
        rig.gpu.submit(buffers[1]);
        wait(&rig, || rig.gpu.run());
    }
    let report = rig.settle();
    rig.assert_lost(&[]);
    report
}

fn wait(rig: &Rig, block: impl FnOnce()) {
    let _wait = rig.wait_section("wait");
    block();
}

#[test]
fn a_wait_between_two_buffers_stays_in_the_span_and_does_not_make_the_frame_gpu_bound() {
    for record in RECORDINGS {
        let report = run(record, us(50), |rig| wait(rig, || rig.gpu.sleep(ms(10))));
        let frame = report.frame;
        assert_eq!(steady(frame.gpu), (20, us(10_100)));
        assert_eq!(
            (frame.gpu_work, frame.gpu_work_at_most),
            (Some(us(100)), Some(us(10_100)))
        );
        assert_eq!(frame.bound, Bound::Unknown);
        assert!(report.to_string().contains("1% to 100%"), "{report}");
    }
}

#[test]
fn cpu_work_between_two_buffers_makes_the_frame_cpu_bound() {
    let report = run(RECORDINGS[0], us(50), |rig| rig.gpu.sleep(ms(10)));
    assert_eq!(report.frame.bound, Bound::Cpu);
}

#[test]
fn work_that_fills_several_buffers_makes_the_frame_gpu_bound() {
    for record in RECORDINGS {
        let frame = run(record, ms(8), |rig| rig.gpu.sleep(us(200))).frame;
        assert_eq!((frame.bound, frame.gpu_work), (Bound::Gpu, Some(ms(16))));
    }
}

#[test]
fn a_long_wait_between_two_buffers_is_no_hitch_of_the_gpus_but_a_long_pass_is() {
    let rig = Rig::new(Config::default());
    for frame in 0..100 {
        let buffers = [rig.gpu.begin(), rig.gpu.begin()];
        rig.start_frame(buffers[0]);
        RECORDINGS[0](&rig, buffers, ms(if frame == 80 { 30 } else { 4 }));
        for (cmd, pause) in [
            (buffers[0], if frame == 50 { 90 } else { 1 }),
            (buffers[1], 0),
        ] {
            rig.gpu.submit(cmd);
            wait(&rig, || rig.gpu.run());
            wait(&rig, || rig.gpu.sleep(ms(pause)));
        }
        rig.end_frame();
    }
    let hitches = rig.settle().hitches;
    let causes = Vec::from_iter(hitches.iter().map(|it| (it.frame, it.cause)));
    assert_eq!(causes, [(50, HitchCause::Wait), (80, HitchCause::Gpu)]);
}

#[test]
fn two_submits_of_one_prerecorded_buffer_have_unknown_time_between_them() {
    let rig = Rig::new(Config::default());
    let cmd = rig.gpu.begin_reusable(GRAPHICS);
    let (root, buffer) = rig.open_prerecorded(cmd, "scene");
    rig.gpu.work(cmd, us(50));
    root.end();
    for _ in 0..20 {
        for pause in [ms(10), ms(0)] {
            before_submit(&buffer);
            rig.gpu.submit(cmd);
            rig.gpu.run();
            rig.gpu.sleep(pause);
        }
        rig.end_frame();
    }
    let frame = rig.settle().frame;
    assert_eq!(
        (frame.gpu_work, frame.gpu_work_at_most),
        (Some(us(100)), Some(us(10_100)))
    );
}
