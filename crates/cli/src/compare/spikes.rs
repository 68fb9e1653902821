//! Frames in which one side is far slower than the other, run after run.
//!
//! A busy machine's own spikes drown these in the mean, but they fall on other frames each time. So
//! the earlier runs name the suspects, and each later run measures only those. No run measures what it
//! has chosen itself, so between equal programs each result is as likely to be above zero as below.

use std::collections::HashMap;

use statrs::statistics::Statistics;

use super::estimate::{Estimate, LEAST_RUNS};
use super::figure::Figure;

/// How many times as long a frame takes on one side, to become a suspect.
const FAR_SLOWER: f64 = 1.5;
/// With more than one frame in this many, it is no matter of spikes.
const FEW: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Spikes {
    /// What they do to the mean.
    pub estimate: Estimate,
    /// The mean without the spikes of either side.
    pub calm_mean: f64,
    /// How many frames they were in the last run, and of how many.
    pub count: usize,
    pub frames: usize,
    /// Their mean time on each side in that run.
    pub times: [f64; 2],
}

#[derive(Clone, Copy)]
struct Suspect {
    /// The runs in which the new side was far slower, less those in which the old one was.
    votes: i32,
    /// More than this is the machine's doing.
    cap: f64,
}

/// `runs` has both sides of each run.
pub fn find(runs: &[[&Figure; 2]]) -> Option<Spikes> {
    let mut suspects = HashMap::<u64, Suspect>::new();
    let (mut changes, mut calm_means, mut last) = (Vec::new(), Vec::new(), None);
    let paired = runs.iter().map(|[old, new]| Figure::pairs(old, new));
    for (earlier_runs, pairs) in (0..).zip(paired.filter(|pairs| !pairs.is_empty())) {
        let (mut calm, mut sums, mut count) = (0.0, [0.0; 2], 0);
        for &(number, [old, new]) in &pairs {
            calm += old.min(new);
            let vote = i32::from(new > FAR_SLOWER * old) - i32::from(old > FAR_SLOWER * new);
            let known = suspects.get(&number).copied();
            if let Some(Suspect { votes, cap }) = known
                && 2 * votes.abs() > earlier_runs
            {
                (sums, count) = ([sums[0] + old.min(cap), sums[1] + new.min(cap)], count + 1);
            }
            if vote != 0 {
                let (votes, cap) = known.map_or((0, f64::INFINITY), |it| (it.votes, it.cap));
                let (votes, cap) = (votes + vote, cap.min(FAR_SLOWER * old.max(new)));
                suspects.insert(number, Suspect { votes, cap });
            }
        }
        if earlier_runs > 0 && calm > 0.0 {
            let share = (sums[1] - sums[0]) / calm;
            changes.push(share.abs().ln_1p().copysign(share));
            calm_means.push(calm / pairs.len() as f64);
            last = Some((count, pairs.len(), sums));
        }
    }
    let (count, frames, sums) = last.filter(|_| changes.len() + 1 >= LEAST_RUNS)?;
    (count > 0 && FEW * count <= frames).then(|| Spikes {
        estimate: Estimate::of_rounds(&changes),
        calm_mean: calm_means.mean(),
        count,
        frames,
        times: sums.map(|sum| sum / count as f64),
    })
}
