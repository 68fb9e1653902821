//! The layout as plain data: what the panel says, and where its shapes are.

mod fitting;
mod graph;
mod text;

use std::collections::BTreeMap;

use ash_profiler_core::literal;

use super::style::Color;
use super::*;
use crate::report::fixture::{covered_frame, full_report, micros, section, stats, summary_of};
use crate::report::{Report, SectionReport};

const ROOMY: [u32; 2] = [1280, 720];

fn arranged(report: &Report, settings: Settings, target: [u32; 2]) -> Panel {
    let mut panel = Panel::new();
    panel.arrange(&summary_of(report), &settings, target);
    panel
}

/// A report of 8 ms frames with nothing else of note.
fn report_of(sections: Vec<SectionReport>) -> Report {
    literal!(Report {
        frames: 200,
        frame: covered_frame(),
        sections,
        ..Report::default()
    })
}

fn numbered(frames: &[RecentFrame]) -> Vec<RecentFrame> {
    let number = |(number, frame): (u64, &RecentFrame)| {
        literal!(RecentFrame {
            number,
            ..frame.clone()
        })
    };
    (0..).zip(frames).map(number).collect()
}

/// The x, width and character of each glyph, by baseline and from the left.
fn glyphs(shapes: &[Shape]) -> BTreeMap<i32, Vec<(i32, i32, char)>> {
    let mut lines = BTreeMap::<_, Vec<_>>::new();
    for &shape in shapes {
        if let Shape::Glyph {
            character,
            x,
            baseline,
            advance,
            ..
        } = shape
            && character != ' '
        {
            lines
                .entry(baseline)
                .or_default()
                .push((x, advance, character));
        }
    }
    lines.values_mut().for_each(|line| line.sort());
    lines
}

/// The panel's text from the top, with one space for each gap.
fn lines(panel: &Panel) -> Vec<String> {
    let join = |line: Vec<(i32, i32, char)>| {
        let (mut text, mut end) = (String::new(), i32::MAX);
        for (x, advance, character) in line {
            text.extend((x > end).then_some(' '));
            text.push(character);
            end = x + advance;
        }
        text
    };
    glyphs(&panel.still).into_values().map(join).collect()
}

/// The lines between the tree's heading and the compile metrics.
fn rows(panel: &Panel) -> Vec<String> {
    let from_heading = lines(panel)
        .into_iter()
        .skip_while(|line| !line.starts_with("Section"));
    from_heading
        .skip(1)
        .take_while(|line| !line.contains("Compiles"))
        .collect()
}

fn fills(shapes: &[Shape], wanted: Color) -> Vec<Rect> {
    let matching = shapes.iter().filter_map(|shape| match *shape {
        Shape::Fill { rect, color, .. } if color == wanted => Some(rect),
        _ => None,
    });
    matching.collect()
}
