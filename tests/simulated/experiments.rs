//! Experiments, from the choice of a variant to the verdict.

use std::time::Duration;

use ash::vk;
use ash_profiler::{Experiment, ExperimentReport, LossCause, Verdict};
use testkit::simulated::{COMPUTE, Config, GRAPHICS};

use super::rig::{Rig, gpu, losses, ms, node, steady, us};
use crate::common::{Control, Open, before_submit};

const OLD_AND_NEW: [Duration; 2] = [us(1_000), us(970)];

fn blur(rig: &Rig) -> Experiment {
    rig.experiment("blur", &["old", "new"])
}

/// Records one use, in which each variant has its time.
fn try_once(rig: &Rig, cmd: vk::CommandBuffer, it: &Experiment, times: &[Duration]) -> usize {
    // SAFETY: the simulated device checks every handle and state.
    let (_section, variant) = unsafe { it.section(cmd) };
    rig.gpu.work(cmd, times[variant]);
    variant
}

fn frames(rig: &Rig, count: u32, experiment: &Experiment, times: &[Duration]) {
    for _ in 0..count {
        rig.frame(|cmd| _ = try_once(rig, cmd, experiment, times));
    }
}

fn result(rig: &Rig) -> ExperimentReport {
    rig.settle().experiment("blur").unwrap().clone()
}

fn uses(rig: &Rig) -> usize {
    let times = result(rig).variants.into_iter().filter_map(|it| it.gpu);
    times.map(|gpu| gpu.samples).sum()
}

#[track_caller]
fn assert_new_is_3_percent_faster(result: &ExperimentReport) {
    let [old, new] = &result.variants[..] else {
        panic!("{result}");
    };
    assert_eq!([old.gpu, new.gpu].map(|it| steady(it).1), OLD_AND_NEW);
    assert_eq!((old.ratio, new.verdict), (None, Verdict::Faster));
    let ratio = new.ratio.unwrap();
    assert!(ratio.low <= 0.97 && 0.97 <= ratio.high && ratio.high - ratio.low < 0.001);
    assert!(result.decided && new.may_be_best && !old.may_be_best);
}

#[test]
fn a_change_is_found_in_frames_and_every_kind_of_report_covers_the_whole_run() {
    fn is_shareable(_: &(impl Clone + Send + Sync + 'static)) {}
    for rig in Rig::both() {
        let blur = blur(&rig);
        is_shareable(&blur);
        frames(&rig, 30, &blur, &OLD_AND_NEW);
        let early = result(&rig);
        assert_eq!(early.variants[1].verdict, Verdict::Undecided);
        assert!(!early.decided && early.to_string().contains("Too few uses"));

        frames(&rig, 370, &blur, &OLD_AND_NEW);
        let report = rig.settle();
        assert_new_is_3_percent_faster(&report.experiments[0]);
        assert_eq!(steady(report.experiments[0].variants[0].gpu).0, 200);
        assert_eq!(node(&report, "blur").gpu.unwrap().samples, 128);
        assert_eq!(rig.run_report().experiments, report.experiments);
        assert_eq!(rig.summary().experiments, report.experiments);
        assert!(report.to_string().contains("The best is new."), "{report}");
        rig.assert_lost(&[]);
    }
}

#[test]
fn it_runs_as_a_single_shot_or_inside_one() {
    for (rig, is_inside) in Rig::both().zip([false, true]) {
        for _ in 0..48 {
            let cmd = rig.gpu.begin();
            if is_inside {
                let _job = rig.open_single_shot(cmd, "job");
                try_once(&rig, cmd, &blur(&rig), &OLD_AND_NEW);
            } else {
                // SAFETY: the simulated device checks every handle and state.
                let (_section, variant) = unsafe { blur(&rig).single_shot(cmd) };
                rig.gpu.work(cmd, OLD_AND_NEW[variant]);
            }
            rig.gpu.submit(cmd);
        }
        assert_new_is_3_percent_faster(&result(&rig));
        rig.reset(0);
        assert_eq!(uses(&rig), 48);
        rig.clear_single_shots();
        assert_eq!(uses(&rig), 0);
    }
}

#[test]
fn a_reset_starts_it_afresh_after_the_warm_up() {
    let rig = Rig::new(Config::default());
    frames(&rig, 100, &blur(&rig), &[ms(1), ms(2)]);
    rig.clear_single_shots();
    assert_eq!(uses(&rig), 100);
    rig.reset(5);
    frames(&rig, 5, &blur(&rig), &[ms(9); 2]);
    frames(&rig, 100, &blur(&rig), &OLD_AND_NEW);
    assert_new_is_3_percent_faster(&result(&rig));
}

#[test]
fn many_uses_in_a_frame_on_many_threads_with_options_on_another_queue_each_count() {
    let rig = Rig::new(Config::default());
    let (blur, compute) = (blur(&rig), rig.add_queue("compute", COMPUTE).unwrap());
    let record = |cmd| {
        for _ in 0..3 {
            let options = compute.options().isolated(true).items(5);
            // SAFETY: the simulated device checks every handle and state.
            let (_section, variant) = unsafe { options.experiment(cmd, &blur) };
            let _inner = compute.open(cmd, "inner");
            rig.gpu.work(cmd, OLD_AND_NEW[variant]);
        }
    };
    for _ in 0..8 {
        let first = rig.gpu.begin_on(COMPUTE);
        compute.start_frame(first);
        let buffers = [(); 4].map(|()| rig.gpu.begin_on(COMPUTE));
        std::thread::scope(|scope| _ = buffers.map(|cmd| scope.spawn(move || record(cmd))));
        rig.end_frame();
        rig.gpu.submit(first);
        buffers.into_iter().for_each(|cmd| rig.gpu.submit(cmd));
        rig.gpu.run();
    }
    assert_new_is_3_percent_faster(&result(&rig));
    assert_eq!(uses(&rig), 96);
    let report = rig.report();
    assert_eq!(node(&report, "blur/inner").queue, Some(0));
    assert!(node(&report, "blur").items_per_second.is_some());
}

#[test]
fn while_profiling_is_off_it_picks_the_first_variant_and_keeps_its_place() {
    let rig = Rig::new(Config::default());
    for _ in 0..48 {
        rig.set_enabled(false);
        rig.frame(|cmd| assert_eq!(try_once(&rig, cmd, &blur(&rig), &OLD_AND_NEW), 0));
        rig.set_enabled(true);
        frames(&rig, 1, &blur(&rig), &OLD_AND_NEW);
    }
    assert_new_is_3_percent_faster(&result(&rig));
    assert_eq!(uses(&rig), 48);
}

#[test]
fn frames_that_are_thrown_away_cost_only_their_rounds() {
    let rig = Rig::new(Config::default());
    for _ in 0..10 {
        let cmd = rig.record_frame(|cmd| _ = try_once(&rig, cmd, &blur(&rig), &OLD_AND_NEW));
        rig.gpu.discard(cmd);
        frames(&rig, 20, &blur(&rig), &OLD_AND_NEW);
    }
    assert_new_is_3_percent_faster(&result(&rig));
    assert_eq!(uses(&rig), 200);
}

#[test]
fn submitting_the_same_buffer_again_is_no_new_evidence() {
    let rig = Rig::new(Config::default());
    let cmd = rig.gpu.begin_reusable(GRAPHICS);
    let (section, prerecorded) = rig.open_prerecorded(cmd, "static");
    (0..24).for_each(|_| _ = try_once(&rig, cmd, &blur(&rig), &OLD_AND_NEW));
    section.end();
    for _ in 0..50 {
        before_submit(&prerecorded);
        rig.end_frame();
        rig.gpu.submit(cmd);
        rig.gpu.run();
    }
    assert_eq!(uses(&rig), 24 * 50);
    assert_eq!(result(&rig).variants[1].verdict, Verdict::Undecided);
}

#[test]
fn the_margin_can_be_set_and_only_a_change_starts_afresh() {
    let rig = Rig::new(Config::default());
    frames(&rig, 48, &blur(&rig), &OLD_AND_NEW);
    assert_eq!(result(&rig).variants[1].verdict, Verdict::Faster);
    for _ in 0..96 {
        frames(&rig, 1, &blur(&rig).same_within(0.07), &OLD_AND_NEW);
    }
    let result = result(&rig);
    assert_eq!(
        (result.variants[1].verdict, uses(&rig)),
        (Verdict::Same, 96)
    );
    assert!(
        result.decided
            && result
                .to_string()
                .contains("old and new, which are within 7% of")
    );
}

#[test]
fn other_variants_under_the_same_name_are_another_experiment() {
    let rig = Rig::new(Config::default());
    frames(&rig, 10, &rig.experiment("blur", &["a", "b"]), &[ms(1); 2]);
    frames(&rig, 48, &blur(&rig), &OLD_AND_NEW);
    assert_new_is_3_percent_faster(&result(&rig));
    assert_eq!(rig.report().experiments.len(), 2);
}

#[test]
fn one_that_is_refused_is_an_ordinary_section_and_says_why() {
    let (other, rig) = (Rig::new(Config::default()), Rig::new(Config::default()));
    for variants in [&[][..], &["only"], &["many"; 257]] {
        frames(&rig, 5, &rig.experiment("odd", variants), &[ms(1)]);
    }
    assert_eq!(gpu(&rig.settle(), "odd"), (15, ms(1)));
    for margin in [-0.1, 1.0, f64::NAN] {
        _ = blur(&rig).same_within(margin);
    }
    // SAFETY: the simulated device checks every handle and state.
    rig.frame(|cmd| _ = unsafe { rig.options().experiment(cmd, &blur(&other)) });
    assert_eq!((result(&rig).margin, uses(&rig)), (0.01, 0));
    rig.assert_lost(&[(LossCause::BadExperiment, 7)]);
}

#[test]
fn ever_new_experiments_stop_at_the_limit_and_the_others_go_on() {
    let rig = Rig::new(Config::default());
    let blur = blur(&rig);
    for number in 0..70 {
        _ = rig.experiment(&number.to_string(), &["variant"; 64]);
    }
    frames(&rig, 48, &blur, &OLD_AND_NEW);
    let report = rig.settle();
    assert_eq!(report.experiments.len(), 64);
    assert_new_is_3_percent_faster(&report.experiments[0]);
    assert_eq!(losses(&report), [(LossCause::BadExperiment, 7)]);
}

#[cfg(feature = "recording")]
#[test]
fn a_recording_that_begins_late_knows_the_experiment() {
    let (rig, file) = (Rig::new(Config::default()), tempfile::NamedTempFile::new());
    let (blur, path) = (blur(&rig).same_within(0.02), file.unwrap().into_temp_path());
    let sink = rig.attach(ash_profiler::RecordingSink::create(&path).unwrap());
    frames(&rig, 48, &blur, &OLD_AND_NEW);
    let live = result(&rig);
    rig.detach(sink).unwrap();
    let loaded = ash_profiler::Recording::open(&path).unwrap().run_report();
    assert_new_is_3_percent_faster(&live);
    assert_eq!(loaded.unwrap().experiments, [live]);
}
