//! A JSON array that grows in a file, and is valid wherever the process is killed.
//!
//! The closing bracket stands far ahead, and items take the place of the spaces before it. A kill
//! can stop a write only at the edge of a page, so no item lies across one.

use std::io;
use std::path::Path;

use serde::Serialize;

use crate::sink::output::Output;

const PAGE: u64 = 4096;
const BRACKET: &[u8] = b"\n]\n";
const BRACKET_BYTES: u64 = BRACKET.len() as u64;
/// The room for items grows by a quarter of the file, up to this much, so the bracket seldom moves.
const MAX_ROOM: u64 = 4 << 20;
static SPACES: [u8; 16 * 1024] = [b' '; 16 * 1024];

pub(super) struct JsonArray {
    output: Output,
    /// Items that are not yet written, each after its comma.
    pending: Vec<u8>,
    /// Where the written items end.
    end: u64,
    /// Where the closing bracket is. A pipe gets it only at the finish.
    bracket: Option<u64>,
}

impl JsonArray {
    pub(super) fn create(path: &Path, first: &serde_json::Value) -> io::Result<Self> {
        let header = format!("[\n{first}");
        let mut output = Output::create(path, header.as_bytes())?;
        let end = header.len() as u64;
        let bracket = output.is_regular().then_some(end);
        if bracket.is_some() {
            output.append(BRACKET)?;
        }
        Ok(Self {
            output,
            pending: Vec::new(),
            end,
            bracket,
        })
    }

    pub(super) fn push(&mut self, item: &impl Serialize) {
        let start = self.pending.len();
        self.pending.extend_from_slice(b",\n");
        serde_json::to_writer(&mut self.pending, item).expect("a Vec has room for any item");
        let left_in_page = (PAGE - (self.end + start as u64) % PAGE) as usize;
        if self.pending.len() - start > left_in_page {
            let spaces = std::iter::repeat_n(b' ', left_in_page);
            self.pending.splice(start..start, spaces);
        }
    }

    pub(super) fn pending_bytes(&self) -> usize {
        self.pending.len()
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        let end = self.end + self.pending.len() as u64;
        if let Some(old) = self.bracket.filter(|&bracket| bracket < end) {
            let pieces = (end - old + (end / 4).min(MAX_ROOM)).div_ceil(SPACES.len() as u64);
            (0..pieces).try_for_each(|_| self.output.append(&SPACES))?;
            self.move_bracket(old, old + pieces * SPACES.len() as u64)?;
        }
        self.output.write_at(self.end, &self.pending)?;
        self.pending.clear();
        self.end = end;
        Ok(())
    }

    pub(super) fn finish(&mut self) -> io::Result<()> {
        self.flush()?;
        let Some(old) = self.bracket else {
            return self.output.append(BRACKET);
        };
        self.move_bracket(old, self.end)?;
        self.output.shorten(self.end + BRACKET_BYTES)
    }

    /// Between the two writes the array is open, which Chrome's trace format allows.
    fn move_bracket(&mut self, old: u64, new: u64) -> io::Result<()> {
        self.output.write_at(old, &[b' '; BRACKET.len()])?;
        self.bracket = Some(new);
        self.output.write_at(new, BRACKET)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_write_that_stops_at_any_page_leaves_whole_items() {
        let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
        let read = || std::fs::read(&path).unwrap();
        let count = |bytes: &[u8]| serde_json::from_slice::<Vec<Value>>(bytes).unwrap().len();
        let mut array = JsonArray::create(&path, &json!(0)).unwrap();
        assert_eq!(count(&read()), 1);
        array.push(&"x".repeat(300_000));
        array.flush().unwrap();
        let before = read();
        (0..300).for_each(|length| array.push(&"x".repeat(length)));
        array.flush().unwrap();
        let after = read();
        let stopped_at =
            |page: usize| count(&[&after[..page * 4096], &before[page * 4096..]].concat());
        let counts: Vec<_> = (73..87).map(stopped_at).collect();
        assert!(
            counts.is_sorted() && counts[5] < 302 && counts[13] == 302,
            "{counts:?}"
        );

        array.finish().unwrap();
        assert!(read().ends_with(b"x\"\n]\n"));
    }
}
