//! Without the feature `enabled`, the same program builds and the profiler does nothing.
#![cfg(not(feature = "enabled"))]

mod common;

use std::io;
use std::time::{Duration, Instant};

use ash::vk::{self, Handle};
use ash_profiler::{Event, Profiler, ProfilerState, Sink};
use testkit::simulated::{COMPUTE, Call, Config, Creation, Gpu};

use common::{Control, Open, before_submit, continue_in};

fn set_up() -> (Gpu, Profiler) {
    let config = Config {
        host_query_reset: true,
        calibrated_timestamps: true,
        creation_feedback: true,
        ..Config::default()
    };
    let gpu = Gpu::new(config.clone());
    let profiler = common::build(common::builder(&gpu, &config)).unwrap();
    (gpu, profiler)
}

#[test]
fn a_whole_program_makes_no_vulkan_call_and_the_report_says_why() {
    struct NoFrames;
    impl Sink for NoFrames {
        fn write(&mut self, event: &Event<'_>) -> io::Result<()> {
            assert!(matches!(event, Event::Start(_)), "{event:?}");
            Ok(())
        }
    }

    let (gpu, profiler) = set_up();
    let compute = profiler.add_queue("compute", COMPUTE).unwrap();
    let sink = profiler.attach(NoFrames);
    profiler.set_enabled(true);
    profiler.set_debug_labels(true);
    for _ in 0..10 {
        let cmd = gpu.begin();
        profiler.start_frame(cmd);
        compute.start_frame(cmd);
        let mut scene = profiler.options().isolated(true).open(cmd, "scene");
        continue_in(&mut scene, cmd);
        // SAFETY: the buffer is recording.
        let value = unsafe { profiler.scope(cmd, "closure", || 42) };
        assert_eq!(value, 42);
        profiler
            .options()
            .parent(scene.id())
            .cpu_section("job")
            .end();
        scene.end();
        profiler.give_up(profiler.open_single_shot(cmd, "upload").id());
        profiler.cpu_single_shot("load").end();
        before_submit(&profiler.open_prerecorded(cmd, "static").1);
        let blur = profiler.experiment("blur", &["old", "new"]);
        // SAFETY: the buffer is recording.
        let variants = unsafe { [blur.section(cmd).1, blur.single_shot(cmd).1] };
        assert_eq!(variants, [0, 0]);
        profiler.compile("shader").end();
        profiler.counter("draws", 1.0);
        profiler.async_event("disk", "io", "read", Instant::now(), Duration::ZERO);
        profiler.close_frame(cmd);
        profiler.end_frame();
        gpu.submit(cmd);
        gpu.run();
    }
    profiler.flush();
    profiler.detach(sink).unwrap();
    profiler.shut_down();
    assert_eq!(gpu.all_calls(), 0);

    let report = profiler.report();
    assert_eq!(
        (report.state, report.frames),
        (ProfilerState::CompiledOut, 0)
    );
    assert!(report.sections.is_empty() && report.single_shots.is_empty());
    assert!(report.experiments.is_empty());
    assert!(report.lost.is_empty() && report.pipelines.total == 0);
    assert!(report.to_string().contains("compiled out"), "{report}");
}

#[test]
fn the_pipeline_wrappers_still_create_pipelines() {
    let (gpu, profiler) = set_up();
    let cache = vk::PipelineCache::null();
    // SAFETY: the simulated device reads only the chain of each info.
    let created =
        unsafe { profiler.create_graphics_pipelines(&["sky"], cache, &[Default::default()], None) };
    assert!(!created.unwrap()[0].is_null());
    assert_eq!(gpu.last_pipelines()[0].chain, []);

    let refused = Creation {
        result: vk::Result::PIPELINE_COMPILE_REQUIRED,
        ..Creation::default()
    };
    gpu.script(|script| script.creations.push_back(refused));
    // SAFETY: the simulated device reads only the chain of each info.
    let created =
        unsafe { profiler.create_compute_pipelines(&["blur"], cache, &[Default::default()], None) };
    assert_eq!(created, Err((vec![vk::Pipeline::null()], refused.result)));
    assert_eq!((gpu.calls(Call::CreatePipelines), gpu.all_calls()), (2, 2));
}
