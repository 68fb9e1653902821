//! One thread and one buffer a frame: valid Vulkan, and times that follow the work.

use std::time::{Duration, Instant};

use ash::vk;
use ash_profiler::LossCause;
use gpu_allocator::MemoryLocation;

use crate::support::{
    EmptyPass, FRAMES, assert_whole, gpu_samples, gpu_stats, losses, record_frame, run_frames,
};
use crate::validated::{BOTH_RESET_MODES, Setup, messages_from, profiled};
use crate::vulkan::{Buffer, Commands, Workload};

#[test]
fn the_layer_is_loaded_and_reports_a_missing_barrier() {
    for setup in BOTH_RESET_MODES {
        let messages = messages_from(setup, |gpu| {
            let buffer = Buffer::new(gpu, 64, MemoryLocation::GpuOnly).unwrap();
            let mut commands = Commands::new(gpu).unwrap();
            let cmd = commands.begin().unwrap();
            for value in 0..2 {
                // SAFETY: `cmd` is recording, and is never submitted.
                unsafe { gpu.device.cmd_fill_buffer(cmd, *buffer.raw, 0, 64, value) };
            }
            commands.end().unwrap();
        });
        assert!(
            messages
                .iter()
                .any(|text| text.contains("WRITE_AFTER_WRITE")),
            "{messages:?}"
        );
    }
}

#[test]
fn work_of_one_two_and_four_units_comes_out_in_that_order() {
    for setup in BOTH_RESET_MODES {
        let report = profiled(setup, |gpu, profiler| {
            let work = Workload::new(gpu, profiler).unwrap();
            // SAFETY: `cmd` is recording until after the guards drop.
            run_frames(gpu, profiler, FRAMES, |cmd, _| unsafe {
                let _all = profiler.section(cmd, "all");
                for (name, units) in [("four", 4), ("one", 1), ("two", 2)] {
                    profiler.scope(cmd, name, || work.record(cmd, 3 * units));
                }
            });
        });
        assert_whole(&report, &["all", "all/four", "all/one", "all/two"], FRAMES);
        // A busy machine only ever adds time, so the shortest samples are the ones to compare.
        let [one, two, four] =
            ["one", "two", "four"].map(|name| gpu_stats(&report, &["all", name]));
        assert!(
            Duration::ZERO < one.min && one.min < two.min && two.min < four.min,
            "{report}"
        );
        assert!(
            one.last + two.last + four.last <= gpu_stats(&report, &["all"]).last,
            "{report}"
        );
    }
}

#[test]
fn a_section_lasts_as_long_as_the_wall_clock_says() {
    for setup in BOTH_RESET_MODES {
        profiled(setup, |gpu, profiler| {
            let work = Workload::new(gpu, profiler).unwrap();
            let mut commands = Commands::new(gpu).unwrap();
            let mut share_of_wall_time = || {
                // SAFETY: `cmd` is recording.
                record_frame(&mut commands, profiler, |cmd| unsafe {
                    profiler
                        .options()
                        .isolated(true)
                        .scope(cmd, "work", || work.record(cmd, 30));
                });
                let start = Instant::now();
                commands.submit().unwrap();
                commands.wait().unwrap();
                let wall = start.elapsed();
                profiler.flush();
                gpu_stats(&profiler.report(), &["work"])
                    .last
                    .div_duration_f64(wall)
            };
            let best = (0..10).map(|_| share_of_wall_time()).fold(0.0, f64::max);
            assert!(
                (0.6..=1.01).contains(&best),
                "the GPU time is {best} of the wall time"
            );
        });
    }
}

#[test]
fn sections_inside_a_render_pass_and_in_some_frames_only_are_timed() {
    for setup in BOTH_RESET_MODES {
        let report = profiled(setup, |gpu, profiler| {
            let pass = EmptyPass::new(gpu, 1);
            // SAFETY: `cmd` is recording until after the guards drop.
            run_frames(gpu, profiler, FRAMES, |cmd, frame| unsafe {
                let _pass = profiler.section(cmd, "pass");
                pass.record(cmd, vk::SubpassContents::INLINE, || {
                    if frame % 3 == 0 {
                        profiler.section(cmd, "sometimes").end();
                    }
                });
            });
        });
        let expected = [
            ("pass".into(), FRAMES),
            ("pass/sometimes".into(), FRAMES / 3),
        ];
        assert_eq!(gpu_samples(&report.sections), expected);
        assert_eq!(losses(&report), []);
    }
}

#[test]
fn a_program_without_frames_times_its_single_shots() {
    for setup in BOTH_RESET_MODES {
        let report = profiled(setup, |gpu, profiler| {
            let work = Workload::new(gpu, profiler).unwrap();
            for _ in 0..3 {
                // SAFETY: `cmd` is recording until after the guards drop.
                let job = |cmd| unsafe {
                    let _job = profiler.single_shot(cmd, "job");
                    profiler.scope(cmd, "step", || work.record(cmd, 1));
                };
                gpu.run_once(job).unwrap();
                profiler.flush();
            }
        });
        assert_eq!(
            gpu_samples(&report.single_shots),
            [("job".into(), 3), ("job/step".into(), 3)]
        );
        assert_whole(&report, &[], 0);
    }
}

#[test]
fn switching_profiling_and_labels_in_an_open_section_stays_valid() {
    for setup in BOTH_RESET_MODES {
        let report = profiled(setup, |gpu, profiler| {
            // SAFETY: `cmd` is recording until after the guards drop.
            run_frames(gpu, profiler, FRAMES, |cmd, frame| unsafe {
                let _outer = profiler.section(cmd, "outer");
                profiler.set_enabled(frame % 2 == 1);
                profiler.set_debug_labels(frame % 3 == 0);
                profiler.section(cmd, "inner").end();
            });
        });
        assert_whole(&report, &["outer", "outer/inner"], FRAMES / 2);
    }
}

#[test]
fn ten_sections_grow_to_five_thousand_inside_a_render_pass() {
    for setup in BOTH_RESET_MODES {
        let counts = [10, 5000, 5000];
        let report = profiled(setup, |gpu, profiler| {
            let pass = EmptyPass::new(gpu, 1);
            // SAFETY: `cmd` is recording.
            run_frames(gpu, profiler, counts.len(), |cmd, frame| unsafe {
                pass.record(cmd, vk::SubpassContents::INLINE, || {
                    (0..counts[frame]).for_each(|_| profiler.section(cmd, "draw").end());
                });
            });
        });
        if setup == Setup::HostReset {
            assert_whole(&report, &["draw"], 3);
        } else {
            assert_eq!(gpu_stats(&report, &["draw"]).samples, 2);
            assert!(
                matches!(losses(&report)[..], [(LossCause::NoHeadroom, 1..5000)]),
                "{report}"
            );
        }
    }
}

#[test]
fn labels_promised_without_their_extension_are_an_error() {
    // SAFETY: each object is used while it lives, and a `build` that fails keeps none of them.
    let error = unsafe {
        let entry = ash::Entry::load().unwrap();
        let instance = entry.create_instance(&Default::default(), None).unwrap();
        let gpu = instance.enumerate_physical_devices().unwrap()[0];
        let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let device = instance.create_device(gpu, &info, None).unwrap();
        let builder = ash_profiler::Profiler::builder(&entry, &instance, gpu, &device, 0);
        let error = builder.debug_labels(true).build().err();
        device.destroy_device(None);
        instance.destroy_instance(None);
        error
    };
    assert!(error.unwrap().to_string().contains("VK_EXT_debug_utils"));
}
