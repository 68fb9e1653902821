//! Many threads at once.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Barrier;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::thread;

use ash_profiler::{Compile, LossCause, Prerecorded, Profiler, Section, SectionId};
use testkit::simulated::Config;

use super::rig::{Rig, cpu, gpu, losses, ms, node, paths, us};
use crate::common::{Control, Open};

const _: () = {
    const fn shareable<T: Send + Sync + 'static>() {}
    const fn sendable<T: Send>() {}
    shareable::<Profiler>();
    shareable::<Prerecorded>();
    sendable::<SectionId>();
    sendable::<Compile>();
};

#[test]
fn eight_threads_of_1000_sections_run_past_65536_queries() {
    for rig in Rig::both() {
        for _ in 0..6 {
            rig.frame(|primary| {
                let scene = rig.open(primary, "scene");
                let (rig, parent, start) = (&rig, scene.id(), &Barrier::new(8));
                let record = |worker: u64| {
                    let cmd = rig.gpu.begin_secondary(primary);
                    start.wait();
                    let name = format!("worker {worker}");
                    let _job = rig.options().parent(parent).open(cmd, &name);
                    (1..1_000).for_each(|_| rig.pass(cmd, "draw", us(worker)));
                    cmd
                };
                let secondaries = thread::scope(|scope| {
                    let workers = [1, 2, 3, 4, 5, 6, 7, 8].map(|n| scope.spawn(move || record(n)));
                    workers.map(|worker| worker.join().unwrap())
                });
                for secondary in secondaries {
                    rig.gpu.execute(primary, secondary);
                }
            });
        }
        let report = rig.settle();
        assert_eq!(paths(&report.sections).len(), 17);
        assert_eq!(gpu(&report, "scene"), (6, us(36 * 999)));
        for worker in 1..=8 {
            let path = format!("scene/worker {worker}/draw");
            let (samples, time) = gpu(&report, &path);
            assert_eq!(time, us(worker * 999));
            assert_eq!(samples, if rig.config.host_query_reset { 6 } else { 5 });
            assert_eq!(node(&report, &path).calls, 999.0);
        }
    }
}

#[test]
fn many_threads_of_one_section_each_find_room_by_the_second_frame() {
    for rig in Rig::both() {
        for _ in 0..3 {
            rig.frame(|primary| {
                for _ in 0..100 {
                    let cmd = rig.gpu.begin_secondary(primary);
                    thread::scope(|scope| _ = scope.spawn(|| rig.pass(cmd, "job", us(10))));
                    rig.gpu.execute(primary, cmd);
                }
            });
        }
        let (samples, time) = gpu(&rig.settle(), "job");
        assert!(samples >= 2);
        assert_eq!(time, ms(1));
    }
}

#[test]
fn a_section_open_on_another_thread_is_not_a_parent() {
    let rig = Rig::new(Config::default());
    rig.frame(|_| {
        let _main = rig.cpu_section("main");
        thread::scope(|scope| _ = scope.spawn(|| rig.cpu_section("worker").end()));
    });
    assert_eq!(paths(&rig.settle().sections), ["main", "worker"]);
}

#[test]
fn a_path_gives_no_partial_sum_while_another_thread_has_not_handed_its_call_over() {
    // A thread's first root of a frame and its later ones begin in different ways.
    for earlier_roots in [0, 40] {
        let rig = Rig::new(Config::default());
        let turn = Barrier::new(2);
        thread::scope(|scope| {
            rig.frame(|primary| {
                rig.pass(primary, "job", ms(1));
                rig.pass(primary, "other", ms(2));
                let (rig, turn, cmd) = (&rig, &turn, rig.gpu.begin_secondary(primary));
                scope.spawn(move || {
                    (0..earlier_roots).for_each(|_| rig.pass(cmd, "earlier", us(1)));
                    let job = rig.open(cmd, "job");
                    turn.wait();
                    turn.wait();
                    job.end();
                });
                turn.wait();
            });
            rig.frames_of(20, "later", ms(1));
            let report = rig.report();
            turn.wait();
            assert_eq!(gpu(&report, "other"), (1, ms(2)));
            let job = node(&report, "job");
            assert_eq!((job.gpu, job.lost), (None, Some(LossCause::LeftOpen)));
        });
        assert!(losses(&rig.settle()).contains(&(LossCause::LeftOpen, 1)));
    }
}

#[test]
fn frames_begin_and_end_on_different_threads() {
    for rig in Rig::both() {
        for _ in 0..10 {
            let cmd = rig.gpu.begin();
            thread::scope(|scope| _ = scope.spawn(|| rig.start_frame(cmd)));
            rig.pass(cmd, "pass", ms(1));
            thread::scope(|scope| _ = scope.spawn(|| rig.end_frame()));
            rig.gpu.submit(cmd);
            rig.gpu.run();
        }
        assert_eq!(gpu(&rig.settle(), "pass"), (10, ms(1)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn each_section_that_races_with_end_frame_is_reported_or_counted() {
    const FRAMES: u32 = 500;
    let rig = Rig::with(Config::default(), |builder| builder.window(1_000_000));
    let (calls, frames) = (AtomicU32::new(0), AtomicU32::new(0));
    // Neither thread may finish, or run far ahead, while the other is waiting for a core.
    thread::scope(|scope| {
        let audio = scope.spawn(|| {
            let mut allowed = (0, 500);
            while let frame @ ..FRAMES = frames.load(Relaxed) {
                if frame > allowed.0 {
                    allowed = (frame, calls.load(Relaxed) + 500);
                }
                if calls.load(Relaxed) < allowed.1 {
                    rig.cpu_section("audio").end();
                    calls.fetch_add(1, Relaxed);
                } else {
                    thread::sleep(us(1));
                }
            }
        });
        let frame = |_| {
            rig.frame(|cmd| {
                rig.pass(cmd, "pass", ms(1));
                let before = calls.load(Relaxed);
                frames.fetch_add(1, Relaxed);
                while calls.load(Relaxed) == before && !audio.is_finished() {
                    std::hint::spin_loop();
                }
            });
        };
        let outcome = catch_unwind(AssertUnwindSafe(|| (0..FRAMES).for_each(frame)));
        // After a panic too, or the other thread would wait for ever.
        frames.store(FRAMES, Relaxed);
        outcome.unwrap();
    });
    let calls = calls.into_inner();
    rig.frames_of(1, "pass", ms(1));
    let report = rig.settle();
    assert_eq!(gpu(&report, "pass"), (report.frames as usize, ms(1)));
    let audio = node(&report, "audio");
    let reported = audio.calls * audio.frequency * report.frames as f64;
    assert_eq!(reported.round(), f64::from(calls));
    assert!(
        audio.frequency > 0.5,
        "the threads did not run side by side"
    );
    assert!(matches!(
        losses(&report)[..],
        [] | [(LossCause::LeftOpen, _)]
    ));
}

#[test]
fn reports_flushes_and_uploads_on_other_threads_disturb_no_frame() {
    for rig in Rig::both_with(|builder| builder.window(1_000)) {
        let done = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| {
                while !done.load(Relaxed) {
                    rig.flush();
                    let stats = rig.report().section(&["pass"]).and_then(|it| it.gpu);
                    assert!(stats.is_none_or(|stats| stats.mean == ms(1)));
                }
            });
            let loader = scope.spawn(|| {
                for _ in 0..500 {
                    let cmd = rig.gpu.begin();
                    let upload = rig.open_single_shot(cmd, "upload");
                    rig.pass(cmd, "copy", us(7));
                    upload.end();
                    rig.gpu.submit(cmd);
                }
            });
            let frames = scope.spawn(|| rig.frames_of(1_000, "pass", ms(1)));
            let outcomes = [loader.join(), frames.join()];
            done.store(true, Relaxed);
            assert!(outcomes.iter().all(Result::is_ok));
        });
        let report = rig.settle();
        assert_eq!(gpu(&report, "pass"), (1_000, ms(1)));
        assert_eq!(gpu(&report, "upload/copy"), (500, us(7)));
        rig.assert_lost(&[]);
    }
}

#[test]
fn destroy_races_safely_with_flush() {
    for rig in (0..20).flat_map(|_| Rig::both()) {
        rig.frames_of(4, "pass", ms(1));
        let start = Barrier::new(2);
        thread::scope(|scope| {
            scope.spawn(|| {
                start.wait();
                (0..50).for_each(|_| rig.flush());
            });
            start.wait();
            rig.shut_down();
            rig.gpu.destroy_device();
        });
        assert_eq!(gpu(&rig.report(), "pass"), (4, ms(1)));
    }
}

#[test]
fn the_profiler_can_be_used_while_a_thread_shuts_down() {
    struct AtExit(Profiler, Option<Section>);
    impl Drop for AtExit {
        fn drop(&mut self) {
            self.1.take();
            self.0.cpu_section("at exit").end();
            self.0.cpu_single_shot("at exit").end();
            self.0.compile("at exit").end();
        }
    }
    thread_local!(static STORED: RefCell<Option<AtExit>> = const { RefCell::new(None) });

    let rig = Rig::new(Config::default());
    rig.frame(|_| {
        let profiler = rig.profiler.clone();
        // Touched first, so that it is destroyed after whatever the profiler keeps for the thread.
        let store = move || {
            STORED.with_borrow_mut(|stored| {
                *stored = Some(AtExit(profiler.clone(), Some(profiler.cpu_section("held"))));
            });
        };
        thread::spawn(store).join().unwrap();
    });
    assert_eq!(cpu(&rig.settle(), "held").0, 1);
}

#[test]
fn parents_and_children_may_cross_between_two_threads_both_ways() {
    let rig = Rig::new(Config::default());
    for _ in 0..3 {
        rig.frame(|cmd| {
            let scene = rig.open(cmd, "scene");
            let parent = scene.id();
            let job = || rig.options().parent(parent).cpu_section("job").id();
            let job = thread::scope(|scope| scope.spawn(job).join().unwrap());
            let _merge = rig.options().parent(job).open(cmd, "merge");
            rig.pass(cmd, "draw", ms(1));
        });
    }
    let report = rig.settle();
    assert_eq!(paths(&report.sections).len(), 4);
    assert_eq!(gpu(&report, "scene/job/merge/draw"), (3, ms(1)));
    assert_eq!(node(&report, "scene").gpu_self, Some(ms(0)));
}

#[test]
fn a_section_in_a_thread_locals_destructor_is_timed_or_counted() {
    struct AtExit(Profiler);
    impl Drop for AtExit {
        fn drop(&mut self) {
            self.0.cpu_section("at exit").end();
        }
    }
    thread_local!(static STORED: RefCell<Option<AtExit>> = const { RefCell::new(None) });

    // The order in which thread-locals are first touched decides that of their destructors.
    for (section_before, section_after) in [(false, true), (true, false), (false, false)] {
        let rig = Rig::new(Config::default());
        let profiler = rig.profiler.clone();
        let work = move || {
            let section_if = |wanted: bool| drop(wanted.then(|| profiler.cpu_section("work")));
            section_if(section_before);
            STORED.set(Some(AtExit(profiler.clone())));
            section_if(section_after);
        };
        rig.frame(|_| thread::spawn(work).join().unwrap());
        let report = rig.settle();
        match report.section(&["at exit"]).and_then(|it| it.cpu) {
            Some(_) => assert_eq!(losses(&report), []),
            None => assert_eq!(losses(&report), [(LossCause::ThreadExiting, 1)]),
        }
    }
}
