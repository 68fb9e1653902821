//! The drop-in wrappers around ash's calls that create pipelines.

use std::time::Duration;

use ash::vk::{self, Handle, PipelineCreationFeedbackFlags as Flags};
use testkit::simulated::{Call, Config, Creation};

use super::capture::Capture;
use super::rig::{Rig, ms};

type Created = Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>;

const HIT: Flags = Flags::from_raw(Flags::VALID.as_raw() | NOT_VALID_HIT.as_raw());
const NOT_VALID_HIT: Flags = Flags::APPLICATION_PIPELINE_CACHE_HIT;

fn rig(creation_feedback: bool) -> Rig {
    Rig::new(Config {
        creation_feedback,
        ..Config::default()
    })
}

/// A creation whose feedback claims that it took 100 times as long as it did.
fn creation(time: Duration, flags: Flags, result: vk::Result) -> Creation {
    let duration = 100 * time.as_nanos() as u64;
    Creation {
        time,
        result,
        feedback: vk::PipelineCreationFeedback { flags, duration },
    }
}

fn create_compute(rig: &Rig, names: &[&str], creations: &[Creation]) -> Created {
    rig.gpu.script(|script| script.creations.extend(creations));
    let infos = vec![vk::ComputePipelineCreateInfo::default(); creations.len()];
    // SAFETY: the simulated device reads only the chain of each info.
    unsafe { rig.create_compute_pipelines(names, vk::PipelineCache::null(), &infos, None) }
}

#[test]
fn times_come_from_our_clock_and_only_valid_feedback_counts_as_a_hit() {
    for feedback in [true, false] {
        let rig = rig(feedback);
        let capture = Capture::attach(&rig);
        for (name, flags) in [("hit", HIT), ("miss", Flags::VALID), ("?", NOT_VALID_HIT)] {
            let creations = [creation(ms(20), flags, vk::Result::SUCCESS)];
            create_compute(&rig, &[name], &creations).unwrap();
        }
        let report = rig.report().pipelines;
        assert_eq!((report.total, report.total_time), (3, ms(60)));
        assert_eq!(report.cache_hits, u64::from(feedback));
        let compiles = capture.finish().compiles;
        let hits: Vec<_> = compiles.iter().map(|it| (it.name, it.cache_hit)).collect();
        let known = |hit| feedback.then_some(hit);
        assert_eq!(
            hits,
            [("hit", known(true)), ("miss", known(false)), ("?", None)]
        );
    }
}

#[test]
fn a_batch_is_one_driver_call_that_counts_each_pipeline_and_its_time_once() {
    let rig = rig(true);
    let creations = [HIT, Flags::VALID, HIT].map(|it| creation(ms(10), it, vk::Result::SUCCESS));
    let pipelines = create_compute(&rig, &["sky", "water", "grass"], &creations).unwrap();
    assert_eq!(
        (pipelines.len(), rig.gpu.calls(Call::CreatePipelines)),
        (3, 1)
    );
    let report = rig.report().pipelines;
    assert_eq!((report.total, report.cache_hits), (3, 2));
    assert_eq!((report.total_time, report.per_second), (ms(30), 3.0));
    assert!(report.slowest[0].name.contains("sky"));
}

#[test]
fn partial_failure_comes_back_as_from_ash() {
    let failures = [
        vk::Result::PIPELINE_COMPILE_REQUIRED,
        vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
    ];
    for (feedback, failure) in [true, false].into_iter().zip(failures) {
        let results = [vk::Result::SUCCESS, failure, vk::Result::SUCCESS];
        let creations = results.map(|result| creation(ms(1), Flags::VALID, result));
        let created = create_compute(&rig(feedback), &["a", "b", "c"], &creations);
        let (pipelines, result) = created.unwrap_err();
        let nulls: Vec<_> = pipelines.iter().map(|it| it.is_null()).collect();
        assert_eq!((nulls, result), (vec![false, true, false], failure));
    }
}

#[test]
fn too_few_or_too_many_names_still_create_every_pipeline() {
    let rig = rig(true);
    for names in [&[][..], &["a"], &["a", "b", "c"]] {
        let created = create_compute(&rig, names, &[Creation::default(); 2]);
        assert_eq!(created.unwrap().len(), 2);
    }
    assert_eq!(rig.report().pipelines.total, 6);
}

#[test]
fn the_users_arguments_chain_and_own_feedback_are_kept() {
    let rig = rig(true);
    let hit = creation(ms(1), HIT, vk::Result::SUCCESS);
    rig.gpu.script(|script| script.creations.extend([hit; 2]));
    let mut feedback = vk::PipelineCreationFeedback::default();
    let mut own_feedback =
        vk::PipelineCreationFeedbackCreateInfo::default().pipeline_creation_feedback(&mut feedback);
    let [mut first, mut second] = [vk::PipelineRenderingCreateInfo::default(); 2];
    let stages = [vk::PipelineShaderStageCreateInfo::default(); 2];
    let (layout, cache) = (Handle::from_raw(7), Handle::from_raw(9));
    let info = vk::GraphicsPipelineCreateInfo::default()
        .layout(layout)
        .stages(&stages);
    let infos = [
        info.push_next(&mut first),
        info.push_next(&mut own_feedback).push_next(&mut second),
    ];
    let allocator = vk::AllocationCallbacks::default();
    // SAFETY: the simulated device reads only the chain of each info.
    unsafe { rig.create_graphics_pipelines(&["a", "b"], cache, &infos, Some(&allocator)) }.unwrap();

    let seen = rig.gpu.last_pipelines();
    assert_eq!(seen.len(), 2);
    for request in seen {
        assert_eq!((request.layout, request.cache), (layout, cache));
        assert!(request.has_allocator && request.chain.len() == 2);
        assert!(request.chain.contains(&first.s_type));
    }
    assert!(first.p_next.is_null());
    assert_eq!(feedback.duration, hit.feedback.duration);
    assert_eq!(rig.report().pipelines.cache_hits, 2);
}

#[test]
fn pipelines_are_created_while_profiling_is_off() {
    let rig = rig(true);
    rig.set_enabled(false);
    let created = create_compute(&rig, &["sky"], &[Creation::default()]);
    assert!(!created.unwrap()[0].is_null());
}

#[test]
fn a_pipeline_that_the_driver_declines_to_compile_is_no_compile() {
    let rig = rig(false);
    let declined = creation(ms(1), Flags::VALID, vk::Result::PIPELINE_COMPILE_REQUIRED);
    assert!(create_compute(&rig, &["probe"], &[declined]).is_err());
    assert_eq!(rig.report().pipelines.slowest, []);
    assert!(create_compute(&rig, &["a", "b"], &[declined, Creation::default()]).is_err());
    let report = rig.report().pipelines;
    assert_eq!((report.total, report.per_second), (1, 1.0));
}
