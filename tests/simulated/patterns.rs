//! The ways in which renderers spread sections over command buffers.

use ash_profiler::LossCause;
use testkit::simulated::{Command, Config};

use super::rig::{Rig, gpu, losses, ms, node, paths, us};
use crate::common::{self, Control, Open, continue_in};

#[test]
fn a_section_begins_in_one_buffer_and_ends_in_another() {
    for rig in Rig::both() {
        let (first, second) = (rig.gpu.begin(), rig.gpu.begin());
        rig.start_frame(first);
        let mut section = rig.open(first, "both");
        rig.pass(first, "early", ms(1));
        rig.gpu.submit(first);
        continue_in(&mut section, second);
        rig.pass(second, "late", ms(2));
        section.end();
        rig.end_frame();
        rig.gpu.submit(second);
        let report = rig.settle();
        assert_eq!(paths(&report.sections), ["both", "both/early", "both/late"]);
        assert_eq!(gpu(&report, "both"), (1, ms(3)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn two_buffers_interleaved_on_one_thread_keep_their_own_parents() {
    for rig in Rig::both() {
        let second = rig.gpu.begin();
        let first = rig.record_frame(|first| {
            let _render = rig.cpu_section("render");
            let _a = rig.open(first, "a");
            let _b = rig.open(second, "b");
            rig.pass(first, "in a", ms(1));
            rig.pass(second, "in b", ms(2));
            rig.cpu_section("innermost").end();
        });
        rig.gpu.submit(first);
        rig.gpu.submit(second);
        let report = rig.settle();
        assert_eq!(gpu(&report, "render/a/in a"), (1, ms(1)));
        assert_eq!(gpu(&report, "render/b/in b"), (1, ms(2)));
        assert!(node(&report, "render/b/innermost").cpu.is_some());
    }
}

#[test]
fn stored_guards_end_in_any_order() {
    for rig in Rig::both() {
        rig.frame(|cmd| {
            let mut guards = Vec::from(["a", "b", "c"].map(|name| rig.open(cmd, name)));
            for (index, next) in [(1, "under c"), (1, "under a"), (0, "root")] {
                guards.remove(index).end();
                rig.pass(cmd, next, ms(1));
            }
        });
        let report = rig.settle();
        let times = ["a", "a/b", "a/b/c"].map(|path| gpu(&report, path).1);
        assert_eq!(times, [2, 0, 1].map(ms));
        for path in ["a/b/c/under c", "a/under a", "root"] {
            assert_eq!(gpu(&report, path), (1, ms(1)));
        }
    }
}

#[test]
fn a_section_can_ask_for_the_root_or_for_a_parent_that_has_closed() {
    let rig = Rig::new(Config::default());
    rig.frame(|cmd| {
        let closed = rig.open(cmd, "closed").id();
        let _open = rig.open(cmd, "open");
        let _root = rig.options().root().open(cmd, "root");
        rig.open(cmd, "child").end();
        rig.options().parent(closed).cpu_section("adopted").end();
    });
    let expected = ["closed", "closed/adopted", "open", "root", "root/child"];
    assert_eq!(paths(&rig.settle().sections), expected);
}

#[test]
fn the_closure_form_returns_its_value() {
    let rig = Rig::new(Config::default());
    rig.frame(|cmd| {
        let body = || {
            rig.pass(cmd, "inner", ms(1));
            42
        };
        // SAFETY: the buffer is recording.
        let value = unsafe { rig.options().root().scope(cmd, "outer", body) };
        assert_eq!(value, 42);
    });
    assert_eq!(gpu(&rig.settle(), "outer/inner"), (1, ms(1)));
}

#[test]
fn children_in_secondaries_join_the_section_around_their_pass() {
    for rig in Rig::both() {
        for _ in 0..10 {
            rig.frame(|primary| {
                let pass = rig.open(primary, "pass");
                rig.gpu.render_pass(primary, 1, || {
                    for (name, time) in [("opaque", ms(2)), ("glass", ms(1))] {
                        let secondary = rig.gpu.begin_secondary(primary);
                        let child = rig.options().parent(pass.id()).open(secondary, name);
                        rig.pass(secondary, "draw", time);
                        child.end();
                        rig.gpu.execute(primary, secondary);
                    }
                });
            });
        }
        let report = rig.settle();
        assert_eq!(report.sections.len(), 1);
        assert_eq!(gpu(&report, "pass"), (10, ms(3)));
        assert_eq!(gpu(&report, "pass/opaque/draw"), (10, ms(2)));
        assert_eq!(gpu(&report, "pass/glass/draw"), (10, ms(1)));
    }
}

#[test]
fn several_submits_run_before_their_frame_has_ended() {
    for rig in Rig::both() {
        for _ in 0..20 {
            for submit in 0..3 {
                let cmd = rig.gpu.begin();
                if submit == 0 {
                    rig.start_frame(cmd);
                }
                rig.pass(cmd, "part", ms(1));
                rig.gpu.submit(cmd);
                rig.settle();
            }
            rig.end_frame();
        }
        assert_eq!(gpu(&rig.settle(), "part"), (20, ms(3)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn multiview_sections_and_their_children_take_a_query_for_each_view() {
    for views in [2, 3, 6, 32] {
        for rig in Rig::both() {
            for _ in 0..4 {
                rig.frame(|cmd| {
                    let _outside = rig.open(cmd, "outside");
                    rig.gpu.render_pass(cmd, views, || {
                        let eyes = rig.options().view_count(views).open(cmd, "eyes");
                        let cpu_only = rig.cpu_section("sort");
                        // Enough to cross the ends of pools.
                        (0..1_100).for_each(|_| rig.pass(cmd, "draw", us(1)));
                        cpu_only.end();
                        let secondary = rig.gpu.begin_secondary(cmd);
                        rig.options().parent(eyes.id()).open(secondary, "hud").end();
                        rig.gpu.execute(cmd, secondary);
                    });
                    rig.pass(cmd, "after", ms(1));
                });
            }
            let report = rig.settle();
            let whole = if rig.config.host_query_reset { 4 } else { 3 };
            assert_eq!(gpu(&report, "outside/eyes/sort/draw"), (whole, us(1_100)));
            assert_eq!(gpu(&report, "outside/eyes/hud").0, whole);
            assert_eq!(gpu(&report, "outside"), (4, us(2_100)));
        }
    }
}

#[test]
fn a_nonsensical_view_count_harms_nothing() {
    for rig in Rig::both() {
        for _ in 0..3 {
            rig.frame(|cmd| {
                for views in [0, 5_000, u32::MAX] {
                    rig.options().view_count(views).open(cmd, "odd").end();
                }
                rig.pass(cmd, "pass", ms(1));
            });
        }
        assert_eq!(gpu(&rig.settle(), "pass"), (3, ms(1)));
        assert!(rig.gpu.live_objects() < 100_000);
    }
}

#[test]
fn two_profilers_share_a_thread_and_a_buffer_without_mixing() {
    for rig in Rig::both() {
        let builder = common::builder(&rig.gpu, &rig.config);
        let other = super::rig::build_on_its_clock(&rig.gpu, builder);
        for _ in 0..10 {
            rig.frame(|cmd| {
                other.start_frame(cmd);
                let ours = rig.open(cmd, "ours");
                let theirs = other.open(cmd, "theirs");
                rig.pass(cmd, "our child", ms(1));
                other.open(cmd, "their child").end();
                let before = rig.gpu.commands(cmd).len();
                other.options().parent(ours.id()).open(cmd, "foreign").end();
                let is_timestamp = |it: &Command| matches!(it, Command::Timestamp(..));
                assert!(!rig.gpu.commands(cmd)[before..].iter().any(is_timestamp));
                theirs.end();
                other.end_frame();
            });
        }
        assert_eq!(paths(&rig.settle().sections), ["ours", "ours/our child"]);
        other.shut_down();
        let theirs = other.report();
        assert_eq!(gpu(&theirs, "theirs"), (10, ms(1)));
        assert_eq!(gpu(&theirs, "theirs/their child").0, 10);
        assert_eq!(losses(&theirs), [(LossCause::ParentEnded, 10)]);
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_root_section_inside_a_multiview_pass_still_takes_its_view_count() {
    for rig in Rig::both() {
        rig.frame(|cmd| {
            rig.gpu.render_pass(cmd, 2, || {
                let _eyes = rig.options().view_count(2).open(cmd, "eyes");
                let _hud = rig.options().root().open(cmd, "hud");
                rig.gpu.work(cmd, ms(1));
            });
        });
        assert_eq!(gpu(&rig.settle(), "hud"), (1, ms(1)));
    }
}

#[test]
fn a_view_count_holds_for_its_buffer_after_its_frame_even_if_stated_while_switched_off() {
    for (enabled, labels) in [(true, true), (false, true), (false, false)] {
        for rig in Rig::both() {
            let slow = rig.gpu.begin();
            rig.set_enabled(enabled);
            rig.set_debug_labels(labels);
            rig.gpu.render_pass(slow, 2, || {
                let mut eyes = None;
                rig.frame(|_| eyes = Some(rig.options().view_count(2).open(slow, "eyes")));
                rig.set_enabled(true);
                rig.frame(|_| rig.pass(slow, "draw", ms(1)));
            });
            rig.gpu.submit(slow);
            rig.gpu.run();
            let broken = rig.gpu.take_broken_rules();
            assert_eq!(broken, [], "enabled: {enabled}, labels: {labels}");
        }
    }
}
