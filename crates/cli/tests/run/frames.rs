//! Where frames end, and what is said of them.

use std::sync::atomic::Ordering::Relaxed;
use std::thread::sleep;
use std::time::Duration;

use ash::vk;
use ash_profiler::{Bound, Slack};

use crate::fake::{DRIVER, Fake, Family};
use crate::real::{Gpu, Scene, Setup};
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
fn a_threads_work_is_measured_and_neither_sleeping_nor_polling_is_work() {
    fn cpu_time() -> Duration {
        let mut time = libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        };
        // SAFETY: it writes only that struct.
        unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }
    fn play() {
        let gpu = Gpu::with(Setup {
            layers: &[],
            ..Setup::default()
        });
        let scene = Scene::new(&gpu);
        let rounds = if variant().starts_with("gpu") {
            60_000
        } else {
            1
        };
        let cmd = [(0..4)
            .fold(scene.primary(), |cmd, _| cmd.dispatch(rounds))
            .finish()];
        for _ in 0..8 {
            let start = cpu_time();
            match variant().as_str() {
                "sleeps" => sleep(Duration::from_millis(150)),
                "works" => while cpu_time() - start < Duration::from_millis(30) {},
                _ => {}
            }
            if variant() != "gpu, polled" {
                gpu.run(&cmd);
                continue;
            }
            let batch = [vk::SubmitInfo::default().command_buffers(&cmd)];
            // SAFETY: the buffer and the fence are idle before, and again after.
            unsafe {
                gpu.device.reset_fences(&[gpu.fence]).unwrap();
                gpu.device
                    .queue_submit(gpu.queue, &batch, gpu.fence)
                    .unwrap();
                while !gpu.device.get_fence_status(gpu.fence).unwrap() {}
            }
        }
    }
    let mut program = program(|| {
        let thread = std::thread::Builder::new().name("render".into());
        thread.spawn(play).unwrap().join().unwrap();
    });
    for (variant, wait) in [
        ("gpu", "wait for fence"),
        ("gpu, polled", "wait by polling"),
    ] {
        let report = program.variant(variant).report(&[]);
        let (gpu, cpu) = (
            report.frame.gpu_work.unwrap(),
            report.frame.cpu_work.unwrap(),
        );
        assert!(report.frames == 8 && cpu < gpu / 4, "{report}");
        assert!(report.section(&[wait]).unwrap().cpu.is_some());
    }
    let report = program.variant("sleeps").report(&[]);
    let verdict = (report.frame.bound, report.frame.slack);
    assert_eq!(verdict, (Bound::Neither, Some(Slack::Sleeping)), "{report}");
    let report = program.variant("works").report(&[]);
    assert_eq!(report.threads[0].name, "render");
    let millis = report.frame.cpu.unwrap().p50.as_millis();
    assert!((25..40).contains(&millis), "{report}");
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
