//! Queues, devices and faults that only the fake driver has, and times that must be exact.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use std::{fs, thread};

use ash::vk::{
    self, CommandBufferUsageFlags as Usage, CommandPoolCreateFlags as PoolFlags, Handle,
};
use ash_profiler::LossCause;

use crate::fake::{self, DRIVER, Fake, Family, UNKNOWN_COMMAND};
use crate::support::{RECORDING, assert_tree, losses, outline, program, sections, times, variant};

/// A new buffer with a dispatch in a label.
fn work(gpu: &Fake, family: Family, usage: Usage, name: &std::ffi::CStr) -> vk::CommandBuffer {
    gpu.record(gpu.pool(family, PoolFlags::empty()), usage, |cmd| {
        gpu.label(cmd, name);
        gpu.dispatch(cmd, 100);
        gpu.end_label(cmd);
    })
}

#[test]
fn boundaries_share_timestamps_and_labels_span_buffers_and_submits() {
    let report = program(|| {
        let gpu = Fake::new();
        let (queue, pool) = (
            gpu.queue(Family::Compute, 0),
            gpu.pool(Family::Compute, PoolFlags::empty()),
        );
        let begin = gpu.record(pool, Usage::empty(), |cmd| gpu.label(cmd, c"long"));
        let first = gpu.record(pool, Usage::empty(), |cmd| {
            for (name, nanos) in [(c"a", 100), (c"b", 200), (c"c", 400)] {
                gpu.label(cmd, name);
                gpu.dispatch(cmd, nanos);
                gpu.end_label(cmd);
            }
        });
        assert_eq!(DRIVER.timestamps.load(Relaxed), 4);
        let second = gpu.record(pool, Usage::empty(), |cmd| gpu.dispatch(cmd, 800));
        let end = gpu.record(pool, Usage::empty(), |cmd| gpu.end_label(cmd));
        for _ in 0..50 {
            gpu.submit(queue, &[begin, first]);
            gpu.submit(queue, &[second, end]);
        }
    })
    .report(&[]);
    let lines = [
        "long",
        "long/a",
        "long/a/dispatch",
        "long/b",
        "long/b/dispatch",
        "long/c",
    ];
    assert_eq!(outline(&report.sections)[..6], lines);
    // The label has 700 in one frame, and 800 in the next.
    assert_eq!(times(&report), [750, 100, 100, 200, 200, 400, 400, 800]);
    assert_eq!((report.frames, losses(&report)), (100, vec![]));
}

#[test]
fn each_queue_is_timed_where_that_is_legal_and_counted_where_not() {
    let report = program(|| {
        let swapchain = [ash::khr::swapchain::NAME.as_ptr()];
        let gpu = Fake::with(
            fake::layer(),
            vk::DeviceCreateInfo::default().enabled_extension_names(&swapchain),
        );
        let [graphics, compute, transfer, _] = Family::ALL.map(|family| gpu.queue(family, 0));
        let info = vk::DeviceQueueInfo2::default().flags(vk::DeviceQueueCreateFlags::PROTECTED);
        // SAFETY: the driver has a queue with flags.
        let with_flags = unsafe { gpu.device.get_device_queue2(&info) };
        let protected = gpu.pool(Family::Graphics, PoolFlags::PROTECTED);
        let on_both = work(&gpu, Family::Graphics, Usage::SIMULTANEOUS_USE, c"on both");
        let submits = [
            (
                compute,
                work(&gpu, Family::Compute, Usage::SIMULTANEOUS_USE, c"async"),
            ),
            (
                graphics,
                work(&gpu, Family::Graphics, Usage::empty(), c"main"),
            ),
            (
                transfer,
                work(&gpu, Family::Transfer, Usage::empty(), c"upload"),
            ),
            (gpu.queue(Family::Graphics, 1), on_both),
            (
                with_flags,
                work(&gpu, Family::Graphics, Usage::empty(), c"flags"),
            ),
            (
                with_flags,
                gpu.record(protected, Usage::empty(), |cmd| gpu.dispatch(cmd, 1)),
            ),
        ];
        gpu.present(graphics);
        for _ in 0..20 {
            submits
                .iter()
                .for_each(|&(queue, cmd)| gpu.submit(queue, &[cmd]));
            gpu.present(graphics);
        }
    })
    .report(&[]);
    let roots = outline(&report.sections)
        .into_iter()
        .filter(|line| !line.contains('/'));
    let expected = [
        "async",
        "main",
        "upload -",
        "on both -",
        "flags",
        "dispatch -",
    ];
    assert_eq!(Vec::from_iter(roots), expected);
    assert_eq!(
        losses(&report),
        [
            (LossCause::UntimedQueue, 60),
            (LossCause::SimultaneousUse, 40)
        ]
    );
    assert_eq!(report.frame.gpu.unwrap().mean, Duration::from_nanos(100));
    assert!(report.to_string().contains("compute 1.0"), "{report}");
}

#[test]
fn a_group_of_gpus_and_a_device_without_timestamps_are_passed_through() {
    let mut program = program(|| {
        let members = [vk::PhysicalDevice::null(); 2];
        let mut group = vk::DeviceGroupDeviceCreateInfo::default().physical_devices(&members);
        let info = vk::DeviceCreateInfo::default();
        let (gpu, family) = match variant().as_str() {
            "group" => (
                Fake::with(fake::layer(), info.push_next(&mut group)),
                Family::Graphics,
            ),
            _ => (Fake::new(), Family::NoTimestamps),
        };
        gpu.submit(
            gpu.queue(family, 0),
            &[work(&gpu, family, Usage::empty(), c"step")],
        );
        assert_eq!(DRIVER.timestamps.load(Relaxed), 0);
    });
    let lines = ["step -", "step/dispatch -"];
    program.run(&[]).exits(0).says("Fake GPU has no timestamps");
    assert_tree(
        &program.load(RECORDING),
        1,
        &lines,
        &[(LossCause::NoTimestamps, 2)],
    );
    assert_tree(
        &program.variant("group").report(&[]),
        1,
        &lines,
        &[(LossCause::UntimedQueue, 2)],
    );
}

#[test]
fn unknown_functions_and_state_commands_go_straight_down_and_unknown_work_is_timed() {
    let report = program(|| {
        DRIVER.offers_unknown_command.store(true, Relaxed);
        let gpu = Fake::new();
        for name in [c"vkGetFutureThingXYZ", c"vkCmdSetViewport"] {
            assert_eq!(gpu.look_up(name), Some(fake::find(name) as usize));
        }
        assert_eq!(gpu.look_up(c"vkQueueSubmit2"), None);
        // SAFETY: that is the command's type.
        let launch: extern "system" fn(vk::CommandBuffer, u32) =
            unsafe { std::mem::transmute(gpu.look_up(UNKNOWN_COMMAND).unwrap()) };
        let cmd = gpu.record(
            gpu.pool(Family::Graphics, PoolFlags::empty()),
            Usage::empty(),
            |cmd| {
                for name in [c"first", c"later"] {
                    gpu.label(cmd, name);
                    launch(cmd, 300);
                    gpu.end_label(cmd);
                    launch(cmd, 50);
                    gpu.dispatch(cmd, 100);
                }
            },
        );
        gpu.submit(gpu.queue(Family::Graphics, 0), &[cmd]);
    })
    .report(&[]);
    let lines = [
        "first",
        "first/vkCmdLaunchFutureWorkXYZ",
        "vkCmdLaunchFutureWorkXYZ x2",
        "dispatch x2",
        "later",
        "later/vkCmdLaunchFutureWorkXYZ",
    ];
    assert_tree(&report, 1, &lines, &[]);
    assert_eq!(times(&report), [300, 300, 100, 200, 300, 300]);
}

#[test]
fn windows_present_from_several_threads_and_are_made_anew() {
    let report = program(|| {
        let gpu = Fake::new();
        gpu.present(gpu.queue(Family::Graphics, 0));
        let window = |index| {
            let queue = gpu.queue(Family::Graphics, index);
            let pool = gpu.pool(Family::Graphics, PoolFlags::empty());
            for frame in 0..300 {
                // SAFETY: the driver takes any info, and the objects are this thread's.
                unsafe {
                    let swapchain = gpu
                        .windows
                        .create_swapchain(&Default::default(), None)
                        .unwrap();
                    let image = gpu.windows.get_swapchain_images(swapchain).unwrap()[0];
                    let info = vk::ImageViewCreateInfo::default().image(image);
                    let view = gpu.device.create_image_view(&info, None).unwrap();
                    gpu.name(view, &format!("image {frame}"));
                    gpu.submit(
                        queue,
                        &[gpu.record(pool, Usage::empty(), |cmd| pass(&gpu, cmd, view))],
                    );
                    gpu.present(queue);
                    gpu.device.destroy_image_view(view, None);
                    gpu.windows.destroy_swapchain(swapchain, None);
                }
            }
        };
        thread::scope(|scope| _ = [0, 1].map(|index| scope.spawn(move || window(index))));
    })
    .report(&[]);
    let passes = sections(&report.sections);
    assert!(
        passes.iter().all(|(path, _)| path == "pass 0x0 swapchain"),
        "{report}"
    );
    let totals = passes
        .iter()
        .map(|(_, it)| it.gpu.unwrap())
        .map(|it| (it.mean * it.samples as u32).as_nanos());
    assert_eq!(Vec::from_iter(totals), [3000, 3000], "{report}");
    assert_eq!((report.frames, losses(&report)), (601, vec![]));
}

/// It takes 10 nanoseconds.
fn pass(gpu: &Fake, cmd: vk::CommandBuffer, view: vk::ImageView) {
    let colors = [vk::RenderingAttachmentInfo::default().image_view(view)];
    // SAFETY: it is recording, outside a pass.
    unsafe {
        gpu.device.cmd_begin_rendering(
            cmd,
            &vk::RenderingInfo::default().color_attachments(&colors),
        );
        gpu.device.cmd_draw(cmd, 10, 1, 0, 0);
        gpu.device.cmd_end_rendering(cmd);
    }
}

#[test]
fn a_stalled_queue_keeps_its_queries_and_what_never_ran_is_counted() {
    let mut program = program(|| {
        let gpu = Fake::new();
        let [stalled, busy] = [0, 1].map(|index| gpu.queue(Family::Graphics, index));
        DRIVER.held_queue.store(stalled.as_raw(), Relaxed);
        for _ in 0..200 {
            gpu.submit(
                stalled,
                &[work(&gpu, Family::Graphics, Usage::empty(), c"stalled")],
            );
            gpu.submit(
                busy,
                &[work(&gpu, Family::Graphics, Usage::empty(), c"busy")],
            );
        }
        match variant().as_str() {
            "for ever" => std::process::exit(0),
            _ => DRIVER.release(),
        }
    });
    let report = program.report(&[]);
    assert_eq!((times(&report), losses(&report)), (vec![100; 4], vec![]));
    let report = program.variant("for ever").report(&[]);
    assert_eq!(
        (times(&report), losses(&report)),
        (vec![100; 2], vec![(LossCause::Unfinished, 400)])
    );
}

#[test]
fn timing_comes_back_after_memory_ran_out_and_after_a_panic() {
    let report = program(|| {
        let gpu = Fake::new();
        let queue = gpu.queue(Family::Graphics, 0);
        let new = |name| work(&gpu, Family::Graphics, Usage::empty(), name);
        DRIVER.out_of_memory.store(true, Relaxed);
        gpu.submit(queue, &[new(c"no pool")]);
        DRIVER.out_of_memory.store(false, Relaxed);
        let cmd = new(c"no memory");
        DRIVER.out_of_memory.store(true, Relaxed);
        (0..2).for_each(|_| gpu.submit(queue, &[cmd]));
        DRIVER.out_of_memory.store(false, Relaxed);
        // SAFETY: this driver takes a family that doesn't exist, though the layer trips over it.
        unsafe { gpu.device.get_device_queue(99, 0) };
        gpu.submit(queue, &[new(c"well")]);
    })
    .report(&[]);
    let mut roots = Vec::from_iter(
        outline(&report.sections)
            .into_iter()
            .filter(|it| !it.contains('/')),
    );
    roots.sort();
    assert_eq!(roots, ["no memory -", "no pool -", "well"]);
    assert_eq!(
        losses(&report),
        [(LossCause::OutOfQueries, 6), (LossCause::LayerFault, 1)]
    );
}

#[test]
fn a_label_that_never_ends_does_not_deepen_the_tree_for_ever() {
    let report = program(|| {
        let gpu = Fake::new();
        let cmd = gpu.record(
            gpu.pool(Family::Graphics, PoolFlags::empty()),
            Usage::empty(),
            |cmd| {
                gpu.label(cmd, c"open");
                gpu.dispatch(cmd, 100);
            },
        );
        (0..300).for_each(|_| gpu.submit(gpu.queue(Family::Graphics, 0), &[cmd]));
    })
    .report(&[]);
    assert_eq!(sections(&report.sections).len(), 4, "{report}");
    assert_eq!(losses(&report), [(LossCause::UnbalancedLabel, 299)]);
}

#[test]
fn the_device_may_be_used_and_destroyed_after_the_layers_exit_handler() {
    static GPU: std::sync::Mutex<Option<Fake>> = std::sync::Mutex::new(None);
    fn step(gpu: &Fake) {
        let cmd = work(gpu, Family::Graphics, Usage::empty(), c"step");
        gpu.submit(gpu.queue(Family::Graphics, 0), &[cmd]);
    }
    extern "C" fn clean_up() {
        step(&GPU.lock().unwrap().take().unwrap());
        fs::write("cleaned up", "").unwrap();
    }
    let program = program(|| {
        // SAFETY: the handler lasts as long as the process. It comes first, so it runs last.
        unsafe { libc::atexit(clean_up) };
        step(GPU.lock().unwrap().insert(Fake::new()));
    });
    assert_tree(&program.report(&[]), 1, &["step", "step/dispatch"], &[]);
    assert!(program.path("cleaned up").exists());
}

#[test]
fn memory_stays_flat_while_objects_come_and_go() {
    let report = program(|| {
        let gpu = Fake::new();
        let (device, queue) = (&gpu.device, gpu.queue(Family::Graphics, 0));
        // SAFETY: the driver takes any info, and has run each submit when it returns.
        let frame = || unsafe {
            let pool = gpu.pool(Family::Graphics, PoolFlags::empty());
            let image = device.create_image(&Default::default(), None).unwrap();
            let view = device
                .create_image_view(&vk::ImageViewCreateInfo::default().image(image), None)
                .unwrap();
            let shader = device
                .create_shader_module(&Default::default(), None)
                .unwrap();
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .module(shader)
                .name(c"main");
            let info = vk::ComputePipelineCreateInfo::default().stage(stage);
            let pipeline = device
                .create_compute_pipelines(Default::default(), &[info], None)
                .unwrap()[0];
            gpu.name(image, "color");
            gpu.name(pipeline, "step");
            let record = |cmd| {
                device.cmd_bind_pipeline(cmd, vk::PipelineBindPoint::COMPUTE, pipeline);
                gpu.dispatch(cmd, 10);
                pass(&gpu, cmd, view);
            };
            device.free_command_buffers(pool, &[gpu.record(pool, Usage::empty(), record)]);
            gpu.submit(queue, &[gpu.record(pool, Usage::empty(), record)]);
            let unfinished = gpu.record(pool, Usage::empty(), record);
            device
                .begin_command_buffer(unfinished, &Default::default())
                .unwrap();
            record(unfinished);
            device.destroy_command_pool(pool, None);
            device.destroy_pipeline(pipeline, None);
            device.destroy_shader_module(shader, None);
            device.destroy_image_view(view, None);
            device.destroy_image(image, None);
        };
        let in_use_after = |frames: u32| {
            for _ in 0..frames / 100 {
                (0..100).for_each(|_| frame());
                thread::sleep(Duration::from_millis(10));
            }
            // The least over a while, as the layer's threads catch up and compile rates run out.
            let settle = |_| {
                thread::sleep(Duration::from_millis(100));
                // SAFETY: it only reads the allocator's counters.
                let heap = unsafe { libc::mallinfo2() };
                heap.uordblks + heap.hblkhd
            };
            (0..20).map(settle).min().unwrap()
        };
        let (early, late) = (in_use_after(10_000), in_use_after(20_000));
        assert!(late < early + 1_000_000, "from {early} to {late} bytes");
        assert!(DRIVER.objects.load(Relaxed) < 30);
        drop(gpu);
        assert_eq!(DRIVER.objects.load(Relaxed), 0);
    })
    .report(&[]);
    assert_tree(&report, 30_000, &["dispatch step", "pass color"], &[]);
}

#[test]
fn nothing_is_lost_on_the_benchmarks_cheap_device() {
    let report = program(|| {
        let mut config = fake::config();
        config.cheap = true;
        let gpu = Fake::on(config, fake::layer(), Default::default());
        for _ in 0..20 {
            let cmd = work(&gpu, Family::Graphics, Usage::empty(), c"step");
            gpu.submit(gpu.queue(Family::Graphics, 0), &[cmd]);
        }
    })
    .report(&[]);
    assert_tree(&report, 20, &["step", "step/dispatch"], &[]);
}
