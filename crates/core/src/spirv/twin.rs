//! Writing a kernel's twin: the same words, with a private counter in some blocks, and a new entry
//! point that calls the old one and then adds the counters to a buffer. It finds that by its address,
//! so the pipeline's layout stays as it is.

use foldhash::HashMap;
use spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, MemoryAccess, MemoryModel, Op, Scope,
    StorageClass,
};

use super::additions::{Additions, push};
use super::counting::Countable;
use super::instructions::{Instruction, string, string_words};
use super::module::VERSION_1_4;

const EXTENSION: &str = "SPV_KHR_physical_storage_buffer";
const PRIVATE: u32 = StorageClass::Private as u32;
const IN_BUFFER: u32 = StorageClass::PhysicalStorageBuffer as u32;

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
            .map(|it| counter(&mut new, it.is_inverse.into())),
    );
    let mut increments = HashMap::default();
    for (it, &counter) in old.plan.counted.iter().zip(&counters) {
        let op = if it.is_inverse { Op::ISub } else { Op::IAdd };
        increments.insert(old.flow.blocks[it.block].last, step(&mut new, counter, op));
    }
    let entry_point = entry_point(&mut new, function, &counters, (address, mailbox))?;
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

fn counter(new: &mut Additions<'_>, start: u32) -> u32 {
    let (uint, start) = (new.uint(), new.number(start));
    let pointer = new.once(Op::TypePointer, &[PRIVATE, uint]);
    new.declare(Op::Variable, 1, &[pointer, PRIVATE, start])
}

/// Gives the instructions that move a counter by one.
fn step(new: &mut Additions<'_>, counter: u32, op: Op) -> Vec<u32> {
    let (count, one) = (new.uint_value(Op::Load, &[counter]), new.number(1));
    let count = new.uint_value(op, &[count, one]);
    new.run(Op::Store, &[counter, count]);
    std::mem::take(&mut new.code)
}

/// Gives a way to point to one of the buffer's words by its index. It needs no 64-bit integers.
fn words_at(
    new: &mut Additions<'_>,
    address: u64,
) -> impl Fn(&mut Additions<'_>, u32) -> u32 + use<> {
    let (uint, zero) = (new.uint(), new.number(0));
    let array = new.declare(Op::TypeRuntimeArray, 0, &[uint]);
    let block = new.declare(Op::TypeStruct, 0, &[array]);
    new.decorate(array, Decoration::ArrayStride, &[4]);
    new.decorate(block, Decoration::Block, &[]);
    let offset = [block, 0, Decoration::Offset as u32, 0];
    push(&mut new.decorations, Op::MemberDecorate, &offset);
    let [to_block, to_word] = [block, uint].map(|it| new.once(Op::TypePointer, &[IN_BUFFER, it]));
    let [low, high] = [address, address >> 32].map(|it| new.number(it as u32));
    let pair = new.once(Op::TypeVector, &[uint, 2]);
    let address = new.once(Op::ConstantComposite, &[pair, low, high]);
    move |new, index| {
        let block = new.value(Op::Bitcast, to_block, &[address]);
        new.value(Op::AccessChain, to_word, &[block, zero, index])
    }
}

/// A function that adds a count to the two words from an index on, as 64-bit atomics are optional.
fn adder(new: &mut Additions<'_>, word_at: &impl Fn(&mut Additions<'_>, u32) -> u32) -> u32 {
    let is_vulkans = |it: &Instruction<'_>| {
        it.op == Some(Op::MemoryModel) && it.words.last() == Some(&(MemoryModel::Vulkan as u32))
    };
    // Under that model, the whole device is a feature of its own.
    let scope = match new.old.all.iter().any(is_vulkans) {
        true => Scope::QueueFamily,
        false => Scope::Device,
    };
    let [scope, zero, one] = [scope as u32, 0, 1].map(|it| new.number(it));
    let add = |new: &mut Additions<'_>, index, count| {
        let word = word_at(new, index);
        new.uint_value(Op::AtomicIAdd, &[word, scope, zero, count])
    };
    let (function, [index, count]) = new.function();
    let has_run = new.test(Op::INotEqual, [count, zero]);
    new.only_if(has_run, |new| {
        let before = add(new, index, count);
        let after = new.uint_value(Op::IAdd, &[before, count]);
        let has_wrapped = new.test(Op::ULessThan, [after, before]);
        new.only_if(has_wrapped, |new| {
            let high = new.uint_value(Op::IAdd, &[index, one]);
            add(new, high, one);
        });
    });
    new.end_function();
    function
}

/// It has no loop, as some drivers stop all of an invocation's loops once it has made too many trips.
fn entry_point(
    new: &mut Additions<'_>,
    old: u32,
    counters: &[u32],
    (address, mailbox): (u64, u32),
) -> Option<u32> {
    let word_at = words_at(new, address);
    let (adder, uint) = (adder(new, &word_at), new.uint());
    let (function, []) = new.function();
    new.call(&[old]);

    let triple = new.once(Op::TypeVector, &[uint, 3]);
    let group = new.built_in(BuiltIn::WorkgroupId, triple)?;
    let in_group = new.built_in(BuiltIn::LocalInvocationIndex, uint)?;
    let [zero, one, mailbox] = [0, 1, mailbox].map(|it| new.number(it));
    let is_first = new.test(Op::IEqual, [in_group, zero]);
    let mut counts = vec![new.uint_value(Op::Select, &[is_first, one, zero])];
    counts.extend(counters.iter().map(|&it| new.uint_value(Op::Load, &[it])));
    let either = |one, other| new.uint_value(Op::BitwiseOr, &[one, other]);
    let any = counts.iter().copied().reduce(either)?;
    let has_any = new.test(Op::INotEqual, [any, zero]);
    new.only_if(has_any, |new| {
        let mailbox = word_at(new, mailbox);
        let start = new.uint_value(Op::Load, &[mailbox, MemoryAccess::ALIGNED.bits(), 4]);
        let offset = offset_of_copy(new, group);
        let start = new.uint_value(Op::IAdd, &[start, offset]);
        for (number, count) in (0..).zip(counts) {
            let offset = new.number(2 * number);
            let index = new.uint_value(Op::IAdd, &[start, offset]);
            new.call(&[adder, index, count]);
        }
    });
    new.end_function();
    Some(function)
}

/// In words, for the group with this id.
fn offset_of_copy(new: &mut Additions<'_>, group: u32) -> u32 {
    let mut copy = new.uint_value(Op::CompositeExtract, &[group, 0]);
    for (side, factor) in [(1, 13), (2, 29)] {
        let (side, factor) = (
            new.uint_value(Op::CompositeExtract, &[group, side]),
            new.number(factor),
        );
        let side = new.uint_value(Op::IMul, &[side, factor]);
        copy = new.uint_value(Op::IAdd, &[copy, side]);
    }
    let plan = &new.old.plan;
    let [mask, stride] = [plan.copies() - 1, 2 * plan.stride()].map(|it| new.number(it as u32));
    let copy = new.uint_value(Op::BitwiseAnd, &[copy, mask]);
    new.uint_value(Op::IMul, &[copy, stride])
}
