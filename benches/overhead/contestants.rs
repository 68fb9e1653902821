//! What runs at the far end of a pipe. A round gives the nanoseconds for one section, unless the
//! contestant says otherwise.

use std::hint::black_box;
use std::time::Duration;

use ash_profiler::{Profiler, ProfilerBuilder};
use testkit::simulated::Gpu;

use crate::pipe::play;
use crate::support::by_hand::ByHand;
use crate::support::ours::Ours;
use crate::support::race::{WARM_UP_FRAMES, nanos, timed_frames};
use crate::support::workload::{Workload, changing_trees, flat_tree, steady_tree};
use crate::{Fallible, growth, threads};

pub fn serve(name: &str, size: &str) -> Fallible {
    let size: usize = size.parse()?;
    let gpu = Gpu::cheap();
    let (builder, tree) = (Ours::builder(gpu), steady_tree(size));
    match name {
        "by-hand" => by_hand(gpu, size, &tree[..]),
        "flat-by-hand" => by_hand(gpu, size, &flat_tree(size)[..]),
        "tree" => frames(builder, size, &tree[..]),
        "flat" => frames(builder, size, &flat_tree(size)[..]),
        "no-host-reset" => frames(builder.host_query_reset(false), size, &tree[..]),
        "no-cpu-times" => frames(builder.cpu_times(false), size, &tree[..]),
        "one-thread" => threads::serve(builder, &tree, 1),
        "two-threads" => threads::serve(builder, &tree, 2),
        "changing" => changing(builder, size),
        "off" => switched_off(builder, size, false),
        "labels-only" => switched_off(builder, size, true),
        "report" => reading(builder, size, 8, |it| drop(black_box(it.report()))),
        "summary" => reading(builder, size, 1, summary_updater()),
        "rare-summary" => reading(builder, size, 8, summary_updater()),
        "allocations" => allocations(builder, size),
        "open-buffers" => growth::open_buffers(builder, size),
        "prerecorded" => growth::prerecorded(builder, size),
        "short-threads" => growth::short_threads(builder, size),
        #[cfg(feature = "perfetto")]
        "sink" => with_sink(builder, size)?,
        #[cfg(feature = "overlay")]
        "overlay-draw" => crate::overlay::mean_draw(size),
        #[cfg(feature = "overlay")]
        "overlay-refresh" => crate::overlay::refresh(size, 0),
        #[cfg(feature = "overlay")]
        "overlay-assets" => crate::overlay::refresh(50, size),
        _ => return Err(format!("no contestant is called `{name}`: see {}", file!()).into()),
    }
    Ok(())
}

fn by_hand(gpu: &Gpu, sections: usize, tree: &(impl Workload + ?Sized)) {
    let mut by_hand = ByHand::new(gpu, sections);
    play(timed_frames(sections, || by_hand.frame(tree)));
}

fn frames(builder: ProfilerBuilder, sections: usize, tree: &(impl Workload + ?Sized)) {
    let mut ours = Ours::new(builder);
    play(timed_frames(sections, || ours.frame(tree)));
    ours.assert_nothing_was_lost();
}

fn changing(builder: ProfilerBuilder, sections: usize) {
    let (mut ours, trees) = (Ours::new(builder), changing_trees(sections));
    let mut turns = trees.iter().cycle();
    play(timed_frames(sections, || {
        ours.frame(&turns.next().expect("a cycle has no end")[..]);
    }));
    ours.assert_nothing_was_lost();
}

fn switched_off(builder: ProfilerBuilder, sections: usize, labels: bool) {
    let (mut ours, tree) = (Ours::new(builder), steady_tree(sections));
    ours.profiler.set_enabled(false);
    ours.profiler.set_debug_labels(labels);
    play(timed_frames(sections, || ours.frame(&tree[..])));
}

#[cfg(feature = "perfetto")]
fn with_sink(builder: ProfilerBuilder, sections: usize) -> Fallible {
    let (mut ours, tree) = (Ours::new(builder), steady_tree(sections));
    let (profiler, folder) = (ours.profiler.clone(), tempfile::tempdir()?);
    let mut round = timed_frames(sections, || ours.frame(&tree[..]));
    let path = folder.path().join("bench.pftrace");
    let sink = profiler.attach(ash_profiler::PerfettoSink::create(path)?);
    play(move |frames| {
        let time = round(frames);
        // No program records sections back to back for long. Let the sink catch up.
        std::thread::sleep(Duration::from_millis(100));
        time
    });
    profiler.detach(sink)?;
    ours.assert_nothing_was_lost();
    Ok(())
}

/// Gives a function that keeps one summary up to date, as a panel does.
fn summary_updater() -> impl FnMut(&Profiler) {
    let mut summary = Default::default();
    move |profiler| {
        profiler.update_summary(&mut summary);
        black_box(&summary);
    }
}

/// A round has some `frames`, and then times one call of `read`.
fn reading(
    builder: ProfilerBuilder,
    sections: usize,
    frames: usize,
    mut read: impl FnMut(&Profiler),
) {
    let (mut ours, tree) = (Ours::new(builder), steady_tree(sections));
    (0..WARM_UP_FRAMES).for_each(|_| ours.long_frame(&tree));
    play(|_| {
        // New numbers each time, or the branch predictor would learn them.
        (0..frames).for_each(|_| ours.long_frame(&tree));
        nanos(&mut || read(&ours.profiler)) / sections as f64
    });
    ours.assert_nothing_was_lost();
}

/// Gives the most allocations in one frame.
fn allocations(builder: ProfilerBuilder, sections: usize) {
    // The wait between rounds would be a hitch, which keeps names.
    let builder = builder.hitch_threshold(2.0, Duration::from_secs(3_600));
    let (mut ours, tree) = (Ours::new(builder), steady_tree(sections));
    (0..WARM_UP_FRAMES).for_each(|_| ours.frame(&tree[..]));
    // It never falls, or the best round could hide some.
    let mut most = 0;
    play(|_| {
        for _ in 0..1000 {
            most = most.max(allocation_counter::measure(|| ours.frame(&tree[..])).count_total);
        }
        most as f64
    });
    ours.assert_nothing_was_lost();
}
