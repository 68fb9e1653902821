//! What differs between the two sides of a row, other than its time. These have no noise.

use ash_profiler_core::model::facts::unit_of;
use ash_profiler_core::report::text::with_prefix;

use super::runs::{Node, Runs, Total};
use crate::row_names::is_hash;

/// A mean over slightly different frames differs by less than this.
const LEAST_CHANGE: f64 = 0.02;

/// Counts are for a frame in which it ran, or else for a `whole_run`.
pub fn changes(nodes: [&Node; 2], sides: [&Runs; 2], whole_run: bool) -> Vec<String> {
    let mut changes = Vec::from_iter(renaming(nodes.map(|node| &*node.identity.name)));
    for change in described(nodes.map(|node| &*node.about)) {
        if !changes.iter().any(|known| known.contains(&change)) {
            changes.push(change);
        }
    }

    let frames = nodes.map(|node| range(node, |it| it.frames as f64));
    let calls = match whole_run {
        true => nodes.map(|node| range(node, |it| it.calls as f64)),
        false => nodes.map(|node| range(node, |it| it.calls as f64 / it.frames as f64)),
    };
    changes.extend(counted("calls", calls));
    if !whole_run {
        let percents = [0, 1].map(|side| {
            let all = |it: &Total| sides[side].extents[it.run].frames.max(it.frames);
            range(nodes[side], |it| 100.0 * it.frames as f64 / all(it) as f64)
        });
        // Warm-up is among them, and its length varies.
        let percents = differing(percents).filter(|[old, new]| (new / old).ln().abs() > 0.2);
        changes
            .extend(percents.map(|[old, new]| format!("runs in {old:.0}% → {new:.0}% of frames")));
    }
    for (name, &old) in &nodes[0].facts {
        let Some(&new) = nodes[1].facts.get(name) else {
            continue;
        };
        let scale = |side: usize, end: usize| if whole_run { frames[side][end] } else { 1.0 };
        let ranges = [0, 1].map(|side| [0, 1].map(|end| [old, new][side][end] * scale(side, end)));
        changes.extend(counted(name, ranges));
    }
    changes
}

fn range(node: &Node, value: impl Fn(&Total) -> f64) -> [f64; 2] {
    let values = node.totals.iter().map(value);
    let ends = [f64::INFINITY, f64::NEG_INFINITY];
    values.fold(ends, |[least, most], it| [least.min(it), most.max(it)])
}

/// The middle of each side's range, if no run of one side is like a run of the other.
fn differing([old, new]: [[f64; 2]; 2]) -> Option<[f64; 2]> {
    let is_exact = [old, new]
        .iter()
        .all(|[least, most]| least == most && least.fract() == 0.0);
    let factor = if is_exact { 1.0 } else { 1.0 + LEAST_CHANGE };
    let differs = new[0] > old[1] * factor || old[0] > new[1] * factor;
    let middles = [old, new].map(|[least, most]| (least + most) / 2.0);
    (differs && middles.iter().all(|it| it.is_finite())).then_some(middles)
}

fn counted(name: &str, ranges: [[f64; 2]; 2]) -> Option<String> {
    let counts = differing(ranges)?;
    let mut texts = counts.map(|count| with_prefix(count, unit_of(name)));
    if texts[0] == texts[1] {
        texts = counts.map(|count| format!("{count:.0}"));
    }
    Some(format!(
        "{} → {} {}",
        texts[0],
        texts[1],
        name.replace('_', " ")
    ))
}

/// The words of the names that differ, such as `512x512 → 2048x2048`.
fn renaming(names: [&str; 2]) -> Option<String> {
    let [old, new] = names.map(|name| Vec::from_iter(name.split(' ')));
    let start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let ends = old[start..].iter().rev().zip(new[start..].iter().rev());
    let end = ends.take_while(|(a, b)| a == b).count();
    let [old, new] = [old, new].map(|words| words[start..words.len() - end].join(" "));
    match (&*old, &*new) {
        _ if is_hash(&old) && is_hash(&new) => Some(format!("shader {old} → {new}")),
        _ => phrase(&old, &new),
    }
}

fn phrase(old: &str, new: &str) -> Option<String> {
    match (old, new) {
        ("", "") => None,
        ("", new) => Some(format!("now {new}")),
        (old, "") => Some(format!("no longer {old}")),
        (old, new) => Some(format!("{old} → {new}")),
    }
}

/// The phrases of two descriptions that differ. Those that differ only in numbers go together.
fn described(abouts: [&str; 2]) -> Vec<String> {
    if abouts.contains(&"") {
        return Vec::new();
    }
    let phrases = abouts.map(|about| Vec::from_iter(about.split([',', ';']).map(str::trim)));
    let [old, mut new] = [0, 1].map(|side| {
        let own = phrases[side]
            .iter()
            .filter(|it| !phrases[1 - side].contains(it));
        Vec::from_iter(own.copied())
    });
    let form = |phrase: &str| phrase.replace(|it: char| it.is_ascii_digit(), "");
    let mut changes = Vec::new();
    for old in old {
        let partner = new.iter().position(|new| form(new) == form(old));
        changes.extend(phrase(old, partner.map_or("", |place| new.remove(place))));
    }
    changes.extend(new.into_iter().filter_map(|new| phrase("", new)));
    changes
}

#[test]
fn only_the_words_that_differ_are_named() {
    let renamed = |old, new| renaming([old, new]).unwrap();
    assert_eq!(renamed("pass 8x8 D16", "pass 16x16 D16"), "8x8 → 16x16");
    assert_eq!(renamed("pass 8x8 D16", "pass 8x8 4x D16"), "now 4x");
    assert_eq!(
        renamed("draw #aaaaaa", "draw #bbbbbb"),
        "shader #aaaaaa → #bbbbbb"
    );
    assert_eq!(
        described(["8x8, 2 layers, cleared", "8x8, 4 layers; spills"]),
        ["2 layers → 4 layers", "no longer cleared", "now spills"]
    );
}
