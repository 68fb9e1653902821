//! Finding the different things that share a name, and a row's name for each.

use std::sync::Arc;

use foldhash::HashMap;

use crate::activity::{Name, Thing};
use crate::model::{Constant, Pass, PassContent, short_hash, stable_hash};

/// In all, and under one name. A thing beyond these is still told from those that are known.
const MOST_VARIANTS: usize = 16_384;
const MOST_OF_NAME: usize = 64;
/// With more differing constants than this, a name has their hash.
const MOST_CONSTANTS: usize = 4;

/// The things of each name, by a key for the label around them and the hash of that name.
#[derive(Clone, Default)]
pub(super) struct Variants {
    groups: HashMap<(u64, u64), Group>,
    count: usize,
}

#[derive(Clone, Default)]
pub(super) struct Group {
    variants: Vec<Variant>,
    period: u64,
}

#[derive(Clone)]
struct Variant {
    thing: Arc<Thing>,
    /// Its calls in the period before, and in this one.
    calls: [i64; 2],
    /// How often that number changed, and how often passes with many draws made up for it.
    changes: u64,
    trades: u64,
}

impl Variants {
    /// A `period` is about a frame.
    pub(super) fn add(&mut self, label: u64, name: &Name, thing: &Arc<Thing>, period: u64) {
        let (key, has_room) = ((label, name.hash), self.count < MOST_VARIANTS);
        let group = match has_room {
            true => Some(self.groups.entry(key).or_default()),
            false => self.groups.get_mut(&key),
        };
        let Some(group) = group else { return };
        if std::mem::replace(&mut group.period, period) != period {
            group.end_period();
        }
        let variants = &mut group.variants;
        if let Some(known) = variants
            .iter_mut()
            .find(|it| it.thing.variant == thing.variant)
        {
            known.calls[1] += 1;
        } else if variants.len() < MOST_OF_NAME && (has_room || variants.len() == 1) {
            self.count += 1;
            variants.push(Variant {
                thing: thing.clone(),
                calls: [0, 1],
                changes: 0,
                trades: 0,
            });
        }
    }

    pub(super) fn get(&self, label: u64, name: &Name) -> Option<&Group> {
        self.groups.get(&(label, name.hash))
    }
}

impl Variant {
    fn change(&self) -> i64 {
        self.calls[1] - self.calls[0]
    }

    /// A pass may have much to draw in one frame, and one quad or nothing in the next.
    fn is_a_state_of_another(&self) -> bool {
        self.trades >= 2 && 2 * self.trades > self.changes
    }
}

impl Group {
    fn end_period(&mut self) {
        let general = self.variants.iter().filter(|it| is_general(&it.thing));
        let made_up: i64 = general.map(Variant::change).sum();
        let all: i64 = self.variants.iter().map(Variant::change).sum();
        for variant in &mut self.variants {
            variant.changes += u64::from(variant.change() != 0);
            variant.trades += u64::from(all == 0 && variant.change() * made_up < 0);
            variant.calls = [variant.calls[1], 0];
        }
    }

    /// What tells the thing from the others. It is empty for the only one, and for a pass with many draws.
    pub(super) fn words_for(&self, thing: &Thing) -> Vec<String> {
        let mut others = Vec::from_iter(self.variants.iter().filter_map(|it| {
            (it.thing.variant != thing.variant && !it.is_a_state_of_another()).then_some(&*it.thing)
        }));
        let mut words = Vec::new();
        if let Some(pass) = &thing.subject.pass {
            type Number = fn(&Pass) -> Option<u32>;
            let numbers: [(Number, _); 2] =
                [(|it| it.samples, "samples"), (|it| it.layers, "layers")];
            for (number, noun) in numbers {
                let count = others.len();
                others.retain(|it| it.subject.pass.as_ref().map(number) == Some(number(pass)));
                let telling = number(pass).filter(|&it| it > 1 && others.len() < count);
                words.extend(telling.map(|it| format!("{it} {noun}")));
            }
            let own = self
                .variants
                .iter()
                .find(|it| it.thing.variant == thing.variant);
            if others.is_empty() || own.is_some_and(Variant::is_a_state_of_another) {
                return words;
            }
            match pass.bare_content() {
                Some(PassContent::Clear) => words.push("clear".into()),
                Some(_) => words.push("empty".into()),
                None => {}
            }
        }
        words.extend(words_for_code(thing, others));
        words
    }
}

/// A pass with many draws.
fn is_general(thing: &Thing) -> bool {
    let pass = thing.subject.pass.as_ref();
    thing.telling.is_empty() && pass.is_some_and(|it| it.bare_content().is_none())
}

fn words_for_code(thing: &Thing, mut others: Vec<&Thing>) -> Vec<String> {
    fn entry_points(thing: &Thing) -> Vec<&str> {
        thing.telling.iter().map(|it| &*it.entry_point).collect()
    }
    fn constants(thing: &Thing) -> Vec<&Constant> {
        thing.telling.iter().flat_map(|it| &it.constants).collect()
    }
    let mut words = Vec::new();
    let Some(hash) = &thing.subject.hash else {
        return words;
    };
    let count = others.len();
    others.retain(|it| it.subject.hash.as_ref() == Some(hash));
    // The name of a pass never has its code, so it comes before any constants.
    if others.len() < count || thing.subject.pass.is_some() {
        words.push(format!("#{hash}"));
    }
    let count = others.len();
    others.retain(|it| entry_points(it) == entry_points(thing));
    if others.len() < count {
        words.push(entry_points(thing).join("+"));
    }

    let (own, others) = (
        constants(thing),
        Vec::from_iter(others.into_iter().map(constants)),
    );
    let differs =
        |&(at, it): &(usize, &&Constant)| others.iter().any(|all| all.get(at) != Some(it));
    let differing = own.iter().enumerate().filter(differs);
    let differing = Vec::from_iter(differing.map(|(_, it)| it.to_string()));
    if differing.len() <= MOST_CONSTANTS {
        words.extend(differing);
    } else {
        let bytes = own.iter().flat_map(|it| it.value.bytes().chain([0]));
        words.push(format!("constants {}", short_hash(stable_hash(bytes))));
    }
    words
}
