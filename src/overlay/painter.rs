//! One frame's way from the profiler to the command buffer, and how often each step is taken.

use std::time::{Duration, Instant};

use ash::vk;

use super::layout::{Panel, ROW_LIMIT};
use super::quads::Quads;
use super::renderer::Renderer;
use super::settings::Settings;
use crate::Profiler;
use crate::report::{RecentFrame, Summary};

/// Digits that change faster than this can't be read.
const REFRESH_PERIOD: Duration = Duration::from_millis(250);

pub(super) struct Painter {
    profiler: Profiler,
    summary: Summary,
    next_refresh: Instant,
    frames: Vec<RecentFrame>,
    panel: Panel,
    arranged_for: Option<(Settings, vk::Extent2D)>,
    quads: Quads,
    pub renderer: Renderer,
}

impl Painter {
    pub fn new(profiler: Profiler, renderer: Renderer) -> Self {
        Self {
            profiler,
            summary: Summary::default(),
            next_refresh: Instant::now(),
            frames: Vec::new(),
            panel: Panel::new(),
            arranged_for: None,
            quads: Quads::new(),
            renderer,
        }
    }

    /// # Safety
    ///
    /// As for [`Overlay::draw`](super::Overlay::draw).
    pub unsafe fn draw(
        &mut self,
        cmd: vk::CommandBuffer,
        extent: vk::Extent2D,
        settings: Settings,
    ) {
        let now = Instant::now();
        // The first times should show at once.
        if now >= self.next_refresh || self.summary.frames == 0 {
            self.profiler
                .update_summary_within(&mut self.summary, Some(ROW_LIMIT));
            self.next_refresh = now + REFRESH_PERIOD;
            self.arranged_for = None;
        }
        if self.arranged_for.replace((settings, extent)) != Some((settings, extent)) {
            self.panel
                .arrange(&self.summary, &settings, [extent.width, extent.height]);
            self.quads.set_still(&self.panel.still, self.panel.metrics);
        }
        let Some(area) = self.panel.area else {
            return;
        };
        self.profiler.update_recent_frames(&mut self.frames);
        self.panel.scroll(&self.frames);
        self.quads.set_moving(&self.panel.moving);
        // SAFETY: `cmd` is in the target pass, the next buffer is idle, and the area is inside the extent.
        unsafe { self.renderer.draw(cmd, area, &self.quads) };
    }
}
