//! A command buffer's script and its results, in the form that a recording has.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash_profiler_core::activity::{self, Step, Writer};
use ash_profiler_core::model::LossCause;
use ash_profiler_core::model::facts::INVOCATIONS;

use super::shared::Shared;
use crate::capture::{Event, Name, Scope, Script};
use crate::queries::Kind;

/// Gives the writer the steps of a script and of its secondaries. Only now are objects' names read.
pub fn write_steps(script: &Script, writer: &mut Writer, shared: &Shared) {
    let mut text = String::new();
    let subjects = Vec::from_iter(script.subjects.iter().map(|subject| {
        text.clear();
        subject.write_name(&mut text);
        writer.name(shared.shortened(&text))
    }));
    let mut secondaries = script.secondaries.iter();
    for &event in &script.events {
        let step = match event {
            Event::Stamp => Step::Stamp,
            Event::Gap(cause) => Step::Gap(writer.name(cause.name())),
            Event::Begin {
                scope,
                name: Name::Subject(index),
                color,
            } => Step::Begin(
                stored(scope, activity::Scope::Shader),
                subjects[index as usize],
                color,
            ),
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
                    .for_each(|it| write_steps(it, writer, shared));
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
                shared.losses.count(LossCause::StatisticsForbidden);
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
            Event::Execute => {
                rest = secondaries
                    .next()
                    .map_or(rest, |it| sort_results(it, rest, out))
            }
            _ => {}
        }
    }
    rest
}
