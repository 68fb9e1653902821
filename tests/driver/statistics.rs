//! Shader invocations against draws and dispatches of known size, and the ends of a frame.

use ash::vk;
use ash_profiler::LossCause::NoStatistics;
use ash_profiler::Report;

use crate::shader;
use crate::support::{EmptyPass, FRAMES, assert_whole, gpu_stats, losses, run_frames};
use crate::validated::{BOTH_RESET_MODES, Setup, profiled};
use crate::vulkan::{
    Attachments, Binding, Bindings, Buffer, Commands, Graphics, Image, Pipeline, RenderPass,
    Workload,
};

const SIZE: vk::Extent2D = vk::Extent2D {
    width: 64,
    height: 32,
};
const PIXELS: f64 = (SIZE.width * SIZE.height) as f64;

#[track_caller]
fn counts(report: &Report, path: &[&str]) -> Option<[f64; 3]> {
    let it = report.section(path).unwrap().statistics?;
    let counts = [
        it.vertex_invocations,
        it.fragment_invocations,
        it.compute_invocations,
    ];
    Some(counts.map(Option::unwrap))
}

/// A driver may count the helper invocations along a triangle's edges too.
#[track_caller]
fn assert_drew([vertices, fragments, compute]: [f64; 3], triangles: f64) {
    assert_eq!([vertices, compute], [3.0 * triangles, 0.0]);
    let for_each_pixel = fragments / (triangles * PIXELS);
    assert!((1.0..1.25).contains(&for_each_pixel), "{fragments}");
}

#[test]
fn invocations_match_what_was_drawn_and_dispatched_or_are_counted_as_lost() {
    for setup in BOTH_RESET_MODES {
        let mut has_feature = false;
        let report = profiled(setup, |gpu, profiler| {
            has_feature = gpu.pipeline_statistics;
            let work = Workload::new(gpu, profiler).unwrap();
            let format = vk::Format::R8G8B8A8_UNORM;
            let image = Image::new(gpu, format, SIZE, vk::ImageUsageFlags::COLOR_ATTACHMENT);
            let image = image.unwrap();
            let attachments = Attachments::color(format, vk::AttachmentLoadOp::LOAD);
            let pass = RenderPass::new(gpu, attachments).unwrap();
            let target = pass.framebuffer(&[*image.view], SIZE).unwrap();
            let tint = Buffer::with_data(gpu, &[1.0_f32; 4]).unwrap();
            let bindings = Bindings::new(gpu, &[Binding::UniformBuffer(&tint)]).unwrap();
            let graphics = Graphics {
                vertex: shader!("fullscreen.vert"),
                fragment: Some(shader!("material.frag")),
                pass: &pass,
                bindings: &bindings,
                constants: &[1],
            };
            let pipeline = Pipeline::graphics(profiler, "material", graphics).unwrap();
            let counted = profiler.options().statistics(true);
            // SAFETY: `cmd` is recording, and each section lies within a pass or wholly outside.
            run_frames(gpu, profiler, FRAMES, |cmd, _| unsafe {
                let draw = || pipeline.draw_fullscreen(cmd, &bindings, &());
                counted.scope(cmd, "around a pass", || pass.record(cmd, &target, draw));
                pass.record(cmd, &target, || {
                    (0..2).for_each(|_| counted.scope(cmd, "in a pass", draw));
                });
                work.record(cmd, 1);
                counted.scope(cmd, "dispatches", || {
                    work.record(cmd, 1);
                    counted.scope(cmd, "nested", || work.record(cmd, 1));
                });
            });
        });
        let paths = [
            &["around a pass"][..],
            &["in a pass"],
            &["dispatches"],
            &["dispatches", "nested"],
        ];
        for path in paths {
            assert_eq!(gpu_stats(&report, path).samples, FRAMES);
        }
        let [around, inside, dispatches, nested] = paths.map(|path| counts(&report, path));
        assert_eq!(nested, None);
        if has_feature {
            assert_drew(around.unwrap(), 1.0);
            assert_drew(inside.unwrap(), 2.0);
            assert_eq!(
                dispatches,
                Some([0.0, 0.0, 2.0 * Workload::INVOCATIONS as f64])
            );
        } else {
            assert_eq!([around, inside, dispatches], [None; 3]);
        }
        let lost = FRAMES as u64 * if has_feature { 1 } else { 5 };
        assert_eq!(losses(&report), [(NoStatistics, lost)]);
    }
}

#[test]
fn statistics_in_and_around_a_multiview_pass_are_valid_and_hold_up_no_time() {
    for setup in [Setup::RecordedReset, Setup::HostReset] {
        let mut has_feature = false;
        let report = profiled(setup, |gpu, profiler| {
            has_feature = gpu.pipeline_statistics;
            let pass = EmptyPass::new(gpu, 2);
            let counted = profiler.options().view_count(2).statistics(has_feature);
            let inline = vk::SubpassContents::INLINE;
            // SAFETY: `cmd` is recording, and each section lies within a pass or wholly outside.
            run_frames(gpu, profiler, FRAMES, |cmd, _| unsafe {
                counted.scope(cmd, "around", || pass.record(cmd, inline, || {}));
                pass.record(cmd, inline, || counted.section(cmd, "inside").end());
            });
        });
        assert_whole(&report, &["around", "inside"], FRAMES);
        for name in ["around", "inside"] {
            assert_eq!(counts(&report, &[name]), has_feature.then_some([0.0; 3]));
        }
    }
}

#[test]
fn a_closed_frame_holds_the_work_on_both_sides_of_its_section() {
    for setup in BOTH_RESET_MODES {
        let report = profiled(setup, |gpu, profiler| {
            let work = Workload::new(gpu, profiler).unwrap();
            let mut commands = Commands::new(gpu).unwrap();
            for _ in 0..FRAMES {
                let cmd = commands.begin().unwrap();
                // SAFETY: `cmd` is recording, outside a render pass, and is submitted once.
                unsafe {
                    profiler.begin_frame(cmd);
                    work.record(cmd, 1);
                    profiler
                        .options()
                        .isolated(true)
                        .section(cmd, "empty")
                        .end();
                    work.record(cmd, 1);
                    profiler.end_frame_in(cmd);
                }
                commands.end().unwrap();
                commands.submit().unwrap();
            }
        });
        assert_whole(&report, &["empty"], FRAMES);
        let frame = report.frame.gpu.unwrap();
        assert_eq!(frame.samples, FRAMES);
        assert!(
            frame.min > 2 * gpu_stats(&report, &["empty"]).min,
            "{report}"
        );
    }
}
