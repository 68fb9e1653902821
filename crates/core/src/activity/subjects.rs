//! Gathering a script's details into what each of its passes and commands is.

use std::hash::BuildHasher;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use foldhash::quality::FixedState;
use smallvec::SmallVec;

use super::details::Known;
use super::script::{Name, Scope, Step, Thing};
use crate::model::facts::{CLEARS, DISPATCHES, DRAWS, GROUPS, KERNEL_INVOCATIONS, VERTICES};
use crate::model::{PassContent, Subject, product};

/// The facts that follow from a dispatch's shape, and those that a pass has even if they are 0.
static OF_DISPATCH: LazyLock<[Arc<Name>; 3]> =
    LazyLock::new(|| [DISPATCHES, GROUPS, KERNEL_INVOCATIONS].map(Name::new));
static OF_PASS: LazyLock<[Arc<Name>; 2]> = LazyLock::new(|| [DRAWS, VERTICES].map(Name::new));

/// The details that have been declared, and the things made of them so far.
#[derive(Default)]
pub(super) struct Subjects {
    pub details: Vec<Known>,
    things: HashMap<Parts, Arc<Thing>>,
}

/// All that a thing is made of: the hash of its name, and the numbers of its details.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Parts(u64, SmallVec<[u32; 4]>, PassContent);

/// A pass or a command whose end has not come.
struct Open {
    place: usize,
    name: Arc<Name>,
    details: SmallVec<[u32; 4]>,
    /// Its draws, vertices and clears. It is `None` once it has work of an unknown amount.
    counts: Option<[u64; 3]>,
}

pub(super) type Steps = Vec<Step<Arc<Name>>>;
type Things = Vec<Option<Arc<Thing>>>;

impl Subjects {
    /// Takes the details out of the steps, and puts in the facts that follow from them. Gives a thing
    /// for each begin that is not a label's. `weigh` is told of the memory of each new one.
    pub(super) fn gather(
        &mut self,
        steps: &[Step<Arc<Name>>],
        mut weigh: impl FnMut(usize) -> Result<(), &'static str>,
    ) -> Result<(Steps, Things), &'static str> {
        let (mut out, mut things) = (Steps::with_capacity(steps.len()), Things::new());
        // A command may lie in a pass.
        let mut open: [Option<Open>; 2] = [None, None];
        for step in steps {
            let level = |scope| usize::from(scope != Scope::Pass);
            match step {
                Step::Begin(Scope::Label, ..) | Step::End(Scope::Label) => {}
                Step::Begin(scope, name, _) => {
                    open[level(*scope)] = Some(Open {
                        place: things.len(),
                        name: name.clone(),
                        details: SmallVec::new(),
                        counts: Some([0; 3]),
                    });
                    things.push(None);
                }
                Step::End(scope) => {
                    if let Some(open) = open[level(*scope)].take() {
                        things[open.place] = Some(self.thing(&open, &mut weigh)?);
                    }
                }
                Step::Detail(number) => {
                    let detail = self.details.get(*number as usize);
                    let detail = detail.ok_or("a detail is not declared")?;
                    self.add_facts(detail, open[1].as_ref(), &mut out);
                    (open.iter_mut().flatten()).for_each(|it| it.details.push(*number));
                    continue;
                }
                Step::Fact(fact, count) => count_in(&mut open[0], fact, Some(*count)),
                Step::Uncounted(fact) => count_in(&mut open[0], fact, None),
                _ => {}
            }
            out.push(step.clone());
        }
        // A suspended pass goes on in another buffer.
        for mut open in open.into_iter().flatten() {
            open.counts = None;
            things[open.place] = Some(self.thing(&open, &mut weigh)?);
        }
        Ok((out, things))
    }

    fn add_facts(&self, detail: &Known, command: Option<&Open>, out: &mut Steps) {
        match detail {
            Known::Pass(_) => out.extend(OF_PASS.iter().map(|it| Step::Fact(it.clone(), 0))),
            Known::Shape(groups, _) => {
                let pipeline = command.and_then(|it| it.details.first());
                let size = match pipeline.map(|&it| &self.details[it as usize]) {
                    Some(Known::Pipeline(_, shaders)) => {
                        shaders.first().and_then(|it| it.group_size())
                    }
                    _ => None,
                };
                let groups = groups.and_then(product);
                let invocations = groups.zip(size).and_then(|(it, size)| it.checked_mul(size));
                let facts = OF_DISPATCH
                    .iter()
                    .cloned()
                    .zip([Some(1), groups, invocations]);
                out.extend(facts.map(|(fact, count)| match count {
                    Some(count) => Step::Fact(fact, count),
                    None => Step::Uncounted(fact),
                }));
            }
            _ => {}
        }
    }

    fn thing(
        &mut self,
        open: &Open,
        weigh: &mut impl FnMut(usize) -> Result<(), &'static str>,
    ) -> Result<Arc<Thing>, &'static str> {
        let content = match open.counts {
            Some([0, _, 0]) => PassContent::Empty,
            Some([0, _, _]) => PassContent::Clear,
            Some([1, 3, _]) => PassContent::Triangle,
            Some([1, 4 | 6, _]) => PassContent::Quad,
            _ => PassContent::Draws,
        };
        let mut parts = Parts(open.name.hash, open.details.clone(), content);
        parts.1.sort_unstable();
        parts.1.dedup();
        if let Some(thing) = self.things.get(&parts) {
            return Ok(thing.clone());
        }
        let details = parts.1.iter().map(|&it| &self.details[it as usize]);
        let thing = Arc::new(make_thing(&open.name, details, content));
        let Subject {
            pass,
            push_constants,
            shaders,
            ..
        } = &*thing.subject;
        let attachments = pass.as_ref().map_or(0, |it| it.attachments.len());
        weigh(
            384 + 256 * attachments + 8 * (push_constants.len() + shaders.len() + parts.1.len()),
        )?;
        self.things.insert(parts, thing.clone());
        Ok(thing)
    }
}

fn count_in(pass: &mut Option<Open>, fact: &Name, count: Option<u64>) {
    let place = [DRAWS, VERTICES, CLEARS]
        .iter()
        .position(|it| **it == *fact.text);
    if let Some((pass, place)) = pass.as_mut().zip(place) {
        pass.counts = pass.counts.zip(count).map(|(mut counts, count)| {
            counts[place] = counts[place].saturating_add(count);
            counts
        });
    }
}

fn make_thing<'a>(
    name: &Name,
    details: impl Iterator<Item = &'a Known>,
    content: PassContent,
) -> Thing {
    let mut subject = Subject {
        name: name.text.clone(),
        ..Subject::default()
    };
    for detail in details {
        match detail {
            Known::Pipeline(hash, shaders) => {
                subject.hash = Some(hash.clone());
                subject.shaders.extend(shaders.iter().cloned());
            }
            Known::Pass(pass) => subject.pass = Some(pass.clone()),
            Known::Shape(groups, constants) => {
                (subject.groups, subject.push_constants) = (*groups, constants.clone());
            }
            Known::Nothing => {}
        }
    }
    subject.shaders.sort_unstable();
    subject.shaders.dedup();
    let mut telling = subject.shaders.clone();
    if let Some(pass) = &mut subject.pass {
        let loads_clear = (pass.attachments.iter()).any(|it| it.load.as_deref() == Some("clear"));
        pass.content = match content {
            PassContent::Empty if loads_clear => PassContent::Clear,
            content => content,
        };
        let is_one_draw = matches!(content, PassContent::Triangle | PassContent::Quad);
        telling.retain(|it| is_one_draw && it.stage == "fragment");
        subject.hash = telling.first().map(|it| it.hash.clone());
    }
    let code = Vec::from_iter(
        telling
            .iter()
            .map(|it| (&it.hash, &it.entry_point, &it.constants)),
    );
    let form = (subject.pass.as_ref()).map(|it| (it.layers, it.samples, it.bare_content()));
    Thing {
        variant: FixedState::default().hash_one((code, form)),
        telling,
        subject: subject.into(),
    }
}
