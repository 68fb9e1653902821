//! Which blocks need a counter, and how the counts of the others follow from those.
//!
//! What flows into a junction between blocks flows out of it, and a function runs as often as its
//! calls. So only the blocks outside a spanning tree of the junctions need a counter, which is about
//! one for each branch (Knuth and Stevenson, "Optimal measurement points for program frequency counts").

use std::cmp::Reverse;

use super::flow::Flow;

/// Groups spread over up to this many copies of the counters, so that few add to one at the same time.
const MOST_COPIES: usize = 64;
/// A copy fills whole cache lines.
const COUNTERS_IN_A_LINE: usize = 16;
/// A kernel with many counters gets fewer copies.
const USUAL_COUNTERS: usize = 2048;
const FEW_COUNTERS: usize = 4;

pub struct Plan {
    /// Before these comes one that counts groups.
    pub(super) counted: Vec<Counter>,
    group_size: u64,
    blocks: usize,
    /// In each, the counts of the blocks with `true` add up to those of the others.
    balances: Vec<Vec<(usize, bool)>>,
}

#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub block: usize,
    /// It counts the invocations that miss the block, which none can run twice.
    pub is_inverse: bool,
}

impl Plan {
    pub(super) fn new(flow: &Flow, group_size: u64) -> Self {
        let (blocks, count) = (&flow.blocks, flow.blocks.len());
        // Each block leads from one junction to another. A function's ends lead back to its start.
        let ends = |block: usize| [2 * block, 2 * block + 1];
        let mut junctions = Sets::new(2 * count);
        let mut callers = vec![Vec::new(); count];
        for (index, block) in blocks.iter().enumerate() {
            let back = block.next.is_empty().then_some(&block.function);
            for &next in block.next.iter().chain(back) {
                junctions.join([ends(index)[1], ends(next)[0]]);
            }
            for &function in &block.calls {
                callers[function].push((index, false));
            }
        }
        let mut balances = vec![Vec::new(); 2 * count];
        for block in 0..count {
            let [from, to] = ends(block).map(|it| junctions.find(it));
            if from != to {
                balances[from].push((block, false));
                balances[to].push((block, true));
            }
        }
        for (function, mut callers) in callers.into_iter().enumerate().skip(1) {
            if !callers.is_empty() {
                callers.push((function, true));
                balances.push(callers);
            }
        }
        balances.retain(|it| !it.is_empty());

        // The tree takes the blocks that are likely to run most.
        let mut depths = Vec::<usize>::new();
        for it in &flow.loops {
            depths.push(it.in_loop.map_or(1, |outer| depths[outer as usize] + 1));
        }
        let mut counted = Vec::from_iter((0..count).filter(|&it| blocks[it].function != it));
        counted.sort_by_key(|&it| {
            let depth = blocks[it].in_loop.map(|it| depths[it as usize]);
            Reverse((depth, blocks[it].instructions.len()))
        });
        counted.retain(|&block| !junctions.join(ends(block)));
        counted.sort_unstable();
        // An invocation pays for each counter that is not 0, which only a small kernel feels. Its
        // branches are mostly checks of bounds, which nearly all invocations pass.
        let is_small = flow.loops.is_empty() && counted.len() <= FEW_COUNTERS;
        let counter = |block: usize| Counter {
            block,
            is_inverse: is_small && blocks[block].function == 0 && !blocks[block].is_idle,
        };
        Self {
            counted: counted.into_iter().map(counter).collect(),
            group_size,
            blocks: count,
            balances,
        }
    }

    /// From one copy of the counters to the next, in counters.
    pub(super) fn stride(&self) -> usize {
        (1 + self.counted.len()).next_multiple_of(COUNTERS_IN_A_LINE)
    }

    /// It is a power of two.
    pub(super) fn copies(&self) -> usize {
        1 << (USUAL_COUNTERS / self.stride())
            .clamp(1, MOST_COPIES)
            .ilog2()
    }

    /// The 64-bit counters that one call needs, all starting at 0.
    pub fn counters(&self) -> usize {
        self.copies() * self.stride()
    }

    /// From a call's counters: its groups, and how often each block ran.
    pub fn solve(&self, counters: impl IntoIterator<Item = u64>) -> Option<(u64, Vec<u64>)> {
        let mut sums = vec![0_u64; self.stride()];
        for (index, count) in counters.into_iter().enumerate() {
            let sum = &mut sums[index % self.stride()];
            *sum = sum.checked_add(count)?;
        }
        let mut places = vec![Vec::new(); self.blocks];
        for (index, balance) in self.balances.iter().enumerate() {
            balance
                .iter()
                .for_each(|it| places[it.0].push((index, it.1)));
        }
        // For each balance: how many of its terms are unknown, and the sum of the others.
        let mut open = Vec::from_iter(self.balances.iter().map(|it| (it.len(), 0_i128)));
        let mut counts = vec![None; self.blocks];
        let invocations = sums[0].checked_mul(self.group_size)?;
        let mut known = vec![(0, invocations)];
        for (counter, &sum) in self.counted.iter().zip(&sums[1..]) {
            let count = if counter.is_inverse {
                invocations.checked_sub(sum)?
            } else {
                sum
            };
            known.push((counter.block, count));
        }
        // What was measured goes first.
        known
            .iter()
            .for_each(|&(block, count)| counts[block] = Some(count));
        while let Some((block, count)) = known.pop() {
            for &(index, is_added) in &places[block] {
                let (unknown, sum) = &mut open[index];
                *unknown -= 1;
                *sum += i128::from(count) * if is_added { 1 } else { -1 };
                let is_unknown = |it: &&(usize, bool)| counts[it.0].is_none();
                if *unknown == 1
                    && let Some(&(last, is_added)) = self.balances[index].iter().find(is_unknown)
                {
                    let count = u64::try_from(if is_added { -*sum } else { *sum }).ok()?;
                    counts[last] = Some(count);
                    known.push((last, count));
                }
            }
        }
        Some((sums[0], counts.into_iter().collect::<Option<_>>()?))
    }
}

/// Disjoint sets of numbers.
struct Sets(Vec<usize>);

impl Sets {
    fn new(count: usize) -> Self {
        Self((0..count).collect())
    }

    fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    /// Gives whether they were apart.
    fn join(&mut self, members: [usize; 2]) -> bool {
        let [one, other] = members.map(|it| self.find(it));
        self.0[one] = other;
        one != other
    }
}
