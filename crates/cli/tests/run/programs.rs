//! Other people's programs, and the library's own example.

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use ash_profiler::{Event, Recording, Report, Sink};

use crate::support::{Display, Ended, RECORDING, external, losses, outline, sections};

#[track_caller]
fn assert_all_timed(report: &Report) {
    assert_eq!(losses(report), [], "{report}");
    assert!(
        sections(&report.sections)
            .iter()
            .all(|(_, it)| it.gpu.is_some()),
        "{report}"
    );
}

#[test]
fn vkcube_in_a_window() {
    let display = Display::start();
    let plain = external(&["vkcube"]).with("DISPLAY", &display.name);
    let report = plain.report(&["--frames", "40"]);
    assert_eq!(
        outline(&report.sections),
        ["pass 500x500 swapchain + D16_UNORM"]
    );
    assert_eq!((report.frames, report.pipelines.total), (40, 1));
    assert_all_timed(&report);

    // Its labels come with its validation. One begins inside the pass and ends outside.
    let labelled = external(&["vkcube", "--validate", "--c", "40"]).with("DISPLAY", &display.name);
    let alone = Ended::of(&mut labelled.alone()).exits(0);
    assert_eq!(
        complaints(&labelled.run(&["--draws"]).exits(0)),
        complaints(&alone)
    );
    let report = labelled.load(RECORDING);
    let lines = outline(&report.sections);
    let draw =
        |line: &String| line.starts_with("DrawBegin/pass ") && line.contains("/ActualDraw/draw ");
    assert!(lines.iter().any(draw), "{report}");
    assert_eq!(report.frames, 40);
    assert_all_timed(&report);
}

/// The kinds of complaint from validation, since these programs have some of their own.
fn complaints(run: &Ended) -> Vec<&str> {
    let messages = run.text.split("Validation ").skip(1);
    let mut kinds = Vec::from_iter(messages.filter_map(|it| it.split(['[', ']']).nth(1)));
    kinds.sort_unstable();
    kinds.dedup();
    kinds
}

#[test]
fn glmark2_on_zink_in_a_window() {
    let display = Display::start();
    let program = external(&["glmark2", "-s", "160x120", "-b", "shadow:nframes=20"])
        .with("DISPLAY", &display.name)
        .with("MESA_LOADER_DRIVER_OVERRIDE", "zink")
        .with("GALLIUM_DRIVER", "zink")
        .with("LIBGL_ALWAYS_SOFTWARE", "1")
        .with("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    let alone = Ended::of(&mut program.alone()).exits(0);
    let profiled = program
        .run(&["--draws", "--statistics"])
        .exits(0)
        .says("glmark2 Score");
    assert_eq!(complaints(&profiled), complaints(&alone));
    let report = program.load(RECORDING);
    let passes = report
        .sections
        .iter()
        .filter(|it| it.name.starts_with("pass "));
    assert!(
        passes.filter(|pass| !pass.children.is_empty()).count() >= 2,
        "{report}"
    );
    assert!(
        report.frames >= 20 && report.pipelines.total >= 2,
        "{report}"
    );
    assert_all_timed(&report);
}

#[test]
fn ffmpeg_makes_the_same_pictures() {
    let line = "ffmpeg -v error -y -init_hw_device vulkan=vk:0 -filter_hw_device vk -f lavfi \
        -i testsrc2=s=160x120:d=0.4 -vf \
        format=yuv420p,hwupload,hflip_vulkan,scale_vulkan=80:60,hwdownload,format=yuv420p \
        -f framemd5 sums";
    let program = external(&Vec::from_iter(line.split_whitespace()))
        .with("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    let sums = || std::fs::read_to_string(program.path("sums")).unwrap();
    let (alone, expected) = (Ended::of(&mut program.alone()).exits(0), sums());
    assert_eq!(complaints(&program.run(&[]).exits(0)), complaints(&alone));
    assert_eq!(sums(), expected);
    let report = program.load(RECORDING);
    let dispatches = report
        .sections
        .iter()
        .filter(|it| it.name.starts_with("dispatch #"));
    assert_eq!(
        Vec::from_iter(dispatches.map(|it| it.gpu.unwrap().samples)),
        [10, 10]
    );
    assert_all_timed(&report);
}

#[test]
fn the_layer_finds_every_section_of_the_library_and_agrees_with_it() {
    let words = "--headless --frames 40 --size 320x180 --no-overlay --record own.ashprof";
    let examples = testkit::build_examples(&["--all-features", "--example", "render_loop"]);
    let executable = examples.join("render_loop");
    let program = external(&Vec::from_iter(
        [executable.to_str().unwrap()]
            .into_iter()
            .chain(words.split(' ')),
    ))
    .with("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
    let (layer, library) = (program.report(&[]), program.load("own.ashprof"));
    let [ours, theirs] = [RECORDING, "own.ashprof"].map(|name| {
        let mut times = CallTimes::default();
        let mut recording = Recording::open(program.path(name)).unwrap();
        recording.feed(&mut times).unwrap();
        times.0
    });
    let (frame, mut large) = (library.frame.gpu.unwrap().p50, 0);
    for (path, section) in sections(&library.sections) {
        let Some(stats) = section.gpu else { continue };
        let ours = ours.get(&path);
        let ours = ours.unwrap_or_else(|| panic!("{path} is not in\n{layer}"));
        assert_eq!(ours.len(), theirs[&path].len(), "{path}");
        if stats.p50 > frame / 10 {
            // Call by call, as a busy machine stretches some of them between the two timestamps.
            let calls = ours.iter().zip(&theirs[&path]);
            let mut ratios = Vec::from_iter(calls.map(|(ours, own)| ours.div_duration_f64(*own)));
            ratios.sort_by(f64::total_cmp);
            assert!(
                (0.9..1.1).contains(&ratios[ratios.len() / 2]),
                "{path}: {ratios:.2?}\n{layer}\n{library}"
            );
            large += 1;
        }
    }
    assert!(large >= 2, "{library}");
}

/// The GPU time of each call in a frame, by its path of labels.
#[derive(Default)]
struct CallTimes(HashMap<String, Vec<Duration>>);

impl Sink for CallTimes {
    fn write(&mut self, event: &Event<'_>) -> io::Result<()> {
        let Event::Frame(frame) = event else {
            return Ok(());
        };
        let mut paths: Vec<String> = Vec::new();
        for span in frame.sections {
            let above = span.parent.map_or("", |parent| &paths[parent]);
            // Only the layer has a level for each pass.
            if span.name.starts_with("pass ") {
                paths.push(above.to_owned());
                continue;
            }
            let path = format!("{above}/{}", span.name);
            let time = span.gpu.as_ref().map(|it| it.end - it.start);
            self.0.entry(path[1..].to_owned()).or_default().extend(time);
            paths.push(path);
        }
        Ok(())
    }
}
