//! The files themselves: their size, and what a bad path, a full disk or a killed process leaves.

use std::io::ErrorKind;
use std::time::Duration;

use ash_profiler::{AsyncEvent, Event, Frame, SingleShot, Sink, Span};

use super::super::rig::{PACE, us};
use super::viewer::{FORMATS, scratch};

/// Writes a frame of top-level sections, which cost most because each has a flow.
fn write_frame(sink: &mut dyn Sink, number: u32, names: &[String]) {
    let start = PACE * number;
    let span = |(index, name): (u64, _)| {
        let during = |from: Duration| Some(from + us(index)..from + us(index + 1));
        Span {
            name,
            thread: 1,
            queue: Some("main"),
            cpu: during(start),
            gpu: during(start + PACE),
            ..Span::default()
        }
    };
    let sections: Vec<_> = (0..)
        .zip(names.iter().map(String::as_str))
        .map(span)
        .collect();
    let frame = Frame {
        number: number.into(),
        interval: start..start + PACE,
        gpu: Some(us(names.len() as u64)),
        sections: &sections,
        ..Frame::default()
    };
    sink.write(&Event::Frame(frame)).unwrap();
}

fn names(count: usize) -> Vec<String> {
    (0..count)
        .map(|index| format!("render pass {index:04}"))
        .collect()
}

#[test]
fn a_path_that_cannot_be_written_is_an_error_that_names_it() {
    let (_folder, missing) = scratch();
    let path = missing.join("out");
    for format in FORMATS {
        let error = format.create(&path).err().unwrap();
        assert_eq!(error.kind(), ErrorKind::NotFound);
        let message = error.to_string();
        assert!(message.contains(&format!("{path:?}")), "{message}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_stops_the_sink_and_nothing_else() {
    use super::super::device::Config;
    use super::super::rig::{Rig, gpu, losses};

    for format in FORMATS {
        let rig = Rig::new(Config::default());
        let sink = format.attach(&rig, "/dev/full".as_ref());
        rig.frames_of(10, "scene", us(500));
        let error = rig.detach(sink).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::StorageFull);
        assert!(error.to_string().contains("/dev/full"), "{error}");

        rig.frames_of(10, "scene", us(500));
        let report = rig.settle();
        assert_eq!(gpu(&report, "scene"), (20, us(500)));
        assert_eq!(losses(&report), [(ash_profiler::LossCause::SinkFailed, 1)]);
    }
}

#[test]
fn a_trace_that_was_never_finished_is_whole_up_to_its_last_flush() {
    let names = names(5);
    for format in FORMATS {
        let (_folder, path) = scratch();
        let mut sink = format.create(&path).unwrap();
        sink.flush().unwrap();
        assert!(format.read(&path).slices.is_empty());
        for number in 0..4 {
            sink.flush().unwrap();
            write_frame(&mut *sink, number, &names);
        }
        assert_eq!(format.read(&path).on("GPU main").len(), 3 * 5);
    }
}

#[test]
fn a_trace_that_is_never_flushed_still_streams_out_in_whole_frames() {
    let names = names(100);
    for format in FORMATS {
        let (_folder, path) = scratch();
        let mut sink = format.create(&path).unwrap();
        (0..40).for_each(|number| write_frame(&mut *sink, number, &names));
        let trace = format.read(&path);
        let frames = trace.on("Frames").len();
        assert!(frames > 30, "{frames}");
        assert_eq!(trace.flows().len(), frames * 100);
    }
}

#[test]
fn ever_new_names_stay_right_past_the_point_where_they_are_forgotten() {
    let name = |number| format!("{number:x>1000}");
    for format in FORMATS {
        let (_folder, path) = scratch();
        let mut sink = format.create(&path).unwrap();
        let mut expected = Vec::new();
        for number in 0..50 {
            let mut names: Vec<_> = (0..50).map(|index| name(number * 50 + index)).collect();
            names.push("steady".to_owned());
            write_frame(&mut *sink, number, &names);
            expected.extend(names);
        }
        sink.finish().unwrap();
        let trace = format.read(&path);
        for track in ["thread 1", "GPU main"] {
            assert!(trace.on(track).iter().map(|slice| slice.0).eq(&expected));
        }
    }
}

#[test]
#[cfg(feature = "perfetto")]
fn a_section_costs_under_100_bytes_even_an_hour_in() {
    let (_folder, path) = scratch();
    let mut sink = ash_profiler::PerfettoSink::create(&path).unwrap();
    let (names, frames) = (names(20), 360_000..360_200);
    let sections = names.len() * frames.len();
    frames.for_each(|number| write_frame(&mut sink, number, &names));
    sink.finish().unwrap();
    let bytes = std::fs::metadata(&path).unwrap().len() as f64 / sections as f64;
    assert!((60.0..100.0).contains(&bytes), "{bytes} bytes a section");
}

#[test]
fn memory_stays_flat_with_ever_new_names_threads_and_tracks() {
    for format in FORMATS {
        let peak_bytes = |events: u32| {
            let (_folder, path) = scratch();
            let mut sink = format.create(&path).unwrap();
            let write = |number: u32| {
                let name = &format!("{number:x>500}");
                let time = PACE * number..PACE * number + us(1);
                let sections = &[Span {
                    name,
                    thread: number + 1,
                    queue: Some("main"),
                    cpu: Some(time.clone()),
                    gpu: Some(time.clone()),
                    ..Span::default()
                }];
                let on_new_track = AsyncEvent {
                    track: name,
                    category: name,
                    name,
                    time,
                };
                sink.write(&Event::SingleShot(SingleShot { sections }))
                    .unwrap();
                sink.write(&Event::Async(on_new_track)).unwrap();
            };
            allocation_counter::measure(|| (0..events).for_each(write)).bytes_max
        };
        let (short, long) = (peak_bytes(5_000), peak_bytes(15_000));
        assert!(long < short * 5 / 4, "{format:?}: {short}, then {long}");
    }
}
