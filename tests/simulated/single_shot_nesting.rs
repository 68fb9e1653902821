//! Which queries a section in or near a single-shot may use. A single-shot's buffer can be submitted
//! at any time, so it may use only those that are set up for it.

use ash_profiler::LossCause;
use testkit::simulated::COMPUTE;

use super::rig::{Rig, cpu, gpu, ms, node, paths};
use crate::common::Open;

#[test]
fn a_section_that_asks_for_the_root_stays_in_its_buffers_single_shot() {
    for rig in Rig::both() {
        let late = rig.gpu.begin();
        rig.frame(|_| {
            let _shot = rig.open_single_shot(late, "upload");
            let _copy = rig.options().root().open(late, "copy");
            rig.gpu.work(late, ms(2));
        });
        rig.frames_of(20, "pass", ms(1));
        rig.gpu.submit(late);
        assert_eq!(gpu(&rig.settle(), "upload/copy"), (1, ms(2)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_child_single_shot_in_another_buffer_may_run_before_its_parent() {
    for rig in Rig::both() {
        let (outer, inner) = (rig.gpu.begin(), rig.gpu.begin());
        let level = rig.open_single_shot(outer, "level");
        let options = rig.options().parent(level.id());
        let mesh = options.open_single_shot(inner, "mesh");
        rig.gpu.work(inner, ms(2));
        drop((mesh, level));
        rig.gpu.submit(inner);
        assert_eq!(gpu(&rig.settle(), "level/mesh"), (1, ms(2)));
        rig.gpu.submit(outer);
        assert_eq!(gpu(&rig.settle(), "level"), (1, ms(0)));
    }
}

#[test]
fn a_plain_section_that_no_reset_covers_is_timed_only_with_host_reset() {
    for (rig, on_gpu) in Rig::both()
        .zip([false; 2])
        .chain(Rig::both().zip([true; 2]))
    {
        let compute = rig.add_queue("compute", COMPUTE).unwrap();
        let (main, side) = (rig.gpu.begin(), rig.gpu.begin_on(COMPUTE));
        let load = match on_gpu {
            true => rig.open_single_shot(main, "load"),
            false => rig.cpu_single_shot("load"),
        };
        rig.gpu.render_pass(side, 1, || {
            let _bake = compute.options().parent(load.id()).open(side, "bake");
            rig.gpu.work(side, ms(2));
        });
        load.end();
        rig.gpu.submit(side);
        rig.gpu.run();
        rig.gpu.submit(main);
        let report = rig.settle();
        assert_eq!(cpu(&report, "load/bake").0, 1);
        if rig.config.host_query_reset {
            assert_eq!(gpu(&report, "load/bake"), (1, ms(2)));
        } else {
            assert_eq!(node(&report, "load/bake").gpu, None);
            rig.assert_lost(&[(LossCause::OutsideFrame, 1)]);
        }
    }
}

#[test]
fn a_forgotten_single_shot_does_not_swallow_the_frames_that_reuse_its_buffer() {
    for rig in Rig::both_with(|builder| builder.debug_labels(false)) {
        let cmd = rig.gpu.begin();
        std::mem::forget(rig.open_single_shot(cmd, "upload"));
        rig.gpu.submit(cmd);
        rig.gpu.run();
        rig.frames_of(10, "pass", ms(1));
        let report = rig.settle();
        assert_eq!(paths(&report.sections), ["pass"]);
        assert_eq!(gpu(&report, "pass"), (10, ms(1)));
    }
}
