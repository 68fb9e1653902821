//! What the profiler costs on a null device, as ratios within one run. See `docs/performance.md`.
//!
//! An argument picks the rows whose group name contains it.

#[path = "../support/mod.rs"]
mod support;
mod threads;

use std::hint::black_box;

use support::by_hand::ByHand;
use support::null_device::NullDevice;
use support::ours::Ours;
use support::race::{nanos, per_section, race};
use support::workload::{Group, changing_trees, steady_tree};

/// Measures and prints some rows of the table.
type Rows = fn(&NullDevice);

fn main() {
    let filter = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with('-'))
        .unwrap_or_default();
    let null = NullDevice::with(|_| std::ptr::null());
    println!(
        "{:<58} {:>7} {:>7} {:>12} {:>12}",
        "measure", "ratio", "target", "ours, ns", "against, ns"
    );
    let groups: [(&str, Rows); 6] = [
        ("sections", all_in),
        ("threads", two_threads),
        ("changing", changing_tree),
        ("off", switched_off),
        ("sink", with_sink),
        ("report", reports),
    ];
    for (_, group) in groups.iter().filter(|(name, _)| name.contains(&filter)) {
        group(&null);
    }
}

fn row(measure: &str, ours: f64, against: f64, target: Option<f64>) {
    let ratio = ours / against;
    let verdict = if target.is_some_and(|target| ratio > target) {
        "  missed"
    } else {
        ""
    };
    let target = target.map_or(String::new(), |target| target.to_string());
    println!("{measure:<58} {ratio:>7.2} {target:>7} {ours:>12.1} {against:>12.1}{verdict}");
}

fn baseline(null: &NullDevice, tree: &[Group]) -> impl FnMut() -> f64 {
    let mut by_hand = ByHand::new(null, 10 * tree.len());
    per_section(10 * tree.len(), move || by_hand.frame(tree))
}

fn profiled(ours: &Ours, tree: &[Group]) -> impl FnMut() -> f64 {
    let mut ours = ours.clone();
    per_section(10 * tree.len(), move || ours.frame(tree))
}

fn all_in(null: &NullDevice) {
    for (sections, host_reset, target) in [
        (10, true, 1.3),
        (100, true, 1.0),
        (1000, true, 1.0),
        (10_000, true, 1.3),
        (100, false, 1.0),
    ] {
        let tree = steady_tree(sections);
        let ours = Ours::new(null.profiler().host_query_reset(host_reset));
        let [time, by_hand] = race([&mut profiled(&ours, &tree), &mut baseline(null, &tree)]);
        ours.assert_nothing_was_lost();
        let mode = if host_reset { "" } else { ", no host reset" };
        row(
            &format!("{sections} sections a frame{mode} / by hand"),
            time,
            by_hand,
            Some(target),
        );
    }
}

fn two_threads(null: &NullDevice) {
    let tree = steady_tree(1000);
    let (first, second) = tree.split_at(tree.len() / 2);
    let (mut alone, mut shared) = (Ours::new(null.profiler()), Ours::new(null.profiler()));
    // So that the window is full from the first round on.
    threads::per_section(&mut alone, &[&tree]);
    threads::per_section(&mut shared, &[first, second]);
    let [one, two] = race([
        &mut || threads::per_section(&mut alone, &[&tree]),
        &mut || threads::per_section(&mut shared, &[first, second]),
    ]);
    shared.assert_nothing_was_lost();
    row("two threads / one thread", two, one, Some(1.3));
}

fn changing_tree(null: &NullDevice) {
    let (tree, trees) = (steady_tree(1000), changing_trees(1000));
    let (steady, mut changing) = (Ours::new(null.profiler()), Ours::new(null.profiler()));
    let mut turns = trees.iter().cycle();
    let [changing_time, steady_time] = race([
        &mut per_section(1000, || {
            changing.frame(turns.next().expect("a cycle has no end"))
        }),
        &mut profiled(&steady, &tree),
    ]);
    changing.assert_nothing_was_lost();
    row(
        "a tree that changes every frame / a steady one",
        changing_time,
        steady_time,
        Some(1.5),
    );
}

fn switched_off(null: &NullDevice) {
    let tree = steady_tree(100);
    for (labels, measure, target) in [
        (false, "switched off / by hand", Some(0.05)),
        (true, "switched off, labels still on / by hand", None),
    ] {
        let ours = Ours::new(null.profiler());
        ours.profiler.set_enabled(false);
        ours.profiler.set_debug_labels(labels);
        let [time, by_hand] = race([&mut profiled(&ours, &tree), &mut baseline(null, &tree)]);
        row(measure, time, by_hand, target);
    }
}

#[cfg(feature = "perfetto")]
fn with_sink(null: &NullDevice) {
    let folder = tempfile::tempdir().expect("there is room for a temporary folder");
    for sections in [100, 1000] {
        let tree = steady_tree(sections);
        let (plain, traced) = (Ours::new(null.profiler()), Ours::new(null.profiler()));
        let mut traced_round = profiled(&traced, &tree);
        let sink = ash_profiler::PerfettoSink::create(folder.path().join("bench.pftrace"));
        let sink = traced
            .profiler
            .attach(sink.expect("the folder can be written"));
        let mut paced_round = || {
            let time = traced_round();
            // No program records sections back to back for long. Let the sink catch up.
            std::thread::sleep(std::time::Duration::from_millis(100));
            time
        };
        let [with, without, by_hand] = race([
            &mut paced_round,
            &mut profiled(&plain, &tree),
            &mut baseline(null, &tree),
        ]);
        traced.profiler.detach(sink).expect("the trace was written");
        traced.assert_nothing_was_lost();
        row(
            &format!("extra for a Perfetto sink, {sections} sections / by hand"),
            with - without,
            by_hand,
            Some(0.5),
        );
    }
}

#[cfg(not(feature = "perfetto"))]
fn with_sink(_: &NullDevice) {
    println!("extra for a Perfetto sink: add `--features perfetto`");
}

fn reports(null: &NullDevice) {
    for (sections, target) in [(100, None), (1000, Some(25.0)), (10_000, None)] {
        let tree = steady_tree(sections);
        let mut ours = Ours::new(null.profiler());
        (0..200).for_each(|_| ours.frame(&tree));
        let mut report = || {
            // New numbers each time, or the branch predictor would learn them.
            (0..8).for_each(|_| ours.frame(&tree));
            nanos(|| drop(black_box(ours.profiler.report()))) / sections as f64
        };
        let [time, by_hand] = race([&mut report, &mut baseline(null, &tree)]);
        row(
            &format!("report() of {sections} sections / a frame of them by hand"),
            time,
            by_hand,
            target,
        );
    }
}
