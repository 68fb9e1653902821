//! What the tree holds, and what it is called.

use ash::vk::{self, RenderingFlags};
use ash_profiler::LossCause;

use crate::real::{Gpu, OURS, Scene, Setup, VALIDATION};
use crate::support::{Ended, assert_tree, gpu_time, outline, program, say, variant};

const PASS: &str = "pass 32x32 R8G8B8A8_UNORM";

#[test]
fn labels_hold_their_passes_dispatches_and_copies() {
    let report = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let target = scene.target(1, false);
        gpu.name(target.image, "color");
        for _ in 0..20 {
            let cmd = scene.primary().label("simulate");
            let cmd = cmd.label("heavy").dispatch(20_000).end_label();
            let cmd = cmd
                .label("light")
                .dispatch(1)
                .dispatch(1)
                .end_label()
                .end_label();
            let cmd = cmd
                .label("show")
                .paint(&target)
                .copy_picture(&target)
                .end_label();
            gpu.run(&[cmd.finish()]);
        }
    })
    .report(&[]);
    let lines = [
        "simulate",
        "simulate/heavy",
        "simulate/heavy/dispatch work",
        "simulate/light",
        "simulate/light/dispatch work x2",
        "show",
        "show/pass color",
        "show/copy image to buffer",
    ];
    assert_tree(&report, 20, &lines, &[]);
    let [heavy, light] = ["heavy", "light"].map(|name| gpu_time(&report, &["simulate", name]));
    assert!(heavy > 3.0 * light, "{report}");
}

#[test]
fn a_bare_vulkan_1_0_program_gets_names_that_stay_the_same() {
    let program = program(|| {
        let gpu = Gpu::with(Setup {
            bare: true,
            ..Setup::default()
        });
        let scene = Scene::new(&gpu);
        let target = scene.target(1, false);
        (0..3).for_each(|_| gpu.run(&[scene.primary().dispatch(1).paint(&target).finish()]));
    });
    let first = outline(&program.report(&["--draws"]).sections);
    let unhashed = |line: &String| line.split('#').next().unwrap().to_owned();
    let lines = Vec::from_iter(first.iter().map(unhashed));
    assert_eq!(lines, ["dispatch ", PASS, &format!("{PASS}/draw ")]);
    assert_ne!(first[0].split('#').nth(1), first[2].split('#').nth(1));
    assert_eq!(outline(&program.report(&["--draws"]).sections), first);
}

#[test]
fn names_may_come_after_the_recording_and_from_shaders_and_views() {
    let report = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let (late, unnamed) = (scene.compute_pipeline(), scene.compute_pipeline());
        let target = scene.target(1, true);
        let cmd = scene
            .primary()
            .dispatch_with(late, 1)
            .dispatch_with(unnamed, 1);
        let cmd = cmd.paint(&target).finish();
        gpu.name(late, "late");
        gpu.name(scene.compute_shader, "mix.comp");
        gpu.name(target.image, "image");
        gpu.name(target.view, "view");
        gpu.run(&[cmd]);
    })
    .report(&[]);
    assert_tree(
        &report,
        1,
        &["dispatch late", "dispatch mix.comp", "pass view"],
        &[],
    );
    assert_eq!(report.pipelines.total, 4);
}

#[test]
fn draws_are_timed_only_on_request() {
    let program = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let target = scene.target(1, true);
        let cmd = scene
            .primary()
            .pass(&target, RenderingFlags::empty())
            .draw(&target);
        let cmd = cmd.label("pair").draw(&target).draw(&target).end_label();
        gpu.run(&[cmd.end_pass(&target).finish()]);
    });
    let below = |name| format!("{PASS}/{name}");
    assert_tree(&program.report(&[]), 1, &[PASS, &below("pair")], &[]);
    let lines = [
        PASS,
        &below("draw stone"),
        &below("pair"),
        &below("pair/draw stone x2"),
    ];
    assert_tree(&program.report(&["--draws"]), 1, &lines, &[]);
}

#[test]
fn a_child_never_outlasts_its_parent() {
    let report = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let [first, second] = ["first", "second"].map(|name| {
            let target = scene.target(1, false);
            gpu.name(target.image, name);
            target
        });
        let none = RenderingFlags::empty();
        let cmd = scene
            .primary()
            .pass(&first, none)
            .label("out")
            .draw(&first)
            .end_pass(&first);
        let cmd = cmd.dispatch(1).end_label();
        let cmd = cmd
            .label("in")
            .pass(&second, none)
            .end_label()
            .draw(&second);
        gpu.run(&[cmd.end_pass(&second).finish()]);
    })
    .report(&[]);
    let lines = [
        "pass first",
        "pass first/out",
        "out",
        "out/dispatch work",
        "in",
        "in/pass second",
        "pass second",
    ];
    assert_tree(&report, 1, &lines, &[]);
}

#[test]
fn odd_labels_stay_text_and_empty_ones_add_no_level() {
    let program = program(|| {
        let gpu = Gpu::with(Setup {
            layers: &[],
            ..Setup::default()
        });
        let scene = Scene::new(&gpu);
        let cmd = scene
            .primary()
            .label("")
            .label(*b"\xff\x1b[2J")
            .dispatch(1)
            .end_label();
        let cmd = cmd.end_label().label("é".repeat(600)).end_label();
        gpu.run(&[cmd.finish()]);
    });
    let printed = program.run(&[]).exits(0);
    assert!(!printed.text.contains("\x1b[2J"), "{}", printed.text);
    let lines = [
        "\u{fffd}\x1b[2J",
        "\u{fffd}\x1b[2J/dispatch work",
        &"é".repeat(512),
    ];
    assert_tree(&program.report(&[]), 1, &lines, &[(LossCause::NameCut, 1)]);
}

#[test]
fn an_isolated_dispatch_after_a_pass_has_its_own_time() {
    let report = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let target = scene.target(1, false);
        for _ in 0..10 {
            // With the barrier before the label, lavapipe charges the dispatch to the pass.
            let cmd = scene
                .primary()
                .dispatch(1)
                .paint(&target)
                .barrier()
                .label("after");
            // SAFETY: it is recording, and the first dispatch has bound all that this one needs.
            unsafe {
                let (layout, all) = (scene.bindings[0].0, vk::ShaderStageFlags::ALL);
                (gpu.device).cmd_push_constants(cmd.raw, layout, all, 0, &20_000_u32.to_ne_bytes());
                gpu.device.cmd_dispatch(cmd.raw, 4, 1, 1);
            }
            gpu.run(&[cmd
                .end_label()
                .label("alone")
                .dispatch(20_000)
                .end_label()
                .finish()]);
        }
    })
    .report(&["--isolate"]);
    assert!(
        gpu_time(&report, &["after"]) > gpu_time(&report, &["alone"]) / 4.0,
        "{report}"
    );
}

#[test]
fn pictures_and_results_are_the_same_with_every_flag() {
    let program = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let target = scene.target(1, true);
        let cmd = scene
            .primary()
            .label("all")
            .dispatch(7)
            .paint(&target)
            .copy_picture(&target);
        let cmd = cmd.end_label().finish();
        (0..20).for_each(|_| gpu.run(&[cmd]));
        std::fs::write("contents", scene.contents()).unwrap();
    });
    let take_contents = || {
        let contents = std::fs::read(program.path("contents")).unwrap();
        std::fs::remove_file(program.path("contents")).unwrap();
        contents
    };
    Ended::of(&mut program.alone()).exits(0).passes_validation();
    let expected = take_contents();
    assert!(expected[..4] != [0x3f; 4] && expected[8192..].contains(&0xff));
    for flags in [&[][..], &["--draws", "--isolate", "--statistics"]] {
        assert_eq!(program.report(flags).frames, 20);
        assert!(take_contents() == expected, "with {flags:?}");
    }
}

#[test]
fn validation_may_be_above_the_layer_or_below_it() {
    let mut program = program(|| {
        let layers = if variant() == "above" {
            [VALIDATION, OURS]
        } else {
            [OURS, VALIDATION]
        };
        let gpu = Gpu::with(Setup {
            layers: &layers,
            ..Setup::default()
        });
        let scene = Scene::new(&gpu);
        let cmd = scene
            .primary()
            .label("step")
            .dispatch(1)
            .end_label()
            .finish();
        (0..20).for_each(|_| gpu.run(&[cmd]));
        say("now a mistake");
        // SAFETY: the test drivers survive a fence that is created with unknown flags.
        unsafe {
            let flags = vk::FenceCreateFlags::from_raw(1 << 20);
            _ = gpu
                .device
                .create_fence(&vk::FenceCreateInfo::default().flags(flags), None);
        }
    })
    .inside(&["env", "-u", "VK_INSTANCE_LAYERS"]);
    for order in ["above", "below"] {
        let text = program.variant(order).run(&[]).exits(0).text;
        let (before, after) = text.split_once("now a mistake").unwrap();
        // This also shows that the other tests would hear from validation.
        assert!(
            !before.contains("Validation ") && after.contains("Validation "),
            "{text}"
        );
        let report = program.load(crate::support::RECORDING);
        assert_tree(&report, 20, &["step", "step/dispatch work"], &[]);
    }
}

#[test]
fn label_functions_may_come_from_the_instance_and_without_their_extension() {
    let mut program = program(|| {
        let gpu = Gpu::with(Setup {
            bare: variant() == "bare",
            layers: &[],
            ..Setup::default()
        });
        let scene = Scene::new(&gpu);
        let cmd = scene.primary();
        let label = vk::DebugUtilsLabelEXT::default().label_name(c"step");
        // SAFETY: the functions have the types of their names, and are called only if they exist.
        unsafe {
            let find = |name: &std::ffi::CStr| {
                gpu.entry
                    .get_instance_proc_addr(gpu.instance.handle(), name.as_ptr())
            };
            let begin: Option<vk::PFN_vkCmdBeginDebugUtilsLabelEXT> =
                std::mem::transmute(find(c"vkCmdBeginDebugUtilsLabelEXT"));
            let end: Option<vk::PFN_vkCmdEndDebugUtilsLabelEXT> =
                std::mem::transmute(find(c"vkCmdEndDebugUtilsLabelEXT"));
            begin.inspect(|begin| begin(cmd.raw, &label));
            cmd.dispatch(1);
            end.inspect(|end| end(cmd.raw));
        }
        gpu.run(&[cmd.finish()]);
    });
    assert_tree(
        &program.report(&[]),
        1,
        &["step", "step/dispatch work"],
        &[],
    );
    let lines = outline(&program.variant("bare").report(&[]).sections);
    assert!(lines.last().unwrap().contains("dispatch #"), "{lines:?}");
}
