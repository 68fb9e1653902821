//! What passes, kernels and copies say of themselves, against work that is known.

use ash::vk::{self, CommandBufferUsageFlags as Usage, RenderingFlags as Flags};
use ash_profiler::{Report, SectionReport};

use crate::fake::Fake;
use crate::real::{Gpu, SIDE, Scene};
use crate::support::{BINARY, Ended, RECORDING, outline, program};

#[track_caller]
fn row<'a>(report: &'a Report, path: &[&str]) -> &'a SectionReport {
    let section = report.section(path);
    section.unwrap_or_else(|| panic!("no {path:?} in\n{report}"))
}

fn facts<const N: usize>(section: &SectionReport, names: [&str; N]) -> [Option<u64>; N] {
    names.map(|name| section.facts.get(name).map(|&mean| mean as u64))
}

#[test]
fn on_lavapipe_counts_agree_with_the_work_and_with_pipeline_statistics() {
    let program = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let targets = [(1, false), (1, true), (2, false)].map(|it| scene.target(it.0, it.1));
        let [old, dynamic, views] = &targets;
        for (target, name) in targets.iter().zip(["old", "dynamic", "views"]) {
            gpu.name(target.image, name);
        }
        let part = scene.secondary(Usage::empty(), Some(old));
        let part = part.draw(old).draw(old).finish();
        let cmd = scene.primary().label("all").dispatch(1).dispatch(2);
        cmd.pass(dynamic, Flags::empty())
            .draw(dynamic)
            .label("inner");
        // SAFETY: it is recording, with all that a draw needs bound.
        unsafe { cmd.device.cmd_draw(cmd.raw, 6, 5, 0, 0) };
        cmd.end_label()
            .end_pass(dynamic)
            .copy_picture(dynamic)
            .end_label();
        cmd.pass(old, Flags::CONTENTS_SECONDARY_COMMAND_BUFFERS)
            .execute(&[part])
            .end_pass(old);
        cmd.pass(old, Flags::empty()).end_pass(old).paint(views);
        gpu.run(&[cmd.finish()]);
    });
    let names = [
        "draws",
        "vertices",
        "dispatches",
        "groups",
        "pipeline_binds",
        "barriers",
        "bytes_copied",
    ];
    let pixels = u64::from(SIDE * SIDE);
    for flag in ["--draws", "--statistics"] {
        let report = program.report(&[flag]);
        let all = row(&report, &["all"]);
        assert_eq!(facts(all, names), [2, 33, 2, 8, 3, 5, 4 * pixels].map(Some));
        let inner = row(&report, &["all", "pass dynamic", "inner"]);
        assert_eq!(facts(inner, ["draws", "vertices"]), [Some(1), Some(30)]);
        if flag == "--statistics" {
            let counted = facts(all, ["vertex_invocations", "compute_invocations"]);
            assert_eq!(facts(all, ["vertices", "invocations"]), counted);
        }

        let target = "32x32, color (R8G8B8A8_UNORM), cleared, stored";
        let about = |path| &*row(&report, path).about;
        assert_eq!(
            about(&["pass old"]),
            format!("{target}; 2 draws, 6 vertices, 2 binds")
        );
        assert_eq!(
            about(&["pass old clear"]),
            format!("{target}; only a clear")
        );
        assert!(about(&["all", "pass dynamic"]).starts_with(target));
        assert!(about(&["all", "dispatch work"]).contains("; 4x1x1 groups of 64"));
        let views = row(&report, &["pass views"]);
        assert!(views.about.contains("2 layers") && views.about.contains("one triangle"));
        let time = views.gpu.unwrap().mean.as_nanos() as f64;
        assert_eq!(views.ns_per_pixel, Some(time / (2 * pixels) as f64));
    }
}

fn pipeline(gpu: &Fake, code: &[u32], constant: u32) -> vk::Pipeline {
    let (entries, data) = (
        [vk::SpecializationMapEntry::default().size(4)],
        constant.to_ne_bytes(),
    );
    let constants = vk::SpecializationInfo::default()
        .map_entries(&entries)
        .data(&data);
    let module = vk::ShaderModuleCreateInfo::default().code(code);
    // SAFETY: the driver takes any code.
    unsafe {
        let mut info = vk::ComputePipelineCreateInfo::default();
        let stage = info
            .stage
            .stage(vk::ShaderStageFlags::COMPUTE)
            .name(c"main");
        let module = gpu.device.create_shader_module(&module, None).unwrap();
        info.stage = stage.module(module).specialization_info(&constants);
        let made = (gpu.device).create_compute_pipelines(Default::default(), &[info], None);
        made.unwrap()[0]
    }
}

#[test]
fn a_malformed_module_has_its_variants_and_shapes_and_new_constants_are_not_kept() {
    let program = program(|| {
        let gpu = Fake::new();
        let pipelines = [1, 8].map(|it| pipeline(&gpu, &[0x0723_0203, 0, 0, 0, 0, 99 << 16], it));
        pipelines.iter().for_each(|&it| gpu.name(it, "mul"));
        for step in 0..40_u32 {
            gpu.run(|cmd| {
                for (pipeline, k) in [(0, 32_u32), (0, 256), (1, 32)] {
                    let (point, stage) = (
                        vk::PipelineBindPoint::COMPUTE,
                        vk::ShaderStageFlags::COMPUTE,
                    );
                    let bytes = [step, k].map(u32::to_ne_bytes).concat();
                    // SAFETY: the buffer is recording, and the driver needs no layout.
                    unsafe {
                        gpu.device
                            .cmd_bind_pipeline(cmd, point, pipelines[pipeline]);
                        (gpu.device).cmd_push_constants(cmd, Default::default(), stage, 0, &bytes);
                    }
                    gpu.dispatch(cmd, 100);
                }
            });
        }
    });
    let report = program.report(&[]);
    assert_eq!(
        outline(&report.sections),
        ["dispatch mul c0=1 x2", "dispatch mul c0=8"]
    );
    assert_eq!(
        facts(&report.sections[1], ["groups", "invocations"]),
        [Some(100), None]
    );

    let command = |words: &[&str]| Ended::of(program.command(BINARY).args(words)).exits(0);
    command(&["show", RECORDING, "--by", "shape"]).says("dispatch mul c0=1 100x1x1 w1=256 ");
    let budget = "dispatch mul c0=1 100x1x1 w1=32:gpu.max<101ns";
    command(&["check", RECORDING, "--by", "shape", "--budget", budget]);
    command(&["export", RECORDING, "calls.csv"]);
    let table = std::fs::read_to_string(program.path("calls.csv")).unwrap();
    let lines = Vec::from_iter(table.lines().filter(|it| it.contains("c0=8")));
    assert!(
        lines[3].contains(r#""100x1x1",,,"c0=8","w0=3 w1=32""#),
        "{}",
        lines[3]
    );
    assert!(lines[39].contains(r#""c0=8","w1=32""#), "{}", lines[39]);
}

#[test]
fn what_only_the_gpu_knows_is_absent_and_images_are_copied_in_blocks() {
    extern "system" fn nothing() {}
    let report = program(|| {
        let names = [
            c"vkCmdDrawIndirect",
            c"vkCmdCopyBufferToImage",
            c"vkCreateImage",
            c"vkCmdBlitImage",
        ];
        extern "system" fn create(_: usize, _: usize, _: usize, out: &mut u64) -> vk::Result {
            *out = 77;
            vk::Result::SUCCESS
        }
        let gpu = Fake::adding(names.into_iter().zip([
            nothing as _,
            nothing as _,
            create as _,
            nothing as _,
        ]));
        let info = vk::ImageCreateInfo::default().format(vk::Format::BC1_RGB_UNORM_BLOCK);
        let info = info.array_layers(6).samples(vk::SampleCountFlags::TYPE_1);
        let part = vk::ImageSubresourceLayers::default().aspect_mask(vk::ImageAspectFlags::COLOR);
        let region = vk::BufferImageCopy::default()
            .image_subresource(
                part.base_array_layer(1)
                    .layer_count(vk::REMAINING_ARRAY_LAYERS),
            )
            .image_extent(vk::Extent3D::default().width(10).height(8).depth(1));
        // SAFETY: the driver reads none of the handles.
        gpu.run(|cmd| unsafe {
            let (device, buffer) = (&gpu.device, vk::Buffer::null());
            gpu.label(cmd, c"all");
            device.cmd_begin_rendering(cmd, &Default::default());
            device.cmd_draw(cmd, 3, 1, 0, 0);
            device.cmd_draw_indirect(cmd, buffer, 0, 7, 16);
            device.cmd_end_rendering(cmd);
            let image = device.create_image(&info, None).unwrap();
            device.cmd_copy_buffer_to_image(cmd, buffer, image, Default::default(), &[region; 2]);
            let corners = [(8, 0, 0), (2, 5, 1)].map(|(x, y, z)| vk::Offset3D { x, y, z });
            let blit = vk::ImageBlit::default().dst_subresource(part.layer_count(2));
            let (layout, blits) = (Default::default(), [blit.dst_offsets(corners)]);
            device.cmd_blit_image(
                cmd,
                image,
                layout,
                image,
                layout,
                &blits,
                Default::default(),
            );
            gpu.end_label(cmd);
        });
    })
    .report(&[]);
    let counts = facts(
        row(&report, &["all"]),
        ["draws", "vertices", "bytes_copied"],
    );
    assert_eq!(counts, [Some(8), None, Some(2 * 5 * (3 * 2 * 8))]);
    assert_eq!(row(&report, &["all", "blit image"]).about, "60 pixels");
}

#[test]
fn work_that_a_condition_may_skip_has_no_counts() {
    extern "system" fn nothing() {}
    let report = program(|| {
        let [begin, end] = [
            c"vkCmdBeginConditionalRenderingEXT",
            c"vkCmdEndConditionalRenderingEXT",
        ];
        let gpu = Fake::adding([begin, end, c"vkCmdDraw"].map(|name| (name, nothing as _)));
        // SAFETY: the driver reads no argument of those commands.
        gpu.run(|cmd| unsafe {
            let call =
                |name| gpu.function::<extern "system" fn(vk::CommandBuffer, usize)>(name)(cmd, 0);
            for (label, switch) in [(c"begins", begin), (c"ends", end)] {
                gpu.label(cmd, label);
                gpu.device.cmd_begin_rendering(cmd, &Default::default());
                gpu.device.cmd_draw(cmd, 3, 1, 0, 0);
                gpu.device.cmd_end_rendering(cmd);
                call(switch);
                gpu.dispatch(cmd, 100);
                gpu.end_label(cmd);
            }
        });
    })
    .report(&[]);
    // The draw before each switch, and the dispatch after it.
    let counts = |label| facts(row(&report, &[label]), ["draws", "vertices", "groups"]);
    assert_eq!(counts("begins"), [Some(1), Some(3), None]);
    assert_eq!(counts("ends"), [None, None, Some(100)]);
}
