//! What is kept of each kind of create info.

use ash::vk;

use crate::attachments::{Attachment, Role};
use crate::chain::{find, slice};
use crate::device::Device;
use crate::objects::{Detail, Image};
use crate::shaders::Code;

/// A create info.
pub trait Info {
    /// What to keep of the object, if anything.
    ///
    /// # Safety
    /// It is valid for this device.
    unsafe fn detail(&self, device: &Device) -> Option<Detail>;
}

impl Info for vk::ImageCreateInfo<'_> {
    unsafe fn detail(&self, _: &Device) -> Option<Detail> {
        let vk::Extent3D { width, height, .. } = self.extent;
        Some(Detail::Image(Image {
            size: vk::Extent2D { width, height },
            format: self.format,
            layers: self.array_layers,
            samples: self.samples.as_raw(),
            is_swapchain: false,
        }))
    }
}

impl Info for vk::BufferCreateInfo<'_> {
    unsafe fn detail(&self, _: &Device) -> Option<Detail> {
        Some(Detail::Plain)
    }
}

impl Info for vk::ImageViewCreateInfo<'_> {
    unsafe fn detail(&self, device: &Device) -> Option<Detail> {
        Some(Detail::View {
            image: device.objects.get(self.image),
            format: self.format,
            level: self.subresource_range.base_mip_level,
        })
    }
}

impl Info for vk::SwapchainCreateInfoKHR<'_> {
    unsafe fn detail(&self, _: &Device) -> Option<Detail> {
        let image = Image {
            size: self.image_extent,
            format: self.image_format,
            layers: self.image_array_layers,
            samples: 1,
            is_swapchain: true,
        };
        Some(Detail::Swapchain(image, Default::default()))
    }
}

impl Info for vk::QueryPoolCreateInfo<'_> {
    unsafe fn detail(&self, _: &Device) -> Option<Detail> {
        (self.query_type == vk::QueryType::PIPELINE_STATISTICS).then_some(Detail::Plain)
    }
}

/// The attachments of either kind of create info, which name their fields alike.
macro_rules! attachments {
    ($info:expr) => {{
        let subpasses = slice($info.p_subpasses, $info.subpass_count).iter();
        let resolves =
            subpasses.flat_map(|it| slice(it.p_resolve_attachments, it.color_attachment_count));
        let all = (0..).zip(slice($info.p_attachments, $info.attachment_count));
        all.map(|(index, it)| {
            let is_resolve = resolves.clone().any(|it| it.attachment == index);
            let role = if is_resolve {
                Role::Resolve
            } else {
                Role::of(it.format)
            };
            let (load, store) = match role {
                Role::Stencil => (it.stencil_load_op, it.stencil_store_op),
                _ => (it.load_op, it.store_op),
            };
            Attachment {
                role,
                format: it.format,
                samples: it.samples.as_raw(),
                load,
                store,
                is_swapchain: false,
            }
        })
        .collect()
    }};
}

impl Info for vk::RenderPassCreateInfo<'_> {
    unsafe fn detail(&self, _: &Device) -> Option<Detail> {
        // SAFETY: the chain is valid, and each list is null or has as many as it says.
        unsafe {
            let masks = find::<vk::RenderPassMultiviewCreateInfo<'_>>(self.p_next)
                .map(|it| slice(it.p_view_masks, it.subpass_count));
            Some(Detail::RenderPass {
                view_masks: masks.unwrap_or_default().to_vec(),
                attachments: attachments!(self),
            })
        }
    }
}

impl Info for vk::RenderPassCreateInfo2<'_> {
    unsafe fn detail(&self, _: &Device) -> Option<Detail> {
        // SAFETY: each list is null or has as many as it says.
        unsafe {
            let subpasses = slice(self.p_subpasses, self.subpass_count);
            Some(Detail::RenderPass {
                view_masks: subpasses.iter().map(|it| it.view_mask).collect(),
                attachments: attachments!(self),
            })
        }
    }
}

impl Info for vk::FramebufferCreateInfo<'_> {
    unsafe fn detail(&self, device: &Device) -> Option<Detail> {
        let views = match self.flags.contains(vk::FramebufferCreateFlags::IMAGELESS) {
            true => &[],
            // SAFETY: without that flag, it has that many views.
            false => unsafe { slice(self.p_attachments, self.attachment_count) },
        };
        let Self { width, height, .. } = *self;
        Some(Detail::Framebuffer {
            views: device.objects.views(views.iter().copied()),
            size: vk::Extent2D { width, height },
            layers: self.layers,
        })
    }
}

impl Info for vk::ShaderModuleCreateInfo<'_> {
    unsafe fn detail(&self, device: &Device) -> Option<Detail> {
        // SAFETY: the code has that many bytes.
        let code = unsafe { slice(self.p_code.cast(), self.code_size as u32) };
        Some(Detail::Shader(Code::of_module(code, &device.options)))
    }
}
