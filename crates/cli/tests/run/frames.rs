//! Where frames end, and what is said of them.

use std::sync::atomic::Ordering::Relaxed;
use std::thread::sleep;
use std::time::Duration;

use ash_profiler::Bound;

use crate::fake::{DRIVER, Fake, Family};
use crate::real::{Gpu, Scene};
use crate::support::{BINARY, Ended, RECORDING, assert_tree, outline, program, variant};

#[test]
fn queue_labels_end_frames_and_the_submits_before_them_were_loading() {
    let program = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let work = |name| gpu.run(&[scene.primary().label(name).dispatch(1).end_label().finish()]);
        (0..7).for_each(|_| work("load"));
        for _ in 0..5 {
            gpu.queue_label(c"step", || {
                work("first");
                gpu.queue_label(c"inner", || work("second"));
            });
        }
    });
    let report = program.report(&[]);
    let lines = [
        "step",
        "step/first",
        "step/first/dispatch work",
        "step/inner",
        "step/inner/second",
        "step/inner/second/dispatch work",
    ];
    assert_tree(&report, 5, &lines, &[]);
    assert_eq!(
        outline(&report.single_shots),
        ["load", "load/dispatch work"]
    );
    assert_eq!(
        report.single_shot(&["load"]).unwrap().gpu.unwrap().samples,
        7
    );
    assert_eq!(report.pipelines.total, 1);

    let shown = |sign| {
        let words = ["show", RECORDING, "--json", "--frame-end", sign];
        let ended = Ended::of(program.command(BINARY).args(words)).exits(0);
        serde_json::from_str::<serde_json::Value>(&ended.text).unwrap()["frames"].as_u64()
    };
    assert_eq!(["wait", "label"].map(shown), [Some(17), Some(5)]);

    assert_eq!(program.report(&["--frame-end", "submit"]).frames, 17);
    let report = program.report(&["--frame-end", "present"]);
    assert_eq!(report.frames, 0);
    assert_eq!(
        report
            .single_shot(&["step", "first"])
            .unwrap()
            .gpu
            .unwrap()
            .samples,
        5
    );
}

#[test]
fn frames_ends_a_program_that_would_never_end_and_its_launcher() {
    let mut program = program(|| {
        if variant() == "deaf" {
            // SAFETY: ignoring a signal runs no code.
            unsafe { libc::signal(libc::SIGTERM, libc::SIG_IGN) };
        }
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let cmd = scene.primary().dispatch(1).finish();
        loop {
            gpu.run(&[cmd]);
        }
    });
    assert_tree(
        &program.report(&["--frames", "25"]),
        25,
        &["dispatch work"],
        &[],
    );
    program.variant("deaf");
    let program = program.inside(&["sh", "-c", "\"$@\"; exec sleep 600 >&- 2>&-", "launcher"]);
    assert_tree(
        &program.report(&["--frames", "25"]),
        25,
        &["dispatch work"],
        &[],
    );
}

#[test]
fn waits_give_the_verdict() {
    let mut program = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let (rounds, pause) = if variant() == "gpu" {
            (60_000, 0)
        } else {
            (1, 300)
        };
        let cmd = (0..4)
            .fold(scene.primary(), |cmd, _| cmd.dispatch(rounds))
            .finish();
        for _ in 0..5 {
            gpu.run(&[cmd]);
            sleep(Duration::from_millis(pause));
        }
    });
    for (side, bound) in [("gpu", Bound::Gpu), ("cpu", Bound::Cpu)] {
        let report = program.variant(side).report(&[]);
        assert_eq!(report.frame.bound, bound, "{report}");
        assert!(report.section(&["wait for fence"]).unwrap().cpu.is_some());
    }
}

#[test]
fn the_time_between_a_frames_submits_is_no_gpu_work() {
    let report = program(|| {
        let gpu = Fake::new();
        let queue = gpu.queue(Family::Compute, 0);
        let pool = gpu.pool(Family::Compute, Default::default());
        let cmd = gpu.record(pool, Default::default(), |cmd| gpu.dispatch(cmd, 1000));
        gpu.present(queue);
        for _ in 0..10 {
            gpu.submit(queue, &[cmd]);
            sleep(Duration::from_millis(5));
            gpu.submit(queue, &[cmd]);
            gpu.present(queue);
        }
    })
    .report(&[]);
    let most = report.frame.gpu.unwrap().max;
    assert_eq!(most, Duration::from_micros(2), "{report}");
}

#[test]
fn a_program_with_a_window_is_not_ended_while_it_loads() {
    let report = program(|| {
        let gpu = Fake::new();
        let queue = gpu.queue(Family::Graphics, 0);
        let pool = gpu.pool(Family::Graphics, Default::default());
        let cmd = gpu.record(pool, Default::default(), |cmd| gpu.dispatch(cmd, 1000));
        // SAFETY: the driver takes any info.
        let swapchain = unsafe { gpu.windows.create_swapchain(&Default::default(), None) }.unwrap();
        (0..50).for_each(|_| gpu.submit(queue, &[cmd]));
        sleep(Duration::from_millis(200));
        loop {
            gpu.acquire(swapchain);
            gpu.submit(queue, &[cmd]);
            gpu.present(queue);
            sleep(Duration::from_millis(1));
        }
    })
    .report(&["--frames", "10"]);
    assert_tree(&report, 10, &["dispatch"], &[]);
    assert_eq!(
        report
            .single_shot(&["dispatch"])
            .unwrap()
            .gpu
            .unwrap()
            .samples,
        50
    );
}

#[test]
fn a_slow_compile_is_named_and_blamed_for_its_hitch() {
    let report = program(|| {
        let gpu = Fake::new();
        let queue = gpu.queue(Family::Graphics, 0);
        let pool = gpu.pool(Family::Graphics, Default::default());
        let cmd = gpu.record(pool, Default::default(), |cmd| gpu.dispatch(cmd, 1000));
        for frame in 0..60 {
            if frame == 50 {
                DRIVER.compile_millis.store(150, Relaxed);
                // SAFETY: the driver takes any info.
                let created = unsafe {
                    (gpu.device).create_compute_pipelines(
                        Default::default(),
                        &[Default::default()],
                        None,
                    )
                };
                gpu.name(created.unwrap()[0], "marble");
            }
            gpu.submit(queue, &[cmd]);
            sleep(Duration::from_millis(2));
        }
    })
    .report(&[]);
    let hitch = report.hitches.iter().find(|hitch| hitch.frame == 50);
    assert!(format!("{hitch:?}").contains("marble"), "{report}");
}
