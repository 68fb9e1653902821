//! The type of each value in a module, as far as its cost depends on it.

use foldhash::HashMap;
use spirv::{Decoration, ImageFormat, Op, Scope, StorageClass};

use super::values::{Scalar, Values};

const SPEC_ID: u32 = Decoration::SpecId as u32;

#[derive(Clone, Copy)]
enum Type {
    /// A scalar, a vector, a matrix, or one invocation's part of a cooperative matrix.
    Numbers {
        is_float: bool,
        components: u64,
        bytes: u64,
        /// Those of either kind of matrix.
        columns: u64,
    },
    Pointer {
        class: u32,
        pointee: Option<u32>,
    },
    /// With the bytes of a texel, if it names its format.
    Image(Option<u64>),
    Other,
}

#[derive(Default)]
pub(super) struct Types<'a> {
    pub values: Values<'a>,
    /// The program's specialization constants by their numbers, and the numbers by id.
    given: HashMap<u32, u64>,
    spec_ids: HashMap<u32, u32>,
    subgroup_size: u64,
    declared: HashMap<u32, Type>,
    /// By the id of a value.
    of_values: HashMap<u32, u32>,
}

impl<'a> Types<'a> {
    pub(super) fn new(given: &[(u32, u64)], subgroup_size: u32) -> Self {
        Self {
            given: given.iter().copied().collect(),
            subgroup_size: subgroup_size.into(),
            ..Self::default()
        }
    }

    /// It takes all of a module's instructions, in order.
    pub(super) fn take_in(&mut self, op: Option<Op>, operands: &'a [u32]) {
        // Only an instruction with a result starts with a type, so this needs no grammar.
        if let [of_type, id, ..] = *operands
            && self.declared.contains_key(&of_type)
        {
            self.of_values.insert(id, of_type);
        }
        let Some(op) = op else { return };
        if let (Op::Decorate, &[id, SPEC_ID, number]) = (op, operands) {
            self.spec_ids.insert(id, number);
        }
        let number = operands.get(1).and_then(|id| self.spec_ids.get(id));
        let given = number.and_then(|it| self.given.get(it)).copied();
        self.values.declare(op, operands, given);
        if let [id, ref rest @ ..] = *operands
            && op.is_type()
            && op != Op::TypeForwardPointer
        {
            let declared = self.declare(op, id, rest).unwrap_or(Type::Other);
            self.declared.insert(id, declared);
        }
    }

    fn declare(&self, op: Op, id: u32, rest: &[u32]) -> Option<Type> {
        let many = |part, count: u64, columns| match *self.declared.get(&part)? {
            Type::Numbers {
                is_float,
                components,
                bytes,
                ..
            } => Some(Type::Numbers {
                is_float,
                components: components.checked_mul(count)?,
                bytes: bytes.checked_mul(count)?,
                columns,
            }),
            _ => None,
        };
        match (op, rest) {
            (Op::TypeInt | Op::TypeFloat, _) => Some(Type::Numbers {
                is_float: matches!(self.values.scalar_types.get(&id)?, Scalar::Float { .. }),
                components: 1,
                bytes: *self.values.sizes.get(&id)?,
                columns: 1,
            }),
            (Op::TypeVector, &[part, count]) => many(part, count.into(), 1),
            (Op::TypeMatrix, &[part, count]) => many(part, count.into(), count.into()),
            (Op::TypeCooperativeMatrixKHR, &[part, scope, rows, columns, _]) => {
                let [scope, rows, columns] =
                    [scope, rows, columns].map(|it| self.values.number(it));
                scope.filter(|&it| it == Scope::Subgroup as u64)?;
                let all = rows?.checked_mul(columns?)?;
                let share = all.checked_div(self.subgroup_size)?;
                many(part, share, columns?).filter(|_| share * self.subgroup_size == all)
            }
            (Op::TypePointer | Op::TypeUntypedPointerKHR, &[class, ref pointee @ ..]) => {
                let pointee = pointee.first().copied();
                Some(Type::Pointer { class, pointee })
            }
            (Op::TypeImage, &[_, _, _, _, _, _, format, ..]) => {
                Some(Type::Image(texel_bytes(format)))
            }
            _ => None,
        }
    }

    pub(super) fn type_of(&self, value: u32) -> Option<u32> {
        self.of_values.get(&value).copied()
    }

    fn of(&self, value: u32) -> Option<Type> {
        self.declared.get(&self.type_of(value)?).copied()
    }

    /// Those of a value of floats, and 0 for integers.
    pub(super) fn floats(&self, value: u32) -> Option<u64> {
        match self.of(value)? {
            Type::Numbers {
                is_float,
                components,
                ..
            } => Some(components * u64::from(is_float)),
            _ => None,
        }
    }

    pub(super) fn columns(&self, value: u32) -> Option<u64> {
        match self.of(value)? {
            Type::Numbers { columns, .. } => Some(columns),
            _ => None,
        }
    }

    pub(super) fn bytes(&self, value: u32) -> Option<u64> {
        match self.of(value)? {
            Type::Numbers { bytes, .. } => Some(bytes),
            _ => self.values.sizes.get(&self.type_of(value)?).copied(),
        }
    }

    pub(super) fn pointee(&self, pointer: u32) -> Option<u32> {
        match self.of(pointer)? {
            Type::Pointer { pointee, .. } => pointee,
            _ => None,
        }
    }

    /// Whether it points into a buffer or an image.
    pub(super) fn is_in_memory(&self, pointer: u32) -> bool {
        use StorageClass::{Image, PhysicalStorageBuffer, StorageBuffer, Uniform};
        let classes = [Uniform, StorageBuffer, PhysicalStorageBuffer, Image].map(|it| it as u32);
        matches!(self.of(pointer), Some(Type::Pointer { class, .. }) if classes.contains(&class))
    }

    pub(super) fn texel_bytes(&self, image: u32) -> Option<u64> {
        match self.of(image)? {
            Type::Image(bytes) => bytes,
            _ => None,
        }
    }
}

fn texel_bytes(format: u32) -> Option<u64> {
    use ImageFormat::*;
    Some(match ImageFormat::from_u32(format)? {
        Unknown => return None,
        R8 | R8Snorm | R8i | R8ui => 1,
        R16f | R16 | R16Snorm | R16i | R16ui | Rg8 | Rg8Snorm | Rg8i | Rg8ui => 2,
        Rgba16f | Rgba16 | Rgba16Snorm | Rgba16i | Rgba16ui => 8,
        Rg32f | Rg32i | Rg32ui | R64i | R64ui => 8,
        Rgba32f | Rgba32i | Rgba32ui => 16,
        _ => 4,
    })
}
