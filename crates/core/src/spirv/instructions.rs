//! A module's words, and the instructions in them.

use spirv::{MAGIC_NUMBER, Op};

pub const HEADER_WORDS: usize = 5;

/// The words of a module, if it has a header.
pub fn words_of(code: &[u8]) -> Option<Vec<u32>> {
    let (words, rest) = code.as_chunks();
    let is_module = words.len() >= HEADER_WORDS && u32::from_ne_bytes(words[0]) == MAGIC_NUMBER;
    (is_module && rest.is_empty()).then(|| words.iter().map(|&it| u32::from_ne_bytes(it)).collect())
}

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    /// `None` for one that is newer than our table.
    pub op: Option<Op>,
    /// All of it, to pass it on unchanged.
    pub words: &'a [u32],
}

impl<'a> Instruction<'a> {
    pub fn operands(&self) -> &'a [u32] {
        &self.words[1..]
    }
}

/// The instructions in the words after a header. It ends with `None` at one whose length is wrong.
pub fn instructions(mut rest: &[u32]) -> impl Iterator<Item = Option<Instruction<'_>>> {
    std::iter::from_fn(move || {
        let first = *rest.first()?;
        let split = rest.split_at_checked((first >> 16) as usize);
        let split = split.filter(|(words, _)| !words.is_empty());
        rest = split.map_or(&[], |(_, rest)| rest);
        let op = Op::from_u32(first & 0xffff);
        Some(split.map(|(words, _)| Instruction { op, words }))
    })
}

/// The literal string that `words` start with, and the words after it.
pub(super) fn string(words: &[u32]) -> (String, &[u32]) {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    let bytes = Vec::from_iter(bytes.take_while(|&byte| byte != 0));
    let rest = words.get(bytes.len() / 4 + 1..).unwrap_or_default();
    (String::from_utf8_lossy(&bytes).into(), rest)
}

/// The words of a literal string.
pub(super) fn string_words(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize(text.len() / 4 * 4 + 4, 0);
    Vec::from_iter(bytes.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)))
}
