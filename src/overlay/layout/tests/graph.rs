//! The graph. With the default budget, its 80 pixels stand for 20 ms.

use super::*;
use crate::overlay::layout::graph::axis_top;
use crate::report::{FrameStats, RecentSection};

const RED: Color = [230, 90, 90, 255];
const BLUE: Color = [90, 90, 230, 255];

fn frame(sections: &[(Color, u64)]) -> RecentFrame {
    let section = |&([red, green, blue, _], gpu): &(Color, u64)| {
        literal!(RecentSection {
            color: [red, green, blue],
            gpu: micros(gpu),
        })
    };
    literal!(RecentFrame {
        sections: sections.iter().map(section).collect(),
        ..RecentFrame::default()
    })
}

/// The plot's area, and what is drawn in and around it.
fn plotted(frames: &[RecentFrame], settings: Settings) -> (Rect, Vec<Shape>) {
    let mut panel = arranged(&report_of(Vec::new()), settings, ROOMY);
    panel.scroll(&numbered(frames));
    (fills(&panel.still, style::WELL)[0], panel.moving)
}

/// The pixels above the plot's floor at which each band of a colour starts and ends.
fn bands(frame: RecentFrame, color: Color) -> Vec<(i32, i32)> {
    let (plot, shapes) = plotted(&[frame], Settings::default());
    let heights = |rect: Rect| (plot.bottom() - rect.bottom(), plot.bottom() - rect.y);
    fills(&shapes, color).into_iter().map(heights).collect()
}

#[test]
fn sections_stack_in_their_colours_under_the_interval() {
    let frame = literal!(RecentFrame {
        interval: Some(micros(16_000)),
        ..frame(&[(RED, 5_000), (BLUE, 2_000)])
    });
    assert_eq!(bands(frame.clone(), RED), [(0, 20)]);
    assert_eq!(bands(frame.clone(), BLUE), [(20, 28)]);
    assert_eq!(bands(frame, style::INTERVAL), [(28, 64)]);
}

#[test]
fn overlapping_sections_stack_no_higher_than_the_frame_took() {
    let frame = literal!(RecentFrame {
        gpu: Some(micros(8_000)),
        ..frame(&[(RED, 6_000), (BLUE, 6_000)])
    });
    assert_eq!(bands(frame, BLUE), [(16, 32)]);
}

#[test]
fn neighbours_of_one_colour_can_be_told_apart() {
    let frame = frame(&[(RED, 2_000), (BLUE, 1), (RED, 2_000), (RED, 2_000)]);
    assert_eq!(bands(frame.clone(), RED), [(0, 8), (16, 24)]);
    assert_eq!(bands(frame, style::shade(RED)), [(8, 16)]);
}

#[test]
fn a_black_label_is_lightened_enough_to_see() {
    assert_eq!(
        bands(frame(&[([0, 0, 0, 255], 5_000)]), [80, 80, 80, 255]),
        [(0, 20)]
    );
}

#[test]
fn a_frame_enters_at_the_right_and_scrolls_off_to_the_left() {
    let place_after = |later_frames: usize| {
        let mut frames = vec![frame(&[(RED, 5_000)])];
        frames.resize(1 + later_frames, frame(&[(BLUE, 5_000)]));
        let (plot, shapes) = plotted(&frames, Settings::default());
        fills(&shapes, RED)
            .first()
            .map(|bar| (bar.x - plot.x, plot.right() - bar.right()))
    };
    assert_eq!(place_after(0), Some((381, 0)));
    assert_eq!(place_after(127), Some((0, 382)));
    assert_eq!(place_after(128), None);
}

#[test]
fn hitches_and_compiles_are_marked_at_their_own_frames() {
    let mut frames = vec![frame(&[]); 60];
    frames[10] = literal!(RecentFrame {
        hitch: true,
        ..frame(&[(RED, 900_000)])
    });
    frames[40] = literal!(RecentFrame {
        compiles: 2,
        ..frame(&[(BLUE, 5_000)])
    });
    let (plot, shapes) = plotted(&frames, Settings::default());
    let (hitch, compile) = (fills(&shapes, RED)[0], fills(&shapes, BLUE)[0]);
    assert_eq!(hitch.height, plot.height);
    let marks: Vec<_> = glyphs(&shapes).into_values().flatten().collect();
    assert_eq!(marks, [(hitch.x - 2, 7, '▼'), (compile.x - 2, 7, '◆')]);
}

#[test]
fn the_budget_line_is_level_with_a_frame_that_just_meets_it() {
    let with_budget = |budget| {
        plotted(
            &[frame(&[(RED, 30_000)])],
            Settings {
                budget,
                ..Settings::default()
            },
        )
        .1
    };
    let shapes = with_budget(micros(30_000));
    assert_eq!(
        fills(&shapes, style::SOFT_TEXT)[0].y,
        fills(&shapes, RED)[0].y
    );
    assert_eq!(fills(&with_budget(Duration::ZERO), style::SOFT_TEXT), []);
    assert_eq!(fills(&with_budget(Duration::MAX), style::SOFT_TEXT), []);
}

#[test]
fn frames_already_in_the_graph_are_redrawn_when_the_axis_changes() {
    let mut panel = Panel::new();
    let heights = [16_000, 33_000].map(|budget| {
        let settings = Settings {
            budget: micros(budget),
            ..Settings::default()
        };
        panel.arrange(&summary_of(&report_of(Vec::new())), &settings, ROOMY);
        panel.scroll(&[frame(&[(RED, 5_000)])]);
        fills(&panel.moving, RED)[0].height
    });
    assert_eq!(heights, [20, 10]);
}

#[test]
fn the_axis_follows_the_load_without_flipping_back_and_forth() {
    let mut top = Duration::ZERO;
    let tops = [8_000, 17_000, 18_000, 16_000, 18_000, 8_000, 0].map(|mean| {
        let frame = literal!(FrameStats {
            gpu: stats(mean),
            ..FrameStats::default()
        });
        top = axis_top(&frame, Settings::default().budget, top);
        top.as_millis()
    });
    assert_eq!(tops, [20, 20, 30, 30, 30, 20, 20]);
}
