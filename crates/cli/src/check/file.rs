//! A TOML file of budgets.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fmt, fs};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use toml::Spanned;

use super::budget::{Budget, Rule};
use crate::tree::parse_path;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    frame: Rules,
    #[serde(default)]
    sections: BTreeMap<Spanned<String>, Rules>,
}

/// The frame's budgets, and then the sections' in the file's order.
pub fn read(path: &Path) -> Result<Vec<Budget>> {
    let budgets = || parse(&fs::read(path)?);
    budgets().with_context(|| format!("cannot read the budgets in {path:?}"))
}

fn parse(bytes: &[u8]) -> Result<Vec<Budget>> {
    let text = str::from_utf8(bytes).context("save the file as UTF-8, as TOML requires")?;
    let file: File = toml::from_str(text)?;
    let mut sections = Vec::from_iter(file.sections);
    sections.sort_by_key(|(path, _)| path.span().start);

    let mut budgets = file.frame.on(None);
    for (path, rules) in sections {
        budgets.extend(rules.on(Some(parse_path(path.get_ref()))));
    }
    ensure!(
        !budgets.is_empty(),
        "it has none; add a line such as: frame = \"p99 < 16.6ms\""
    );
    Ok(budgets)
}

/// One rule, or a list of them. They are parsed while the file is, so that errors name their line.
#[derive(Default)]
struct Rules(Vec<Rule>);

impl Rules {
    fn on(self, path: Option<Vec<String>>) -> Vec<Budget> {
        let budget = |rule| Budget {
            path: path.clone(),
            rule,
        };
        self.0.into_iter().map(budget).collect()
    }
}

impl<'de> Deserialize<'de> for Rules {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Rules {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a budget in quotes, such as \"p95 < 2ms\", or a list of them")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        Ok(Self(vec![text.parse().map_err(E::custom)?]))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        while let Some(Self(rules)) = list.next_element()? {
            self.0.extend(rules);
        }
        match self.0.len() {
            0 => Err(de::Error::invalid_length(0, &self)),
            _ => Ok(self),
        }
    }
}
