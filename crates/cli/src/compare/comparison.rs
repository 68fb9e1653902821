//! The rows of a comparison, and the verdict on each.

use std::collections::HashMap;

use ash_profiler_core::report::{Verdict, verdict_on};
use statrs::statistics::Statistics;

use super::drift::{Drift, fit_drift};
use super::estimate::{Estimate, LEAST_RUNS};
use super::figure::Figure;
use super::matching::match_siblings;
use super::outcome::Outcome;
use super::runs::{Design, FRAME, FRAME_ON_GPU, Identity, Measured, Node, SIDES, SINGLE_SHOTS};

/// The chance that any interval of a comparison misses the truth. We promise 5%, and keep the rest
/// for noise that is not quite normal.
const ERROR_RATE: f64 = 0.04;
/// More runs than this many times as many are no advice.
const MOST_GROWTH: f64 = 20.0;

pub struct Comparison {
    /// The time from frame to frame, and the main queue's work in it.
    pub frame: Row,
    pub frame_on_gpu: Row,
    /// Each row comes before its children. Among siblings, the largest change is first.
    pub sections: Vec<Row>,
    pub single_shots: Vec<Row>,
    pub titles: [String; 2],
    pub method: String,
    pub warnings: Vec<String>,
    pub same_within: f64,
    pub fail_above: Option<f64>,
}

#[derive(Debug, Default)]
pub struct Row {
    pub identity: Identity,
    /// Its name on the old side, if that was another.
    pub old_name: Option<String>,
    /// It is 0 at the top of the tree.
    pub depth: usize,
    /// Its typical time on each side, in nanoseconds.
    pub times: [Option<f64>; 2],
    pub ratio: Option<f64>,
    pub interval: Option<[f64; 2]>,
    pub outcome: Outcome,
    /// Why it is undecided.
    pub reason: Option<String>,
    evidence: Option<Evidence>,
}

#[derive(Clone, Copy, Debug)]
struct Evidence {
    plain: Estimate,
    drift: Option<Drift>,
    /// On the side that has fewer.
    runs: usize,
}

impl Comparison {
    pub fn new(measured: Measured, same_within: f64, fail_above: Option<f64>) -> Self {
        let root = |node| Row::new(&measured, [Some(node); 2]);
        let below = |node| {
            let mut rows = Vec::new();
            add_children(&mut rows, &measured, [Some(node); 2], 0);
            rows
        };
        let mut comparison = Self {
            frame: root(FRAME),
            frame_on_gpu: root(FRAME_ON_GPU),
            sections: below(FRAME),
            single_shots: below(SINGLE_SHOTS),
            warnings: warnings(&measured),
            titles: measured.titles,
            method: measured.method,
            same_within,
            fail_above,
        };
        comparison.judge(&measured.design);
        if fail_above.is_some() && comparison.rows().all(|row| row.interval.is_none()) {
            let warning = "--fail-above can find nothing, as no row has an interval";
            comparison.warnings.push(warning.into());
        }
        comparison
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        let frames = [&self.frame, &self.frame_on_gpu].into_iter();
        frames.chain(&self.sections).chain(&self.single_shots)
    }

    /// Whether all of its interval lies above the limit.
    pub fn fails(&self, row: &Row) -> bool {
        (self.fail_above.zip(row.interval)).is_some_and(|(limit, [low, _])| low > 1.0 + limit)
    }

    pub fn failures(&self) -> usize {
        self.rows().filter(|row| self.fails(row)).count()
    }

    /// Shares out the error rate: half of it equally, and half by time, so that a crowd of tiny
    /// sections doesn't blur the large ones.
    fn judge(&mut self, design: &Design) {
        // A label and its only pass have the same timestamps, so they are one test.
        let mut tests = HashMap::<_, Vec<&mut Row>>::new();
        let frames = [&mut self.frame, &mut self.frame_on_gpu].into_iter();
        for row in frames
            .chain(&mut self.sections)
            .chain(&mut self.single_shots)
        {
            if let Some(Evidence { plain, .. }) = row.evidence {
                let key = [row.size(), plain.value, plain.standard_error].map(f64::to_bits);
                tests.entry(key).or_default().push(row);
            }
        }
        let count = tests.len() as f64;
        let total: f64 = tests.values().map(|rows| rows[0].size()).sum();
        for row in tests.into_values().flatten() {
            let share = (1.0 / count + row.size() / total) / 2.0;
            row.judge(ERROR_RATE * share, self.same_within, design);
        }
    }
}

impl Row {
    /// A row that still lacks its interval.
    fn new(measured: &Measured, indices: [Option<usize>; 2]) -> Self {
        let nodes = nodes(measured, indices);
        let mut row = Self::default();
        for node in nodes.into_iter().flatten() {
            row.identity.clone_from(&node.identity);
        }
        let old_name = nodes[0].map(|old| old.identity.name.clone());
        row.old_name = old_name.filter(|name| *name != row.identity.name);

        let sides = nodes.map(|node| node.map_or(&[][..], |it| &it.figures));
        let figures = match measured.design {
            Design::Rounds if sides.iter().all(|it| !it.is_empty()) => common_rounds(sides),
            _ => sides.map(|side| Vec::from_iter(side.iter().map(|it| (it.run, it.time)))),
        };
        let times = figures
            .each_ref()
            .map(|it| it.iter().map(|&(_, time)| time));
        let has_zero = times.clone().into_iter().flatten().any(|time| time == 0.0);
        row.times = times.map(|times| match times.len() {
            0 => None,
            _ if has_zero => Some(times.mean()),
            _ => Some(times.geometric_mean()),
        });

        match (nodes, row.times) {
            ([None, _], _) => row.outcome = Outcome::Added,
            ([_, None], _) => row.outcome = Outcome::Removed,
            (_, [None, None]) => row.reason = Some("no samples to compare".into()),
            (_, [None, _]) => row.reason = Some("no samples on the old side".into()),
            (_, [_, None]) => row.reason = Some("no samples on the new side".into()),
            _ if has_zero => row.reason = Some("too short for the clock to time".into()),
            (_, [Some(old), Some(new)]) => {
                row.ratio = Some(new / old);
                row.evidence = Evidence::of(&figures, &measured.design);
                row.reason = row.evidence.is_none().then(|| {
                    format!(
                        "a verdict takes {LEAST_RUNS} or more {}",
                        unit(&measured.design)
                    )
                });
            }
        }
        row
    }

    fn judge(&mut self, error_rate: f64, same_within: f64, design: &Design) {
        let Some(evidence) = self.evidence else {
            return;
        };
        let [low, high] = evidence.interval(error_rate);
        self.interval = Some([low, high]);
        let verdict = verdict_on([low, high], same_within);
        self.outcome = Outcome::Compared(verdict);
        if verdict == Verdict::Undecided {
            let width = 100.0 * (high - low) / 2.0;
            let advice = evidence.advice(error_rate, same_within, design);
            self.reason = Some(format!("known to ±{width:.1}%; {advice}"));
        }
    }

    /// It is alike for both sides, so that it doesn't depend on which is larger.
    fn size(&self) -> f64 {
        self.times.iter().flatten().sum()
    }

    fn change(&self) -> f64 {
        match (self.outcome, self.times) {
            (_, [Some(old), Some(new)]) => (new - old).abs(),
            (Outcome::Added | Outcome::Removed, _) => self.size(),
            _ => 0.0,
        }
    }
}

impl Evidence {
    fn of(figures: &[Vec<(usize, f64)>; 2], design: &Design) -> Option<Self> {
        let runs = figures[0].len().min(figures[1].len());
        if runs < LEAST_RUNS {
            return None;
        }
        let logarithms = |side: usize| figures[side].iter().map(|(_, time)| time.ln());
        let [old, new] = [0, 1].map(|side| Vec::from_iter(logarithms(side)));
        let (plain, drift) = match design {
            Design::Rounds => {
                let ratios = Vec::from_iter(old.iter().zip(&new).map(|(old, new)| new - old));
                (Estimate::of_rounds(&ratios), None)
            }
            Design::Stored(places) => {
                let places_of = |side: usize| {
                    Vec::from_iter(figures[side].iter().map(|&(run, _)| places[side][run]))
                };
                (
                    Estimate::of_separate_runs([&old, &new]),
                    Some(fit_drift([&places_of(0), &places_of(1)], [&old, &new])),
                )
            }
        };
        Some(Self { plain, drift, runs })
    }

    /// For recordings, it covers the change both with and without a trend.
    fn interval(&self, error_rate: f64) -> [f64; 2] {
        let (value, margin) = (self.plain.value, self.plain.margin(error_rate));
        let (mut low, mut high) = (value - margin, value + margin);
        if let Some(drift) = self.drift {
            let (value, margin) = (drift.change.value, drift.margin(error_rate));
            (low, high) = (low.min(value - margin), high.max(value + margin));
        }
        [low.exp(), high.exp().min(f64::MAX)]
    }

    /// What would narrow the interval.
    fn advice(&self, error_rate: f64, same_within: f64, design: &Design) -> String {
        let Estimate { value, .. } = self.plain;
        if self.drift.is_some() && value.abs() > self.plain.margin(error_rate) {
            return "the machine may have drifted, so record old and new by turns".into();
        }
        // Enough to show that it is the same, or that the difference seen so far is real.
        let wanted = value.abs().max(same_within.ln_1p() - value.abs());
        let is_enough =
            |factor: &f64| self.plain.with_more_runs(*factor).margin(error_rate) < wanted;
        let factors = [1.5, 2.0, 3.0, 5.0, 10.0, MOST_GROWTH];
        match factors.into_iter().find(is_enough) {
            Some(factor) => {
                let runs = (self.runs as f64 * factor).ceil();
                format!("about {runs} {} may settle it", unit(design))
            }
            None => "it takes far more frames, or a quieter machine".into(),
        }
    }
}

fn unit(design: &Design) -> &'static str {
    match design {
        Design::Rounds => "rounds",
        Design::Stored(_) => "recordings a side",
    }
}

fn nodes(measured: &Measured, indices: [Option<usize>; 2]) -> [Option<&Node>; 2] {
    [0, 1].map(|side| indices[side].map(|index| &measured.sides[side].nodes[index]))
}

/// Each side's number and time for the rounds that timed both.
fn common_rounds([old, new]: [&[Figure]; 2]) -> [Vec<(usize, f64)>; 2] {
    let rounds = Vec::from_iter(old.iter().filter_map(|old| {
        let partner = new.binary_search_by_key(&old.run, |it| it.run).ok()?;
        Some((old.run, Figure::times_of_round(old, &new[partner])))
    }));
    [0, 1].map(|side| Vec::from_iter(rounds.iter().map(|&(run, times)| (run, times[side]))))
}

fn add_children(
    rows: &mut Vec<Row>,
    measured: &Measured,
    parents: [Option<usize>; 2],
    depth: usize,
) {
    let children = nodes(measured, parents).map(|node| node.map_or(&[][..], |it| &it.children));
    let [old, new] = [0, 1].map(|side| {
        let identity = |&child: &usize| &measured.sides[side].nodes[child].identity;
        Vec::from_iter(children[side].iter().map(identity))
    });
    let mut siblings = Vec::from_iter(match_siblings(&old, &new).into_iter().map(|pair| {
        let indices = [0, 1].map(|side| pair[side].map(|index| children[side][index]));
        (Row::new(measured, indices), indices)
    }));
    siblings.sort_by(|(one, _), (other, _)| other.change().total_cmp(&one.change()));
    for (row, indices) in siblings {
        rows.push(Row { depth, ..row });
        add_children(rows, measured, indices, depth + 1);
    }
}

fn warnings(measured: &Measured) -> Vec<String> {
    let mut warnings = measured.warnings.clone();
    let [old, new] = measured.sides.each_ref().map(|side| &side.devices);
    if old.union(new).count() > 1 {
        warnings.push(format!(
            "the devices or drivers differ, so a change may be theirs: the old side ran on {:?}, \
             and the new on {:?}",
            Vec::from_iter(old),
            Vec::from_iter(new)
        ));
    }
    for (name, side) in SIDES.iter().zip(&measured.sides) {
        let warning =
            |cause| format!("the {name} side has losses, so some times may be missing: {cause}");
        warnings.extend(side.losses.iter().map(warning));
    }
    warnings
}
