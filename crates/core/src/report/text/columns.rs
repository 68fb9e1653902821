//! Fits users' names and our sentences into terminal columns.

use std::time::Duration;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::report::units::ShortTime;

/// No line of a report is wider.
pub(super) const PAGE_WIDTH: usize = 100;
pub(super) const QUEUE_NAME_WIDTH: usize = 24;
pub(super) const TIME_WIDTH: usize = ShortTime::WIDTH + 2;

/// Whether a character would move the cursor, reorder the line or hide in it. The two joiners are
/// not among them, because scripts and emoji need those.
fn is_disruptive(character: char) -> bool {
    character.is_control()
        || matches!(
            character,
            '\u{61c}'
                | '\u{200b}'
                | '\u{200e}'..='\u{200f}'
                | '\u{2028}'..='\u{202e}'
                | '\u{2060}'..='\u{206f}'
                | '\u{feff}'
                | '\u{fff9}'..='\u{fffb}'
        )
}

/// A user's name, safe to print and at most `columns` wide.
pub fn printable(name: &str, columns: usize) -> String {
    if name.is_empty() {
        return "\"\"".to_owned();
    }
    let mut text = String::with_capacity(name.len());
    for character in name.chars() {
        if is_disruptive(character) {
            text.extend(character.escape_default());
        } else {
            text.push(character);
        }
    }
    if text.width() <= columns {
        text
    } else {
        without_middle(&text, columns)
    }
}

/// A name for a sentence, which may break between its words. Only a word too long for a line is cut.
pub(super) fn in_words(name: &str) -> String {
    let whole = printable(name, usize::MAX);
    let word = |word: &str| {
        if word.is_empty() {
            String::new()
        } else {
            printable(word, PAGE_WIDTH - 10)
        }
    };
    Vec::from_iter(whole.split(' ').map(word)).join(" ")
}

/// Keeps both ends, since long names tend to differ in their last characters.
fn without_middle(text: &str, columns: usize) -> String {
    // A combining mark stays with its letter. Whole pieces are measured because the width of a
    // string is not the sum of its characters' widths.
    let cuts = text
        .char_indices()
        .filter(|(_, character)| character.width() != Some(0))
        .map(|(index, _)| index);
    let heads = cuts.clone().map(|cut| &text[..cut]);
    let head = longest_within(heads, columns / 2);
    let tails = cuts.rev().map(|cut| &text[cut..]);
    let tail = longest_within(tails, columns - 1 - head.width());
    format!("{head}…{tail}")
}

fn longest_within<'a>(growing: impl Iterator<Item = &'a str>, columns: usize) -> &'a str {
    let fitting = growing.take_while(|piece| piece.width() <= columns);
    fitting.last().unwrap_or_default()
}

pub(super) fn time_or_dash(time: Option<Duration>) -> String {
    time.map_or_else(|| "-".to_owned(), |time| ShortTime(time).to_string())
}

/// Puts a comma after every phrase but the last.
pub(super) fn listed(phrases: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut phrases: Vec<_> = phrases.into_iter().collect();
    for phrase in phrases.iter_mut().rev().skip(1) {
        phrase.push(',');
    }
    phrases
}

/// Such as `1 frame` and `2 frames`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// How many of this time make a second.
pub fn per_second(time: Duration) -> String {
    let rate = time.max(Duration::from_nanos(1)).as_secs_f64().recip();
    format!("{rate:.*}", if rate < 1.0 { 3 } else { 1 })
}
