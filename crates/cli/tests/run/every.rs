//! `--every`, and what the report says of the layer's own timestamps.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use ash::vk::{self, CommandBufferUsageFlags as Usage, Handle};
use ash_profiler::{FrameEnd, LossCause, Report};
use testkit::simulated::Config;

use crate::fake::{self, DRIVER, Fake, Family};
use crate::real::{Gpu, Scene};
use crate::support::{BINARY, Ended, Program, RECORDING, losses, program, say, variant};

const FRAMES: u64 = 401;
const EVERY: [&str; 2] = ["--every", "10"];

fn pass(gpu: &Fake, usage: Usage, name: &std::ffi::CStr, nanos: u32) -> vk::CommandBuffer {
    let pool = gpu.pool(Family::Graphics, Default::default());
    gpu.record(pool, usage, |cmd| {
        gpu.label(cmd, name);
        gpu.dispatch(cmd, nanos);
        gpu.end_label(cmd);
    })
}

fn once(gpu: &Fake, name: &std::ffi::CStr, nanos: u32) -> vk::CommandBuffer {
    pass(gpu, Usage::ONE_TIME_SUBMIT, name, nanos)
}

fn command(program: &Program, words: &[&str]) -> Ended {
    let ended = Ended::of(program.command(BINARY).args(words));
    let text = Vec::from_iter(ended.text.split_whitespace()).join(" ");
    Ended { text, ..ended }
}

/// The calls, the samples and the total time.
fn row(report: &Report, name: &str) -> (u64, usize, u128) {
    let section = report.section(&[name]).unwrap();
    let gpu = section
        .gpu
        .unwrap_or_else(|| panic!("{name} has no time in\n{report}"));
    (
        section.all_calls().unwrap() as u64,
        gpu.samples,
        gpu.total.as_nanos(),
    )
}

#[test]
fn one_frame_in_ten_is_timed_whatever_the_rhythm_and_no_budget_passes_on_the_rest() {
    let program = program(|| {
        let gpu = Fake::new();
        let queue = gpu.queue(Family::Graphics, 0);
        for frame in 0..FRAMES {
            let shadows = if frame % 10 == 3 { 21_000 } else { 1000 };
            gpu.submit(queue, &[once(&gpu, c"shadows", shadows)]);
            gpu.submit(queue, &[once(&gpu, c"scene", 500)]);
            gpu.present(queue);
        }
        say(&format!(
            "few timestamps: {}",
            DRIVER.timestamps.load(Relaxed) < FRAMES / 2
        ));
    });
    program.run(&EVERY).exits(0).says("few timestamps: true");
    let report = program.load(RECORDING);
    let (frame, timed) = (report.frame, report.frame.timed.unwrap());
    assert_eq!((report.frames, losses(&report)), (FRAMES, vec![]));
    assert_eq!(frame.interval.unwrap().samples as u64, FRAMES - 1);
    assert!((39..=41).contains(&timed), "{report}");
    assert_eq!(row(&report, "scene").0, FRAMES);
    assert_eq!(row(&report, "scene").2, u128::from(500 * FRAMES));
    // Every tenth frame would give a third of this, or seven times as much.
    let shadows = row(&report, "shadows").2 as f64 / (3000 * FRAMES) as f64;
    assert!((0.8..1.2).contains(&shadows), "{shadows} in\n{report}");
    assert_eq!(report.section(&["scene"]).unwrap().lost, None);

    command(&program, &["show", RECORDING]).says("so the GPU's totals are estimates");
    std::fs::write(
        program.path("saved.json"),
        command(&program, &["show", RECORDING, "--json"]).text,
    )
    .unwrap();
    for file in [RECORDING, "saved.json"] {
        let check = |flag, budget| command(&program, &["check", file, flag, budget]);
        check("--frame-budget", "max<100s").exits(0);
        check("--budget", "scene:calls<=1").exits(0);
        for (flag, budget) in [
            ("--frame-budget", "gpu.total<100s"),
            ("--frame-budget", "gpu.median<100s"),
            ("--budget", "scene:max<100s"),
        ] {
            check(flag, budget).exits(1).says("record without --every");
        }
    }
    let words = [
        "compare",
        "--old",
        RECORDING,
        "--new",
        RECORDING,
        "--fail-above",
        "50%",
    ];
    let compared = command(&program, &words).says("was recorded with --every");
    assert!(!compared.text.contains("Passed"), "{}", compared.text);
}

#[test]
fn whole_frames_are_timed_however_the_program_records_and_ends_them() {
    let mut program = program(|| {
        let gpu = Fake::new();
        let queue = gpu.queue(Family::Graphics, 0);
        let pool = gpu.pool(Family::Graphics, Default::default());
        let replayed = pass(&gpu, Usage::empty(), c"first", 1000);
        let mut ahead = once(&gpu, c"first", 1000);
        let (device, style) = (&gpu.device, variant());
        // SAFETY: the info is valid.
        let fence = unsafe { device.create_fence(&Default::default(), None) }.unwrap();
        // SAFETY: the fence is ours, and the driver runs each submit at once.
        let wait = || unsafe {
            device.queue_submit(queue, &[], fence).unwrap();
            while !device.get_fence_status(fence).unwrap() {}
            device.reset_fences(&[fence]).unwrap();
        };
        let windows = [1, 2].map(|surface| {
            let info = vk::SwapchainCreateInfoKHR::default().surface(Handle::from_raw(surface));
            // SAFETY: the driver doesn't look at the info.
            unsafe { gpu.windows.create_swapchain(&info, None) }.unwrap()
        });
        let present = |window: usize| {
            let windows = [windows[window]];
            let info = vk::PresentInfoKHR::default().swapchains(&windows);
            // SAFETY: the driver doesn't look at the info.
            unsafe { gpu.windows.queue_present(queue, &info) }.unwrap();
        };
        for _ in 0..FRAMES {
            // So the layer's thread finds a cycle or a second window early in the run.
            std::thread::sleep(Duration::from_micros(500));
            let first = match &*style {
                "replayed" => replayed,
                "ahead" => ahead,
                _ => once(&gpu, c"first", 1000),
            };
            gpu.submit(queue, &[first]);
            match &*style {
                "cycle" => wait(),
                "windows" => present(1),
                _ => {}
            }
            // Nothing in it is like the first, so the two make a cycle.
            // SAFETY: it is recording.
            let second = gpu.record(pool, Usage::ONE_TIME_SUBMIT, |cmd| unsafe {
                device.cmd_begin_rendering(cmd, &Default::default());
                device.cmd_draw(cmd, 500, 1, 0, 0);
                device.cmd_end_rendering(cmd);
            });
            gpu.submit(queue, &[second]);
            ahead = once(&gpu, c"first", 1000);
            match &*style {
                "polled" | "cycle" => wait(),
                _ => present(0),
            }
        }
    });
    for style in ["replayed", "ahead", "windows", "polled", "cycle"] {
        let report = program.variant(style).report(&EVERY);
        let has_steps = ["polled", "cycle"].contains(&style);
        let end = if has_steps {
            FrameEnd::Wait
        } else {
            FrameEnd::Present
        };
        let (frame, about) = (report.frame, format!("{style}:\n{report}"));
        assert_eq!(
            (frame.ends_at, losses(&report)),
            (Some(end), vec![]),
            "{about}"
        );
        assert!(report.frames.abs_diff(FRAMES) <= 1, "{about}");
        assert!((10..=44).contains(&frame.timed.unwrap()), "{about}");
        assert_eq!(
            frame.gpu_all_queues.unwrap().p50.as_nanos(),
            1500,
            "{about}"
        );
        let (calls, _, total) = row(&report, "pass 0x0");
        assert_eq!(total, u128::from(500 * calls), "{about}");
    }
}

#[test]
fn a_run_too_short_for_a_timed_step_says_so_and_a_longer_one_is_valid_vulkan() {
    let program = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let target = scene.target(1, false);
        for _ in 0..12 {
            let cmd = scene.primary_with(Usage::ONE_TIME_SUBMIT).label("step");
            gpu.run(&[cmd.dispatch(1).paint(&target).end_label().finish()]);
        }
    });
    let report = program.report(&["--every", "3", "--statistics"]);
    assert_eq!((report.frames, row(&report, "step").0), (12, 12));
    assert!((3..=4).contains(&report.frame.timed.unwrap()), "{report}");
    assert_eq!(losses(&report), []);

    let report = program.report(&["--every", "100000"]);
    let step = report.section(&["step"]).unwrap();
    assert_eq!(
        (step.gpu, step.lost),
        (None, Some(LossCause::BetweenSamples))
    );
    assert_eq!(
        (report.frame.gpu_work, step.all_calls()),
        (None, Some(12.0))
    );
    command(&program, &["show", RECORDING]).says("`--every` timed no step in full");
}

#[test]
fn the_report_owns_up_to_timestamps_that_take_over_a_twentieth_of_the_gpus_time() {
    let mut program = program(|| {
        let config = Config {
            timestamp_ticks: 1000,
            ..fake::config()
        };
        let gpu = Fake::on(config, fake::layer(), Default::default());
        let nanos = variant().parse().unwrap();
        (0..20).for_each(|_| gpu.run(|cmd| (0..8).for_each(|_| gpu.dispatch(cmd, nanos))));
    });
    let notes = program.variant("3000").report(&[]).notes.join(" ");
    assert!(
        notes.contains("about 25% of the GPU's time. With `--every 20`"),
        "{notes}"
    );
    let notes = program.variant("30000").report(&[]).notes.join(" ");
    assert!(!notes.contains("timestamps"), "{notes}");
}

#[test]
fn small_buffers_take_few_queries() {
    let program = program(|| {
        let gpu = Fake::new();
        let pool = gpu.pool(Family::Graphics, Default::default());
        let small = || gpu.record(pool, Usage::empty(), |cmd| gpu.dispatch(cmd, 10));
        small();
        let before = DRIVER.objects.load(Relaxed);
        let buffers = Vec::from_iter((0..2000).map(|_| small()));
        // One pool has 4,096.
        assert_eq!(DRIVER.objects.load(Relaxed), before);
        gpu.submit(gpu.queue(Family::Graphics, 0), &buffers);
    });
    assert_eq!(row(&program.report(&[]), "dispatch"), (2000, 1, 20_000));
}
