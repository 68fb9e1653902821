//! One row of a comparison: its times, and the verdict on them.

use ash_profiler_core::report::{Verdict, verdict_on};
use statrs::statistics::Statistics;

use super::estimate::LEAST_RUNS;
use super::evidence::{Evidence, Times, means, more_runs};
use super::figure::Figure;
use super::outcome::Outcome;
use super::runs::{Design, Identity, Node, Place};
use super::spikes::{self, Spikes};

/// Beside a row's own error rate, which is for its usual time, its mean and its spikes each get this
/// part of it.
const FOR_MEAN: f64 = 0.2;
const FOR_SPIKES: f64 = 0.13;
/// An undecided interval whose ends are further apart than this factor says nothing.
const WIDEST: f64 = 10.0;

/// What all rows of a comparison share.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub design: &'a Design,
    /// In nanoseconds.
    pub clock_step: f64,
    pub same_within: f64,
    /// A job's steps count by their sum alone, where frames must each be on time.
    pub is_job: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Frame,
    Total,
}

#[derive(Debug, Default)]
pub struct Row {
    pub identity: Identity,
    /// Its name on the old side, if that was another.
    pub old_name: Option<String>,
    /// The two sides may be different things.
    pub is_guess: bool,
    /// It is 0 at the top of the tree.
    pub depth: usize,
    /// Its time on each side, in nanoseconds.
    pub times: [Option<f64>; 2],
    pub ratio: Option<f64>,
    pub interval: Option<[f64; 2]>,
    pub outcome: Outcome,
    /// Why it is undecided.
    pub reason: Option<String>,
    /// The verdict is on its mean, and this is the ratio of its usual time.
    pub usual_ratio: Option<f64>,
    /// The change lies in a few frames.
    pub is_in_few_frames: bool,
    pub spikes: Option<Spikes>,
    /// What else differs between the sides.
    pub changes: Vec<String>,
    /// Some of its times on the new side are missing.
    pub has_gaps: bool,
    /// Its time in a run, on both sides together.
    pub cost: f64,
    /// The lowest and the highest ratio that its usual time or its mean may have.
    pub reach: Option<[f64; 2]>,
    /// How many further runs may settle it, if it is undecided.
    pub runs_to_go: Option<usize>,
    evidence: Option<Evidence>,
    mean: Option<Evidence>,
}

impl Row {
    /// A row that still lacks its interval.
    pub fn new(nodes: [Option<&Node>; 2], measure: Measure, context: Context<'_>) -> Self {
        let mut row = Self::default();
        for node in nodes.into_iter().flatten() {
            row.identity.clone_from(&node.identity);
        }
        let old_name = nodes[0].map(|old| old.identity.name.clone());
        row.old_name = old_name.filter(|name| *name != row.identity.name);

        let blank = Node::default();
        let sides = nodes.map(|node| node.unwrap_or(&blank));
        row.has_gaps = sides[1].has_gaps;
        let is_on_gpu = row.identity.place != Place::Cpu;
        let step = if is_on_gpu { context.clock_step } else { 0.0 };
        let times = match measure {
            Measure::Frame => row.take_frames(sides, step, context.design),
            Measure::Total => row.take_totals(sides, step, context.design),
        };
        row.times = means(&times);
        let runs = times[0].len().min(times[1].len());
        match (nodes, row.times) {
            ([None, _], _) => row.outcome = Outcome::Added,
            ([_, None], _) => row.outcome = Outcome::Removed,
            (_, [None, None]) => row.reason = Some("no samples to compare".into()),
            (_, [None, _]) => row.reason = Some("no samples on the old side".into()),
            (_, [_, None]) => row.reason = Some("no samples on the new side".into()),
            _ if times.iter().flatten().any(|&(_, time)| time == 0.0) => {
                row.reason = Some("too short for the clock to time".into());
            }
            (_, [Some(old), Some(new)]) => {
                row.ratio = Some(new / old);
                row.reason = (runs < LEAST_RUNS).then(|| {
                    format!(
                        "a verdict takes {}",
                        more_runs(LEAST_RUNS - runs, context.design)
                    )
                });
            }
        }
        row
    }

    fn take_frames(&mut self, sides: [&Node; 2], step: f64, design: &Design) -> Times {
        let figures = sides.map(|node| Vec::from_iter(&node.figures));
        let figures = in_common(figures, design, |it| it.run);
        let each = |time: fn(&Figure) -> f64| {
            (figures.each_ref())
                .map(|side| Vec::from_iter(side.iter().map(|it| (it.run, time(it)))))
        };
        let runs = figures[0].iter().zip(&figures[1]);
        let runs = Vec::from_iter(runs.map(|(&old, &new)| [old, new]));
        let mut usual = each(|it| it.usual);
        if matches!(design, Design::Rounds) {
            for (index, [old, new]) in runs.iter().enumerate() {
                [usual[0][index].1, usual[1][index].1] = Figure::usual_in_round(old, new);
            }
        }
        let doubts = |which| sides.map(|node| doubt(node, which, step));
        self.evidence = Evidence::of(&usual, doubts(0), design);
        self.mean = Evidence::of(&each(|it| it.mean), doubts(1), design);
        self.spikes = spikes::find(&runs);
        self.cost = cost(&each(|it| it.mean * it.count as f64));
        usual
    }

    fn take_totals(&mut self, sides: [&Node; 2], step: f64, design: &Design) -> Times {
        let totals = sides.map(|node| {
            Vec::from_iter(node.totals.iter().filter_map(|it| Some((it.run, it.time?))))
        });
        let totals = in_common(totals, design, |it| it.0);
        let frames = |node: &Node| node.totals.last().map_or(0, |it| it.frames) as f64;
        let doubts = sides.map(|node| doubt(node, 1, step) * frames(node));
        self.evidence = Evidence::of(&totals, doubts, design);
        self.cost = cost(&totals);
        totals
    }

    /// Keeps the times, which are true, and takes all that would hold them against each other.
    pub fn refuse(mut self, reason: &str) -> Self {
        if self.ratio.take().is_some() {
            self.reason = Some(reason.into());
        }
        (self.evidence, self.mean, self.spikes) = (None, None, None);
        self
    }

    /// Rows with the same key are one test, as a label and its only pass are.
    pub fn test_key(&self) -> Option<[u64; 3]> {
        let plain = self.evidence?.plain;
        Some([self.cost, plain.value, plain.standard_error].map(f64::to_bits))
    }

    pub fn judge(&mut self, error_rate: f64, context: Context<'_>) {
        let Some(usual) = self.evidence else {
            return;
        };
        let within = context.same_within;
        let [low, high] = usual.interval(error_rate);
        // Only an alarm can be false, so only that needs a share of the error rate to itself.
        let of_mean = self.mean.map_or([low, high], |it| it.interval(error_rate));
        let reach = [low.min(of_mean[0]), high.max(of_mean[1])];
        let mut verdict = verdict_on([low, high], within);
        (self.interval, self.reach) = (Some([low, high]), Some(reach));

        let mut unsure = usual;
        if let Some(overruled) = self.overrule(verdict, [low, high], error_rate, context) {
            verdict = overruled;
        } else {
            self.spikes = None;
            let is_belied = match verdict {
                Verdict::Same => verdict_on(reach, within) != Verdict::Same,
                Verdict::Faster => of_mean[0] > 1.0,
                Verdict::Slower => context.is_job && of_mean[1] < 1.0,
                _ => false,
            };
            if is_belied {
                (verdict, self.interval) = (Verdict::Undecided, Some(reach));
                unsure = self.mean.unwrap_or(usual);
            }
        }
        self.outcome = Outcome::Compared(verdict);

        if verdict == Verdict::Undecided {
            self.runs_to_go = unsure.runs_to_go(error_rate, within);
            let advice = unsure.advice(error_rate, within, context.design);
            self.interval.take_if(|[low, high]| *high > WIDEST * *low);
            let whose = match unsure.times == usual.times && self.interval == Some([low, high]) {
                true => "",
                false => " with its slow frames",
            };
            self.reason = Some(match self.interval {
                Some([low, high]) => {
                    format!("known to ±{:.1}%{whose}; {advice}", 50.0 * (high - low))
                }
                None => format!("unknown; {advice}"),
            });
        }
    }

    /// Lets the mean or the spikes speak for the row, where they show what its usual time doesn't.
    fn overrule(
        &mut self,
        usual: Verdict,
        [low, high]: [f64; 2],
        error_rate: f64,
        context: Context<'_>,
    ) -> Option<Verdict> {
        let mean = self
            .mean
            .map(|it| (it.times, it.interval(FOR_MEAN * error_rate)));
        let spikes = self.spikes.map(|it| {
            let (value, calm) = (it.estimate.value, it.calm_mean);
            let margin = it.estimate.margin(FOR_SPIKES * error_rate);
            let times = [-value, value].map(|rise| calm * rise.max(0.0).exp());
            (
                times,
                [value - margin, value + margin].map(|end| end.exp().min(f64::MAX)),
            )
        });
        let within = context.same_within;
        let ratio = |times: [f64; 2]| times[1] / times[0];
        let is_slower = |&(times, [least, _]): &([f64; 2], [f64; 2])| {
            least > low.max(1.0 + within) && (usual != Verdict::Slower || ratio(times) > high)
        };
        let is_faster = |&(_, [_, most]): &([f64; 2], [f64; 2])| most < 1.0 - within;
        let mut both = mean.into_iter().chain(spikes);
        // A job that saves more elsewhere than its spikes cost is not slower.
        let may_gain = context.is_job && mean.is_some_and(|(times, _)| ratio(times) < 1.0);
        let slower = both.clone().filter(is_slower).filter(|_| !may_gain);
        let slower = slower.max_by(|one, other| one.1[0].total_cmp(&other.1[0]));
        let faster = match usual {
            Verdict::Faster => None,
            Verdict::Slower => mean.filter(is_faster).filter(|_| context.is_job),
            _ => both.find(is_faster),
        };
        let (times, interval) = slower.or(faster)?;

        let is_rise = slower.is_some();
        let is_sure = |[low, high]: [f64; 2]| if is_rise { low > 1.0 } else { high < 1.0 };
        // Spikes that explain most of the change are named even if they can't prove it alone.
        let explains = |own: [f64; 2]| ratio(own).ln() / ratio(times).ln() > 0.5;
        self.spikes
            .take_if(|_| !spikes.is_some_and(|it| is_sure(it.1) || explains(it.0)));
        self.is_in_few_frames = self.spikes.is_some() || !(low..=high).contains(&ratio(times));
        self.usual_ratio = self.ratio.replace(ratio(times));
        (self.times, self.interval) = (times.map(Some), Some(interval));
        self.reach = self
            .reach
            .map(|[low, high]| [low.min(interval[0]), high.max(interval[1])]);
        Some(if is_rise {
            Verdict::Slower
        } else {
            Verdict::Faster
        })
    }

    pub fn is_undecided(&self) -> bool {
        self.outcome == Outcome::Compared(Verdict::Undecided)
    }

    /// In nanoseconds.
    pub fn change(&self) -> f64 {
        match (self.outcome, self.times) {
            (_, [Some(old), Some(new)]) => (new - old).abs(),
            (Outcome::Added | Outcome::Removed, _) => self.times.iter().flatten().sum(),
            _ => 0.0,
        }
    }
}

/// Rounds count only if they have timed both sides.
fn in_common<T>(mut sides: [Vec<T>; 2], design: &Design, run: impl Fn(&T) -> usize) -> [Vec<T>; 2] {
    if matches!(design, Design::Rounds) && sides.iter().all(|side| !side.is_empty()) {
        let [old, new] = &mut sides;
        old.retain(|it| new.binary_search_by_key(&run(it), &run).is_ok());
        new.retain(|it| old.binary_search_by_key(&run(it), &run).is_ok());
    }
    sides
}

/// It is alike for both sides, so that it doesn't depend on which is larger.
fn cost(totals: &Times) -> f64 {
    means(totals).into_iter().flatten().sum()
}

/// How far the clock's steps may have moved a frame's usual time (0) or its mean (1). They even out
/// where the samples that make it up lie on both sides of a step: the usual ones need room for that.
fn doubt(node: &Node, which: usize, step: f64) -> f64 {
    let spread = node.figures.iter().map(|it| it.spreads[which]).mean();
    let calls = node
        .totals
        .last()
        .map_or(1.0, |it| it.calls as f64 / it.frames as f64);
    match spread >= [2.0, 0.5][which] * step {
        true => 0.0,
        false => step * calls.max(1.0),
    }
}
