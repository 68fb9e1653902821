//! Shader invocations. Where Vulkan forbids the query, the loss is counted and the time stands.

use ash::vk;
use ash_profiler::LossCause::{LeftOpen, NeverRan, NoStatistics};
use ash_profiler::{Profiler, Report};
use testkit::simulated::{COMPUTE, Call, Config, GRAPHICS, TRANSFER};

use super::rig::{Rig, gpu, losses, ms, node, us};
use crate::common::{Control, Open, before_submit, continue_in};

const COUNTS: [u64; 3] = [36, 5_000_000_001, 4_096];

fn rigs() -> impl Iterator<Item = Rig> {
    Config::both_reset_modes().into_iter().map(|config| {
        Rig::new(Config {
            pipeline_statistics: true,
            ..config
        })
    })
}

/// Records a millisecond of work with these invocations.
fn work(rig: &Rig, cmd: vk::CommandBuffer, counts: [u64; 3]) {
    rig.gpu.invoke(cmd, counts);
    rig.gpu.work(cmd, ms(1));
}

fn counted_pass(rig: &Rig, handle: &Profiler, cmd: vk::CommandBuffer, name: &str) {
    let _section = handle.options().statistics(true).open(cmd, name);
    work(rig, cmd, COUNTS);
}

#[track_caller]
fn counts(report: &Report, path: &str) -> Option<[Option<f64>; 3]> {
    let it = node(report, path).statistics?;
    Some([
        it.vertex_invocations,
        it.fragment_invocations,
        it.compute_invocations,
    ])
}

fn times(factor: f64) -> Option<[Option<f64>; 3]> {
    Some(COUNTS.map(|count| Some(factor * count as f64)))
}

#[test]
fn the_counts_are_the_sections_own_and_a_mean_for_the_frames_in_which_it_ran() {
    for mut rig in rigs() {
        // The queries still hold earlier frames' counts when they are first looked at.
        rig.lag = 6;
        for calls in [1, 0, 2].repeat(20) {
            rig.frame(|cmd| {
                let _scene = rig.open(cmd, "scene");
                work(&rig, cmd, [1, 2, 3]);
                (0..calls).for_each(|_| counted_pass(&rig, &rig, cmd, "pass"));
                work(&rig, cmd, [4, 5, 6]);
            });
        }
        for report in [rig.settle(), rig.run_report()] {
            assert_eq!(counts(&report, "scene/pass"), times(1.5));
            assert_eq!(counts(&report, "scene"), None);
            assert_eq!(node(&report, "scene/pass").gpu.unwrap().mean, us(1_500));
        }
        rig.assert_lost(&[]);
    }
}

#[test]
fn nothing_is_queried_or_lost_for_sections_that_do_not_ask_or_are_not_measured() {
    for rig in rigs() {
        rig.frames_of(10, "plain", ms(1));
        rig.frame(|_| rig.options().statistics(true).cpu_section("cpu").end());
        rig.set_enabled(false);
        rig.frame(|cmd| counted_pass(&rig, &rig, cmd, "off"));
        assert_eq!(counts(&rig.settle(), "plain"), None);
        assert_eq!(rig.gpu.calls(Call::CmdBeginQuery), 0);
        rig.assert_lost(&[]);
    }
}

#[test]
fn without_the_feature_the_time_stands() {
    for rig in Rig::both() {
        (0..5).for_each(|_| rig.frame(|cmd| counted_pass(&rig, &rig, cmd, "pass")));
        let report = rig.settle();
        assert_eq!(
            (gpu(&report, "pass"), counts(&report, "pass")),
            ((5, ms(1)), None)
        );
        rig.assert_lost(&[(NoStatistics, 5)]);
    }
}

#[test]
fn only_the_outer_of_two_in_one_buffer_is_counted_whatever_lies_between() {
    for rig in rigs() {
        rig.frame(|cmd| {
            let outer = rig.options().statistics(true).open(cmd, "outer");
            counted_pass(&rig, &rig, cmd, "child");
            let between = rig.cpu_section("between");
            counted_pass(&rig, &rig, cmd, "grandchild");
            let options = rig.options().statistics(true);
            options.root().open(cmd, "root").end();
            options.open_single_shot(cmd, "single-shot").end();
            drop((between, outer));
            counted_pass(&rig, &rig, cmd, "next");
        });
        let report = rig.settle();
        assert_eq!(counts(&report, "outer"), times(2.0));
        assert_eq!(counts(&report, "next"), times(1.0));
        for path in ["outer/child", "outer/between/grandchild"] {
            assert_eq!(
                (gpu(&report, path), counts(&report, path)),
                ((1, ms(1)), None)
            );
        }
        rig.assert_lost(&[(NoStatistics, 4)]);
    }
}

#[test]
fn a_worker_that_records_into_a_buffer_with_an_active_query_begins_none() {
    for rig in rigs() {
        rig.frame(|cmd| {
            let outer = rig.options().statistics(true).open(cmd, "outer");
            let options = rig.options().parent(outer.id()).statistics(true);
            std::thread::scope(|scope| _ = scope.spawn(|| options.open(cmd, "job").end()));
        });
        assert_eq!(counts(&rig.settle(), "outer/job"), None);
        rig.assert_lost(&[(NoStatistics, 1)]);
    }
}

#[test]
fn a_path_with_an_uncounted_call_gives_no_partial_sum() {
    for rig in rigs() {
        rig.frame(|cmd| {
            counted_pass(&rig, &rig, cmd, "pass");
            let _other = rig.options().statistics(true).open(cmd, "other");
            let _pass = rig.options().root().statistics(true).open(cmd, "pass");
            work(&rig, cmd, COUNTS);
        });
        let report = rig.settle();
        assert_eq!(
            (gpu(&report, "pass"), counts(&report, "pass")),
            ((1, ms(2)), None)
        );
    }
}

#[test]
fn each_buffer_has_a_query_of_its_own() {
    for rig in rigs() {
        let second = rig.gpu.begin();
        rig.frame(|first| {
            let secondary = rig.gpu.begin_secondary(first);
            let open = rig.options().statistics(true).open(first, "first");
            counted_pass(&rig, &rig, second, "second");
            counted_pass(&rig, &rig, secondary, "secondary");
            work(&rig, first, COUNTS);
            open.end();
            rig.gpu.execute(first, secondary);
        });
        rig.gpu.submit(second);
        let report = rig.settle();
        for name in ["first", "second", "secondary"] {
            assert_eq!(counts(&report, name), times(1.0), "{name}");
        }
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_compute_family_counts_only_compute_and_a_transfer_family_nothing() {
    let rig = rigs().nth(1).unwrap();
    let families = [("compute", COMPUTE), ("transfer", TRANSFER)];
    let handles = families.map(|(name, family)| rig.add_queue(name, family).unwrap());
    rig.frame(|_| {
        for (handle, (name, family)) in handles.iter().zip(families) {
            let cmd = rig.gpu.begin_on(family);
            handle.start_frame(cmd);
            counted_pass(&rig, handle, cmd, name);
            rig.gpu.submit(cmd);
        }
    });
    let report = rig.settle();
    assert_eq!(
        counts(&report, "compute"),
        Some([None, None, Some(4_096.0)])
    );
    assert_eq!(counts(&report, "transfer"), None);
    assert_eq!(gpu(&report, "transfer"), (1, ms(1)));
    rig.assert_lost(&[(NoStatistics, 1)]);
}

#[test]
fn a_section_that_moves_to_another_buffer_keeps_its_time() {
    for rig in rigs() {
        let second = rig.gpu.begin();
        let first = rig.record_frame(|first| {
            let mut both = rig.options().statistics(true).open(first, "both");
            work(&rig, first, COUNTS);
            continue_in(&mut both, second);
            work(&rig, second, COUNTS);
        });
        rig.gpu.submit(first);
        rig.gpu.submit(second);
        let report = rig.settle();
        assert_eq!(
            (gpu(&report, "both"), counts(&report, "both")),
            ((1, ms(2)), None)
        );
        rig.assert_lost(&[(NoStatistics, 1)]);
    }
}

#[test]
fn a_section_that_outlives_its_frame_still_ends_its_query() {
    for rig in rigs() {
        let mut late = None;
        let cmd = rig.record_frame(|cmd| {
            late = Some(rig.options().statistics(true).open(cmd, "late"));
        });
        drop(late);
        rig.gpu.submit(cmd);
        (0..20).for_each(|_| rig.frame(|cmd| counted_pass(&rig, &rig, cmd, "pass")));
        let report = rig.settle();
        assert_eq!(
            (counts(&report, "late"), counts(&report, "pass")),
            (None, times(1.0))
        );
        assert!(losses(&report).contains(&(LeftOpen, 1)));
    }
}

#[test]
fn the_views_are_summed_inside_a_multiview_pass_and_around_one() {
    for rig in rigs() {
        for _ in 0..10 {
            rig.frame(|cmd| {
                let options = rig.options().view_count(3);
                let around = options.statistics(true).open(cmd, "around");
                rig.gpu.render_pass(cmd, 3, || work(&rig, cmd, COUNTS));
                around.end();
                let _eyes = options.open(cmd, "eyes");
                for (views, name) in [(3, "three"), (2, "two")] {
                    let passes = || (0..2).for_each(|_| counted_pass(&rig, &rig, cmd, name));
                    rig.gpu.render_pass(cmd, views, passes);
                }
            });
        }
        let report = rig.settle();
        assert_eq!(counts(&report, "around"), times(1.0));
        assert_eq!(counts(&report, "eyes/three"), times(2.0));
        assert_eq!(counts(&report, "eyes/two"), times(2.0));
        rig.assert_lost(&[]);
    }
}

#[test]
fn single_shots_and_prerecorded_buffers_are_counted() {
    for rig in rigs() {
        let (reusable, options) = (
            rig.gpu.begin_reusable(GRAPHICS),
            rig.options().statistics(true),
        );
        let (root, prerecorded) = rig.open_prerecorded(reusable, "static");
        counted_pass(&rig, &rig, reusable, "draw");
        root.end();
        for _ in 0..10 {
            let cmd = rig.gpu.begin();
            let token = options.open_single_shot(cmd, "token");
            work(&rig, cmd, COUNTS);
            token.end();
            before_submit(&prerecorded);
            rig.end_frame();
            rig.gpu.submit(cmd);
            rig.gpu.submit(reusable);
            rig.gpu.run();
        }
        let report = rig.settle();
        assert_eq!(counts(&report, "static/draw"), times(1.0));
        assert_eq!(counts(&report, "token"), times(1.0));
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_frame_with_more_than_were_reset_keeps_its_times_and_the_next_has_room() {
    for rig in rigs() {
        let frame =
            |name| rig.frame(|cmd| (0..400).for_each(|_| counted_pass(&rig, &rig, cmd, name)));
        frame("first");
        frame("next");
        let report = rig.settle();
        assert_eq!(gpu(&report, "first"), (1, ms(400)));
        assert_eq!(counts(&report, "next"), times(400.0));
        match counts(&report, "first") {
            None => assert!(!rig.config.host_query_reset && !report.lost.is_empty()),
            all => assert_eq!((all, report.lost), (times(400.0), vec![])),
        }
    }
}

#[test]
fn late_and_thrown_away_frames_spoil_no_count_and_keep_no_query() {
    for rig in rigs() {
        rig.gpu.script(|script| script.availability_delay = 2);
        let mut warm = 0;
        for frame in 0..2_000 {
            let cmd = rig.record_frame(|cmd| counted_pass(&rig, &rig, cmd, "pass"));
            match frame % 100 {
                3 => rig.gpu.discard(cmd),
                _ => rig.gpu.submit(cmd),
            }
            rig.gpu.run();
            if frame < 300 {
                warm = warm.max(rig.gpu.live_objects());
            }
        }
        assert!(rig.gpu.live_objects() <= warm);
        assert_eq!(counts(&rig.settle(), "pass"), times(1.0));
        rig.assert_lost(&[(NeverRan, 20)]);
    }
}
