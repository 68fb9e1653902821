//! What differs between the two sides of a row, other than its time. These have no noise.

use std::collections::BTreeMap;

use ash_profiler_core::model::facts::{BARRIERS, DISPATCHES, OF_KERNELS, PIPELINE_BINDS, unit_of};
use ash_profiler_core::model::{Attachment, Subject, sides_text};
use ash_profiler_core::report::text::with_prefix;
use ash_profiler_core::report::units::Change;
use indexmap::IndexMap;

use super::runs::{Node, Runs, Total};
use crate::row_names::is_hash;

/// A mean over slightly different frames differs by less than this.
const LEAST_CHANGE: f64 = 0.02;

/// Counts are for a frame in which it ran, or else for a `whole_run`.
pub fn changes(nodes: [&Node; 2], sides: [&Runs; 2], whole_run: bool) -> Vec<String> {
    let mut changes = match nodes.map(|node| node.subject.as_deref()) {
        [Some(old), Some(new)] => described([old, new]),
        _ => Vec::new(),
    };
    let renamed = renaming(nodes.map(|node| &*node.identity.name));
    // A name is mostly made of what has just been said.
    let is_said = |word: &str| word == "→" || changes.iter().any(|it| it.contains(word));
    if let Some(renamed) = renamed.filter(|it| !it.split(' ').all(is_said)) {
        changes.insert(0, renamed);
    }

    changes.extend(registers(nodes.map(|node| &node.registers)));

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
        // A kernel's dispatches and binds mostly repeat its calls.
        changes.extend(counted(name, ranges).filter(|_| !repeats_calls(name, ranges, calls)));
    }
    changes
}

fn repeats_calls(name: &str, counts: [[f64; 2]; 2], calls: [[f64; 2]; 2]) -> bool {
    let mut pairs = counts.iter().flatten().zip(calls.iter().flatten());
    [DISPATCHES, PIPELINE_BINDS, BARRIERS].contains(&name)
        && pairs.all(|(a, b)| (a - b).abs() < 0.5)
}

fn registers(sides: [&BTreeMap<String, u64>; 2]) -> Vec<String> {
    let spills = |side: &BTreeMap<String, u64>| {
        let counts = side
            .iter()
            .filter(|(name, _)| name.to_lowercase().contains("spill"));
        counts.map(|(_, &count)| count > 0).max()
    };
    let mut changes = match sides.map(spills) {
        [Some(false), Some(true)] => vec!["now spills".into()],
        [Some(true), Some(false)] => vec!["no longer spills".into()],
        _ => Vec::new(),
    };
    changes.extend(sides[0].iter().filter_map(|(name, old)| {
        let new = sides[1].get(name).filter(|&new| new != old)?;
        Some(format!("{old} → {new} {name}"))
    }));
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
    let [old, new] = texts;
    Some(match OF_KERNELS.contains(&name) && counts[0] > 0.0 {
        true => {
            let (noun, change) = (
                name.trim_start_matches("bytes_"),
                Change(counts[1] / counts[0]),
            );
            format!("{old} → {new} {noun} ({change})")
        }
        false => format!("{old} → {new} {}", name.replace('_', " ")),
    })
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

/// The properties that both sides are known to have, and that differ.
fn described(subjects: [&Subject; 2]) -> Vec<String> {
    let [old, new] = subjects.map(properties);
    let differing = old.into_iter().filter_map(|(label, old)| {
        let new = new.get(&label).filter(|&new| *new != old)?;
        Some(format!("{label} {old} → {new}").trim_start().to_owned())
    });
    differing.collect()
}

fn properties(subject: &Subject) -> IndexMap<String, String> {
    let mut all = IndexMap::new();
    let mut add =
        |label: &str, value: Option<String>| all.extend(value.map(|it| (label.into(), it)));
    if let Some(pass) = &subject.pass {
        add("", pass.size.map(|it| sides_text(&it)));
        add("layers", pass.layers.map(|it| it.to_string()));
        add("samples", pass.samples.map(|it| it.to_string()));
        let mut of_all = |label, get: fn(&Attachment) -> Option<&str>| {
            let words = pass.attachments.iter().map(get).collect::<Option<Vec<_>>>();
            add(
                label,
                words.filter(|it| !it.is_empty()).map(|it| it.join(" + ")),
            );
        };
        of_all("formats", |it| Some(&it.format));
        of_all("loads", |it| it.load.as_deref());
        of_all("stores", |it| it.store.as_deref());
    }
    add(
        "shader",
        subject.hash.as_ref().map(|hash| format!("#{hash}")),
    );
    add("shape", subject.groups.map(|it| sides_text(&it)));
    if let Some(kernel) = subject.kernel() {
        add("local size", kernel.local_size.map(|it| sides_text(&it)));
        add(
            "shared memory",
            kernel.shared_bytes.map(|it| with_prefix(it as f64, "B")),
        );
        let constants = kernel.constants.iter().map(ToString::to_string);
        let pushed = subject
            .push_constants
            .iter()
            .map(|&it| subject.push_constant_text(it));
        for text in constants.chain(pushed) {
            if let Some((name, value)) = text.split_once('=') {
                add(name, Some(value.into()));
            }
        }
    }
    all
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
}

#[test]
fn a_shader_that_starts_to_spill_is_said_to() {
    let side =
        |used, spilled| BTreeMap::from([("Spilled VGPRs".into(), spilled), ("VGPRs".into(), used)]);
    let expected = ["now spills", "0 → 12 Spilled VGPRs", "64 → 256 VGPRs"];
    assert_eq!(registers([&side(64, 0), &side(256, 12)]), expected);
    assert!(registers([&BTreeMap::new(), &side(256, 12)]).is_empty());
}
