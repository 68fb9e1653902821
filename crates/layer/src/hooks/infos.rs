//! What is kept of each kind of create info.

use ash::vk;

use crate::chain::{bytes, find, slice};
use crate::device::Device;
use crate::objects::{Detail, Object, Stage, hash_code};
use crate::worker::Message;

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
    unsafe fn detail(&self, device: &Device) -> Option<Detail> {
        device
            .worker
            .send(Message::SwapchainCreated(device.worker.now()));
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

impl Info for vk::ComputePipelineCreateInfo<'_> {
    unsafe fn detail(&self, device: &Device) -> Option<Detail> {
        // SAFETY: the stage is valid.
        Some(unsafe { pipeline(device, &[self.stage], None) })
    }
}

impl Info for vk::GraphicsPipelineCreateInfo<'_> {
    unsafe fn detail(&self, device: &Device) -> Option<Detail> {
        use vk::GraphicsPipelineLibraryFlagsEXT as Part;
        // SAFETY: the chain is valid, and so are the stages unless no part that is made uses them.
        unsafe {
            let libraries = find::<vk::PipelineLibraryCreateInfoKHR<'_>>(self.p_next);
            let has_stages = match find::<vk::GraphicsPipelineLibraryCreateInfoEXT<'_>>(self.p_next)
            {
                Some(parts) => (parts.flags)
                    .intersects(Part::PRE_RASTERIZATION_SHADERS | Part::FRAGMENT_SHADER),
                None => libraries.is_none_or(|it| it.library_count == 0),
            };
            let stages = slice(self.p_stages, if has_stages { self.stage_count } else { 0 });
            Some(pipeline(device, stages, libraries))
        }
    }
}

impl Info for vk::RayTracingPipelineCreateInfoKHR<'_> {
    unsafe fn detail(&self, device: &Device) -> Option<Detail> {
        // SAFETY: it has that many stages, and its libraries are null or valid.
        unsafe {
            let stages = slice(self.p_stages, self.stage_count);
            Some(pipeline(device, stages, self.p_library_info.as_ref()))
        }
    }
}

/// # Safety
/// The stages and libraries are valid for this device.
unsafe fn pipeline(
    device: &Device,
    stages: &[vk::PipelineShaderStageCreateInfo<'_>],
    libraries: Option<&vk::PipelineLibraryCreateInfoKHR>,
) -> Detail {
    let mut all = Vec::new();
    // SAFETY: it has that many.
    let libraries = libraries.map(|it| unsafe { slice(it.p_libraries, it.library_count) });
    for &library in libraries.unwrap_or_default() {
        if let Some(Detail::Pipeline(stages)) =
            device.objects.get(library).as_ref().map(|it| &it.detail)
        {
            all.extend_from_slice(stages);
        }
    }
    for info in stages {
        // SAFETY: a stage has a valid chain and a name. Its code may be in the chain.
        let (shader, entry_point) = unsafe {
            let in_chain = || {
                let code = find::<vk::ShaderModuleCreateInfo<'_>>(info.p_next)?;
                let shader = Object::new(code.detail(device)?);
                let name = find::<vk::DebugUtilsObjectNameInfoEXT<'_>>(info.p_next);
                shader.set_name(name.map_or(&[], |name| bytes(name.p_object_name)));
                Some(shader)
            };
            (
                device.objects.get(info.module).or_else(in_chain),
                bytes(info.p_name),
            )
        };
        let entry_point =
            (entry_point != b"main").then(|| String::from_utf8_lossy(entry_point).into());
        let stage = info.stage;
        all.extend(shader.map(|shader| Stage {
            stage,
            shader,
            entry_point,
        }));
    }
    all.sort_by_key(|it| it.stage == vk::ShaderStageFlags::FRAGMENT);
    Detail::Pipeline(all)
}
