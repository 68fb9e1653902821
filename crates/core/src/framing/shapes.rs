//! Finding the shapes of each kernel: its group counts, and the push constants that take few values.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;

use crate::activity::Thing;
use crate::model::{FEW_VALUES, PushConstant, Subject, sides_text};

const MOST_KERNELS: usize = 4096;
/// A kernel's further shapes share a row.
const MOST_SHAPES: usize = 64;
/// A name has further push constants only if it needs them to differ.
const WORDS_IN_A_NAME: usize = 3;

/// By [`Thing::variant`].
#[derive(Clone, Default)]
pub(super) struct Shapes(HashMap<u64, KernelShapes>);

#[derive(Clone, Default)]
pub struct KernelShapes {
    /// The values of each word, while they are few.
    values: HashMap<u32, SmallVec<[u32; 4]>>,
    /// In the order in which they came.
    shapes: Vec<Shape>,
    has_more: bool,
    latest: Option<Arc<Subject>>,
}

pub type Shape = (Option<[u32; 3]>, Vec<PushConstant>);

impl Shapes {
    pub(super) fn add(&mut self, thing: &Thing) {
        let has_room = self.0.len() < MOST_KERNELS || self.0.contains_key(&thing.variant);
        if thing.subject.kernel().is_some() && has_room {
            self.0.entry(thing.variant).or_default().add(&thing.subject);
        }
    }

    pub(super) fn shape_of(&self, thing: &Thing) -> Shape {
        let subject = &thing.subject;
        match self.0.get(&thing.variant) {
            Some(kernel) => kernel.shape_of(subject),
            None => (subject.groups, subject.push_constants.clone()),
        }
    }

    /// What tells a dispatch from its kernel's other shapes, if there are any.
    pub(super) fn words_for(&self, thing: &Thing) -> Vec<String> {
        let kernel = self.0.get(&thing.variant);
        kernel.map_or(Vec::new(), |kernel| kernel.words_for(&thing.subject))
    }
}

impl KernelShapes {
    /// What tells a dispatch from the other shapes, if there are any.
    pub fn words_for(&self, subject: &Subject) -> Vec<String> {
        let shape = self.shape_of(subject);
        if !self.shapes.contains(&shape) {
            return vec!["other shapes".into()];
        } else if self.shapes.len() == 1 && !self.has_more {
            return Vec::new();
        }
        let groups = shape.0.map_or("indirect".into(), |it| sides_text(&it));
        let telling = self.telling_words();
        let constants = shape.1.iter().filter(|it| telling.contains(&it.word));
        let constants = constants.map(|&it| subject.push_constant_text(it));
        [groups].into_iter().chain(constants).collect()
    }

    pub fn add(&mut self, subject: &Arc<Subject>) {
        if (self.latest.as_ref()).is_some_and(|it| Arc::ptr_eq(it, subject)) {
            return;
        }
        self.latest = Some(subject.clone());
        for &PushConstant { word, value } in &subject.push_constants {
            let values = self.values.entry(word).or_default();
            if values.len() <= FEW_VALUES && !values.contains(&value) {
                values.push(value);
                if values.len() > FEW_VALUES {
                    self.forget(word);
                }
            }
        }
        let shape = self.shape_of(subject);
        match self.shapes.contains(&shape) {
            false if self.shapes.len() < MOST_SHAPES => self.shapes.push(shape),
            is_known => self.has_more |= !is_known,
        }
    }

    fn forget(&mut self, word: u32) {
        let mut seen = HashSet::default();
        self.shapes.retain_mut(|shape| {
            shape.1.retain(|it| it.word != word);
            seen.insert(shape.clone())
        });
    }

    pub fn shape_of(&self, subject: &Subject) -> Shape {
        let has_few = |word| {
            self.values
                .get(word)
                .is_some_and(|it| it.len() <= FEW_VALUES)
        };
        let constants = subject.push_constants.iter().filter(|it| has_few(&it.word));
        (subject.groups, constants.copied().collect())
    }

    /// The first few that differ and repeat no other, and any more that it takes to tell all shapes apart.
    fn telling_words(&self) -> Vec<u32> {
        let column = |word: u32| {
            let value = |shape: &Shape| Some(shape.1.iter().find(|it| it.word == word)?.value);
            Vec::from_iter(self.shapes.iter().map(value))
        };
        let names_with = |columns: &[Vec<Option<u32>>]| {
            let values = |at: usize| Vec::from_iter(columns.iter().map(|it| it[at]));
            let names = self
                .shapes
                .iter()
                .enumerate()
                .map(|(at, it)| (it.0, values(at)));
            HashSet::from_iter(names).len()
        };
        let (mut words, mut columns) = (Vec::from_iter(self.values.keys().copied()), Vec::new());
        words.sort_unstable();
        words.retain(|&word| {
            let column = column(word);
            if column.iter().all(|it| *it == column[0]) || columns.contains(&column) {
                return false;
            }
            let before = names_with(&columns);
            columns.push(column);
            let stays = columns.len() <= WORDS_IN_A_NAME || names_with(&columns) > before;
            columns.truncate(columns.len() - usize::from(!stays));
            stays
        });
        words
    }
}
