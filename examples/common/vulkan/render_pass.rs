//! Render passes of one subpass, and their framebuffers.

use std::sync::Arc;

use ash::{Device, vk};

use super::{Gpu, Owned, Result};

/// A pass's attachments, in this order: colour, depth, and the resolved colour if multisampled.
#[derive(Clone, Copy)]
pub struct Attachments {
    pub color: Option<vk::Format>,
    pub depth: Option<vk::Format>,
    pub samples: vk::SampleCountFlags,
    /// `CLEAR` gives black and the far plane.
    pub load_op: vk::AttachmentLoadOp,
}

impl Attachments {
    pub fn color(format: vk::Format, load_op: vk::AttachmentLoadOp) -> Self {
        Self {
            color: Some(format),
            depth: None,
            samples: vk::SampleCountFlags::TYPE_1,
            load_op,
        }
    }
}

pub struct RenderPass {
    pub raw: Owned<vk::RenderPass>,
    pub attachments: Attachments,
}

pub struct Framebuffer {
    pub raw: Owned<vk::Framebuffer>,
    pub extent: vk::Extent2D,
}

impl RenderPass {
    pub fn new(gpu: &Arc<Gpu>, attachments: Attachments) -> Result<Self> {
        let Attachments {
            color,
            depth,
            samples,
            load_op,
        } = attachments;
        let layout = vk::ImageLayout::GENERAL;
        let mut descriptions = Vec::new();
        let mut add = |format, samples, load_op| {
            descriptions.push(
                vk::AttachmentDescription::default()
                    .format(format)
                    .samples(samples)
                    .load_op(load_op)
                    .initial_layout(layout)
                    .final_layout(layout),
            );
            vk::AttachmentReference {
                attachment: descriptions.len() as u32 - 1,
                layout,
            }
        };
        let single = vk::SampleCountFlags::TYPE_1;
        let resolved = color.filter(|_| samples != single);
        let color = color.map(|format| add(format, samples, load_op));
        let depth = depth.map(|format| add(format, samples, load_op));
        let resolved = resolved.map(|format| add(format, single, vk::AttachmentLoadOp::DONT_CARE));

        let mut subpass = vk::SubpassDescription::default().color_attachments(color.as_slice());
        if let Some(depth) = &depth {
            subpass = subpass.depth_stencil_attachment(depth);
        }
        if resolved.is_some() {
            subpass = subpass.resolve_attachments(resolved.as_slice());
        }
        let subpasses = [subpass];
        let info = vk::RenderPassCreateInfo::default()
            .attachments(&descriptions)
            .subpasses(&subpasses);
        // SAFETY: the info is valid.
        let raw = unsafe {
            gpu.own(
                gpu.device.create_render_pass(&info, None)?,
                Device::destroy_render_pass,
            )
        };
        Ok(Self { raw, attachments })
    }

    pub fn framebuffer(
        &self,
        views: &[vk::ImageView],
        extent: vk::Extent2D,
    ) -> Result<Framebuffer> {
        let gpu = &self.raw.gpu;
        let info = vk::FramebufferCreateInfo::default()
            .render_pass(*self.raw)
            .attachments(views)
            .width(extent.width)
            .height(extent.height)
            .layers(1);
        // SAFETY: the views match the pass's attachments.
        let raw = unsafe {
            gpu.own(
                gpu.device.create_framebuffer(&info, None)?,
                Device::destroy_framebuffer,
            )
        };
        Ok(Framebuffer { raw, extent })
    }

    /// Records a barrier, and then this pass around `draw`, with a viewport over all of `target`.
    ///
    /// # Safety
    /// `cmd` is recording, outside a render pass, and `target` is compatible with this pass.
    pub unsafe fn record<T>(
        &self,
        cmd: vk::CommandBuffer,
        target: &Framebuffer,
        draw: impl FnOnce() -> T,
    ) -> T {
        // SAFETY: the whole of a target lies inside it.
        unsafe { self.record_area(cmd, target, target.extent.into(), draw) }
    }

    /// Like `record`, for a part of `target`.
    ///
    /// # Safety
    /// As for `record`, and `area` lies inside `target`.
    pub unsafe fn record_area<T>(
        &self,
        cmd: vk::CommandBuffer,
        target: &Framebuffer,
        area: vk::Rect2D,
        draw: impl FnOnce() -> T,
    ) -> T {
        let gpu = &self.raw.gpu;
        let viewport = vk::Viewport::default()
            .x(area.offset.x as f32)
            .y(area.offset.y as f32)
            .width(area.extent.width as f32)
            .height(area.extent.height as f32)
            .max_depth(1.0);
        let black = vk::ClearValue {
            color: vk::ClearColorValue {
                float32: [0.0, 0.0, 0.0, 1.0],
            },
        };
        let far = vk::ClearValue {
            depth_stencil: vk::ClearDepthStencilValue {
                depth: 1.0,
                stencil: 0,
            },
        };
        let clear = [self.attachments.color.map_or(far, |_| black), far];
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(*self.raw)
            .framebuffer(*target.raw)
            .render_area(area)
            .clear_values(&clear);
        // SAFETY: the target fits the pass and the area, and each attachment has a clear value.
        unsafe {
            gpu.barrier(cmd);
            gpu.device
                .cmd_begin_render_pass(cmd, &info, vk::SubpassContents::INLINE);
            gpu.device.cmd_set_viewport(cmd, 0, &[viewport]);
            gpu.device.cmd_set_scissor(cmd, 0, &[area]);
            let value = draw();
            gpu.device.cmd_end_render_pass(cmd);
            value
        }
    }
}
