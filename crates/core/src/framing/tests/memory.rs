//! Device memory in the report, in hitches and in the warm-up.

use std::time::Duration;

use super::*;
use crate::analysis::WarmUpFinder;
use crate::recording::RecordReader;

const MIB: u64 = 1 << 20;

/// The program allocates, which takes `length`, and then has `total` in its only heap.
fn allocate(program: &mut Program, bytes: u64, total: u64, length: u64) -> entries::Memory {
    program.sleep(length);
    entries::Memory {
        bytes: total,
        peak: total,
        peak_of_all: total,
        allocations: 1,
        allocated_bytes: bytes,
        length,
        ..Default::default()
    }
}

/// It loads 64 MiB, allocates a little in each frame, and much in frame 70. As in the layer's files, the
/// entries come long after their frames.
fn streaming() -> Program {
    let (mut program, mut changes) = (Program::new(), Vec::new());
    let mut note = |it: &mut Program, bytes, total, length| {
        let change = allocate(it, bytes, total, length);
        changes.push((it.now, change));
    };
    note(&mut program, 64 * MIB, 64 * MIB, 5 * MS);
    program.submit(&["copy buffer"], MS).wait();
    let mut program = program.repeat(100, |it, frame| {
        match frame {
            70 => note(it.acquire(), 512 * MIB, 576 * MIB, 40 * MS),
            _ => note(it.acquire(), 8 * MIB, 72 * MIB, 10 * US),
        }
        it.submit(&["scene"], if frame == 40 { 50 * MS } else { 5 * MS })
            .show(1);
    });
    for (time, change) in changes {
        program.writer.push(time, What::Memory(change));
    }
    program
}

#[test]
fn allocations_explain_their_own_hitch_and_no_other() {
    let report = streaming().read().report;
    let memory = report.memory.as_ref().unwrap();
    assert_eq!((memory.peak_bytes, memory.allocations), (576 * MIB, 101));
    let hitches = report
        .hitches
        .iter()
        .map(|it| (it.frame, it.allocations.map(|it| it.bytes)));
    assert_eq!(Vec::from_iter(hitches), [(40, None), (70, Some(512 * MIB))]);
    let text = report.hitches[1].to_string();
    assert!(
        text.contains("1 allocation, 512 MiB in all, took 40.0 ms") && !text.contains("slept"),
        "{text}"
    );
}

#[test]
fn the_warm_up_has_the_allocations_of_loading_and_not_those_of_the_first_frame() {
    let (path, mut finder) = (streaming().save(), WarmUpFinder::default());
    let mut reader = RecordReader::open(&path).unwrap();
    while let Some(record) = reader.next_record().unwrap() {
        finder.take_in(record);
    }
    let allocations = finder.finish().summary.allocations;
    assert_eq!(
        (allocations.count, allocations.bytes, allocations.time),
        (1, 64 * MIB, Duration::from_millis(5))
    );
}

#[test]
fn going_over_the_budget_of_its_time_is_said_at_the_top() {
    for (budgets, usage, over) in [
        ([300, 110], None, None),
        (
            [190, 300],
            None,
            Some("200 MiB of host heap 0, 10 MiB more"),
        ),
        (
            [300, 110],
            Some(150 * MIB),
            Some("150 MiB of host heap 0, 40 MiB more"),
        ),
    ] {
        let mut program = Program::new();
        for (total, budget) in [200 * MIB, 100 * MIB].into_iter().zip(budgets) {
            let change = allocate(&mut program, MIB, total, US);
            let budget = Some(budget * MIB);
            program.note(What::Memory(entries::Memory {
                budget,
                usage,
                ..change
            }));
            program.submit(&["kernel"], MS).wait();
        }
        let text = program.read().report.to_string();
        let warning = text
            .lines()
            .nth(1)
            .filter(|it| it.contains("Over its memory budget"));
        assert_eq!(warning.is_some(), over.is_some(), "{text}");
        assert!(over.is_none_or(|words| text.contains(words)), "{text}");
    }
}
