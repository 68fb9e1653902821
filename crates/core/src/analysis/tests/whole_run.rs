//! Reports of everything since the start.

use super::*;

#[test]
fn a_slow_swell_leads_the_worst_frames_and_is_in_the_percentiles() {
    let mut run = Run::new();
    for frame in 0..3_000_u64 {
        let swell = 400_u64.saturating_sub(frame.abs_diff(1_000)) * 20 * US;
        let gpu = MS + u64::from(frame % 500 == 7) * (MS + frame);
        run.frame(4 * MS + swell, |list| {
            list.cpu("physics", MS + swell);
            list.nest("scene", 0, |list| _ = list.pass("sky", gpu));
            list.pass("tiny", 0);
        });
    }
    assert_eq!(run.report().frame.interval.unwrap().max, ns(4 * MS));
    assert_eq!(
        (run.report().whole_run, run.report().worst_frames),
        (false, vec![])
    );

    let report = run.run_report();
    assert!(report.whole_run && report.hitches.is_empty());
    assert!(report.frame.interval.unwrap().p99.abs_diff(ns(11_700 * US)) < ns(117 * US));
    let frames: Vec<_> = report.worst_frames.iter().map(|it| it.frame).collect();
    assert_eq!(
        frames,
        [
            1_000, 999, 1_001, 998, 1_002, 1_007, 507, 1_507, 2_007, 2_507
        ]
    );
    let worst = &report.worst_frames[0];
    assert_eq!(
        (worst.interval, worst.gpu),
        (Some(ns(12 * MS)), Some(ns(MS)))
    );
    assert_eq!(names(&worst.sections), ["physics", "scene", "tiny"]);
    assert_eq!(worst.sections[1].children[0].gpu.unwrap().last, ns(MS));

    let text = report.to_string();
    let tree = text
        .split("\n\n")
        .find(|part| part.starts_with("frame 1000"))
        .unwrap();
    let expected = "\
frame 1000      GPU    usual      CPU    usual
physics           -        -  9.00 ms  1.00 ms
scene       1.00 ms  1.00 ms  1.00 µs  1.00 µs
└─ sky      1.00 ms  1.00 ms  1.00 µs  1.00 µs";
    assert_eq!(tree, expected);
    assert_eq!(line(&report, "2507"), "2507 4.00 ms 2.00 ms");
}

#[test]
fn a_frame_that_is_worst_in_both_ways_is_listed_once() {
    let mut run = Run::new();
    (1..20).for_each(|time| run.frame(time * US, |list| _ = list.pass("pass", time)));
    assert_eq!(run.run_report().worst_frames.len(), 5);
}

#[test]
fn a_section_that_stopped_long_ago_is_still_in_the_run_until_a_reset() {
    let mut run = Run::new();
    run.frame(MS, |list| _ = list.pass("intro", 5));
    (0..200).for_each(|_| run.frame(1_000 * MS, |list| _ = list.pass("game", 5)));
    assert_eq!(names(&run.report().sections), ["game"]);
    assert_eq!(names(&run.run_report().sections), ["intro", "game"]);

    run.collector.take_in(&mut Record::Reset {
        first_frame: run.number,
    });
    run.frame(MS, |list| _ = list.pass("game", 5));
    let report = run.run_report();
    assert_eq!(
        (names(&report.sections), report.worst_frames.len()),
        (vec!["game"], 1)
    );
    assert_eq!(report.sections[0].gpu.unwrap().samples, 1);
}

#[test]
fn single_shots_have_a_count_a_total_and_a_median_and_can_be_cleared() {
    let mut run = Run::new();
    for token in 0..1_000 {
        run.single_shot(|list| {
            _ = list.pass("token", if token == 0 { 100 * MS } else { 440 * US })
        });
    }
    let report = run.run_report();
    let gpu = report.single_shots[0].gpu.unwrap();
    assert_eq!(
        (gpu.samples, gpu.total),
        (1_000, ns(100 * MS + 999 * 440 * US))
    );
    assert_eq!(
        line(&report, "single-shot"),
        "single-shot GPU mean median max total samples CPU mean"
    );
    assert_eq!(
        line(&report, "token"),
        "token 540 µs 440 µs 100 ms 540 ms 1000 1.00 µs"
    );

    run.frame(MS, |list| _ = list.pass("pass", 5));
    run.collector.take_in(&mut Record::ClearSingleShots);
    let report = run.run_report();
    assert_eq!((report.single_shots.len(), report.sections.len()), (0, 1));
}

#[test]
fn the_run_report_depends_on_the_records_and_not_on_who_looked_when() {
    let [quiet, watched] = [false, true].map(|is_watched| {
        let (mut run, mut random) = (Run::new(), fastrand::Rng::with_seed(1));
        for frame in 0..600 {
            let mut order = ["a", "b", "c", "d"];
            random.shuffle(&mut order);
            run.frame(random.u64(MS..9 * MS), |list| {
                for name in &order[..random.usize(..=4)] {
                    list.pass(name, random.u64(..MS));
                    list.fact("bytes", Count::Total(random.u64(..1 << 60)));
                }
            });
            if frame == 590 {
                let (name, time) = ("water".into(), run.now);
                run.collector.take_in(&mut Record::CompileStart {
                    id: 0,
                    name,
                    pipelines: 1,
                    time,
                });
            }
            if is_watched && frame % 7 == 0 {
                run.collector
                    .write_report(&mut Report::default(), run.now + 5_000 * MS);
                _ = (run.summary(), run.run_report());
            }
        }
        run.run_report()
    });
    assert_eq!(quiet, watched);
    assert!(quiet.pipelines.total_time > Duration::ZERO);
}

#[test]
fn the_device_and_its_notes_are_under_the_table_as_plain_text() {
    let mut run = Run::new();
    run.collector.take_in(&mut Record::Setup(Arc::new(Setup {
        device: "llvm\x1bpipe".into(),
        driver: "Mesa 22.3".into(),
        notes: vec!["A dispatch after a render pass reads low. Isolate it.".into()],
        ..Setup::default()
    })));
    run.frame(MS, |list| _ = list.pass("pass", 5));
    let end = "\n\ndevice: llvm\\u{1b}pipe, Mesa 22.3\nnote: A dispatch after a render pass reads low. Isolate it.";
    assert!(run.report().to_string().ends_with(end), "{}", run.report());
}

#[test]
fn a_worst_frame_of_a_huge_tree_keeps_its_costliest_sections_and_their_parents() {
    let mut run = Run::new();
    run.frame(MS, |list| {
        (0..3_000).for_each(|index| _ = list.pass(&format!("pass {index}"), 2 * US + index));
        let parent = list.nest("untimed", 0, |list| _ = list.pass("costliest", MS));
        (parent.cpu, parent.gpu) = (Time::MISSING, Time::MISSING);
    });
    let report = run.run_report();
    let worst = &report.worst_frames[0].sections;
    assert_eq!((report.sections.len(), worst.len()), (3_001, 2_047));
    assert_eq!(worst[0].name, "pass 954");
    assert_eq!(names(&worst[2_046].children), ["costliest"]);
}

#[test]
fn a_huge_tree_from_a_file_keeps_few_samples_and_still_names_the_cause_of_a_hitch() {
    let mut run = Run::new();
    run.collector = Collector::new(&Settings {
        whole_run_only: true,
        ..Settings::default()
    });
    run.frame(MS, |list| {
        (0..65_000).for_each(|index| _ = list.cpu(&index.to_string(), 1));
    });
    for frame in 0..60 {
        let slow = if frame == 50 { 40 * MS } else { MS + frame };
        run.frame(100 * MS, |list| {
            list.pass("steady", 10 * MS);
            list.pass("slow", slow);
        });
    }
    let report = run.run_report();
    let grown = &report.hitches[0].sections;
    assert_eq!((grown.len(), &*grown[0].path[0]), (1, "slow"));
    assert!(grown[0].median.abs_diff(ns(MS)) < ns(US));
    let slow = report.section(&["slow"]).unwrap().gpu.unwrap();
    assert_eq!((slow.samples, slow.max), (60, ns(40 * MS)));
    // It is the middle of a bucket, as the samples are no longer all there.
    assert_ne!(slow.p50, ns(MS + 29));
    assert!(slow.p50.abs_diff(ns(MS)) < ns(10 * US));
}
