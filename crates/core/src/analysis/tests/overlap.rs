//! Self times, spans and busy times against counting nanosecond by nanosecond.

use super::*;

/// Moves, stretches and loses a few calls of a tree that starts out well nested.
fn grow(list: &mut List, random: &mut fastrand::Rng, depth: u32, disorder: u32) {
    for _ in 0..random.u32(0..=depth) {
        let name = list.calls.list.len().to_string();
        list.on(u8::from(random.u32(..5) == 0));
        let call = list.nest(&name, random.u64(..9), |list| {
            grow(list, random, depth - 1, disorder)
        });
        match random.u32(..disorder) {
            0 => call.gpu_begin += random.i64(-20..20),
            1 => call.gpu = Time::of(random.u64(..40)),
            2 => call.gpu = Time::MISSING,
            3 => (call.queue, call.gpu) = (CPU_ONLY, Time::UNUSED),
            _ => {}
        }
    }
}

#[test]
fn overlapping_calls_give_what_brute_force_does() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut overlap = crate::analysis::overlap::Overlap::default();
    for round in 0..1_500 {
        let mut list = List::default();
        grow(&mut list, &mut random, 4, [8, 40, 400][round % 3]);
        overlap.measure(&mut list.calls);
        let calls = &list.calls.list;
        let range = |call: &Call| Some(call.gpu_begin..call.gpu_end()?);
        let parent = |call: &Call| {
            let above = |&index: &u32| Some(calls.get(index as usize)?.parent);
            let mut above = std::iter::successors(Some(call.parent), above);
            above.find(|&it| {
                calls
                    .get(it as usize)
                    .is_some_and(|it| it.queue == call.queue)
            })
        };
        for (index, call) in (0..).zip(calls).filter(|(_, call)| call.queue != CPU_ONLY) {
            let children: Option<Vec<_>> = calls
                .iter()
                .filter(|it| parent(it) == Some(index))
                .map(range)
                .collect();
            let expected = range(call).zip(children).map(|(own, children)| {
                own.filter(|at| !children.iter().any(|it| it.contains(at)))
                    .count() as u64
            });
            assert_eq!(
                overlap.calls[index as usize].self_time.get(),
                expected,
                "{round}"
            );
        }
        for times in &list.calls.queues {
            let on_queue = calls.iter().filter(|call| call.queue == times.queue);
            let complete = on_queue
                .clone()
                .all(|it| range(it).is_some() || parent(it).is_some());
            let ranges: Vec<_> = on_queue.filter_map(range).collect();
            let whole = ranges
                .iter()
                .cloned()
                .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
            let expected = whole.filter(|_| complete).map(|whole| {
                let busy = whole
                    .clone()
                    .filter(|at| ranges.iter().any(|it| it.contains(at)));
                (whole.count() as u64, busy.count() as u64)
            });
            assert_eq!(times.span.zip(times.busy), expected, "{round}");
        }
    }
}
