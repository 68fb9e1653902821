//! `Section::next`: siblings that share a timestamp.

use ash::vk;
use ash_profiler::LossCause::{LeftOpen, OutsideFrame};
use ash_profiler::{Report, Section, SectionKind, SectionOptions};
use testkit::simulated::{COMPUTE, Command, Config, GRAPHICS};

use super::rig::{Rig, cpu, gpu, ms, node, paths};
use crate::common::{Control, Open, before_submit, continue_in, next};

fn next_with(options: SectionOptions<'_>, section: &mut Section, name: &str) {
    // SAFETY: the simulated device checks every handle and state.
    unsafe { options.next(section, name) }
}

fn timestamps(rig: &Rig, cmd: vk::CommandBuffer) -> usize {
    let commands = rig.gpu.commands(cmd).into_iter();
    commands
        .filter(|it| matches!(it, Command::Timestamp(..)))
        .count()
}

/// Goes on from the section `a` to `b`, which has a child, and to `c`. They take 1, 2 and 3 ms.
fn three(rig: &Rig, cmd: vk::CommandBuffer, mut pass: Section) {
    let before = timestamps(rig, cmd);
    rig.gpu.work(cmd, ms(1));
    next(&mut pass, "b");
    rig.pass(cmd, "inner", ms(2));
    rig.gpu.sleep(ms(1));
    next(&mut pass, "c");
    rig.gpu.work(cmd, ms(3));
    pass.end();
    assert_eq!(timestamps(rig, cmd) - before, 3 + 2);
}

#[track_caller]
fn assert_three(rig: &Rig, above: &str, samples: usize) -> Report {
    let report = rig.settle();
    for (path, time) in [("a", 1), ("b", 2), ("b/inner", 2), ("c", 3)] {
        assert_eq!(gpu(&report, &format!("{above}{path}")), (samples, ms(time)));
    }
    rig.assert_lost(&[]);
    report
}

#[test]
fn siblings_share_timestamps_at_the_top_and_below_any_parent() {
    for rig in Rig::both() {
        for _ in 0..10 {
            rig.frame(|cmd| {
                three(&rig, cmd, rig.open(cmd, "a"));
                let outer = rig.open(cmd, "outer");
                three(&rig, cmd, rig.open(cmd, "a"));
                let named = rig.open(cmd, "named");
                let _cpu = rig.cpu_section("cpu");
                three(&rig, cmd, rig.open(cmd, "a"));
                three(&rig, cmd, rig.options().parent(named.id()).open(cmd, "a"));
                drop((_cpu, named, outer));
            });
        }
        for above in ["", "outer/", "outer/named/", "outer/named/cpu/"] {
            let report = assert_three(&rig, above, 10);
            assert_eq!(cpu(&report, &format!("{above}b")), (10, ms(1)));
            assert_eq!(cpu(&report, &format!("{above}c")), (10, ms(0)));
        }
        assert_eq!(
            paths(&rig.report().sections)[..5],
            ["a", "b", "b/inner", "c", "outer"]
        );
    }
}

#[test]
fn they_stay_in_their_single_shot_or_prerecorded_buffer_even_at_its_top() {
    for rig in Rig::both() {
        for _ in 0..3 {
            let cmd = rig.gpu.begin();
            let mut first = rig.open_single_shot(cmd, "first");
            three(&rig, cmd, rig.open(cmd, "a"));
            next(&mut first, "a");
            // It must not be closed between two of its sections.
            rig.flush();
            three(&rig, cmd, first);
            rig.gpu.submit(cmd);
            rig.settle();
        }
        assert_three(&rig, "first/", 3);
        assert_eq!(assert_three(&rig, "", 3).sections, []);
    }
    for rig in Rig::both() {
        let cmd = rig.gpu.begin_reusable(GRAPHICS);
        let (root, prerecorded) = rig.open_prerecorded(cmd, "a");
        three(&rig, cmd, root);
        for _ in 0..5 {
            before_submit(&prerecorded);
            rig.gpu.submit(cmd);
            rig.end_frame();
            rig.gpu.run();
            rig.gpu.sleep(ms(10));
        }
        assert_eq!(assert_three(&rig, "", 5).single_shots, []);
    }
}

#[test]
fn they_keep_their_view_count_and_their_queue() {
    for rig in Rig::both() {
        let compute = rig.add_queue("compute", COMPUTE).unwrap();
        for _ in 0..5 {
            rig.frame(|cmd| {
                let first = rig.options().view_count(3).open(cmd, "a");
                rig.gpu.render_pass(cmd, 3, || three(&rig, cmd, first));
                let other = rig.gpu.begin_on(COMPUTE);
                compute.start_frame(other);
                let mut pass = compute.open(other, "cull");
                next(&mut pass, "skin");
                rig.gpu.work(other, ms(4));
                pass.end();
                rig.gpu.submit(other);
            });
            rig.gpu.run();
        }
        let report = assert_three(&rig, "", 5);
        assert_eq!(gpu(&report, "skin"), (5, ms(4)));
        assert_eq!(node(&report, "skin").queue, Some(0));
    }
}

#[test]
fn each_has_its_own_options() {
    for config in Config::both_reset_modes() {
        let rig = Rig::new(Config {
            pipeline_statistics: true,
            ..config
        });
        rig.frame(|cmd| {
            let counted = rig.options().statistics(true);
            let work = |count| {
                rig.gpu.invoke(cmd, [0, 0, count]);
                rig.gpu.work(cmd, ms(1));
            };
            let mut pass = counted.fact("rays", 7).open(cmd, "a");
            let before = rig.gpu.commands(cmd).len();
            work(10);
            next_with(counted.isolated(true).color([1, 2, 3]), &mut pass, "b");
            work(20);
            next(&mut pass, "c");
            work(30);
            pass.end();
            let letter = |command| match command {
                Command::Timestamp(..) => Some('t'),
                Command::Barrier(..) => Some('|'),
                Command::Work(_) => Some('w'),
                _ => None,
            };
            let commands = rig.gpu.commands(cmd).split_off(before).into_iter();
            assert_eq!(String::from_iter(commands.filter_map(letter)), "wt|wt|wt");
        });
        let report = rig.settle();
        let [a, b, c] = ["a", "b", "c"].map(|name| node(&report, name));
        let counts = [a, b, c].map(|it| it.statistics.and_then(|it| it.compute_invocations));
        assert_eq!(counts, [Some(10.0), Some(20.0), None]);
        assert_eq!([a, b].map(|it| it.facts.get("rays")), [Some(&7.0), None]);
        assert!(b.color == [1, 2, 3] && c.color != b.color);
        assert_eq!(gpu(&report, "b"), (1, ms(1)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_sibling_follows_a_moved_section_and_adopts_none_of_its_open_children() {
    for rig in Rig::both() {
        let (first, second) = (rig.gpu.begin(), rig.gpu.begin());
        rig.start_frame(first);
        let mut outer = rig.open(first, "outer");
        let mut pass = rig.open(first, "a");
        continue_in(&mut outer, second);
        continue_in(&mut pass, second);
        let child = rig.open(second, "child");
        rig.gpu.work(second, ms(1));
        next(&mut pass, "b");
        child.end();
        rig.gpu.work(second, ms(2));
        drop((pass, outer));
        rig.end_frame();
        [first, second]
            .into_iter()
            .for_each(|cmd| rig.gpu.submit(cmd));
        let report = rig.settle();
        assert_eq!(
            paths(&report.sections),
            ["outer", "outer/a", "outer/a/child", "outer/b"]
        );
        assert_eq!(gpu(&report, "outer/b"), (1, ms(2)));
    }
}

#[test]
fn the_sibling_of_a_wait_is_work_and_one_past_its_frame_shares_nothing() {
    for rig in Rig::both() {
        let mut kept = None;
        let cmd = rig.record_frame(|cmd| {
            let mut section = rig.wait_section("fence");
            rig.gpu.sleep(ms(2));
            next(&mut section, "update");
            rig.gpu.sleep(ms(1));
            section.end();
            kept = Some(rig.open(cmd, "forgotten"));
        });
        next(kept.as_mut().unwrap(), "late");
        drop(kept);
        rig.gpu.submit(cmd);
        rig.frame(|_| {});
        let report = rig.settle();
        assert_eq!(cpu(&report, "update"), (1, ms(1)));
        assert_eq!(node(&report, "update").kind, SectionKind::Cpu);
        assert_eq!(node(&report, "late").gpu, None);
        rig.assert_lost(&[(LeftOpen, 1), (OutsideFrame, 1)]);
    }
}
