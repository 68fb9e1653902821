//! The values of a module's constants and the sizes of its types, once it is specialized.
//!
//! SPIR-V declares each before its use, so one pass finds them all.

use foldhash::HashMap;
use spirv::Op;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scalar {
    Bool,
    Int { bits: u32, is_signed: bool },
    Float { bits: u32 },
}

impl Scalar {
    fn bits(self) -> u32 {
        match self {
            Self::Bool => 32,
            Self::Int { bits, .. } | Self::Float { bits } => bits.clamp(1, 64),
        }
    }

    fn unsigned(self, value: u64) -> u64 {
        value & u64::MAX >> (64 - self.bits())
    }

    fn signed(self, value: u64) -> i64 {
        (value << (64 - self.bits())) as i64 >> (64 - self.bits())
    }

    pub(super) fn text(self, value: u64) -> String {
        match self {
            Self::Bool => (value != 0).to_string(),
            Self::Int { is_signed, .. } if is_signed => self.signed(value).to_string(),
            Self::Int { .. } => value.to_string(),
            Self::Float { bits: 32 } => format!("{:?}", f32::from_bits(value as u32)),
            Self::Float { bits: 64 } => format!("{:?}", f64::from_bits(value)),
            Self::Float { .. } => format!("{value:#x}"),
        }
    }
}

/// Each is by id, and lacks what can't be known.
#[derive(Default)]
pub(super) struct Values<'a> {
    pub scalar_types: HashMap<u32, Scalar>,
    /// In bytes, without padding.
    pub sizes: HashMap<u32, u64>,
    /// The members of structs and of composite constants.
    pub parts: HashMap<u32, &'a [u32]>,
    pub scalars: HashMap<u32, (Scalar, u64)>,
}

impl<'a> Values<'a> {
    /// `given` is the program's value, if this is a specialization constant.
    pub(super) fn declare(&mut self, op: Op, operands: &'a [u32], given: Option<u64>) {
        if let Some(size) = self.declare_type(op, operands) {
            self.sizes.insert(operands[0], size);
        }
        let &[of_type, id, ref rest @ ..] = operands else {
            return;
        };
        let value = match (op, rest) {
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => Some(1),
            (Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull, _) => Some(0),
            (Op::Constant | Op::SpecConstant, &[low]) => Some(low.into()),
            (Op::Constant | Op::SpecConstant, &[low, high]) => {
                Some(u64::from(high) << 32 | u64::from(low))
            }
            (Op::SpecConstantOp, [op, rest @ ..]) => self.evaluate(*op, rest),
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => {
                self.parts.insert(id, rest);
                None
            }
            _ => None,
        };
        if let Some((&scalar, value)) = self.scalar_types.get(&of_type).zip(value) {
            let value = match (scalar, given.unwrap_or(value)) {
                (Scalar::Bool, value) => (value != 0).into(),
                (_, value) => scalar.unsigned(value),
            };
            self.scalars.insert(id, (scalar, value));
        }
    }

    pub(super) fn number(&self, id: u32) -> Option<u64> {
        self.scalars.get(&id).map(|&(_, value)| value)
    }

    /// Gives its size.
    fn declare_type(&mut self, op: Op, operands: &'a [u32]) -> Option<u64> {
        let (&id, rest) = operands.split_first()?;
        let size = |id: &u32| self.sizes.get(id).copied();
        let scalar = match (op, rest) {
            (Op::TypeBool, _) => Scalar::Bool,
            (Op::TypeInt, &[bits, sign]) => Scalar::Int {
                bits,
                is_signed: sign != 0,
            },
            (Op::TypeFloat, &[bits, ..]) => Scalar::Float { bits },
            (Op::TypeVector | Op::TypeMatrix, &[part, count]) => {
                return size(&part)?.checked_mul(count.into());
            }
            (Op::TypeArray, &[part, count]) => {
                return size(&part)?.checked_mul(self.number(count)?);
            }
            (Op::TypePointer | Op::TypeForwardPointer, _) => return Some(8),
            (Op::TypeStruct, _) => {
                self.parts.insert(id, rest);
                return (rest.iter()).try_fold(0_u64, |sum, it| sum.checked_add(size(it)?));
            }
            _ => return None,
        };
        self.scalar_types.insert(id, scalar);
        Some(scalar.bits().div_ceil(8).into())
    }

    fn evaluate(&self, op: u32, operands: &[u32]) -> Option<u64> {
        let both_ways = |id: &u32| {
            let &(scalar, value) = self.scalars.get(id)?;
            Some((value, scalar.signed(value)))
        };
        let (op, [first, rest @ ..]) = (Op::from_u32(op)?, operands) else {
            return None;
        };
        if let (Op::CompositeExtract, &[index]) = (op, rest) {
            return self.number(*self.parts.get(first)?.get(index as usize)?);
        }
        let (a, signed_a) = both_ways(first)?;
        let second = match (op, rest) {
            (Op::UConvert, []) => return Some(a),
            (Op::SConvert, []) => return Some(signed_a as u64),
            (Op::SNegate, []) => return Some(a.wrapping_neg()),
            (Op::Not, []) => return Some(!a),
            (Op::LogicalNot, []) => return Some((a == 0).into()),
            (Op::Select, &[yes, no]) => return self.number(if a != 0 { yes } else { no }),
            (_, [second]) => second,
            _ => return None,
        };
        let (b, signed_b) = both_ways(second)?;
        Some(match op {
            Op::IAdd => a.wrapping_add(b),
            Op::ISub => a.wrapping_sub(b),
            Op::IMul => a.wrapping_mul(b),
            Op::UDiv => a.checked_div(b)?,
            Op::UMod => a.checked_rem(b)?,
            Op::SDiv => signed_a.checked_div(signed_b)? as u64,
            Op::SRem => signed_a.checked_rem(signed_b)? as u64,
            Op::SMod if signed_b > 0 => signed_a.rem_euclid(signed_b) as u64,
            Op::ShiftLeftLogical => a.checked_shl(b.try_into().ok()?)?,
            Op::ShiftRightLogical => a.checked_shr(b.try_into().ok()?)?,
            Op::ShiftRightArithmetic => signed_a.checked_shr(b.try_into().ok()?)? as u64,
            Op::BitwiseOr | Op::LogicalOr => a | b,
            Op::BitwiseAnd | Op::LogicalAnd => a & b,
            Op::BitwiseXor => a ^ b,
            Op::IEqual | Op::LogicalEqual => (a == b).into(),
            Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
            Op::ULessThan => (a < b).into(),
            Op::ULessThanEqual => (a <= b).into(),
            Op::UGreaterThan => (a > b).into(),
            Op::UGreaterThanEqual => (a >= b).into(),
            Op::SLessThan => (signed_a < signed_b).into(),
            Op::SLessThanEqual => (signed_a <= signed_b).into(),
            Op::SGreaterThan => (signed_a > signed_b).into(),
            Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
            _ => return None,
        })
    }
}
