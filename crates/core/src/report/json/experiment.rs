//! One experiment in the JSON format.

use serde::Serialize;

use super::{StatsJson, mirrored};
use crate::report::{ExperimentReport, Ratio, VariantReport};

#[derive(Serialize)]
pub(super) struct ExperimentJson<'a> {
    name: &'a str,
    margin: f64,
    decided: bool,
    variants: Vec<VariantJson<'a>>,
}

impl<'a> From<&'a ExperimentReport> for ExperimentJson<'a> {
    fn from(experiment: &'a ExperimentReport) -> Self {
        Self {
            name: &experiment.name,
            margin: experiment.margin,
            decided: experiment.decided,
            variants: mirrored(&experiment.variants),
        }
    }
}

#[derive(Serialize)]
struct VariantJson<'a> {
    name: &'a str,
    gpu: Option<StatsJson>,
    ratio: Option<RatioJson>,
    verdict: &'static str,
    may_be_best: bool,
}

impl<'a> From<&'a VariantReport> for VariantJson<'a> {
    fn from(variant: &'a VariantReport) -> Self {
        let ratio = |Ratio { value, low, high }| RatioJson { value, low, high };
        Self {
            name: &variant.name,
            gpu: variant.gpu.map(Into::into),
            ratio: variant.ratio.map(ratio),
            verdict: variant.verdict.name(),
            may_be_best: variant.may_be_best,
        }
    }
}

#[derive(Serialize)]
struct RatioJson {
    value: f64,
    low: f64,
    high: f64,
}
