//! A profiler that is built with `cpu_times(false)`.

use super::capture::{Capture, gpu_time};
use super::rig::{PACE, Rig, gpu, ms, node, paths, steady};
use crate::common::Open;

fn rigs() -> impl Iterator<Item = Rig> {
    Rig::both_with(|builder| builder.cpu_times(false))
}

fn frame(rig: &Rig) {
    rig.frame(|cmd| {
        let _scene = rig.open(cmd, "scene");
        rig.gpu.sleep(ms(1));
        rig.pass(cmd, "shadows", ms(2));
        rig.pass(cmd, "lights", ms(3));
    });
}

#[test]
fn gpu_times_stand_and_cpu_times_are_absent_with_no_loss() {
    for rig in rigs() {
        (0..10).for_each(|_| frame(&rig));
        let report = rig.settle();
        let expected = [("scene", 5), ("scene/shadows", 2), ("scene/lights", 3)];
        assert_eq!(paths(&report.sections), expected.map(|(path, _)| path));
        for (path, time) in expected {
            assert_eq!(gpu(&report, path), (10, ms(time)));
            let section = node(&report, path);
            assert_eq!((section.cpu, section.lost), (None, None));
        }
        assert_eq!(report.frame.interval.unwrap().p50, PACE);
        assert_eq!(steady(report.frame.gpu), (10, ms(5)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_single_shot_has_its_gpu_time() {
    for rig in rigs() {
        let cmd = rig.gpu.begin();
        let upload = rig.open_single_shot(cmd, "upload");
        rig.pass(cmd, "copy", ms(2));
        upload.end();
        rig.gpu.submit(cmd);
        let report = rig.settle();
        assert_eq!(gpu(&report, "upload"), (1, ms(2)));
        assert_eq!(node(&report, "upload/copy").cpu, None);
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_trace_still_puts_gpu_work_in_its_own_frame() {
    for rig in rigs() {
        let capture = Capture::attach(&rig);
        (0..20).for_each(|_| frame(&rig));
        rig.settle();
        let frames = capture.finish().frames;
        assert_eq!(frames.len(), 20);
        for frame in frames {
            let scene = &frame.sections[0];
            assert_eq!((scene.cpu.clone(), gpu_time(scene)), (None, Some(ms(5))));
            let start = PACE * frame.number as u32;
            assert!((start..=start + ms(1)).contains(&scene.gpu.clone().unwrap().start));
        }
    }
}
