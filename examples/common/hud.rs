//! The profiler's overlay, over the finished picture.

use ash_profiler::Overlay;

use super::screen::Screen;
use super::{Context, FRAMES_IN_FLIGHT, Frame, Result};

const YELLOW: [u8; 3] = [240, 228, 66];

pub struct Hud {
    overlay: Overlay,
}

impl Hud {
    /// # Safety
    /// The result must drop before the device, once the GPU has finished its draws.
    pub unsafe fn new(context: &Context, screen: &Screen, scale: f32) -> Result<Self> {
        let Context { gpu, profiler, .. } = context;
        // SAFETY: the handles are the device's own, and it outlives the overlay.
        let overlay = unsafe {
            Overlay::builder(
                profiler,
                &gpu.instance,
                gpu.physical_device,
                &gpu.device,
                screen.format,
                FRAMES_IN_FLIGHT,
            )
            .render_pass(*screen.pass.raw, 0)
            .build()?
        };
        overlay.set_scale(scale);
        Ok(Self { overlay })
    }

    /// It could be the last draw of the display pass. It has a pass of its own because lavapipe
    /// can't time the parts of one.
    ///
    /// # Safety
    /// `frame.cmd` is recording, outside a render pass, and has prepared `target`.
    pub unsafe fn draw(&self, frame: &Frame<'_>, screen: &Screen, target: usize) {
        let &Frame {
            profiler,
            cmd,
            extent,
            ..
        } = frame;
        // SAFETY: the target is prepared, and every screen's pass is compatible with the first one's.
        unsafe {
            let _overlay = profiler.options().color(YELLOW).section(cmd, "overlay");
            let framebuffer = &screen.targets[target].framebuffer;
            screen
                .pass
                .record(cmd, framebuffer, || self.overlay.draw(cmd, extent));
        }
    }
}

impl Drop for Hud {
    fn drop(&mut self) {
        // SAFETY: the caller of `new` waits for the device before this drop, so the overlay is idle.
        unsafe { self.overlay.destroy() };
    }
}
