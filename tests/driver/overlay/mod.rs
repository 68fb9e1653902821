//! The overlay's pixels.

mod cost;
mod target;

use std::sync::Arc;

use ash::vk;
use ash_profiler::{Corner, Overlay, OverlayError, Profiler};
use gpu_allocator::MemoryLocation;

use crate::validated::{Setup, profile};
use crate::vulkan::{Buffer, Commands, Gpu};
use target::{Kind, PLAIN, Picture, Target, difference};

/// A name, a colour and a number of copies.
const PASSES: [(&str, [u8; 3], usize); 2] =
    [("light", [220, 60, 140], 1), ("heavy", [40, 200, 90], 3)];
const SRGB: Kind = Kind {
    format: vk::Format::R8G8B8A8_SRGB,
    ..PLAIN
};

/// Runs `test` with a profiler that has timed some frames, and whose report now stands still.
fn with_timed_frames(setup: Setup, test: impl FnOnce(&Arc<Gpu>, &Profiler)) {
    profile(
        setup,
        |builder| builder,
        |gpu, profiler| {
            let [from, to] =
                [(); 2].map(|()| Buffer::new(gpu, 4 << 20, MemoryLocation::GpuOnly).unwrap());
            for _ in 0..12 {
                // SAFETY: the buffer is recording, outside a render pass, and is submitted once.
                let record = |cmd| unsafe {
                    profiler.begin_frame(cmd);
                    for (name, color, copies) in PASSES {
                        let _pass = profiler.options().color(color).section(cmd, name);
                        for _ in 0..copies {
                            gpu.barrier(cmd);
                            from.copy_to(cmd, &to);
                        }
                    }
                    profiler.end_frame();
                };
                gpu.run_once(record).unwrap();
            }
            profiler.flush();
            test(gpu, profiler);
        },
    );
}

fn destroy(overlay: &Overlay) {
    // SAFETY: the tests wait for each of their submits.
    unsafe { overlay.destroy() };
}

/// The first picture of a new overlay.
fn picture(
    gpu: &Arc<Gpu>,
    profiler: &Profiler,
    kind: Kind,
    configure: impl FnOnce(&Overlay),
) -> Picture {
    let mut target = Target::new(gpu, kind);
    let overlay = target.overlay(profiler, 1);
    configure(&overlay);
    let picture = target.render(&overlay, kind.size);
    destroy(&overlay);
    picture
}

#[test]
fn on_vulkan_1_0_the_panels_area_changes_and_the_rest_does_not() {
    with_timed_frames(Setup::Bare, |gpu, profiler| {
        let picture = picture(gpu, profiler, PLAIN, |_| ());
        let [left, top, right, bottom] = picture.bounds().unwrap();
        assert_eq!([left, top, right], [8, 8, 443]);
        assert!((250..320).contains(&bottom), "{bottom}");
        // All but the rounded corners.
        let untouched = (right - left) * (bottom - top) - picture.changed().count();
        assert!((4..60).contains(&untouched), "{untouched}");
        assert!(
            picture.pixels.iter().all(|pixel| pixel[3] == 255),
            "an opaque target stays so"
        );

        let title = picture
            .rows()
            .take(32)
            .skip(16)
            .flat_map(|row| &row[16..100]);
        let ink = title.filter(|pixel| pixel[0] > 100).count();
        assert!(
            (80..400).contains(&ink),
            "the first title has {ink} bright pixels"
        );
    });
}

#[test]
fn a_bars_length_follows_its_share() {
    with_timed_frames(Setup::Bare, |gpu, profiler| {
        let report = profiler.report();
        for kind in [PLAIN, SRGB] {
            let picture = picture(gpu, profiler, kind, |_| ());
            for (name, color, _) in PASSES {
                let matching = |row: &[[u8; 4]]| {
                    row.iter()
                        .filter(|pixel| difference(&color, *pixel) <= 1)
                        .count()
                };
                // The lowest pixels of the colour are its row's: a swatch of 7 by 7, and the bar.
                let lengths = picture
                    .rows()
                    .rev()
                    .map(matching)
                    .filter(|&count| count > 0);
                let bar = lengths.take(4).max().unwrap() - 7;
                let gpu_time = report.section(&[name]).unwrap().gpu.unwrap().mean;
                let share = gpu_time.div_duration_f64(report.frame.gpu.unwrap().mean);
                assert!(
                    (bar as f64 - 53.0 * share).abs() <= 1.0,
                    "{name}: {bar} pixels for {share}"
                );
            }
        }
    });
}

#[test]
fn srgb_and_unorm_targets_look_alike_and_let_the_picture_through() {
    with_timed_frames(Setup::Bare, |gpu, profiler| {
        let [over_black, over_white] = [0, 255].map(|background| {
            let [unorm, srgb] = [PLAIN, SRGB]
                .map(|kind| picture(gpu, profiler, Kind { background, ..kind }, |_| ()));
            // Only the soft edges of glyphs and corners differ by more than rounding.
            let differing = |by| {
                unorm
                    .differences(&srgb)
                    .filter(|&difference| difference > by)
                    .count()
            };
            assert!(
                differing(4) < unorm.changed().count() / 15,
                "{}",
                differing(4)
            );
            assert_eq!(differing(32), 0);
            srgb.rows().nth(100).unwrap()[12][1]
        });
        assert!(
            (20..35).contains(&(over_white - over_black)),
            "{over_black}, {over_white}"
        );
    });
}

#[test]
fn multisampling_a_depth_attachment_and_dynamic_rendering_change_no_pixel() {
    with_timed_frames(Setup::HostReset, |gpu, profiler| {
        let plain = picture(gpu, profiler, PLAIN, |_| ());
        let multisampled = Kind {
            samples: vk::SampleCountFlags::TYPE_4,
            ..PLAIN
        };
        let dynamic = Kind {
            dynamic_rendering: true,
            ..PLAIN
        };
        let with_depth = [PLAIN, multisampled, dynamic].map(|kind| Kind {
            depth: true,
            ..kind
        });
        for kind in [multisampled, dynamic].into_iter().chain(with_depth) {
            let worst = picture(gpu, profiler, kind, |_| ())
                .differences(&plain)
                .max();
            assert!(worst <= Some(3), "{kind:?}: {worst:?}");
        }
    });
}

#[test]
fn frames_in_flight_each_keep_their_own_picture() {
    with_timed_frames(Setup::Bare, |gpu, profiler| {
        let scales = [1.0, 0.75, 1.3];
        let expected =
            scales.map(|scale| picture(gpu, profiler, PLAIN, |overlay| overlay.set_scale(scale)));
        let mut frames = scales.map(|_| (Commands::new(gpu).unwrap(), Target::new(gpu, PLAIN)));
        let overlay = frames[0].1.overlay(profiler, frames.len());
        for round in 0..2 {
            // All are recorded before any runs, as if the GPU were far behind.
            for (index, (commands, target)) in frames.iter_mut().enumerate() {
                overlay.set_scale(scales[(index + round) % 3]);
                // SAFETY: `begin` waits for the draw that last had this frame's buffer.
                unsafe { target.record(commands.begin().unwrap(), &overlay, PLAIN.size) };
                commands.end().unwrap();
            }
            for (index, (commands, target)) in frames.iter_mut().enumerate() {
                commands.submit().unwrap();
                commands.wait().unwrap();
                assert!(
                    target.picture().pixels == expected[(index + round) % 3].pixels,
                    "frame {index} of round {round}"
                );
            }
        }
        destroy(&overlay);
    });
}

#[test]
fn the_panel_follows_its_corner_through_resizes_down_to_nothing_and_back() {
    with_timed_frames(Setup::Bare, |gpu, profiler| {
        // The render pass that it was built for is gone at once, as after a swapchain's re-creation.
        let overlay = Target::new(gpu, PLAIN).overlay(profiler, 2);
        overlay.set_corner(Corner::BottomRight);
        for size @ [width, height] in [
            [640, 480],
            [301, 203],
            [120, 60],
            [30, 30],
            [0, 0],
            [900, 0],
            [900, 500],
        ] {
            let kind = Kind {
                size: size.map(|side| side.max(1)),
                ..PLAIN
            };
            let corner = Target::new(gpu, kind)
                .render(&overlay, size)
                .bounds()
                .map(|[_, _, right, bottom]| [right, bottom]);
            assert_eq!(
                corner,
                (height > 30).then(|| [width as usize - 8, height as usize - 8]),
                "{size:?}"
            );
        }
        destroy(&overlay);
    });
}

#[test]
fn a_scale_out_of_range_is_taken_as_the_nearest() {
    with_timed_frames(Setup::Bare, |gpu, profiler| {
        let at = |scale| picture(gpu, profiler, PLAIN, |overlay| overlay.set_scale(scale)).pixels;
        for (wrong, nearest) in [(-1.0, 0.75), (f32::INFINITY, 4.0), (f32::NAN, 1.0)] {
            assert!(at(wrong) == at(nearest), "{wrong}");
        }
    });
}

#[test]
fn the_digits_catch_up_with_the_profiler_by_themselves() {
    with_timed_frames(Setup::Bare, |gpu, profiler| {
        let mut target = Target::new(gpu, PLAIN);
        let overlay = target.overlay(profiler, 1);
        let before = target.render(&overlay, PLAIN.size).pixels;
        profiler.reset(0);
        // The longest that a refresh is ever put off.
        std::thread::sleep(std::time::Duration::from_secs(2));
        let after = target.render(&overlay, PLAIN.size).pixels;
        assert!(after != before);
        assert!(after == picture(gpu, profiler, PLAIN, |_| ()).pixels);
        destroy(&overlay);
    });
}

#[test]
fn after_destroy_every_clone_does_nothing() {
    with_timed_frames(Setup::Bare, |gpu, profiler| {
        let mut target = Target::new(gpu, PLAIN);
        let overlay = target.overlay(profiler, 2);
        let clone = overlay.clone();
        std::thread::spawn(move || destroy(&overlay))
            .join()
            .unwrap();
        assert_eq!(target.render(&clone, PLAIN.size).bounds(), None);
        destroy(&clone);
    });
}

#[test]
fn a_wrong_description_is_an_error_that_leaves_nothing_behind() {
    profile(
        Setup::Bare,
        |builder| builder,
        |gpu, profiler| {
            let target = Target::new(gpu, PLAIN);
            let builder = |format, frames| {
                Overlay::builder(
                    profiler,
                    &gpu.instance,
                    gpu.physical_device,
                    &gpu.device,
                    format,
                    frames,
                )
            };
            let in_pass = |format, frames| builder(format, frames).render_pass(*target.pass.raw, 0);
            let (integer, two_counts) = (
                vk::Format::R8G8B8A8_UINT,
                PLAIN.samples | vk::SampleCountFlags::TYPE_4,
            );
            for (builder, expected) in [
                (builder(PLAIN.format, 2), OverlayError::NoPass),
                (
                    builder(PLAIN.format, 2).render_pass(vk::RenderPass::null(), 0),
                    OverlayError::NoPass,
                ),
                (in_pass(PLAIN.format, 0), OverlayError::FramesInFlight(0)),
                (
                    in_pass(PLAIN.format, usize::MAX),
                    OverlayError::FramesInFlight(usize::MAX),
                ),
                (
                    in_pass(vk::Format::UNDEFINED, 2),
                    OverlayError::ColorFormat(vk::Format::UNDEFINED),
                ),
                (
                    in_pass(vk::Format::D16_UNORM, 2),
                    OverlayError::ColorFormat(vk::Format::D16_UNORM),
                ),
                (in_pass(integer, 2), OverlayError::ColorFormat(integer)),
                (
                    in_pass(PLAIN.format, 2).samples(two_counts),
                    OverlayError::Samples(two_counts),
                ),
            ] {
                // SAFETY: the handles belong together, and the rest is rejected before it is used.
                assert_eq!(unsafe { builder.build() }.unwrap_err(), expected);
            }
        },
    );
}
