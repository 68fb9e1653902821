//! `format-1.ashprof` must open in every later release, so never write it again.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use super::super::{RecordReader, Recording};
use super::read;
use crate::model::{
    CPU_ONLY, Call, CallKind, Calls, CompileEnd, Count, Facts, FrameRecord, LossCause, LossTotals,
    NO_PARENT, Placement, QueueTimes, Record, Setup, ThreadInfo, Time,
};

const FILE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/src/recording/tests/format-1.ashprof"
);
const MS: u64 = 1_000_000;

/// What the file holds: every kind of entry, and every field.
fn records() -> Vec<Record> {
    let mut losses = LossTotals::default();
    losses.set(LossCause::NeverRan, 3);
    let mut upload = calls(0);
    upload.list[0].kind = CallKind::Context;
    (upload.incomplete, upload.queues[0].broken) = (true, true);
    let mut records = vec![
        Record::Setup(Arc::new(Setup {
            device: "Example GPU".into(),
            driver: "example 1.2".into(),
            notes: vec!["A note.".into()],
            queues: vec!["main".into(), "compute".into()],
            ..Setup::default()
        })),
        Record::Reset { first_frame: 1 },
        Record::ClearSingleShots,
        Record::SingleShot(Box::new(upload)),
        Record::CompileStart {
            id: 7,
            name: "water".into(),
            pipelines: 4,
            time: MS,
        },
        Record::CompileEnd(Box::new(CompileEnd {
            id: 7,
            name: "water".into(),
            thread: ThreadInfo { id: 3, name: None },
            time: MS..5 * MS,
            pipelines: 4,
            declined: 1,
            cache_hits: 2,
            cache_hit: Some(false),
        })),
        Record::Async {
            track: "disk".into(),
            category: "io".into(),
            name: "read".into(),
            time: 2 * MS..3 * MS,
        },
        Record::Counter {
            name: "draws".into(),
            time: 4 * MS,
            value: -1.5,
        },
    ];
    for number in 1..=3 {
        let (start, time) = (16 * MS * number, 16 * MS * (number + 1));
        records.push(Record::FrameEnd { number, time });
        records.push(Record::Frame(Box::new(FrameRecord {
            number,
            start: Some(start),
            begun: Some(start + MS),
            end: time,
            calls: calls(number),
            ..FrameRecord::default()
        })));
    }
    records.push(Record::Losses(Box::new(losses)));
    records
}

fn calls(frame: u64) -> Calls {
    let scene = Call {
        cpu_begin: (16 * frame + 2) * MS,
        cpu: Time::of(3 * MS),
        gpu_begin: 1000,
        gpu: Time::of((5 + frame) * MS),
        name_start: 0,
        name_len: 5,
        parent: NO_PARENT,
        thread: 0,
        queue: 0,
        kind: CallKind::Work,
        lost: None,
        partial: false,
        color: Some([1, 2, 3]),
    };
    let shadows = Call {
        cpu_begin: scene.cpu_begin + 10,
        cpu: Time::of(MS),
        gpu_begin: 1200,
        gpu: Time::of(2 * MS),
        name_start: 5,
        name_len: 3,
        parent: 0,
        color: None,
        ..scene
    };
    let lost = Call {
        gpu_begin: 0,
        gpu: Time::MISSING,
        name_start: 8,
        name_len: 4,
        thread: 1,
        queue: 1,
        lost: Some(LossCause::NeverRan),
        partial: true,
        ..shadows
    };
    let fence = Call {
        cpu_begin: scene.cpu_begin + 4 * MS,
        gpu_begin: 0,
        gpu: Time::UNUSED,
        name_start: 12,
        queue: CPU_ONLY,
        kind: CallKind::Wait,
        ..scene
    };
    let threads = [(1, Some("render".into())), (2, None)];
    let main = QueueTimes {
        base_tick: (1 << 40) + frame,
        frame_begin: Some(-500),
        frame_end: Some(10 * MS as i64 - 500),
        placement: Placement {
            origin: scene.cpu_begin as i64 + 77,
            first: -500,
            squeeze: 0.000_25,
            calibrated: true,
        },
        ..QueueTimes::default()
    };
    let mut facts = Facts::default();
    for (name, count) in [
        ("bytes", Count::Total(4000)),
        ("items", Count::Total(50)),
        ("vertex_invocations", Count::Spot(3)),
        ("fragment_invocations", Count::Spot(640)),
        ("compute_invocations", Count::Spot(0)),
    ] {
        facts.add(1, name, count);
    }
    Calls {
        list: vec![scene, shadows, lost, fence],
        names: "scene影cullfence".into(),
        threads: threads
            .map(|(id, name)| ThreadInfo { id, name })
            .into_iter()
            .collect(),
        queues: [
            main,
            QueueTimes {
                queue: 1,
                ..QueueTimes::default()
            },
        ]
        .into_iter()
        .collect(),
        facts,
        ..Calls::default()
    }
}

#[test]
fn a_file_of_format_1_holds_what_it_always_did() {
    assert_eq!(read(Path::new(FILE)).unwrap(), (records(), false));
    let settings = *RecordReader::open(Path::new(FILE)).unwrap().settings();
    assert_eq!(
        (settings.window, settings.max_nodes, settings.hitch_factor),
        (50, 900, 2.5)
    );
    let times = [settings.max_age, settings.hitch_min_excess];
    assert_eq!(times, [30_000, 3].map(Duration::from_millis));

    let mut recording = Recording::open(FILE).unwrap();
    let info = recording.info();
    let texts = [
        &info.program,
        &info.device,
        &info.driver,
        &info.profiler_version,
    ];
    assert_eq!(texts, ["example", "Example GPU", "example 1.2", "0.2.0"]);
    assert_eq!(info.tags, [("scene".to_owned(), "harbour".to_owned())]);
    assert_eq!(
        info.date,
        Some(UNIX_EPOCH + Duration::from_secs(1_800_000_000))
    );
    let report = recording.run_report().unwrap();
    let gpu = |path: &[&str]| report.section(path).unwrap().gpu.unwrap().mean.as_millis();
    assert_eq!(
        (report.frames, gpu(&["scene"]), gpu(&["scene", "影"])),
        (3, 7, 2)
    );
    assert_eq!(report.frame.gpu.unwrap().max, Duration::from_millis(10));
}
