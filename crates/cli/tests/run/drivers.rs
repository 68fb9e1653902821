//! Drivers that misplace time: the layer applies the cure, or leaves the time out.

use std::sync::atomic::Ordering::Relaxed;

use ash::vk::{self, RenderingFlags};
use ash_profiler::LossCause;
use testkit::simulated::{Call, Config, Deferral, Driver};

use crate::fake::{self, DRIVER, Fake};
use crate::real::{Gpu, Scene};
use crate::support::{assert_tree, gpu_time, program, times, variant};

fn on(driver: Driver, defers_timestamps: Deferral) -> Fake {
    let config = Config {
        driver,
        defers_timestamps,
        ..fake::config()
    };
    Fake::on(config, fake::layer(), Default::default())
}

/// A pass with a draw of 10 nanoseconds, in a label if one is given.
fn pass(gpu: &Fake, cmd: vk::CommandBuffer, label: Option<&std::ffi::CStr>) {
    // SAFETY: it is recording, outside a pass.
    unsafe {
        gpu.device.cmd_begin_rendering(cmd, &Default::default());
        label.inspect(|name| gpu.label(cmd, name));
        gpu.device.cmd_draw(cmd, 10, 1, 0, 0);
        label.inspect(|_| gpu.end_label(cmd));
        gpu.device.cmd_end_rendering(cmd);
    }
}

#[test]
fn barriers_keep_a_dispatch_out_of_the_pass_before_it_only_where_that_is_needed() {
    let mut program = program(|| {
        let (gpu, barriers) = match variant().as_str() {
            "other" => (on(Driver::RADV_22, Deferral::Never), 0),
            _ => (on(Driver::LAVAPIPE_22, Deferral::AfterPass), 3),
        };
        gpu.run(|cmd| {
            gpu.dispatch(cmd, 100);
            assert_eq!(gpu.driver.calls(Call::CmdPipelineBarrier), 0);
            pass(&gpu, cmd, None);
            for (name, nanos) in [(c"a", 200), (c"b", 400)] {
                gpu.label(cmd, name);
                gpu.dispatch(cmd, nanos);
                gpu.end_label(cmd);
            }
            assert_eq!(gpu.driver.calls(Call::CmdPipelineBarrier), barriers);
        });
    });
    for variant in ["lavapipe", "other"] {
        let report = program.variant(variant).report(&[]);
        assert_eq!(times(&report), [100, 10, 200, 200, 400, 400], "{report}");
        assert_eq!(report.notes, [""; 0]);
    }
}

#[test]
fn siblings_inside_a_pass_get_their_own_times() {
    let report = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        // Lavapipe goes wrong only with several tiles, of 64 pixels a side.
        let target = scene.target_of(256, 1, false);
        gpu.name(target.image, "color");
        let mut cmd = scene.primary().pass(&target, RenderingFlags::empty());
        for (name, layers) in [("before", 1), ("heavy", 30), ("after", 1)] {
            cmd = cmd.label(name).draw(&target);
            // SAFETY: it is recording, in the pass, and that draw has bound all that this one needs.
            unsafe { gpu.device.cmd_draw(cmd.raw, 3, layers, 0, 0) };
            cmd = cmd.end_label();
        }
        let cmd = cmd.end_pass(&target).finish();
        (0..10).for_each(|_| gpu.run(&[cmd]));
    })
    .report(&[]);
    let heavy = gpu_time(&report, &["pass color", "heavy"]);
    assert!(heavy > gpu_time(&report, &["pass color"]) / 2.0, "{report}");
}

#[test]
fn on_a_tiler_such_as_asahi_only_whole_passes_have_times() {
    let report = program(|| {
        let asahi = Driver {
            device_name: c"Apple M1 (G13G B1)",
            version: 25 << 22,
            ..Driver::LAVAPIPE_22
        };
        let gpu = on(asahi, Deferral::InsidePass);
        gpu.run(|cmd| pass(&gpu, cmd, Some(c"part")));
        assert_eq!(DRIVER.timestamps.load(Relaxed), 2);
    })
    .report(&["--draws"]);
    let lines = ["pass 0x0", "pass 0x0/part -", "pass 0x0/part/draw -"];
    assert_tree(&report, 1, &lines, &[(LossCause::TileBased, 2)]);
    assert_eq!(times(&report), [10]);
    assert_eq!(report.device.driver, "Mesa Asahi 25.0.0");
}

#[test]
fn molten_vk_gives_no_times_and_the_cause() {
    let report = program(|| {
        let gpu = on(Driver::MOLTEN_VK_ON_APPLE, Deferral::AfterWork);
        gpu.run(|cmd| gpu.dispatch(cmd, 100));
    })
    .report(&[]);
    assert_tree(&report, 1, &["dispatch -"], &[(LossCause::StaleCopies, 1)]);
}
