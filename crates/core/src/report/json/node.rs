//! One section in the JSON format.

use serde::Serialize;

use super::StatsJson;
use crate::model::{LossCause, nanos};
use crate::report::{QueueReport, SectionKind, SectionReport};

#[derive(Serialize)]
pub(super) struct NodeJson<'a> {
    name: &'a str,
    color: [u8; 3],
    queue: Option<&'a str>,
    kind: &'static str,
    calls: f64,
    frequency: f64,
    share: Option<f64>,
    age_ns: u64,
    cpu: Option<StatsJson>,
    gpu: Option<StatsJson>,
    gpu_self_ns: Option<u64>,
    bytes_per_second: Option<f64>,
    items_per_second: Option<f64>,
    statistics: Option<StatisticsJson>,
    facts: &'a std::collections::BTreeMap<String, f64>,
    lost: Option<&'static str>,
    children: Vec<NodeJson<'a>>,
}

impl<'a> NodeJson<'a> {
    pub(super) fn new(section: &'a SectionReport, queues: &'a [QueueReport]) -> Self {
        let queue = section.queue.and_then(|index| queues.get(index));
        let children = section.children.iter();
        Self {
            name: &section.name,
            color: section.color,
            queue: queue.map(|queue| &*queue.name),
            kind: kind_name(section.kind),
            calls: section.calls,
            frequency: section.frequency,
            share: section.share,
            age_ns: nanos(section.age),
            cpu: section.cpu.map(Into::into),
            gpu: section.gpu.map(Into::into),
            gpu_self_ns: section.gpu_self.map(nanos),
            bytes_per_second: section.bytes_per_second,
            items_per_second: section.items_per_second,
            statistics: section.statistics.map(|counts| StatisticsJson {
                vertex_invocations: counts.vertex_invocations,
                fragment_invocations: counts.fragment_invocations,
                compute_invocations: counts.compute_invocations,
            }),
            facts: &section.facts,
            lost: section.lost.map(LossCause::name),
            children: children.map(|child| Self::new(child, queues)).collect(),
        }
    }
}

pub(super) fn kind_name(kind: SectionKind) -> &'static str {
    match kind {
        SectionKind::Gpu => "gpu",
        SectionKind::Cpu => "cpu",
        SectionKind::Wait => "wait",
    }
}

#[derive(Serialize)]
struct StatisticsJson {
    vertex_invocations: Option<f64>,
    fragment_invocations: Option<f64>,
    compute_invocations: Option<f64>,
}
