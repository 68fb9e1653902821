//! The report's sentences as HTML, with code between backticks and each name isolated, so that one
//! which reads from right to left doesn't jumble its neighbours.

use std::fmt;

use askama::filters::{Escaper, Html, HtmlSafe};

/// Unicode keeps these two for a program's own use.
const NAME_START: char = '\u{fdd0}';
const NAME_END: char = '\u{fdd1}';

/// A user's name, to be put in the text of a [`Sentence`].
pub fn marked(name: &str) -> String {
    format!("{NAME_START}{name}{NAME_END}")
}

pub struct Sentence(pub String);

impl Sentence {
    pub fn new(text: impl AsRef<str>) -> Self {
        Self(capitalized(text.as_ref()))
    }
}

impl HtmlSafe for Sentence {}

impl fmt::Display for Sentence {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut open = None;
        for character in self.0.chars() {
            match (open, character) {
                (None, NAME_START | '`') => {
                    let tag = if character == '`' { "code" } else { "bdi" };
                    open = Some(tag);
                    write!(out, "<{tag}>")?;
                }
                (Some(tag @ "bdi"), NAME_END) | (Some(tag @ "code"), '`') => {
                    open = None;
                    write!(out, "</{tag}>")?;
                }
                (_, NAME_START | NAME_END) => {}
                _ => Html.write_escaped_char(&mut *out, character)?,
            }
        }
        open.map_or(Ok(()), |tag| write!(out, "</{tag}>"))
    }
}

pub fn capitalized(sentence: &str) -> String {
    let (first, rest) = sentence.split_at_checked(1).unwrap_or(("", sentence));
    first.to_uppercase() + rest
}
