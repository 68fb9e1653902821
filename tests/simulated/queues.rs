//! Several queues as handles onto one tree.

use std::time::Duration;

use ash::vk;
use ash_profiler::LossCause::{NeverRan, NoTimestamps, OutsideFrame};
use ash_profiler::Profiler;
use testkit::simulated::{COMPUTE, Config, TRANSFER};

use super::rig::{Rig, gpu, losses, ms, node, steady};
use crate::common::{Control, Open};

/// Begins the frame on the compute queue, and records one section there.
fn record_particles(rig: &Rig, compute: &Profiler, time: Duration) -> vk::CommandBuffer {
    let cmd = rig.gpu.begin_on(COMPUTE);
    compute.start_frame(cmd);
    let _particles = compute.open(cmd, "particles");
    rig.gpu.work(cmd, time);
    cmd
}

#[test]
fn each_queue_has_its_own_frame_times_and_valid_bits() {
    for mut config in Config::both_reset_modes() {
        config.families[COMPUTE as usize].valid_bits = 36;
        config.first_tick = (5 << 36) - 1_000;
        let rig = Rig::new(config);
        let compute = rig.add_queue("async compute", COMPUTE).unwrap();
        for _ in 0..20 {
            rig.frame(|cmd| {
                rig.pass(cmd, "scene", ms(5));
                rig.gpu.submit(record_particles(&rig, &compute, ms(3)));
            });
            rig.gpu.run();
        }
        let report = rig.settle();
        assert_eq!((report.frames, report.queues.len()), (20, 1));
        assert_eq!(steady(report.frame.gpu), (20, ms(5)));
        assert_eq!(steady(report.frame.gpu_busy), (20, ms(5)));
        assert_eq!(report.queues[0].name, "async compute");
        assert_eq!(steady(report.queues[0].gpu), (20, ms(3)));
        assert_eq!(steady(report.queues[0].gpu_busy), (20, ms(3)));
        assert_eq!(gpu(&report, "particles"), (20, ms(3)));
        assert_eq!(node(&report, "particles").queue, Some(0));
        assert_eq!(node(&report, "scene").queue, None);
        assert_eq!(compute.report(), report);
        rig.assert_lost(&[]);
    }
}

#[test]
fn progress_on_one_queue_does_not_write_off_work_pending_on_another() {
    for rig in Rig::both() {
        let compute = rig.add_queue("compute", COMPUTE).unwrap();
        for _ in 0..40 {
            rig.frame(|cmd| {
                rig.pass(cmd, "scene", ms(1));
                rig.gpu.submit(record_particles(&rig, &compute, ms(3)));
            });
        }
        let report = rig.settle();
        assert_eq!(gpu(&report, "particles"), (40, ms(3)));
        assert_eq!(gpu(&report, "scene"), (40, ms(1)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_buffer_thrown_away_on_a_queue_that_then_falls_silent_stops_no_other_queue() {
    for rig in Rig::both() {
        let compute = rig.add_queue("compute", COMPUTE).unwrap();
        rig.frame(|_| rig.gpu.discard(record_particles(&rig, &compute, ms(9))));
        rig.frames_of(300, "scene", ms(1));
        assert_eq!(gpu(&rig.report(), "scene"), (128, ms(1)));
        for _ in 0..20 {
            rig.frame(|_| rig.gpu.submit(record_particles(&rig, &compute, ms(3))));
            rig.gpu.run();
        }
        assert_eq!(gpu(&rig.settle(), "particles"), (20, ms(3)));
        rig.assert_lost(&[(NeverRan, 1)]);
    }
}

#[test]
fn timing_comes_back_after_a_rarely_used_queue_filled_the_pending_limit() {
    for rig in Rig::both_with(|builder| builder.max_pending_frames(12)) {
        let compute = rig.add_queue("compute", COMPUTE).unwrap();
        for _ in 0..30 {
            rig.frame(|_| rig.gpu.discard(record_particles(&rig, &compute, ms(9))));
        }
        rig.frames_of(30, "recovering", ms(1));
        rig.frames_of(30, "scene", ms(1));
        assert_eq!(gpu(&rig.settle(), "scene"), (30, ms(1)));
    }
}

#[test]
fn a_queue_needs_its_own_begin_frame() {
    for rig in Rig::both() {
        let compute = rig.add_queue("compute", COMPUTE).unwrap();
        rig.frame(|cmd| {
            rig.pass(cmd, "scene", ms(1));
            let cmd = rig.gpu.begin_on(COMPUTE);
            compute.open(cmd, "particles").end();
            rig.gpu.submit(cmd);
        });
        let report = rig.settle();
        assert_eq!(node(&report, "particles").lost, Some(OutsideFrame));
        assert_eq!(steady(report.frame.gpu), (1, ms(1)));
        rig.assert_lost(&[(OutsideFrame, 1)]);
    }
}

#[test]
fn a_family_without_timestamps_costs_only_its_own_sections() {
    let mut config = Config::default();
    config.families[COMPUTE as usize].valid_bits = 0;
    let rig = Rig::new(config);
    let compute = rig.add_queue("compute", COMPUTE).unwrap();
    rig.frame(|cmd| {
        rig.pass(cmd, "scene", ms(1));
        rig.gpu.submit(record_particles(&rig, &compute, ms(3)));
    });
    let report = rig.settle();
    assert_eq!(steady(report.frame.gpu), (1, ms(1)));
    assert_eq!(report.queues[0].gpu, None);
    rig.assert_lost(&[(NoTimestamps, 1)]);
}

#[test]
fn a_child_on_another_queue_takes_nothing_from_its_parents_self_time() {
    for rig in Rig::both() {
        let compute = rig.add_queue("compute", COMPUTE).unwrap();
        rig.frame(|cmd| {
            let scene = rig.open(cmd, "scene");
            rig.gpu.work(cmd, ms(5));
            let side = rig.gpu.begin_on(COMPUTE);
            compute.start_frame(side);
            let child = compute.options().parent(scene.id()).open(side, "particles");
            rig.gpu.work(side, ms(3));
            child.end();
            rig.gpu.submit(side);
        });
        let report = rig.settle();
        assert_eq!(gpu(&report, "scene/particles"), (1, ms(3)));
        assert_eq!(node(&report, "scene").gpu_self, Some(ms(5)));
        assert_eq!(steady(report.queues[0].gpu_busy), (1, ms(3)));
    }
}

#[test]
fn a_transfer_only_queue_comes_back_from_the_pending_limit_without_events() {
    let [_, with_host_reset] = Config::both_reset_modes();
    let rig = Rig::with(with_host_reset, |builder| builder.max_pending_frames(8));
    let transfer = rig.add_queue("transfer", TRANSFER).unwrap();
    let frame = |name| {
        let cmd = rig.gpu.begin_on(TRANSFER);
        transfer.start_frame(cmd);
        transfer.open(cmd, name).end();
        transfer.end_frame();
        cmd
    };
    let lagging_frames = |count, name, lag| {
        for _ in 0..count {
            rig.gpu.submit(frame(name));
            rig.gpu.run_queue(TRANSFER, lag);
        }
    };
    (0..1_000).for_each(|_| rig.gpu.discard(frame("thrown away")));
    lagging_frames(200, "far behind", 30);
    lagging_frames(30, "recovering", 0);
    lagging_frames(10, "copy", 0);
    let report = rig.settle();
    assert_eq!(gpu(&report, "copy").0, 10);
    assert_eq!(losses(&report)[0], (NeverRan, 8));
}
