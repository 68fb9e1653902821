//! Which queue families have timestamps, and whether they share a clock.

use std::thread::sleep;

use anyhow::Result;
use ash::vk;
use ash_profiler_core::clock::Ticks;

use super::subject::{HEAVY, Subject};
use crate::doctor::finding::{Finding, Status};
use crate::doctor::vulkan::{Device, Queue, TickReader};

const KINDS: [(vk::QueueFlags, &str); 5] = [
    (vk::QueueFlags::GRAPHICS, "graphics"),
    (vk::QueueFlags::COMPUTE, "compute"),
    (vk::QueueFlags::VIDEO_DECODE_KHR, "video decode"),
    (vk::QueueFlags::VIDEO_ENCODE_KHR, "video encode"),
    (vk::QueueFlags::TRANSFER, "transfer"),
];

pub fn queue_families(subject: &Subject<'_>) -> Result<Finding> {
    let device = &subject.rig.device;
    let (timed, untimed): (Vec<Queue>, Vec<Queue>) =
        device.queues.iter().partition(|it| it.valid_bits > 0);
    let mut apart = Vec::new();
    for &other in timed.iter().skip(1) {
        if !share_a_clock(device, timed[0], other)? {
            apart.push(other.family);
        }
    }

    let families = device.families.iter().zip(0..).map(|(family, index)| {
        let kind = KINDS.iter().find(|it| family.queue_flags.contains(it.0));
        let kind = kind.map_or("other", |&(_, name)| name);
        match family.timestamp_valid_bits {
            0 => format!("{index} ({kind}): no timestamps"),
            bits if apart.contains(&index) => format!("{index} ({kind}): {bits} bits, own clock"),
            bits => format!("{index} ({kind}): {bits} bits"),
        }
    });
    let families = Vec::from_iter(families).join("; ");
    let measured = format!("{families}; a tick is {} ns", device.period);
    let (status, meaning) = match (&apart[..], &untimed[..], timed.len()) {
        ([], [], 1) => (
            Status::Pass,
            "There is one clock, and no other to disagree.",
        ),
        ([], [], _) => (
            Status::Pass,
            "The families that draw, compute or copy can all be timed, and their clocks agree.",
        ),
        ([], ..) => (
            Status::Warn,
            "A family without timestamps has only CPU times, so move work that you time to another.",
        ),
        _ => (
            Status::Warn,
            "The families' clocks disagree, so don't judge from a trace how queues overlap.",
        ),
    };
    Ok(status.finding(measured, meaning))
}

/// A timestamp on `other` must lie between one before it and one after it on `first`. If that still
/// holds a while later, the clocks also run at one speed.
fn share_a_clock(device: &Device<'_>, first: Queue, other: Queue) -> Result<bool> {
    let reader = TickReader::new(device)?;
    let ticks = Ticks::new(first.valid_bits.min(other.valid_bits), device.period);
    let is_in_order = || -> Result<bool> {
        let before = reader.query(first)?;
        let between = reader.query(other)?;
        let after = reader.query(first)?;
        Ok(ticks.between(before, between) >= 0 && ticks.between(between, after) >= 0)
    };
    let at_first = is_in_order()?;
    sleep(HEAVY);
    Ok(at_first && is_in_order()?)
}
