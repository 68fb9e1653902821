//! Writing a kernel's twin: the same words, with a private counter in some blocks, and a new entry
//! point that calls the old one and then adds the counters to a buffer. It finds that by its address,
//! so the pipeline's layout stays as it is.

use foldhash::HashMap;
use spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, MemoryAccess, MemoryModel, Op, Scope,
    StorageClass,
};

use super::counting::Countable;
use super::instructions::{Instruction, string, string_words};
use super::module::VERSION_1_4;

const EXTENSION: &str = "SPV_KHR_physical_storage_buffer";
const BUILT_IN: u32 = Decoration::BuiltIn as u32;
const INPUT: u32 = StorageClass::Input as u32;
const PRIVATE: u32 = StorageClass::Private as u32;
const IN_BUFFER: u32 = StorageClass::PhysicalStorageBuffer as u32;
/// The most ids that every device takes, less room for ours.
const MOST_IDS: u32 = 4_000_000;

/// What is added to a module.
struct Additions<'a> {
    old: &'a Countable<'a>,
    /// The variables that the old entry point lists.
    interface: &'a [u32],
    bound: u32,
    /// Types and constants by their instructions, without their ids. Most may be declared only once.
    declared: HashMap<(Op, Vec<u32>), u32>,
    variables: Vec<u32>,
    decorations: Vec<u32>,
    declarations: Vec<u32>,
    code: Vec<u32>,
}

pub(super) fn write(old: &Countable<'_>, address: u64, mailbox: u32) -> Option<Vec<u32>> {
    let &[model, function, ref rest @ ..] = old.all[old.entry_point].operands() else {
        return None;
    };
    let (name, interface) = string(rest);
    let mut new = Additions::new(old, interface)?;
    let counters = Vec::from_iter(
        old.plan
            .counted
            .iter()
            .map(|it| new.counter(it.is_inverse.into())),
    );
    let mut increments = HashMap::default();
    for (it, &counter) in old.plan.counted.iter().zip(&counters) {
        let op = if it.is_inverse { Op::ISub } else { Op::IAdd };
        increments.insert(old.flow.blocks[it.block].last, new.step(counter, op));
    }
    let entry_point = new.entry_point(function, &counters, address, mailbox)?;
    if old.header[1] >= VERSION_1_4 {
        new.variables.extend(counters);
    }

    let first = |holds: &dyn Fn(Op) -> bool| old.all.iter().position(|it| it.op.is_some_and(holds));
    let after_capabilities = first(&|op| op != Op::Capability)?;
    let first_type = first(&|op| op.is_type() || matches!(op, Op::Line | Op::NoLine))?;
    let is_line = |it: &&Instruction<'_>| matches!(it.op, Some(Op::Line | Op::NoLine));
    let head = &old.all[..first(&|op| op == Op::Function)?];
    // A line before a function is that function's, and some optimizers fail if it gets another owner.
    let first_function = head.len() - head.iter().rev().take_while(is_line).count();
    let mut out = old.header.to_vec();
    out[3] = new.bound;
    for (at, it) in old.all.iter().enumerate() {
        if at == after_capabilities {
            let capability = Capability::PhysicalStorageBufferAddresses as u32;
            push(&mut out, Op::Capability, &[capability]);
            push(&mut out, Op::Extension, &string_words(EXTENSION));
        }
        if at == first_type {
            out.extend(&new.decorations);
        }
        out.extend(increments.get(&at).into_iter().flatten());
        if at == first_function {
            out.extend(&new.declarations);
        }
        match (it.op, it.operands()) {
            (Some(Op::MemoryModel), &[_, memory]) => {
                let addressing = AddressingModel::PhysicalStorageBuffer64 as u32;
                push(&mut out, Op::MemoryModel, &[addressing, memory]);
            }
            (Some(Op::EntryPoint), _) if at == old.entry_point => {
                let name = string_words(&name);
                let operands = [&[model, entry_point], &*name, interface, &new.variables].concat();
                u16::try_from(operands.len() + 1).ok()?;
                push(&mut out, Op::EntryPoint, &operands);
            }
            (Some(op @ (Op::ExecutionMode | Op::ExecutionModeId)), &[id, ref rest @ ..])
                if id == function =>
            {
                push(&mut out, op, &[&[entry_point], rest].concat());
            }
            // Other entry points may share functions with this one, and would have to list its counters.
            (Some(Op::EntryPoint | Op::ExecutionMode | Op::ExecutionModeId), _) => {}
            _ => out.extend(it.words),
        }
    }
    out.extend(new.code);
    Some(out)
}

fn push(out: &mut Vec<u32>, op: Op, operands: &[u32]) {
    out.push((operands.len() as u32 + 1) << 16 | op as u32);
    out.extend(operands);
}

impl<'a> Additions<'a> {
    fn new(old: &'a Countable<'a>, interface: &'a [u32]) -> Option<Self> {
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

    fn id(&mut self) -> u32 {
        self.bound += 1;
        self.bound - 1
    }

    /// The id goes after the first `before` operands.
    fn declare(&mut self, op: Op, before: usize, operands: &[u32]) -> u32 {
        let (id, (first, rest)) = (self.id(), operands.split_at(before));
        push(&mut self.declarations, op, &[first, &[id], rest].concat());
        id
    }

    /// A type, or a constant.
    fn once(&mut self, op: Op, operands: &[u32]) -> u32 {
        let key = (op, operands.to_vec());
        let id = self.declared.get(&key).copied();
        let id = id.unwrap_or_else(|| self.declare(op, op.is_constant().into(), operands));
        *self.declared.entry(key).or_insert(id)
    }

    fn uint(&mut self) -> u32 {
        self.once(Op::TypeInt, &[32, 0])
    }

    fn number(&mut self, value: u32) -> u32 {
        let uint = self.uint();
        self.once(Op::Constant, &[uint, value])
    }

    fn decorate(&mut self, id: u32, decoration: Decoration, rest: &[u32]) {
        let operands = [&[id, decoration as u32], rest].concat();
        push(&mut self.decorations, Op::Decorate, &operands);
    }

    fn run(&mut self, op: Op, operands: &[u32]) {
        push(&mut self.code, op, operands);
    }

    fn value(&mut self, op: Op, of_type: u32, operands: &[u32]) -> u32 {
        let id = self.id();
        self.run(op, &[&[of_type, id], operands].concat());
        id
    }

    fn uint_value(&mut self, op: Op, operands: &[u32]) -> u32 {
        let uint = self.uint();
        self.value(op, uint, operands)
    }

    fn counter(&mut self, start: u32) -> u32 {
        let (uint, start) = (self.uint(), self.number(start));
        let pointer = self.once(Op::TypePointer, &[PRIVATE, uint]);
        self.declare(Op::Variable, 1, &[pointer, PRIVATE, start])
    }

    /// Gives the instructions that move a counter by one.
    fn step(&mut self, counter: u32, op: Op) -> Vec<u32> {
        let (count, one) = (self.uint_value(Op::Load, &[counter]), self.number(1));
        let count = self.uint_value(op, &[count, one]);
        self.run(Op::Store, &[counter, count]);
        std::mem::take(&mut self.code)
    }

    /// Loads it as `wanted`. An entry point may have only one variable for it, of either sign.
    fn built_in(&mut self, built_in: BuiltIn, wanted: u32) -> Option<u32> {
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
    fn function<const COUNT: usize>(&mut self) -> (u32, [u32; COUNT]) {
        let (void, uint) = (self.once(Op::TypeVoid, &[]), self.uint());
        let of_type = self.once(Op::TypeFunction, &[&[void][..], &[uint; COUNT]].concat());
        let function = self.value(Op::Function, void, &[0, of_type]);
        let parameters = [(); COUNT].map(|()| self.uint_value(Op::FunctionParameter, &[]));
        let label = self.id();
        self.run(Op::Label, &[label]);
        (function, parameters)
    }

    fn end_function(&mut self) {
        self.run(Op::Return, &[]);
        self.run(Op::FunctionEnd, &[]);
    }

    fn call(&mut self, operands: &[u32]) {
        let void = self.once(Op::TypeVoid, &[]);
        self.value(Op::FunctionCall, void, operands);
    }

    fn test(&mut self, op: Op, operands: [u32; 2]) -> u32 {
        let bool = self.once(Op::TypeBool, &[]);
        self.value(op, bool, &operands)
    }

    fn only_if(&mut self, condition: u32, then: impl FnOnce(&mut Self)) {
        let (inside, after) = (self.id(), self.id());
        self.run(Op::SelectionMerge, &[after, 0]);
        self.run(Op::BranchConditional, &[condition, inside, after]);
        self.run(Op::Label, &[inside]);
        then(self);
        self.run(Op::Branch, &[after]);
        self.run(Op::Label, &[after]);
    }

    /// Gives a way to point to one of the buffer's words by its index. It needs no 64-bit integers.
    fn words_at(&mut self, address: u64) -> impl Fn(&mut Self, u32) -> u32 + use<'a> {
        let (uint, zero) = (self.uint(), self.number(0));
        let array = self.declare(Op::TypeRuntimeArray, 0, &[uint]);
        let block = self.declare(Op::TypeStruct, 0, &[array]);
        self.decorate(array, Decoration::ArrayStride, &[4]);
        self.decorate(block, Decoration::Block, &[]);
        let offset = [block, 0, Decoration::Offset as u32, 0];
        push(&mut self.decorations, Op::MemberDecorate, &offset);
        let [to_block, to_word] =
            [block, uint].map(|it| self.once(Op::TypePointer, &[IN_BUFFER, it]));
        let [low, high] = [address, address >> 32].map(|it| self.number(it as u32));
        let pair = self.once(Op::TypeVector, &[uint, 2]);
        let address = self.once(Op::ConstantComposite, &[pair, low, high]);
        move |new, index| {
            let block = new.value(Op::Bitcast, to_block, &[address]);
            new.value(Op::AccessChain, to_word, &[block, zero, index])
        }
    }

    /// A function that adds a count to the two words from an index on, as 64-bit atomics are optional.
    fn adder(&mut self, word_at: &impl Fn(&mut Self, u32) -> u32) -> u32 {
        let is_vulkans = |it: &Instruction<'_>| {
            it.op == Some(Op::MemoryModel) && it.words.last() == Some(&(MemoryModel::Vulkan as u32))
        };
        // Under that model, the whole device is a feature of its own.
        let scope = match self.old.all.iter().any(is_vulkans) {
            true => Scope::QueueFamily,
            false => Scope::Device,
        };
        let [scope, zero, one] = [scope as u32, 0, 1].map(|it| self.number(it));
        let add = |new: &mut Self, index, count| {
            let word = word_at(new, index);
            new.uint_value(Op::AtomicIAdd, &[word, scope, zero, count])
        };
        let (function, [index, count]) = self.function();
        let has_run = self.test(Op::INotEqual, [count, zero]);
        self.only_if(has_run, |new| {
            let before = add(new, index, count);
            let after = new.uint_value(Op::IAdd, &[before, count]);
            let has_wrapped = new.test(Op::ULessThan, [after, before]);
            new.only_if(has_wrapped, |new| {
                let high = new.uint_value(Op::IAdd, &[index, one]);
                add(new, high, one);
            });
        });
        self.end_function();
        function
    }

    /// It has no loop, as some drivers stop all of an invocation's loops once it has made too many trips.
    fn entry_point(
        &mut self,
        old: u32,
        counters: &[u32],
        address: u64,
        mailbox: u32,
    ) -> Option<u32> {
        let word_at = self.words_at(address);
        let (adder, uint) = (self.adder(&word_at), self.uint());
        let (function, []) = self.function();
        self.call(&[old]);

        let triple = self.once(Op::TypeVector, &[uint, 3]);
        let group = self.built_in(BuiltIn::WorkgroupId, triple)?;
        let mut copy = self.uint_value(Op::CompositeExtract, &[group, 0]);
        for (side, factor) in [(1, 13), (2, 29)] {
            let (side, factor) = (
                self.uint_value(Op::CompositeExtract, &[group, side]),
                self.number(factor),
            );
            let side = self.uint_value(Op::IMul, &[side, factor]);
            copy = self.uint_value(Op::IAdd, &[copy, side]);
        }
        let plan = &self.old.plan;
        let [mask, stride] =
            [plan.copies() - 1, 2 * plan.stride()].map(|it| self.number(it as u32));
        let copy = self.uint_value(Op::BitwiseAnd, &[copy, mask]);
        let offset = self.uint_value(Op::IMul, &[copy, stride]);
        let mailbox = self.number(mailbox);
        let mailbox = word_at(self, mailbox);
        let start = self.uint_value(Op::Load, &[mailbox, MemoryAccess::ALIGNED.bits(), 4]);
        let start = self.uint_value(Op::IAdd, &[start, offset]);

        let in_group = self.built_in(BuiltIn::LocalInvocationIndex, uint)?;
        let [zero, one] = [0, 1].map(|it| self.number(it));
        let is_first = self.test(Op::IEqual, [in_group, zero]);
        let groups = self.uint_value(Op::Select, &[is_first, one, zero]);
        self.call(&[adder, start, groups]);
        for (number, &counter) in (1..).zip(counters) {
            let offset = self.number(2 * number);
            let index = self.uint_value(Op::IAdd, &[start, offset]);
            let count = self.uint_value(Op::Load, &[counter]);
            self.call(&[adder, index, count]);
        }
        self.end_function();
        Some(function)
    }
}
