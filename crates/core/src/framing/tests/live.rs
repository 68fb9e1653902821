//! Records from a file that is still growing.

use std::io::Write;

use super::*;
use crate::analysis::Collector;
use crate::recording::LiveReader;
use crate::settings::Settings;

#[test]
fn a_growing_file_gives_the_frames_of_the_whole_one_though_its_rule_changes() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    let mut program = Program::new();
    let (mut reader, mut frames, mut counts) = (None, Vec::new(), Vec::new());
    for round in 0..30 {
        program.submit(&["upload"], MS).wait();
        if round >= 5 {
            program.acquire().submit(&["pass"], 2 * MS).show(1);
        }
        let bytes = program.take_bytes(round == 29);
        for part in bytes.chunks(37) {
            file.write_all(part).unwrap();
            let reader =
                reader.get_or_insert_with(|| LiveReader::open(file.path(), None).unwrap().unwrap());
            if reader.catch_up().unwrap() {
                frames.clear();
            }
            while let Some(record) = reader.next_record().unwrap() {
                if let Record::Frame(frame) = record {
                    frames.push((frame.number, frame.start, frame.end));
                }
            }
        }
        counts.push(frames.len());
    }
    let whole = Read::of(file.path(), None).unwrap().frames;
    assert_eq!(
        frames,
        Vec::from_iter(whole.iter().map(|it| (it.number, it.start, it.end)))
    );
    // Steps while it loads, and then each frame as soon as it is written.
    assert_eq!([counts[4], counts[20], counts[29]], [4, 16, 25]);
    assert!(reader.unwrap().is_whole());
}

#[test]
fn a_report_of_the_latest_frames_has_no_others() {
    let frame = |it: &mut Program, number| _ = it.submit(&["pass"], MS + number * US).show(1);
    let mut collector = Collector::new(&Settings::default());
    let mut report = Report::default();
    for mut frame in Program::new().repeat(100, frame).read().frames {
        collector.take_in_frame(&mut frame);
        collector.write_latest(&mut report, 5);
    }
    let pass = report.section(&["pass"]).unwrap();
    let gpu = pass.gpu.unwrap();
    assert_eq!(
        (gpu.samples, gpu.mean.as_micros(), pass.frequency),
        (5, 1097, 1.0)
    );
    assert_eq!(report.frame.interval.unwrap().mean.as_micros(), 1097);
}
