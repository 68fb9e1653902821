//! Sections that need no frame.

use std::thread;
use std::time::Duration;

use ash::vk;
use ash_profiler::LossCause::{NeedsHostQueryReset, NoHeadroom, ParentEnded, SingleShotLimit};
use ash_profiler::SectionId;
use testkit::simulated::{Config, TRANSFER};

use super::rig::{Rig, cpu, gpu, losses, ms, node, paths, steady, us};
use crate::common::{Control, Open};

/// Records a single-shot with one child into a buffer of its own.
fn record(rig: &Rig, name: &str, time: Duration) -> (vk::CommandBuffer, SectionId) {
    let cmd = rig.gpu.begin();
    let shot = rig.open_single_shot(cmd, name);
    rig.pass(cmd, "copy", time);
    (cmd, shot.id())
}

#[test]
fn a_program_without_frames_gets_a_sample_for_each_repeat() {
    for rig in Rig::both() {
        for time in [1, 2, 6] {
            rig.gpu.submit(record(&rig, "upload", ms(time)).0);
        }
        rig.flush();
        assert!(
            rig.report()
                .single_shot(&["upload"])
                .is_none_or(|it| it.gpu.is_none())
        );
        let report = rig.settle();
        assert_eq!(paths(&report.single_shots), ["upload", "upload/copy"]);
        assert_eq!((report.frames, report.sections.len()), (0, 0));
        let stats = node(&report, "upload/copy").gpu.unwrap();
        assert_eq!((stats.samples, stats.mean, stats.last), (3, ms(3), ms(6)));
        assert_eq!(node(&report, "upload").gpu_self, Some(Duration::ZERO));
        rig.assert_lost(&[]);
    }
}

#[test]
fn finished_single_shots_make_room_without_a_frame_or_a_flush() {
    for rig in Rig::both() {
        for _ in 0..3_000 {
            rig.gpu.submit(record(&rig, "job", us(5)).0);
            rig.gpu.run();
        }
        assert_eq!(gpu(&rig.settle(), "job"), (128, us(5)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_loader_threads_buffer_is_submitted_many_frames_later() {
    for rig in Rig::both() {
        let load = || record(&rig, "upload", ms(4)).0;
        let cmd = thread::scope(|scope| scope.spawn(load).join().unwrap());
        rig.frames_of(300, "pass", ms(1));
        rig.gpu.submit(cmd);
        rig.frames_of(10, "pass", ms(1));
        assert_eq!(gpu(&rig.report(), "upload/copy"), (1, ms(4)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_single_shot_stays_open_across_frames_and_keeps_its_children() {
    for rig in Rig::both() {
        let cmd = rig.gpu.begin();
        let shot = rig.open_single_shot(cmd, "stream");
        for _ in 0..10 {
            rig.frames_of(1, "pass", ms(1));
            rig.pass(cmd, "chunk", us(100));
        }
        shot.end();
        rig.gpu.submit(cmd);
        let report = rig.settle();
        assert_eq!(paths(&report.sections), ["pass"]);
        assert_eq!(gpu(&report, "stream/chunk"), (1, ms(1)));
        assert_eq!(cpu(&report, "stream"), (1, ms(100)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_single_shot_inside_a_frames_section_is_a_root_of_its_own() {
    for rig in Rig::both() {
        rig.frame(|cmd| {
            let _scene = rig.open(cmd, "scene");
            let bake = rig.open_single_shot(cmd, "bake");
            rig.pass(cmd, "probe", ms(2));
            bake.end();
            rig.pass(cmd, "draw", ms(1));
        });
        let report = rig.settle();
        assert_eq!(paths(&report.sections), ["scene", "scene/draw"]);
        assert_eq!(paths(&report.single_shots), ["bake", "bake/probe"]);
        assert_eq!(gpu(&report, "bake"), (1, ms(2)));
        assert_eq!(steady(report.frame.gpu), (1, ms(3)));
    }
}

#[test]
fn a_nested_single_shot_shares_the_block_and_may_be_inside_a_render_pass() {
    for rig in Rig::both() {
        let cmd = rig.gpu.begin();
        let outer = rig.open_single_shot(cmd, "outer");
        rig.gpu.render_pass(cmd, 1, || {
            let _inner = rig.open_single_shot(cmd, "inner");
            rig.gpu.work(cmd, ms(2));
        });
        outer.end();
        rig.gpu.submit(cmd);
        assert_eq!(gpu(&rig.settle(), "outer/inner"), (1, ms(2)));
    }
}

#[test]
fn a_cpu_single_shot_holds_gpu_single_shots_and_the_work_of_other_threads() {
    for rig in Rig::both() {
        let load = rig.cpu_single_shot("load");
        let parent = load.id();
        let decode = || {
            let _decode = rig.options().parent(parent).cpu_section("decode");
            rig.gpu.sleep(ms(30));
        };
        thread::scope(|scope| _ = scope.spawn(decode));
        rig.gpu.submit(record(&rig, "upload", ms(4)).0);
        rig.settle();
        load.end();
        let report = rig.settle();
        assert_eq!(cpu(&report, "load"), (1, ms(34)));
        assert_eq!(cpu(&report, "load/decode"), (1, ms(30)));
        assert_eq!(gpu(&report, "load/upload/copy"), (1, ms(4)));
        let load = node(&report, "load");
        assert_eq!((load.gpu, load.lost), (None, None));
        rig.assert_lost(&[]);
    }
}

#[test]
fn frames_drawn_while_a_cpu_single_shot_is_open_are_still_timed() {
    for rig in Rig::both() {
        let load = rig.cpu_single_shot("load level");
        rig.frames_of(10, "loading screen", ms(1));
        load.end();
        let report = rig.settle();
        assert_eq!(cpu(&report, "load level"), (1, ms(100)));
        assert_eq!(gpu(&report, "loading screen"), (10, ms(1)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_big_single_shot_grows_at_once_with_host_reset_and_else_the_next_time() {
    for rig in Rig::both() {
        for _ in 0..2 {
            let cmd = rig.gpu.begin();
            let shot = rig.open_single_shot(cmd, "bake");
            let draw = |_| rig.pass(cmd, "probe", us(1));
            rig.gpu.render_pass(cmd, 1, || (0..3_000).for_each(draw));
            shot.end();
            rig.gpu.submit(cmd);
            rig.settle();
        }
        let report = rig.report();
        assert_eq!(gpu(&report, "bake"), (2, ms(3)));
        if rig.config.host_query_reset {
            assert_eq!(gpu(&report, "bake/probe"), (2, ms(3)));
            rig.assert_lost(&[]);
        } else {
            assert_eq!(gpu(&report, "bake/probe"), (1, ms(3)));
            assert!(matches!(losses(&report)[..], [(NoHeadroom, 1..3_000)]));
        }
    }
}

#[test]
fn a_reused_block_does_not_give_its_previous_values() {
    for rig in Rig::both() {
        for time in 1..20 {
            let name = format!("upload {time}");
            rig.gpu.submit(record(&rig, &name, us(time)).0);
            rig.flush();
            assert_eq!(gpu(&rig.settle(), &name), (1, us(time)));
        }
    }
}

#[test]
fn unfinished_single_shots_are_capped_until_they_are_run_or_discarded() {
    for rig in Rig::both_with(|builder| builder.max_pending_single_shots(4)) {
        let record_one = |name| {
            let cmd = rig.gpu.begin();
            let shot = rig.open_single_shot(cmd, name);
            rig.gpu.work(cmd, ms(1));
            (cmd, shot.id())
        };
        let held = ["late", "never", "never", "never"].map(record_one);
        (0..5).for_each(|_| rig.gpu.submit(record_one("excess").0));
        rig.frames_of(20, "pass", ms(1));
        rig.assert_lost(&[(SingleShotLimit, 5)]);

        rig.gpu.submit(held[0].0);
        for &(cmd, id) in &held[1..] {
            rig.gpu.discard(cmd);
            rig.give_up(id);
        }
        rig.settle();
        (0..4).for_each(|_| rig.gpu.submit(record_one("after").0));
        let report = rig.settle();
        assert_eq!(gpu(&report, "late"), (1, ms(1)));
        assert_eq!(gpu(&report, "after"), (4, ms(1)));
        assert_eq!(gpu(&report, "pass"), (20, ms(1)));
        assert!(losses(&report).contains(&(SingleShotLimit, 5)));
    }
}

#[test]
fn discarding_a_finished_or_foreign_id_leaves_other_single_shots_alone() {
    for rig in Rig::both() {
        let (cmd, finished) = record(&rig, "finished", ms(1));
        rig.gpu.submit(cmd);
        rig.settle();
        rig.gpu.submit(record(&rig, "pending", ms(2)).0);
        rig.give_up(finished);
        let other = Rig::new(Config::default());
        (0..3).for_each(|_| rig.give_up(other.cpu_single_shot("foreign").id()));
        rig.frame(|cmd| rig.give_up(rig.open(cmd, "in a frame").id()));
        let report = rig.settle();
        assert_eq!(gpu(&report, "pending"), (1, ms(2)));
        assert_eq!(gpu(&report, "in a frame").0, 1);
    }
}

#[test]
fn a_child_of_a_single_shot_that_is_over_is_counted() {
    for rig in Rig::both() {
        let (cmd, over) = record(&rig, "over", ms(1));
        rig.gpu.submit(cmd);
        rig.settle();
        let (cmd, late) = (rig.gpu.begin(), rig.gpu.begin());
        let next = rig.open_single_shot(cmd, "next");
        rig.options().parent(over).open(late, "late").end();
        next.end();
        rig.gpu.submit(cmd);
        rig.gpu.submit(late);
        assert_eq!(node(&rig.settle(), "next").children, []);
        rig.assert_lost(&[(ParentEnded, 1)]);
    }
}

#[test]
fn an_upload_on_a_transfer_only_family_needs_host_reset() {
    for rig in Rig::both() {
        let transfer = rig.add_queue("transfer", TRANSFER).unwrap();
        let cmd = rig.gpu.begin_on(TRANSFER);
        let upload = transfer.open_single_shot(cmd, "upload");
        rig.gpu.work(cmd, ms(2));
        upload.end();
        rig.gpu.submit(cmd);
        let report = rig.settle();
        assert_eq!(cpu(&report, "upload").0, 1);
        if rig.config.host_query_reset {
            assert_eq!(gpu(&report, "upload"), (1, ms(2)));
        } else {
            rig.assert_lost(&[(NeedsHostQueryReset, 1)]);
        }
    }
}

#[test]
fn children_of_a_single_shot_begun_while_switched_off_never_take_a_frames_queries() {
    for labels in [true, false] {
        for rig in Rig::both_with(|builder| builder.debug_labels(labels)) {
            rig.set_enabled(false);
            let late = rig.gpu.begin();
            let shot = rig.open_single_shot(late, "upload");
            rig.set_enabled(true);
            rig.frame(|_| rig.pass(late, "copy", ms(4)));
            shot.end();
            rig.frames_of(20, "pass", ms(1));
            rig.gpu.submit(late);
            rig.frames_of(20, "pass", ms(1));
            let report = rig.settle();
            assert_eq!(paths(&report.sections), ["pass"]);
            assert_eq!(gpu(&report, "pass"), (40, ms(1)));
        }
    }
}

#[test]
fn one_big_single_shot_does_not_make_every_later_one_big() {
    for rig in Rig::both() {
        let cmd = rig.gpu.begin();
        let shot = rig.open_single_shot(cmd, "bake");
        (0..10_000).for_each(|_| rig.pass(cmd, "probe", us(1)));
        shot.end();
        rig.gpu.submit(cmd);
        for _ in 0..1_000 {
            rig.gpu.submit(record(&rig, "upload", us(5)).0);
            assert!(rig.gpu.live_objects() < 2_000_000);
        }
        assert_eq!(gpu(&rig.settle(), "upload/copy"), (128, us(5)));
    }
}
