//! A window that a plain loop can poll, and its surface.

use std::ffi::CStr;
use std::sync::Arc;
use std::time::Duration;

use ash::{khr, vk};
use raw_window_handle::{HasDisplayHandle, HasWindowHandle};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::keyboard::{Key, NamedKey};
use winit::platform::pump_events::EventLoopExtPumpEvents;
use winit::window::{WindowAttributes, WindowId};

use super::{Instance, Result};

/// What the user did since the last poll.
#[derive(Default)]
pub struct Input {
    pub close: bool,
    pub toggle_overlay: bool,
}

pub struct Window {
    pub instance: Arc<Instance>,
    pub surface: vk::SurfaceKHR,
    raw: winit::window::Window,
    event_loop: EventLoop<()>,
}

impl Window {
    /// Returns `None` where there is no display, or no driver can draw to it.
    pub fn open(title: &str, size: vk::Extent2D) -> Result<Option<Self>> {
        let Ok(mut event_loop) = EventLoop::new() else {
            return Ok(None);
        };
        let attributes = WindowAttributes::default()
            .with_title(title)
            .with_inner_size(PhysicalSize::new(size.width, size.height));
        let mut events = Events {
            to_open: Some(attributes),
            ..Default::default()
        };
        let raw = loop {
            event_loop.pump_app_events(Some(Duration::ZERO), &mut events);
            if let Some(opened) = events.opened.take() {
                break opened
                    .map_err(|error| format!("cannot open a window ({error}): try --headless"))?;
            }
        };
        let (display, window) = (
            raw.display_handle()?.as_raw(),
            raw.window_handle()?.as_raw(),
        );
        // SAFETY: the names are static C strings, and `drop` destroys the surface before the window.
        unsafe {
            let extensions = ash_window::enumerate_required_extensions(display)?;
            let extensions: Vec<_> = extensions
                .iter()
                .map(|&name| CStr::from_ptr(name))
                .collect();
            let Ok(instance) = Instance::new(vk::API_VERSION_1_2, &extensions, Default::default())
            else {
                return Ok(None);
            };
            let surface =
                ash_window::create_surface(&instance.entry, &instance, display, window, None)?;
            Ok(Some(Self {
                instance,
                surface,
                raw,
                event_loop,
            }))
        }
    }

    /// Handles the window's events. While it has no area, this also waits a little for one.
    pub fn poll(&mut self) -> Input {
        let vk::Extent2D { width, height } = self.size();
        let patience = Duration::from_millis(if width == 0 || height == 0 { 50 } else { 0 });
        let mut events = Events::default();
        self.event_loop.pump_app_events(Some(patience), &mut events);
        events.input
    }

    pub fn scale(&self) -> f32 {
        self.raw.scale_factor() as f32
    }

    pub fn size(&self) -> vk::Extent2D {
        let PhysicalSize { width, height } = self.raw.inner_size();
        vk::Extent2D { width, height }
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        let surfaces = khr::surface::Instance::new(&self.instance.entry, &self.instance);
        // SAFETY: the frame loop drops the swapchain before the window.
        unsafe { surfaces.destroy_surface(self.surface, None) };
    }
}

#[derive(Default)]
struct Events {
    to_open: Option<WindowAttributes>,
    opened: Option<std::result::Result<winit::window::Window, winit::error::OsError>>,
    input: Input,
}

impl ApplicationHandler for Events {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        self.opened = self
            .to_open
            .take()
            .map(|attributes| event_loop.create_window(attributes));
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested => self.input.close = true,
            WindowEvent::KeyboardInput {
                event,
                is_synthetic: false,
                ..
            } if event.state.is_pressed() && !event.repeat => match event.logical_key.as_ref() {
                Key::Named(NamedKey::Escape) => self.input.close = true,
                Key::Character("o" | "O") => self.input.toggle_overlay ^= true,
                _ => {}
            },
            _ => {}
        }
    }
}
