//! The frame loop of the examples that have a picture, in a window or offscreen.

use std::io::{Write, stdout};
use std::time::{Duration, Instant};

use ash::vk;
use ash_profiler::Profiler;

use super::flags::{cannot_write, check_writable};
use super::screen::Screen;
use super::window::Window;
use super::{Commands, Context, LoopFlags, RenderPass, Result};

pub const FRAMES_IN_FLIGHT: usize = 2;

/// How long a headless run lasts unless a flag says.
const HEADLESS_TIME: Duration = Duration::from_secs(5);

pub struct Frame<'a> {
    pub profiler: &'a Profiler,
    pub cmd: vk::CommandBuffer,
    pub number: u64,
    /// Which of the [`FRAMES_IN_FLIGHT`] this is. The slot's previous frame has finished.
    pub slot: usize,
    /// The time to animate by. Offscreen, each frame is 1/60 s on, so that pictures repeat.
    pub seconds: f32,
    pub extent: vk::Extent2D,
}

pub trait App {
    /// Called, with the device idle, each time that the picture changes size.
    fn resize(&mut self, _context: &Context, _extent: vk::Extent2D) -> Result {
        Ok(())
    }

    /// Records all that comes before the picture is displayed.
    ///
    /// # Safety
    /// `frame.cmd` is recording, outside a render pass, and the profiler's frame has begun.
    unsafe fn record(&mut self, frame: &Frame<'_>) -> Result;

    /// Covers the screen with the picture. The loop times this as the section "display".
    ///
    /// # Safety
    /// `frame.cmd` is recording, inside the screen's render pass.
    unsafe fn display(&mut self, frame: &Frame<'_>);
}

/// Runs the app that `create` makes for the screen's sRGB render pass and its first size.
pub fn run<A: App>(
    title: &str,
    flags: &LoopFlags,
    create: impl FnOnce(&Context, &RenderPass, vk::Extent2D) -> Result<A>,
) -> Result {
    flags
        .screenshot
        .as_deref()
        .map(check_writable)
        .transpose()?;
    let mut window = if flags.headless {
        None
    } else {
        Window::open(title, flags.size)?
    };
    let surface = window.as_ref().map(|window| window.surface);
    let context = match &window {
        Some(window) => Context::new(&window.instance, surface, &flags.profiler)?,
        None => Context::headless(&flags.profiler)?,
    };
    if window.is_none() && !flags.headless {
        writeln!(
            stdout(),
            "There is no display that it can draw to, so it renders offscreen."
        )?;
    }
    let Context { gpu, profiler, .. } = &context;
    let new_screen = |size| Screen::new(gpu, surface, size, flags.screenshot.is_some());
    let mut screen = new_screen(flags.size)?;
    let mut app = create(&context, &screen.pass, screen.extent)?;
    #[cfg(feature = "overlay")]
    // SAFETY: it drops after `slots` and before `context`.
    let hud = unsafe {
        super::hud::Hud::new(
            &context,
            &screen,
            window.as_ref().map_or(1.0, Window::scale),
        )?
    };
    let mut show_overlay = !flags.no_overlay;
    // These drop first, and wait for the frames that still use the app's objects.
    let mut slots = (0..FRAMES_IN_FLIGHT)
        .map(|_| Commands::new(gpu))
        .collect::<Result<Vec<_>>>()?;

    let unattended = window.is_none() && flags.frames.is_none();
    let time_limit = flags.seconds.or(unattended.then_some(HEADLESS_TIME));
    let start = Instant::now();
    let (mut number, mut stopping) = (0, false);
    loop {
        stopping |= time_limit.is_some_and(|limit| start.elapsed() >= limit);
        if let Some(window) = &mut window {
            let input = window.poll();
            stopping |= input.close;
            show_overlay ^= input.toggle_overlay;
            let size = window.size();
            if size.width == 0 || size.height == 0 {
                if stopping {
                    break;
                }
                continue;
            }
            if !screen.fits(size) {
                drop(screen);
                screen = new_screen(size)?;
                app.resize(&context, screen.extent)?;
            }
        }
        let slot = number as usize % FRAMES_IN_FLIGHT;
        // With the waits marked, the report can tell what holds the frame back.
        let fence = profiler.wait_section("fence");
        slots[slot].wait()?;
        fence.end();
        let cmd = slots[slot].begin()?;
        let acquire = window
            .is_some()
            .then(|| profiler.wait_section("acquire image"));
        let Some(target) = screen.acquire(slot)? else {
            continue;
        };
        drop(acquire);
        let seconds = match window {
            Some(_) => start.elapsed().as_secs_f32(),
            None => number as f32 / 60.0,
        };
        let frame = Frame {
            profiler,
            cmd,
            number,
            slot,
            seconds,
            extent: screen.extent,
        };
        let framebuffer = &screen.targets[target].framebuffer;
        number += 1;
        stopping |= flags.frames == Some(number);

        // SAFETY: `cmd` is recording, each section ends outside a render pass and before the
        // buffer does, and the buffer is submitted once.
        unsafe {
            profiler.begin_frame(cmd);
            screen.prepare(cmd, target);
            app.record(&frame)?;
            profiler.scope(cmd, "display", || {
                screen.pass.record(cmd, framebuffer, || app.display(&frame));
            });
            if show_overlay {
                #[cfg(feature = "overlay")]
                hud.draw(&frame, &screen, target);
            }
            // Before the submit, so that reading earlier frames can't wait behind this one.
            profiler.end_frame_in(cmd);
            screen.submit(profiler, &mut slots[slot], slot, target, stopping)?;
        }
        if stopping {
            break;
        }
        context.print_each_second()?;
    }

    gpu.wait_idle()?;
    let seconds = start.elapsed().as_secs_f64();
    context.finish()?;
    let rate = number as f64 / seconds;
    writeln!(
        stdout(),
        "\nWall clock: {number} frames in {seconds:.2} s, {rate:.2} frames a second"
    )?;
    if let Some(path) = &flags.screenshot {
        screen
            .save(path)
            .map_err(|error| cannot_write(path, error))?;
    }
    Ok(())
}
