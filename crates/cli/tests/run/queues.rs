//! All the queues that the real device has. Software drivers have one, and hardware has many.

use ash::vk::{self, QueueFlags as Flags};
use ash_profiler::{LossCause, Profiler};

use crate::real::{Gpu, Scene, Setup};
use crate::support::{RECORDING, program, say};

const FRAMES: usize = 20;

/// Each queue fills its own part of a buffer, in a section of the library's that is named for it.
fn fill_on_every_queue() {
    let gpu = Gpu::with(Setup {
        all_queues: true,
        ..Setup::default()
    });
    let (scene, device) = (Scene::new(&gpu), &gpu.device);
    let builder = Profiler::builder(&gpu.entry, &gpu.instance, gpu.physical_device, device, 0);
    // SAFETY: the device has both features. Each buffer is of its queue's family, and has run before
    // it is recorded again.
    unsafe {
        let profiler = builder
            .debug_labels(true)
            .host_query_reset(true)
            .build()
            .unwrap();
        let families =
            (gpu.instance).get_physical_device_queue_family_properties(gpu.physical_device);
        let mut queues = Vec::new();
        for (number, family) in (0..)
            .zip(families)
            .filter(|it| it.1.timestamp_valid_bits > 0)
        {
            let kinds = [
                (Flags::GRAPHICS, "graphics"),
                (Flags::COMPUTE, "compute"),
                (Flags::TRANSFER, "transfer"),
            ];
            let Some((_, kind)) = kinds.iter().find(|it| family.queue_flags.contains(it.0)) else {
                continue;
            };
            let info = vk::CommandPoolCreateInfo::default()
                .flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER)
                .queue_family_index(number);
            let pool = gpu.own(
                device.create_command_pool(&info, None),
                ash::Device::destroy_command_pool,
            );
            for index in 0..family.queue_count.min(2) {
                let (name, queue) = (
                    format!("{kind} {number}.{index}"),
                    device.get_device_queue(number, index),
                );
                let info = vk::CommandBufferAllocateInfo::default().command_pool(pool);
                let cmd = device
                    .allocate_command_buffers(&info.command_buffer_count(1))
                    .unwrap()[0];
                say(&format!("queue: {name}"));
                queues.push((profiler.add_queue(&name, number).unwrap(), name, queue, cmd));
            }
        }
        for _ in 0..FRAMES {
            for (part, (handle, name, queue, cmd)) in (0..).zip(&queues) {
                device
                    .begin_command_buffer(*cmd, &Default::default())
                    .unwrap();
                handle.begin_frame(*cmd);
                handle.scope(*cmd, name, || {
                    device.cmd_fill_buffer(*cmd, scene.buffer, 64 * part, 64, 7)
                });
                device.end_command_buffer(*cmd).unwrap();
                let batch = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(cmd));
                device
                    .queue_submit(*queue, &[batch], vk::Fence::null())
                    .unwrap();
            }
            profiler.end_frame();
            device.device_wait_idle().unwrap();
        }
        profiler.flush();
        let report = profiler.report();
        for (_, name, ..) in &queues {
            let samples = report
                .section(&[name])
                .and_then(|it| it.gpu)
                .map(|it| it.samples);
            assert_eq!(samples, Some(FRAMES), "the library on {name}:\n{report}");
        }
        profiler.destroy();
    }
}

#[test]
fn the_library_times_every_queue_and_the_layer_all_but_those_for_transfers() {
    let program = program(fill_on_every_queue);
    let ended = program.run(&[]).exits(0).passes_validation();
    let report = program.load(RECORDING);
    let names = Vec::from_iter(
        ended
            .text
            .lines()
            .filter_map(|it| it.strip_prefix("queue: ")),
    );
    // The hardware kit passes it on.
    println!("queues: {}", names.join(", "));
    assert!(!names.is_empty(), "{}", ended.text);
    for name in names {
        let section = report.section(&[name]);
        let section = section.unwrap_or_else(|| panic!("{name} is not in\n{report}"));
        let expected = match name.starts_with("transfer") {
            true => (None, Some(LossCause::UntimedQueue)),
            false => (Some(FRAMES), None),
        };
        assert_eq!(
            (section.gpu.map(|it| it.samples), section.lost),
            expected,
            "{name} in\n{report}"
        );
    }
}
