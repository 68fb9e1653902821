//! The comparison as JSON. `docs/compare.md` lists its keys.

use serde::Serialize;

use crate::compare::comparison::{Comparison, Row};
use crate::compare::runs::Place;

#[derive(Serialize)]
pub struct Json<'a> {
    names: &'a [String; 2],
    frame: JsonRow<'a>,
    frame_gpu: JsonRow<'a>,
    sections: Vec<JsonRow<'a>>,
    single_shots: Vec<JsonRow<'a>>,
    warnings: &'a [String],
}

#[derive(Serialize)]
struct JsonRow<'a> {
    path: Vec<&'a str>,
    old_ns: Option<u64>,
    new_ns: Option<u64>,
    ratio: Option<Ratio>,
    verdict: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    queue: Option<&'a str>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    cpu_only: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    old_name: Option<&'a str>,
}

#[derive(Serialize)]
struct Ratio {
    value: f64,
    low: Option<f64>,
    high: Option<f64>,
}

pub fn json(comparison: &Comparison) -> Json<'_> {
    Json {
        names: &comparison.titles,
        frame: row(&comparison.frame, Vec::new()),
        frame_gpu: row(&comparison.frame_on_gpu, Vec::new()),
        sections: rows(&comparison.sections),
        single_shots: rows(&comparison.single_shots),
        warnings: &comparison.warnings,
    }
}

fn rows(tree: &[Row]) -> Vec<JsonRow<'_>> {
    let mut path = Vec::new();
    Vec::from_iter(tree.iter().map(|one| {
        path.truncate(one.depth);
        path.push(one.identity.name.as_str());
        row(one, path.clone())
    }))
}

fn row<'a>(row: &'a Row, path: Vec<&'a str>) -> JsonRow<'a> {
    let [old_ns, new_ns] = row.times.map(|time| time.map(|nanos| nanos.round() as u64));
    let [low, high] = [0, 1].map(|end| row.interval.map(|interval| interval[end]));
    JsonRow {
        path,
        old_ns,
        new_ns,
        ratio: row.ratio.map(|value| Ratio { value, low, high }),
        verdict: row.outcome.to_string(),
        reason: row.reason.as_deref(),
        queue: match &row.identity.place {
            Place::Queue(name) => Some(name),
            _ => None,
        },
        cpu_only: row.identity.place == Place::Cpu,
        old_name: row.old_name.as_deref(),
    }
}
