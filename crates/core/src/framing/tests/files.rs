//! Files that grow, are cut, or are damaged.

use std::fs::{self, File};
use std::io::Write;

use tempfile::NamedTempFile;

use super::*;
use crate::model::Call;
use crate::recording::{Follower, RecordReader, Recording};

/// A file of 30 frames, written after every third.
fn written() -> Vec<u8> {
    let (mut program, mut bytes) = (Program::new(), Vec::new());
    for frame in 1..=30 {
        program
            .acquire()
            .compute(MS)
            .submit(&["{scene", "draw", "}", "copy"], MS)
            .show(1);
        if frame % 3 == 0 {
            bytes.extend(program.take_bytes(frame == 30));
        }
    }
    bytes
}

#[test]
fn a_follower_and_a_reader_agree_however_far_the_file_has_grown() {
    let file = NamedTempFile::new().unwrap();
    let (mut out, mut follower, mut counts) = (File::create(&file).unwrap(), None, Vec::new());
    for piece in written().chunks(3) {
        assert!(!follower.as_ref().is_some_and(Follower::is_whole));
        out.write_all(piece).unwrap();
        follower = follower.or_else(|| Follower::open(file.path()).unwrap());
        if let Some(follower) = &mut follower {
            let frames = follower.catch_up().unwrap().frames();
            let mut recording = Recording::open(&file).unwrap();
            assert_eq!(recording.run_report().unwrap().frames, frames);
            assert_eq!(recording.is_cut(), !follower.is_whole());
            counts.push(frames);
        }
    }
    counts.dedup();
    assert_eq!(counts, Vec::from_iter((0..=30).step_by(3)));
    assert_eq!(follower.unwrap().catch_up().unwrap().gpu_time(), 60 * MS);
}

#[test]
fn a_file_that_grows_while_it_is_read_is_read_as_it_was_opened() {
    let (bytes, file) = (written(), NamedTempFile::new().unwrap());
    fs::write(&file, &bytes[..bytes.len() * 3 / 4]).unwrap();
    let expected = Recording::open(&file).unwrap().run_report().unwrap();
    let mut recording = Recording::open(&file).unwrap();
    let mut out = File::options().append(true).open(&file).unwrap();
    out.write_all(&bytes[bytes.len() * 3 / 4..]).unwrap();
    assert_eq!(recording.run_report().unwrap(), expected);
    assert!(recording.is_cut() && (1..30).contains(&expected.frames));
}

#[test]
fn steps_are_not_enough_while_the_program_may_still_be_loading() {
    let has_enough = |mut program: Program| {
        let file = NamedTempFile::new().unwrap();
        fs::write(&file, program.take_bytes(false)).unwrap();
        Follower::open(file.path())
            .unwrap()
            .unwrap()
            .catch_up()
            .unwrap()
            .has_enough()
    };
    let new = || Program::asked_for(None, Some(10));
    let steps = |program: Program, count, name| {
        program.repeat(count, |it, _| _ = it.submit(&[name], MS).wait())
    };
    let frames = |count| {
        new().repeat(count, |it, _| {
            _ = it.acquire().submit(&["draw"], MS).show(1)
        })
    };
    assert_eq!(
        [9, 10].map(|count| has_enough(frames(count))),
        [false, true]
    );
    assert!(has_enough(steps(new(), 100, "kernel")));
    assert!(!has_enough(steps(new(), 100, "copy")));
    assert!(has_enough(steps(new(), 4000, "copy")));
    let with_window = new().repeat(1, |it, _| _ = it.open_window(1, 1, 64));
    assert!(!has_enough(steps(with_window, 100, "kernel")));
    assert!(has_enough(steps(
        Program::asked_for(Some(FrameEnd::Wait), Some(10)),
        11,
        "copy"
    )));
}

#[test]
fn what_is_not_declared_is_damage() {
    let submit = |queue, scripts| {
        What::Submit(entries::Submit {
            queue,
            batches: vec![entries::Batch {
                scripts,
                ..Default::default()
            }],
            ..Default::default()
        })
    };
    for (what, fault) in [
        (submit(2, vec![]), "a queue is not declared"),
        (submit(0, vec![0]), "a script is not declared"),
        (
            What::LabelBegin(Default::default()),
            "a name is not declared",
        ),
        (What::Results(Default::default()), "results have no submit"),
        (What::Parked(u64::MAX), "a time is out of range"),
    ] {
        let mut program = Program::new();
        program.note(what);
        let error = Read::of(&program.save(), None).err().unwrap().to_string();
        assert!(error.contains(fault), "{error}");
    }
}

#[test]
fn ever_new_names_are_forgotten_and_declared_again() {
    let long = "x".repeat(1000);
    let read = Program::new()
        .repeat(200, |it, frame| {
            let names =
                Vec::from_iter((0..100).map(|number| format!("copy {long} {frame} {number}")));
            let names = names.iter().map(String::as_str).chain(["kept"]);
            it.submit(&Vec::from_iter(names), 10).wait();
        })
        .read();
    assert_eq!(
        (read.gpu(&["kept"]), read.losses()),
        (Some((200, 10)), vec![])
    );
}

#[test]
fn times_in_coarse_units_do_not_drift() {
    let mut program = Program::new();
    program.note(What::Device(entries::Device {
        time_unit: 100,
        ..Default::default()
    }));
    let read = program
        .repeat(1000, |it, _| {
            _ = it.acquire().submit(&["draw"], 10_077).show(1)
        })
        .read();
    let interval = read.report.frame.interval.unwrap();
    assert_eq!(
        [interval.min, interval.mean, interval.max].map(|it| it.as_nanos()),
        [10_000, 10_077, 10_100]
    );
    let wait = read
        .report
        .section(&["wait for fence"])
        .unwrap()
        .cpu
        .unwrap();
    assert!(
        (10_000..=10_100).contains(&wait.mean.as_nanos()),
        "{wait:?}"
    );
}

#[test]
fn frames_take_little_memory_while_their_threads_times_are_to_come() {
    const FRAMES: u64 = 500;
    let frame = |it: &mut Program, _| _ = it.compute(US).submit(&["draw"; 100], US).show(1);
    // The only sample of its thread is at the end.
    let path = Program::new().repeat(FRAMES, frame).save();
    let mut measured = 0;
    let memory = allocation_counter::measure(|| {
        let mut reader = RecordReader::open(&path).unwrap();
        while let Some(record) = reader.next_record().unwrap() {
            if let Record::Frame(frame) = record {
                measured += u64::from(frame.usage.as_ref().unwrap().threads.is_some());
            }
        }
    });
    assert_eq!(measured, FRAMES - 1);
    let calls = FRAMES * 100 * size_of::<Call>() as u64;
    assert!(memory.bytes_max < calls, "{memory:?} for {calls}");
}
