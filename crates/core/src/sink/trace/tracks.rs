//! The tracks of a trace, of which only the recently used are remembered.

use std::collections::HashMap;

use super::encoder::{Encoder, Slice, Track};
use crate::sink::rows::{Item, Rows, Step};

/// A track that is used again after it was forgotten gets new rows under its old name.
const MAX_TRACKS: usize = 4096;
/// How far back on a row a late slice can still go, in outermost slices.
const REMEMBERED_SLICES: usize = 256;

#[derive(Default)]
pub(super) struct Tracks {
    known: HashMap<Track, State>,
    last_row: u64,
    uses: u64,
}

struct State {
    rows: Rows,
    counter_row: Option<u64>,
    last_use: u64,
}

impl Tracks {
    /// Writes one event's slices on a track. `describe` takes an item's index.
    pub(super) fn slices<'a>(
        &mut self,
        out: &mut impl Encoder,
        track: Track,
        items: &mut [Item],
        describe: impl Fn(usize) -> Slice<'a>,
    ) {
        let (state, last_row) = self.touch(&track);
        state.rows.place(items, last_row, |step| match step {
            Step::Open { row, number } => out.row(row, &track, number),
            Step::Begin { row, item } => out.begin(row, &item.time, &describe(item.index)),
            Step::End { row, time } => out.end(row, time),
        });
    }

    pub(super) fn counter(&mut self, out: &mut impl Encoder, name: &str, time: u64, value: f64) {
        let track = Track::Counter(name.to_owned());
        let (state, last_row) = self.touch(&track);
        let row = *state.counter_row.get_or_insert_with(|| {
            *last_row += 1;
            out.row(*last_row, &track, 1);
            *last_row
        });
        out.counter(row, name, time, value);
    }

    fn touch(&mut self, track: &Track) -> (&mut State, &mut u64) {
        if self.known.len() >= MAX_TRACKS && !self.known.contains_key(track) {
            self.forget_older_half();
        }
        let state = self.known.entry(track.clone()).or_insert_with(|| State {
            rows: Rows::new(REMEMBERED_SLICES),
            counter_row: None,
            last_use: 0,
        });
        self.uses += 1;
        state.last_use = self.uses;
        (state, &mut self.last_row)
    }

    fn forget_older_half(&mut self) {
        let mut uses: Vec<_> = self.known.values().map(|state| state.last_use).collect();
        let median = *uses.select_nth_unstable(MAX_TRACKS / 2).1;
        self.known.retain(|_, state| state.last_use >= median);
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;

    use super::*;

    #[derive(Default)]
    struct RowNames(Vec<String>);

    impl Encoder for RowNames {
        fn row(&mut self, _: u64, track: &Track, number: u64) {
            self.0.push(track.row_name(number));
        }
        fn begin(&mut self, _: u64, _: &Range<u64>, _: &Slice<'_>) {}
        fn end(&mut self, _: u64, _: u64) {}
        fn counter(&mut self, _: u64, _: &str, _: u64, _: f64) {}
    }

    #[test]
    fn ever_new_tracks_are_forgotten_and_one_in_use_is_kept() {
        let (mut tracks, mut names) = (Tracks::default(), RowNames::default());
        for time in 0..3 * MAX_TRACKS as u64 {
            tracks.counter(&mut names, "steady", time, 0.0);
            tracks.counter(&mut names, &time.to_string(), time, 0.0);
            assert!(tracks.known.len() <= MAX_TRACKS);
        }
        assert_eq!(names.0.len(), 3 * MAX_TRACKS + 1);
    }
}
