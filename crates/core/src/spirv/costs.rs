//! What one instruction does: its arithmetic, and the bytes that it loads and stores.

use spirv::{GlslStd450Op as Glsl, Op};

use super::types::Types;
use crate::model::kernel::Part;

/// It is `None` if that can't be known. `glsl` is the id of the set `GLSL.std.450`.
pub(super) fn cost_of(op: Op, operands: &[u32], types: &Types<'_>, glsl: u32) -> Option<Part> {
    let [bytes_loaded, bytes_stored] = bytes(op, operands, types)?;
    Some(Part {
        place: None,
        instructions: 1,
        flops: flops(op, operands, types, glsl)?,
        bytes_loaded,
        bytes_stored,
    })
}

/// Those that only declare something, and so never run.
pub(super) fn is_free(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Nop | Line | NoLine | Label | Variable | UntypedVariableKHR | Undef
    ) || matches!(op, SelectionMerge | LoopMerge)
}

fn flops(op: Op, operands: &[u32], types: &Types<'_>, glsl: u32) -> Option<u64> {
    use Op::*;
    // Each component of the result is a sum of `terms` products.
    let sums = |result, terms: u64| {
        let each = terms.checked_mul(2)?.checked_sub(1)?;
        types.floats(result)?.checked_mul(each)
    };
    match (op, operands) {
        (FAdd | FSub | FMul | FDiv | FRem | FMod, &[_, result, ..])
        | (VectorTimesScalar | MatrixTimesScalar | OuterProduct, &[_, result, ..])
        | (AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT, &[_, result, ..])
        | (GroupNonUniformFAdd | GroupNonUniformFMul, &[_, result, ..])
        | (GroupNonUniformFMin | GroupNonUniformFMax, &[_, result, ..]) => types.floats(result),
        (FmaKHR, &[_, result, ..]) => types.floats(result)?.checked_mul(2),
        (Dot | VectorTimesMatrix, &[_, result, left, _]) => sums(result, types.floats(left)?),
        (MatrixTimesVector | MatrixTimesMatrix, &[_, result, left, _]) => {
            sums(result, types.columns(left)?)
        }
        (CooperativeMatrixMulAddKHR, &[_, result, left, ..]) => {
            (types.floats(result)?.checked_mul(2)?).checked_mul(types.columns(left)?)
        }
        (ExtInst, &[_, result, set, function, first, ..]) if set == glsl => {
            // The result of `length` is smaller than its argument, and that of `modf` a struct.
            let components = types.floats(result).max(types.floats(first))?;
            components.checked_mul(flops_of_function(function))
        }
        _ if is_beyond_counting(op) => None,
        _ => Some(0),
    }
}

fn flops_of_function(function: u32) -> u64 {
    let conversions = Glsl::PackSnorm4x8 as u32..=Glsl::UnpackDouble2x32 as u32;
    match Glsl::from_u32(function) {
        Some(Glsl::Fma) => 2,
        _ => (!conversions.contains(&function)).into(),
    }
}

/// These do work whose amount their types don't tell, or call functions on their own.
fn is_beyond_counting(op: Op) -> bool {
    use Op::*;
    let vectors = CooperativeVectorMatrixMulNV as u32..=CooperativeVectorMatrixMulAddNV as u32;
    let matrices = CooperativeMatrixLoadNV as u32..=CooperativeMatrixPerElementOpNV as u32;
    let is_one_of = |range: std::ops::RangeInclusive<u32>| range.contains(&(op as u32));
    is_one_of(vectors)
        || is_one_of(matrices)
        || matches!(op, CooperativeVectorLoadNV | CooperativeVectorStoreNV)
        || matches!(op, TensorReadARM | TensorWriteARM)
}

/// Those that it loads, and those that it stores.
fn bytes(op: Op, operands: &[u32], types: &Types<'_>) -> Option<[u64; 2]> {
    use Op::*;
    let through = |pointer, bytes: Option<u64>| match types.is_in_memory(pointer) {
        true => bytes,
        false => Some(0),
    };
    let texel = |image, value| types.texel_bytes(image).or(types.bytes(value));
    let is_within = |first: Op, last: Op| (first as u32..=last as u32).contains(&(op as u32));
    let is_exchange = is_within(AtomicExchange, AtomicXor)
        || matches!(op, AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT);
    Some(match (op, operands) {
        (Load | AtomicLoad | CooperativeMatrixLoadKHR, &[_, result, pointer, ..]) => {
            [through(pointer, types.bytes(result))?, 0]
        }
        (Store | CooperativeMatrixStoreKHR, &[pointer, value, ..])
        | (AtomicStore, &[pointer, _, _, value]) => [0, through(pointer, types.bytes(value))?],
        (_, &[_, result, pointer, ..]) if is_exchange => {
            [through(pointer, types.bytes(result))?; 2]
        }
        (CopyMemory | CopyMemorySized, &[to, from, ref rest @ ..]) => {
            let pointee = types.pointee(to).or(types.pointee(from));
            let bytes = match op {
                CopyMemory => pointee.and_then(|it| types.values.sizes.get(&it).copied()),
                _ => types.values.number(*rest.first()?),
            };
            [through(from, bytes)?, through(to, bytes)?]
        }
        (ImageWrite, &[image, _, value, ..]) => [0, texel(image, value)?],
        (_, &[_, result, image, ..]) if is_within(ImageSampleImplicitLod, ImageRead) => {
            [texel(image, result)?, 0]
        }
        (_, &[of_type, _, image, ..])
            if op == ImageSparseRead
                || is_within(ImageSparseSampleImplicitLod, ImageSparseDrefGather) =>
        {
            // The texel comes after a code that says whether it is resident.
            let value = types.values.parts.get(&of_type)?.get(1)?;
            let of_value = types.values.sizes.get(value).copied();
            [types.texel_bytes(image).or(of_value)?, 0]
        }
        _ => [0, 0],
    })
}
