//! Uses in which each of many things could cost more, the more there are.

use ash_profiler::ProfilerBuilder;
use testkit::simulated::cheap::command_buffer;

use crate::pipe::play;
use crate::support::ours::Ours;
use crate::support::race::nanos;

/// One thread has a section open in each buffer, and ends the oldest first.
pub fn open_buffers(builder: ProfilerBuilder, buffers: usize) {
    let mut ours = Ours::new(builder);
    let mut open = Vec::with_capacity(buffers);
    let mut frame = || {
        ours.begin_frame();
        for cmd in (0..buffers as u64).map(command_buffer) {
            // SAFETY: the cheap device takes any call that it has.
            open.push(unsafe { ours.profiler.section(cmd, "pass") });
        }
        open.clear();
        ours.profiler.end_frame();
    };
    (0..8).for_each(|_| frame());
    play(|_| nanos(&mut frame) / buffers as f64);
    ours.assert_nothing_was_lost();
}

/// Each buffer is submitted in each frame.
pub fn prerecorded(builder: ProfilerBuilder, buffers: usize) {
    let mut ours = Ours::new(builder.max_pending_single_shots(buffers));
    // SAFETY: the cheap device takes any call that it has.
    let record = |cmd| unsafe { ours.profiler.prerecorded(cmd, "pass") }.1;
    let handles: Vec<_> = (0..buffers as u64)
        .map(command_buffer)
        .map(record)
        .collect();
    let mut frame = || {
        ours.begin_frame();
        // SAFETY: on the cheap device, no earlier submit is ever pending.
        handles.iter().for_each(|it| unsafe { it.before_submit() });
        ours.profiler.end_frame();
    };
    (0..8).for_each(|_| frame());
    play(|_| nanos(&mut frame) / buffers as f64);
    ours.assert_nothing_was_lost();
}

/// Each thread records one section and exits, and no frame ever ends.
pub fn short_threads(builder: ProfilerBuilder, threads: usize) {
    play(|_| {
        let profiler = Ours::new(builder.clone()).profiler;
        let section = || nanos(&mut || profiler.cpu_section("job").end());
        let on_a_thread = |_| std::thread::scope(|scope| scope.spawn(section).join());
        let times = (0..threads).map(on_a_thread);
        times.map(|it| it.expect("it does not panic")).sum::<f64>() / threads as f64
    });
}
