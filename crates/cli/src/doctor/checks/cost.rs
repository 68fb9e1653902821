//! What a section adds to a frame: tiny dispatches run bare, in sections, and in isolated sections.

use std::time::Duration;

use anyhow::Result;
use ash_profiler_core::report::units::ShortTime;

use super::subject::Subject;
use crate::doctor::finding::{Finding, Status};
use crate::doctor::rig::Work;

const SECTIONS: u32 = 32;
/// At this cost a hundred sections take a millisecond.
const COSTLY: Duration = Duration::from_micros(10);

pub fn cost(subject: &Subject<'_>) -> Result<Finding> {
    let tiny = Work::Dispatch(0);
    let section = |isolated| Work::section("each", isolated, vec![tiny.clone()]);
    let frames = [tiny.clone(), section(false), section(true)]
        .map(|each| [Work::section("all", true, vec![each; SECTIONS as usize])]);
    // Noise only adds time, so the least counts. The three take turns, to meet the same noise.
    let mut least = [[Duration::MAX; 2]; 3];
    for _ in 0..15 {
        for (work, [gpu, cpu]) in frames.iter().zip(&mut least) {
            let frame = subject.rig.run(work)?;
            *gpu = frame.gpu(&["all"])?.min(*gpu);
            *cpu = frame.cpu.min(*cpu);
        }
    }
    let [bare, plain, isolated] = least;
    let [plain, isolated] = [plain, isolated]
        .map(|times| [0, 1].map(|side| times[side].saturating_sub(bare[side]) / SECTIONS));

    let text = |times: [Duration; 2]| {
        let [gpu, cpu] = times.map(|time| match time.is_zero() {
            true => "too little to see".to_owned(),
            false => ShortTime(time).to_string(),
        });
        format!("GPU {gpu}, CPU {cpu}")
    };
    let measured = format!("a section: {}; isolated: {}", text(plain), text(isolated));
    let hundred = ShortTime(100 * plain[0].max(plain[1]));
    let meaning = format!("A hundred sections add about {hundred} to a frame");
    Ok(match plain.iter().all(|&time| time <= COSTLY) {
        true => Status::Pass.finding(measured, meaning + "."),
        false => Status::Warn.finding(measured, meaning + ", so time few and large ones."),
    })
}
