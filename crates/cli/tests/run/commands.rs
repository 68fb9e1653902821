//! Commands that are newer than ash, and those that are newer than the layer.

use std::ffi::{CStr, CString};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ash::vk::{self, CommandBuffer as Cmd};
use ash_profiler::LossCause;

use crate::fake::{self, DRIVER, Fake, UNKNOWN_COMMAND};
use crate::support::{assert_tree, losses, outline, program, times};

type Work = extern "system" fn(Cmd, &u32);

extern "system" fn work(cmd: Cmd, nanos: &u32) {
    // SAFETY: that is the command's type.
    let launch: extern "system" fn(Cmd, u32) = unsafe { fake::below(UNKNOWN_COMMAND) };
    launch(cmd, *nanos);
}

extern "system" fn nothing() {}

#[test]
fn actions_that_ash_lacks_are_timed_and_state_goes_straight_down() {
    let report = program(|| {
        let actions = [
            c"vkCmdDispatchIndirect2KHR",
            c"vkCmdCopyMemoryKHR",
            c"vkCmdCopyMemoryIndirectKHR",
            c"vkCmdCopyTensorARM",
        ];
        let state = c"vkCmdBeginTransformFeedback2EXT";
        let names = actions.into_iter().chain([state]);
        let gpu = Fake::adding(names.map(|name| (name, work as _)));
        assert_eq!(gpu.look_up(state), Some(work as Work as usize));
        gpu.run(|cmd| {
            for (name, nanos) in actions.into_iter().zip([100, 200, 400, 800]) {
                // SAFETY: that is the command's type.
                (unsafe { gpu.function::<Work>(name) })(cmd, &nanos);
            }
        });
    })
    .report(&[]);
    let lines = ["dispatch", "copy memory x2", "copy tensor"];
    assert_tree(&report, 1, &lines, &[]);
    assert_eq!(times(&report), [100, 600, 800]);
}

#[test]
fn looking_a_command_up_costs_nothing() {
    let report = program(|| {
        let names = [c"vkCmdExecuteGeneratedCommandsEXT", c"vkCmdPonderXYZ"];
        let gpu = Fake::adding(names.map(|name| (name, nothing as _)));
        assert!(names.iter().all(|name| gpu.look_up(name).is_some()));
        gpu.run(|cmd| {
            gpu.label(cmd, c"empty");
            gpu.end_label(cmd);
            gpu.label(cmd, c"full");
            gpu.dispatch(cmd, 100);
            gpu.end_label(cmd);
        });
        assert_eq!(DRIVER.timestamps.load(Relaxed), 2);
    })
    .report(&[]);
    assert_tree(&report, 1, &["empty", "full", "full/dispatch"], &[]);
}

#[test]
fn an_unknown_command_gets_its_arguments_and_may_cost_the_rest_of_its_buffer() {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    /// More of each kind than there are registers for.
    macro_rules! many_arguments {
        ($($name:ident: $type:ty = $value:expr),*) => {{
            extern "system" fn check(_: Cmd, $($name: $type),*) {
                $(assert_eq!($name, $value);)*
                CALLS.fetch_add(1, Relaxed);
            }
            let call = |gpu: &Fake, name, cmd| {
                // SAFETY: that is the command's type.
                let it: extern "system" fn(Cmd, $($type),*) = unsafe { gpu.function(name) };
                it(cmd, $($value),*);
            };
            (check as _, call)
        }};
    }
    let report = program(|| {
        let (check, call) = many_arguments!(
            a: f32 = 0.5, b: u64 = 1 << 40, c: f32 = 1.5, d: u32 = 2, e: f32 = 2.5, f: u32 = 3,
            g: f32 = 3.5, h: u32 = 4, i: f32 = 4.5, j: u32 = 5, k: f32 = 5.5, l: u32 = 6,
            m: f32 = 6.5, n: u32 = 7, o: f32 = 7.5, p: u32 = 8, q: f32 = 8.5
        );
        let name = c"vkCmdBeginRendering9";
        let gpu = Fake::adding([(name, check)]);
        gpu.run(|cmd| {
            gpu.label(cmd, c"before");
            gpu.dispatch(cmd, 100);
            gpu.end_label(cmd);
            call(&gpu, name, cmd);
            gpu.dispatch(cmd, 100);
        });
        assert_eq!(
            [CALLS.load(Relaxed).into(), DRIVER.timestamps.load(Relaxed)],
            [1, 2]
        );
    })
    .report(&[]);
    let lines = [
        "before",
        "before/dispatch",
        "vkCmdBeginRendering9 -",
        "dispatch -",
    ];
    assert_tree(&report, 1, &lines, &[(LossCause::UnknownCommand, 2)]);
}

#[test]
fn a_primary_is_untimed_after_a_secondary_that_may_have_suspended_a_pass() {
    let report = program(|| {
        let names = [c"vkCmdBeginRendering9", c"vkCmdExecuteCommands"];
        let gpu = Fake::adding(names.map(|name| (name, nothing as _)));
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(gpu.pool(fake::Family::Graphics, Default::default()))
            .level(vk::CommandBufferLevel::SECONDARY)
            .command_buffer_count(1);
        let inherited = Default::default();
        let begin = vk::CommandBufferBeginInfo::default().inheritance_info(&inherited);
        // SAFETY: each buffer is recording when it gets a command, and the driver takes any arguments.
        gpu.run(|cmd| unsafe {
            let secondary = gpu.device.allocate_command_buffers(&info).unwrap()[0];
            gpu.device.begin_command_buffer(secondary, &begin).unwrap();
            gpu.function::<Work>(names[0])(secondary, &0);
            gpu.device.end_command_buffer(secondary).unwrap();
            gpu.device.cmd_execute_commands(cmd, &[secondary]);
            gpu.dispatch(cmd, 100);
        });
    })
    .report(&[]);
    let lines = ["vkCmdBeginRendering9 -", "dispatch -"];
    assert_tree(&report, 1, &lines, &[(LossCause::UnknownCommand, 2)]);
}

#[test]
fn more_unknown_commands_than_can_be_followed_are_a_loss() {
    let report = program(|| {
        let name = |number| CString::new(format!("vkCmdCopy{number}XYZ")).unwrap();
        let names = Vec::from_iter((0..65).map(|it| -> &CStr { Box::leak(name(it).into()) }));
        let gpu = Fake::adding(names.iter().map(|&name| (name, work as _)));
        // SAFETY: that is their type.
        let all = Vec::from_iter(names.iter().map(|it| unsafe { gpu.function::<Work>(it) }));
        gpu.run(|cmd| all[63..].iter().for_each(|copy| copy(cmd, &100)));
    })
    .report(&[]);
    assert_eq!(outline(&report.sections), ["vkCmdCopy63XYZ"]);
    assert_eq!(losses(&report), [(LossCause::UnknownCommand, 1)]);
}

#[test]
fn no_timestamp_is_written_while_tiles_run_one_by_one() {
    let report = program(|| {
        let name = c"vkCmdBeginPerTileExecutionQCOM";
        let gpu = Fake::adding([(name, nothing as _)]);
        // SAFETY: that is the command's type, and the buffer is recording.
        gpu.run(|cmd| unsafe {
            gpu.device.cmd_begin_rendering(cmd, &Default::default());
            gpu.function::<Work>(name)(cmd, &0);
            gpu.device.cmd_draw(cmd, 10, 1, 0, 0);
            gpu.device.cmd_end_rendering(cmd);
        });
        assert_eq!(DRIVER.timestamps.load(Relaxed), 2);
    })
    .report(&["--draws"]);
    let lost = [(LossCause::NoPlaceForTimestamp, 1)];
    assert_tree(&report, 1, &["pass 0x0", "pass 0x0/draw -"], &lost);
}

#[test]
fn the_newer_waits_are_waits() {
    type Wait = extern "system" fn(vk::Device, u64, usize) -> vk::Result;
    extern "system" fn time_out(_: vk::Device, _: u64, _: usize) -> vk::Result {
        std::thread::sleep(std::time::Duration::from_millis(1));
        vk::Result::TIMEOUT
    }
    let report = program(|| {
        let names = [c"vkWaitForPresent2KHR", c"vkLatencySleepNV"];
        let gpu = Fake::adding(names.map(|name| (name, time_out as _)));
        for _ in 0..5 {
            gpu.run(|cmd| gpu.dispatch(cmd, 100));
            for name in names {
                // SAFETY: that is their type.
                let wait = unsafe { gpu.function::<Wait>(name) };
                assert_eq!(wait(gpu.device.handle(), 0, 0), vk::Result::TIMEOUT);
            }
            gpu.present(gpu.queue(fake::Family::Graphics, 0));
        }
    })
    .report(&[]);
    for name in ["wait for present", "wait for low latency"] {
        assert!(report.section(&[name]).is_some(), "{report}");
    }
}
