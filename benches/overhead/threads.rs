//! Frames recorded by several threads at once.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use ash_profiler::ProfilerBuilder;
use testkit::simulated::cheap::{clock, command_buffer, set_clock};

use crate::pipe::play_on_any_core;
use crate::support::ours::Ours;
use crate::support::race::nanos;
use crate::support::workload::{Group, Workload};

/// A new thread's first frames grow its buffers.
const UNTIMED_FRAMES: usize = 25;

pub fn serve(builder: ProfilerBuilder, tree: &[Group], threads: usize) {
    let ours = Ours::new(builder);
    let parts: Vec<_> = tree.chunks(tree.len() / threads).collect();
    // So that the window is full from the first round on.
    per_section(&ours, &parts, 100);
    play_on_any_core(|frames| per_section(&ours, &parts, frames));
    ours.assert_nothing_was_lost();
}

/// The time a section took, summed over the threads, when each records one of `parts`. The time that
/// they spend waiting for each other is left out.
fn per_section(ours: &Ours, parts: &[&[Group]], frames: usize) -> f64 {
    // They spin, because a sleeping thread would wake too late to record alongside the other.
    let arrivals = AtomicUsize::new(0);
    let meet = |meeting: usize| {
        arrivals.fetch_add(1, SeqCst);
        while arrivals.load(SeqCst) < meeting * parts.len() {
            std::hint::spin_loop();
        }
    };
    let frame_start = Mutex::new(clock());
    let timestamps_in_a_part = 20 * parts[0].len();
    let run = |mut ours: Ours, index: usize| {
        ours.cmd = command_buffer(index as u64);
        let mut frame = |frame: usize| {
            let mut time = 0.0;
            if index == 0 {
                time += nanos(&mut || ours.begin_frame());
                *frame_start.lock().expect("nobody panics") = clock();
            }
            meet(2 * frame + 1);
            // The buffers run one after the other.
            let (start, step) = *frame_start.lock().expect("nobody panics");
            let skip = |parts: usize| {
                set_clock(start + step * (parts * timestamps_in_a_part) as u64, step);
            };
            skip(index);
            time += nanos(&mut || parts[index].record(&mut ours));
            skip(parts.len());
            meet(2 * frame + 2);
            if index == 0 {
                time += nanos(&mut || ours.profiler.end_frame());
            }
            time
        };
        (0..UNTIMED_FRAMES).for_each(|number| _ = frame(number));
        (UNTIMED_FRAMES..UNTIMED_FRAMES + frames)
            .map(frame)
            .sum::<f64>()
    };
    let total: f64 = std::thread::scope(|scope| {
        let spawn = |index: usize| {
            let ours = ours.clone();
            scope.spawn(move || run(ours, index))
        };
        let workers: Vec<_> = (1..parts.len()).map(spawn).collect();
        let own = run(ours.clone(), 0);
        own + workers
            .into_iter()
            .map(|worker| worker.join().expect("it does not panic"))
            .sum::<f64>()
    });
    let sections: usize = parts.iter().map(|part| 10 * part.len()).sum();
    total / (frames * sections) as f64
}
