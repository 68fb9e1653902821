//! The profiler never waits for the GPU.

use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use ash::{Device, vk};

use crate::support::{FRAMES, assert_whole, record_frame, run_frames};
use crate::validated::{Setup, profiled};
use crate::vulkan::Commands;

/// Only a recording that is stuck takes this long.
const PATIENCE: Duration = Duration::from_secs(60);

#[test]
#[ignore = "needs SwiftShader: lavapipe waits for its whole queue in every read of a query"]
fn on_swiftshader_frames_go_on_while_the_queue_waits_for_a_semaphore() {
    for setup in [Setup::RecordedReset, Setup::HostReset] {
        let report = profiled(setup, |gpu, profiler| {
            assert!(gpu.name().contains("SwiftShader"), "this is {}", gpu.name());
            // SAFETY: `cmd` is recording.
            let record = |cmd| unsafe { profiler.section(cmd, "pass").end() };
            // These leave old results in the pools that the held frames will use.
            run_frames(gpu, profiler, FRAMES, |cmd, _| record(cmd));
            profiler.flush();

            let mut timeline =
                vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            let info = vk::SemaphoreCreateInfo::default().push_next(&mut timeline);
            // SAFETY: the info is valid, and `held` drops first, which waits for the queue.
            let gate = unsafe {
                gpu.own(
                    gpu.device.create_semaphore(&info, None).unwrap(),
                    Device::destroy_semaphore,
                )
            };
            let mut held: Vec<_> = (0..FRAMES).map(|_| Commands::new(gpu).unwrap()).collect();

            let (done, recorded) = mpsc::channel();
            let frames_while_held = thread::scope(|scope| {
                scope.spawn(|| {
                    let gates = [*gate];
                    for commands in &mut held {
                        record_frame(commands, profiler, record);
                        let mut values =
                            vk::TimelineSemaphoreSubmitInfo::default().wait_semaphore_values(&[1]);
                        let wait = vk::SubmitInfo::default()
                            .wait_semaphores(&gates)
                            .wait_dst_stage_mask(&[vk::PipelineStageFlags::ALL_COMMANDS])
                            .push_next(&mut values);
                        commands.submit_with(wait).unwrap();
                    }
                    profiler.flush();
                    done.send(profiler.report().frames).unwrap();
                });
                let frames = recorded.recv_timeout(PATIENCE);
                let signal = vk::SemaphoreSignalInfo::default().semaphore(*gate).value(1);
                // SAFETY: the semaphore's value is 0.
                unsafe { gpu.device.signal_semaphore(&signal) }.unwrap();
                frames
            });
            assert_eq!(frames_while_held, Ok(FRAMES as u64));
        });
        assert_whole(&report, &["pass"], 2 * FRAMES);
    }
}
