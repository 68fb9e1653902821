//! The comparison as JSON. `docs/compare.md` lists its keys.

use serde::Serialize;

use crate::compare::basis::Basis;
use crate::compare::comparison::Comparison;
use crate::compare::gate::{Gate, gate};
use crate::compare::row::Row;
use crate::compare::runs::{Measured, Place};
use crate::compare::sweep::Sweep;

#[derive(Serialize)]
pub struct Json<'a> {
    names: &'a [String],
    rounds: usize,
    #[serde(flatten)]
    results: Results<'a>,
    warnings: &'a [String],
}

#[derive(Serialize)]
#[serde(untagged)]
enum Results<'a> {
    Two(Box<JsonComparison<'a>>),
    Sweep {
        best: Option<&'a str>,
        ranking: Vec<JsonRank<'a>>,
        comparisons: Vec<JsonComparison<'a>>,
    },
}

#[derive(Serialize)]
struct JsonRank<'a> {
    name: &'a str,
    gpu_ns: Option<u64>,
    ratio: Option<Ratio>,
    verdict: String,
}

#[derive(Serialize)]
struct JsonComparison<'a> {
    total_gpu: JsonRow<'a>,
    total_time: JsonRow<'a>,
    frame: JsonRow<'a>,
    frame_gpu: JsonRow<'a>,
    sections_are: &'static str,
    sections: Vec<JsonRow<'a>>,
    single_shots: Vec<JsonRow<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    remark: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gate: Option<JsonGate>,
}

#[derive(Serialize)]
struct JsonGate {
    result: &'static str,
    could_have_missed: Option<f64>,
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
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    match_is_guess: bool,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    changes: &'a [String],
    #[serde(skip_serializing_if = "Option::is_none")]
    usual_ratio: Option<f64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    in_few_frames: bool,
}

#[derive(Serialize)]
struct Ratio {
    value: f64,
    low: Option<f64>,
    high: Option<f64>,
}

pub fn json<'a>(sweep: &'a Sweep, measured: &'a Measured) -> Json<'a> {
    let names = &measured.titles;
    let ranking = sweep.ranking.iter().map(|rank| {
        let JsonRow {
            new_ns,
            ratio,
            verdict,
            ..
        } = row(&rank.row, Vec::new());
        JsonRank {
            name: &names[rank.side],
            gpu_ns: new_ns,
            ratio,
            verdict,
        }
    });
    let results = match &sweep.comparisons[..] {
        [only] => Results::Two(Box::new(comparison(only))),
        all => Results::Sweep {
            best: match sweep.contenders()[..] {
                [best] => Some(&names[best]),
                _ => None,
            },
            ranking: ranking.collect(),
            comparisons: all.iter().map(comparison).collect(),
        },
    };
    Json {
        names,
        rounds: measured
            .sides
            .iter()
            .map(|it| it.count())
            .min()
            .unwrap_or(0),
        results,
        warnings: &measured.warnings,
    }
}

fn comparison(comparison: &Comparison) -> JsonComparison<'_> {
    let gate = gate(comparison).map(|gate| match gate {
        Gate::Failed(_) => ("failed", None),
        Gate::Passed { .. } => ("passed", None),
        Gate::Open(_, ratio) => ("inconclusive", ratio),
    });
    JsonComparison {
        total_gpu: row(&comparison.total_gpu, Vec::new()),
        total_time: row(&comparison.total_time, Vec::new()),
        frame: row(&comparison.frame, Vec::new()),
        frame_gpu: row(&comparison.frame_on_gpu, Vec::new()),
        sections_are: if comparison.basis == Basis::Totals {
            "totals"
        } else {
            "per_frame"
        },
        sections: rows(&comparison.sections),
        single_shots: rows(&comparison.single_shots),
        remark: comparison.remark.as_deref(),
        gate: gate.map(|(result, could_have_missed)| JsonGate {
            result,
            could_have_missed,
        }),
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
        match_is_guess: row.is_guess,
        changes: &row.changes,
        usual_ratio: row.usual_ratio,
        in_few_frames: row.is_in_few_frames,
    }
}
