//! The rows of a comparison of two sides.

use std::collections::HashMap;

use super::basis::{Basis, have_equal_lengths};
use super::changes::changes;
use super::clock_step::ClockStep;
use super::matching::{Sibling, match_siblings};
use super::row::{Context, Measure, Row};
use super::runs::{Design, FRAME, FRAME_ON_GPU, MOST_NODES, Node, Runs, SIDES, SINGLE_SHOTS};

/// The chance that any usual time's interval misses the truth. With the rows' means and spikes, it
/// comes to just under the 5% that we promise.
pub const ERROR_RATE: f64 = 0.036;
/// A row with a smaller share of the GPU's work is not worth more runs.
const MATTERS_FROM: f64 = 0.01;
const UNLIKE_STEPS: &str = "the steps differ";

/// What the user wants to know.
#[derive(Clone, Copy)]
pub struct Question {
    pub same_within: f64,
    pub fail_above: Option<f64>,
}

pub struct Comparison {
    /// A whole run's GPU work, and the time of all its frames. They count only for jobs.
    pub total_gpu: Row,
    pub total_time: Row,
    /// The time from frame to frame, and the GPU's work in it.
    pub frame: Row,
    pub frame_on_gpu: Row,
    /// Each row comes before its children. Among siblings, the largest change is first.
    pub sections: Vec<Row>,
    pub single_shots: Vec<Row>,
    pub basis: Basis,
    /// `frame` or `step`.
    pub noun: &'static str,
    pub remark: Option<String>,
    pub warnings: Vec<String>,
    /// Some sections have no row.
    pub is_partial: bool,
    pub question: Question,
}

impl Comparison {
    pub fn new(sides: [&Runs; 2], design: &Design, question: Question, error_rate: f64) -> Self {
        let maker = Maker::new(sides, design, question);
        let below = |node| {
            let mut rows = Vec::new();
            maker.add_children(&mut rows, [Some(node); 2], 0, false);
            rows
        };
        let extents = sides.iter().flat_map(|side| &side.extents);
        let ends_at = extents
            .map(|it| it.ends_at)
            .min_by_key(|it| it.makes_steps());
        let mut comparison = Self {
            total_gpu: maker.whole(FRAME_ON_GPU, Measure::Total),
            total_time: maker.whole(FRAME, Measure::Total),
            frame: maker.whole(FRAME, Measure::Frame),
            frame_on_gpu: maker.whole(FRAME_ON_GPU, Measure::Frame),
            sections: below(FRAME),
            single_shots: below(SINGLE_SHOTS),
            basis: maker.basis,
            noun: ends_at.unwrap_or_default().noun(),
            remark: maker.basis.remark(sides),
            warnings: warnings(sides),
            is_partial: sides.iter().any(|side| side.is_full),
            question,
        };
        comparison.judge(error_rate, maker.context);
        for tree in [&mut comparison.sections, &mut comparison.single_shots] {
            *tree = largest_first(std::mem::take(tree));
        }
        comparison
    }

    /// Only the row that [`headline`](Self::headline) gives.
    pub fn in_short(sides: [&Runs; 2], design: &Design, question: Question, rate: f64) -> Row {
        let maker = Maker::new(sides, design, question);
        let measure = if maker.basis.has_totals() {
            Measure::Total
        } else {
            Measure::Frame
        };
        let mut row = maker.whole(FRAME_ON_GPU, measure);
        row.judge(rate, maker.context);
        row
    }

    /// All of the GPU's work.
    pub fn headline(&self) -> &Row {
        match self.basis.has_totals() {
            true => &self.total_gpu,
            false => &self.frame_on_gpu,
        }
    }

    /// The rows above the tree that count, with their names.
    pub fn wholes(&self) -> impl Iterator<Item = (&Row, String)> {
        let all = [
            (&self.total_time, "whole run".into()),
            (&self.total_gpu, "whole run on the GPU".into()),
            (&self.frame, self.noun.into()),
            (&self.frame_on_gpu, format!("{} on the GPU", self.noun)),
        ];
        let counting = match self.basis {
            Basis::Totals => 0..2,
            Basis::StepsAndTotals => 0..4,
            Basis::Frames | Basis::Nothing => 2..4,
        };
        all.into_iter().take(counting.end).skip(counting.start)
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        let wholes = self.wholes().map(|(row, _)| row);
        wholes.chain(&self.sections).chain(&self.single_shots)
    }

    /// A row's part of the GPU's work, or of the whole time where that is unknown.
    pub fn share(&self, row: &Row) -> f64 {
        let wholes = [self.headline(), &self.frame, &self.total_time];
        let whole = wholes.iter().map(|it| it.cost).find(|&cost| cost > 0.0);
        whole.map_or(1.0, |whole| (row.cost / whole).min(1.0))
    }

    pub fn matters(&self, row: &Row) -> bool {
        self.share(row) >= MATTERS_FROM
    }

    /// Shares out the error rate: half of it equally, and half by time, so that a crowd of tiny
    /// sections doesn't blur the large ones.
    fn judge(&mut self, error_rate: f64, context: Context<'_>) {
        let mut tests = HashMap::<_, Vec<&mut Row>>::new();
        let (has_totals, mut aside) = (self.basis.has_totals(), Vec::new());
        let mut rows = vec![&mut self.frame, &mut self.frame_on_gpu];
        let totals = [&mut self.total_gpu, &mut self.total_time];
        if has_totals { &mut rows } else { &mut aside }.extend(totals);
        for row in (rows.into_iter().chain(&mut self.sections)).chain(&mut self.single_shots) {
            if let Some(key) = row.test_key() {
                tests.entry(key).or_default().push(row);
            }
        }
        let count = tests.len() as f64;
        let total: f64 = tests.values().map(|rows| rows[0].cost).sum();
        for row in tests.into_values().flatten() {
            row.judge(error_rate * (1.0 / count + row.cost / total) / 2.0, context);
        }
        for row in aside {
            row.judge(error_rate / 100.0, context);
        }
    }
}

struct Maker<'a> {
    sides: [&'a Runs; 2],
    basis: Basis,
    context: Context<'a>,
}

impl<'a> Maker<'a> {
    fn new(sides: [&'a Runs; 2], design: &'a Design, question: Question) -> Self {
        let basis = Basis::of(sides);
        let context = Context {
            design,
            clock_step: ClockStep::nanos(sides.map(|side| &side.clock_step)),
            same_within: question.same_within,
            is_job: basis.has_totals(),
        };
        Self {
            sides,
            basis,
            context,
        }
    }

    fn nodes(&self, indices: [Option<usize>; 2]) -> [Option<&'a Node>; 2] {
        [0, 1].map(|side| indices[side].map(|index| &self.sides[side].nodes[index]))
    }

    fn whole(&self, node: usize, measure: Measure) -> Row {
        let clock_step = if node == FRAME {
            0.0
        } else {
            self.context.clock_step
        };
        let context = Context {
            clock_step,
            ..self.context
        };
        let row = Row::new(self.nodes([Some(node); 2]), measure, context);
        match (self.basis, measure) {
            (Basis::Nothing, _) | (Basis::Totals, Measure::Frame) => row.refuse(UNLIKE_STEPS),
            (Basis::Frames, Measure::Total) if !have_equal_lengths(self.sides) => {
                row.refuse("the runs have different lengths")
            }
            _ => row,
        }
    }

    fn section(&self, indices: [Option<usize>; 2]) -> Row {
        let nodes = self.nodes(indices);
        let measure = if self.basis == Basis::Totals {
            Measure::Total
        } else {
            Measure::Frame
        };
        let mut row = Row::new(nodes, measure, self.context);
        if let [Some(old), Some(new)] = nodes {
            row.changes = changes([old, new], self.sides, measure == Measure::Total);
        }
        match self.basis {
            Basis::Nothing => row.refuse(UNLIKE_STEPS),
            _ => row,
        }
    }

    fn siblings(&self, side: usize, parent: Option<&Node>) -> Vec<Sibling<'a>> {
        let nodes = &self.sides[side].nodes;
        let sibling = |&index: &usize| Sibling {
            index,
            identity: &nodes[index].identity,
            subject: nodes[index].subject.as_deref(),
            children: Vec::from_iter(nodes[index].children.iter().map(|&it| &nodes[it].identity)),
        };
        // A single-shot may be there only as the path to others.
        let counts = |&&index: &&usize| {
            let node = &nodes[index];
            node.runs_after_warm_up
                || (node.totals.is_empty() && !node.children.is_empty())
                || (self.basis == Basis::Totals && !node.totals.is_empty())
        };
        let children = parent.map_or(&[][..], |it| &it.children);
        children.iter().filter(counts).map(sibling).collect()
    }

    /// All below a guess is a guess too.
    fn add_children(
        &self,
        rows: &mut Vec<Row>,
        parents: [Option<usize>; 2],
        depth: usize,
        is_guess: bool,
    ) {
        let nodes = self.nodes(parents);
        let [old, new] = [0, 1].map(|side| self.siblings(side, nodes[side]));
        for pair in match_siblings(&old, &new) {
            let mut row = self.section(pair.nodes);
            (row.depth, row.is_guess) = (depth, pair.is_guess || is_guess);
            row.is_guess &= pair.nodes.iter().all(Option::is_some);
            let is_guess = row.is_guess;
            rows.push(row);
            self.add_children(rows, pair.nodes, depth + 1, is_guess);
        }
    }
}

/// Sorts the siblings of a tree.
fn largest_first(tree: Vec<Row>) -> Vec<Row> {
    let mut branches = Vec::<(Row, Vec<Row>)>::new();
    for row in tree {
        match branches.last_mut() {
            Some((top, below)) if row.depth > top.depth => below.push(row),
            _ => branches.push((row, Vec::new())),
        }
    }
    branches.sort_by(|(one, _), (other, _)| other.change().total_cmp(&one.change()));
    let sorted = |(top, below)| std::iter::once(top).chain(largest_first(below));
    branches.into_iter().flat_map(sorted).collect()
}

fn warnings(sides: [&Runs; 2]) -> Vec<String> {
    let mut warnings = Vec::new();
    let [old, new] = sides.map(|side| &side.devices);
    if old != new {
        warnings.push(format!(
            "the devices or drivers differ, so a change may be theirs: the old side ran on {:?}, \
             and the new on {:?}",
            Vec::from_iter(old),
            Vec::from_iter(new)
        ));
    }
    for (name, side) in SIDES.iter().zip(sides) {
        let warning =
            |cause| format!("the {name} side has losses, so some times may be missing: {cause}");
        warnings.extend(side.losses.iter().map(warning));
        warnings.extend(side.is_sampled.then(|| {
            format!(
                "the {name} side was recorded with --every, so the GPU's times are of a few frames, \
                 and give no totals. Record both sides without it for a full verdict."
            )
        }));
        warnings.extend(side.is_full.then(|| {
            format!(
                "the {name} side has over {MOST_NODES} different sections, and the later ones count \
                 only in the rows above them. Keep numbers that change out of names."
            )
        }));
    }
    warnings
}
