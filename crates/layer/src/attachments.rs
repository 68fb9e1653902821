//! What a render pass does with its attachments.

use ash::vk::{self, AttachmentLoadOp as Load, AttachmentStoreOp as Store};
use ash_profiler_core::activity::details;
use smallvec::SmallVec;

#[derive(Clone, Copy, Hash, PartialEq)]
pub enum Role {
    Color,
    Depth,
    Stencil,
    Resolve,
}

impl Role {
    pub fn of(format: vk::Format) -> Self {
        use vk::Format as F;
        match format {
            F::S8_UINT => Self::Stencil,
            _ if (F::D16_UNORM..=F::D32_SFLOAT_S8_UINT).contains(&format) => Self::Depth,
            _ => Self::Color,
        }
    }
}

#[derive(Clone, Copy, Hash)]
pub struct Attachment {
    pub role: Role,
    pub format: vk::Format,
    /// It is 0 if its image is unknown.
    pub samples: u32,
    pub load: Load,
    pub store: Store,
    pub is_swapchain: bool,
}

/// What a pass renders to.
#[derive(Hash)]
pub struct Target {
    pub size: vk::Extent2D,
    pub layers: Option<u32>,
    pub attachments: SmallVec<[Attachment; 2]>,
}

impl Target {
    pub fn detail(&self) -> details::Kind {
        let attachment = |it: &Attachment| details::Attachment {
            role: match it.role {
                Role::Color => "color",
                Role::Depth => "depth",
                Role::Stencil => "stencil",
                Role::Resolve => "resolve",
            }
            .into(),
            format: format!("{:?}", it.format),
            load: match it.load {
                Load::LOAD => Some("load".into()),
                Load::CLEAR => Some("clear".into()),
                Load::DONT_CARE => Some("dont_care".into()),
                Load::NONE_KHR => Some("none".into()),
                _ => None,
            },
            store: match it.store {
                Store::STORE => Some("store".into()),
                Store::DONT_CARE => Some("dont_care".into()),
                Store::NONE => Some("none".into()),
                _ => None,
            },
            is_swapchain: it.is_swapchain,
        };
        let samples = self.attachments.iter().map(|it| it.samples);
        details::Kind::Pass(details::Pass {
            size: vec![self.size.width, self.size.height],
            layers: self.layers,
            samples: samples.max().filter(|&samples| samples > 0),
            attachments: self.attachments.iter().map(attachment).collect(),
        })
    }
}
