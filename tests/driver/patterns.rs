//! The ways in which renderers record and submit.

use std::thread;

use ash::vk;
use ash_profiler::LossCause;

use crate::support::{
    EmptyPass, FRAMES, assert_whole, gpu_samples, gpu_stats, losses, record_frame, run_frames,
};
use crate::validated::{BOTH_RESET_MODES, Setup, profiled};
use crate::vulkan::{Commands, Workload};

#[test]
fn workers_record_secondaries_for_a_pass_that_a_section_surrounds() {
    for setup in BOTH_RESET_MODES {
        let report = profiled(setup, |gpu, profiler| {
            let pass = EmptyPass::new(gpu, 1);
            let mut secondaries: Vec<_> = (0..FRAMES)
                .map(|_| [(); 4].map(|()| Commands::secondary(gpu).unwrap()))
                .collect();
            run_frames(gpu, profiler, FRAMES, |cmd, frame| {
                // SAFETY: `cmd` is recording until after the guard drops, outside the pass.
                let section = unsafe { profiler.section(cmd, "pass") };
                let options = profiler.options().parent(section.id());
                let record = |commands: &mut Commands| {
                    let cmd = commands.begin_in(pass.inheritance()).unwrap();
                    // SAFETY: `cmd` is recording.
                    unsafe { options.scope(cmd, "batch", || profiler.section(cmd, "draw").end()) };
                    commands.end().unwrap();
                };
                thread::scope(|scope| {
                    for commands in &mut secondaries[frame] {
                        scope.spawn(|| record(commands));
                    }
                });
                let recorded = secondaries[frame].each_ref().map(|commands| commands.cmd);
                // SAFETY: `cmd` is recording, and the secondaries were made for this pass.
                unsafe {
                    pass.record(cmd, vk::SubpassContents::SECONDARY_COMMAND_BUFFERS, || {
                        gpu.device.cmd_execute_commands(cmd, &recorded);
                    });
                }
            });
        });
        assert_whole(&report, &["pass", "pass/batch", "pass/batch/draw"], FRAMES);
        assert_eq!(
            report.section(&["pass", "batch", "draw"]).unwrap().calls,
            4.0
        );
    }
}

#[test]
fn threads_record_primaries_that_are_submitted_one_by_one() {
    for setup in BOTH_RESET_MODES {
        let report = profiled(setup, |gpu, profiler| {
            let mut first = Commands::new(gpu).unwrap();
            let mut others = [(); 3].map(|()| Commands::new(gpu).unwrap());
            let record = |commands: &mut Commands| {
                let cmd = commands.begin().unwrap();
                // SAFETY: `cmd` is recording.
                (0..5).for_each(|_| unsafe { profiler.section(cmd, "task").end() });
                commands.end().unwrap();
            };
            for _ in 0..FRAMES {
                record_frame(&mut first, profiler, |_| {
                    thread::scope(|scope| {
                        for commands in &mut others {
                            scope.spawn(|| record(commands));
                        }
                    });
                });
                first.submit().unwrap();
                others
                    .iter_mut()
                    .for_each(|commands| commands.submit().unwrap());
            }
        });
        assert_whole(&report, &["task"], FRAMES);
        assert_eq!(report.section(&["task"]).unwrap().calls, 15.0);
    }
}

#[test]
fn a_section_begins_in_one_buffer_and_ends_in_another() {
    for setup in BOTH_RESET_MODES {
        let report = profiled(setup, |gpu, profiler| {
            let work = Workload::new(gpu, profiler).unwrap();
            let [mut first, mut second] = [(); 2].map(|()| Commands::new(gpu).unwrap());
            for _ in 0..FRAMES {
                let b = second.begin().unwrap();
                // SAFETY: both buffers are recording until after the guard drops, and are
                // submitted in order.
                record_frame(&mut first, profiler, |a| unsafe {
                    let mut both = profiler.section(a, "both");
                    profiler.scope(a, "in a", || work.record(a, 1));
                    both.continue_in(b);
                    profiler.scope(b, "in b", || work.record(b, 1));
                });
                second.end().unwrap();
                first.submit().unwrap();
                second.submit().unwrap();
            }
        });
        assert_whole(&report, &["both", "both/in a", "both/in b"], FRAMES);
        let [a, b] = ["in a", "in b"].map(|name| gpu_stats(&report, &["both", name]).last);
        assert!(a + b <= gpu_stats(&report, &["both"]).last, "{report}");
    }
}

#[test]
fn one_thread_interleaves_two_buffers() {
    for setup in BOTH_RESET_MODES {
        let report = profiled(setup, |gpu, profiler| {
            let [mut first, mut second] = [(); 2].map(|()| Commands::new(gpu).unwrap());
            for _ in 0..FRAMES {
                let b = second.begin().unwrap();
                // SAFETY: both buffers are recording until after the guards drop.
                record_frame(&mut first, profiler, |a| unsafe {
                    let in_a = profiler.section(a, "a");
                    let _in_b = profiler.section(b, "b");
                    profiler.section(a, "child of a").end();
                    in_a.end();
                    profiler.section(b, "child of b").end();
                });
                second.end().unwrap();
                first.submit().unwrap();
                second.submit().unwrap();
            }
        });
        assert_whole(&report, &["a", "a/child of a", "b", "b/child of b"], FRAMES);
    }
}

#[test]
fn sections_in_a_multiview_pass_get_a_query_for_each_view() {
    for setup in [Setup::RecordedReset, Setup::HostReset] {
        let report = profiled(setup, |gpu, profiler| {
            let pass = EmptyPass::new(gpu, 2);
            // SAFETY: `cmd` is recording, and the section in the pass states its view count.
            run_frames(gpu, profiler, FRAMES, |cmd, _| unsafe {
                pass.record(cmd, vk::SubpassContents::INLINE, || {
                    let _eyes = profiler.options().view_count(2).section(cmd, "eyes");
                    profiler.section(cmd, "hands").end();
                });
                profiler.section(cmd, "mirror").end();
            });
        });
        assert_whole(&report, &["eyes", "eyes/hands", "mirror"], FRAMES);
    }
}

#[test]
fn prerecorded_buffers_give_one_sample_a_submit_and_can_be_recorded_again() {
    for setup in BOTH_RESET_MODES {
        let report = profiled(setup, |gpu, profiler| {
            let work = Workload::new(gpu, profiler).unwrap();
            let mut buffers = [(); 2].map(|()| Commands::new(gpu).unwrap());
            for _ in 0..2 {
                let handles = buffers.each_mut().map(|commands| {
                    let cmd = commands.begin().unwrap();
                    // SAFETY: `cmd` is recording until after the guard drops.
                    let handle = unsafe {
                        let (_root, handle) = profiler.prerecorded(cmd, "replayed");
                        profiler.scope(cmd, "work", || work.record(cmd, 1));
                        handle
                    };
                    commands.end().unwrap();
                    handle
                });
                for frame in 0..50 {
                    buffers[frame % 2].wait().unwrap();
                    // SAFETY: the buffer's previous submit has completed.
                    unsafe { handles[frame % 2].before_submit() };
                    buffers[frame % 2].submit().unwrap();
                    profiler.end_frame();
                }
                gpu.wait_idle().unwrap();
            }
        });
        assert_whole(&report, &["replayed", "replayed/work"], 100);
    }
}

#[test]
fn a_loader_threads_single_shots_are_submitted_much_later_or_never() {
    for setup in BOTH_RESET_MODES {
        let report = profiled(setup, |gpu, profiler| {
            let load = |name| {
                let mut commands = Commands::new(gpu).unwrap();
                let cmd = commands.begin().unwrap();
                // SAFETY: `cmd` is recording until after the guard drops.
                let id = unsafe { profiler.single_shot(cmd, name) }.id();
                commands.end().unwrap();
                (commands, id)
            };
            let [(mut late, _), (_never, _), (thrown_away, id)] = thread::scope(|scope| {
                scope
                    .spawn(|| ["late", "never", "thrown away"].map(load))
                    .join()
            })
            .unwrap();
            drop(thrown_away);
            // SAFETY: its buffer is gone.
            unsafe { profiler.discard_single_shot(id) };
            // SAFETY: `cmd` is recording.
            run_frames(gpu, profiler, FRAMES, |cmd, _| unsafe {
                profiler.section(cmd, "frame").end()
            });
            late.submit().unwrap();
        });
        let mut timed = gpu_samples(&report.single_shots);
        timed.retain(|&(_, samples)| samples > 0);
        assert_eq!(timed, [("late".into(), 1)]);
        assert_eq!(gpu_stats(&report, &["frame"]).samples, FRAMES);
    }
}

#[test]
fn a_frame_that_is_thrown_away_is_one_loss_and_the_rest_arrive() {
    for setup in BOTH_RESET_MODES {
        // The first has new pools, and the second has pools that still hold older results.
        for thrown_away in [0, 12] {
            let report = profiled(setup, |gpu, profiler| {
                let mut commands = Commands::new(gpu).unwrap();
                for frame in 0..2 * FRAMES {
                    // SAFETY: `cmd` is recording.
                    record_frame(&mut commands, profiler, |cmd| unsafe {
                        profiler.section(cmd, "pass").end()
                    });
                    if frame != thrown_away {
                        commands.submit().unwrap();
                    }
                }
            });
            assert_eq!(gpu_stats(&report, &["pass"]).samples, 2 * FRAMES - 1);
            assert_eq!(losses(&report), [(LossCause::NeverRan, 1)]);
        }
    }
}

#[test]
fn two_profilers_share_a_command_buffer() {
    for setup in BOTH_RESET_MODES {
        let report = profiled(setup, |gpu, first| {
            // SAFETY: the builder's flags are the device's own, and the device outlives `destroy`.
            let second = unsafe { gpu.profiler_builder().build() }.unwrap();
            // SAFETY: `cmd` is recording.
            run_frames(gpu, first, FRAMES, |cmd, _| unsafe {
                second.begin_frame(cmd);
                first.scope(cmd, "first", || second.section(cmd, "second").end());
                second.end_frame();
            });
            second.flush();
            assert_whole(&second.report(), &["second"], FRAMES);
            // SAFETY: `run_frames` has waited for its buffers.
            unsafe { second.destroy() };
        });
        assert_whole(&report, &["first"], FRAMES);
    }
}
