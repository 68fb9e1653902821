//! What is known of shaders and pipelines, beyond their names.

use std::hash::BuildHasher;
use std::sync::Mutex;

use ash::vk;
use ash_profiler_core::activity::{LayerOptions, Writer, entries};
use ash_profiler_core::model::{Constant, FEW_VALUES, MAX_CONSTANTS, Shader, stable_hash};
use ash_profiler_core::spirv::{Module, words_of};
use foldhash::quality::FixedState;
use smallvec::SmallVec;

use crate::chain::slice;
use crate::process::lock;

/// A shader module.
pub struct Code {
    pub hash: u64,
    module: Option<Module>,
    /// Under `--shaders`, the code until its first use is recorded.
    kept: Option<Mutex<Vec<u8>>>,
    /// Under `--count`, the code of a module with a kernel.
    pub words: Option<Vec<u32>>,
}

impl Code {
    /// `bytes` are SPIR-V, or whatever stands for it.
    pub fn new(bytes: &[u8]) -> Self {
        Self {
            hash: stable_hash(bytes.iter().copied()),
            module: Module::read(bytes),
            kept: None,
            words: None,
        }
    }

    /// The same for code that may be SPIR-V, which is kept if the user has asked for that.
    pub fn of_module(bytes: &[u8], options: &LayerOptions) -> Self {
        let is_spirv = bytes.starts_with(&0x0723_0203_u32.to_ne_bytes());
        let is_kept = options.shaders && is_spirv && bytes.len() <= entries::Code::MAX_BYTES;
        let code = Self::new(bytes);
        let may_be_counted = options.count && code.module.as_ref().is_none_or(|it| it.has_kernel);
        Self {
            kept: is_kept.then(|| bytes.to_vec().into()),
            words: may_be_counted.then(|| words_of(bytes)).flatten(),
            ..code
        }
    }

    pub fn write_if_kept(&self, writer: &mut Writer) {
        let bytes = self.kept.as_ref().map(|it| std::mem::take(&mut *lock(it)));
        if let Some(bytes) = bytes.filter(|it| !it.is_empty()) {
            writer.code(self.hash, bytes);
        }
    }

    /// `given` has the specialization constants, by their ids.
    pub fn describe(
        &self,
        stage: vk::ShaderStageFlags,
        entry_point: &[u8],
        given: &[(u32, u64)],
    ) -> Shader {
        let mut shader = Shader::default();
        shader.stage = format!("{stage:?}").to_lowercase();
        shader.stage.truncate(
            shader
                .stage
                .trim_end_matches("_khr")
                .trim_end_matches("_ext")
                .len(),
        );
        shader.entry_point = String::from_utf8_lossy(entry_point).into();
        match &self.module {
            Some(module) => module.describe(&mut shader, given),
            None => {
                let constant = |&(id, bits): &(u32, u64)| {
                    let mut constant = Constant::default();
                    (constant.id, constant.value) = (id, bits.to_string());
                    constant
                };
                shader.constants = given.iter().take(MAX_CONSTANTS).map(constant).collect();
                shader.constants.sort();
            }
        }
        shader
    }
}

/// The program's specialization constants, by their ids.
///
/// # Safety
/// `constants` is null or valid.
pub unsafe fn given_constants(constants: *const vk::SpecializationInfo<'_>) -> Vec<(u32, u64)> {
    // SAFETY: it has that many entries and bytes.
    let (entries, data): (_, &[u8]) = unsafe {
        constants.as_ref().map(|it| {
            (
                slice(it.p_map_entries, it.map_entry_count),
                slice(it.p_data.cast(), it.data_size as u32),
            )
        })
    }
    .unwrap_or_default();
    let given = entries.iter().filter_map(|entry| {
        let bits = match *data.get(entry.offset as usize..)?.get(..entry.size)? {
            [a] => a.into(),
            [a, b] => u16::from_ne_bytes([a, b]).into(),
            [a, b, c, d] => u32::from_ne_bytes([a, b, c, d]).into(),
            ref eight => u64::from_ne_bytes(eight.try_into().ok()?),
        };
        Some((entry.constant_id, bits))
    });
    given.collect()
}

/// Which words of a kernel's push constants are worth recording.
pub struct PushValues {
    /// A bit for each word that it declares, or may.
    declared: u64,
    /// The values of each word, until they are more than few.
    values: Mutex<Vec<SmallVec<[u32; 4]>>>,
}

impl PushValues {
    pub fn new(kernel: Option<&Shader>) -> Self {
        let words = kernel.and_then(|it| it.push_words.as_ref());
        Self {
            declared: words.map_or(u64::MAX, |all| {
                all.iter().fold(0, |bits, it| bits | 1 << it.word)
            }),
            values: Mutex::default(),
        }
    }

    /// Adds to `out` those of the `pushed` words that have had few values, and gives their bits. A
    /// reader sees one value too many, and so learns which words to ignore.
    pub fn keep_few(&self, pushed: u64, words: &[u32], out: &mut Vec<u32>) -> u64 {
        let (mut rest, mut kept) = (pushed & self.declared, 0);
        let Some(last) = rest.checked_ilog2() else {
            return 0;
        };
        let mut all = lock(&self.values);
        let count = all.len().max(last as usize + 1);
        all.resize_with(count, SmallVec::new);
        while rest != 0 {
            let word = rest.trailing_zeros() as usize;
            rest &= rest - 1;
            let (values, value) = (&mut all[word], words[word]);
            if values.len() <= FEW_VALUES {
                kept |= 1 << word;
                out.push(value);
                if !values.contains(&value) {
                    values.push(value);
                }
            }
        }
        kept
    }
}

/// A key for [`Writer::detail`](ash_profiler_core::activity::Writer::detail).
pub fn detail_key(parts: impl std::hash::Hash) -> u64 {
    FixedState::default().hash_one(parts)
}
