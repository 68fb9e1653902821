//! The ways in which programs record and submit command buffers.

use std::time::Duration;

use ash::vk::{self, CommandBufferUsageFlags as Usage, RenderingFlags as Flags};
use ash_profiler::LossCause;

use crate::real::{Gpu, Scene, Setup, Target};
use crate::support::{assert_tree, gpu_time, program, variant};

/// Enough for the layer to use its queries and command buffers again.
const FRAMES: u64 = 30;
const SECONDARIES: Flags = Flags::CONTENTS_SECONDARY_COMMAND_BUFFERS;

fn target(scene: &Scene<'_>, views: u32, dynamic: bool) -> Target {
    let target = scene.target(views, dynamic);
    scene.gpu.name(target.image, "color");
    target
}

#[test]
fn secondaries_join_the_tree_of_their_primary() {
    let mut program = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let target = target(&scene, 1, variant() == "dynamic");
        for _ in 0..FRAMES {
            let compute = scene.secondary(Usage::empty(), None);
            let compute = compute.label("inner").dispatch(1).end_label().finish();
            let parts = ["left", "right"].map(|name| {
                let part = scene.secondary(Usage::empty(), Some(&target));
                part.label(name).draw(&target).end_label().finish()
            });
            let cmd = scene
                .primary()
                .label("outer")
                .execute(&[compute])
                .dispatch(1);
            let cmd = cmd
                .pass(&target, SECONDARIES)
                .execute(&parts)
                .end_pass(&target);
            gpu.run(&[cmd.end_label().finish()]);
        }
    });
    let lines = [
        "outer",
        "outer/inner",
        "outer/inner/dispatch work",
        "outer/dispatch work",
        "outer/pass color",
        "outer/pass color/left",
        "outer/pass color/right",
    ];
    for kind in ["object", "dynamic"] {
        assert_tree(&program.variant(kind).report(&[]), FRAMES, &lines, &[]);
    }
}

#[test]
fn a_simultaneous_secondary_that_runs_twice_is_counted_and_its_parent_timed() {
    let report = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let twice = scene
            .secondary(Usage::SIMULTANEOUS_USE, None)
            .dispatch(1)
            .finish();
        let cmd = scene
            .primary()
            .label("outer")
            .barrier()
            .execute(&[twice, twice])
            .end_label();
        let cmd = cmd.finish();
        (0..FRAMES).for_each(|_| gpu.run(&[cmd]));
    })
    .report(&[]);
    let lost = [(LossCause::SimultaneousUse, 2 * FRAMES)];
    assert_tree(
        &report,
        FRAMES,
        &["outer", "outer/dispatch work x2 -"],
        &lost,
    );
}

#[test]
fn a_label_around_secondaries_alone_is_timed() {
    let report = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let twice = scene
            .secondary(Usage::SIMULTANEOUS_USE, None)
            .dispatch(1)
            .finish();
        gpu.run(&[scene
            .primary()
            .label("outer")
            .execute(&[twice])
            .end_label()
            .finish()]);
    })
    .report(&[]);
    let lost = [(LossCause::SimultaneousUse, 1)];
    assert_tree(&report, 1, &["outer", "outer/dispatch work -"], &lost);
}

#[test]
fn a_label_in_a_subpass_for_secondaries_gets_no_timestamp() {
    let report = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let target = target(&scene, 1, true);
        let part = scene
            .secondary(Usage::empty(), Some(&target))
            .draw(&target)
            .finish();
        let cmd = scene
            .primary()
            .pass(&target, SECONDARIES)
            .label("parts")
            .execute(&[part]);
        gpu.run(&[cmd.end_label().end_pass(&target).finish()]);
    })
    .report(&[]);
    let lost = [(LossCause::NoPlaceForTimestamp, 1)];
    assert_tree(&report, 1, &["pass color", "pass color/parts -"], &lost);
}

#[test]
fn a_suspended_pass_is_one_section_with_the_labels_between_its_parts() {
    let program = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let target = target(&scene, 1, true);
        let part = |cmd, flags| {
            crate::real::Cmd::pass(cmd, &target, flags)
                .draw(&target)
                .end_pass(&target)
        };
        let buffers = [
            part(scene.primary(), Flags::SUSPENDING).finish(),
            scene.primary().label("nothing").end_label().finish(),
            part(
                scene.primary().label("middle"),
                Flags::RESUMING | Flags::SUSPENDING,
            )
            .end_label()
            .finish(),
            part(scene.primary(), Flags::RESUMING).dispatch(1).finish(),
        ];
        (0..FRAMES).for_each(|_| gpu.run(&buffers));
    });
    let lines = [
        "pass color",
        "pass color/nothing",
        "pass color/middle",
        "dispatch work",
    ];
    for flags in [&[][..], &["--isolate"]] {
        assert_tree(&program.report(flags), FRAMES, &lines, &[]);
    }
}

#[test]
fn multiview_passes_are_timed_inside_and_out() {
    let mut program = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let target = target(&scene, 3, variant() == "dynamic");
        let part = scene
            .secondary(Usage::empty(), Some(&target))
            .label("secondary");
        let part = part.draw(&target).draw(&target).end_label().finish();
        // More than one block of queries holds.
        let cmd = scene.primary().pass(&target, Flags::empty());
        let cmd = (0..8).fold(cmd, |cmd, _| cmd.label("inline").draw(&target).end_label());
        let cmd = cmd
            .end_pass(&target)
            .pass(&target, SECONDARIES)
            .execute(&[part]);
        let cmd = cmd.end_pass(&target).finish();
        (0..3).for_each(|_| gpu.run(&[cmd]));
    });
    let lines = [
        "pass color x2",
        "pass color/inline x8",
        "pass color/secondary",
    ];
    for kind in ["object", "dynamic"] {
        assert_tree(&program.variant(kind).report(&[]), 3, &lines, &[]);
    }
}

#[test]
fn submit2_is_wrapped_in_every_batch_and_again_where_a_buffer_repeats() {
    let report = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let [heavy, light] = [("heavy", 60_000), ("light", 1)].map(|(name, rounds)| {
            let cmd = scene.primary_with(Usage::SIMULTANEOUS_USE).label(name);
            let cmd = cmd.dispatch(rounds).end_label().finish();
            vk::CommandBufferSubmitInfo::default().command_buffer(cmd)
        });
        let contents: [&[_]; 3] = [&[light, heavy, light, light], &[], &[heavy]];
        let batches = contents.map(|it| vk::SubmitInfo2::default().command_buffer_infos(it));
        for _ in 0..10 {
            // SAFETY: the buffers may be pending several times over.
            unsafe { gpu.device.queue_submit2(gpu.queue, &batches, gpu.fence) }.unwrap();
            gpu.wait();
        }
    })
    .report(&[]);
    let lines = [
        "light x3",
        "light/dispatch work x3",
        "heavy x2",
        "heavy/dispatch work x2",
    ];
    assert_tree(&report, 10, &lines, &[]);
    assert!(
        gpu_time(&report, &["heavy"]) > 2.0 * gpu_time(&report, &["light"]),
        "{report}"
    );
}

#[test]
fn a_buffer_that_is_submitted_again_before_it_has_run_gives_a_sample_each_time() {
    let report = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let cmd = [scene
            .primary_with(Usage::SIMULTANEOUS_USE)
            .dispatch(100)
            .finish()];
        let batch = vk::SubmitInfo::default().command_buffers(&cmd);
        (0..99).for_each(|_| gpu.submit(&[batch], vk::Fence::null()));
        gpu.run(&cmd);
    })
    .report(&[]);
    assert_tree(&report, 100, &["dispatch work"], &[]);
}

#[test]
fn buffers_may_be_reset_freed_thrown_away_and_recorded_anew() {
    let report = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let mut cmd = gpu.allocate(vk::CommandBufferLevel::PRIMARY);
        for frame in 0..FRAMES {
            let record = |cmd, name| scene.record_into(cmd, Usage::empty(), None).label(name);
            let unwanted = record(cmd, "thrown away").dispatch(1).end_label();
            // SAFETY: the buffer is not pending.
            unsafe {
                match frame % 4 {
                    0 => _ = unwanted.finish(),
                    1 => gpu
                        .device
                        .reset_command_buffer(cmd, Default::default())
                        .unwrap(),
                    2 => gpu
                        .device
                        .reset_command_pool(gpu.pool, Default::default())
                        .unwrap(),
                    _ => {
                        gpu.device.free_command_buffers(gpu.pool, &[cmd]);
                        cmd = gpu.allocate(vk::CommandBufferLevel::PRIMARY);
                    }
                }
            }
            gpu.run(&[record(cmd, "kept").dispatch(1).end_label().finish()]);
        }
    })
    .report(&[]);
    assert_tree(&report, FRAMES, &["kept", "kept/dispatch work"], &[]);
}

#[test]
fn a_submit_with_device_masks_is_timed_and_its_chain_left_as_it_was() {
    let report = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let cmd = [scene.primary().dispatch(1).finish()];
        let mut group = vk::DeviceGroupSubmitInfo::default().command_buffer_device_masks(&[1]);
        let mut values = vk::TimelineSemaphoreSubmitInfo::default();
        let batch = vk::SubmitInfo::default().command_buffers(&cmd);
        gpu.submit(
            &[batch.push_next(&mut group).push_next(&mut values)],
            gpu.fence,
        );
        gpu.wait();
        assert_eq!(values.p_next, (&raw const group).cast());
    })
    .report(&[]);
    assert_tree(&report, 1, &["dispatch work"], &[]);
}

#[test]
fn nothing_waits_for_a_queue_that_the_program_is_holding_up() {
    let report = program(|| {
        // The old validation layer itself waits for a semaphore that has no signal yet.
        let gpu = Gpu::with(Setup {
            layers: &[],
            ..Setup::default()
        });
        let scene = Scene::new(&gpu);
        let mut kind =
            vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
        let info = vk::SemaphoreCreateInfo::default().push_next(&mut kind);
        // SAFETY: the info is valid.
        let gate = unsafe { gpu.device.create_semaphore(&info, None) };
        let gate = [gpu.own(gate, ash::Device::destroy_semaphore)];
        let mut value = vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[1]);
        let held = vk::SubmitInfo::default()
            .wait_semaphores(&gate)
            .wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS])
            .push_next(&mut value);
        for frame in 1..=FRAMES {
            let cmd = [scene.primary().dispatch(1).finish()];
            let fence = if frame == FRAMES {
                gpu.fence
            } else {
                vk::Fence::null()
            };
            gpu.submit(&[held.command_buffers(&cmd)], fence);
        }
        // A layer that waited would never let the program get here.
        std::thread::sleep(Duration::from_millis(50));
        let open = vk::SemaphoreSignalInfo::default()
            .semaphore(gate[0])
            .value(1);
        // SAFETY: the value is above the semaphore's.
        unsafe { gpu.device.signal_semaphore(&open) }.unwrap();
        gpu.wait();
    })
    .inside(&["timeout", "60"])
    .report(&[]);
    assert_tree(&report, FRAMES, &["dispatch work"], &[]);
}
