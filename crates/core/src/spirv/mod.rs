//! Reading SPIR-V. No input makes it panic: what is malformed or unknown is only left undescribed.

mod instructions;
mod module;
#[cfg(test)]
mod tests;
mod values;

pub use instructions::{HEADER_WORDS, Instruction, instructions, words_of};
pub use module::Module;
