//! `--statistics`, against work whose counts are known.

use ash::vk::{self, CommandBufferUsageFlags as Usage, RenderingFlags as Flags};
use ash_profiler::{LossCause, Report};

use crate::real::{Gpu, SIDE, Scene, Setup};
use crate::support::{assert_tree, gpu_time, losses, program, variant};

/// Vertex, fragment and compute invocations.
fn counts(report: &Report, path: &[&str]) -> Option<[f64; 3]> {
    let all = report.section(path).unwrap().statistics?;
    Some([
        all.vertex_invocations?,
        all.fragment_invocations?,
        all.compute_invocations?,
    ])
}

#[test]
fn passes_and_dispatches_are_counted_and_labels_add_them_up() {
    let mut program = program(|| {
        let gpu = Gpu::with(Setup {
            bare: variant() == "bare",
            ..Setup::default()
        });
        let scene = Scene::new(&gpu);
        let target = scene.target(1, false);
        let cmd = scene.primary();
        let cmd = match variant().as_str() {
            "bare" => cmd.dispatch(1),
            _ => cmd
                .label("all")
                .dispatch(1)
                .dispatch(1)
                .paint(&target)
                .end_label(),
        };
        let cmd = cmd.finish();
        (0..20).for_each(|_| gpu.run(&[cmd]));
    });
    let report = program.report(&["--statistics"]);
    assert_eq!(losses(&report), []);
    if report.to_string().contains("SwiftShader") {
        assert!(
            report.to_string().contains("no pipeline statistics"),
            "{report}"
        );
        return assert_eq!(counts(&report, &["all"]), None);
    }
    assert_eq!(
        counts(&report, &["all", "dispatch work"]),
        Some([0.0, 0.0, 512.0])
    );
    let [vertex, fragment, compute] = counts(&report, &["all"]).unwrap();
    assert_eq!([vertex, compute], [3.0, 512.0]);
    let pixels = f64::from(SIDE * SIDE);
    assert!((pixels..2.0 * pixels).contains(&fragment), "{fragment}");
    assert_eq!(counts(&program.report(&[]), &["all"]), None);

    let report = program.variant("bare").report(&["--statistics"]);
    let dispatch = report
        .sections
        .iter()
        .find(|it| it.name.starts_with("dispatch"))
        .unwrap();
    assert_eq!(counts(&report, &[&dispatch.name]), Some([0.0, 0.0, 256.0]));
}

#[test]
fn on_lavapipe_the_programs_own_statistics_come_first() {
    let report = program(|| {
        let gpu = Gpu::with(Setup {
            statistics: true,
            ..Setup::default()
        });
        let scene = Scene::new(&gpu);
        let target = scene.target(1, false);
        gpu.name(target.image, "color");
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::PIPELINE_STATISTICS)
            .query_count(2)
            .pipeline_statistics(vk::QueryPipelineStatisticFlags::VERTEX_SHADER_INVOCATIONS);
        let (device, cmd, flags) = (&gpu.device, scene.primary(), Default::default());
        let mut counted = [0_u64; 2];
        // SAFETY: the queries are reset, begun and ended in turn, and read once they have run.
        unsafe {
            let pool = gpu.own(
                device.create_query_pool(&info, None),
                ash::Device::destroy_query_pool,
            );
            device.cmd_reset_query_pool(cmd.raw, pool, 0, 2);
            device.cmd_begin_query(cmd.raw, pool, 0, flags);
            cmd.label("around").dispatch(1).paint(&target).end_label();
            device.cmd_end_query(cmd.raw, pool, 0);
            cmd.label("inside")
                .pass(&target, Flags::empty())
                .draw(&target);
            device.cmd_begin_query(cmd.raw, pool, 1, flags);
            cmd.draw(&target).draw(&target);
            device.cmd_end_query(cmd.raw, pool, 1);
            gpu.run(&[cmd.end_pass(&target).end_label().dispatch(1).finish()]);
            let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
            device
                .get_query_pool_results(pool, 0, &mut counted, flags)
                .unwrap();
        }
        assert_eq!(counted, [3, 6]);
    })
    .report(&["--statistics"]);
    assert_eq!(losses(&report), [(LossCause::StatisticsForbidden, 3)]);
    assert_eq!(
        [counts(&report, &["around"]), counts(&report, &["inside"])],
        [None, None]
    );
    assert!(gpu_time(&report, &["inside", "pass color"]) > 0.0);
    assert_eq!(counts(&report, &["dispatch work"]), Some([0.0, 0.0, 256.0]));
}

#[test]
fn on_lavapipe_passes_with_secondaries_or_views_keep_their_time() {
    let report = program(|| {
        let gpu = Gpu::new();
        let scene = Scene::new(&gpu);
        let (one, two) = (scene.target(1, false), scene.target(2, false));
        gpu.name(one.image, "one");
        gpu.name(two.image, "two");
        let part = scene
            .secondary(Usage::empty(), Some(&one))
            .draw(&one)
            .finish();
        let cmd = scene
            .primary()
            .pass(&one, Flags::CONTENTS_SECONDARY_COMMAND_BUFFERS);
        gpu.run(&[cmd.execute(&[part]).end_pass(&one).paint(&two).finish()]);
    })
    .report(&["--statistics"]);
    assert_tree(
        &report,
        1,
        &["pass one", "pass two"],
        &[(LossCause::StatisticsForbidden, 2)],
    );
}
