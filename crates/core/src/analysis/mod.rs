//! Records in, reports out. Nothing here has a device, a clock or a lock.
//!
//! A call finds its node in the `tree`, and is added to that node's `series`. `history` does this
//! for frames and single-shots alike, and `sections` reads it back. `frames` adds what only frames
//! have: their own times, `hitches` and the `worst`.

mod causes;
mod collector;
mod compiles;
mod experiments;
mod facts;
mod floats;
mod frame_times;
mod frames;
mod histogram;
mod history;
mod hitches;
mod node;
mod overlap;
mod repeats;
mod ring;
mod sections;
mod series;
mod stats;
mod sums;
#[cfg(test)]
mod tests;
mod tree;
mod window;
mod worst;

pub use collector::Collector;
pub(crate) use compiles::CompileRates;
pub use frame_times::bound;
pub use histogram::Distribution;
pub use sections::RowLimit;

/// What a report covers.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Period {
    Window,
    WholeRun,
}

/// Makes `list` as long as `items`, and lets `write` fill each entry in. Writing over an old report
/// like this is what lets it be updated without allocating.
fn overwrite<T: Default, I>(
    list: &mut Vec<T>,
    items: impl IntoIterator<Item = I>,
    mut write: impl FnMut(&mut T, I),
) {
    let items = items.into_iter();
    // Entries are large, and most lists are short.
    list.reserve_exact(items.size_hint().0.saturating_sub(list.len()));
    let mut count = 0;
    for item in items {
        if count == list.len() {
            list.push(T::default());
        }
        write(&mut list[count], item);
        count += 1;
    }
    list.truncate(count);
}
