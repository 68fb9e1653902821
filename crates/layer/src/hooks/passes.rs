//! Render passes, of both kinds.

use ash::vk;

use super::follow::follow;
use crate::capture::{Capture, Inside};
use crate::chain::{find, slice};
use crate::device::Device;
use crate::objects::{Detail, Object, Subject};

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
        let (mut views, size) = match framebuffer.as_ref().map(|it| &it.detail) {
            Some(Detail::Framebuffer { views, size }) => (views.clone(), *size),
            _ => (Default::default(), info.render_area.extent),
        };
        views.extend(objects.views(imageless.iter().copied()));
        capture.subpass = (pass.clone(), 0);
        capture.begin_pass(Subject::Pass { pass, views, size });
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
        let attachments = colors.iter().chain(depth.into_iter().flatten());
        let mut views = objects.views(attachments.map(|it| it.image_view));
        views.dedup_by(|one, other| std::sync::Arc::ptr_eq(one, other));
        // The render area may change from frame to frame.
        let size = views.first().and_then(|view| view.view_size());
        let (pass, size) = (None, size.unwrap_or(info.render_area.extent));
        capture.begin_pass(Subject::Pass { pass, views, size });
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

fn enter_subpass(capture: &mut Capture, contents: vk::SubpassContents) {
    let (pass, index) = &capture.subpass;
    let mask = view_mask(pass.as_deref(), *index);
    let inline = contents == vk::SubpassContents::INLINE;
    capture.enter_subpass(inside(mask.filter(|_| inline)), false);
}

fn view_mask(pass: Option<&Object>, subpass: usize) -> Option<u32> {
    match &pass?.detail {
        Detail::RenderPass(masks) => Some(masks.get(subpass).copied().unwrap_or(0)),
        _ => None,
    }
}

/// Without a mask, no timestamp is written there.
fn inside(view_mask: Option<u32>) -> Inside {
    let views = view_mask.map(|mask| mask.count_ones().max(1));
    Inside { views }
}
