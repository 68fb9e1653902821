//! Frames recorded by several threads at once.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::support::null_device::{command_buffer, set_clock};
use crate::support::ours::Ours;
use crate::support::race::nanos;
use crate::support::workload::{Group, Timer};

const FRAMES: usize = 100;

/// The time a section took, summed over the threads, when each records one of `parts`. The time that
/// they spend waiting for each other is left out.
pub fn per_section(ours: &mut Ours, parts: &[&[Group]]) -> f64 {
    // They spin, because a sleeping thread would wake too late to record alongside the other.
    let arrivals = AtomicUsize::new(0);
    let meet = |meeting: usize| {
        arrivals.fetch_add(1, SeqCst);
        while arrivals.load(SeqCst) < meeting * parts.len() {
            std::hint::spin_loop();
        }
    };
    let run = |mut ours: Ours, index: usize| {
        ours.cmd = command_buffer(index as u64);
        let mut frame = |frame: usize| {
            let mut time = 0.0;
            if index == 0 {
                time += nanos(|| ours.begin_frame());
            }
            meet(2 * frame + 1);
            // The buffers run one after the other.
            set_clock((index as u64) << 24, 500);
            time += nanos(|| ours.record(parts[index]));
            meet(2 * frame + 2);
            if index == 0 {
                time += nanos(|| ours.profiler.end_frame());
            }
            time
        };
        // A new thread's first frames grow its buffers.
        (0..FRAMES / 4).for_each(|number| _ = frame(number));
        (FRAMES / 4..FRAMES / 4 + FRAMES).map(frame).sum::<f64>()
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
    total / (FRAMES * sections) as f64
}
