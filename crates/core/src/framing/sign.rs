//! What may start or end a frame.

use super::windows::Windows;
use crate::activity::{Contents, Event};

/// All that cutting a run into frames needs to know of an event.
#[derive(Clone, Copy)]
pub enum Sign<'a> {
    Submit {
        contents: &'a Contents,
    },
    /// A wait that saw submitted work end.
    Wait {
        length: u64,
        gpu_had_work: bool,
    },
    /// `name` is the same for labels that differ only in their numbers.
    LabelBegin {
        queue: usize,
        name: u64,
    },
    LabelEnd {
        queue: usize,
    },
    Marker,
    Acquire,
    Present {
        window: u32,
    },
    /// The program is about to submit, but first waits this long for its turn.
    Parked {
        length: u64,
    },
    LeftOut,
}

/// Gives `take` the signs of an event, and keeps `windows` up to date.
pub(super) fn signs_of(event: &Event, windows: &mut Windows, mut take: impl FnMut(Sign<'_>)) {
    match *event {
        Event::Submit(ref submit) => take(Sign::Submit {
            contents: &submit.contents(),
        }),
        Event::Wait(ref wait) if wait.saw_work_end => take(Sign::Wait {
            length: wait.length,
            gpu_had_work: wait.gpu_had_work,
        }),
        Event::LabelBegin {
            queue, ref name, ..
        } => take(Sign::LabelBegin {
            queue,
            name: name.pattern,
        }),
        Event::LabelEnd { queue } => take(Sign::LabelEnd { queue }),
        Event::Marker => take(Sign::Marker),
        Event::Acquire => take(Sign::Acquire),
        Event::Present(ref swapchains) => {
            windows
                .of(swapchains)
                .for_each(|window| take(Sign::Present { window }));
        }
        Event::Parked(length) => take(Sign::Parked { length }),
        Event::LeftOut => take(Sign::LeftOut),
        Event::Swapchain(ref swapchain) => windows.add(swapchain),
        Event::SwapchainDestroyed(id) => windows.remove(id),
        _ => {}
    }
}
