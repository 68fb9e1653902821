//! The commands that give the GPU work: dispatches, draws, copies and barriers.

use ash::vk::{self, PipelineBindPoint as Point};

use super::follow::follow;
use crate::device::Device;
use crate::record::Recorder;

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
    fn begin(self, recorder: &mut Recorder, device: &Device) {
        if matches!(self, Self::MeshDraw | Self::Generated) {
            // Vertex invocations may not be counted around a mesh draw.
            recorder.abandon_counting();
        }
        let name = match self {
            Self::Barrier => return recorder.barrier(),
            Self::MemoryBarrier => return recorder.memory_barrier(),
            Self::ForbidsQueries => return recorder.close_subpass_to_queries(),
            _ if !recorder.times_commands() => return,
            Self::Dispatch => recorder.names.program(Point::COMPUTE, &device.objects),
            Self::TraceRays => recorder
                .names
                .program(Point::RAY_TRACING_KHR, &device.objects),
            Self::Draw | Self::MeshDraw => recorder.names.program(Point::GRAPHICS, &device.objects),
            Self::Generated => recorder.names.fixed("execute generated commands"),
            Self::InPass(name) | Self::Other(name) => recorder.names.fixed(name),
        };
        recorder.begin_command(name, matches!(self, Self::Dispatch | Self::Generated));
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
            Recorder::end_command,
        )
    }
}
