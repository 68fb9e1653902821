//! New types, constants, variables and functions for a module.

use foldhash::HashMap;
use spirv::{BuiltIn, Decoration, Op, SelectionControl, StorageClass};

use super::counting::Countable;
use super::instructions::Instruction;

const BUILT_IN: u32 = Decoration::BuiltIn as u32;
const INPUT: u32 = StorageClass::Input as u32;
/// The most ids that every device takes, less room for ours.
const MOST_IDS: u32 = 4_000_000;

pub(super) struct Additions<'a> {
    pub old: &'a Countable<'a>,
    /// The variables that the old entry point lists.
    interface: &'a [u32],
    pub bound: u32,
    /// Types and constants by their instructions, without their ids. Most may be declared only once.
    declared: HashMap<(Op, Vec<u32>), u32>,
    pub variables: Vec<u32>,
    pub decorations: Vec<u32>,
    pub declarations: Vec<u32>,
    pub code: Vec<u32>,
}

pub(super) fn push(out: &mut Vec<u32>, op: Op, operands: &[u32]) {
    out.push((operands.len() as u32 + 1) << 16 | op as u32);
    out.extend(operands);
}

impl<'a> Additions<'a> {
    pub(super) fn new(old: &'a Countable<'a>, interface: &'a [u32]) -> Option<Self> {
        let of_type = |it: &Instruction<'_>| {
            let (op, (&id, rest)) = (it.op?, it.operands().split_first()?);
            // A pointer may have decorations, and may be declared again.
            (op.is_type() && op != Op::TypePointer).then(|| ((op, rest.to_vec()), id))
        };
        Some(Self {
            old,
            interface,
            bound: Some(old.header[3]).filter(|&it| it < MOST_IDS)?,
            declared: old.all.iter().filter_map(of_type).collect(),
            variables: Vec::new(),
            decorations: Vec::new(),
            declarations: Vec::new(),
            code: Vec::new(),
        })
    }

    pub(super) fn id(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    /// The id goes after the first `before` operands.
    pub(super) fn declare(&mut self, op: Op, before: usize, operands: &[u32]) -> u32 {
        let (id, (first, rest)) = (self.id(), operands.split_at(before));
        push(&mut self.declarations, op, &[first, &[id], rest].concat());
        id
    }

    /// A type, or a constant.
    pub(super) fn once(&mut self, op: Op, operands: &[u32]) -> u32 {
        let key = (op, operands.to_vec());
        let id = self.declared.get(&key).copied();
        let id = id.unwrap_or_else(|| self.declare(op, op.is_constant().into(), operands));
        *self.declared.entry(key).or_insert(id)
    }

    pub(super) fn uint(&mut self) -> u32 {
        self.once(Op::TypeInt, &[32, 0])
    }

    pub(super) fn number(&mut self, value: u32) -> u32 {
        let uint = self.uint();
        self.once(Op::Constant, &[uint, value])
    }

    pub(super) fn decorate(&mut self, id: u32, decoration: Decoration, rest: &[u32]) {
        let operands = [&[id, decoration as u32], rest].concat();
        push(&mut self.decorations, Op::Decorate, &operands);
    }

    pub(super) fn run(&mut self, op: Op, operands: &[u32]) {
        push(&mut self.code, op, operands);
    }

    pub(super) fn value(&mut self, op: Op, of_type: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        self.run(op, &[&[of_type, id], operands].concat());
        id
    }

    pub(super) fn uint_value(&mut self, op: Op, operands: &[u32]) -> u32 {
        let uint = self.uint();
        self.value(op, uint, operands)
    }

    /// Loads it as `wanted`. An entry point may have only one variable for it, of either sign.
    pub(super) fn built_in(&mut self, built_in: BuiltIn, wanted: u32) -> Option<u32> {
        let theirs = self
            .old
            .all
            .iter()
            .find_map(|it| match (it.op?, it.operands()) {
                (Op::Decorate, &[id, BUILT_IN, which]) if which == built_in as u32 => {
                    self.interface.contains(&id).then_some(id)
                }
                _ => None,
            });
        let Some(variable) = theirs else {
            let pointer = self.once(Op::TypePointer, &[INPUT, wanted]);
            let variable = self.declare(Op::Variable, 1, &[pointer, INPUT]);
            self.decorate(variable, Decoration::BuiltIn, &[built_in as u32]);
            self.variables.push(variable);
            return Some(self.value(Op::Load, wanted, &[variable]));
        };
        let of_type = self.old.types.pointee(variable)?;
        let value = self.value(Op::Load, of_type, &[variable]);
        Some(match of_type == wanted {
            true => value,
            false => self.value(Op::Bitcast, wanted, &[value]),
        })
    }

    /// Begins a function with `count` parameters of `uint`. Gives it, and those.
    pub(super) fn function<const COUNT: usize>(&mut self) -> (u32, [u32; COUNT]) {
        let (void, uint) = (self.once(Op::TypeVoid, &[]), self.uint());
        let of_type = self.once(Op::TypeFunction, &[&[void][..], &[uint; COUNT]].concat());
        let function = self.value(Op::Function, void, &[0, of_type]);
        let parameters = [(); COUNT].map(|()| self.uint_value(Op::FunctionParameter, &[]));
        let label = self.id();
        self.run(Op::Label, &[label]);
        (function, parameters)
    }

    pub(super) fn end_function(&mut self) {
        self.run(Op::Return, &[]);
        self.run(Op::FunctionEnd, &[]);
    }

    pub(super) fn call(&mut self, operands: &[u32]) {
        let void = self.once(Op::TypeVoid, &[]);
        self.value(Op::FunctionCall, void, operands);
    }

    pub(super) fn test(&mut self, op: Op, operands: [u32; 2]) -> u32 {
        let bool = self.once(Op::TypeBool, &[]);
        self.value(op, bool, &operands)
    }

    pub(super) fn only_if(&mut self, condition: u32, then: impl FnOnce(&mut Self)) {
        let (inside, after) = (self.id(), self.id());
        self.run(
            Op::SelectionMerge,
            &[after, SelectionControl::DONT_FLATTEN.bits()],
        );
        self.run(Op::BranchConditional, &[condition, inside, after]);
        self.run(Op::Label, &[inside]);
        then(self);
        self.run(Op::Branch, &[after]);
        self.run(Op::Label, &[after]);
    }
}
