//! Render passes, of both kinds.

use std::sync::Arc;

use ash::vk;
use ash_profiler_core::model::product;
use smallvec::SmallVec;

use super::follow::follow;
use crate::attachments::{Attachment, Role, Target};
use crate::capture::{Capture, Inside};
use crate::chain::{find, slice};
use crate::device::Device;
use crate::objects::{Detail, Object, Objects, Subject, Views};

/// # Safety
/// The program is recording this command into `cmd`, and `info` is valid.
pub unsafe fn begin(
    cmd: vk::CommandBuffer,
    down: impl FnOnce(&Device),
    info: *const vk::RenderPassBeginInfo<'_>,
    contents: vk::SubpassContents,
) {
    // SAFETY: the info is valid.
    let (info, imageless) = unsafe {
        let imageless = find::<vk::RenderPassAttachmentBeginInfo<'_>>((*info).p_next);
        let views = imageless.map(|it| slice(it.p_attachments, it.attachment_count));
        (&*info, views.unwrap_or_default())
    };
    let before = |capture: &mut Capture, _: &Device| {
        let objects = &capture.context().objects;
        let (pass, framebuffer) = (objects.get(info.render_pass), objects.get(info.framebuffer));
        let (mut views, size, layers) = match framebuffer.as_ref().map(|it| &it.detail) {
            Some(Detail::Framebuffer {
                views,
                size,
                layers,
            }) => (views.clone(), *size, Some(*layers)),
            _ => (Default::default(), info.render_area.extent, None),
        };
        views.extend(objects.views(imageless.iter().copied()));
        capture.subpass = (pass.clone(), 0);
        let (view_mask, mut attachments) = match pass.as_ref().map(|it| &it.detail) {
            Some(Detail::RenderPass {
                view_masks,
                attachments,
            }) => (
                view_masks.iter().fold(0, |all, it| all | it),
                attachments.clone(),
            ),
            _ => Default::default(),
        };
        if attachments.len() == views.len() {
            for (attachment, view) in attachments.iter_mut().zip(&views) {
                attachment.is_swapchain = view.is_swapchain_view();
            }
        }
        let layers = layers.map(|layers| layers_or_views(layers, view_mask));
        let target = Target {
            size,
            layers,
            attachments,
        };
        begin_pass(capture, pass, views, target, info.render_area);
    };
    // SAFETY: the buffer is live.
    unsafe { follow(cmd, before, down, |it| enter_subpass(it, contents)) }
}

/// # Safety
/// The program is recording this command into `cmd`, inside a render pass.
pub unsafe fn next_subpass(
    cmd: vk::CommandBuffer,
    down: impl FnOnce(&Device),
    contents: vk::SubpassContents,
) {
    let after = |capture: &mut Capture| {
        capture.subpass.1 += 1;
        enter_subpass(capture, contents);
    };
    // SAFETY: the buffer is live.
    unsafe { follow(cmd, |it, _| it.leave_subpass(), down, after) }
}

/// # Safety
/// The program is recording this command into `cmd`, and `info` is valid.
pub unsafe fn begin_rendering(
    cmd: vk::CommandBuffer,
    down: impl FnOnce(&Device),
    info: *const vk::RenderingInfo<'_>,
) {
    use vk::RenderingFlags as Flags;
    // SAFETY: the info is valid, and so is each attachment that is not null.
    let (info, colors, depth) = unsafe {
        let info = &*info;
        let depth = [info.p_depth_attachment, info.p_stencil_attachment].map(|it| it.as_ref());
        (
            info,
            slice(info.p_color_attachments, info.color_attachment_count),
            depth,
        )
    };
    let resuming = info.flags.contains(Flags::RESUMING);
    let before = |capture: &mut Capture, _: &Device| {
        if resuming {
            return;
        }
        let objects = &capture.context().objects;
        let (views, attachments) =
            attachments_of(colors.iter().chain(depth.into_iter().flatten()), objects);
        // The render area may change from frame to frame.
        let size = views.first().and_then(|view| view.view_size());
        let target = Target {
            size: size.unwrap_or(info.render_area.extent),
            layers: Some(layers_or_views(info.layer_count, info.view_mask)),
            attachments,
        };
        begin_pass(capture, None, views, target, info.render_area);
    };
    let after = |capture: &mut Capture| {
        let inline = !info
            .flags
            .contains(Flags::CONTENTS_SECONDARY_COMMAND_BUFFERS);
        capture.suspending = info.flags.contains(Flags::SUSPENDING);
        capture.enter_subpass(inside(inline.then_some(info.view_mask)), resuming);
    };
    // SAFETY: the buffer is live.
    unsafe { follow(cmd, before, down, after) }
}

/// # Safety
/// The program is recording this command into `cmd`, inside a render pass.
pub unsafe fn end(cmd: vk::CommandBuffer, down: impl FnOnce(&Device)) {
    // SAFETY: the buffer is live.
    unsafe { follow(cmd, |it, _| it.leave_subpass(), down, Capture::end_pass) }
}

/// The subpass that a secondary continues.
///
/// # Safety
/// `info` is valid, and is that of a secondary that continues a render pass.
pub unsafe fn inherited_subpass(
    device: &Device,
    info: &vk::CommandBufferInheritanceInfo<'_>,
) -> Inside {
    inside(if info.render_pass == vk::RenderPass::null() {
        // SAFETY: the chain is valid.
        unsafe { find::<vk::CommandBufferInheritanceRenderingInfo<'_>>(info.p_next) }
            .map(|rendering| rendering.view_mask)
    } else {
        let pass = device.objects.get(info.render_pass);
        view_mask(pass.as_deref(), info.subpass as usize)
    })
}

/// One view that is both depth and stencil counts once. Those that are resolved to are in no name.
fn attachments_of<'a>(
    infos: impl Iterator<Item = &'a vk::RenderingAttachmentInfo<'a>>,
    objects: &Objects,
) -> (Views, SmallVec<[Attachment; 2]>) {
    let attachment = |view: &Object, role: Option<Role>, load, store| match view.detail {
        Detail::View { format, .. } => Some(Attachment {
            role: role.unwrap_or(Role::of(format)),
            format,
            samples: view.viewed_image().map_or(0, |it| it.samples),
            load,
            store,
            is_swapchain: view.is_swapchain_view(),
        }),
        _ => None,
    };
    let (mut views, mut attachments) = (Views::new(), SmallVec::new());
    for info in infos {
        let is_new = |view: &_| views.last().is_none_or(|last| !Arc::ptr_eq(last, view));
        let Some(view) = objects.get(info.image_view).filter(is_new) else {
            continue;
        };
        attachments.extend(attachment(&view, None, info.load_op, info.store_op));
        views.push(view);
        if !info.resolve_mode.is_empty()
            && let Some(view) = objects.get(info.resolve_image_view)
        {
            let (load, store) = (
                vk::AttachmentLoadOp::DONT_CARE,
                vk::AttachmentStoreOp::STORE,
            );
            attachments.extend(attachment(&view, Some(Role::Resolve), load, store));
        }
    }
    (views, attachments)
}

fn layers_or_views(layers: u32, view_mask: u32) -> u32 {
    match view_mask {
        0 => layers,
        mask => mask.count_ones(),
    }
}

fn begin_pass(
    capture: &mut Capture,
    pass: Option<Arc<Object>>,
    views: Views,
    target: Target,
    area: vk::Rect2D,
) {
    let pixels = |layers| product([area.extent.width, area.extent.height, layers]);
    let pixels = target.layers.and_then(pixels);
    capture.begin_pass(
        Subject::Pass {
            pass,
            views,
            target,
        },
        pixels,
    );
}

fn enter_subpass(capture: &mut Capture, contents: vk::SubpassContents) {
    let (pass, index) = &capture.subpass;
    let mask = view_mask(pass.as_deref(), *index);
    let inline = contents == vk::SubpassContents::INLINE;
    capture.enter_subpass(inside(mask.filter(|_| inline)), false);
}

fn view_mask(pass: Option<&Object>, subpass: usize) -> Option<u32> {
    match &pass?.detail {
        Detail::RenderPass { view_masks, .. } => {
            Some(view_masks.get(subpass).copied().unwrap_or(0))
        }
        _ => None,
    }
}

/// Without a mask, no timestamp is written there.
fn inside(view_mask: Option<u32>) -> Inside {
    let views = view_mask.map(|mask| mask.count_ones().max(1));
    Inside { views }
}
