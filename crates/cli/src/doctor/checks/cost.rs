//! What a section adds to a frame: tiny dispatches run bare, in sections, and in isolated sections.

use std::time::Duration;

use anyhow::Result;
use ash_profiler_core::report::units::ShortTime;

use super::subject::{Subject, median};
use crate::doctor::finding::{Finding, Status};
use crate::doctor::rig::Work;

const SECTIONS: u32 = 32;
const ROUNDS: usize = 15;
/// At this cost a hundred sections take a millisecond.
const COSTLY: Duration = Duration::from_micros(10);

pub fn cost(subject: &Subject<'_>) -> Result<Finding> {
    let tiny = Work::Dispatch(0);
    let section = |isolated| Work::section("each", isolated, vec![tiny.clone()]);
    let frames = [tiny.clone(), section(false), section(true)]
        .map(|each| [Work::section("all", true, vec![each; SECTIONS as usize])]);
    // The three take turns, and each round is held against itself, as a machine's speed drifts.
    let mut rounds = [[[Duration::ZERO; 2]; 3]; ROUNDS];
    for round in &mut rounds {
        for (work, times) in frames.iter().zip(round) {
            // A frame also pays for clearing away the one before, so that is of its own kind.
            subject.rig.run(work)?;
            let frame = subject.rig.run(work)?;
            *times = [frame.gpu(&["all"])?, frame.cpu];
        }
    }
    let added = |kind: usize, side: usize| {
        let added = rounds.map(|it| it[kind][side].saturating_sub(it[0][side]).as_secs_f64());
        Duration::from_secs_f64(median(added)) / SECTIONS
    };
    let [plain, isolated] = [1, 2].map(|kind| [0, 1].map(|side| added(kind, side)));

    let text = |times: [Duration; 2]| {
        let [gpu, cpu] = times.map(|time| match time.is_zero() {
            true => "too little to see".to_owned(),
            false => ShortTime(time).to_string(),
        });
        format!("GPU {gpu}, CPU {cpu}")
    };
    let measured = format!("a section: {}; isolated: {}", text(plain), text(isolated));
    let meaning = match 100 * plain[0].max(plain[1]) {
        Duration::ZERO => "Sections cost less than this machine's noise".to_owned(),
        time => format!(
            "A hundred sections add about {} to a frame",
            ShortTime(time)
        ),
    };
    Ok(match plain.iter().all(|&time| time <= COSTLY) {
        true => Status::Pass.finding(measured, meaning + "."),
        false => Status::Warn.finding(measured, meaning + ", so time few and large ones."),
    })
}
