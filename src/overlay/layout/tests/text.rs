//! What the panel says.

use super::*;
use crate::model::LossCause;
use crate::report::{Bound, ProfilerState, SectionKind};

fn rows_of(sections: Vec<SectionReport>) -> Vec<String> {
    rows(&arranged(&report_of(sections), Settings::default(), ROOMY))
}

#[test]
fn a_report_with_one_of_everything_is_shown_in_full() {
    let panel = arranged(&full_report(), Settings::default(), ROOMY);
    let expected = [
        "Frame rate GPU CPU Interval",
        "60.0 fps 8.00 ms 3.20 ms 16.7 ms",
        "min 40.0 fps max 12.0 ms max 4.80 ms max 25.0 ms",
        "Not GPU- or CPU-bound GPU works 48% CPU works 21%",
        "20",
        "10",
        "ms",
        "╌ budget 16.7 ms ▼ hitch ◆ compile ■ interval",
        "Section GPU CPU GPU share",
        "culling – 410 µs CPU only",
        "scene 6.00 ms 60.0 µs 75%",
        "shadows 2.00 ms 20.0 µs 25%",
        "cascade ×4 1.90 ms 19.0 µs 24%",
        "opaque 3.50 ms 35.0 µs 44%",
        "decals 0 ns 0 ns 0%",
        "sky probe just now 4.04 ms 40.4 µs 5%",
        "post 1.10 ms 11.0 µs 14%",
        "bloom 1.00 ms 10.0 µs 12%",
        "blur ×5.5 900 µs 9.00 µs 11%",
        "tone map 30.0 µs 0 ns <1%",
        "particles 2.00 ms 20.0 µs 80%",
        "sort 500 µs 5.00 µs 20%",
        "bake light maps… 12 s ago 96.0 ms 960 µs",
        "picking – 9.00 µs never_ran",
        "outside sections 500 µs 6%",
        "– never_ran: A section's timestamps never arrived, so its",
        "command buffer was thrown away.",
        "◆ Compiles 12 2/s 200.0 ms/s 15% busy",
        "Experiment blur: 2 may be best",
        "old 990 µs baseline",
        "new 960 µs faster -3.0% (-4.0% to -2.0%)",
        "tidied 992 µs same +0.20% (-0.50% to +0.80%)",
        "tiled 970 µs undecided -2.0% (-5.0% to +2.0%)",
        "naive 2.48 ms slower +150% (+140% to +160%)",
        "▼ Worst hitch 96.7 ms CPU, compiling glass",
        "! Lost 2 never_ran",
        "2.50 ms on queue compute",
    ];
    assert_eq!(lines(&panel), expected);

    let alphabet: Vec<_> = panel.metrics.alphabet().collect();
    for (_, advance, character) in glyphs(&panel.still).into_values().flatten() {
        assert!(alphabet.contains(&(character, advance)), "{character}");
    }
}

#[test]
fn a_bar_is_as_long_as_its_share() {
    for (gpu_micros, frequency, share) in [
        (2_000, 1.0, 0.25),
        (8_000, 1.0, 1.0),
        (8_000, 0.5, 0.5),
        (16_000, 1.0, 1.0),
    ] {
        let pass = literal!(SectionReport {
            color: [200, 100, 50],
            frequency,
            share: Some(gpu_micros as f64 * frequency / 8_000.0),
            ..section("pass", gpu_micros, &[])
        });
        let panel = arranged(&report_of(vec![pass]), Settings::default(), ROOMY);
        let track = fills(&panel.still, style::TRACK)[0];
        let [_swatch, bar] = fills(&panel.still, [200, 100, 50, 255])[..] else {
            panic!("a row has a swatch and a bar");
        };
        assert_eq!(bar.x, track.x);
        assert!((f64::from(bar.width) - share * f64::from(track.width)).abs() <= 0.5);
    }
}

#[test]
fn a_section_that_stopped_shows_its_last_time_while_still_in_the_window() {
    let stopped = literal!(SectionReport {
        frequency: 0.5,
        share: Some(0.0625),
        age: micros(2_340_000),
        ..section("bake", 1_000, &[])
    });
    assert_eq!(
        rows_of(vec![stopped]),
        ["bake 2.3 s ago 1.01 ms 10.1 µs 6%"]
    );
}

#[test]
fn every_cause_of_an_absent_time_is_explained_in_whole_words() {
    for &cause in LossCause::ALL {
        let untimed = literal!(SectionReport {
            gpu: None,
            lost: Some(cause),
            ..section("pass", 100, &[])
        });
        let note = rows_of(vec![untimed])[1..].join(" ");
        let sentence = note.strip_prefix(&format!("– {cause}: ")).unwrap();
        assert!(sentence.ends_with('.'), "{note}");
        assert!(
            cause.explanation().replace('`', "").starts_with(sentence),
            "{note}"
        );
    }
}

#[test]
fn a_pre_recorded_section_says_why_it_has_no_cpu_time() {
    let replayed = literal!(SectionReport {
        cpu: None,
        ..section("replayed", 4_000, &[])
    });
    assert_eq!(
        rows_of(vec![section("live", 800, &[]), replayed]),
        [
            "live 800 µs 8.00 µs 10%",
            "replayed 4.00 ms – 50%",
            "– A pre-recorded section has no CPU time."
        ]
    );
}

#[test]
fn without_cpu_times_there_is_no_column_and_no_note_for_them() {
    let pass = literal!(SectionReport {
        cpu: None,
        ..section("pass", 4_000, &[])
    });
    let panel = arranged(&report_of(vec![pass]), Settings::default(), ROOMY);
    assert!(lines(&panel).contains(&"Section GPU GPU share".to_owned()));
    assert_eq!(rows(&panel), ["pass 4.00 ms 50%"]);
}

#[test]
fn a_verdict_that_is_unknown_says_what_to_add() {
    let mut report = full_report();
    (report.frame.bound, report.frame.cpu_work) = (Bound::Unknown, None);
    let lines = lines(&arranged(&report, Settings::default(), ROOMY));
    assert_eq!(lines[3], "Bound unknown GPU works 48% add wait_section");
}

#[test]
fn the_last_hitch_is_shown_beside_a_worse_one_from_long_ago() {
    let mut report = full_report();
    report.hitches[1].frame = 3_000;
    let lines = lines(&arranged(&report, Settings::default(), ROOMY));
    assert!(lines.contains(&"▼ Last hitch 40.0 ms GPU in shadows".to_owned()));
}

#[test]
fn with_no_frame_yet_there_are_dashes_and_no_zeros() {
    let lines = lines(&arranged(&Report::default(), Settings::default(), ROOMY));
    assert_eq!(lines[1], "– – – –");
    assert!(lines.contains(&"Waiting for the first frame".to_owned()));
}

#[test]
fn old_times_are_marked_while_profiling_is_off() {
    let report = literal!(Report {
        state: ProfilerState::Disabled,
        ..full_report()
    });
    let lines = lines(&arranged(&report, Settings::default(), ROOMY));
    assert!(
        lines
            .iter()
            .any(|line| line.starts_with("Profiling is off"))
    );
}

#[test]
fn odd_names_stay_on_their_own_rows() {
    let long = literal!(SectionReport {
        calls: 3.0,
        ..section(&"影".repeat(300), 800, &[])
    });
    let rows = rows_of(vec![
        section("a\nb\0{}", 800, &[]),
        section("", 800, &[]),
        long,
    ]);
    let names = [
        "a\nb\0{}".to_owned(),
        "\"\"".to_owned(),
        "影".repeat(21) + "… ×3",
    ];
    assert_eq!(rows, names.map(|name| name + " 800 µs 8.00 µs 10%"));
}

#[test]
fn many_experiments_keep_their_baselines_and_leaders_and_leave_room_for_the_rest() {
    let mut report = full_report();
    report.experiments = vec![report.experiments[0].clone(); 6];
    let text = lines(&arranged(&report, Settings::default(), [1280, 1080])).join("\n");
    let each = "Experiment blur: 2 may be best, 3 not shown\nold 990 µs baseline\nnew 960 µs";
    assert_eq!(text.matches(each).count(), 4, "{text}");
    assert!(text.contains("… 2 more in the report\n▼ Worst"), "{text}");
}

#[test]
fn a_wait_is_not_called_work_and_no_side_works_for_over_100_percent() {
    let mut report = full_report();
    report.frame.gpu_work = Some(micros(17_200));
    report.hitches[0].sections = report.hitches[1].sections.clone();
    report.hitches[0].sections[0].kind = SectionKind::Wait;
    report.hitches[0].cause = crate::HitchCause::Wait;
    let text = lines(&arranged(&report, Settings::default(), ROOMY)).join("\n");
    assert!(text.contains("GPU works 100%"), "{text}");
    assert!(text.contains("hitch 96.7 ms waiting in shadows"), "{text}");
}
