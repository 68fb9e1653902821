//! How each kind of value in the schema is written.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::ser::SerializeStruct;
use serde::{Serialize, Serializer};

use crate::model::{LossCause, Shader, Subject, nanos};
use crate::report::{Loss, QueueReport, Report};

/// Rises only if a key changes its meaning. New keys leave it as it is.
pub(super) const FORMAT: u32 = 1;

pub(super) trait Write {
    fn write<S: Serializer>(&self, queues: &[QueueReport], out: S) -> Result<S::Ok, S::Error>;
}

pub(super) trait WriteKeys {
    const NAME: &str;
    const KEYS: usize;

    fn write_keys<S: SerializeStruct>(
        &self,
        queues: &[QueueReport],
        out: &mut S,
    ) -> Result<(), S::Error>;
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut object = out.serialize_struct(Self::NAME, 1 + Self::KEYS)?;
        object.serialize_field("format", &FORMAT)?;
        self.write_keys(&self.queues, &mut object)?;
        object.end()
    }
}

impl<T: WriteKeys> Write for T {
    fn write<S: Serializer>(&self, queues: &[QueueReport], out: S) -> Result<S::Ok, S::Error> {
        let mut object = out.serialize_struct(Self::NAME, Self::KEYS)?;
        self.write_keys(queues, &mut object)?;
        object.end()
    }
}

macro_rules! as_serde_does {
    ($($type:ty),*) => {$(
        impl Write for $type {
            fn write<S: Serializer>(&self, _: &[QueueReport], out: S) -> Result<S::Ok, S::Error> {
                self.serialize(out)
            }
        }
    )*};
}
as_serde_does!(bool, u64, usize, f64, String, [u8; 3], BTreeMap<String, f64>, BTreeMap<String, String>);
as_serde_does!(u32, [u32; 2], [u32; 3]);

impl Write for Arc<str> {
    fn write<S: Serializer>(&self, _: &[QueueReport], out: S) -> Result<S::Ok, S::Error> {
        out.serialize_str(self)
    }
}

impl Write for Arc<Shader> {
    fn write<S: Serializer>(&self, queues: &[QueueReport], out: S) -> Result<S::Ok, S::Error> {
        (**self).write(queues, out)
    }
}

impl Write for Box<Subject> {
    fn write<S: Serializer>(&self, queues: &[QueueReport], out: S) -> Result<S::Ok, S::Error> {
        (**self).write(queues, out)
    }
}

impl Write for Duration {
    fn write<S: Serializer>(&self, _: &[QueueReport], out: S) -> Result<S::Ok, S::Error> {
        out.serialize_u64(nanos(*self))
    }
}

impl<T: Write> Write for Option<T> {
    fn write<S: Serializer>(&self, queues: &[QueueReport], out: S) -> Result<S::Ok, S::Error> {
        self.as_ref()
            .map(|value| Plain(value, queues))
            .serialize(out)
    }
}

impl<T: Write> Write for Vec<T> {
    fn write<S: Serializer>(&self, queues: &[QueueReport], out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.iter().map(|item| Plain(item, queues)))
    }
}

struct Plain<'a, 'q, T>(&'a T, &'q [QueueReport]);

impl<T: Write> Serialize for Plain<'_, '_, T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.0.write(self.1, out)
    }
}

pub(super) fn plain<T: Write>(value: &T, queues: &[QueueReport]) -> impl Serialize {
    Plain(value, queues)
}

pub(super) use plain as tree;

pub(super) fn queue_name(index: &Option<usize>, queues: &[QueueReport]) -> impl Serialize {
    index
        .and_then(|index| queues.get(index))
        .map(|queue| &queue.name)
}

pub(super) fn cause_name(cause: &Option<LossCause>, _: &[QueueReport]) -> impl Serialize {
    cause.map(LossCause::name)
}

/// Every cause with its count, zeros included, so that a script can read any key.
pub(super) fn counts_by_cause(losses: &[Loss], _: &[QueueReport]) -> impl Serialize {
    struct Counts<'a>(&'a [Loss]);
    impl Serialize for Counts<'_> {
        fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
            out.collect_map(LossCause::ALL.iter().map(|&cause| {
                let loss = self.0.iter().find(|loss| loss.cause == cause);
                (cause.name(), loss.map_or(0, |loss| loss.count))
            }))
        }
    }
    Counts(losses)
}
