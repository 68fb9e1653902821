//! Which pipeline statistics a query counts.

use ash::vk;

/// The pipeline statistics that a queue family can count.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Counters {
    All,
    Compute,
}

impl Counters {
    pub(super) fn of(family: vk::QueueFlags) -> Option<Self> {
        let graphics = family.contains(vk::QueueFlags::GRAPHICS);
        (family.contains(vk::QueueFlags::COMPUTE)).then_some(if graphics {
            Self::All
        } else {
            Self::Compute
        })
    }

    pub(super) fn flags(self) -> vk::QueryPipelineStatisticFlags {
        use vk::QueryPipelineStatisticFlags as Flags;
        let graphics = match self {
            Self::All => Flags::VERTEX_SHADER_INVOCATIONS | Flags::FRAGMENT_SHADER_INVOCATIONS,
            Self::Compute => Flags::empty(),
        };
        graphics | Flags::COMPUTE_SHADER_INVOCATIONS
    }
}
