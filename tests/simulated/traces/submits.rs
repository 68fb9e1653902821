//! What only the layer's recordings have: submits, and the GPU's idle time.

use std::sync::Arc;

use ash_profiler_core::model::{
    Batch, Call, CallKind, Calls, FrameRecord, NO_PARENT, QueueTimes, Record, Setup, ThreadInfo,
    Time,
};
use ash_profiler_core::settings::Settings;
use ash_profiler_core::sink::Feed;

use super::super::rig::us;
use super::viewer::{FORMATS, Trace, scratch};

/// Each batch has a thread, the start of its submit, its own start, and its idle times, all in µs.
/// It holds a label around a pass of 100 µs, and both are named after its start.
fn calls(batches: &[(u32, u64, u64, [u64; 4])]) -> Calls {
    let mut calls = Calls::default();
    calls.queues.push(QueueTimes::default());
    for (id, name) in [(1, "render"), (2, "upload")] {
        calls.threads.push(ThreadInfo {
            id,
            name: Some(name.into()),
        });
    }
    for &(thread, submit, begin, idle) in batches {
        let (cpu_begin, gpu_begin, gpu) = (submit * 1000, begin as i64 * 1000, Time::of(100_000));
        for (kind, parent) in [("label", NO_PARENT), ("pass", calls.list.len() as u32)] {
            let name = format!("{kind} {begin}");
            calls.list.push(Call {
                cpu_begin,
                cpu: Time::UNUSED,
                gpu_begin,
                gpu,
                name_start: calls.names.len() as u32,
                name_len: name.len() as u16,
                queue: 0,
                kind: CallKind::Work,
                parent,
                thread,
                lost: None,
                partial: false,
                color: None,
            });
            calls.names.extend(name.bytes());
        }
        calls.batches.push(Batch {
            queue: 0,
            thread,
            submit: cpu_begin..cpu_begin + 20_000,
            gpu_begin,
            gpu,
            waits_for_semaphore: false,
            idle_before: idle.map(|time| time * 1000),
        });
    }
    calls
}

fn traces() -> impl Iterator<Item = Trace> {
    let setup = Setup {
        queues: vec!["graphics".into()],
        ..Setup::default()
    };
    let frame = FrameRecord {
        end: 3_000_000,
        calls: calls(&[
            (0, 1000, 1050, [600, 200, 0, 50]),
            (0, 1000, 1150, [0; 4]),
            (1, 1100, 2000, [0, 0, 750, 0]),
        ]),
        ..FrameRecord::default()
    };
    let records = [
        Record::Setup(Arc::new(setup)),
        Record::SingleShot(Box::new(calls(&[(1, 90, 100, [0, 0, 0, 10])]))),
        Record::Frame(Box::new(frame)),
    ];
    FORMATS.iter().map(move |format| {
        let (_folder, path) = scratch();
        let mut sink = format.create(&path).unwrap();
        let mut feed = Feed::start(&mut *sink, &Settings::default()).unwrap();
        records
            .iter()
            .for_each(|record| feed.write(record).unwrap());
        feed.finish().unwrap();
        format.read(&path)
    })
}

#[test]
fn each_submit_is_a_slice_on_its_thread_with_an_arrow_to_its_work() {
    for trace in traces() {
        let submit = |start| ("submit to graphics", us(start), us(start + 20));
        assert_eq!(trace.on("render"), [submit(1000)]);
        assert_eq!(trace.on("upload"), [submit(90), submit(1100)]);
        let flows = trace
            .flows()
            .into_iter()
            .map(|(from, to)| (from.start, &*to.name));
        assert_eq!(
            Vec::from_iter(flows),
            [
                (us(90), "label 100"),
                (us(1000), "label 1050"),
                (us(1100), "label 2000")
            ]
        );
    }
}

#[test]
fn idle_time_fills_the_gaps_between_the_gpus_work_with_its_causes() {
    for trace in traces() {
        let expected = [
            ("starting a submit", 90, 100),
            ("waiting for the display", 200, 800),
            ("nothing submitted", 800, 1000),
            ("starting a submit", 1000, 1050),
            ("waiting for a semaphore", 1250, 2000),
        ];
        assert_eq!(
            trace.on("GPU idle"),
            expected.map(|(cause, start, end)| (cause, us(start), us(end)))
        );
    }
}
