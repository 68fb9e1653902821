//! The format: what is written is read, and nothing else gets past the reader.

mod bad_files;
mod format_1;
mod random;

use std::io;
use std::path::Path;
use std::sync::Arc;

use tempfile::{NamedTempFile, TempPath};

use super::{RecordReader, RecordingSink};
use crate::model::{Call, Calls, FrameRecord, LossCause, Losses, NO_PARENT, Record, Setup};
use crate::settings::Settings;
use crate::sink::Sink;

fn scratch() -> TempPath {
    NamedTempFile::new().unwrap().into_temp_path()
}

/// Flushes after every `per_chunk` records, and gives the file's length at each flush.
fn write(path: &Path, records: &[Record], per_chunk: usize, losses: Arc<Losses>) -> Vec<usize> {
    let mut sink = RecordingSink::create(path).unwrap();
    let lengths = records.chunks(per_chunk).map(|chunk| {
        chunk.iter().for_each(|it| {
            sink.write_record(it, &Settings::default(), &losses)
                .unwrap()
        });
        sink.flush().unwrap();
        path.metadata().unwrap().len() as usize
    });
    let lengths = lengths.collect();
    sink.finish().unwrap();
    lengths
}

/// The records, with each call's name stored in turn, and whether the file is cut.
fn read(path: &Path) -> io::Result<(Vec<Record>, bool)> {
    let (mut reader, mut records) = (RecordReader::open(path)?, Vec::new());
    while let Some(record) = reader.next_record()? {
        let mut record = record.clone();
        match &mut record {
            Record::Frame(frame) => store_names_in_turn(&mut frame.calls),
            Record::SingleShot(calls) => store_names_in_turn(calls),
            _ => {}
        }
        records.push(record);
    }
    Ok((records, reader.is_cut()))
}

fn store_names_in_turn(calls: &mut Calls) {
    let shared = calls.clone();
    calls.names.clear();
    for call in &mut calls.list {
        let name = shared.name_bytes(call);
        call.name_start = calls.names.len() as u32;
        calls.names.extend_from_slice(name);
    }
}

fn assert_read_as_written(records: &[Record]) -> u64 {
    let path = scratch();
    write(&path, records, 7, Arc::default());
    let (loaded, is_cut) = read(&path).unwrap();
    assert!(loaded == records && !is_cut);
    path.metadata().unwrap().len()
}

fn setup() -> Record {
    Record::Setup(Arc::new(Setup {
        queues: vec!["main".into(), "compute".into()],
        ..Setup::default()
    }))
}

/// A frame with a call for each name, each inside the one before unless its index is a multiple of
/// `depth`.
fn frame_of(names: impl IntoIterator<Item = String>, depth: u32) -> Record {
    let mut calls = Calls::default();
    calls.threads.push(Default::default());
    for (index, name) in (0..).zip(names) {
        calls.list.push(Call {
            cpu_begin: index.into(),
            name_start: calls.names.len() as u32,
            name_len: name.len() as u16,
            parent: if index % depth == 0 {
                NO_PARENT
            } else {
                index - 1
            },
            ..super::sections::blank_call(&timed_section(), 1)
                .ok()
                .unwrap()
        });
        calls.names.extend_from_slice(name.as_bytes());
    }
    Record::Frame(Box::new(FrameRecord {
        calls,
        ..FrameRecord::default()
    }))
}

fn timed_section() -> super::schema::Section {
    super::schema::Section {
        queue: Some(0),
        ..Default::default()
    }
}

#[test]
fn any_records_are_read_as_they_were_written() {
    for seed in 0..100 {
        assert_read_as_written(&random::run(seed, 40));
    }
}

#[test]
fn a_frame_of_many_entries_keeps_its_parents() {
    let names = (0..10_000).map(|index| (index % 7).to_string());
    assert_read_as_written(&[setup(), frame_of(names, 1024)]);
}

#[test]
fn a_name_is_stored_once() {
    let mut random = fastrand::Rng::with_seed(1);
    let name: String = (0..1000).map(|_| random.alphanumeric()).collect();
    let mut records = vec![frame_of([name], 1); 100];
    records.insert(0, setup());
    assert!(assert_read_as_written(&records) < 3000);
}

#[test]
fn ever_new_names_stay_right_and_take_no_more_memory() {
    let name = |number: usize| "x".repeat(60_000) + &number.to_string();
    let frame = |number| frame_of([name(number), "steady".to_owned()], 2);
    let records: Vec<_> = [setup()].into_iter().chain((0..600).map(frame)).collect();
    let path = scratch();
    let writing = allocation_counter::measure(|| _ = write(&path, &records, 100, Arc::default()));
    let reading = allocation_counter::measure(|| {
        let mut reader = RecordReader::open(&path).unwrap();
        for expected in &records {
            assert!(reader.next_record().unwrap().unwrap() == expected);
        }
    });
    assert!(writing.bytes_max.max(reading.bytes_max) < 20 << 20);
}

#[test]
fn a_frame_past_the_limit_is_counted_and_the_others_are_kept() {
    let mut huge = frame_of(["x".repeat(65_535)], 1);
    if let Record::Frame(frame) = &mut huge {
        frame.calls.list = vec![frame.calls.list[0]; 1800];
    }
    let (path, losses) = (scratch(), Arc::<Losses>::default());
    let small = frame_of(["scene".to_owned()], 1);
    write(&path, &[setup(), huge, small.clone()], 1, losses.clone());
    assert_eq!(read(&path).unwrap(), (vec![setup(), small], false));
    assert_eq!(losses.totals().get(LossCause::RecordingLimit), 1);
}
