//! Shaders as JSON.

use ash_profiler::Report;
use ash_profiler_core::model::{Executable, nanos};
use serde_json::{Map, Value, json};

use super::kept::Kept;
use super::usage::{Row, Usage};

pub fn of(shaders: &[Usage<'_>], kept: &Kept) -> Value {
    let counts = |usage: &Usage<'_>| {
        // The report's JSON has the keys of these.
        let mut report = Report::default();
        report.shaders.extend(usage.counts.iter().copied().cloned());
        json!(report)["shaders"].take()
    };
    let row = |row: &Row<'_>| json!({ "path": row.path, "calls": row.calls(), "gpu_ns": row.time().map(nanos), "shared": row.is_shared });
    let executable = |it: &Executable| {
        // The driver's values are numbers and truths, which JSON writes as Rust does.
        let value = |text: &str| text.parse().unwrap_or_else(|_| Value::from(text));
        let statistics = it
            .statistics
            .iter()
            .map(|(name, text)| (name.clone(), value(text)));
        json!({ "name": it.name, "statistics": Map::from_iter(statistics) })
    };
    let shader = |usage: &Usage<'_>| {
        let shader = usage.shader;
        let constants = shader
            .constants
            .iter()
            .map(|it| json!({ "id": it.id, "name": it.name, "value": it.value }));
        json!({
            "hash": shader.hash, "stage": shader.stage, "entry_point": shader.entry_point, "name": shader.name,
            "local_size": shader.local_size, "shared_bytes": shader.shared_bytes,
            "constants": Vec::from_iter(constants),
            "gpu_ns": usage.own_time().map(nanos), "gpu_at_most_ns": usage.most_time().map(nanos),
            "rows": Vec::from_iter(usage.rows.iter().map(row)),
            "counts": counts(usage),
            "executables": Vec::from_iter(kept.executables(shader).iter().map(executable)),
        })
    };
    json!({ "shaders": Vec::from_iter(shaders.iter().map(shader)) })
}
