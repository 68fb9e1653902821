//! The commands that give the GPU work: dispatches, draws, copies and barriers.

use ash::vk::{self, PipelineBindPoint as Point};

use super::follow::{at_hand, follow};
use crate::capture::{Capture, Fact, Name};
use crate::device::Device;

/// What a command does on the GPU. A text is the name of its row.
#[derive(Clone, Copy)]
pub enum Work {
    /// Its group counts, unless it is indirect.
    Dispatch(Option<[u32; 3]>),
    TraceRays,
    /// How many draws it is, and all their vertices.
    Draw(u32, u64),
    /// How many draws it is, unless the GPU decides.
    IndirectDraw(Option<u32>),
    MeshDraw,
    IndirectMeshDraw,
    /// Dispatches or draws of any kind, which the GPU has written.
    Generated,
    ClearAttachments,
    /// Anything else that happens only inside a render pass.
    InPass(&'static str),
    /// With its bytes, if they are known.
    Transfer(&'static str, Option<u64>),
    /// With the pixels that it writes, likewise.
    Blit(Option<u64>),
    Other(&'static str),
    /// A wait for an event, or a barrier that may change an image's layout.
    Barrier,
    /// A barrier for memory and buffers, which moves no data.
    MemoryBarrier,
    /// After it, the subpass allows no query.
    ForbidsQueries,
}

impl Work {
    pub fn barrier(images: u32) -> Self {
        match images {
            0 => Self::MemoryBarrier,
            _ => Self::Barrier,
        }
    }

    /// `count` gives the vertices of one draw.
    ///
    /// # Safety
    /// There are that many `draws`, `stride` bytes apart.
    pub unsafe fn multi_draw<T>(
        (first, draws, stride): (*const T, u32, u32),
        instances: u32,
        count: fn(T) -> u32,
    ) -> Self {
        // SAFETY: it is one of them.
        let draw = |at| unsafe { first.byte_add(at * stride as usize).read_unaligned() };
        let vertices: u64 = (0..draws as usize)
            .map(|at| u64::from(count(draw(at))))
            .sum();
        Self::Draw(draws, vertices.saturating_mul(instances.into()))
    }

    #[inline(always)]
    pub fn begin(self, capture: &mut Capture, device: &Device) {
        if matches!(
            self,
            Self::MeshDraw | Self::IndirectMeshDraw | Self::Generated
        ) {
            // Vertex invocations may not be counted around a mesh draw.
            capture.abandon_counting();
        }
        self.count(capture);
        let objects = &device.objects;
        let name = match self {
            Self::Barrier => return capture.barrier(),
            Self::MemoryBarrier => return capture.memory_barrier(),
            Self::ForbidsQueries => return capture.close_subpass_to_queries(),
            Self::Draw(..) | Self::IndirectDraw(_) | Self::MeshDraw | Self::IndirectMeshDraw => {
                let program = capture.names.program(Point::GRAPHICS, objects);
                if !device.options.draws {
                    return capture.draw_with(program);
                }
                Name::Subject(program)
            }
            _ if !capture.times_commands() => return,
            Self::Dispatch(_) => Name::Subject(capture.names.program(Point::COMPUTE, objects)),
            Self::TraceRays => {
                Name::Subject(capture.names.program(Point::RAY_TRACING_KHR, objects))
            }
            Self::Generated => capture.names.fixed("execute generated commands"),
            Self::Blit(_) => capture.names.fixed("blit image"),
            Self::ClearAttachments => capture.names.fixed("clear attachments"),
            Self::InPass(name) | Self::Transfer(name, _) | Self::Other(name) => {
                capture.names.fixed(name)
            }
        };
        capture.begin_command(name, matches!(self, Self::Dispatch(_) | Self::Generated));
        if let Self::Dispatch(groups) = self {
            capture.dispatch(groups);
        }
    }

    /// The facts of a dispatch follow from its shape.
    #[inline(always)]
    fn count(self, capture: &mut Capture) {
        let tally = &mut capture.tally;
        let known = |count| Some(count).filter(|_| !capture.is_conditional);
        let (draws, vertices) = match self {
            Self::Draw(draws, vertices) => (Some(draws), Some(vertices)),
            Self::IndirectDraw(draws) => (draws, None),
            Self::MeshDraw => (Some(1), None),
            Self::IndirectMeshDraw | Self::InPass(_) => (None, None),
            Self::Generated => {
                return tally.add_unknown(Fact::OF_DRAWS.into_iter().chain(Fact::OF_DISPATCHES));
            }
            Self::Blit(pixels) => return tally.add(Fact::Pixels, pixels),
            Self::ClearAttachments => return tally.add(Fact::Clears, known(1)),
            Self::Transfer(_, bytes) => return tally.add(Fact::BytesCopied, bytes),
            Self::Barrier | Self::MemoryBarrier => return tally.add(Fact::Barriers, Some(1)),
            Self::Dispatch(_) if capture.is_conditional => {
                return tally.add_unknown(Fact::OF_DISPATCHES);
            }
            Self::Dispatch(_) | Self::TraceRays | Self::Other(_) | Self::ForbidsQueries => return,
        };
        tally.add(Fact::Draws, draws.map(u64::from).and_then(known));
        tally.add(Fact::Vertices, vertices.and_then(known));
        if matches!(self, Self::IndirectDraw(_) | Self::IndirectMeshDraw) {
            tally.add(Fact::IndirectDraws, Some(1));
        }
    }
}

/// # Safety
/// The program is recording into `cmd` a command that does this work, which `down` passes on.
#[inline]
pub unsafe fn work(cmd: vk::CommandBuffer, down: impl FnOnce(&Device), work: Work) {
    // SAFETY: the program is recording into the buffer.
    unsafe {
        if let Work::Dispatch(groups) = work {
            return super::counting::dispatch(cmd, down, groups, false);
        }
        follow(
            cmd,
            |it, device| work.begin(it, device),
            down,
            Capture::end_command,
        )
    }
}

/// Most draws use the pipeline of the one before, and then only have to be counted.
///
/// # Safety
/// The program is recording into `cmd` a direct draw, which `down` passes on.
#[inline(always)]
pub unsafe fn draw(
    cmd: vk::CommandBuffer,
    down: impl FnOnce(&Device),
    vertices: u32,
    instances: u32,
) {
    let vertices = u64::from(vertices) * u64::from(instances);
    // SAFETY: the program is recording into the buffer.
    match unsafe { at_hand(cmd) } {
        Some((capture, device)) if capture.draws_as_before => {
            capture.tally.add_draw(vertices);
            down(device);
        }
        // SAFETY: likewise.
        _ => unsafe { first_draw(cmd, down, vertices) },
    }
}

/// # Safety
/// As for [`draw`].
#[inline(never)]
unsafe fn first_draw(cmd: vk::CommandBuffer, down: impl FnOnce(&Device), vertices: u64) {
    // SAFETY: the program is recording into the buffer.
    unsafe { work(cmd, down, Work::Draw(1, vertices)) }
}
