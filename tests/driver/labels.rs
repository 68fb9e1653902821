//! The two uses of labels that crash Mesa 22.3, and what the report says of a real device.

use std::sync::Arc;

use ash_profiler::LossCause::{LabelSkipped, LeftOpen};
use ash_profiler::Profiler;

use crate::support::{FRAMES, gpu_stats, losses, record_frame, run_frames};
use crate::validated::{BOTH_RESET_MODES, Setup, profiled};
use crate::vulkan::{Commands, Gpu, Workload};

/// A section continues in a second buffer and ends, and another begins there.
pub fn frame_with_a_continued_section(gpu: &Arc<Gpu>, profiler: &Profiler, work: &Workload) {
    let [mut first, mut second] = [(); 2].map(|()| Commands::new(gpu).unwrap());
    let b = second.begin().unwrap();
    // SAFETY: both buffers are recording until after the guards drop, and are submitted in order.
    record_frame(&mut first, profiler, |a| unsafe {
        let mut both = profiler.section(a, "both");
        profiler.scope(a, "in a", || work.record(a, 1));
        both.continue_in(b);
        profiler.scope(b, "in b", || work.record(b, 1));
        both.end();
        profiler.scope(b, "after", || work.record(b, 1));
    });
    second.end().unwrap();
    first.submit().unwrap();
    second.submit().unwrap();
}

/// A guard outlives its frame, and drops when its buffer is recorded again.
pub fn frames_with_a_stale_guard(
    gpu: &Arc<Gpu>,
    profiler: &Profiler,
    work: &Workload,
    between: &mut dyn FnMut(),
) {
    let (mut commands, mut stale) = (Commands::new(gpu).unwrap(), None);
    record_frame(&mut commands, profiler, |cmd| {
        // SAFETY: `cmd` is recording now, and again when the guard drops.
        stale = Some(unsafe { profiler.section(cmd, "stale") });
    });
    commands.submit().unwrap();
    commands.wait().unwrap();
    between();
    // SAFETY: `cmd` is recording until after the guards drop.
    record_frame(&mut commands, profiler, |cmd| unsafe {
        drop(stale);
        let _scene = profiler.section(cmd, "scene");
        profiler.scope(cmd, "shadows", || work.record(cmd, 1));
    });
    commands.submit().unwrap();
}

#[test]
fn a_section_begins_where_a_continued_one_has_ended() {
    for setup in BOTH_RESET_MODES {
        let report = profiled(setup, |gpu, profiler| {
            let work = Workload::new(gpu, profiler).unwrap();
            (0..FRAMES).for_each(|_| frame_with_a_continued_section(gpu, profiler, &work));
        });
        for path in [&["both"][..], &["both", "in b"], &["after"]] {
            assert_eq!(gpu_stats(&report, path).samples, FRAMES);
        }
        let lost = losses(&report);
        assert!(lost.is_empty() || lost == [(LabelSkipped, FRAMES as u64)]);
    }
}

#[test]
fn a_guard_outlives_its_frame_and_drops_in_the_re_recorded_buffer() {
    for setup in BOTH_RESET_MODES {
        let report = profiled(setup, |gpu, profiler| {
            let work = Workload::new(gpu, profiler).unwrap();
            frames_with_a_stale_guard(gpu, profiler, &work, &mut || {});
        });
        assert_eq!(gpu_stats(&report, &["scene", "shadows"]).samples, 1);
        assert_eq!(losses(&report), [(LeftOpen, 1)]);
    }
}

#[test]
fn the_report_names_the_device_and_has_a_note_only_for_lavapipe() {
    let mut name = String::new();
    let report = profiled(Setup::Bare, |gpu, profiler| {
        name = gpu.name();
        run_frames(gpu, profiler, 1, |_, _| {});
    });
    assert_eq!(report.device.name, name);
    assert!(!report.device.driver.is_empty());
    let has_note = report.notes.iter().any(|it| it.contains("lavapipe"));
    assert_eq!(has_note, name.contains("llvmpipe"), "{report}");
}
