//! The library against timing by hand. `benches/overhead` has more of its cases on the null device.

use std::hint::black_box;

use testkit::simulated::Gpu;

use crate::support::by_hand::ByHand;
use crate::support::ours::Ours;
use crate::support::race::{frames_in_a_round, nanos, timed_frames};
use crate::support::workload::flat_tree;
use crate::support::workload::steady_tree;
use crate::turns::Rounds;
use crate::workloads::{self, SIBLINGS};
use crate::{Bench, ratio_heading, ratio_row};

pub fn measure(bench: &Bench) {
    ratio_heading("a section on the null device / by hand");
    for sections in [10, 100, 10_000] {
        on_the_null_device(sections, bench.args.seconds / 2.0);
    }
    let rounds = Rounds::of_servers(SIBLINGS.map(workloads::command), 4.0 * bench.args.seconds);
    ratio_heading("100 siblings add to a frame / pairs by hand");
    ratio_row("with section", rounds.added(2), rounds.added(1), None);
    ratio_row("with next", rounds.added(3), rounds.added(1), Some(0.55));
}

fn on_the_null_device(sections: usize, seconds: f64) {
    let (gpu, tree, flat) = (Gpu::cheap(), steady_tree(sections), flat_tree(sections));
    let mut by_hand = ByHand::new(gpu, sections);
    let all = [(); 3].map(|()| Ours::new(Ours::builder(gpu)));
    let [mut nested, mut chained, mut off] = all.clone();
    off.profiler.set_enabled(false);
    let chain = || {
        chained.begin_frame();
        // SAFETY: the cheap device takes any call that it has.
        unsafe {
            let mut section = chained.profiler.section(chained.cmd, &flat[0].text);
            flat[1..].iter().for_each(|name| section.next(&name.text));
        }
        chained.profiler.end_frame();
    };
    let report = || drop(black_box(all[0].profiler.report()));
    let contestants: [(_, &mut dyn FnMut(usize) -> f64); 5] = [
        ("", &mut timed_frames(sections, || by_hand.frame(&tree[..]))),
        (
            "nested",
            &mut timed_frames(sections, || nested.frame(&tree[..])),
        ),
        ("with next", &mut timed_frames(sections, chain)),
        (
            "switched off, with labels",
            &mut timed_frames(sections, || off.frame(&tree[..])),
        ),
        ("in report()", &mut |_| {
            nanos(&mut { report }) / sections as f64
        }),
    ];
    let round = |index: usize| (contestants[index].1)(frames_in_a_round(sections));
    let rounds = Rounds::play(5, seconds, round);
    for (index, (name, _)) in contestants.iter().enumerate().skip(1) {
        let name = format!("{sections} a frame, {name}");
        ratio_row(&name, rounds.median(index), rounds.median(0), None);
    }
    all[..2].iter().for_each(Ours::assert_nothing_was_lost);
}
