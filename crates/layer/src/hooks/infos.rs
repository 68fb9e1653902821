//! What is kept of each kind of create info.

use ash::vk;

use crate::chain::{find, slice};
use crate::device::Device;
use crate::objects::{Detail, hash_code};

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
        Some(Detail::Image(vk::Extent2D { width, height }))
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
        Some(Detail::Swapchain(Default::default()))
    }
}

impl Info for vk::QueryPoolCreateInfo<'_> {
    unsafe fn detail(&self, _: &Device) -> Option<Detail> {
        (self.query_type == vk::QueryType::PIPELINE_STATISTICS).then_some(Detail::Plain)
    }
}

impl Info for vk::RenderPassCreateInfo<'_> {
    unsafe fn detail(&self, _: &Device) -> Option<Detail> {
        // SAFETY: the chain is valid, and has that many masks.
        let masks = unsafe {
            find::<vk::RenderPassMultiviewCreateInfo<'_>>(self.p_next)
                .map(|it| slice(it.p_view_masks, it.subpass_count))
        };
        Some(Detail::RenderPass(masks.unwrap_or_default().to_vec()))
    }
}

impl Info for vk::RenderPassCreateInfo2<'_> {
    unsafe fn detail(&self, _: &Device) -> Option<Detail> {
        // SAFETY: it has that many subpasses.
        let subpasses = unsafe { slice(self.p_subpasses, self.subpass_count) };
        Some(Detail::RenderPass(
            subpasses.iter().map(|it| it.view_mask).collect(),
        ))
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
        })
    }
}

impl Info for vk::ShaderModuleCreateInfo<'_> {
    unsafe fn detail(&self, _: &Device) -> Option<Detail> {
        // SAFETY: the code has that many bytes.
        let code = unsafe { slice(self.p_code.cast(), self.code_size as u32) };
        Some(Detail::Shader(hash_code(code)))
    }
}

impl Info for vk::ShaderCreateInfoEXT<'_> {
    unsafe fn detail(&self, _: &Device) -> Option<Detail> {
        // SAFETY: the code has that many bytes.
        let code = unsafe { slice(self.p_code.cast(), self.code_size as u32) };
        Some(Detail::Shader(hash_code(code)))
    }
}
