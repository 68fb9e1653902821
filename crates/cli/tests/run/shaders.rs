//! `shader`, and what `run --shaders` keeps for it.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ash::vk::{self, RenderingFlags};
use serde_json::{Value, json};

use crate::fake::{self, Fake};
use crate::real::{Gpu, Scene};
use crate::support::{BINARY, Ended, Program, RECORDING, program, variant};

const KERNEL: &[u8] = include_bytes!("../../../../shaders/spv/workload.comp.spv");

fn shader(program: &Program, words: &[&str]) -> Ended {
    Ended::of(
        program
            .command(BINARY)
            .args(["shader", RECORDING])
            .args(words),
    )
}

fn listed(program: &Program, words: &[&str]) -> Vec<Value> {
    let text = shader(program, &[words, &["--json"]].concat())
        .exits(0)
        .text;
    let mut all: Value = serde_json::from_str(&text).unwrap();
    serde_json::from_value(all["shaders"].take()).unwrap()
}

#[test]
fn shaders_are_listed_with_their_rows_and_their_code_is_kept_only_on_request() {
    let program = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let target = scene.target(1, true);
        gpu.name(target.image, "picture");
        let cmd = scene
            .primary()
            .dispatch(1)
            .dispatch(1)
            .pass(&target, RenderingFlags::empty());
        gpu.run(&[cmd.draw(&target).draw(&target).end_pass(&target).finish()]);
    });
    program.report(&[]);
    let all = listed(&program, &[]);
    let mut rows = Vec::from_iter(
        all.iter()
            .map(|it| json!([it["stage"], it["rows"][0]["path"], it["rows"][0]["calls"]])),
    );
    rows.sort_by_key(Value::to_string);
    assert_eq!(
        json!(rows),
        json!([
            ["compute", "dispatch work", 2],
            ["fragment", "pass picture", 1],
            ["vertex", "pass picture", 1]
        ])
    );
    let hash = listed(&program, &["WORK"])[0]["hash"]
        .as_str()
        .unwrap()
        .to_owned();
    shader(&program, &[])
        .exits(0)
        .says(&format!("#{hash} compute"));
    shader(&program, &[&format!("#{hash}")])
        .exits(0)
        .says("local size")
        .says("dispatch work");
    shader(&program, &["nothing"])
        .exits(2)
        .says("no shader like \"nothing\"");
    shader(&program, &["--save", "code"])
        .exits(2)
        .says("run --shaders");

    // A pass's draws stand in for it.
    program.report(&["--shaders", "--draws"]);
    for it in listed(&program, &["picture"]) {
        assert_eq!(
            (
                it["rows"].as_array().unwrap().len(),
                &it["rows"][0]["calls"]
            ),
            (1, &json!(2)),
            "{it}"
        );
    }
    let saved = |name: &str| fs::read(program.path("code").join(name)).unwrap();
    shader(&program, &[&hash, "--save", "code"])
        .exits(0)
        .says("The driver told no registers");
    assert_eq!(saved(&format!("{hash}.spv")), KERNEL);
    fs::write(program.path(&format!("code/{hash}.spv")), "edited").unwrap();
    for _ in 0..2 {
        shader(&program, &["--save", "code"])
            .exits(0)
            .says("Saved 3 modules");
    }
    assert_eq!(
        (
            &*saved(&format!("{hash}.spv")),
            &*saved(&format!("{hash}-2.spv"))
        ),
        (&b"edited"[..], KERNEL)
    );
    assert_eq!(fs::read_dir(program.path("code")).unwrap().count(), 4);
}

static HAS_FLAG: AtomicBool = AtomicBool::new(false);

/// # Safety
/// The call is a valid one, with one info.
unsafe extern "system" fn create(
    device: vk::Device,
    cache: vk::PipelineCache,
    count: u32,
    info: &vk::ComputePipelineCreateInfo<'_>,
    _: usize,
    out: *mut vk::Pipeline,
) -> vk::Result {
    // SAFETY: the program chains no other struct, and the call is passed on without it.
    unsafe {
        let wide = info
            .p_next
            .cast::<vk::PipelineCreateFlags2CreateInfoKHR<'_>>()
            .as_ref();
        let flags = wide.map_or(info.flags.as_raw().into(), |it| it.flags.as_raw());
        HAS_FLAG.store(
            flags & vk::PipelineCreateFlags2KHR::CAPTURE_STATISTICS.as_raw() != 0,
            Relaxed,
        );
        let info = vk::ComputePipelineCreateInfo {
            p_next: std::ptr::null(),
            ..*info
        };
        fake::below::<vk::PFN_vkCreateComputePipelines>(c"vkCreateComputePipelines")(
            device,
            cache,
            count,
            &info,
            std::ptr::null(),
            out,
        )
    }
}

extern "system" fn properties(
    _: usize,
    _: usize,
    count: &mut u32,
    out: Option<&mut vk::PipelineExecutablePropertiesKHR<'_>>,
) -> vk::Result {
    *count = 1;
    if let Some(out) = out {
        *out = out
            .name(c"kernel")
            .unwrap()
            .stages(vk::ShaderStageFlags::COMPUTE)
            .subgroup_size(64);
    }
    vk::Result::SUCCESS
}

extern "system" fn statistics(
    _: usize,
    _: usize,
    count: &mut u32,
    out: Option<&mut vk::PipelineExecutableStatisticKHR<'_>>,
) -> vk::Result {
    assert!(HAS_FLAG.load(Relaxed));
    *count = 1;
    if let Some(out) = out {
        *out = out
            .name(c"Spilled registers")
            .unwrap()
            .format(vk::PipelineExecutableStatisticFormatKHR::UINT64);
        out.value.u64 = 12;
    }
    vk::Result::SUCCESS
}

#[test]
fn the_driver_is_asked_for_registers_only_on_request_and_where_the_program_cannot_tell() {
    let mut program = program(|| {
        let functions = [
            (
                c"vkEnumerateDeviceExtensionProperties",
                fake::list_extensions as _,
            ),
            (c"vkCreateComputePipelines", create as _),
            (c"vkGetPipelineExecutablePropertiesKHR", properties as _),
            (c"vkGetPipelineExecutableStatisticsKHR", statistics as _),
        ];
        let (names, added) = (
            [ash::khr::get_physical_device_properties2::NAME],
            !variant().is_empty(),
        );
        let gpu = Fake::extended(
            fake::config().adding(functions),
            fake::layer(),
            Default::default(),
            &names,
            added.into(),
        );
        let (words, mut wide) = (
            ash::util::read_spv(&mut std::io::Cursor::new(KERNEL)).unwrap(),
            vk::PipelineCreateFlags2CreateInfoKHR::default(),
        );
        let mut info = match &*variant() {
            "wide" => vk::ComputePipelineCreateInfo::default().push_next(&mut wide),
            "cached" => vk::ComputePipelineCreateInfo::default()
                .flags(vk::PipelineCreateFlags::FAIL_ON_PIPELINE_COMPILE_REQUIRED),
            _ => Default::default(),
        };
        // SAFETY: the driver takes any code and stage, and the buffer is recording.
        gpu.run(|cmd| unsafe {
            let module = gpu
                .device
                .create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None);
            info.stage = info
                .stage
                .name(c"main")
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(module.unwrap());
            let made = gpu
                .device
                .create_compute_pipelines(Default::default(), &[info], None);
            gpu.device
                .cmd_bind_pipeline(cmd, vk::PipelineBindPoint::COMPUTE, made.unwrap()[0]);
            gpu.dispatch(cmd, 100);
            info.stage = info.stage.name(c"unused");
            gpu.device
                .create_compute_pipelines(Default::default(), &[info], None)
                .unwrap();
        });
        assert_eq!(HAS_FLAG.load(Relaxed), added && variant() != "cached");
        assert!(wide.flags.is_empty());
    });
    program.report(&[]);
    assert_eq!(listed(&program, &[])[0]["executables"], json!([]));
    let told = json!([{ "name": "kernel", "statistics": { "Spilled registers": 12, "Subgroup size": 64 } }]);
    for (variant, expected) in [
        ("cached", json!([])),
        ("plain", told.clone()),
        ("wide", told),
    ] {
        program.variant(variant).report(&["--shaders"]);
        let kernel = &listed(&program, &[])[0];
        assert_eq!(
            (&kernel["executables"], &kernel["gpu_ns"]),
            (&expected, &json!(100)),
            "{variant}"
        );
    }
    shader(&program, &[]).exits(0).says("Left out: 1 that");
    shader(&program, &["unused"])
        .exits(0)
        .says("did not run")
        .says("Spilled registers");
    shader(&program, &["main"])
        .exits(0)
        .says("Spilled registers");
}

#[test]
fn the_time_of_a_pass_with_several_pipelines_is_only_a_bound_for_each() {
    let program = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let target = scene.target(1, true);
        gpu.run(&[scene.primary().paint(&target).finish()]);
    });
    // A second fragment shader joins the pass in its saved report.
    let mut report = serde_json::to_value(program.report(&[])).unwrap();
    let sections = report["sections"].as_array_mut().unwrap();
    let pass = sections
        .iter_mut()
        .find(|it| it["name"].as_str().unwrap().starts_with("pass"))
        .unwrap();
    let total = pass["gpu"]["total_ns"].clone();
    let shaders = pass
        .pointer_mut("/subject/shaders")
        .unwrap()
        .as_array_mut()
        .unwrap();
    let mut other = shaders
        .iter()
        .find(|it| it["stage"] == "fragment")
        .unwrap()
        .clone();
    other["hash"] = json!("ffffff");
    shaders.push(other);
    fs::write(program.path(RECORDING), report.to_string()).unwrap();

    let times = listed(&program, &[])
        .into_iter()
        .map(|it| json!([it["stage"], it["gpu_ns"], it["gpu_at_most_ns"]]));
    let shared = json!(["fragment", null, total]);
    assert_eq!(
        Vec::from_iter(times),
        [json!(["vertex", total, total]), shared.clone(), shared]
    );
    shader(&program, &[])
        .exits(0)
        .says("with shared passes")
        .says("≤");
}
