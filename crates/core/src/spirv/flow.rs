//! The basic blocks that a kernel can reach, and how they lead to each other.

use std::ops::Range;

use foldhash::HashMap;
use spirv::Op;

use super::costs::is_free;
use super::instructions::Instruction;
use super::types::Types;
use crate::model::kernel::Loop;

const MOST_IDLE_BLOCKS: usize = 8;

/// It names other blocks by their index.
pub(super) struct Block {
    pub id: u32,
    /// Where it is among the module's instructions, from its label to its end.
    pub instructions: Range<usize>,
    /// Where its merge instruction or, without one, its last is. Others can go before that.
    pub last: usize,
    /// A block that ends its function has none.
    pub next: Vec<usize>,
    /// The first blocks of the functions that it calls, and that of its own.
    pub calls: Vec<usize>,
    pub function: usize,
    pub in_loop: Option<u32>,
    /// It computes nothing.
    pub is_idle: bool,
}

/// The kernel's first block comes first.
#[derive(Default)]
pub(super) struct Flow {
    pub blocks: Vec<Block>,
    /// They lack their places.
    pub loops: Vec<Loop>,
}

/// Finds the blocks as they are reached.
struct Search<'a> {
    all: &'a [Instruction<'a>],
    types: &'a Types<'a>,
    /// By id: where each label is, the first label of each function, and each block's index.
    labels: HashMap<u32, usize>,
    functions: HashMap<u32, u32>,
    found: HashMap<u32, usize>,
    /// By the id of a loop's merge block, the loop that it is in.
    after_loops: HashMap<u32, Option<u32>>,
    flow: Flow,
}

impl Flow {
    /// It is `None` for code that is malformed.
    pub(super) fn of(all: &[Instruction<'_>], kernel: u32, types: &Types<'_>) -> Option<Self> {
        let (mut labels, mut functions, mut function) =
            <(HashMap<_, _>, HashMap<_, _>, _)>::default();
        for (at, it) in all.iter().enumerate() {
            match (it.op, it.operands()) {
                (Some(Op::Function), &[_, id, ..]) => function = Some(id),
                (Some(Op::Label), &[id]) => {
                    labels.insert(id, at);
                    functions.extend(function.take().map(|function| (function, id)));
                }
                _ => {}
            }
        }
        let mut search = Search {
            all,
            types,
            labels,
            functions,
            found: HashMap::default(),
            after_loops: HashMap::default(),
            flow: Self::default(),
        };
        search.call(kernel)?;
        let mut index = 0;
        while index < search.flow.blocks.len() {
            search.visit(index)?;
            index += 1;
        }
        search.flow.find_back_edges(all, &search.found);
        Some(search.flow)
    }

    fn find_back_edges(&mut self, all: &[Instruction<'_>], found: &HashMap<u32, usize>) {
        let mut before = vec![Vec::new(); self.blocks.len()];
        for (index, block) in self.blocks.iter().enumerate() {
            block.next.iter().for_each(|&it| before[it].push(index));
        }
        let only_leads_on = |block: usize| self.blocks[block].next.len() == 1;
        let before_idle = |&block: &usize| match *before[block] {
            [only] if self.blocks[block].is_idle => Some(only),
            _ => None,
        };
        for (number, it) in (0..).zip(&mut self.loops) {
            let header = it.header as usize;
            let is_inside = |&block: &usize| self.blocks[block].in_loop == Some(number);
            let (inside, outside): (Vec<_>, Vec<_>) =
                before[header].iter().copied().partition(is_inside);
            let merge = all[self.blocks[header].last].operands().first();
            let entered = match (&*inside, &*outside) {
                (&[back_edge], _) if only_leads_on(back_edge) => None,
                (_, &[entry]) if only_leads_on(entry) => Some(entry),
                _ => Some(merge.and_then(|it| found.get(it)).map_or(header, |&it| it)),
            };
            // One that never goes round ends its only trip where it begins.
            it.back_edge = inside.first().map_or(it.header, |&it| it as u32);
            // Compilers move a loop's test to the end of its body, where the last trip leaves.
            let backwards = std::iter::successors(inside.first().copied(), before_idle);
            let test = backwards
                .take(MOST_IDLE_BLOCKS)
                .find(|&it| !only_leads_on(it));
            it.last_test = test.map(|it| it as u32);
            it.entered = entered.map(|it| it as u32);
        }
    }
}

impl Search<'_> {
    fn call(&mut self, function: u32) -> Option<usize> {
        let first = *self.functions.get(&function)?;
        self.reach(first, self.flow.blocks.len(), None)
    }

    /// Gives the block's index. The rest counts only if it is new.
    fn reach(&mut self, id: u32, function: usize, in_loop: Option<u32>) -> Option<usize> {
        if let Some(&index) = self.found.get(&id) {
            return Some(index);
        }
        let start = *self.labels.get(&id)?;
        let is_after = |it: &Instruction<'_>| matches!(it.op, Some(Op::Label | Op::FunctionEnd));
        let end = start + 1 + self.all[start + 1..].iter().position(is_after)?;
        // Debug info may follow a block's end.
        let end = (start..end).rfind(|&at| self.all[at].op.is_some_and(ends_a_block))? + 1;
        let is_merge = |op| matches!(op, Op::SelectionMerge | Op::LoopMerge);
        let merge = (start..end).find(|&at| self.all[at].op.is_some_and(is_merge));
        let is_idle = |it: &Instruction<'_>| match (it.op, it.operands()) {
            // Debug info has no value.
            (Some(Op::ExtInst), &[_, result, ..]) => self.types.bytes(result).is_none(),
            (op, _) => op
                .is_some_and(|op| is_free(op) || matches!(op, Op::Store | Op::Branch | Op::Return)),
        };
        let is_idle = self.all[start..end].iter().all(is_idle);
        self.found.insert(id, self.flow.blocks.len());
        self.flow.blocks.push(Block {
            id,
            instructions: start..end,
            last: merge.unwrap_or(end - 1),
            next: Vec::new(),
            calls: Vec::new(),
            function,
            is_idle,
            in_loop: self.after_loops.get(&id).map_or(in_loop, |&it| it),
        });
        Some(self.flow.blocks.len() - 1)
    }

    fn visit(&mut self, index: usize) -> Option<()> {
        let Block {
            function,
            mut in_loop,
            ref instructions,
            ..
        } = self.flow.blocks[index];
        let (mut targets, mut calls) = (Vec::new(), Vec::new());
        for it in &self.all[instructions.clone()] {
            match (it.op, it.operands()) {
                (Some(Op::FunctionCall), &[_, _, function, ..]) => calls.push(self.call(function)?),
                (Some(Op::LoopMerge), &[merge, ..]) => {
                    self.after_loops.insert(merge, in_loop);
                    self.flow.loops.push(Loop {
                        header: index as u32,
                        in_loop,
                        ..Loop::default()
                    });
                    in_loop = Some(self.flow.loops.len() as u32 - 1);
                }
                (Some(Op::Branch), &[target]) => targets.push(target),
                (Some(Op::BranchConditional), &[_, yes, no, ..]) => targets.extend([yes, no]),
                (Some(Op::Switch), &[selector, default, ref cases @ ..]) => {
                    let words = 1 + self.types.bytes(selector)?.div_ceil(4).min(2) as usize;
                    targets.push(default);
                    targets.extend(cases.chunks(words).filter_map(|case| case.last()));
                }
                _ => {}
            }
        }
        targets.sort_unstable();
        targets.dedup();
        let next = targets.iter().map(|&id| self.reach(id, function, in_loop));
        let next = next.collect::<Option<_>>()?;
        let block = &mut self.flow.blocks[index];
        (block.next, block.calls, block.in_loop) = (next, calls, in_loop);
        Some(())
    }
}

fn ends_a_block(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Branch | BranchConditional | Switch | Return | ReturnValue | Unreachable
    )
}
