//! The library's use of the heap, counted exactly on the simulated device.
#![cfg(feature = "enabled")]

mod common;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicIsize, AtomicUsize, Ordering::Relaxed};
use std::sync::{Barrier, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use ash::vk;
use ash_profiler::{LossCause, Profiler, ProfilerBuilder, Report};
use testkit::simulated::{Config, GRAPHICS, Gpu};

use common::{Control, Open, before_submit};

static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);
static LIVE_BYTES: AtomicIsize = AtomicIsize::new(0);

thread_local! {
    static IS_MEASURED: Cell<bool> = const { Cell::new(false) };
}

/// Counts what the threads under test allocate outside the simulated device.
struct Counting;

/// A byte after each block says whether it was counted, whichever thread frees it.
fn with_flag(layout: Layout) -> Layout {
    layout.extend(Layout::new::<bool>()).unwrap().0
}

// SAFETY: each block is the front of one from the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let counted = IS_MEASURED.get() && !Gpu::is_running_here();
        if counted {
            ALLOCATIONS.fetch_add(1, Relaxed);
            LIVE_BYTES.fetch_add(layout.size() as isize, Relaxed);
        }
        // SAFETY: the size is not zero, and the flag is inside the block.
        unsafe {
            let block = System.alloc(with_flag(layout));
            if !block.is_null() {
                block.add(layout.size()).write(counted.into());
            }
            block
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block came from `alloc` with this layout.
        unsafe {
            if block.add(layout.size()).read() != 0 {
                LIVE_BYTES.fetch_sub(layout.size() as isize, Relaxed);
            }
            System.dealloc(block, with_flag(layout));
        }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

type Setting = fn(ProfilerBuilder) -> ProfilerBuilder;

struct Loop {
    gpu: Gpu,
    profiler: Profiler,
    /// [`LIVE_BYTES`] before the profiler was built.
    baseline: isize,
}

/// Runs `test` in both reset modes, while no other test is measured.
fn measure(set: Setting, test: impl Fn(&Loop)) {
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let _turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
    for config in Config::both_reset_modes() {
        let gpu = Gpu::new(config.clone());
        let baseline = LIVE_BYTES.load(Relaxed);
        IS_MEASURED.set(true);
        let profiler = common::build(set(common::builder(&gpu, &config))).unwrap();
        let program = Loop {
            gpu,
            profiler,
            baseline,
        };
        test(&program);
        IS_MEASURED.set(false);
        program.profiler.shut_down();
        program.gpu.destroy_device();
    }
}

/// These tests run on the real clock, where a busy machine would make hitches, which keep names.
fn no_hitches(builder: ProfilerBuilder) -> ProfilerBuilder {
    builder.hitch_threshold(2.0, Duration::from_secs(3_600))
}

impl Loop {
    fn frame(&self, record: impl FnOnce(vk::CommandBuffer)) {
        let cmd = self.gpu.begin();
        self.profiler.start_frame(cmd);
        record(cmd);
        self.profiler.end_frame();
        self.gpu.submit(cmd);
        self.gpu.run();
    }

    /// Records each name once, in a tree three deep.
    fn tree(&self, cmd: vk::CommandBuffer, names: &[String]) {
        for group in names.chunks(100) {
            let _group = self.profiler.open(cmd, &group[0]);
            for pass in group[1..].chunks(9) {
                let _pass = self.profiler.open(cmd, &pass[0]);
                for draw in &pass[1..] {
                    self.profiler.open(cmd, draw).end();
                }
            }
        }
    }

    fn bytes(&self) -> isize {
        LIVE_BYTES.load(Relaxed) - self.baseline
    }

    /// After `warm_up` steps, `steps` more may add only a container's slack: less than a word a step.
    #[track_caller]
    fn assert_flat(&self, warm_up: u64, steps: u64, step: impl Fn(u64)) {
        let mut peak = (0, 0);
        for index in 0..warm_up {
            step(index);
            peak = (
                peak.0.max(self.bytes()),
                peak.1.max(self.gpu.live_objects()),
            );
        }
        (warm_up..warm_up + steps).for_each(step);
        let after = (self.bytes(), self.gpu.live_objects());
        println!("bytes and Vulkan objects: {peak:?} when warm, {after:?} after {steps} steps");
        let slack = (4 * steps).min(64_000) as isize;
        assert!(after.0 <= peak.0 + slack && after.1 <= peak.1);
    }
}

fn names(count: usize) -> Vec<String> {
    (0..count).map(|it| format!("section {it:08}")).collect()
}

/// Warms `frame` up until the window is full, and then lets it allocate nothing.
#[track_caller]
fn assert_no_allocations(mut frame: impl FnMut()) {
    (0..150).for_each(|_| frame());
    let before = ALLOCATIONS.load(Relaxed);
    (0..300).for_each(|_| frame());
    assert_eq!(ALLOCATIONS.load(Relaxed) - before, 0);
}

#[track_caller]
fn assert_timed(profiler: &Profiler, name: &str) {
    let report = profiler.report();
    assert_eq!(report.section(&[name]).unwrap().gpu.unwrap().samples, 128);
}

#[test]
fn a_warm_frame_allocates_nothing() {
    let names = names(200);
    measure(no_hitches, |program| {
        assert_no_allocations(|| {
            program.profiler.cpu_section("update").end();
            program.frame(|cmd| program.tree(cmd, &names));
        });
        assert_timed(&program.profiler, &names[0]);
    });
}

#[test]
fn an_experiment_and_a_look_at_it_allocate_nothing() {
    measure(no_hitches, |program| {
        let mut summary = program.profiler.summary();
        assert_no_allocations(|| {
            program.frame(|cmd| {
                let sweep = program.profiler.experiment("sweep", &["a", "b", "c"]);
                for _ in 0..4 {
                    // SAFETY: the simulated device checks every handle and state.
                    let (_section, variant) = unsafe { sweep.section(cmd) };
                    program.gpu.work(cmd, Duration::from_nanos(10 << variant));
                }
            });
            program.profiler.update_summary(&mut summary);
        });
        assert!(summary.experiments[0].decided);
    });
}

#[test]
fn facts_and_a_report_of_them_allocate_nothing() {
    measure(no_hitches, |program| {
        let (profiler, mut report) = (&program.profiler, Report::default());
        assert_no_allocations(|| {
            program.frame(|cmd| {
                let _scene = profiler.options().bytes(8).open(cmd, "scene");
                let options = profiler.options().fact("triangles", 3).fact("lights", 2);
                options.open(cmd, "terrain").end();
            });
            profiler.update_report(&mut report);
        });
        assert_eq!(report.sections[0].facts["triangles"], 3.0);
    });
}

#[test]
fn labels_alone_allocate_nothing() {
    let names = names(20);
    measure(no_hitches, |program| {
        program.profiler.set_enabled(false);
        assert_no_allocations(|| program.frame(|cmd| program.tree(cmd, &names)));
    });
}

#[test]
fn a_warm_frame_on_two_threads_allocates_nothing() {
    let names = names(200);
    measure(no_hitches, |program| {
        let (turn, job) = (Barrier::new(2), Mutex::new(None));
        let hand_over = |cmd| {
            *job.lock().unwrap() = cmd;
            turn.wait();
        };
        let work = || {
            IS_MEASURED.set(true);
            turn.wait();
            while let Some(cmd) = { *job.lock().unwrap() } {
                program.tree(cmd, &names[100..]);
                turn.wait();
                turn.wait();
            }
        };
        thread::scope(|scope| {
            scope.spawn(work);
            let frame = |cmd| {
                let secondary = program.gpu.begin_secondary(cmd);
                hand_over(Some(secondary));
                program.tree(cmd, &names[..100]);
                turn.wait();
                program.gpu.execute(cmd, secondary);
            };
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                assert_no_allocations(|| program.frame(frame));
            }));
            hand_over(None);
            outcome.unwrap();
        });
        assert_timed(&program.profiler, &names[100]);
    });
}

#[test]
fn a_warm_prerecorded_frame_allocates_nothing() {
    let names = names(10);
    measure(no_hitches, |program| {
        let Loop { gpu, profiler, .. } = program;
        let cmd = gpu.begin_reusable(GRAPHICS);
        let (root, token) = profiler.open_prerecorded(cmd, "static");
        program.tree(cmd, &names);
        root.end();
        assert_no_allocations(|| {
            before_submit(&token);
            gpu.submit(cmd);
            profiler.end_frame();
            gpu.run();
        });
        assert_timed(profiler, "static");
    });
}

#[test]
fn updating_a_warm_report_and_the_recent_frames_allocates_nothing() {
    let names = names(20);
    measure(no_hitches, |program| {
        program.profiler.compile("shader").end();
        program.profiler.cpu_single_shot("load").end();
        let (mut report, mut recent) = (Report::default(), Vec::new());
        assert_no_allocations(|| {
            program.frame(|cmd| program.tree(cmd, &names));
            program.profiler.update_report(&mut report);
            program.profiler.update_recent_frames(&mut recent);
        });
        assert_eq!((report.sections.len(), recent.len()), (1, 128));
    });
}

#[test]
fn memory_is_under_8_mb_at_1000_sections_and_linear_to_10_000() {
    for count in [1_000, 10_000] {
        let names = names(count);
        measure(no_hitches, |program| {
            (0..140).for_each(|_| program.frame(|cmd| program.tree(cmd, &names)));
            let alone = program.bytes();
            let report = program.profiler.report();
            let with_report = program.bytes();
            println!("{count} sections: {alone} bytes, and {with_report} with a report");
            assert_eq!(report.sections.len(), count / 100);
            assert!(with_report < 8_000 * count as isize);
        });
    }
}

#[test]
fn threads_that_come_and_go_leave_nothing_behind() {
    let names = names(10);
    measure(no_hitches, |program| {
        program.assert_flat(200, 2_000, |_| {
            program.frame(|cmd| {
                let work = || {
                    IS_MEASURED.set(true);
                    program.tree(cmd, &names);
                    program.profiler.cpu_single_shot("load").end();
                };
                thread::scope(|scope| scope.spawn(work).join().unwrap());
            });
        });
        assert_timed(&program.profiler, &names[0]);
    });
}

#[test]
fn profilers_that_come_and_go_leave_nothing_behind() {
    let names = names(10);
    measure(no_hitches, |program| {
        program.assert_flat(200, 500, |_| {
            let profiler = common::build(common::builder_on(&program.gpu, GRAPHICS)).unwrap();
            program.frame(|cmd| {
                profiler.start_frame(cmd);
                profiler.open(cmd, &names[0]).end();
                profiler.end_frame();
            });
            profiler.shut_down();
        });
    });
}

#[test]
fn the_memory_of_a_few_huge_frames_is_given_back() {
    measure(no_hitches, |program| {
        let frames = |frames, sections| {
            let section = |cmd| program.profiler.open(cmd, "pass").end();
            (0..frames).for_each(|_| program.frame(|cmd| (0..sections).for_each(|_| section(cmd))));
            program.bytes()
        };
        program.profiler.set_debug_labels(false);
        let [usual, peak, left] = [frames(200, 1), frames(10, 90_000), frames(3_000, 1)];
        println!("bytes: {usual} as usual, {peak} after huge frames, and {left} later");
        assert!(left < usual + 1_000_000);
    });
}

#[test]
fn ever_new_names_stay_bounded() {
    let few_nodes: Setting = |builder| no_hitches(builder).max_nodes(500);
    measure(few_nodes, |program| {
        let profiler = &program.profiler;
        program.assert_flat(2_000, 20_000, |index| {
            let name = format!("name {index:08}");
            program.frame(|cmd| {
                profiler.open(cmd, &name).end();
                profiler.open_single_shot(cmd, &name).end();
            });
        });
        assert!(profiler.report().sections.len() >= 128);
    });
}

#[test]
fn sections_in_a_program_without_frames_stay_bounded() {
    let few_sections: Setting = |builder| no_hitches(builder).max_sections_per_frame(1_000);
    measure(few_sections, |program| {
        program.assert_flat(250_000, 250_000, |index| {
            let name = format!("name {index:08}");
            program.profiler.cpu_section(&name).end();
        });
        assert_eq!(
            program.profiler.report().lost[0].cause,
            LossCause::SectionLimit
        );
    });
}

#[test]
fn forgotten_guards_and_buffers_stay_bounded() {
    let few_shots: Setting = |builder| no_hitches(builder).max_pending_single_shots(16);
    measure(few_shots, |program| {
        let Loop { gpu, profiler, .. } = program;
        program.assert_flat(500, 5_000, |_| {
            let cmd = gpu.begin();
            profiler.start_frame(cmd);
            profiler.open(cmd, "pass").end();
            profiler.open_single_shot(cmd, "upload").end();
            std::mem::forget(profiler.cpu_section("forgotten"));
            profiler.end_frame();
            gpu.discard(cmd);
        });
    });
}

#[test]
fn re_recording_leaks_nothing() {
    let names = names(10);
    measure(no_hitches, |program| {
        let Loop { gpu, profiler, .. } = program;
        program.assert_flat(300, 5_000, |_| {
            let cmd = gpu.begin();
            let (root, token) = profiler.open_prerecorded(cmd, "static");
            program.tree(cmd, &names);
            root.end();
            before_submit(&token);
            gpu.submit(cmd);
            profiler.end_frame();
            gpu.run();
        });
        assert_timed(profiler, "static");
    });
}

#[test]
fn a_million_compiles_take_under_a_megabyte() {
    measure(no_hitches, |program| {
        (0..1_000_000).for_each(|_| program.profiler.compile("shader").end());
        println!("a million compiles: {} bytes", program.bytes());
        assert!(program.bytes() < 1_000_000);
        assert_eq!(program.profiler.report().pipelines.total, 1_000_000);
    });
}

#[test]
#[ignore = "slow: run it with `cargo test --release --test memory -- --ignored`"]
fn memory_is_flat_over_a_million_frames() {
    let names = names(10);
    measure(
        |builder| builder,
        |program| {
            let Loop { gpu, profiler, .. } = program;
            program.assert_flat(10_000, 1_000_000, |frame| {
                let cmd = gpu.begin();
                profiler.start_frame(cmd);
                program.tree(cmd, &names[..1 + frame as usize % 10]);
                if frame % 100 == 0 {
                    profiler.open_single_shot(cmd, "upload").end();
                }
                profiler.end_frame();
                match frame % 1_000 {
                    7 => gpu.discard(cmd),
                    _ => gpu.submit(cmd),
                }
                gpu.run_queue(GRAPHICS, frame as usize / 50 % 8);
            });
            gpu.run();
            profiler.flush();
            let report = profiler.report();
            assert_eq!((report.frames, report.lost.len()), (1_010_000, 1));
            assert_eq!(report.lost[0].count, 1_010 * 8);
        },
    );
}
