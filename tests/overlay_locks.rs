//! The overlay's `draw` waits for no report, and records its commands under no lock.
#![cfg(all(feature = "enabled", feature = "overlay"))]

mod common;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::mpsc::channel;
use std::thread;
use std::time::Duration;

use ash::vk::{self, Handle};
use ash_profiler::{Corner, Overlay, Profiler};
use testkit::simulated::{Call, Command, Config, Gpu, on_each_call};

use common::Control;

thread_local! {
    /// It runs in this thread's next allocation, which is the one way into a report's lock.
    static INTERRUPTION: Cell<Option<&'static dyn Fn()>> = const { Cell::new(None) };
}

struct Interruptible;

// SAFETY: the blocks are the system allocator's.
unsafe impl GlobalAlloc for Interruptible {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        INTERRUPTION.take().inspect(|interrupt| interrupt());
        // SAFETY: the layout is the caller's.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block came from `alloc` with this layout.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Interruptible = Interruptible;

#[derive(Clone)]
struct Scene {
    overlay: Overlay,
    profiler: Profiler,
    gpu: Arc<Gpu>,
}

impl Scene {
    fn new() -> Self {
        let gpu = Arc::new(Gpu::new(Config::default()));
        let profiler = common::build(common::builder(&gpu, &Config::default())).unwrap();
        let (format, pass) = (vk::Format::B8G8R8A8_SRGB, vk::RenderPass::from_raw(1));
        let (instance, device) = (&gpu.instance, &gpu.device);
        let builder = Overlay::builder(&profiler, instance, gpu.physical_device, device, format, 2);
        // SAFETY: the simulated device takes any render pass.
        let overlay = unsafe { builder.render_pass(pass, 0).build() }.unwrap();
        Self {
            overlay,
            profiler,
            gpu,
        }
    }

    /// Gives the number of vertices, and the Vulkan calls. `callback` runs in the first of those, as
    /// a debug callback or another thread might. It draws on another thread, so that a wait fails
    /// the test.
    #[track_caller]
    fn draw_with(&self, callback: fn(&Overlay)) -> (i64, Vec<Call>) {
        let (Self { overlay, gpu, .. }, (done, outcome)) = (self.clone(), channel());
        thread::spawn(move || {
            let (cmd, (note, calls)) = (gpu.begin(), channel());
            let once = Cell::new(Some(overlay.clone()));
            let in_call = move |call| {
                note.send(call).unwrap();
                once.take().inspect(callback);
            };
            let extent = vk::Extent2D::default().width(800).height(600);
            // SAFETY: the simulated device checks every handle and state.
            on_each_call(in_call, || unsafe { overlay.draw(cmd, extent) });
            let [Command::Work(vertices)] = gpu.commands(cmd)[..] else {
                panic!("there is not just one draw");
            };
            done.send((vertices, Vec::from_iter(calls)))
        });
        outcome
            .recv_timeout(Duration::from_secs(20))
            .expect("the draw waited or failed")
    }

    #[track_caller]
    fn draw(&self) -> i64 {
        self.draw_with(|_| {}).0
    }
}

#[test]
fn a_debug_callback_may_use_the_overlay() {
    let (vertices, calls) = Scene::new().draw_with(|it| it.set_corner(Corner::BottomRight));
    assert!(vertices > 0);
    assert!(!calls.contains(&Call::DestroyObject));
}

#[test]
fn a_destroy_during_a_draw_takes_effect_when_the_draw_is_recorded() {
    // SAFETY: nothing is submitted.
    let (vertices, calls) = Scene::new().draw_with(|it| unsafe { it.destroy() });
    assert!(vertices > 0);
    let first = |kind| calls.iter().position(|&call| call == kind).unwrap();
    assert!(first(Call::CmdDraw) < first(Call::DestroyObject));
}

#[test]
fn during_a_report_it_draws_its_old_numbers_and_then_catches_up() {
    let scene = Scene::new();
    let (empty, cmd) = (scene.draw(), scene.gpu.begin());
    scene.profiler.start_frame(cmd);
    scene.profiler.cpu_section("physics").end();
    scene.profiler.end_frame();
    scene.gpu.submit(cmd);
    scene.gpu.run();
    scene.profiler.flush();

    let during_report = Rc::new(Cell::new(None));
    let (other, drawn) = (scene.clone(), during_report.clone());
    INTERRUPTION.set(Some(Box::leak(Box::new(move || {
        drawn.set(Some(other.draw()))
    }))));
    scene.profiler.update_recent_frames(&mut Vec::new());
    assert_eq!(during_report.get(), Some(empty));
    assert_ne!(scene.draw(), empty);
}
