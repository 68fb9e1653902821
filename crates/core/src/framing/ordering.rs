//! Holding events back until the submits before them have their results, and the frames before them
//! their threads' times. Events wait here since they take a tenth of the memory of their frames.

use std::collections::VecDeque;

use prost::Message;

use crate::activity::{Event, Submit};
use crate::model::{LossCause, Record};

/// A submit that stalls must not make all that follows pile up. This is in steps, or their like.
const MAX_WEIGHT: usize = 16 << 20;
const EVENT_WEIGHT: usize = 32;

pub(super) enum Item {
    /// One that the layer wrote as the library would.
    Record(Record),
    Event(u64, Event),
}

pub(super) struct Results {
    /// When the layer saw them.
    pub seen: u64,
    pub words: Result<[Vec<u64>; 2], LossCause>,
}

#[derive(Default)]
pub(super) struct Ordering {
    items: VecDeque<Item>,
    /// Threads' times and changes of memory. The layer writes them some time after their frames.
    samples: VecDeque<Item>,
    /// For each submit among the items.
    results: VecDeque<Option<Results>>,
    submits_taken: u64,
    weight: usize,
    pub latest_time: u64,
    pub is_over: bool,
}

impl Ordering {
    pub(super) fn add(&mut self, item: Item) {
        self.weight += weight(&item);
        if let Item::Event(time, _) = item {
            self.latest_time = self.latest_time.max(time);
        }
        match item {
            Item::Event(seen, Event::Results { submit, words }) => {
                self.weight -= EVENT_WEIGHT;
                let place = submit.checked_sub(self.submits_taken);
                if let Some(results) = place.and_then(|place| self.results.get_mut(place as usize))
                {
                    *results = Some(Results { seen, words });
                }
                return;
            }
            Item::Event(seen, Event::Submit(ref submit)) => {
                let words = Ok(Default::default());
                self.results
                    .push_back((submit.words() == [0; 2]).then_some(Results { seen, words }));
            }
            Item::Event(_, Event::ThreadTimes(_) | Event::Memory(_)) => {
                return self.samples.push_back(item);
            }
            _ => {}
        }
        self.items.push_back(item);
    }

    /// Whether it is no use to wait for more.
    pub(super) fn is_out_of_patience(&self) -> bool {
        self.is_over || self.weight > MAX_WEIGHT
    }

    /// The next sample, ahead of the other items.
    pub(super) fn take_sample(&mut self) -> Option<(Item, Option<Results>)> {
        let item = self.samples.pop_front()?;
        self.weight -= weight(&item);
        Some((item, None))
    }

    /// The next item, with its results if it is a submit.
    pub(super) fn take(&mut self) -> Option<(Item, Option<Results>)> {
        if self.items.is_empty() {
            return self.take_sample();
        }
        let mut results = None;
        if let Item::Event(_, Event::Submit(submit)) = self.items.front()? {
            let gives_up = self.is_over || self.weight > MAX_WEIGHT + steps(submit);
            if self.results.front()?.is_none() && !gives_up {
                return None;
            }
            self.submits_taken += 1;
            let mut found = self.results.pop_front()?.unwrap_or(Results {
                seen: self.latest_time,
                words: Err(LossCause::Unfinished),
            });
            if matches!(&found.words, Ok(words) if words.each_ref().map(Vec::len) != submit.words())
            {
                found.words = Err(LossCause::LayerFault);
            }
            results = Some(found);
        }
        let item = self.items.pop_front()?;
        self.weight -= weight(&item);
        Some((item, results))
    }
}

fn weight(item: &Item) -> usize {
    EVENT_WEIGHT
        + match item {
            Item::Event(_, Event::Submit(submit)) => steps(submit),
            Item::Event(_, Event::ThreadTimes(list)) => list.len(),
            Item::Event(_, Event::Present(swapchains)) => swapchains.len(),
            Item::Event(_, Event::Resources(list)) => {
                list.iter().map(|it| 8 + it.encoded_len() / 8).sum()
            }
            Item::Event(_, Event::Shader(data)) => data.bytes() / 32,
            Item::Event(_, Event::Kernel(kernel)) => kernel.weight() / 32,
            Item::Event(_, Event::Note(text)) => text.len() / 32,
            Item::Event(..) => 0,
            Item::Record(record) => record.bytes() / 8,
        }
}

fn steps(submit: &Submit) -> usize {
    submit.batches.len()
        + submit
            .scripts()
            .map(|script| 1 + script.steps.len())
            .sum::<usize>()
}
