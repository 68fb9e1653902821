//! A panel drawn into the user's own pass: summary -> `layout` -> `quads` -> `renderer`.

mod builder;
mod glyphs;
mod layout;
mod painter;
mod pipeline;
mod quads;
mod renderer;
mod settings;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use ash::vk;

pub use builder::{OverlayBuilder, OverlayError};
use painter::Painter;
use renderer::{Draw, Renderer};
pub use settings::Corner;
use settings::{SCALES, Settings};

use crate::lock::Lock;

/// An on-screen panel with the frame times, a graph of recent frames and the tree of sections.
///
/// It draws into a render pass or dynamic rendering of yours, and needs only Vulkan 1.0. Clones are
/// handles onto the same overlay. Dropping one calls no Vulkan: call [`destroy`](Self::destroy).
///
/// ```no_run
/// use ash::vk;
/// use ash_profiler::{Overlay, OverlayError, Profiler};
///
/// # unsafe fn example(
/// #     profiler: &Profiler, instance: &ash::Instance, physical_device: vk::PhysicalDevice,
/// #     device: &ash::Device, format: vk::Format, render_pass: vk::RenderPass,
/// #     cmd: vk::CommandBuffer, extent: vk::Extent2D,
/// # ) -> Result<(), OverlayError> {
/// let builder = Overlay::builder(profiler, instance, physical_device, device, format, 2);
/// let overlay = unsafe { builder.render_pass(render_pass, 0).build()? };
///
/// // Each frame, last in the render pass:
/// unsafe { overlay.draw(cmd, extent) };
///
/// // Once the device is idle:
/// unsafe { overlay.destroy() };
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Overlay {
    state: Arc<Lock<State>>,
}

struct State {
    /// `None` once destroyed, and without the feature `enabled`.
    painter: Option<Painter>,
    settings: Settings,
    warned_of_scale: bool,
    /// The draws whose commands are being recorded, which happens outside the lock.
    open_draws: usize,
    /// What `destroy` has left to the last of them.
    retired: Option<Renderer>,
}

impl State {
    /// # Safety
    ///
    /// No pending command buffer uses the next buffer.
    unsafe fn open_draw(&mut self, extent: vk::Extent2D) -> Option<Draw> {
        // SAFETY: `&mut self` keeps other draws out, so the idle buffer is still the next one.
        let draw = unsafe { self.painter.as_mut()?.prepare(extent, self.settings)? };
        self.open_draws += 1;
        Some(draw)
    }
}

impl Overlay {
    fn new(painter: Option<Painter>) -> Self {
        let state = State {
            painter,
            settings: Settings::default(),
            warned_of_scale: false,
            open_draws: 0,
            retired: None,
        };
        Self {
            state: Arc::new(Lock::new(state)),
        }
    }

    /// Records one draw call, which puts the panel in a corner of a target of size `extent`. To hide
    /// the overlay, don't call it. It does nothing if the panel has no room, after
    /// [`destroy`](Self::destroy), or without the feature `enabled`.
    ///
    /// It leaves its own graphics pipeline, descriptor set 0, viewport and scissor in `cmd`. To draw
    /// more after it, bind and set yours again, with your other descriptor sets and dynamic state.
    ///
    /// # Safety
    ///
    /// - The device lives, and `cmd` is recording inside the subpass or rendering that the builder
    ///   described, whose render area covers `extent` from the origin.
    /// - Each call takes the next of `frames_in_flight` buffers. So the command buffer given to the
    ///   call that many calls ago is not pending, and is never submitted again.
    pub unsafe fn draw(&self, cmd: vk::CommandBuffer, extent: vk::Extent2D) {
        // SAFETY: the command buffer that last used the next buffer is done.
        let Some(draw) = (unsafe { self.state.lock().open_draw(extent) }) else {
            return;
        };
        // SAFETY: the objects outlive an open draw, and `cmd` is in the pass that they were made for.
        unsafe {
            draw.record(cmd);
            self.change_and_release(|state| state.open_draws -= 1);
        }
    }

    /// Moves the panel. The default is the top left.
    pub fn set_corner(&self, corner: Corner) {
        self.state.lock().settings.corner = corner;
    }

    /// Sizes the panel, from 0.75 to 4. The default is 1, which suits about 96 pixels to the inch: give
    /// it the window's scale factor. Outside that range it takes the nearest, and logs a warning.
    pub fn set_scale(&self, scale: f32) {
        let usable = if scale.is_nan() {
            1.0
        } else {
            scale.clamp(*SCALES.start(), *SCALES.end())
        };
        let mut state = self.state.lock();
        state.settings.scale = usable;
        let warn = usable != scale && !std::mem::replace(&mut state.warned_of_scale, true);
        drop(state);
        if warn {
            log::warn!(target: "ash_profiler", "the overlay's scale must be in {SCALES:?}: using {usable} for {scale}");
        }
    }

    /// Shows no more than this many levels of the tree: 1 for the top level alone, 0 for no tree.
    /// The default is as many as fit.
    pub fn set_max_depth(&self, levels: usize) {
        self.state.lock().settings.max_depth = levels;
    }

    /// Puts the graph's budget line at this frame time. The default is a sixtieth of a second. With
    /// zero there is no line, and the graph's height follows the GPU times alone.
    pub fn set_budget(&self, budget: Duration) {
        self.state.lock().settings.budget = budget;
    }

    /// Destroys the overlay's Vulkan objects. After that, every clone does nothing, and so does a
    /// second call. The profiler may be destroyed before or after it.
    ///
    /// # Safety
    ///
    /// On the first call the device lives, and no command buffer that the overlay was drawn into is
    /// pending or is submitted later.
    pub unsafe fn destroy(&self) {
        let retire = |state: &mut State| {
            if let Some(painter) = state.painter.take() {
                state.retired = Some(painter.renderer);
            }
        };
        // SAFETY: the device lives for the first call, and a later one retires nothing.
        unsafe { self.change_and_release(retire) };
    }

    /// Changes the state, and then destroys the retired objects unless a draw still needs them.
    ///
    /// # Safety
    ///
    /// The device lives, if there are such objects.
    unsafe fn change_and_release(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock();
        change(&mut state);
        let is_idle = state.open_draws == 0;
        let retired = state.retired.take_if(|_| is_idle);
        drop(state);
        if let Some(renderer) = retired {
            // SAFETY: no buffer that uses them runs after `destroy`, and no draw is being recorded.
            unsafe { renderer.destroy() };
        }
    }
}

impl fmt::Debug for Overlay {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Overlay").finish_non_exhaustive()
    }
}
