//! Cuts a tree down to what the page has room for.

use std::cmp::Reverse;

use ash_profiler_core::report::text::printable;
use serde::Serialize;

/// One of a list in which parents come before their children.
pub struct Item {
    pub parent: Option<usize>,
    pub time: Option<u64>,
}

/// The indices of the items to keep, in order.
pub fn longest_that_fit(
    mut items: Vec<Item>,
    most_bytes: usize,
    bytes_of: impl Fn(usize) -> usize,
) -> Vec<usize> {
    // A parent counts as at least as long as its children, and ties keep their order, so no item is
    // kept without its parent.
    for index in (0..items.len()).rev() {
        if let Item {
            parent: Some(parent),
            time,
        } = items[index]
        {
            items[parent].time = time.max(items[parent].time);
        }
    }
    let mut order = Vec::from_iter(0..items.len());
    order.sort_by_key(|&index| Reverse(items[index].time));

    let mut bytes = 0;
    let mut kept = Vec::from_iter(order.into_iter().take_while(|&index| {
        bytes += bytes_of(index);
        bytes <= most_bytes
    }));
    kept.sort_unstable();
    kept
}

/// What a value takes of the page, where the characters of HTML are escaped in JSON.
pub fn bytes_of(value: &impl Serialize) -> usize {
    let bytes = |byte: &u8| if b"<>&'".contains(byte) { 6 } else { 1 };
    serde_json::to_vec(value).map_or(0, |json| json.iter().map(bytes).sum())
}

/// A name that is not a row's, cut to a length that any page has room for.
pub fn short(name: &str) -> String {
    let shown = printable(name, 200);
    shown.chars().take(400).collect()
}
