//! Finding the numbers in labels that never come back, as in `Frame 812`.

use std::sync::Arc;

use foldhash::HashMap;

use crate::activity::Name;

/// A number counts something if it has taken this many values, in this many submits.
const LEAST_VALUES: usize = 8;
const LEAST_SUBMITS: u64 = 3;
/// With frames in flight, a frame's number is seen again after those of this many later frames.
const IN_FLIGHT: usize = 4;
const MOST_VALUES: usize = 512;
const MOST_NUMBERS: usize = 4096;

/// By a label's pattern, and the place of the number in it.
#[derive(Default)]
pub struct Numbering(HashMap<(u64, usize), Number>);

#[derive(Default)]
struct Number {
    /// Its first values, each with how many came before it.
    values: HashMap<u64, usize>,
    new_values: usize,
    returns: usize,
    /// The submits that brought new values, and the latest of them.
    submits: u64,
    latest_submit: Option<u64>,
}

impl Numbering {
    pub fn add(&mut self, label: &Name, submit: u64) {
        for (place, digits) in numbers(&label.text).enumerate() {
            if self.0.len() == MOST_NUMBERS && !self.0.contains_key(&(label.pattern, place)) {
                return;
            }
            let number = self.0.entry((label.pattern, place)).or_default();
            let add_digit =
                |value: u64, digit: u8| value.wrapping_mul(10).wrapping_add(digit.into());
            let value = digits.bytes().fold(0, add_digit);
            if let Some(before) = number.values.get(&value) {
                number.returns += usize::from(number.new_values - before > IN_FLIGHT);
                continue;
            }
            if number.values.len() < MOST_VALUES {
                number.values.insert(value, number.new_values);
            }
            number.new_values += 1;
            number.submits += u64::from(number.latest_submit.replace(submit) != Some(submit));
        }
    }

    /// Gives the name of a label's row, if that has a `#` in place of a number.
    pub fn renamer(&self) -> impl Fn(&Name) -> Option<Arc<Name>> + use<> {
        let is_count = |number: &Number| {
            let values = number.values.len();
            values >= LEAST_VALUES
                && number.submits >= LEAST_SUBMITS
                && 10 * number.returns < values
        };
        let counts = self.0.iter().filter(|(_, number)| is_count(number));
        let counts = foldhash::HashSet::from_iter(counts.map(|(&key, _)| key));
        move |label| {
            let (mut row, mut rest, mut is_renamed) = (String::new(), &*label.text, false);
            for (place, digits) in numbers(&label.text)
                .enumerate()
                .take_while(|_| !counts.is_empty())
            {
                let is_count = counts.contains(&(label.pattern, place));
                let (before, after) = rest.split_once(digits)?;
                row.extend([before, if is_count { "#" } else { digits }]);
                (rest, is_renamed) = (after, is_renamed || is_count);
            }
            is_renamed.then(|| label.renamed(&(row + rest)))
        }
    }
}

fn numbers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_ascii_digit())
        .filter(|digits| !digits.is_empty())
}
