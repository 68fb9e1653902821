//! A command buffer's script and its results, in the form that a recording has.

use std::slice::Iter;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash_profiler_core::activity::details::{Kind as Detail, Shape};
use ash_profiler_core::activity::{self, Step, Writer};
use ash_profiler_core::model::LossCause;
use ash_profiler_core::model::facts::INVOCATIONS;

use super::shared::Shared;
use crate::capture::{Event, Fact, Name, Scope, Script};
use crate::counting::SiteRun;
use crate::objects::{Pipeline, Subject};
use crate::queries::Kind;
use crate::shaders::detail_key;

/// Gives the writer the steps of a script and of its secondaries. Only now are objects' names read.
pub fn write_steps(
    script: &Script,
    sites: &mut Iter<'_, SiteRun>,
    writer: &mut Writer,
    shared: &Shared,
) {
    let mut text = String::new();
    let (mut subjects, mut facts) = (vec![None; script.subjects.len()], [None; Fact::ALL.len()]);
    let mut name_of = |fact: Fact, writer: &mut Writer| {
        *facts[fact as usize].get_or_insert_with(|| writer.name(fact.name()))
    };
    // The pipeline of the latest command, and the push constants with a bit for each that is set.
    let (mut pipeline, mut pushed, mut values) = (None, (0, &[][..]), Vec::new());
    let mut secondaries = script.secondaries.iter();
    for &event in &script.events {
        let step = match event {
            Event::Stamp => Step::Stamp,
            Event::Gap(cause) => Step::Gap(writer.name(cause.name())),
            Event::Begin {
                scope,
                name: Name::Subject(index),
                color,
            } => {
                let subject = &script.subjects[index as usize];
                let name = *subjects[index as usize].get_or_insert_with(|| {
                    text.clear();
                    subject.write_name(&mut text);
                    writer.name(shared.shortened(&text))
                });
                writer.step(&Step::Begin(
                    stored(scope, activity::Scope::Shader),
                    name,
                    color,
                ));
                write_detail(subject, writer);
                pipeline = subject.pipeline();
                continue;
            }
            Event::Uses(index) => {
                write_detail(&script.subjects[index as usize], writer);
                continue;
            }
            Event::Pushed {
                start,
                pushed: bits,
            } => {
                pushed = (bits, &script.pushed[start as usize..]);
                continue;
            }
            Event::Dispatch(groups) => {
                write_shape(pipeline, groups, pushed, &mut values, writer);
                continue;
            }
            Event::Site => {
                sites
                    .next()
                    .into_iter()
                    .for_each(|it| it.write_step(writer));
                continue;
            }
            Event::Fact(fact, count) => Step::Fact(name_of(fact, writer), count),
            Event::Unknown(fact) => Step::Uncounted(name_of(fact, writer)),
            Event::Begin {
                scope,
                name: Name::Text { start, len },
                color,
            } => {
                let text = String::from_utf8_lossy(&script.text[start as usize..][..len.into()]);
                Step::Begin(
                    stored(scope, activity::Scope::Transfer),
                    writer.name(&text),
                    color,
                )
            }
            Event::End(scope) => Step::End(stored(scope, activity::Scope::Shader)),
            Event::Execute => {
                writer.step(&Step::Enter);
                secondaries
                    .next()
                    .into_iter()
                    .for_each(|it| write_steps(it, sites, writer, shared));
                continue;
            }
            Event::Counted(kind) => {
                let is_counted = [
                    kind == Kind::Graphics,
                    kind == Kind::Graphics,
                    kind == Kind::Compute,
                ];
                for (fact, is_counted) in INVOCATIONS.into_iter().zip(is_counted) {
                    let fact = writer.name(fact);
                    writer.step(&if is_counted {
                        Step::Count(fact)
                    } else {
                        Step::Fact(fact, 0)
                    });
                }
                continue;
            }
            Event::Uncounted => {
                let is_forbidden = !script.is_skipped;
                (shared.losses).count_many(LossCause::StatisticsForbidden, is_forbidden.into());
                for fact in INVOCATIONS {
                    let fact = writer.name(fact);
                    writer.step(&Step::Uncounted(fact));
                }
                continue;
            }
        };
        writer.step(&step);
    }
}

fn write_detail(subject: &Subject, writer: &mut Writer) {
    if let Subject::Pass { target, .. } = subject {
        writer.detail(detail_key(("pass", target)), || target.detail());
    } else if let Some(pipeline) = subject.pipeline() {
        pipeline.codes().for_each(|code| code.write_if_kept(writer));
        writer.detail(pipeline.key, || pipeline.detail());
    }
}

/// `values` is only kept for its memory.
fn write_shape(
    pipeline: Option<&Pipeline>,
    groups: Option<[u32; 3]>,
    (bits, pushed): (u64, &[u32]),
    values: &mut Vec<u32>,
    writer: &mut Writer,
) {
    values.clear();
    let words = pipeline.map_or(0, |it| it.push_values.keep_few(bits, pushed, values));
    writer.detail(detail_key((groups, words, &values)), || {
        Detail::Shape(Shape {
            groups: groups.into_iter().flatten().collect(),
            words,
            values: values.clone(),
        })
    });
}

fn stored(scope: Scope, of_command: activity::Scope) -> activity::Scope {
    match scope {
        Scope::Label => activity::Scope::Label,
        Scope::Pass => activity::Scope::Pass,
        Scope::Command => of_command,
    }
}

/// Adds a script's results to the ticks and the counts, in the order of its steps. Gives the words
/// after its own.
pub fn sort_results<'a>(
    script: &Script,
    sites: &mut Iter<'_, SiteRun>,
    words: &'a [AtomicU64],
    out: &mut [Vec<u64>; 2],
) -> &'a [AtomicU64] {
    let mut rest = words;
    let mut by_kind = script.words.map(|count| {
        let own;
        (own, rest) = rest.split_at(count);
        own.iter().map(|word| word.load(Relaxed))
    });
    let mut secondaries = script.secondaries.iter();
    for event in &script.events {
        match *event {
            Event::Stamp => out[0].extend(by_kind[Kind::Timestamp as usize].next()),
            Event::Counted(kind) => {
                out[1].extend(by_kind[kind as usize].by_ref().take(kind.words()))
            }
            Event::Site => sites
                .next()
                .into_iter()
                .for_each(|it| it.add_counts(&mut out[1])),
            Event::Execute => {
                rest = secondaries
                    .next()
                    .map_or(rest, |it| sort_results(it, sites, rest, out))
            }
            _ => {}
        }
    }
    rest
}
