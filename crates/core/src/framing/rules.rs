//! Choosing what ends a run's frames: the best sign that keeps recurring.

use foldhash::HashMap;

use super::cutter::{Cut, Cutter, Rule};
use super::cycles::Cycles;
use super::sign::Sign;
use super::windows::MAX_WINDOWS;
use crate::activity::Contents;
use crate::model::FrameEnd;

const MOST_LABELS: usize = 1024;
const MOST_IN_FLIGHT: u64 = 8;

/// Tries every rule on the signs so far.
pub struct Rules {
    /// The submits with work so far, and those of them in a queue label.
    pub submits: u64,
    in_labels: u64,
    /// A piece that began before this time may be left out.
    pub paused_until: u64,
    presents: [Tally; MAX_WINDOWS],
    since_present: bool,
    /// The presents, to any window, that had work before them.
    presents_of_work: u64,
    /// In the order of [`FrameEnd::SIGNS`], without presents.
    trials: [Trial; 4],
    /// How many pieces each outermost label has made.
    labels: HashMap<u64, u64>,
}

/// How often a sign came, and after how many submits it did so first and last.
#[derive(Clone, Copy, Default)]
struct Tally {
    count: u64,
    first: u64,
    last: u64,
    /// When it came last.
    time: u64,
    /// How many of its pieces may be left out, in how many stretches, and whether the latest is.
    paused: u64,
    pauses: u64,
    is_paused: bool,
}

struct Trial {
    cutter: Cutter,
    pieces: Tally,
    cycles: Cycles,
    /// That piece, and how many came before it.
    first_with_shaders: Option<(Contents, u64)>,
    /// A piece with as many submits as most have, if there is a majority, and its lead in that vote.
    usual: (Contents, u64),
}

impl Default for Rules {
    fn default() -> Self {
        let [_, others @ ..] = FrameEnd::SIGNS;
        let trial = |end| Trial {
            cutter: Cutter::new(Rule {
                end,
                ..Rule::default()
            }),
            pieces: Tally::default(),
            cycles: Cycles::default(),
            first_with_shaders: None,
            usual: Default::default(),
        };
        Self {
            submits: 0,
            in_labels: 0,
            paused_until: 0,
            presents: [Tally::default(); MAX_WINDOWS],
            since_present: false,
            presents_of_work: 0,
            trials: others.map(trial),
            labels: HashMap::default(),
        }
    }
}

impl Rules {
    pub fn take_in(&mut self, time: u64, sign: Sign<'_>) {
        self.cut_all(|cutter| cutter.take_in(time, sign));
        match sign {
            Sign::Submit { contents } if contents.has_work => {
                self.submits += 1;
                self.since_present = true;
                let is_in_label = self
                    .trial(FrameEnd::Label)
                    .is_some_and(|it| it.cutter.is_in_label());
                self.in_labels += u64::from(is_in_label);
            }
            Sign::Present { window } => {
                self.presents[window as usize].add(self.submits, time, self.paused_until);
                self.presents_of_work += u64::from(std::mem::take(&mut self.since_present));
            }
            _ => {}
        }
    }

    /// Counts the pieces that the end of the run makes whole.
    pub fn finish(&mut self, time: u64) {
        self.cut_all(|cutter| cutter.finish(time));
    }

    fn cut_all(&mut self, cut: impl Fn(&mut Cutter) -> Option<Cut>) {
        for (trial, &end) in self.trials.iter_mut().zip(&FrameEnd::SIGNS[1..]) {
            let label = trial.cutter.label;
            let Some(Cut::Frame {
                contents,
                end: ended,
                ..
            }) = cut(&mut trial.cutter)
            else {
                continue;
            };
            if contents.has_shaders && trial.first_with_shaders.is_none() {
                trial.first_with_shaders = Some((contents.clone(), trial.pieces.count));
                trial.cycles.start_afresh();
            }
            match &mut trial.usual {
                (usual, lead) if usual.with_shaders == contents.with_shaders => *lead += 1,
                (_, lead @ 1..) => *lead -= 1,
                usual => *usual = (contents.clone(), 1),
            }
            trial.pieces.add(self.submits, ended, self.paused_until);
            trial.cycles.add(contents);
            if end == FrameEnd::Label
                && (self.labels.len() < MOST_LABELS || self.labels.contains_key(&label))
            {
                *self.labels.entry(label).or_default() += 1;
            }
        }
    }

    /// The first sign that keeps recurring.
    pub fn best(&self) -> FrameEnd {
        let recurs = |&end: &FrameEnd| {
            let Tally {
                count, first, last, ..
            } = self.tally(end);
            let (within, after) = (last - first, self.submits - last);
            // Two pictures make frames only if there is little else.
            let is_often = |count: u64| count >= 3 || (count == 2 && self.submits <= 16);
            let goes_on = after <= within.max(1);
            match end {
                FrameEnd::Label => {
                    let covers =
                        2 * self.in_labels >= self.submits - if count >= 10 { first } else { 0 };
                    goes_on && covers && is_often(self.labels.values().copied().max().unwrap_or(0))
                }
                FrameEnd::Wait => goes_on && (count >= 2 || (count == 1 && self.submits <= 2)),
                _ => goes_on && is_often(count),
            }
        };
        FrameEnd::SIGNS
            .into_iter()
            .find(recurs)
            .unwrap_or(FrameEnd::Submit)
    }

    /// A sign that the user has `given` is followed to the letter. `pixels` are each window's.
    pub fn rule(&self, given: Option<FrameEnd>, pixels: &[u64]) -> Rule {
        let end = given.unwrap_or_else(|| self.best());
        let mut rule = Rule {
            end,
            ..Rule::default()
        };
        // Of the windows that are drawn about as often as any, the largest, and then the first.
        let most = self.tally(FrameEnd::Present).count;
        let often = (0..MAX_WINDOWS)
            .rev()
            .filter(|&it| 10 * self.presents[it].count >= 9 * most);
        rule.window = often.max_by_key(|&it| pixels.get(it)).unwrap_or(0) as u32;

        if let Some(trial) = self
            .trial(end)
            .filter(|_| given.is_none() && end.makes_steps())
        {
            // Uploads before the first kernel are loading, if steps follow them.
            let first = (trial.first_with_shaders.as_ref().map(|first| first.1))
                .filter(|first| trial.pieces.count - first >= 3);
            rule.loading = first.filter(|_| end != FrameEnd::Label).unwrap_or(0);
            if let Some(cycle) = trial.cycles.found(rule.loading) {
                let length = cycle.kinds.len() as u64;
                // The first turn of the cycle may begin with uploads of its own.
                if let Some(into_cycle) = rule.loading.checked_sub(cycle.start) {
                    rule.loading -= into_cycle % length;
                }
                rule.cycle.clone_from(&cycle.kinds);
            } else if end == FrameEnd::Wait {
                rule.head_start = trial.head_start().unwrap_or_default();
            }
        }
        rule
    }

    /// The rule gives at least this many whole frames so far.
    pub fn frames(&self, rule: &Rule) -> u64 {
        let Tally {
            count,
            paused,
            pauses,
            ..
        } = match rule.end {
            FrameEnd::Present => self.presents[rule.window as usize],
            end => self.tally(end),
        };
        let cycle = rule.cycle.len().max(1) as u64;
        // A pause takes the rest of a cycle with it at each end, and may take the head start.
        let left_out = paused + pauses * (2 * (cycle - 1) + rule.head_start.0);
        (count + rule.head_start.0 - rule.loading).saturating_sub(left_out) / cycle
    }

    /// How many signs with work before them come in one of the rule's frames, if each window's count.
    pub fn signs_in_a_frame(&self, rule: &Rule) -> u64 {
        let frames = self.presents[rule.window as usize].count;
        match rule.end {
            // A window that is drawn now and then spoils few frames.
            FrameEnd::Present => (self.presents_of_work * 9 / 10).div_ceil(frames.max(1)),
            _ => rule.cycle.len() as u64,
        }
    }

    /// How often this sign has ended a piece.
    pub fn count(&self, end: FrameEnd) -> u64 {
        self.tally(end).count
    }

    pub fn has_seen_shaders(&self) -> bool {
        self.trials
            .iter()
            .any(|trial| trial.first_with_shaders.is_some())
    }

    /// Whether the next submit would be the first after a sign of this kind.
    pub fn is_after_sign(&self, end: FrameEnd) -> bool {
        self.trial(end).map_or(!self.since_present, |trial| {
            trial.cutter.is_between_pieces()
        })
    }

    fn trial(&self, end: FrameEnd) -> Option<&Trial> {
        let place = FrameEnd::SIGNS[1..]
            .iter()
            .position(|&other| other == end)?;
        Some(&self.trials[place])
    }

    fn tally(&self, end: FrameEnd) -> Tally {
        let of_busiest_window = || self.presents.iter().copied().max_by_key(|it| it.count);
        self.trial(end)
            .map(|it| it.pieces)
            .or_else(of_busiest_window)
            .unwrap_or_default()
    }
}

impl Trial {
    fn head_start(&self) -> Option<(u64, u64)> {
        let ((first, _), (usual, lead)) = (self.first_with_shaders.as_ref()?, &self.usual);
        let frames = first.with_shaders.checked_div(usual.with_shaders)?;
        let is_alike = first.with_shaders == frames * usual.with_shaders
            && usual.rows().iter().all(|row| first.rows().contains(row));
        (is_alike && 2 * lead > self.pieces.count && (2..=MOST_IN_FLIGHT).contains(&frames))
            .then(|| (frames - 1, usual.with_shaders))
    }
}

impl Tally {
    fn add(&mut self, submits: u64, time: u64, paused_until: u64) {
        let is_paused = std::mem::replace(&mut self.time, time) < paused_until;
        self.paused += u64::from(is_paused);
        self.pauses += u64::from(is_paused && !self.is_paused);
        self.is_paused = is_paused;
        if self.count == 0 {
            self.first = submits;
        }
        (self.count, self.last) = (self.count + 1, submits);
    }
}
