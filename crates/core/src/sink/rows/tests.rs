use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// A slice's parent, start and end.
type Planned = (Option<usize>, u64, u64);

/// Places each event in turn and reads the result as a viewer does: by time, then in the order
/// written, each end closing its row's innermost slice. Gives every slice's row and depth, and
/// fails unless every slice comes out once, with its true times.
fn view(mut rows: Rows, nests_anywhere: bool, events: &[&[Planned]]) -> Vec<(u64, usize)> {
    let (mut edges, mut last_id, mut first) = (Vec::new(), 0, 0);
    for event in events {
        let item = |(index, &(parent, start, end)): (usize, &Planned)| Item {
            index,
            parent,
            nests_anywhere,
            time: start..end,
        };
        let mut items: Vec<_> = event.iter().enumerate().map(item).collect();
        rows.place(&mut items, &mut last_id, |step| match step {
            Step::Open { row, number } => assert_eq!(row, number),
            Step::Begin { row, item } => {
                edges.push((item.time.start, row, Some(first + item.index)))
            }
            Step::End { row, time } => edges.push((time, row, None)),
        });
        first += event.len();
        assert!(rows.rows.len() <= MAX_ROWS);
        assert!(rows.rows.iter().all(|it| it.taken.len() <= rows.remembered));
    }

    edges.sort_by_key(|&(time, ..)| time);
    let planned = events.concat();
    let mut stacks = BTreeMap::<u64, Vec<usize>>::new();
    let mut places = vec![None; planned.len()];
    for (time, row, begun) in edges {
        let stack = stacks.entry(row).or_default();
        if let Some(slice) = begun {
            assert_eq!(time, planned[slice].1);
            assert_eq!(places[slice].replace((row, stack.len())), None);
            stack.push(slice);
        } else {
            assert_eq!(time, planned[stack.pop().unwrap()].2);
        }
    }
    assert!(stacks.values().all(Vec::is_empty));
    places.into_iter().map(Option::unwrap).collect()
}

fn places(events: &[&[Planned]]) -> Vec<(u64, usize)> {
    view(Rows::new(8), false, events)
}

#[test]
fn back_to_back_and_empty_slices_keep_their_tree_on_one_row() {
    let tree = [
        (None, 0, 10),
        (Some(0), 0, 0),
        (Some(0), 0, 10),
        (Some(0), 10, 10),
        (None, 10, 10),
        (Some(4), 10, 10),
        (None, 10, 20),
    ];
    let expected = [0, 1, 1, 1, 0, 1, 0].map(|depth| (1, depth));
    assert_eq!(places(&[&tree]), expected);
}

#[test]
fn a_child_that_outlasts_its_parent_takes_its_own_children_to_another_row() {
    let tree = [(None, 0, 10), (Some(0), 2, 11), (Some(1), 3, 4)];
    assert_eq!(places(&[&tree]), [(1, 0), (2, 0), (2, 1)]);
}

#[test]
fn a_slice_is_drawn_inside_a_stranger_only_if_it_may_be() {
    let siblings = [(None, 0, 10), (None, 2, 4)];
    assert_eq!(places(&[&siblings]), [(1, 0), (2, 0)]);
    assert_eq!(view(Rows::new(8), true, &[&siblings]), [(1, 0), (1, 1)]);
}

#[test]
fn a_late_slice_fills_a_remembered_gap_unless_it_touches_the_next() {
    let on_time = [(None, 10, 20), (None, 40, 50)];
    let events: [&[_]; 3] = [&on_time, &[(None, 20, 30)], &[(None, 30, 40)]];
    assert_eq!(places(&events)[2..], [(1, 0), (2, 0)]);
    assert_eq!(view(Rows::new(1), false, &events)[2..], [(2, 0), (2, 0)]);
}

#[test]
fn more_overlapping_slices_than_rows_all_keep_their_times() {
    let count = MAX_ROWS as u64 + 10;
    let staggered: Vec<_> = (0..count).map(|at| (None, at, at + count)).collect();
    assert_eq!(places(&[&staggered]).last(), Some(&(count, 0)));
}

#[test]
fn a_gpu_section_skips_ancestors_without_gpu_time() {
    let span = |parent, queue: Option<&'static str>| Span {
        parent,
        queue,
        gpu: queue.map(|_| Duration::ZERO..Duration::MAX),
        ..Span::default()
    };
    let spans = [
        span(None, Some("main")),
        span(Some(0), None),
        span(Some(1), Some("main")),
        span(None, Some("compute")),
    ];
    let queues = gpu_items(&spans);
    let summary = queues
        .iter()
        .flat_map(|(queue, items)| items.iter().map(|item| (*queue, item.index, item.parent)));
    let expected = [
        ("main", 0, None),
        ("main", 2, Some(0)),
        ("compute", 3, None),
    ];
    assert_eq!(summary.collect::<Vec<_>>(), expected);
    assert_eq!(queues[0].1[0].time, 0..1 << 62);
}

/// Times from a small range, so that ties and overlaps of every kind are common.
fn any_event() -> impl Strategy<Value = Vec<Planned>> {
    prop::collection::vec((0..8_usize, 0..24_u64, 0..6_u64), 1..8).prop_map(|slices| {
        let plan = |(index, (parent, start, length))| {
            ((parent < index).then_some(parent), start, start + length)
        };
        slices.into_iter().enumerate().map(plan).collect()
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_slices_in_any_order_are_seen_with_their_true_times(
        events in prop::collection::vec(any_event(), 1..6),
        remembered in 1..6_usize,
        nests_anywhere: bool,
    ) {
        let events: Vec<_> = events.iter().map(Vec::as_slice).collect();
        let places = view(Rows::new(remembered), nests_anywhere, &events);
        prop_assert_eq!(places.len(), events.concat().len());
    }
}
