//! The source that a module names or embeds, by `OpLine` and by the `NonSemantic` debug info.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use spirv::{NonsemanticShaderDebuginfo100Op as Debug, Op};

use super::instructions::string;
use super::values::Values;
use crate::model::kernel::{File, Place};

const SOURCE: u32 = Debug::DebugSource as u32;
const SOURCE_CONTINUED: u32 = Debug::DebugSourceContinued as u32;
const LINE: u32 = Debug::DebugLine as u32;
const NO_LINE: u32 = Debug::DebugNoLine as u32;
const MOST_NAME_CHARACTERS: usize = 256;
/// A kernel keeps no more of its source.
const MOST_TEXT_BYTES: usize = 4 << 20;

#[derive(Default)]
pub(super) struct Lines<'a> {
    /// The id of the set `GLSL.std.450`.
    pub glsl: u32,
    /// The sets that have no effect, and those of them that tell of the source.
    silent_sets: HashSet<u32>,
    debug_sets: HashSet<u32>,
    strings: HashMap<u32, &'a [u32]>,
    /// For each `DebugSource`, the string that names its file.
    sources: HashMap<u32, u32>,
    /// Each with the string that names its file.
    texts: Vec<(u32, String)>,
    text_bytes: usize,
    /// The names of the files that places have had, and their numbers by the ids of their strings.
    names: Vec<String>,
    numbers: HashMap<u32, u32>,
}

impl<'a> Lines<'a> {
    pub(super) fn declare(&mut self, op: Op, operands: &'a [u32]) {
        match (op, operands) {
            (Op::ExtInstImport, &[id, ref name @ ..]) => {
                let name = string(name).0;
                if name == "GLSL.std.450" {
                    self.glsl = id;
                } else if name.contains("DebugInfo") {
                    self.debug_sets.insert(id);
                }
                if name.starts_with("NonSemantic.") || name.contains("DebugInfo") {
                    self.silent_sets.insert(id);
                }
            }
            (Op::String, &[id, ref text @ ..]) => _ = self.strings.insert(id, text),
            (Op::Source, &[_, _, file, ref text @ ..]) => {
                self.texts.push((file, String::new()));
                self.add_text(text);
            }
            (Op::SourceContinued, text) => self.add_text(text),
            (Op::ExtInst, &[_, id, set, kind, first, ref rest @ ..])
                if self.debug_sets.contains(&set) =>
            {
                let text = match kind {
                    SOURCE => {
                        self.sources.insert(id, first);
                        self.texts.push((first, String::new()));
                        rest.first().copied()
                    }
                    SOURCE_CONTINUED => Some(first),
                    _ => None,
                };
                let text = text.and_then(|id| self.strings.get(&id).copied());
                self.add_text(text.unwrap_or_default());
            }
            _ => {}
        }
    }

    fn add_text(&mut self, words: &[u32]) {
        self.text_bytes = self.text_bytes.saturating_add(4 * words.len());
        if let Some((_, text)) = self.texts.last_mut()
            && self.text_bytes <= MOST_TEXT_BYTES
        {
            *text += &string(words).0;
        }
    }

    pub(super) fn is_silent(&self, op: Op, operands: &[u32]) -> bool {
        matches!(op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
            && (operands.get(2)).is_some_and(|set| self.silent_sets.contains(set))
    }

    /// Changes `place` if the instruction says where those after it come from.
    pub(super) fn follow(
        &mut self,
        place: &mut Option<Place>,
        (op, operands): (Op, &[u32]),
        values: &Values<'_>,
    ) {
        let (file, line) = match (op, operands) {
            (Op::Line, &[file, line, _]) => (Some(file), Some(line)),
            (Op::NoLine, _) => (None, None),
            (Op::ExtInst, &[_, _, set, kind, ref rest @ ..]) if self.debug_sets.contains(&set) => {
                match (kind, rest) {
                    (LINE, [source, line, ..]) => (
                        self.sources.get(source).copied(),
                        values.number(*line).map(|it| it as u32),
                    ),
                    (NO_LINE, _) => (None, None),
                    _ => return,
                }
            }
            _ => return,
        };
        let known = file.zip(line).filter(|&(_, line)| line > 0);
        *place = known.map(|(file, line)| Place {
            file: self.number_of(file),
            line,
        });
    }

    fn name_of(&self, file: u32) -> String {
        let words = self.strings.get(&file).copied().unwrap_or_default();
        let words = &words[..words.len().min(MOST_NAME_CHARACTERS)];
        string(words).0
    }

    fn number_of(&mut self, file: u32) -> u32 {
        if let Some(&number) = self.numbers.get(&file) {
            return number;
        }
        let name = self.name_of(file);
        let number = self.names.iter().position(|it| *it == name);
        let number = number.unwrap_or_else(|| {
            self.names.push(name);
            self.names.len() - 1
        });
        self.numbers.insert(file, number as u32);
        number as u32
    }

    /// Those that places have had, by their numbers.
    pub(super) fn files(&self) -> Vec<File> {
        let mut by_name = HashMap::from_iter(self.names.iter().map(|it| (&**it, BTreeMap::new())));
        for (file, text) in &self.texts {
            let (mut name, mut number) = (self.name_of(*file), 1_u32);
            for line in text.lines() {
                // Compilers embed the text as the preprocessor has left it, or put lines before it.
                if let Some((next, file)) = directive(line) {
                    number = next;
                    name = file.unwrap_or(name);
                    continue;
                }
                if let Some(lines) = by_name.get_mut(&*name) {
                    lines.insert(number, line.to_owned());
                }
                number = number.saturating_add(1);
            }
        }
        let file = |name: &String| File {
            name: name.clone(),
            lines: by_name.remove(&**name).unwrap_or_default(),
        };
        self.names.iter().map(file).collect()
    }
}

/// The number and the file that a `#line` gives to the next line.
fn directive(line: &str) -> Option<(u32, Option<String>)> {
    let rest = line.trim().strip_prefix('#')?.trim_start();
    let rest = rest.strip_prefix("line")?.trim_start();
    let number = rest.split_whitespace().next()?.parse().ok()?;
    let file = rest.split('"').nth(1).map(|it| it.replace("\\\\", "\\"));
    Some((number, file))
}
