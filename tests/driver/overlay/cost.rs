//! What a draw of the overlay records and allocates, counted exactly.

use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::time::{Duration, Instant};

use ash::vk;
use ash_profiler::{Overlay, ProfilerBuilder};

use super::destroy;
use super::target::{PLAIN, Target};
use crate::validated::{Setup, profile};
use crate::vulkan::{Commands, Gpu};

thread_local! {
    /// The number of draw calls, and the vertices of the last.
    static DRAWS: Cell<(usize, u32)> = const { Cell::new((0, 0)) };
}

extern "system" fn count_draw(_: vk::CommandBuffer, vertices: u32, _: u32, _: u32, _: u32) {
    DRAWS.set((DRAWS.get().0 + 1, vertices));
}

/// The same device, except that a draw is only counted, and that any other command but for
/// binding and setting state, and any wait or submit, is missing, so that ash panics.
fn restricted(gpu: &Gpu) -> ash::Device {
    let load = |name: &CStr| {
        let text = name.to_str().unwrap();
        let is = |prefix| text.starts_with(prefix);
        if text == "vkCmdDraw" {
            count_draw as *const c_void
        } else if is("vkCmd") && !is("vkCmdBind") && !is("vkCmdSet")
            || is("vkQueue")
            || text.contains("Wait")
        {
            std::ptr::null()
        } else {
            // SAFETY: the device is the instance's.
            let function = unsafe {
                gpu.instance
                    .get_device_proc_addr(gpu.device.handle(), name.as_ptr())
            };
            function.map_or(std::ptr::null(), |function| function as *const c_void)
        }
    };
    // SAFETY: each function is the device's own, has the right signature, or is null.
    unsafe { ash::Device::load_with(load, gpu.device.handle()) }
}

#[test]
fn a_warm_frame_is_one_draw_call_with_no_allocation_and_no_wait() {
    // A busy machine would make hitches, and the report keeps the names that explain them.
    fn no_hitches(builder: ProfilerBuilder) -> ProfilerBuilder {
        builder.hitch_threshold(2.0, Duration::from_secs(3_600))
    }
    profile(Setup::Bare, no_hitches, |gpu, profiler| {
        let target = Target::new(gpu, PLAIN);
        let device = restricted(gpu);
        let builder = Overlay::builder(
            profiler,
            &gpu.instance,
            gpu.physical_device,
            &device,
            PLAIN.format,
            1,
        );
        // SAFETY: the builder describes the target.
        let overlay = unsafe { builder.render_pass(*target.pass.raw, 0).build() }.unwrap();
        let mut commands = Commands::new(gpu).unwrap();
        let names: Vec<_> = (0..50).map(|index| format!("pass {index}")).collect();

        // Each phase is long enough to fill the window, and to refresh the digits.
        let [warming_up, warm] = [(); 2].map(|()| {
            let (start, mut frames, mut allocations) = (Instant::now(), 0, 0);
            DRAWS.set((0, 0));
            while frames < 140 || start.elapsed() < Duration::from_millis(600) {
                let cmd = commands.begin().unwrap();
                // SAFETY: the buffer is recording, and `begin` has waited for the last frame.
                unsafe {
                    profiler.begin_frame(cmd);
                    names
                        .iter()
                        .for_each(|name| profiler.section(cmd, name).end());
                    target.pass.record(cmd, &target.framebuffer, || {
                        let draw = || overlay.draw(cmd, target.framebuffer.extent);
                        allocations += allocation_counter::measure(draw).count_total;
                    });
                }
                profiler.end_frame();
                commands.end().unwrap();
                commands.submit().unwrap();
                frames += 1;
            }
            // The last refresh may have come before the window was full, and reports keep scratch
            // space for the window that they have seen.
            assert_eq!(profiler.report().sections.len(), names.len());
            let (draws, vertices) = DRAWS.get();
            assert_eq!(draws, frames);
            assert!(
                vertices > 6 * 400,
                "the tree is missing: {vertices} vertices"
            );
            allocations
        });
        assert!(warming_up > 0);
        assert_eq!(warm, 0);
        commands.wait().unwrap();
        destroy(&overlay);
    });
}
