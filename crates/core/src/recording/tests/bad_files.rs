//! Files that are cut, damaged, foreign, newer or past a limit.

use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::sync::Arc;

use fastrand::Rng;
use lz4_flex::frame::{FrameDecoder, FrameEncoder};

use super::super::file::EntryWriter;
use super::super::schema::{self, Entry};
use super::super::{RECORDING_MAGIC, Recording};
use super::{frame_of, random, read, scratch, setup, timed_section, write};
use crate::model::{LossCause, Record};
use crate::sink::{Event, Sink};

const HEADER_BYTES: usize = 12;

fn bytes_of(records: &[Record]) -> Vec<u8> {
    let path = scratch();
    write(&path, records, 5, Arc::default());
    fs::read(&path).unwrap()
}

fn read_bytes(bytes: &[u8]) -> io::Result<(Vec<Record>, bool)> {
    let path = scratch();
    fs::write(&path, bytes).unwrap();
    read(&path)
}

/// Changes the entries under the checksums, as only a faulty or later writer could.
fn with_entries(file: &[u8], change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let (header, blocks) = file.split_at(HEADER_BYTES);
    let mut entries = Vec::new();
    FrameDecoder::new(blocks).read_to_end(&mut entries).unwrap();
    change(&mut entries);
    let mut encoder = FrameEncoder::new(header.to_vec());
    encoder.write_all(&entries).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_file_cut_anywhere_has_its_whole_chunks_and_says_so() {
    let (path, records) = (scratch(), random::run(1, 14));
    let chunk_ends = write(&path, &records, 5, Arc::default());
    let whole = fs::read(&path).unwrap();
    for length in 1..whole.len() {
        let (loaded, is_cut) = read_bytes(&whole[..length]).unwrap();
        let chunks = chunk_ends.iter().filter(|&&end| end <= length).count();
        assert!(is_cut && records.starts_with(&loaded), "at {length}");
        assert!(loaded.len() >= 5 * chunks, "at {length}");
    }
}

#[test]
fn no_flipped_bit_goes_unnoticed_or_changes_a_record() {
    let records = random::run(2, 14);
    let whole = bytes_of(&records);
    let mut refused = 0;
    for place in 0..whole.len() {
        let mut bytes = whole.clone();
        bytes[place] ^= 1 << (place % 8);
        match read_bytes(&bytes) {
            // A chunk's length that points past the end looks like a cut.
            Ok((loaded, is_cut)) => assert!(is_cut && records.starts_with(&loaded), "at {place}"),
            Err(error) => refused += usize::from(error.to_string().contains("is damaged")),
        }
    }
    assert!(refused > whole.len() * 95 / 100, "{refused}");
}

#[test]
fn a_damaged_file_gives_no_report_however_often_it_is_asked() {
    let (path, mut bytes) = (scratch(), bytes_of(&[setup(), setup()]));
    let place = bytes.len() - 6;
    bytes[place] ^= 1;
    fs::write(&path, bytes).unwrap();
    let mut recording = Recording::open(&path).unwrap();
    for _ in 0..2 {
        let error = recording.run_report().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidData);
        assert!(error.to_string().contains(path.to_str().unwrap()));
    }
}

#[test]
fn a_foreign_or_newer_file_is_refused_with_the_cure() {
    let newer = [RECORDING_MAGIC, &3_u32.to_le_bytes()].concat();
    let two_in_one = bytes_of(&[setup()]).repeat(2);
    for (bytes, kind, words) in [
        (
            &b""[..],
            ErrorKind::InvalidData,
            "is empty; give an .ashprof",
        ),
        (b"{}", ErrorKind::InvalidData, "is not a recording"),
        (&[0; 100], ErrorKind::InvalidData, "is not a recording"),
        (
            &newer,
            ErrorKind::Unsupported,
            "format 3, and this release reads up to 2; update",
        ),
        (&two_in_one, ErrorKind::InvalidData, "goes on after its end"),
    ] {
        let error = read_bytes(bytes).unwrap_err();
        assert!(
            error.kind() == kind && error.to_string().contains(words),
            "{error}"
        );
    }
}

#[test]
fn entries_fields_and_causes_from_a_later_release_are_no_obstacle() {
    // An entry with the number 99, and then losses with a new cause and a field 9.
    let later = b"\x03\0\0\0\x98\x06\x01\x0d\0\0\0\x6a\x0b\x0a\x07\x0a\x03new\x10\x05\x48\x01";
    let bytes = with_entries(&bytes_of(&[]), |entries| _ = entries.splice(..0, *later));
    let (records, _) = read_bytes(&bytes).unwrap();
    let [Record::Losses(totals)] = &records[..] else {
        panic!("{records:?}");
    };
    assert!(totals.iter().eq([(LossCause::UnknownCause, 5)]));
}

#[test]
fn a_small_file_that_asks_for_much_is_refused_before_it_gets_it() {
    let too_deep = bytes_of(&[setup(), frame_of(vec![String::new(); 1025], 1025)]);
    let long_entry = with_entries(&bytes_of(&[]), |entries| entries[..4].fill(0xff));
    let path = scratch();
    let queues = schema::Setup {
        queues: vec!["main".to_owned()],
        ..Default::default()
    };
    let mut out = EntryWriter::create(&path, Entry::Setup(queues)).unwrap();
    out.push(Entry::Thread(Default::default())).unwrap();
    let mut section = timed_section();
    section.name = "x".repeat(65_535);
    out.push(Entry::Section(section)).unwrap();
    out.push(Entry::Calls(schema::Calls {
        tree: vec![0; 3 * 4096],
        times: vec![0; 4 * 4096],
    }))
    .unwrap();
    out.finish().unwrap();
    let heavy_frame = fs::read(&path).unwrap();

    for (bytes, limit) in [
        (too_deep, "1,024 deep"),
        (long_entry, "1 MiB"),
        (heavy_frame, "112 MiB"),
    ] {
        let memory = allocation_counter::measure(|| {
            let error = read_bytes(&bytes).unwrap_err().to_string();
            assert!(
                error.contains("past a limit") && error.contains(limit),
                "{error}"
            );
        });
        assert!(memory.bytes_max < 2 << 20, "{limit}: {memory:?}");
    }
}

#[test]
fn no_entries_make_the_reader_the_collector_or_a_sink_panic() {
    struct Ignore;
    impl Sink for Ignore {
        fn write(&mut self, _: &Event<'_>) -> io::Result<()> {
            Ok(())
        }
    }
    let (path, mut opened) = (scratch(), 0);
    for seed in 0..600 {
        let mut random = Rng::with_seed(seed);
        let bytes = with_entries(&bytes_of(&random::run(seed, 30)), |entries| {
            for _ in 0..random.u8(..4) {
                let place = random.usize(..entries.len());
                entries[place] = [random.u8(..), random.u8(..4)][random.usize(..2)];
            }
        });
        fs::write(&path, bytes).unwrap();
        let memory = allocation_counter::measure(|| {
            let report = Recording::open(&path).and_then(|mut recording| {
                recording.feed(&mut Ignore)?;
                recording.run_report()
            });
            opened += usize::from(report.is_ok_and(|report| !report.to_string().is_empty()));
        });
        assert!(memory.bytes_max < 16 << 20, "seed {seed}: {memory:?}");
    }
    assert!((200..500).contains(&opened), "{opened}");
}
