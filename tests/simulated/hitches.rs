//! Frames that take far longer than those before, and their causes.

use std::time::Duration;

use ash_profiler::{Hitch, Side};
use testkit::simulated::{COMPUTE, Config};

use super::rig::{PACE, Rig, ms, us};
use crate::common::{Control, Open};

/// What one frame takes beyond the usual.
#[derive(Clone, Copy, Default)]
struct Extra {
    cascade: Duration,
    physics: Duration,
    compile: Duration,
    unprofiled: Duration,
}

/// Usually 1 ms on the CPU and 3 ms on the GPU.
fn frame(rig: &Rig, extra: Extra) {
    rig.frame(|cmd| {
        let update = rig.cpu_section("update");
        let physics = rig.cpu_section("physics");
        rig.gpu.sleep(ms(1) + extra.physics);
        drop((physics, update));
        rig.gpu.sleep(extra.unprofiled);
        let _scene = rig.open(cmd, "scene");
        let shadows = rig.open(cmd, "shadows");
        rig.pass(cmd, "cascade", ms(1) + extra.cascade);
        shadows.end();
        let _opaque = rig.open(cmd, "opaque");
        rig.gpu.work(cmd, ms(2));
        if !extra.compile.is_zero() {
            let _compile = rig.compile("water");
            rig.gpu.sleep(extra.compile);
        }
    });
}

fn usual_frames(rig: &Rig, count: usize) {
    (0..count).for_each(|_| frame(rig, Extra::default()));
}

/// The only hitch that there is when frame 50 of 100 has something extra.
#[track_caller]
fn hitch_with(plant: impl FnOnce(&mut Extra)) -> Hitch {
    let rig = Rig::new(Config::default());
    let mut extra = Extra::default();
    plant(&mut extra);
    usual_frames(&rig, 50);
    frame(&rig, extra);
    usual_frames(&rig, 49);
    let hitches = rig.settle().hitches;
    assert!(hitches.len() == 1 && hitches[0].frame == 50, "{hitches:#?}");
    hitches[0].clone()
}

fn growths(hitch: &Hitch) -> Vec<(String, Duration, Duration)> {
    let growths = hitch.sections.iter();
    growths
        .map(|it| (it.path.join("/"), it.time, it.median))
        .collect()
}

fn physics(time: Duration) -> Extra {
    Extra {
        physics: time,
        ..Extra::default()
    }
}

#[test]
fn a_gpu_spike_names_the_deepest_section_and_the_wait_for_it_is_no_second_hitch() {
    let hitch = hitch_with(|extra| extra.cascade = ms(40));
    assert_eq!(
        (hitch.side, hitch.time, hitch.median),
        (Side::Gpu, ms(43), ms(3))
    );
    let expected = [("scene/shadows/cascade".to_owned(), ms(41), ms(1))];
    assert_eq!((growths(&hitch), hitch.compiles), (expected.into(), vec![]));
}

#[test]
fn a_cpu_spike_names_the_deepest_section() {
    let hitch = hitch_with(|extra| extra.physics = ms(80));
    assert_eq!(
        (hitch.side, hitch.time, hitch.median),
        (Side::Cpu, ms(90), PACE)
    );
    assert_eq!(
        growths(&hitch),
        [("update/physics".to_owned(), ms(81), ms(1))]
    );
}

#[test]
fn a_compile_is_named_with_the_section_that_it_held_up() {
    let hitch = hitch_with(|extra| extra.compile = ms(60));
    assert_eq!(
        growths(&hitch),
        [("scene/opaque".to_owned(), ms(60), ms(0))]
    );
    let compiles: Vec<_> = hitch
        .compiles
        .iter()
        .map(|it| (&*it.name, it.time))
        .collect();
    assert_eq!(compiles, [("water", ms(60))]);
}

#[test]
fn two_causes_are_listed_largest_first() {
    let hitch = hitch_with(|extra| (extra.physics, extra.compile) = (ms(30), ms(50)));
    let paths: Vec<_> = growths(&hitch).into_iter().map(|it| it.0).collect();
    assert_eq!(paths, ["scene/opaque", "update/physics"]);
}

#[test]
fn no_section_is_blamed_for_time_spent_outside_all_of_them() {
    let hitch = hitch_with(|extra| (extra.unprofiled, extra.physics) = (ms(70), us(300)));
    assert_eq!((hitch.side, hitch.sections), (Side::Cpu, vec![]));
}

#[test]
fn a_background_compile_is_listed_with_the_part_inside_the_frame() {
    let rig = Rig::new(Config::default());
    rig.compile("long before").end();
    let _still_running = rig.compile("background");
    usual_frames(&rig, 40);
    frame(&rig, physics(ms(50)));
    let hitch = &rig.settle().hitches[0];
    let compiles: Vec<_> = hitch
        .compiles
        .iter()
        .map(|it| (&*it.name, it.time))
        .collect();
    assert_eq!(compiles, [("background", ms(60))]);
}

#[test]
fn a_section_that_seldom_runs_on_another_queue_is_named() {
    let rig = Rig::new(Config::default());
    let compute = rig.add_queue("compute", COMPUTE).unwrap();
    for number in 0..60 {
        let cmd = rig.gpu.begin_on(COMPUTE);
        compute.start_frame(cmd);
        compute.open(cmd, "particles").end();
        if number == 50 {
            let _bake = compute.open(cmd, "bake");
            rig.gpu.work(cmd, ms(30));
        }
        rig.gpu.submit(cmd);
        usual_frames(&rig, 1);
        rig.gpu.run();
    }
    let hitches = rig.settle().hitches;
    assert!(
        hitches.len() == 1 && hitches[0].side == Side::Gpu,
        "{hitches:#?}"
    );
    assert_eq!(growths(&hitches[0]), [("bake".to_owned(), ms(30), ms(0))]);
}

#[test]
fn ten_thousand_frames_with_ten_percent_noise_give_no_hitch() {
    let rig = Rig::with(Config::default(), |it| it.hitch_threshold(2.0, ms(0)));
    let noisy = |index: u64| us(18_000 + (index.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) % 4_000);
    for index in 0..10_000 {
        let mut extra = physics(noisy(index));
        extra.cascade = noisy(index * index);
        frame(&rig, extra);
    }
    assert_eq!(rig.settle().hitches, []);
}

#[test]
fn a_lasting_change_of_load_is_not_reported_for_ever() {
    let rig = Rig::new(Config::default());
    usual_frames(&rig, 100);
    (0..100).for_each(|_| frame(&rig, physics(ms(50))));
    let mut recent = Vec::new();
    rig.update_recent_frames(&mut recent);
    let hitches: Vec<_> = recent.iter().filter(|it| it.hitch).collect();
    assert_eq!(hitches[0].number, 100);
    assert!(hitches.iter().all(|it| it.number <= 117));
}

#[test]
fn the_worst_five_and_few_others_are_kept_until_a_reset() {
    let rig = Rig::new(Config::default());
    for spike in 0..50 {
        usual_frames(&rig, 20);
        frame(&rig, physics(ms(20 + spike * 37 % 50)));
    }
    let hitches = rig.settle().hitches;
    assert!((5..=10).contains(&hitches.len()));
    for (hitch, time) in hitches.iter().zip((75..80).rev()) {
        assert_eq!(hitch.time, ms(time));
    }
    rig.reset(0);
    assert_eq!(rig.report().hitches, []);
}

#[test]
fn a_hitch_must_pass_both_the_factor_and_the_excess() {
    for (factor, excess, extra, expected) in [
        (2.0, 4, 9, 0),
        (2.0, 4, 11, 1),
        (1.2, 4, 3, 0),
        (1.2, 4, 5, 1),
        (5.0, 4, 30, 0),
    ] {
        let rig = Rig::with(Config::default(), |it| {
            it.hitch_threshold(factor, ms(excess))
        });
        usual_frames(&rig, 40);
        frame(&rig, physics(ms(extra)));
        assert_eq!(rig.settle().hitches.len(), expected, "{factor} {extra}");
    }
}

#[test]
fn the_first_frames_and_a_pause_in_profiling_are_no_hitch() {
    let rig = Rig::new(Config::default());
    usual_frames(&rig, 3);
    frame(&rig, physics(ms(90)));
    for enabled in [true, false, true] {
        rig.set_enabled(enabled);
        usual_frames(&rig, 40);
    }
    assert_eq!(rig.settle().hitches, []);
}

#[test]
fn a_spike_just_after_a_change_of_load_is_still_a_hitch() {
    let rig = Rig::new(Config::default());
    usual_frames(&rig, 40);
    (0..6).for_each(|_| frame(&rig, physics(ms(30))));
    frame(&rig, physics(ms(300)));
    assert_eq!(rig.settle().hitches[0].frame, 46);
}

#[test]
fn the_wait_for_a_gpu_spike_is_no_hitch_with_frames_in_flight() {
    for (lag, spikes) in [(1, 1), (2, 1), (3, 1), (2, 2)] {
        let mut rig = Rig::new(Config::default());
        rig.lag = lag;
        let spike = Extra {
            cascade: ms(100),
            ..Extra::default()
        };
        usual_frames(&rig, 50);
        (0..spikes).for_each(|_| frame(&rig, spike));
        usual_frames(&rig, 20);
        let sides: Vec<_> = rig.settle().hitches.iter().map(|it| it.side).collect();
        assert_eq!(sides, [Side::Gpu], "with a lag of {lag}");
    }
}

#[test]
fn a_cpu_spike_soon_after_a_gpu_spike_that_was_waited_for_is_a_hitch_of_its_own() {
    let rig = Rig::new(Config::default());
    usual_frames(&rig, 50);
    let cmd = rig.gpu.begin();
    rig.start_frame(cmd);
    rig.pass(cmd, "bake", ms(60));
    rig.gpu.submit(cmd);
    rig.gpu.run();
    rig.end_frame();
    usual_frames(&rig, 1);
    frame(&rig, physics(ms(40)));
    let hitches = rig.settle().hitches;
    let found: Vec<_> = hitches.iter().map(|it| (it.frame, it.side)).collect();
    assert_eq!(found, [(50, Side::Gpu), (52, Side::Cpu)]);
}

#[test]
fn a_hitch_in_which_only_a_wait_grew_is_not_worded_as_work() {
    for (works, words) in [(0, "because of a wait"), (60, "on the CPU")] {
        let rig = Rig::new(Config::default());
        for number in 0..40 {
            let slow = u64::from(number == 30);
            rig.frame(|cmd| {
                rig.pass(cmd, "scene", ms(1));
                let update = rig.cpu_section("update");
                rig.gpu.sleep(ms(1 + slow * works));
                update.end();
                let _present = rig.wait_section("present");
                rig.gpu.sleep(ms(1 + slow * 50));
            });
        }
        let text = rig.settle().hitches[0].to_string();
        assert!(
            text.contains(words) && text.contains("present rose"),
            "{text}"
        );
    }
}
