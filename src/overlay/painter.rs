//! One frame's way from the profiler to the command buffer, and how often each step is taken.

use std::time::{Duration, Instant};

use ash::vk;

use super::layout::{Panel, ROW_LIMIT};
use super::quads::Quads;
use super::renderer::{Draw, Renderer};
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

    /// Gives `None` if the panel has no room. While another thread makes a report, the panel keeps
    /// its numbers, so that the frame need not wait.
    ///
    /// # Safety
    ///
    /// No pending command buffer uses the next buffer.
    pub unsafe fn prepare(&mut self, extent: vk::Extent2D, settings: Settings) -> Option<Draw> {
        let now = Instant::now();
        // The first times should show at once.
        let is_due = now >= self.next_refresh || self.summary.frames == 0;
        self.profiler.try_read(|collector, time| {
            if is_due {
                collector.write_summary_within(&mut self.summary, Some(ROW_LIMIT), time);
                self.summary.state = self.profiler.state();
                (self.next_refresh, self.arranged_for) = (now + REFRESH_PERIOD, None);
            }
            collector.write_recent_frames(&mut self.frames);
        });
        if self.arranged_for.replace((settings, extent)) != Some((settings, extent)) {
            self.panel
                .arrange(&self.summary, &settings, [extent.width, extent.height]);
            self.quads.set_still(&self.panel.still, self.panel.metrics);
        }
        let area = self.panel.area?;
        self.panel.scroll(&self.frames);
        self.quads.set_moving(&self.panel.moving);
        // SAFETY: nothing above has moved the renderer on, so the idle buffer is still the next
        // one.
        Some(unsafe { self.renderer.prepare(area, &self.quads) })
    }
}
