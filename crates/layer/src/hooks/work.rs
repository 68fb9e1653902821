//! The commands that give the GPU work: dispatches, draws, copies and barriers.

use ash::vk::{self, PipelineBindPoint as Point};

use super::follow::follow;
use crate::capture::Capture;
use crate::device::Device;

/// What a command does on the GPU. A text is the name of its row.
#[derive(Clone, Copy)]
pub enum Work {
    Dispatch,
    TraceRays,
    Draw,
    MeshDraw,
    /// Dispatches or draws of any kind, which the GPU has written.
    Generated,
    /// Anything else that happens only inside a render pass.
    InPass(&'static str),
    Other(&'static str),
    /// A wait for an event, or a barrier that may change an image's layout.
    Barrier,
    /// A barrier for memory and buffers, which moves no data.
    MemoryBarrier,
    /// After it, the subpass allows no query.
    ForbidsQueries,
}

impl Work {
    pub const fn is_only_in_passes(self) -> bool {
        matches!(self, Self::Draw | Self::MeshDraw | Self::InPass(_))
    }

    pub fn barrier(images: u32) -> Self {
        match images {
            0 => Self::MemoryBarrier,
            _ => Self::Barrier,
        }
    }

    #[inline]
    fn begin(self, capture: &mut Capture, device: &Device) {
        if matches!(self, Self::MeshDraw | Self::Generated) {
            // Vertex invocations may not be counted around a mesh draw.
            capture.abandon_counting();
        }
        let name = match self {
            Self::Barrier => return capture.barrier(),
            Self::MemoryBarrier => return capture.memory_barrier(),
            Self::ForbidsQueries => return capture.close_subpass_to_queries(),
            _ if !capture.times_commands() => return,
            Self::Dispatch => capture.names.program(Point::COMPUTE, &device.objects),
            Self::TraceRays => capture
                .names
                .program(Point::RAY_TRACING_KHR, &device.objects),
            Self::Draw | Self::MeshDraw => capture.names.program(Point::GRAPHICS, &device.objects),
            Self::Generated => capture.names.fixed("execute generated commands"),
            Self::InPass(name) | Self::Other(name) => capture.names.fixed(name),
        };
        capture.begin_command(name, matches!(self, Self::Dispatch | Self::Generated));
    }
}

/// # Safety
/// The program is recording into `cmd` a command that does this work, which `down` passes on.
#[inline]
pub unsafe fn work(cmd: vk::CommandBuffer, down: impl FnOnce(&Device), work: Work) {
    // SAFETY: the program is recording into the buffer.
    unsafe {
        follow(
            cmd,
            |it, device| work.begin(it, device),
            down,
            Capture::end_command,
        )
    }
}
