//! Work, idle time and CPU time.

use super::*;
use crate::model::Usage;

/// That of a frame in the middle of ten.
fn usage(frame: impl Fn(&mut Program)) -> (Usage, Read) {
    let read = Program::new()
        .repeat(10, |it, _| {
            frame(it.acquire());
            it.show(1);
        })
        .read();
    (read.frames[5].usage.clone().unwrap(), read)
}

fn idle_in_ms(usage: &Usage) -> Option<[u64; 4]> {
    usage
        .gpu_idle
        .map(|times| times.map(|time| (time + MS / 2) / MS))
}

#[test]
fn idle_time_is_in_no_label_and_not_in_the_frames_gpu_time() {
    let (usage, read) = usage(|it| {
        it.begin_label("frame")
            .submit(&["{span", "scene"], MS)
            .wait()
            .compute(20 * MS);
        it.submit(&["ui", "}"], MS).end_label();
    });
    assert_eq!(read.gpu(&["frame"]), Some((10, 2 * MS)));
    assert_eq!(read.gpu(&["frame", "span"]), Some((10, 2 * MS)));
    assert_eq!(read.report.section(&["frame", "span"]).unwrap().calls, 1.0);
    assert_eq!(read.report.frame.gpu.unwrap().max.as_millis(), 2);
    assert_eq!(
        (usage.gpu_work, idle_in_ms(&usage)),
        (2 * MS, Some([0, 20, 0, 0]))
    );
}

#[test]
fn work_that_waits_for_a_semaphore_leaves_the_gpu_idle_for_that_cause() {
    let gated = |it: &mut Program| {
        it.semaphore_until = Some(it.now + 25 * MS);
        it.submit(&["compose"], MS);
    };
    let (after_free_work, _) = usage(|it| gated(it.sleep(5 * MS).submit(&["scene"], MS)));
    assert_eq!(idle_in_ms(&after_free_work), Some([0, 5, 24, 0]));
    let [_, before, semaphore, _] = idle_in_ms(&usage(gated).0).unwrap();
    assert!(
        before + semaphore == 25 && semaphore >= 23,
        "{before} and {semaphore}"
    );
}

#[test]
fn the_gpus_work_is_the_union_over_its_queues() {
    let both = |it: &mut Program, in_turn: bool| {
        it.submit(&["draw"], 4 * MS).queue = 1;
        it.semaphore_until = in_turn.then_some(it.now + 4 * MS);
        it.submit(&["simulate"], 6 * MS);
    };
    let work = |usage: Usage| {
        (
            usage.gpu_work / MS,
            usage.gpu_work_at_most.map(|most| most / MS),
        )
    };
    assert_eq!(work(usage(|it| both(it, true)).0), (10, Some(10)));
    assert_eq!(work(usage(|it| both(it, false)).0), (6, Some(6)));
    let (apart, _) = usage(|it| {
        it.queues[1].1 = 3 * GPU_ZERO;
        both(it, true);
    });
    assert_eq!((apart.gpu_idle, work(apart)), (None, (6, Some(10))));
}

#[test]
fn work_without_timestamps_leaves_the_frame_no_gpu_time() {
    let (usage, read) = usage(|it| _ = it.submit(&["draw"], MS).submit(&["?"], 0));
    assert_eq!(
        (usage.gpu_work, usage.gpu_work_at_most, usage.gpu_idle),
        (MS, None, None)
    );
    assert_eq!(
        (read.report.frame.gpu, read.gpu(&["draw"])),
        (None, Some((10, MS)))
    );
}

#[test]
fn a_threads_work_goes_to_the_frames_in_which_it_was_done() {
    let (usage, _) = usage(|it| {
        _ = it
            .compute(3 * MS)
            .submit(&["draw"], 2 * MS)
            .wait()
            .sleep(9 * MS)
    });
    let threads = usage.threads.unwrap();
    let threads = Vec::from_iter(
        threads
            .iter()
            .map(|(thread, work)| (thread.name.as_deref(), *work)),
    );
    assert_eq!(
        (threads, usage.waited),
        (vec![(Some("main"), 3 * MS)], 2 * MS)
    );
}

#[test]
fn every_frame_has_both_an_interval_and_a_gpu_time() {
    let read = Program::new()
        .repeat(12, |it, frame| {
            match frame {
                0 => it.acquire().submit(&["draw"], 2400 * MS),
                _ if frame % 3 == 0 => it.sleep(MS),
                _ => it.submit(&["draw"], MS),
            }
            .show(1);
        })
        .read();
    let [interval, gpu] = [read.report.frame.interval, read.report.frame.gpu].map(Option::unwrap);
    assert_eq!((interval.samples, gpu.samples), (12, 12));
    assert!(gpu.mean <= interval.mean);
}

#[test]
fn idle_time_in_an_acquire_is_the_displays() {
    let (usage, _) = usage(|it| {
        it.acquire().block("wait for image", 10 * MS, false);
        it.compute(3 * MS).submit(&["draw"], 2 * MS);
    });
    assert_eq!(idle_in_ms(&usage), Some([10, 3, 0, 0]));
}

#[test]
fn a_step_lasts_as_long_as_its_own_work_however_far_the_program_runs_ahead() {
    let time_of = |step| if step == 2 { 1200 * MS } else { MS };
    let program = Program::new().repeat(5, |it, step| _ = it.submit(&["kernel"], time_of(step)));
    let rounded = |time: u64| (time + MS / 2) / MS;
    let intervals = program.read().intervals().into_iter().map(rounded);
    assert_eq!(Vec::from_iter(intervals), [1, 1, 1200, 1, 1]);
}
