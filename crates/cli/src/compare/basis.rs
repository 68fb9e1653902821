//! What can fairly be compared: one frame with another, or only whole runs.

use ash_profiler::FrameEnd;

use super::runs::{Extent, Runs};

/// Steps with calls that differ by less than this are alike.
const ALIKE: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Basis {
    /// A frame or a step is the same piece of work on both sides, and the runs are only some of them.
    Frames,
    /// So the usual step is, and the runs are all of a job.
    StepsAndTotals,
    /// The runs are all of a job, which the sides cut differently.
    Totals,
    /// The runs are only some submits, and those differ.
    Nothing,
}

impl Basis {
    pub fn of(sides: [&Runs; 2]) -> Self {
        let all = || sides.into_iter().flat_map(|side| &side.extents);
        let are_jobs = all().all(|it| it.ends_at.makes_steps() && it.is_whole);
        let [old, new] = sides.map(|side| mean(side, |it| it.calls) / mean(side, |it| it.frames));
        let steps_are_alike = (new / old - 1.0).abs() < ALIKE;
        // A program that runs for a time, or until it is stopped, does another amount each time.
        let is_open_ended = sides
            .iter()
            .any(|side| !are_equal(&side.extents, |it| it.calls));
        match are_jobs {
            true if is_open_ended && steps_are_alike => Self::Frames,
            true if are_equal(all(), |it| (it.frames, it.usual_calls)) => Self::StepsAndTotals,
            true => Self::Totals,
            false if !steps_are_alike && all().any(|it| it.ends_at == FrameEnd::Submit) => {
                Self::Nothing
            }
            false => Self::Frames,
        }
    }

    pub fn has_totals(self) -> bool {
        matches!(self, Self::StepsAndTotals | Self::Totals)
    }

    /// Why steps get no verdict, if they don't.
    pub fn remark(self, sides: [&Runs; 2]) -> Option<String> {
        let [old, new] = sides.map(|side| {
            let [steps, calls] = [mean(side, |it| it.frames), mean(side, |it| it.calls)];
            let plural = |count: f64| if count.round() == 1.0 { "" } else { "s" };
            format!(
                "{calls:.0} call{} in {steps:.0} step{}",
                plural(calls),
                plural(steps)
            )
        });
        let counts = format!("The old side made {old}, and the new {new}");
        match self {
            Self::Totals => Some(format!(
                "{counts}. So one step gets no verdict, and each row is its total for a run."
            )),
            Self::Nothing => Some(format!(
                "{counts}, and a step is only a submit. Compare whole runs, or choose another \
                 --frame-end."
            )),
            Self::StepsAndTotals if old != new => {
                Some(format!("{counts}. The usual step has as many on both."))
            }
            _ => None,
        }
    }
}

/// Whether the totals are those of as many frames.
pub fn have_equal_lengths(sides: [&Runs; 2]) -> bool {
    are_equal(sides.iter().flat_map(|side| &side.extents), |it| it.frames)
}

fn mean(side: &Runs, count: impl Fn(&Extent) -> u64) -> f64 {
    side.extents.iter().map(count).sum::<u64>() as f64 / side.count() as f64
}

fn are_equal<'a, T: PartialEq>(
    extents: impl IntoIterator<Item = &'a Extent>,
    key: impl Fn(&Extent) -> T,
) -> bool {
    let mut keys = extents.into_iter().map(key);
    let first = keys.next();
    keys.all(|key| Some(key) == first)
}
