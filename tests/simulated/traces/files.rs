//! The files themselves: their size, and what a bad path, a full disk or a killed process leaves.

use std::io::ErrorKind;
use std::time::Duration;

use ash_profiler::{AsyncEvent, Event, Frame, SingleShot, Sink, Span};
use ash_profiler_core::literal;

use super::super::killed;
use super::super::rig::{PACE, us};
use super::viewer::{FORMATS, scratch};

/// Writes a frame of top-level sections, which cost most because each has a flow.
fn write_frame(sink: &mut dyn Sink, number: u32, names: &[String]) {
    let start = PACE * number;
    let span = |(index, name): (u64, _)| {
        let during = |from: Duration| Some(from + us(index)..from + us(index + 1));
        literal!(Span {
            name,
            thread: 1,
            queue: Some("main"),
            cpu: during(start),
            gpu: during(start + PACE),
            ..Span::default()
        })
    };
    let sections: Vec<_> = (0..)
        .zip(names.iter().map(String::as_str))
        .map(span)
        .collect();
    let frame = literal!(Frame {
        number: number.into(),
        interval: start..start + PACE,
        gpu: Some(us(names.len() as u64)),
        sections: &sections,
        ..Frame::default()
    });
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
    use super::super::rig::{Rig, gpu, losses};
    use testkit::simulated::Config;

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
fn a_second_capture_is_refused_while_the_first_has_the_file() {
    for format in FORMATS {
        let (folder, path) = scratch();
        let mut first = format.create(&path).unwrap();
        write_frame(&mut *first, 0, &names(5));
        first.flush().unwrap();
        let error = format.create(&folder.path().join("./trace")).err().unwrap();
        assert_eq!(error.kind(), ErrorKind::ResourceBusy);
        write_frame(&mut *first, 1, &names(5));
        first.finish().unwrap();
        assert_eq!(format.read(&path).on("GPU main").len(), 10);

        drop(first);
        format.create(&path).unwrap();
        assert!(format.read(&path).slices.is_empty());
    }
}

#[test]
fn a_file_that_another_program_takes_over_is_left_to_it() {
    for format in FORMATS {
        let (_folder, path) = scratch();
        let mut sink = format.create(&path).unwrap();
        std::fs::write(&path, "theirs").unwrap();
        write_frame(&mut *sink, 0, &names(5));
        let error = sink.finish().unwrap_err().to_string();
        assert!(error.contains("another program"), "{error}");
        assert_eq!(std::fs::read(&path).unwrap(), b"theirs");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_trace_streams_through_a_pipe() {
    use std::io::Read;
    use std::os::fd::AsRawFd;

    for format in FORMATS {
        let (mut reader, writer) = std::io::pipe().unwrap();
        let pipe = format!("/dev/fd/{}", writer.as_raw_fd());
        let mut sink = format.create(pipe.as_ref()).unwrap();
        drop(writer);
        write_frame(&mut *sink, 0, &names(5));
        sink.flush().unwrap();
        let mut bytes = vec![0; 1 << 16];
        let count = reader.read(&mut bytes).unwrap();
        bytes.truncate(count);
        assert!(String::from_utf8_lossy(&bytes).contains("render pass 0004"));

        write_frame(&mut *sink, 1, &names(5));
        sink.finish().unwrap();
        drop(sink);
        reader.read_to_end(&mut bytes).unwrap();
        let (_folder, path) = scratch();
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(format.read(&path).on("GPU main").len(), 10);
    }
}

#[test]
fn a_trace_opens_whenever_its_process_is_killed() {
    if let Some((path, index)) = killed::task() {
        let mut sink = FORMATS[index].create(&path).unwrap();
        let names = names(200);
        killed::any_time_now(|number| write_frame(&mut *sink, number, &names));
    }
    for (index, format) in FORMATS.iter().enumerate() {
        killed::at_random(8, index, |path| {
            let trace = format.read_killed(path);
            let gpu = trace.on("GPU main");
            assert!(gpu.iter().all(|&(_, start, end)| end - start == us(1)));
            assert!(gpu.len() + 200 >= trace.on("Frames").len() * 200);
            !gpu.is_empty()
        });
    }
}

#[test]
fn a_trace_that_was_never_finished_is_whole_up_to_its_last_flush() {
    let names = names(5);
    for format in FORMATS {
        let (_folder, path) = scratch();
        let mut sink = format.create(&path).unwrap();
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
                let sections = &[literal!(Span {
                    name,
                    thread: number + 1,
                    queue: Some("main"),
                    cpu: Some(time.clone()),
                    gpu: Some(time.clone()),
                    ..Span::default()
                })];
                let on_new_track = literal!(AsyncEvent {
                    track: name,
                    category: name,
                    name,
                    time,
                });
                sink.write(&Event::SingleShot(literal!(SingleShot { sections })))
                    .unwrap();
                sink.write(&Event::Async(on_new_track)).unwrap();
            };
            allocation_counter::measure(|| (0..events).for_each(write)).bytes_max
        };
        let (short, long) = (peak_bytes(5_000), peak_bytes(15_000));
        assert!(long < short * 5 / 4, "{format:?}: {short}, then {long}");
    }
}
