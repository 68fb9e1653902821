//! A dispatch that can run its kernel's twin, from recording it to reading its counts.
//!
//! In a buffer that may run again, it becomes two indirect dispatches, of the twin and of the kernel.
//! Each submit gives the groups to one of them, and none to the other.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash::vk;
use ash_profiler_core::activity::{Step, Writer};
use ash_profiler_core::model::product;

use super::arena::Piece;
use super::schedule::is_due;
use super::twin::Twin;
use crate::submit::Readback;

const COUNTER: usize = size_of::<u64>();
const COMMAND: usize = size_of::<vk::DispatchIndirectCommand>();

pub struct Site {
    twin: Arc<Twin>,
    shape: u64,
    groups: Option<[u32; 3]>,
    /// Whether each submit chooses, or it always runs the twin.
    has_choice: bool,
    /// The counters, and then the groups of the twin and of the kernel.
    piece: Piece,
    /// How often it has been submitted while counts were wanted.
    runs: AtomicU64,
}

/// A site in one submit.
pub struct SiteRun {
    site: Arc<Site>,
    runs_twin: bool,
    /// Where its counters arrive.
    pub readback: Option<Readback>,
}

impl Site {
    pub(super) fn new(
        twin: Arc<Twin>,
        shape: u64,
        groups: Option<[u32; 3]>,
        has_choice: bool,
    ) -> Option<Self> {
        let bytes = COUNTER * twin.plan.counters() + 2 * COMMAND;
        let Some(piece) = twin.mailbox.arena.lend(bytes) else {
            twin.schedule.start_again(shape);
            return None;
        };
        Some(Self {
            twin,
            shape,
            groups,
            has_choice,
            piece,
            runs: 0.into(),
        })
    }

    fn counter_bytes(&self) -> u64 {
        (COUNTER * self.twin.plan.counters()) as u64
    }

    fn commands(&self) -> u64 {
        self.piece.bytes.start + self.counter_bytes()
    }

    /// Tells the twin where this site's counters are.
    ///
    /// # Safety
    /// `cmd` is recording for a queue that can compute, outside a render pass.
    pub(super) unsafe fn prepare(&self, device: &ash::Device, cmd: vk::CommandBuffer) {
        let (Piece { arena, bytes }, word) = (&self.twin.mailbox, self.piece.first_word());
        // SAFETY: the mailbox is a word of our buffer.
        unsafe {
            let post = || device.cmd_fill_buffer(cmd, arena.buffer, bytes.start, 4, word);
            arena.transfer(device, cmd, post);
        }
    }

    /// Records it, and leaves the kernel bound.
    ///
    /// # Safety
    /// `down` records the program's dispatch into `cmd`, for which this was made.
    pub unsafe fn dispatch(
        &self,
        device: &ash::Device,
        cmd: vk::CommandBuffer,
        down: impl FnOnce(),
    ) {
        let (buffer, commands) = (self.piece.arena.buffer, self.commands());
        // SAFETY: the twin has the kernel's layout, and each submit writes the two commands first.
        unsafe {
            self.twin.own.bind(device, cmd);
            match self.has_choice {
                true => device.cmd_dispatch_indirect(cmd, buffer, commands),
                false => down(),
            }
            self.twin.original.bind(device, cmd);
            if self.has_choice {
                device.cmd_dispatch_indirect(cmd, buffer, commands + COMMAND as u64);
            }
        }
    }

    /// Chooses what it does in a submit.
    pub fn run(self: &Arc<Self>, counts_are_wanted: bool) -> SiteRun {
        let is_due = counts_are_wanted && is_due(self.runs.fetch_add(1, Relaxed));
        SiteRun {
            site: self.clone(),
            runs_twin: is_due || !self.has_choice,
            readback: None,
        }
    }
}

impl Drop for Site {
    fn drop(&mut self) {
        if *self.runs.get_mut() == 0 {
            self.twin.schedule.start_again(self.shape);
        }
    }
}

impl SiteRun {
    /// How many words it needs read back.
    pub fn counters(&self) -> Option<usize> {
        self.runs_twin.then(|| self.site.twin.plan.counters())
    }

    /// Clears the sites' counters, and gives them their groups.
    ///
    /// # Safety
    /// `cmd` is recording, and runs before the sites on their queue.
    pub unsafe fn reset_all(all: &[Self], device: &ash::Device, cmd: vk::CommandBuffer) {
        let Some(arena) = all.first().map(|it| &it.site.piece.arena) else {
            return;
        };
        let reset = |Self {
                         site, runs_twin, ..
                     }: &Self| {
            let mut commands = [site.groups.unwrap_or_default(), [0; 3]];
            commands.rotate_left((!runs_twin).into());
            let commands = commands.map(|groups| groups.map(u32::to_ne_bytes));
            let start = site.piece.bytes.start;
            // SAFETY: both ranges lie in the site's piece.
            unsafe {
                device.cmd_fill_buffer(cmd, arena.buffer, start, site.counter_bytes(), 0);
                let bytes = commands.as_flattened().as_flattened();
                device.cmd_update_buffer(cmd, arena.buffer, site.commands(), bytes);
            }
        };
        // SAFETY: the queue can compute, as it runs the sites.
        unsafe { arena.transfer(device, cmd, || all.iter().for_each(reset)) };
    }

    /// Copies the counters of those that have a read-back.
    ///
    /// # Safety
    /// `cmd` is recording, and runs after the sites on their queue.
    pub unsafe fn copy_all(all: &[Self], device: &ash::Device, cmd: vk::CommandBuffer) {
        let counted = (all.iter()).filter_map(|it| Some((&it.site, it.readback.as_ref()?)));
        let Some(arena) = counted.clone().next().map(|it| &it.0.piece.arena) else {
            return;
        };
        let copy = |(site, to): (&Arc<Site>, &Readback)| {
            let region = vk::BufferCopy::default()
                .src_offset(site.piece.bytes.start)
                .dst_offset(to.offset() + COUNTER as u64)
                .size(site.counter_bytes());
            // SAFETY: the read-back has a word for each counter, after its marker.
            unsafe { device.cmd_copy_buffer(cmd, arena.buffer, to.buffer(), &[region]) };
        };
        // SAFETY: the queue can compute, as it runs the sites.
        unsafe { arena.transfer(device, cmd, || counted.for_each(copy)) };
    }

    pub fn write_step(&self, writer: &mut Writer) {
        if self.runs_twin {
            let schedule = &self.site.twin.schedule;
            schedule.write_kernel_once(writer);
            writer.step(&Step::Twin {
                kernel: schedule.key,
                counts: 1 + schedule.blocks as u32,
            });
        }
    }

    /// Adds the counts that its step announced.
    pub fn add_counts(&self, out: &mut Vec<u64>) {
        if self.runs_twin {
            let (blocks, length) = (
                self.blocks(),
                out.len() + 1 + self.site.twin.schedule.blocks,
            );
            out.push(blocks.is_some().into());
            out.extend(blocks.into_iter().flatten());
            out.resize(length, 0);
        }
    }

    fn blocks(&self) -> Option<Vec<u64>> {
        let counters = self.readback.as_ref()?.words()?.iter();
        let (groups, blocks) = (self.site.twin.plan).solve(counters.map(|it| it.load(Relaxed)))?;
        // Two queues that run one twin at the same time share its mailbox.
        let expected = self.site.groups.and_then(product);
        expected.is_none_or(|it| it == groups).then_some(blocks)
    }
}
