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

type Callback = fn(&Overlay);

thread_local! {
    /// It runs in the next `vkCmdBindPipeline`, as a debug callback or another thread might.
    static CALLBACK: Cell<Option<(Callback, Overlay)>> = const { Cell::new(None) };
    /// The vertices of the last draw, as they stood when the pipeline was destroyed.
    static DESTROYED_AFTER: Cell<Option<u32>> = const { Cell::new(None) };
}

extern "system" fn bind_pipeline(_: *const c_void, _: i32, _: u64) {
    if let Some((callback, overlay)) = CALLBACK.take() {
        callback(&overlay);
    }
}

extern "system" fn destroy_pipeline(_: *const c_void, _: u64, _: *const c_void) {
    DESTROYED_AFTER.set(Some(drawing_device::last_vertex_count()));
}

extern "system" fn destroy(_: *const c_void, _: u64, _: *const c_void) {}
extern "system" fn unmap_memory(_: *const c_void, _: u64) {}

fn profiler_and_overlay() -> (Profiler, Overlay) {
    let null = NullDevice::with(|name| match name.to_bytes() {
        b"vkCmdBindPipeline" => bind_pipeline as _,
        b"vkDestroyPipeline" => destroy_pipeline as _,
        b"vkDestroyPipelineLayout"
        | b"vkDestroyDescriptorPool"
        | b"vkDestroyDescriptorSetLayout"
        | b"vkDestroyBuffer"
        | b"vkFreeMemory" => destroy as _,
        b"vkUnmapMemory" => unmap_memory as _,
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

/// Gives the number of vertices and `DESTROYED_AFTER`. It draws on another thread, so that a wait
/// fails the test.
#[track_caller]
fn draw_with(overlay: &Overlay, callback: Callback) -> (u32, Option<u32>) {
    let (overlay, (done, outcome)) = (overlay.clone(), channel());
    thread::spawn(move || {
        CALLBACK.set(Some((callback, overlay.clone())));
        let extent = vk::Extent2D::default().width(800).height(600);
        // SAFETY: the null device takes any call that it has.
        unsafe { overlay.draw(command_buffer(0), extent) };
        assert!(CALLBACK.take().is_none());
        done.send((drawing_device::last_vertex_count(), DESTROYED_AFTER.get()))
    });
    outcome.recv_timeout(PATIENCE).expect("the draw waited")
}

#[track_caller]
fn draw(overlay: &Overlay) -> u32 {
    draw_with(overlay, |_| {}).0
}

#[test]
fn a_debug_callback_may_use_the_overlay() {
    let (_profiler, overlay) = profiler_and_overlay();
    let (vertices, destroyed_after) = draw_with(&overlay, |it| it.set_corner(Corner::BottomRight));
    assert!(vertices > 0);
    assert_eq!(destroyed_after, None);
}

#[test]
fn a_destroy_during_a_draw_takes_effect_when_the_draw_is_recorded() {
    let (_profiler, overlay) = profiler_and_overlay();
    // SAFETY: nothing is submitted.
    let (vertices, destroyed_after) = draw_with(&overlay, |it| unsafe { it.destroy() });
    assert!(vertices > 0);
    assert_eq!(destroyed_after, Some(vertices));
}

#[test]
fn during_a_report_it_draws_its_old_numbers_and_then_catches_up() {
    let (profiler, overlay) = profiler_and_overlay();
    let empty = draw(&overlay);
    // SAFETY: the null device takes any call that it has.
    unsafe { profiler.begin_frame(command_buffer(0)) };
    profiler.cpu_section("physics").end();
    profiler.end_frame();
    profiler.flush();

    let mut during_report = None;
    profiler.try_read(|_, _| during_report = Some(draw(&overlay)));
    assert_eq!(during_report, Some(empty));
    assert_ne!(draw(&overlay), empty);
}
