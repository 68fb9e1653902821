//! Commands that are newer than our tables.
//!
//! Their arguments are unknown but for the first, the command buffer. So the program gets a relay,
//! which saves the registers, tells the buffer's capture, and jumps to the real command. Looking
//! one up costs nothing until it is called.

use std::ffi::c_void;

use ash::vk;
use ash_profiler_core::model::LossCause;

use super::follow::follow;
use crate::capture::Capture;
use crate::device::{DEVICES, Device, UnknownCommand};

/// Vulkan names its commands by verbs, and has kept to these meanings.
const STATE_VERBS: &[&str] = &["Bind", "Insert", "Push", "Reset", "Set"];
const ACTION_VERBS: &[&str] = &[
    "Blit",
    "Build",
    "Clear",
    "Convert",
    "Copy",
    "Decompress",
    "Dispatch",
    "Draw",
    "Fill",
    "Launch",
    "Resolve",
    "Trace",
    "Update",
];

/// What the program gets for a function that no table has, and that is `below` under us.
pub fn look_up(device: &Device, name: &str, below: unsafe extern "system" fn()) -> *const c_void {
    if !name.starts_with("vkCmd") || has_verb(name, STATE_VERBS) {
        return below as _;
    }
    for (command, &relay) in device.unknown_commands.iter().zip(RELAYS) {
        let new = || UnknownCommand {
            name: name.into(),
            is_action: has_verb(name, ACTION_VERBS),
            below,
        };
        if *command.get_or_init(new).name == *name {
            return relay as _;
        }
    }
    // With no relay for it, we will never know whether it is used.
    device.worker.losses().count(LossCause::UnknownCommand);
    below as _
}

fn has_verb(name: &str, verbs: &[&str]) -> bool {
    (name.strip_prefix("vkCmd")).is_some_and(|rest| verbs.iter().any(|it| rest.starts_with(it)))
}

/// Tells the capture of a command, and gives the function that the relay goes on to.
///
/// # Safety
/// The program is recording into `cmd` the unknown command that has this number on its device.
#[cfg_attr(
    not(any(target_arch = "x86_64", target_arch = "aarch64")),
    expect(dead_code, reason = "only relays call it")
)]
unsafe extern "system" fn before(
    cmd: vk::CommandBuffer,
    number: usize,
) -> unsafe extern "system" fn() {
    extern "system" fn nothing() {}
    // SAFETY: the buffer is live.
    let device = unsafe { DEVICES.get(cmd) };
    let Some(command) = (device.as_ref()).and_then(|it| it.unknown_commands.get(number)?.get())
    else {
        return nothing;
    };
    let tell = |it: &mut Capture, _: &Device| it.unknown_command(&command.name, command.is_action);
    // SAFETY: the program is recording into the buffer.
    unsafe { follow(cmd, tell, |_| {}, |_| {}) };
    command.below
}

/// It saves what System V or Windows may pass an argument in, and leaves the stack as it was.
///
/// # Safety
/// The call is a valid one of the unknown command that has this number on its buffer's device.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
unsafe extern "system" fn relay<const NUMBER: usize>() {
    std::arch::naked_asm!(
        ".irp saved, rdi, rsi, rdx, rcx, r8, r9", r"push \saved", ".endr",
        // Windows lends the callee 32 bytes, and 8 more align the stack.
        "sub rsp, 168",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7", r"movups [rsp + 32 + 16 * \n], xmm\n", ".endr",
        // The second argument of either convention.
        "mov esi, {number}",
        "mov edx, esi",
        "call {before}",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7", r"movups xmm\n, [rsp + 32 + 16 * \n]", ".endr",
        "add rsp, 168",
        ".irp saved, r9, r8, rcx, rdx, rsi, rdi", r"pop \saved", ".endr",
        "jmp rax",
        number = const NUMBER,
        before = sym before,
    )
}

/// It saves the registers that may pass an argument, and leaves the stack as it was.
///
/// # Safety
/// The call is a valid one of the unknown command that has this number on its buffer's device.
#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "system" fn relay<const NUMBER: usize>() {
    std::arch::naked_asm!(
        "sub sp, sp, #208",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        r"str q\n, [sp, #16 * \n]", r"str x\n, [sp, #128 + 8 * \n]",
        ".endr",
        "str x30, [sp, #192]",
        "mov x1, #{number}",
        "bl {before}",
        "mov x16, x0",
        "ldr x30, [sp, #192]",
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7",
        r"ldr q\n, [sp, #16 * \n]", r"ldr x\n, [sp, #128 + 8 * \n]",
        ".endr",
        "add sp, sp, #208",
        "br x16",
        number = const NUMBER,
        before = sym before,
    )
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
const RELAYS: &[unsafe extern "system" fn(); crate::device::UNKNOWN_COMMANDS] = {
    macro_rules! eight_from {
        ($($first:literal)*) => {
            &[$(
                relay::<$first>, relay::<{ $first + 1 }>, relay::<{ $first + 2 }>,
                relay::<{ $first + 3 }>, relay::<{ $first + 4 }>, relay::<{ $first + 5 }>,
                relay::<{ $first + 6 }>, relay::<{ $first + 7 }>,
            )*]
        };
    }
    eight_from!(0 8 16 24 32 40 48 56)
};

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
const RELAYS: &[unsafe extern "system" fn()] = &[];
