//! A frame loop, an empty render pass, and ways to read a report.

use std::sync::Arc;

use ash::{Device, vk};
use ash_profiler::{LossCause, Profiler, Report, SectionReport, Stats};

use crate::vulkan::{Commands, Gpu, Owned};

/// Enough frames for every query pool to be used several times.
pub const FRAMES: usize = 24;

/// Runs `count` frames, two in flight. `record` gets a command buffer and the frame's number.
pub fn run_frames(
    gpu: &Arc<Gpu>,
    profiler: &Profiler,
    count: usize,
    mut record: impl FnMut(vk::CommandBuffer, usize),
) {
    let mut slots = [(); 2].map(|()| Commands::new(gpu).unwrap());
    for frame in 0..count {
        let commands = &mut slots[frame % 2];
        record_frame(commands, profiler, |cmd| record(cmd, frame));
        commands.submit().unwrap();
    }
}

/// Records a whole frame into `commands`, and leaves the submit to the caller.
pub fn record_frame(
    commands: &mut Commands,
    profiler: &Profiler,
    record: impl FnOnce(vk::CommandBuffer),
) {
    let cmd = commands.begin().unwrap();
    // SAFETY: `cmd` is recording, outside a render pass.
    unsafe { profiler.begin_frame(cmd) };
    record(cmd);
    profiler.end_frame();
    commands.end().unwrap();
}

/// A render pass without attachments.
pub struct EmptyPass {
    pass: Owned<vk::RenderPass>,
    framebuffer: Owned<vk::Framebuffer>,
}

const EXTENT: vk::Extent2D = vk::Extent2D {
    width: 16,
    height: 16,
};

impl EmptyPass {
    /// More than one view makes it a multiview pass.
    pub fn new(gpu: &Arc<Gpu>, views: u32) -> Self {
        let subpasses = [vk::SubpassDescription::default()];
        let masks = [(1 << views) - 1];
        let mut multiview = vk::RenderPassMultiviewCreateInfo::default().view_masks(&masks);
        let mut info = vk::RenderPassCreateInfo::default().subpasses(&subpasses);
        if views > 1 {
            info = info.push_next(&mut multiview);
        }
        // SAFETY: the infos are valid.
        unsafe {
            let pass = gpu.device.create_render_pass(&info, None).unwrap();
            let info = vk::FramebufferCreateInfo::default()
                .render_pass(pass)
                .width(EXTENT.width)
                .height(EXTENT.height)
                .layers(1);
            let framebuffer = gpu.device.create_framebuffer(&info, None).unwrap();
            Self {
                pass: gpu.own(pass, Device::destroy_render_pass),
                framebuffer: gpu.own(framebuffer, Device::destroy_framebuffer),
            }
        }
    }

    pub fn inheritance(&self) -> vk::CommandBufferInheritanceInfo<'static> {
        vk::CommandBufferInheritanceInfo::default().render_pass(*self.pass)
    }

    /// # Safety
    /// `cmd` is recording, outside a render pass.
    pub unsafe fn record(
        &self,
        cmd: vk::CommandBuffer,
        contents: vk::SubpassContents,
        inside: impl FnOnce(),
    ) {
        let device = &self.pass.gpu.device;
        let info = vk::RenderPassBeginInfo::default()
            .render_pass(*self.pass)
            .framebuffer(*self.framebuffer)
            .render_area(EXTENT.into());
        // SAFETY: the buffer is recording outside a render pass, and the framebuffer was made for this one.
        unsafe {
            device.cmd_begin_render_pass(cmd, &info, contents);
            inside();
            device.cmd_end_render_pass(cmd);
        }
    }
}

#[track_caller]
pub fn gpu_stats(report: &Report, path: &[&str]) -> Stats {
    let stats = report.section(path).and_then(|section| section.gpu);
    stats.unwrap_or_else(|| panic!("{path:?} has no GPU time in\n{report}"))
}

pub fn losses(report: &Report) -> Vec<(LossCause, u64)> {
    report
        .lost
        .iter()
        .map(|loss| (loss.cause, loss.count))
        .collect()
}

/// The tree's paths in order, each with the number of its GPU samples.
pub fn gpu_samples(sections: &[SectionReport]) -> Vec<(String, usize)> {
    let mut paths = Vec::new();
    for section in sections {
        paths.push((
            section.name.clone(),
            section.gpu.map_or(0, |gpu| gpu.samples),
        ));
        let below = gpu_samples(&section.children).into_iter();
        paths.extend(below.map(|(path, samples)| (format!("{}/{path}", section.name), samples)));
    }
    paths
}

/// Checks that the frame tree is exactly `paths`, that each has `samples` GPU times, and that
/// nothing was lost.
#[track_caller]
pub fn assert_whole(report: &Report, paths: &[&str], samples: usize) {
    let expected: Vec<_> = paths
        .iter()
        .map(|&path| (path.to_owned(), samples))
        .collect();
    assert_eq!(gpu_samples(&report.sections), expected, "\n{report}");
    assert_eq!(losses(report), [], "\n{report}");
}
