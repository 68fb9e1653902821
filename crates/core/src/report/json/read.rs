//! How each kind of value in the schema is read.
//!
//! A value is parsed only when it is asked for, so that a deep tree is not cut off by the parser's
//! limit of 128 levels. It is read in place, so that such a tree needs little stack.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::model::LossCause;
use crate::report::{Loss, QueueReport, SectionReport};

/// The deepest tree that a profiler can be set to record.
const MAX_DEPTH: usize = 1024;

#[derive(Default)]
pub(super) struct Context {
    pub queues: Vec<QueueReport>,
    pub warnings: Vec<String>,
    depth: usize,
}

pub(super) enum Fault {
    /// The key that it is under makes it a message.
    WrongKind,
    Message(String),
}

pub(super) type Outcome<T = ()> = Result<T, Fault>;

pub(super) trait Read {
    fn read(&mut self, json: &RawValue, context: &mut Context) -> Outcome;
}

pub(super) fn parse<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Outcome<T> {
    T::deserialize(json).map_err(|_| Fault::WrongKind)
}

fn is_null(json: &RawValue) -> bool {
    json.get() == "null"
}

#[derive(Deserialize)]
pub(super) struct Object<'a>(#[serde(borrow)] BTreeMap<String, &'a RawValue>);

impl Object<'_> {
    pub(super) fn has(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(|json| !is_null(json))
    }

    /// A key that is missing reads as `null`, as an older release may not have had it.
    pub(super) fn read(&self, key: &str, read: impl FnOnce(&RawValue) -> Outcome) -> Outcome {
        read(self.0.get(key).unwrap_or(&RawValue::NULL)).map_err(|fault| match fault {
            Fault::WrongKind => {
                Fault::Message(format!("its {key:?} is missing or of the wrong kind"))
            }
            message => message,
        })
    }
}

macro_rules! as_serde_does {
    ($($type:ty),*) => {$(
        impl Read for $type {
            fn read(&mut self, json: &RawValue, _: &mut Context) -> Outcome {
                parse(json).map(|value| *self = value)
            }
        }
    )*};
}
as_serde_does!(bool, u64, usize, f64, String, [u8; 3], BTreeMap<String, f64>, BTreeMap<String, String>);
as_serde_does!(u32, [u32; 2], [u32; 3]);

impl Read for Arc<str> {
    fn read(&mut self, json: &RawValue, _: &mut Context) -> Outcome {
        parse(json).map(|text: String| *self = text.into())
    }
}

impl<T: Read + Clone> Read for Arc<T> {
    fn read(&mut self, json: &RawValue, context: &mut Context) -> Outcome {
        Arc::make_mut(self).read(json, context)
    }
}

impl<T: Read> Read for Box<T> {
    fn read(&mut self, json: &RawValue, context: &mut Context) -> Outcome {
        (**self).read(json, context)
    }
}

impl Read for Duration {
    fn read(&mut self, json: &RawValue, _: &mut Context) -> Outcome {
        parse(json).map(|nanos| *self = Self::from_nanos(nanos))
    }
}

impl<T: Read + Default> Read for Option<T> {
    fn read(&mut self, json: &RawValue, context: &mut Context) -> Outcome {
        match is_null(json) {
            true => Ok(()),
            false => self.get_or_insert_default().read(json, context),
        }
    }
}

impl<T: Read + Default> Read for Vec<T> {
    fn read(&mut self, json: &RawValue, context: &mut Context) -> Outcome {
        let items: Vec<&RawValue> = parse(json)?;
        self.resize_with(items.len(), T::default);
        for (item, json) in self.iter_mut().zip(items) {
            item.read(json, context)?;
        }
        Ok(())
    }
}

pub(super) fn plain(value: &mut impl Read, json: &RawValue, context: &mut Context) -> Outcome {
    value.read(json, context)
}

pub(super) fn tree(
    children: &mut Vec<SectionReport>,
    json: &RawValue,
    context: &mut Context,
) -> Outcome {
    if context.depth == MAX_DEPTH {
        return Err(Fault::Message(format!(
            "its tree is over {MAX_DEPTH} levels deep"
        )));
    }
    context.depth += 1;
    children.read(json, context)?;
    context.depth -= 1;
    Ok(())
}

pub(super) fn queue_name(
    index: &mut Option<usize>,
    json: &RawValue,
    context: &mut Context,
) -> Outcome {
    let name: Option<String> = parse(json)?;
    *index = name.and_then(|name| context.queues.iter().position(|queue| queue.name == name));
    Ok(())
}

pub(super) fn cause_name(
    cause: &mut Option<LossCause>,
    json: &RawValue,
    _: &mut Context,
) -> Outcome {
    let name: Option<String> = parse(json)?;
    *cause = name.as_deref().map(LossCause::named_or_unknown);
    Ok(())
}

pub(super) fn counts_by_cause(
    losses: &mut Vec<Loss>,
    json: &RawValue,
    context: &mut Context,
) -> Outcome {
    for (name, count) in parse::<BTreeMap<String, u64>>(json)? {
        match LossCause::named(&name) {
            _ if count == 0 => {}
            Some(cause) => losses.push(Loss { cause, count }),
            None => context.warnings.push(format!(
                "the report has {count} losses of a kind that this version doesn't know: {name:?}"
            )),
        }
    }
    losses.sort_by_key(|loss| loss.cause as usize);
    Ok(())
}
