//! What the report says of the layer's own part in its times.

use crate::report::{Bound, FrameStats};

/// Less than these is not worth a note.
const LEAST_SHARE: f64 = 0.05;
const LEAST_EXCESS: f64 = 1.2;

/// `share` is the part of the GPU's work that the layer's timestamps take.
pub(crate) fn notes_on_own_cost(
    share: f64,
    frame: &FrameStats,
    is_counted: bool,
) -> impl Iterator<Item = String> {
    let (noun, percent) = (frame.noun(), (share * 20.0).round() * 5.0);
    let of_timestamps = (share > LEAST_SHARE).then(|| {
        let start = format!("The layer's timestamps make up about {percent}% of the GPU's time");
        match frame.timed {
            Some(_) => format!("{start} in the {noun}s that `--every` timed."),
            // The two flags exclude each other.
            None if is_counted => format!("{start}."),
            None => format!(
                "{start}. With `--every 20` most {noun}s have none, unless the program replays its \
                 command buffers."
            ),
        }
    });
    let excess = (frame.gpu_all_queues.zip(frame.gpu_work))
        .filter(|_| frame.timed.is_some() && frame.bound == Bound::Gpu)
        .map(|(timed, all)| timed.mean.div_duration_f64(all));
    let of_sample = excess.filter(|&it| it > LEAST_EXCESS).map(|excess| {
        format!(
            "The {noun}s that `--every` timed took {excess:.1} times as long as the average, so the \
             rows' times and totals are about that much too long. Go by their shares."
        )
    });
    of_timestamps.into_iter().chain(of_sample)
}

#[test]
fn rows_that_add_up_to_more_than_the_run_are_explained() {
    use std::time::Duration;

    let notes = |timed_millis| {
        let frame = FrameStats {
            timed: Some(5),
            bound: Bound::Gpu,
            gpu_work: Some(Duration::from_millis(10)),
            gpu_all_queues: Some(crate::report::Stats {
                mean: Duration::from_millis(timed_millis),
                ..Default::default()
            }),
            ..FrameStats::default()
        };
        String::from_iter(notes_on_own_cost(0.0, &frame, false))
    };
    assert!(notes(15).contains("took 1.5 times as long"));
    assert_eq!(notes(11), "");
}

#[test]
fn a_counted_run_is_not_told_of_a_flag_that_it_cannot_take() {
    let frame = FrameStats::default();
    let notes = [false, true].map(|it| String::from_iter(notes_on_own_cost(0.3, &frame, it)));
    assert_eq!(notes.map(|it| it.contains("--every")), [true, false]);
}
