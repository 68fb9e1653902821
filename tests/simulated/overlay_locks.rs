//! The overlay's `draw` waits for no report, and records its commands under no lock.

#[path = "../../benches/overhead/drawing_device.rs"]
mod drawing_device;
#[allow(dead_code)]
#[path = "../../benches/support/null_device.rs"]
mod null_device;

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::mpsc::channel;
use std::thread;

use ash::vk::{self, Handle};
use ash_profiler::{Corner, Overlay, Profiler};

use super::rig::PATIENCE;
use null_device::{NullDevice, command_buffer};

thread_local! {
    /// It is used in the next `vkCmdBindPipeline`, as a debug callback might use it.
    static IN_CALLBACK: Cell<Option<Overlay>> = const { Cell::new(None) };
}

extern "system" fn bind_pipeline(_: *const c_void, _: i32, _: u64) {
    if let Some(overlay) = IN_CALLBACK.take() {
        overlay.set_corner(Corner::BottomRight);
    }
}

fn profiler_and_overlay() -> (Profiler, Overlay) {
    let null = NullDevice::with(|name| match name.to_bytes() {
        b"vkCmdBindPipeline" => bind_pipeline as _,
        _ => drawing_device::find(name),
    });
    // SAFETY: the null device takes any call that it has.
    unsafe {
        let profiler = null.profiler().build().unwrap();
        let (format, pass) = (vk::Format::B8G8R8A8_SRGB, vk::RenderPass::from_raw(1));
        let (instance, device) = (&null.instance, &null.device);
        let builder =
            Overlay::builder(&profiler, instance, null.physical_device, device, format, 2);
        let overlay = builder.render_pass(pass, 0).build().unwrap();
        (profiler, overlay)
    }
}

/// Gives the number of vertices. It draws on another thread, so that a wait fails the test.
#[track_caller]
fn draw(overlay: &Overlay, with_callback: bool) -> u32 {
    let (overlay, (done, vertices)) = (overlay.clone(), channel());
    thread::spawn(move || {
        IN_CALLBACK.set(with_callback.then(|| overlay.clone()));
        let extent = vk::Extent2D::default().width(800).height(600);
        // SAFETY: the null device takes any call that it has.
        unsafe { overlay.draw(command_buffer(0), extent) };
        assert!(IN_CALLBACK.take().is_none());
        done.send(drawing_device::last_vertex_count())
    });
    vertices.recv_timeout(PATIENCE).expect("the draw waited")
}

#[test]
fn a_debug_callback_may_use_the_overlay() {
    let (_profiler, overlay) = profiler_and_overlay();
    assert!(draw(&overlay, true) > 0);
}

#[test]
fn during_a_report_it_draws_its_old_numbers_and_then_catches_up() {
    let (profiler, overlay) = profiler_and_overlay();
    let empty = draw(&overlay, false);
    // SAFETY: the null device takes any call that it has.
    unsafe { profiler.begin_frame(command_buffer(0)) };
    profiler.cpu_section("physics").end();
    profiler.end_frame();
    profiler.flush();

    let mut during_report = None;
    profiler.try_read(|_, _| during_report = Some(draw(&overlay, false)));
    assert_eq!(during_report, Some(empty));
    assert_ne!(draw(&overlay, false), empty);
}
