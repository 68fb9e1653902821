//! Mesa 22.3 crashes at the next label after one is closed in a buffer that did not open it.

use ash::vk;
use ash_profiler::LossCause::{LabelSkipped, LeftOpen};
use testkit::simulated::{Command, Config, Driver};

use super::rig::{Rig, gpu, losses, ms, paths};
use crate::common::{Control, Open, continue_in};

fn rigs() -> impl Iterator<Item = Rig> {
    [Driver::LAVAPIPE_22, Driver::RADV_22]
        .into_iter()
        .flat_map(|driver| {
            Config::both_reset_modes().into_iter().map(move |config| {
                Rig::new(Config {
                    driver,
                    fragile_labels: true,
                    ..config
                })
            })
        })
}

fn labels_begun(rig: &Rig, cmd: vk::CommandBuffer) -> Vec<String> {
    let name = |command| match command {
        Command::BeginLabel(name, _) => Some(name),
        _ => None,
    };
    rig.gpu.commands(cmd).into_iter().filter_map(name).collect()
}

/// "both" ends in the second buffer, in which "after" begins. It gives that buffer's labels.
fn frame_in_two_buffers(rig: &Rig, after: impl FnOnce(vk::CommandBuffer)) -> Vec<String> {
    let second = rig.gpu.begin();
    let first = rig.record_frame(|first| {
        let mut both = rig.open(first, "both");
        continue_in(&mut both, second);
        rig.pass(second, "inside", ms(1));
        both.end();
        after(second);
        rig.pass(first, "elsewhere", ms(0));
        assert_eq!(labels_begun(rig, first), ["both", "elsewhere"]);
    });
    let labels = labels_begun(rig, second);
    rig.gpu.submit(first);
    rig.gpu.submit(second);
    rig.gpu.run();
    labels
}

#[test]
fn a_section_after_a_continued_one_has_its_time_and_no_label() {
    for rig in rigs() {
        for _ in 0..10 {
            let labels = frame_in_two_buffers(&rig, |cmd| rig.pass(cmd, "after", ms(2)));
            assert_eq!(labels, ["inside"]);
        }
        let report = rig.settle();
        assert_eq!(gpu(&report, "both"), (10, ms(1)));
        assert_eq!(gpu(&report, "after"), (10, ms(2)));
        rig.assert_lost(&[(LabelSkipped, 10)]);

        // The same handles get labels again in later frames.
        for _ in 0..2 {
            rig.frame(|cmd| {
                rig.pass(cmd, "later", ms(1));
                assert_eq!(labels_begun(&rig, cmd), ["later"]);
            });
        }
    }
}

#[test]
fn it_is_the_same_for_single_shots_and_other_threads_and_while_profiling_is_off() {
    for (rig, enabled) in rigs()
        .map(|it| (it, true))
        .chain(rigs().map(|it| (it, false)))
    {
        rig.set_enabled(enabled);
        let single_shot = |cmd| rig.open_single_shot(cmd, "after").end();
        assert_eq!(frame_in_two_buffers(&rig, single_shot), ["inside"]);
        let on_a_worker = |cmd| {
            std::thread::scope(|scope| _ = scope.spawn(|| rig.open(cmd, "after").end()));
        };
        assert_eq!(frame_in_two_buffers(&rig, on_a_worker), ["inside"]);
    }
}

#[test]
fn sections_that_continue_together_or_end_out_of_order_do_not_crash() {
    for rig in rigs() {
        for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [2, 0, 1], [2, 1, 0]] {
            let second = rig.gpu.begin();
            let first = rig.record_frame(|first| {
                let mut moved = ["outer", "inner"].map(|name| rig.open(first, name));
                moved.iter_mut().for_each(|it| continue_in(it, second));
                let [outer, inner] = moved;
                let mut open = [outer, inner, rig.open(second, "native")].map(Some);
                for index in order {
                    open[index] = None;
                    rig.options().root().open(second, "between").end();
                }
            });
            rig.gpu.submit(first);
            rig.gpu.submit(second);
        }
        assert_eq!(gpu(&rig.settle(), "between").0, 5);
    }
}

#[test]
fn a_single_shot_that_continues_does_not_crash_its_buffer_frames_later() {
    for rig in rigs() {
        let (first, second) = (rig.gpu.begin(), rig.gpu.begin());
        let mut upload = rig.open_single_shot(first, "upload");
        continue_in(&mut upload, second);
        upload.end();
        rig.frames_of(3, "pass", ms(1));
        rig.open_single_shot(second, "next upload").end();
        rig.gpu.submit(first);
        rig.gpu.submit(second);
        assert_eq!(paths(&rig.settle().single_shots), ["upload", "next upload"]);
    }
}

#[test]
fn a_guard_that_drops_in_its_re_recorded_buffer_is_one_left_open() {
    for rig in rigs() {
        let cmd = rig.gpu.begin();
        rig.start_frame(cmd);
        let stale = rig.open(cmd, "stale");
        rig.end_frame();
        rig.gpu.submit(cmd);
        rig.gpu.run();
        rig.frame(|again| {
            assert_eq!(again, cmd);
            drop(stale);
            rig.pass(cmd, "pass", ms(1));
            assert_eq!(labels_begun(&rig, cmd), ["pass"]);
        });
        let report = rig.settle();
        assert_eq!(gpu(&report, "pass"), (1, ms(1)));
        assert_eq!(losses(&report), [(LeftOpen, 1)]);
    }
}

#[test]
fn a_stale_guard_does_not_crash_while_profiling_is_off() {
    for rig in rigs() {
        rig.set_enabled(false);
        let mut stale = None;
        rig.frame(|cmd| stale = Some(rig.open(cmd, "stale")));
        rig.frame(|cmd| {
            drop(stale);
            rig.pass(cmd, "pass", ms(1));
        });
        assert_eq!(rig.gpu.take_broken_rules(), []);
    }
}
