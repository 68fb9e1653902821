//! Text in parts, each with a role that a terminal can show as a colour.

use std::fmt::{self, Write};

use unicode_width::UnicodeWidthStr;

use super::columns::PAGE_WIDTH;

/// What a part of a text is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    /// Nothing special.
    #[default]
    Plain,
    /// The title of a block.
    Title,
    /// The title of a block that tells of trouble.
    Warning,
    /// What should not catch the eye, such as a tree's branches.
    Faint,
    /// The bar that shows a share.
    Bar,
    /// A change for the better.
    Good,
    /// A change for the worse.
    Bad,
    /// Any other change.
    Notable,
}

/// `Display` gives it plain, and `write!` adds plain text.
#[derive(Debug)]
pub struct Text {
    parts: Vec<(Role, String)>,
    /// That of its tables.
    width: usize,
}

impl Default for Text {
    fn default() -> Self {
        Self::with_width(Some(PAGE_WIDTH))
    }
}

impl Text {
    pub(super) fn with_width(width: Option<usize>) -> Self {
        Self {
            parts: Vec::new(),
            width: width.map_or(usize::MAX, |width| width.max(PAGE_WIDTH)),
        }
    }

    pub(super) fn width(&self) -> usize {
        self.width
    }

    /// Adds a part.
    pub fn push(&mut self, role: Role, part: impl fmt::Display) {
        if self.parts.last().is_none_or(|last| last.0 != role) {
            self.parts.push((role, String::new()));
        }
        if let Some((_, text)) = self.parts.last_mut() {
            _ = write!(text, "{part}");
        }
    }

    /// For `write!`, which then can't fail.
    pub fn write_fmt(&mut self, plain: fmt::Arguments<'_>) {
        self.push(Role::Plain, plain);
    }

    /// Its parts in order. None is empty.
    pub fn parts(&self) -> impl Iterator<Item = (Role, &str)> {
        let parts = self.parts.iter().map(|(role, part)| (*role, part.as_str()));
        parts.filter(|(_, part)| !part.is_empty())
    }

    /// Starts a block with its title, after a blank line unless it is the first.
    pub(super) fn block(&mut self, role: Role, title: impl fmt::Display) {
        if !self.parts.is_empty() {
            write!(self, "\n\n");
        }
        self.push(role, title);
    }

    /// Adds a line with `lead` and then the phrases, breaking it only between phrases. Further lines
    /// start with `indent`. Those two have the `role`.
    pub(super) fn wrap(
        &mut self,
        role: Role,
        lead: &str,
        indent: &str,
        phrases: impl IntoIterator<Item = impl AsRef<str>>,
    ) {
        self.wrap_at(PAGE_WIDTH, [role, Role::Plain], [lead, indent], phrases);
    }

    /// The second role is that of the phrases.
    pub(super) fn wrap_at(
        &mut self,
        width: usize,
        [role, of_phrases]: [Role; 2],
        [lead, indent]: [&str; 2],
        phrases: impl IntoIterator<Item = impl AsRef<str>>,
    ) {
        writeln!(self);
        self.push(role, lead);
        let mut used = lead.width();
        let phrases = Vec::from_iter(phrases);
        // One that is too long for a line of its own breaks between its words.
        let pieces = phrases.iter().map(AsRef::as_ref).flat_map(|phrase: &str| {
            let is_long = indent.width() + phrase.width() > width;
            phrase.splitn(if is_long { usize::MAX } else { 1 }, ' ')
        });
        for phrase in pieces {
            if used + 1 + phrase.width() > width {
                writeln!(self);
                self.push(role, indent);
                used = indent.width();
            } else {
                write!(self, " ");
                used += 1;
            }
            self.push(of_phrases, phrase);
            used += phrase.width();
        }
    }

    /// Takes the spaces off its end.
    pub(super) fn trim_end(&mut self) {
        for (_, part) in self.parts.iter_mut().rev() {
            part.truncate(part.trim_end_matches(' ').len());
            if !part.is_empty() {
                break;
            }
        }
    }
}

impl fmt::Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts()
            .try_for_each(|(_, part)| formatter.write_str(part))
    }
}
