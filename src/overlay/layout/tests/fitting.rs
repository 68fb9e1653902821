//! What gives way when the tree is huge or the window is small.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::report::RecentSection;

const CORNERS: [Corner; 4] = [
    Corner::TopLeft,
    Corner::TopRight,
    Corner::BottomLeft,
    Corner::BottomRight,
];

fn draws(count: usize) -> Vec<SectionReport> {
    (0..count)
        .map(|index| section(&format!("draw{index}"), 1, &[]))
        .collect()
}

fn first_words(panel: &Panel) -> Vec<String> {
    rows(panel)
        .iter()
        .map(|row| row.split(' ').next().unwrap().to_owned())
        .collect()
}

#[test]
fn five_thousand_children_do_not_push_out_the_rest_of_the_frame() {
    let tree = vec![
        section("scene", 6_000, &draws(5_000)),
        section("post", 900, &[section("bloom", 800, &[])]),
    ];
    let panel = arranged(&report_of(tree), Settings::default(), ROOMY);
    let (rows, names) = (rows(&panel), first_words(&panel));
    let shown = names.iter().filter(|name| name.starts_with("draw")).count();
    assert!(shown > 20, "{rows:?}");
    assert_eq!(rows[1 + shown], format!("… {} more", 5_000 - shown));
    assert_eq!(names[2 + shown..], ["post", "bloom"]);
}

#[test]
fn five_thousand_top_level_sections_end_in_a_count_of_the_rest() {
    let rows = rows(&arranged(
        &report_of(draws(5_000)),
        Settings::default(),
        [8_000, 8_000],
    ));
    assert_eq!(rows.len(), 64);
    assert_eq!(rows[63], "… 4937 more");
}

#[test]
fn levels_below_the_maximum_depth_are_folded_into_a_count() {
    let tree = vec![section(
        "scene",
        6_000,
        &[section("opaque", 4_000, &draws(3))],
    )];
    let rows_at = |max_depth| {
        let settings = Settings {
            max_depth,
            ..Settings::default()
        };
        rows(&arranged(&report_of(tree.clone()), settings, ROOMY))
    };
    assert_eq!(rows_at(0), [""; 0]);
    assert_eq!(rows_at(1), ["scene +1 6.00 ms 60.0 µs 75%"]);
    assert_eq!(rows_at(2)[1], "opaque +3 4.00 ms 40.0 µs 50%");
    assert_eq!(rows_at(3).len(), 5);
}

#[test]
fn a_shrinking_window_keeps_the_most_useful_parts() {
    let report = report_of(vec![section("scene", 6_000, &[])]);
    let lines_at = |target| lines(&arranged(&report, Settings::default(), target));
    assert!(lines_at([300, 720]).contains(&"scene 6.00 ms 60.0 µs".to_owned()));
    assert!(lines_at([200, 130]).contains(&"scene 6.00 ms".to_owned()));
    assert_eq!(
        lines_at([140, 720]),
        ["Frame rate", "60.0 fps", "min 40.0 fps"]
    );
    assert_eq!(lines_at([1280, 50]), ["60.0 fps"]);
    for target in [[0, 0], [0, 720], [1280, 0], [40, 40]] {
        assert_eq!(arranged(&report, Settings::default(), target).area, None);
    }
}

#[test]
fn the_panel_keeps_its_margin_in_each_corner_and_grows_with_the_scale() {
    let area = |corner, scale| {
        let settings = Settings {
            corner,
            scale,
            ..Settings::default()
        };
        arranged(&full_report(), settings, [2_000, 1_500])
            .area
            .unwrap()
    };
    let [top_left, top_right, bottom_left, bottom_right] = CORNERS.map(|corner| area(corner, 1.0));
    assert_eq!((top_left.x, top_left.y), (8, 8));
    assert_eq!((top_right.right(), top_right.y), (1_992, 8));
    assert_eq!((bottom_left.x, bottom_left.bottom()), (8, 1_492));
    assert_eq!(
        (bottom_right.right(), bottom_right.bottom()),
        (1_992, 1_492)
    );
    let double = area(Corner::TopLeft, 2.0);
    assert!(double.width.abs_diff(2 * top_left.width) < 4);
    assert!(double.height.abs_diff(2 * top_left.height) < 4);
}

/// Frames with more sections than the graph has pixels, and every mark.
fn crowded_frames() -> Vec<RecentFrame> {
    let frame = literal!(RecentFrame {
        interval: Some(Duration::MAX),
        sections: vec![
            literal!(RecentSection {
                color: [200; 3],
                gpu: micros(50)
            });
            500
        ],
        hitch: true,
        compiles: 1,
        ..RecentFrame::default()
    });
    numbered(&vec![frame; 200])
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn at_any_size_everything_is_inside_the_panel_and_no_text_overlaps(
        scale in 0.75_f32..=4.0,
        size in [0.0_f32..520.0, 0.0_f32..1_500.0],
        squash in prop::bool::ANY,
        corner in prop::sample::select(&CORNERS[..]),
        name in ".{0,60}",
        depth in 0..40,
        siblings in 0_usize..80,
    ) {
        let mut report = full_report();
        let odd = literal!(SectionReport { calls: 1234.5, frequency: 0.1, ..section(&name, 70_000, &[]) });
        let chain = (0..depth).fold(odd.clone(), |child, _| literal!(SectionReport { children: vec![child], ..odd.clone() }));
        report.sections.insert(0, chain);
        report.sections.push(section("list", 1, &draws(siblings)));
        let height = if squash { size[1] / 6.0 } else { size[1] };
        let target = [size[0], height].map(|side| (side * scale) as u32);
        let mut panel = arranged(&report, Settings { corner, scale, ..Settings::default() }, target);
        panel.scroll(&crowded_frames());

        let Some(area) = panel.area else {
            prop_assert!(size[0] < 130.0 || height < 60.0);
            return Ok(());
        };
        prop_assert!(lines(&panel).iter().any(|line| line.starts_with("60.0 fps")));
        prop_assert!(area.x >= 0 && area.right() <= target[0] as i32);
        prop_assert!(area.y >= 0 && area.bottom() <= target[1] as i32);
        prop_assert!(panel.still.len() + panel.moving.len() <= MAX_SHAPES);
        for shape in panel.still.iter().chain(&panel.moving) {
            let rect = match *shape {
                Shape::Fill { rect, .. } => rect,
                Shape::Glyph { x, baseline, advance, .. } => {
                    Rect::new(x, baseline - 2 * advance, advance, 3 * advance)
                }
            };
            let inside = rect.x >= 0 && rect.y >= 0 && rect.right() <= area.width && rect.bottom() <= area.height;
            prop_assert!(inside, "{shape:?} is outside {area:?}");
        }
        for line in glyphs(&panel.still).values() {
            prop_assert!(line.windows(2).all(|pair| pair[0].0 + pair[0].1 <= pair[1].0), "{line:?}");
        }
    }
}
