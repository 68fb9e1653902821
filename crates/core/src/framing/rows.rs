//! Which row a pass or a command belongs to. A row holds one thing.

use std::sync::Arc;

use foldhash::HashMap;

use super::shapes::Shapes;
use super::variants::Variants;
use crate::activity::{Event, Name, Scope, Step, Submit, Thing};

/// Some programs never end their labels, and only the innermost counts.
const MOST_OPEN: usize = 256;
const MOST_NAMES: usize = 16_384;

/// What a first look at a run finds under each name. Things under different labels are apart already.
#[derive(Clone, Default)]
pub(super) struct RowSurvey {
    /// By a label's hash, and by its pattern, for those that turn out to differ only in a count.
    variants: [Variants; 2],
    pub shapes: Shapes,
    /// By queue, the labels that are open.
    labels: Vec<Vec<(Scope, [u64; 2])>>,
    /// How many frames have ended, roughly.
    period: u64,
    has_pictures: bool,
}

impl RowSurvey {
    pub(super) fn take_in(&mut self, event: &Event) {
        match event {
            Event::Queue(_) => self.labels.push(Vec::new()),
            Event::Submit(submit) => self.add_submit(submit),
            Event::LabelBegin { queue, name, .. } => self.begin(*queue, Scope::QueueLabel, name),
            Event::LabelEnd { queue } => self.end(*queue, Scope::QueueLabel),
            Event::LeftOut => self.labels.iter_mut().for_each(Vec::clear),
            Event::Present(_) | Event::Marker => {
                (self.period, self.has_pictures) = (self.period + 1, true);
            }
            Event::Wait(wait) => self.period += u64::from(wait.saw_work_end && !self.has_pictures),
            _ => {}
        }
    }

    fn add_submit(&mut self, submit: &Submit) {
        for (step, thing) in submit.scripts().flat_map(|it| it.steps_with_things()) {
            match (step, thing) {
                (Step::Begin(Scope::Label, name, _), _) => {
                    self.begin(submit.queue, Scope::Label, name);
                }
                (Step::End(Scope::Label), _) => self.end(submit.queue, Scope::Label),
                (Step::Begin(Scope::Pass | Scope::Shader, name, _), Some(thing)) => {
                    let label = self.labels[submit.queue].last().map(|it| it.1);
                    for (variants, key) in self.variants.iter_mut().zip(label.unwrap_or_default()) {
                        variants.add(key, name, thing, self.period);
                    }
                    self.shapes.add(thing);
                }
                _ => {}
            }
        }
    }

    fn begin(&mut self, queue: usize, scope: Scope, name: &Name) {
        let labels = &mut self.labels[queue];
        if labels.len() == MOST_OPEN {
            labels.drain(..MOST_OPEN / 2);
        }
        labels.push((scope, [name.hash, name.pattern]));
    }

    fn end(&mut self, queue: usize, scope: Scope) {
        let labels = &mut self.labels[queue];
        if let Some(place) = labels.iter().rposition(|it| it.0 == scope) {
            labels.remove(place);
        }
    }
}

/// Gives each thing the name of its row.
#[derive(Default)]
pub(super) struct Rows {
    survey: RowSurvey,
    by_shape: bool,
    /// By the hash of the label, and the address of the thing, which the entry keeps alive.
    names: HashMap<(u64, usize), (Arc<Thing>, Arc<Name>)>,
}

impl Rows {
    pub(super) fn new(survey: RowSurvey, by_shape: bool) -> Self {
        Self {
            survey,
            by_shape,
            names: HashMap::default(),
        }
    }

    /// `label` is the innermost one around it.
    pub(super) fn name(
        &mut self,
        label: Option<&Name>,
        name: &Arc<Name>,
        thing: &Arc<Thing>,
    ) -> Arc<Name> {
        if self.names.len() == MOST_NAMES {
            self.names.clear();
        }
        let keys = label.map_or([0; 2], |it| [it.hash, it.pattern]);
        let make = || {
            let mut groups = self.survey.variants.iter().zip(keys);
            let group = groups.find_map(|(variants, key)| variants.get(key, name));
            let mut words = group.map_or_else(Vec::new, |it| it.words_for(thing));
            if self.by_shape {
                words.extend(self.survey.shapes.words_for(thing));
            }
            let mut text = format!("{} {}", name.text, words.join(" "));
            while text.len() > u16::MAX.into() {
                text.pop();
            }
            match words.is_empty() {
                true => (thing.clone(), name.clone()),
                false => (thing.clone(), Name::new(&text)),
            }
        };
        let entry = self.names.entry((keys[0], Arc::as_ptr(thing).addr()));
        entry.or_insert_with(make).1.clone()
    }
}
