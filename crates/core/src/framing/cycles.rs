//! Finding a fixed cycle of unlike work, such as an upload, a kernel and a download.

use std::collections::VecDeque;

use crate::activity::Contents;

const LONGEST: usize = 48;
const LEAST_TURNS: u64 = 3;

pub struct Cycles {
    pieces: u64,
    /// The newest last, with their kinds.
    recent: VecDeque<(u64, Contents)>,
    /// By length, less one.
    candidates: [Candidate; LONGEST],
}

#[derive(Default)]
struct Candidate {
    /// How many pieces were like the one a cycle before them: in all, in the current row, and in
    /// the longest row.
    matches: u64,
    in_a_row: u64,
    longest_row: u64,
    /// As the longest row began.
    cycle: Cycle,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cycle {
    /// How many pieces came before it.
    pub start: u64,
    pub kinds: Vec<u64>,
    /// Some row is in every piece, so each is a step with a little more or less in it.
    is_alike: bool,
}

impl Default for Cycles {
    fn default() -> Self {
        Self {
            pieces: 0,
            recent: VecDeque::new(),
            candidates: std::array::from_fn(|_| Candidate::default()),
        }
    }
}

impl Cycles {
    pub fn add(&mut self, piece: Contents) {
        let kind = piece.kind();
        for (back, candidate) in self
            .candidates
            .iter_mut()
            .enumerate()
            .take(self.recent.len())
        {
            let last_turn = self.recent.range(self.recent.len() - 1 - back..);
            if last_turn
                .clone()
                .next()
                .is_none_or(|earlier| earlier.0 != kind)
            {
                candidate.in_a_row = 0;
                continue;
            }
            candidate.matches += 1;
            candidate.in_a_row += 1;
            candidate.longest_row = candidate.longest_row.max(candidate.in_a_row);
            let (length, row) = (back as u64 + 1, candidate.in_a_row);
            let start = self.pieces + 1 - row - length;
            if row == candidate.longest_row && (row == 1 || candidate.cycle.start != start) {
                let mut kinds = Vec::from_iter(last_turn.clone().map(|it| it.0));
                kinds.rotate_right(((row - 1) % length) as usize);
                let is_in_all = |row: &u64| last_turn.clone().all(|it| it.1.rows().contains(row));
                let is_alike = piece.rows().iter().any(is_in_all);
                candidate.cycle = Cycle {
                    start,
                    kinds,
                    is_alike,
                };
            }
        }
        if self.recent.len() == LONGEST {
            self.recent.pop_front();
        }
        self.recent.push_back((kind, piece));
        self.pieces += 1;
    }

    /// What has come so far was loading, though the first turn may have begun in it.
    pub fn start_afresh(&mut self) {
        self.candidates.fill_with(Candidate::default);
    }

    /// The cycle that most of the pieces from `first` on follow, if they are unlike.
    pub fn found(&self, first: u64) -> Option<&Cycle> {
        // The first turn has nothing to match, but is part of the cycle.
        let covered = |it: &Candidate| it.matches + it.cycle.kinds.len() as u64;
        let has_turns = |it: &&Candidate| {
            it.longest_row >= (LEAST_TURNS - 1) * it.cycle.kinds.len().max(1) as u64
        };
        let candidates = self.candidates.iter().filter(has_turns);
        let most = candidates.clone().map(|it| it.matches).max()?;
        // A multiple of a cycle matches nearly as well as the cycle itself.
        let shortest = { candidates }.find(|it| 20 * covered(it) >= 19 * most)?;
        let is_most = 2 * covered(shortest) > self.pieces - first;
        Some(&shortest.cycle).filter(|cycle| is_most && !cycle.is_alike && cycle.kinds.len() > 1)
    }
}
