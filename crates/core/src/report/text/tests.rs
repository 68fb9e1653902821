use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use unicode_width::UnicodeWidthStr;

use super::columns::PAGE_WIDTH;
use crate::model::LossCause;
use crate::report::fixture::{covered_frame, experiment, full_report, micros, section};
use crate::report::{Loss, ProfilerState, QueueReport, Report, SectionReport};

/// The table's lines for these sections, without its titles.
fn rows(sections: Vec<SectionReport>) -> Vec<String> {
    let report = Report {
        frames: 1,
        frame: covered_frame(),
        queues: vec![QueueReport {
            name: "compute".to_owned(),
            ..QueueReport::default()
        }],
        sections,
        ..Report::default()
    };
    let text = report.to_string();
    let table = text.lines().skip_while(|line| !line.starts_with("section"));
    table.skip(1).map(str::to_owned).collect()
}

fn chain(depth: usize, leaf: SectionReport) -> SectionReport {
    (1..depth).fold(leaf, |child, _| SectionReport {
        children: vec![child],
        ..section("level", 10, &[])
    })
}

#[test]
fn a_report_with_one_of_everything_prints_as_expected() {
    let expected: Vec<_> = include_str!("full_report.txt").lines().collect();
    assert_eq!(full_report().to_string(), expected.join("\n"));
}

#[test]
fn a_report_without_times_says_why_and_nothing_else() {
    let text = |state| {
        let report = Report {
            state,
            ..Report::default()
        };
        report.to_string()
    };
    assert_eq!(
        text(ProfilerState::Enabled),
        "No results yet: they come a few frames after `end_frame`, or with `flush`."
    );
    assert!(text(ProfilerState::Disabled).starts_with("Profiling is switched off"));
    assert!(text(ProfilerState::CompiledOut).starts_with("Profiling is compiled out"));
    assert_eq!(text(ProfilerState::CompiledOut).lines().count(), 1);
}

#[test]
fn a_program_without_frames_still_sees_its_single_shots() {
    let report = Report {
        single_shots: vec![section("upload", 1_500, &[])],
        ..Report::default()
    };
    let text = report.to_string();
    let lines: Vec<_> = text.lines().collect();
    assert_eq!(lines[..2], ["No frames so far.", ""]);
    assert!(lines[2].starts_with("single-shot"));
    assert!(lines[3].starts_with("upload       1.50 ms"));
    assert_eq!(lines.len(), 4);
}

#[test]
fn frames_without_times_print_dashes_and_no_share() {
    let report = Report {
        frames: 7,
        sections: vec![SectionReport {
            share: None,
            ..section("scene", 100, &[])
        }],
        ..Report::default()
    };
    let text = report.to_string();
    assert!(
        text.starts_with(
            "- fps, frames so far: 7\n  frame        -   median       -   p95       -"
        )
    );
    assert!(!text.contains('%'), "{text}");
}

#[test]
fn escapes_and_direction_marks_in_a_name_are_shown_and_not_obeyed() {
    let names = ["\x1b[2J\n\0\u{9b}", "a\u{202e}b\u{2028}", "", "\"q\" \\"];
    let rows = rows(names.map(|name| section(name, 10, &[])).into());
    let expected = [
        r"\u{1b}[2J\n\u{0}\u{9b} ",
        r"a\u{202e}b\u{2028} ",
        "\"\" ",
        "\"q\" \\ ",
    ];
    assert_eq!(rows.len(), expected.len());
    for (row, expected) in rows.iter().zip(expected) {
        assert!(row.starts_with(expected), "{row}");
    }
}

#[test]
fn columns_line_up_in_any_script() {
    // Each name is four columns wide, so each gets the same padding.
    let names = ["abcd", "影子", "e\u{301}e\u{301}ee", "👩‍🚀ab"];
    let rows = rows(names.map(|name| section(name, 10, &[])).into());
    for (row, name) in rows.iter().zip(names) {
        assert_eq!(row.strip_prefix(name), rows[0].strip_prefix("abcd"));
    }
}

#[test]
fn a_long_name_keeps_both_ends() {
    let name = format!("materials/{}/variant 17", "x".repeat(200));
    let row = &rows(vec![section(&name, 10, &[])])[0];
    assert!(
        row.starts_with("materials/xxxxxxxxxxx…xxxxxxxxxx/variant 17 "),
        "{row}"
    );
    assert_eq!(row.width(), PAGE_WIDTH);
}

#[test]
fn a_deep_section_shows_its_depth_and_its_name() {
    let rows = rows(vec![chain(256, section("leaf", 10, &[]))]);
    assert_eq!(rows.len(), 256);
    assert!(rows[5].starts_with("            └─ level "));
    assert!(rows[255].starts_with("               [256] leaf "));
}

#[test]
fn a_child_has_a_note_only_where_it_differs_from_its_parent() {
    let rare = |name, queue, children: &[_]| SectionReport {
        frequency: 0.004,
        queue,
        ..section(name, 10, children)
    };
    let children = [rare("b", Some(0), &[]), rare("c", None, &[])];
    let rows = rows(vec![rare("a", Some(0), &children)]);
    assert!(rows[0].starts_with("a (on compute, <1% of frames)  "));
    assert!(rows[1].starts_with("├─ b   "));
    assert!(rows[2].starts_with("└─ c (on main)  "));
}

#[test]
fn a_hitch_prints_alone_without_the_reports_indent() {
    assert_eq!(
        full_report().hitches[1].to_string(),
        "frame 90 took 40.0 ms on the GPU, 32.0 ms more than the usual 8.00 ms\n  \
         scene > shadows rose from 2.00 ms to 33.0 ms"
    );
}

#[test]
fn every_loss_prints_its_whole_cure_within_the_page() {
    for &cause in LossCause::ALL {
        let count = u64::MAX;
        let report = Report {
            lost: vec![Loss { cause, count }],
            ..Report::default()
        };
        let text = report.to_string();
        assert!(text.lines().all(|line| line.width() <= PAGE_WIDTH));
        let expected = format!("{cause} ({count}): {}", cause.explanation());
        assert!(text.replace("\n    ", " ").ends_with(&expected), "{text}");
    }
}

fn any_name() -> impl Strategy<Value = String> {
    let awkward = "影👩\u{200d}🚀\u{fe0f}#\u{301}🇩🇪لا\x1b\n\u{202e} w";
    let awkward = prop::sample::select(awkward.chars().collect::<Vec<_>>());
    prop::collection::vec(prop_oneof![any::<char>(), awkward], 0..80).prop_map(String::from_iter)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_name_depth_or_number_breaks_the_page(
        name in any_name(),
        depth in 1..12_usize,
        time in (0..50_u32).prop_map(|power| (1_u64 << power) - 1),
        calls in (0.0..30_f64).prop_map(f64::exp2),
        frequency in prop_oneof![Just(0.0), 0.0..1.0],
    ) {
        let leaf = SectionReport {
            calls,
            frequency,
            age: micros(time),
            queue: Some(0),
            lost: Some(LossCause::NeedsHostQueryReset),
            ..section(&name, time, &[])
        };
        let mut report = full_report();
        report.sections.push(chain(depth, leaf));
        report.queues[0].name.clone_from(&name);
        report.pipelines.slowest[0].name.clone_from(&name);
        report.hitches[0].compiles[0].name.clone_from(&name);
        report.hitches[1].sections[0].path = vec![name; depth];

        let text = report.to_string();
        for line in text.split('\n') {
            prop_assert!(line.width() <= PAGE_WIDTH, "{line}");
            prop_assert!(!line.contains(|it: char| it.is_control() || it == '\u{202e}'), "{}", line);
        }
        let table = text.split("\n\n").nth(1).unwrap();
        let full_rows = table.lines().filter(|line| line.ends_with(char::is_alphanumeric));
        let mut widths: Vec<_> = full_rows.map(UnicodeWidthStr::width).collect();
        widths.dedup();
        prop_assert_eq!(widths.len(), 1, "{}", table);
    }
}

#[test]
fn a_side_never_works_for_more_than_the_whole_frame() {
    let mut report = full_report();
    report.frame.gpu_work = Some(micros(17_200));
    let text = report.to_string();
    assert!(text.contains("the GPU works for 100%"), "{text}");
}

#[test]
fn a_huge_sweep_with_unruly_names_stays_on_the_page() {
    let mut sweep = experiment();
    let mut variant = sweep.variants[1].clone();
    variant.name = "影\x1b[2J\n".repeat(40);
    (sweep.name, sweep.variants) = (variant.name.clone(), vec![variant; 256]);
    let text = sweep.to_string();
    assert!(text.lines().all(|line| line.width() <= PAGE_WIDTH));
    assert!(
        text.contains("249 more") && !text.contains('\x1b'),
        "{text}"
    );
}

#[test]
fn frames_that_were_never_begun_have_no_line_for_the_cpu() {
    let mut report = full_report();
    report.frame.cpu = None;
    assert!(!report.to_string().contains("\n  CPU "), "{report}");
}

#[test]
fn a_part_has_its_role_by_what_it_is_and_not_by_how_it_looks() {
    use super::{Role, Text};
    let mut report = crate::report::fixture::full_report();
    report.sections[0].name = "lost █ └─".to_owned();
    let text = Text::from(&report);
    let role_of = |words: &str| {
        text.parts()
            .find(|(_, part)| part.contains(words))
            .unwrap()
            .0
    };
    assert_eq!(
        ["lost █ └─", "├─", "██", "GPU mean", "hitches", "lost:"].map(role_of),
        [
            Role::Plain,
            Role::Faint,
            Role::Bar,
            Role::Title,
            Role::Warning,
            Role::Warning
        ]
    );
}
