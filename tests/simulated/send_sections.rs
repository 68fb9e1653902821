//! Open sections that move to another thread.

use std::thread;

use ash_profiler::LossCause::LeftOpen;
use ash_profiler::{Section, SendSection};
use testkit::simulated::{Call, Config, GRAPHICS};

use super::rig::{Rig, cpu, gpu, ms, node, paths};
use crate::common::{Control, Open};

const _: () = {
    const fn storable<T: Send + 'static>() {}
    storable::<SendSection>();
};

fn sendable(section: Section) -> SendSection {
    // SAFETY: the simulated device checks every handle and state that a real driver would trust.
    unsafe { section.into_send() }
}

fn on_another_thread<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    thread::scope(|scope| scope.spawn(work).join().unwrap())
}

#[test]
fn a_section_ends_on_another_thread_with_both_its_times() {
    for rig in Rig::both() {
        for _ in 0..10 {
            rig.frame(|cmd| {
                let pass = sendable(rig.open(cmd, "pass"));
                on_another_thread(|| {
                    rig.gpu.work(cmd, ms(2));
                    rig.gpu.sleep(ms(1));
                    pass.end();
                });
                rig.gpu.sleep(ms(1));
                rig.pass(cmd, "next", ms(3));
            });
        }
        let report = rig.settle();
        assert_eq!(paths(&report.sections), ["pass", "next"]);
        assert_eq!(gpu(&report, "pass"), (10, ms(2)));
        assert_eq!(cpu(&report, "pass"), (10, ms(1)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn it_is_the_parent_on_its_first_thread_until_it_ends_and_elsewhere_by_its_id() {
    for rig in Rig::both() {
        rig.frame(|cmd| {
            let _scene = rig.open(cmd, "scene");
            let pass = sendable(rig.open(cmd, "pass"));
            rig.pass(cmd, "here", ms(1));
            on_another_thread(|| {
                let there = rig.options().parent(pass.id()).open(cmd, "there");
                rig.gpu.work(cmd, ms(2));
                there.end();
                drop(pass);
            });
            rig.pass(cmd, "after", ms(4));
        });
        let report = rig.settle();
        assert_eq!(paths(&report.sections).len(), 5);
        assert_eq!(gpu(&report, "scene"), (1, ms(7)));
        assert_eq!(gpu(&report, "scene/pass"), (1, ms(3)));
        assert_eq!(gpu(&report, "scene/pass/here"), (1, ms(1)));
        assert_eq!(gpu(&report, "scene/pass/there"), (1, ms(2)));
        assert_eq!(gpu(&report, "scene/after"), (1, ms(4)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn it_outlives_the_thread_that_began_it() {
    for rig in Rig::both() {
        rig.frame(|cmd| {
            let pass = on_another_thread(|| {
                let pass = sendable(rig.open(cmd, "pass"));
                rig.pass(cmd, "draw", ms(1));
                pass
            });
            rig.gpu.work(cmd, ms(2));
            pass.end();
        });
        let report = rig.settle();
        assert_eq!(gpu(&report, "pass"), (1, ms(3)));
        assert_eq!(gpu(&report, "pass/draw"), (1, ms(1)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn it_is_handed_over_though_its_first_thread_never_records_again() {
    for rig in Rig::both() {
        let cmd = rig.gpu.begin();
        rig.start_frame(cmd);
        let pass = sendable(rig.open(cmd, "pass"));
        rig.pass(cmd, "draw", ms(1));
        on_another_thread(|| {
            pass.end();
            rig.end_frame();
            rig.gpu.submit(cmd);
            assert_eq!(gpu(&rig.settle(), "pass/draw"), (1, ms(1)));
        });
        assert_eq!(gpu(&rig.report(), "pass"), (1, ms(1)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn it_continues_in_another_threads_buffer() {
    for rig in Rig::both() {
        let (first, second) = (rig.gpu.begin(), rig.gpu.begin());
        rig.start_frame(first);
        let mut pass = sendable(rig.open(first, "pass"));
        rig.gpu.work(first, ms(1));
        rig.gpu.submit(first);
        on_another_thread(|| {
            // SAFETY: the simulated device checks the buffer's state.
            unsafe { pass.continue_in(second) };
            rig.gpu.work(second, ms(2));
            pass.end();
        });
        rig.end_frame();
        rig.gpu.submit(second);
        assert_eq!(gpu(&rig.settle(), "pass"), (1, ms(3)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn a_single_shot_ends_on_another_thread_frames_later() {
    for rig in Rig::both() {
        let cmd = rig.gpu.begin();
        let upload = sendable(rig.open_single_shot(cmd, "upload"));
        rig.pass(cmd, "copy", ms(2));
        rig.frames_of(20, "pass", ms(1));
        on_another_thread(|| {
            rig.gpu.work(cmd, ms(1));
            upload.end();
            rig.gpu.submit(cmd);
        });
        let report = rig.settle();
        assert_eq!(gpu(&report, "upload"), (1, ms(3)));
        assert_eq!(gpu(&report, "upload/copy"), (1, ms(2)));
        assert_eq!(paths(&report.sections), ["pass"]);
        rig.assert_lost(&[]);
    }
}

#[test]
fn one_that_outlives_its_frame_spoils_only_that_frame() {
    for rig in Rig::both() {
        let mut forgotten = None;
        rig.frame(|_| forgotten = Some(sendable(rig.cpu_section("forgotten"))));
        rig.frames_of(10, "pass", ms(1));
        on_another_thread(|| drop(forgotten));
        rig.frames_of(10, "pass", ms(1));
        let report = rig.settle();
        assert_eq!(gpu(&report, "pass"), (20, ms(1)));
        assert_eq!(node(&report, "forgotten").cpu, None);
        rig.assert_lost(&[(LeftOpen, 1)]);
    }
}

#[test]
fn it_closes_its_label_while_profiling_is_off_and_is_inert_after_destroy() {
    let rig = Rig::new(Config::default());
    rig.set_enabled(false);
    rig.frame(|cmd| {
        let pass = sendable(rig.open(cmd, "pass"));
        on_another_thread(|| pass.end());
    });
    assert_eq!(rig.gpu.calls(Call::CmdEndLabel), 1);

    rig.set_enabled(true);
    let upload = sendable(rig.open_single_shot(rig.gpu.begin_on(GRAPHICS), "upload"));
    rig.shut_down();
    let calls = rig.gpu.all_calls();
    on_another_thread(|| upload.end());
    assert_eq!(rig.gpu.all_calls(), calls);
}
