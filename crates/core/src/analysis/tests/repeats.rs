//! Frames that repeat the calls of the one before take a shortcut, which must change nothing.

use super::*;
use crate::report::RecentFrame;

/// Mostly the same three calls, and now and then another name, parent, colour, loss or huge time.
fn calls(list: &mut List, oddity: u32, random: &mut fastrand::Rng) {
    let mut time = || random.u64(MS..2 * MS) * if random.u8(..60) == 0 { 9 } else { 1 };
    let (own, inner, last) = (time(), time(), time());
    list.nest("scene", own, |list| {
        list.pass(if oddity == 0 { "sea" } else { "sky" }, inner);
        if oddity == 1 {
            list.pass("post", last);
        }
    });
    if oddity != 1 {
        let post = list.pass("post", if oddity == 2 { 3_000 * MS } else { last });
        post.cpu_begin += last % 2;
        match oddity {
            3 => post.color = Some([1, 2, 3]),
            4 => (post.gpu, post.lost) = (Time::MISSING, Some(LossCause::NeverRan)),
            5 => post.partial = true,
            6 => list.fact("bytes", Count::Total(last)),
            _ => {}
        }
    }
    list.calls.list[0].cpu_begin += own % 2;
}

fn recent(run: &mut Run) -> Vec<RecentFrame> {
    let mut frames = Vec::new();
    run.collector.write_recent_frames(&mut frames);
    frames
}

#[test]
fn repeated_frames_give_what_they_would_one_by_one() {
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let (mut repeated, mut one_by_one) = (Run::new(), Run::new());
        for number in 0..600 {
            let oddity = random.u32(..200);
            let interval = if random.u8(..50) == 0 {
                40 * MS
            } else {
                8 * MS
            };
            let mut frame = repeated.record(interval, |list| calls(list, oddity, &mut random));
            let mut twin = frame.clone();
            // Bytes that no name uses make each frame look new.
            twin.calls.names.extend(format!("{number}").bytes());
            one_by_one.now = repeated.now;
            repeated.collector.take_in_frame(&mut frame);
            one_by_one.collector.take_in_frame(&mut twin);
            match random.u8(..120) {
                0 => assert_eq!(repeated.report(), one_by_one.report()),
                1 => assert_eq!(repeated.summary(), one_by_one.summary()),
                2 => assert_eq!(recent(&mut repeated), recent(&mut one_by_one)),
                _ => {}
            }
        }
        let report = repeated.run_report();
        assert_eq!(report, one_by_one.run_report(), "seed {seed}");
        assert!(!report.hitches.is_empty());
    }
}
