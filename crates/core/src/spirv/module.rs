//! What a module declares: local sizes, shared memory, specialization and push constants.

use foldhash::{HashMap, HashSet};
use spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};

use super::instructions::{HEADER_WORDS, instructions, string, words_of};
use super::values::{Scalar, Values};
use crate::model::{Constant, MAX_CONSTANTS, MAX_PUSH_WORDS, PushWord, Shader};

const SPEC_ID: u32 = Decoration::SpecId as u32;
const OFFSET: u32 = Decoration::Offset as u32;
const BLOCK: u32 = Decoration::Block as u32;
const BUILT_IN: u32 = Decoration::BuiltIn as u32;
const WORKGROUP_SIZE: u32 = BuiltIn::WorkgroupSize as u32;
const LOCAL_SIZE: u32 = ExecutionMode::LocalSize as u32;
const LOCAL_SIZE_ID: u32 = ExecutionMode::LocalSizeId as u32;
const COMPUTE: u32 = ExecutionModel::GLCompute as u32;
/// From this version on, an entry point lists all the variables that it uses.
pub(super) const VERSION_1_4: u32 = 0x0001_0400;

/// The few declarations of a module that describe it. It has none of the code.
pub struct Module {
    pub has_kernel: bool,
    version: u32,
    declarations: Box<[u32]>,
}

/// What one pass over the declarations finds. Each map is by id.
#[derive(Default)]
struct Declared<'a> {
    values: Values<'a>,
    names: HashMap<u32, &'a [u32]>,
    spec_ids: HashMap<u32, u32>,
    member_names: HashMap<(u32, u32), &'a [u32]>,
    offsets: HashMap<(u32, u32), u32>,
    blocks: HashSet<u32>,
    pointees: HashMap<u32, u32>,
    /// Each with its storage class and its type.
    variables: Vec<(u32, u32, u32)>,
    kernels: usize,
    /// Of the kernel that is sought: its id, its variables, and its mode with the local size.
    kernel: Option<(u32, &'a [u32])>,
    local_size: Option<(u32, [u32; 3])>,
    workgroup_size: Option<u32>,
}

impl Module {
    /// It is `None` unless the code is SPIR-V that is well formed up to its first function.
    pub fn read(code: &[u8]) -> Option<Self> {
        let words = words_of(code)?;
        let all = instructions(&words[HEADER_WORDS..]);
        let head = all.take_while(|it| it.is_none_or(|it| it.op != Some(Op::Function)));
        let head: Vec<_> = head.collect::<Option<_>>()?;
        let (mut has_kernel, mut specialized) = (false, HashSet::default());
        for it in &head {
            match (it.op, it.operands()) {
                (Some(Op::EntryPoint), [COMPUTE, ..]) => has_kernel = true,
                (Some(Op::Decorate), &[id, SPEC_ID, _]) => _ = specialized.insert(id),
                _ => {}
            }
        }
        let is_needed = |op: Op, operands: &[u32]| match (op, operands) {
            (Op::Name, [id, ..]) => specialized.contains(id),
            (Op::TypeBool | Op::TypeInt | Op::TypeFloat, _) | (Op::Decorate, [_, SPEC_ID, _]) => {
                true
            }
            (Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse, _) => true,
            (Op::Source | Op::SourceContinued | Op::String | Op::ExtInst | Op::Line, _) => false,
            _ => has_kernel,
        };
        let needed =
            (head.iter()).filter(|it| it.op.is_some_and(|op| is_needed(op, it.operands())));
        Some(Self {
            has_kernel,
            version: words[1],
            declarations: needed.flat_map(|it| it.words).copied().collect(),
        })
    }

    /// Fills in what the module says of a shader that has its stage and entry point. `given` has the
    /// program's specialization constants, by their ids.
    pub fn describe(&self, shader: &mut Shader, given: &[(u32, u64)]) {
        let given = HashMap::from_iter(given.iter().copied());
        let mut declared = Declared::default();
        for it in instructions(&self.declarations).flatten() {
            if let Some(op) = it.op {
                declared.add(op, it.operands(), &shader.entry_point, &given);
            }
        }
        shader.constants = declared.constants();
        if let Some((_, interface)) = declared.kernel.filter(|_| shader.is_kernel()) {
            let interface = (self.version >= VERSION_1_4).then_some(interface);
            shader.local_size = declared.local_size();
            shader.shared_bytes = declared.shared_bytes(interface);
            shader.push_words = declared.push_words(interface);
        }
    }
}

impl<'a> Declared<'a> {
    fn add(&mut self, op: Op, operands: &'a [u32], entry_point: &str, given: &HashMap<u32, u64>) {
        match (op, operands) {
            (Op::EntryPoint, &[COMPUTE, id, ref rest @ ..]) => {
                let (name, interface) = string(rest);
                self.kernels += 1;
                self.kernel = self
                    .kernel
                    .or((name == entry_point).then_some((id, interface)));
            }
            (
                Op::ExecutionMode | Op::ExecutionModeId,
                &[id, mode @ (LOCAL_SIZE | LOCAL_SIZE_ID), x, y, z],
            ) if self.kernel.is_some_and(|it| it.0 == id) => {
                self.local_size = Some((mode, [x, y, z]))
            }
            (Op::Name, [id, name @ ..]) => _ = self.names.insert(*id, name),
            (Op::MemberName, [id, member, name @ ..]) => {
                self.member_names.insert((*id, *member), name);
            }
            (Op::Decorate, &[id, SPEC_ID, number]) => _ = self.spec_ids.insert(id, number),
            (Op::Decorate, &[id, BLOCK]) => _ = self.blocks.insert(id),
            (Op::Decorate, &[id, BUILT_IN, WORKGROUP_SIZE]) => self.workgroup_size = Some(id),
            (Op::MemberDecorate, &[id, member, OFFSET, offset]) => {
                self.offsets.insert((id, member), offset);
            }
            (Op::TypePointer, &[id, _, pointee]) => _ = self.pointees.insert(id, pointee),
            (Op::Variable, &[pointer, id, class, ..]) => {
                let pointee = self.pointees.get(&pointer).copied();
                self.variables.push((id, class, pointee.unwrap_or(0)));
            }
            (Op::UntypedVariableKHR, &[_, id, class, ref rest @ ..]) => {
                self.variables
                    .push((id, class, rest.first().copied().unwrap_or(0)));
            }
            _ => {}
        }
        let spec_id = operands.get(1).and_then(|id| self.spec_ids.get(id));
        let given = spec_id.and_then(|id| given.get(id)).copied();
        self.values.declare(op, operands, given);
    }

    fn constants(&self) -> Vec<Constant> {
        let mut ids = Vec::from_iter(self.spec_ids.iter().map(|(&id, &number)| (number, id)));
        ids.sort_unstable();
        ids.dedup_by_key(|(number, _)| *number);
        let constant = |&(number, id): &(u32, u32)| {
            let &(scalar, value) = self.values.scalars.get(&id)?;
            Some(Constant {
                id: number,
                name: name_in(self.names.get(&id)),
                value: scalar.text(value),
            })
        };
        ids.iter()
            .filter_map(constant)
            .take(MAX_CONSTANTS)
            .collect()
    }

    /// The built-in constant overrides the execution mode.
    fn local_size(&self) -> Option<[u32; 3]> {
        let ids = match (self.workgroup_size, self.local_size) {
            (Some(id), _) => (*self.values.parts.get(&id)?).try_into().ok()?,
            (None, Some((LOCAL_SIZE, size))) => return Some(size),
            (None, mode) => mode?.1,
        };
        let [x, y, z] = ids.map(|id| self.values.number(id)?.try_into().ok());
        Some([x?, y?, z?])
    }

    /// The types of the kernel's variables of a class, unless some may be another kernel's.
    fn types_in(&self, class: StorageClass, interface: Option<&[u32]>) -> Option<Vec<u32>> {
        let used = interface.map(HashSet::<&u32>::from_iter);
        let is_used = |id| used.as_ref().is_none_or(|used| used.contains(id));
        let variables = (self.variables.iter()).filter(|it| it.1 == class as u32 && is_used(&it.0));
        let types = Vec::from_iter(variables.map(|it| it.2));
        (types.is_empty() || interface.is_some() || self.kernels == 1).then_some(types)
    }

    /// Blocks lie over each other, in a layout of their own.
    fn shared_bytes(&self, interface: Option<&[u32]>) -> Option<u64> {
        let size = |id: &u32| {
            self.values
                .sizes
                .get(id)
                .filter(|_| !self.blocks.contains(id))
        };
        let types = self.types_in(StorageClass::Workgroup, interface)?;
        (types.iter()).try_fold(0_u64, |sum, id| sum.checked_add(*size(id)?))
    }

    fn push_words(&self, interface: Option<&[u32]>) -> Option<Vec<PushWord>> {
        let mut block = match *self.types_in(StorageClass::PushConstant, interface)? {
            [] => return Some(Vec::new()),
            [block] => block,
            _ => return None,
        };
        // Compilers of WGSL and HLSL put the program's struct inside one of their own.
        if let Some(&&[inner]) = self.values.parts.get(&block)
            && self.values.parts.contains_key(&inner)
            && self.offsets.get(&(block, 0)) == Some(&0)
        {
            block = inner;
        }
        let mut words = Vec::new();
        for (member, of_type) in (0..).zip(*self.values.parts.get(&block)?) {
            let offset = u64::from(*self.offsets.get(&(block, member))?);
            let size = *self.values.sizes.get(of_type)?;
            let name = name_in(self.member_names.get(&(block, member)));
            let end = offset.saturating_add(size).div_ceil(4);
            let own = offset / 4..end.min(MAX_PUSH_WORDS as u64);
            words.extend(own.enumerate().map(|(part, word)| PushWord {
                word: word as u32,
                name: match size {
                    4 => name.clone(),
                    5.. if !name.is_empty() => format!("{name}.{part}"),
                    _ => String::new(),
                },
                is_float: self.values.scalar_types.get(of_type)
                    == Some(&Scalar::Float { bits: 32 }),
            }));
        }
        words.sort_by_key(|it| it.word);
        words.dedup_by_key(|it| it.word);
        Some(words)
    }
}

fn name_in(words: Option<&&[u32]>) -> String {
    const MOST_WORDS: usize = 16;
    words.map_or_else(String::new, |it| string(&it[..it.len().min(MOST_WORDS)]).0)
}
