//! Bytes and items a second, and room for as many sections as were announced.

use ash_profiler::LossCause::NoHeadroom;
use testkit::simulated::{Config, GRAPHICS};

use super::rig::{Rig, gpu, ms, node, us};
use crate::common::{Open, before_submit};

#[track_caller]
fn assert_near(rate: Option<f64>, expected: f64) {
    assert!((rate.unwrap() / expected - 1.0).abs() < 1e-9, "{rate:?}");
}

#[test]
fn a_rate_is_all_the_bytes_or_items_over_all_the_gpu_time() {
    for rig in Rig::both() {
        for (items, time) in [(1_000_000, ms(1)), (1_000_000, ms(3))].repeat(5) {
            rig.frame(|cmd| {
                let _scene = rig.options().items(7).open(cmd, "scene");
                for _ in 0..2 {
                    let options = rig.options().bytes(48 * items).items(items);
                    let _simulate = options.open(cmd, "simulate");
                    rig.pass(cmd, "child", time);
                }
            });
        }
        for report in [rig.settle(), rig.run_report()] {
            assert_near(node(&report, "scene/simulate").bytes_per_second, 24e9);
            assert_near(node(&report, "scene/simulate").items_per_second, 5e8);
            assert_near(node(&report, "scene").items_per_second, 1_750.0);
            assert_eq!(node(&report, "scene").bytes_per_second, None);
            assert_eq!(node(&report, "scene/simulate/child").items_per_second, None);
            assert!(report.to_string().contains("GB/s"), "{report}");
        }
    }
}

#[test]
fn the_bytes_of_a_call_with_no_time_are_left_out_of_the_rate() {
    for rig in Rig::both() {
        for frame in 0..30 {
            let cmd = rig.record_frame(|cmd| {
                let _copy = rig.options().bytes(1 << 40).open(cmd, "copy");
                rig.gpu.work(cmd, ms(1));
            });
            match frame % 10 {
                3 => rig.gpu.discard(cmd),
                _ => rig.gpu.submit(cmd),
            }
            rig.gpu.run();
        }
        let rate = node(&rig.settle(), "copy").bytes_per_second;
        assert_near(rate, (1_u64 << 40) as f64 * 1e3);
    }
}

#[test]
fn no_gpu_time_gives_no_rate_and_huge_counts_do_not_overflow() {
    let rig = Rig::new(Config::default());
    for _ in 0..3 {
        rig.frame(|cmd| {
            rig.options().bytes(8).open(cmd, "instant").end();
            rig.options().bytes(8).cpu_section("parse").end();
            for _ in 0..2 {
                let _huge = rig.options().items(u64::MAX / 2).open(cmd, "huge");
                rig.gpu.work(cmd, ms(1));
            }
        });
    }
    let report = rig.settle();
    assert_eq!(node(&report, "instant").bytes_per_second, None);
    assert_eq!(node(&report, "parse").bytes_per_second, None);
    assert_near(
        node(&report, "huge").items_per_second,
        (u64::MAX / 2) as f64 * 1e3,
    );
}

#[test]
fn single_shots_prerecorded_buffers_and_workers_have_rates() {
    for rig in Rig::both() {
        let (reusable, options) = (rig.gpu.begin_reusable(GRAPHICS), rig.options().items(10));
        let (root, prerecorded) = options.open_prerecorded(reusable, "static");
        rig.gpu.work(reusable, ms(1));
        root.end();
        for _ in 0..10 {
            rig.frame(|cmd| {
                before_submit(&prerecorded);
                rig.gpu.submit(reusable);
                rig.options().items(1).open(cmd, "first").end();
                let job = || {
                    let _job = options.open(cmd, "job");
                    rig.gpu.work(cmd, ms(4));
                };
                std::thread::scope(|scope| _ = scope.spawn(job));
                let _token = options.open_single_shot(cmd, "token");
                rig.gpu.work(cmd, ms(2));
            });
        }
        let report = rig.settle();
        for (name, rate) in [("static", 10_000.0), ("token", 5_000.0), ("job", 2_500.0)] {
            assert_near(node(&report, name).items_per_second, rate);
        }
    }
}

/// A single-shot that runs once.
fn graph(rig: &Rig, announced: Option<u32>, sections: u32) {
    let options = announced.map_or(rig.options(), |count| rig.options().expect_sections(count));
    let cmd = rig.gpu.begin();
    let graph = options.open_single_shot(cmd, "graph");
    (0..sections).for_each(|_| rig.pass(cmd, "node", us(1)));
    graph.end();
    rig.gpu.submit(cmd);
}

#[test]
fn a_single_shot_that_announces_its_sections_has_them_all_timed_the_first_time() {
    for sections in [600, 20_000] {
        for rig in Rig::both() {
            graph(&rig, Some(sections), sections);
            assert_eq!(gpu(&rig.settle(), "graph/node"), (1, us(sections.into())));
            rig.assert_lost(&[]);
        }
    }
}

#[test]
fn with_no_word_or_too_small_a_one_the_loss_names_the_cure() {
    for announced in [None, Some(0), Some(100)] {
        let rig = Rig::new(Config::default());
        graph(&rig, announced, 2_000);
        let report = rig.settle();
        assert_eq!(gpu(&report, "graph"), (1, ms(2)));
        assert_eq!(node(&report, "graph/node").lost, Some(NoHeadroom));
        assert!(report.to_string().contains("expect_sections"), "{report}");
    }
}

#[test]
fn an_absurd_announcement_is_held_to_the_section_limit() {
    for rig in Rig::both_with(|builder| builder.max_sections_per_frame(1_000)) {
        rig.gpu.script(|script| script.most_pools = Some(100));
        graph(&rig, Some(u32::MAX), 10);
        assert_eq!(gpu(&rig.settle(), "graph/node"), (1, us(10)));
        assert!(rig.gpu.live_objects() < 20_000);
    }
}

#[test]
fn a_prerecorded_buffer_has_room_for_what_it_announces_in_every_view() {
    for rig in Rig::both() {
        let cmd = rig.gpu.begin_reusable(GRAPHICS);
        let options = rig.options().expect_sections(3_000).view_count(2);
        let (root, prerecorded) = options.open_prerecorded(cmd, "static");
        let draws = || (0..3_000).for_each(|_| rig.pass(cmd, "draw", us(1)));
        rig.gpu.render_pass(cmd, 2, draws);
        root.end();
        for _ in 0..3 {
            before_submit(&prerecorded);
            rig.end_frame();
            rig.gpu.submit(cmd);
            rig.gpu.run();
        }
        assert_eq!(gpu(&rig.settle(), "static/draw"), (3, ms(3)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn facts_add_up_the_tree_and_bytes_cover_what_is_nested() {
    for rig in Rig::both() {
        rig.frame(|cmd| {
            let options = rig.options().fact("triangles", 9).bytes(100);
            let _scene = options.fact("triangles", 1).open(cmd, "scene");
            for _ in 0..2 {
                let options = rig.options().fact("triangles", 20).fact("lights", 3);
                options.bytes(10).open(cmd, "terrain").end();
            }
        });
        let report = rig.settle();
        let facts = |path| ["triangles", "lights", "bytes"].map(|it| node(&report, path).facts[it]);
        assert_eq!(facts("scene"), [41.0, 6.0, 100.0]);
        assert_eq!(facts("scene/terrain"), [40.0, 6.0, 20.0]);
    }
}

#[test]
fn facts_past_the_limits_are_counted_and_leave_no_partial_sum() {
    let rig = Rig::new(Config::default());
    rig.frame(|cmd| {
        let scene = rig.options().fact("n16", 1).open(cmd, "scene");
        let many = (0..17).fold(rig.options(), |it, n| it.fact(&format!("n{n}"), 1));
        many.open(cmd, "many").end();
        scene.end();
        rig.options()
            .fact(&"x".repeat(257), 1)
            .open(cmd, "new")
            .end();
        for n in 17..100 {
            rig.options()
                .fact(&format!("n{n}"), 1)
                .open(cmd, "new")
                .end();
        }
    });
    let report = rig.settle();
    let counts = ["scene", "scene/many", "new"].map(|path| node(&report, path).facts.len());
    assert_eq!(counts, [16, 16, 64 - 17]);
    let lost = Vec::from_iter(report.lost.iter().map(|it| (it.cause.name(), it.count)));
    assert_eq!(lost, [("fact_limit", 1 + 1 + 36)]);
}
