//! Cells of a CSV file, in which text stays text. The `csv` crate quotes text only by parsing each cell
//! as a number, which takes most of an export's time.

/// Each cell is followed by its comma.
#[derive(Default)]
pub struct Cells(Vec<u8>);

impl Cells {
    /// It is always quoted, or a spreadsheet that splits at semicolons would find a formula in `a;=A1`.
    pub fn text(&mut self, text: &str) {
        self.0.push(b'"');
        if needs_apostrophe(text) {
            self.0.push(b'\'');
        }
        match text.bytes().any(|byte| byte == b'"') {
            true => self.0.extend(text.replace('"', "\"\"").as_bytes()),
            false => self.0.extend(text.as_bytes()),
        }
        self.0.extend_from_slice(b"\",");
    }

    pub fn optional_text(&mut self, text: Option<impl AsRef<str>>) {
        match text {
            Some(text) => self.text(text.as_ref()),
            None => self.empty(),
        }
    }

    pub fn number(&mut self, number: Option<impl itoa::Integer>) {
        if let Some(number) = number {
            self.0.extend(itoa::Buffer::new().format(number).as_bytes());
        }
        self.empty();
    }

    pub fn empty(&mut self) {
        self.0.push(b',');
    }

    pub fn append(&mut self, more: &Self) {
        self.0.extend_from_slice(&more.0);
    }

    pub fn end_row(&mut self) {
        self.0.pop();
        self.0.push(b'\n');
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

/// One goes before what a spreadsheet would run as a formula, and before an apostrophe, so that a
/// script gets every name back by taking one off.
fn needs_apostrophe(text: &str) -> bool {
    let signs = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    let start = text.trim_start_matches(|first: char| first.is_whitespace() || first.is_control());
    start.starts_with(signs) || text.starts_with(['\'', '\t', '\r', '\n'])
}
