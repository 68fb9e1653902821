//! Buffers that are recorded once and submitted many times.

use std::time::Duration;

use ash::vk;
use ash_profiler::{LossCause, Prerecorded};
use testkit::simulated::GRAPHICS;

use super::capture::Capture;
use super::rig::{PACE, Rig, gpu, ms, node, paths, steady, us};
use crate::common::{Control, Open, before_submit};

struct Recorded {
    cmd: vk::CommandBuffer,
    token: Prerecorded,
}

impl Recorded {
    fn new(rig: &Rig, name: &str, time: Duration) -> Self {
        let cmd = rig.gpu.begin_reusable(GRAPHICS);
        let (root, token) = rig.open_prerecorded(cmd, name);
        rig.gpu.render_pass(cmd, 1, || rig.pass(cmd, "draw", time));
        root.end();
        Self { cmd, token }
    }

    fn submit(&self, rig: &Rig) {
        before_submit(&self.token);
        rig.gpu.submit(self.cmd);
    }

    /// A whole frame of nothing but this buffer.
    fn frame(&self, rig: &Rig) {
        let next = rig.gpu.now() + PACE;
        self.submit(rig);
        rig.end_frame();
        rig.gpu.run_queue(GRAPHICS, rig.lag);
        rig.gpu.sleep_until(next);
    }
}

#[test]
fn a_buffer_submitted_100_times_gives_100_samples() {
    for rig in Rig::both() {
        let recorded = Recorded::new(&rig, "scene", ms(2));
        (0..100).for_each(|_| recorded.frame(&rig));
        let report = rig.settle();
        assert_eq!(paths(&report.sections), ["scene", "scene/draw"]);
        assert_eq!(gpu(&report, "scene/draw"), (100, ms(2)));
        assert_eq!(steady(report.frame.gpu), (100, ms(2)));
        let scene = node(&report, "scene");
        assert_eq!((scene.cpu, scene.lost), (None, None));
        rig.assert_lost(&[]);
    }
}

#[test]
fn one_buffer_per_swapchain_image_gives_each_frame_its_own_submit() {
    for images in [2, 3, 8] {
        for mut rig in Rig::both() {
            rig.lag = images - 1;
            let time = |frame: usize| us(1 + (frame % images) as u64);
            let record = |image| Recorded::new(&rig, "scene", time(image));
            let buffers: Vec<_> = (0..images).map(record).collect();
            let capture = Capture::attach(&rig);
            for frame in 0..40 {
                buffers[frame % images].frame(&rig);
                rig.flush();
            }
            rig.settle();
            let expected: Vec<_> = (0..40).map(|it| (it as u64, Some(time(it)))).collect();
            assert_eq!(capture.finish().first_gpu_times(), expected);
            rig.assert_lost(&[]);
        }
    }
}

#[test]
fn a_resubmit_that_has_not_run_does_not_repeat_the_previous_values() {
    for rig in Rig::both() {
        let recorded = Recorded::new(&rig, "scene", ms(2));
        recorded.frame(&rig);
        recorded.submit(&rig);
        rig.end_frame();
        rig.flush();
        assert_eq!(gpu(&rig.report(), "scene"), (1, ms(2)));
        assert_eq!(gpu(&rig.settle(), "scene"), (2, ms(2)));
    }
}

#[test]
fn prerecorded_and_fresh_buffers_share_frames_in_either_order() {
    for rig in Rig::both() {
        let recorded = Recorded::new(&rig, "static", ms(2));
        for frame in 0..40 {
            if frame % 2 == 0 {
                recorded.submit(&rig);
            }
            rig.frame(|cmd| {
                rig.pass(cmd, "fresh", ms(1));
                if frame % 2 == 1 {
                    recorded.submit(&rig);
                }
            });
        }
        let report = rig.settle();
        assert_eq!(gpu(&report, "static/draw"), (40, ms(2)));
        assert_eq!(gpu(&report, "fresh"), (40, ms(1)));
        assert_eq!(steady(report.frame.gpu_busy), (40, ms(3)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn two_submits_in_one_frame_add_up() {
    for rig in Rig::both() {
        let recorded = Recorded::new(&rig, "step", ms(2));
        for _ in 0..10 {
            recorded.submit(&rig);
            rig.gpu.run();
            recorded.frame(&rig);
        }
        let report = rig.settle();
        assert_eq!(gpu(&report, "step"), (10, ms(4)));
        assert_eq!(node(&report, "step").calls, 2.0);
    }
}

#[test]
fn re_recording_keeps_the_last_submit_and_leaks_no_queries() {
    for rig in Rig::both_with(|builder| builder.window(2_000)) {
        let re_record = |_| {
            let recorded = Recorded::new(&rig, "scene", ms(2));
            recorded.frame(&rig);
            rig.gpu.discard(recorded.cmd);
            rig.gpu
                .discard(Recorded::new(&rig, "never submitted", ms(9)).cmd);
        };
        (0..100).for_each(re_record);
        let live_objects = rig.gpu.live_objects();
        (100..2_000).for_each(re_record);
        assert_eq!(rig.gpu.live_objects(), live_objects);
        let report = rig.settle();
        assert_eq!(paths(&report.sections), ["scene", "scene/draw"]);
        assert_eq!(gpu(&report, "scene"), (2_000, ms(2)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_token_dropped_while_its_buffer_is_pending_keeps_its_queries() {
    for mut rig in Rig::both() {
        rig.lag = usize::MAX;
        for time in 1..20 {
            Recorded::new(&rig, &format!("scene {time}"), us(time)).frame(&rig);
        }
        let report = rig.settle();
        for time in 1..20 {
            assert_eq!(gpu(&report, &format!("scene {time}")), (1, us(time)));
        }
    }
}

#[test]
fn an_announced_submit_that_never_happens_costs_one_sample() {
    for rig in Rig::both() {
        let recorded = Recorded::new(&rig, "scene", ms(2));
        for frame in 0..30 {
            if frame == 10 {
                before_submit(&recorded.token);
                rig.end_frame();
            } else {
                recorded.frame(&rig);
            }
        }
        assert_eq!(gpu(&rig.settle(), "scene"), (29, ms(2)));
        rig.assert_lost(&[(LossCause::NeverRan, 2)]);
    }
}

#[test]
fn a_buffer_stays_valid_while_profiling_is_switched_off_and_on() {
    for rig in Rig::both() {
        let recorded = Recorded::new(&rig, "scene", ms(2));
        for enabled in [true, false, true] {
            rig.set_enabled(enabled);
            (0..10).for_each(|_| recorded.frame(&rig));
        }
        assert_eq!(gpu(&rig.settle(), "scene"), (20, ms(2)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_buffer_recorded_while_switched_off_is_timed_once_switched_on() {
    for rig in Rig::both() {
        rig.set_enabled(false);
        let recorded = Recorded::new(&rig, "scene", ms(2));
        recorded.frame(&rig);
        rig.set_enabled(true);
        (0..10).for_each(|_| recorded.frame(&rig));
        assert_eq!(gpu(&rig.settle(), "scene/draw"), (10, ms(2)));
    }
}

#[test]
fn a_buffer_that_rests_longer_than_the_maximum_age_keeps_its_names() {
    for rig in Rig::both_with(|builder| builder.window(4).max_age(PACE * 5).max_nodes(40)) {
        let recorded = Recorded::new(&rig, "scene", ms(2));
        recorded.frame(&rig);
        (0..200).for_each(|frame| rig.frames_of(1, &format!("other {frame}"), ms(1)));
        recorded.frame(&rig);
        assert_eq!(gpu(&rig.settle(), "scene/draw"), (1, ms(2)));
    }
}

#[test]
fn results_that_lag_the_fence_are_taken_before_the_next_submit() {
    for rig in Rig::both() {
        rig.gpu.script(|script| script.availability_delay = 2);
        let recorded = Recorded::new(&rig, "scene", ms(2));
        (0..10).for_each(|_| recorded.frame(&rig));
        rig.shut_down();
        assert_eq!(gpu(&rig.report(), "scene"), (10, ms(2)));
    }
}

#[test]
fn submits_count_against_the_section_limit_of_their_frame() {
    for rig in Rig::both_with(|builder| builder.max_sections_per_frame(4)) {
        let recorded = Recorded::new(&rig, "step", ms(1));
        for submits in [2, 5, 2] {
            for _ in 0..submits {
                recorded.submit(&rig);
                rig.gpu.run();
            }
            rig.end_frame();
        }
        assert_eq!(gpu(&rig.settle(), "step"), (2, ms(2)));
        rig.assert_lost(&[(LossCause::SectionLimit, 6)]);
    }
}

#[test]
fn a_first_buffer_has_as_much_room_as_a_first_frame() {
    for rig in Rig::both() {
        let cmd = rig.gpu.begin_reusable(GRAPHICS);
        let (root, token) = rig.open_prerecorded(cmd, "scene");
        (0..500).for_each(|_| rig.pass(cmd, "draw", us(2)));
        root.end();
        let recorded = Recorded { cmd, token };
        (0..10).for_each(|_| recorded.frame(&rig));
        assert_eq!(gpu(&rig.settle(), "scene/draw"), (10, ms(1)));
    }
}

#[test]
fn a_submit_that_is_not_measured_cannot_be_lost() {
    for rig in Rig::both() {
        let recorded = Recorded::new(&rig, "scene", ms(2));
        rig.set_enabled(false);
        before_submit(&recorded.token);
        rig.end_frame();
        (0..10).for_each(|_| recorded.frame(&rig));
        rig.assert_lost(&[]);
    }
}
