//! A JSON object that is read key by key.

use std::collections::HashMap;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::value::RawValue;

/// An object whose values are parsed when they are asked for. That way a deep tree is not cut off
/// by the parser's limit of 128 levels.
#[derive(Default, Deserialize)]
pub struct Object<'a>(#[serde(borrow)] pub HashMap<String, &'a RawValue>);

impl<'a> Object<'a> {
    /// A key that is missing reads as `null`, as an older release may not have had it.
    pub fn get<T: Deserialize<'a>>(&self, key: &str) -> Result<T> {
        let value = self.0.get(key).copied().unwrap_or(RawValue::NULL);
        let parsed = T::deserialize(value).ok();
        parsed.with_context(|| format!("its {key:?} is missing or of the wrong kind"))
    }

    pub fn get_or_default<T: Deserialize<'a> + Default>(&self, key: &str) -> Result<T> {
        self.get(key).map(Option::unwrap_or_default)
    }

    pub fn list<T>(&self, key: &str, item: impl Fn(&Self) -> Result<T>) -> Result<Vec<T>> {
        let items: Option<Vec<Self>> = self.get(key)?;
        items.iter().flatten().map(item).collect()
    }

    pub fn time(&self, key: &str) -> Result<Duration> {
        self.get(key).map(Duration::from_nanos)
    }

    pub fn optional_time(&self, key: &str) -> Result<Option<Duration>> {
        Ok(self.get::<Option<u64>>(key)?.map(Duration::from_nanos))
    }
}
