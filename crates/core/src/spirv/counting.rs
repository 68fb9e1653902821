//! A kernel that can be counted: what its blocks do, and the code of a twin that counts them.

use spirv::{ExecutionModel, Op};

use super::costs::{cost_of, is_free};
use super::flow::Flow;
use super::instructions::{HEADER_WORDS, Instruction, instructions, string};
use super::lines::Lines;
use super::plan::Plan;
use super::twin;
use super::types::Types;
use crate::model::Shader;
use crate::model::kernel::{Block, Kernel, Part, Place};

const COMPUTE: u32 = ExecutionModel::GLCompute as u32;
/// Each counter costs a twin a register and an atomic.
const MOST_COUNTERS: usize = 4096;
const MOST_BLOCKS: usize = 65_536;

/// Why a kernel can't be counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Malformed,
    TooLarge,
    /// One whose work can't be known from the code.
    Instruction(Op),
}

impl std::fmt::Display for Obstacle {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Malformed => write!(out, "its SPIR-V is malformed, or newer than the layer"),
            Self::TooLarge => write!(out, "it has over 4,096 branches"),
            Self::Instruction(op) => write!(out, "the work of its Op{op:?} can't be known"),
        }
    }
}

pub struct Countable<'a> {
    pub(super) header: &'a [u32],
    pub(super) all: Vec<Instruction<'a>>,
    pub(super) types: Types<'a>,
    pub(super) flow: Flow,
    /// Where the kernel's `OpEntryPoint` is.
    pub(super) entry_point: usize,
    pub plan: Plan,
    /// It lacks its key.
    pub kernel: Kernel,
}

impl<'a> Countable<'a> {
    /// `shader` is described from `words`, with the specialization constants that are `given`. The
    /// invocations of a subgroup share the work of a cooperative matrix.
    pub fn new(
        words: &'a [u32],
        shader: &Shader,
        given: &[(u32, u64)],
        subgroup_size: u32,
    ) -> Result<Self, Obstacle> {
        let (header, rest) = (words.split_at_checked(HEADER_WORDS)).ok_or(Obstacle::Malformed)?;
        let all: Vec<_> = (instructions(rest).collect::<Option<_>>()).ok_or(Obstacle::Malformed)?;
        let (mut types, mut lines) = (Types::new(given, subgroup_size), Lines::default());
        let mut entry_point = None;
        for (at, it) in all.iter().enumerate() {
            types.take_in(it.op, it.operands());
            match (it.op, it.operands()) {
                (Some(Op::EntryPoint), &[COMPUTE, id, ref name @ ..])
                    if string(name).0 == shader.entry_point =>
                {
                    entry_point = Some((at, id));
                }
                (Some(op), operands) => lines.declare(op, operands),
                _ => {}
            }
        }
        let (entry_point, function) = entry_point.ok_or(Obstacle::Malformed)?;
        let flow = Flow::of(&all, function, &types).ok_or(Obstacle::Malformed)?;
        let plan = Plan::new(&flow, shader.group_size().ok_or(Obstacle::Malformed)?);
        if plan.counted.len() >= MOST_COUNTERS || flow.blocks.len() > MOST_BLOCKS {
            return Err(Obstacle::TooLarge);
        }
        Ok(Self {
            kernel: describe(&all, &flow, &types, &mut lines)?,
            header,
            all,
            types,
            flow,
            entry_point,
            plan,
        })
    }

    /// The same code, which also adds to [`Plan::counters`] in the buffer at `address`. The 32-bit word
    /// there with the index `mailbox` has the index of the word at which those start.
    pub fn twin(&self, address: u64, mailbox: u32) -> Result<Vec<u32>, Obstacle> {
        twin::write(self, address, mailbox).ok_or(Obstacle::Malformed)
    }
}

fn describe(
    all: &[Instruction<'_>],
    flow: &Flow,
    types: &Types<'_>,
    lines: &mut Lines<'_>,
) -> Result<Kernel, Obstacle> {
    let mut kernel = Kernel {
        blocks: vec![Block::default(); flow.blocks.len()],
        loops: flow.loops.clone(),
        ..Kernel::default()
    };
    let mut in_order = Vec::from_iter(flow.blocks.iter().zip(&mut kernel.blocks));
    in_order.sort_by_key(|(block, _)| block.instructions.start);
    let (mut place, mut next) = (None, 0);
    for (block, out) in in_order {
        (out.id, out.in_loop) = (block.id, block.in_loop);
        let mut phis = 0;
        // Some compilers name a line only when it changes, so it lasts from block to block.
        for (at, it) in (next..).zip(&all[next..block.instructions.end]) {
            let (op, operands) = (it.op.unwrap_or(Op::CopyObject), it.operands());
            lines.follow(&mut place, (op, operands), &types.values);
            if at < block.instructions.start || is_free(op) || lines.is_silent(op, operands) {
                continue;
            } else if op == Op::Phi {
                // Those come before their block's first line.
                phis += 1;
                continue;
            }
            let cost = cost_of(op, operands, types, lines.glsl);
            let mut cost = cost.ok_or(Obstacle::Instruction(op))?;
            cost.instructions += std::mem::take(&mut phis);
            add(&mut out.parts, place, cost);
        }
        next = block.instructions.end;
    }
    for it in &mut kernel.loops {
        let header = &kernel.blocks[it.header as usize];
        it.place = header.parts.last().and_then(|it| it.place);
    }
    kernel.files = lines.files();
    Ok(kernel)
}

fn add(parts: &mut Vec<Part>, place: Option<Place>, cost: Part) {
    match parts.last_mut().filter(|it| it.place == place) {
        Some(part) => {
            part.instructions += cost.instructions;
            part.flops = part.flops.saturating_add(cost.flops);
            part.bytes_loaded = part.bytes_loaded.saturating_add(cost.bytes_loaded);
            part.bytes_stored = part.bytes_stored.saturating_add(cost.bytes_stored);
        }
        None => parts.push(Part { place, ..cost }),
    }
}
