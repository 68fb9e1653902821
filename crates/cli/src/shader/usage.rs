//! Which rows of a report run each shader, and how much of their time is its own.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use ash_profiler::{Report, SectionReport};
use ash_profiler_core::model::Shader;
use ash_profiler_core::report::KernelReport;

use crate::tree::{nodes, path_text};

pub struct Usage<'a> {
    pub shader: &'a Shader,
    /// The one with the most time is first.
    pub rows: Vec<Row<'a>>,
    /// What `run --count` has found, for each name that its rows have.
    pub counts: Vec<&'a KernelReport>,
}

pub struct Row<'a> {
    pub path: String,
    pub section: &'a SectionReport,
    /// The row runs other shaders of the same stage too, so its time is only a bound.
    pub is_shared: bool,
}

impl Row<'_> {
    pub fn time(&self) -> Option<Duration> {
        self.section.gpu.map(|gpu| gpu.total)
    }

    pub fn calls(&self) -> Option<u64> {
        self.section.all_calls().map(|calls| calls as u64)
    }
}

/// Modules with the same code may have different debug names.
pub fn without_name(shader: &Shader) -> Shader {
    let mut shader = shader.clone();
    shader.name = None;
    shader
}

impl<'a> Usage<'a> {
    /// The one with the most time is first. Those that were only `compiled` have no rows.
    pub fn all(report: &'a Report, compiled: impl Iterator<Item = &'a Shader>) -> Vec<Self> {
        let mut all = BTreeMap::<Shader, Self>::new();
        for node in [&report.sections, &report.single_shots]
            .into_iter()
            .flat_map(|roots| nodes(roots))
        {
            let shaders = shaders_of(node.section);
            if shaders.is_empty() {
                continue;
            }
            let mut keys = Vec::from_iter(shaders.iter().map(|it| (without_name(it), &**it)));
            keys.dedup_by(|one, other| one.0 == other.0);
            let mut stages = BTreeMap::<_, usize>::new();
            keys.iter()
                .for_each(|(_, it)| *stages.entry(&it.stage).or_default() += 1);
            let mut below = Vec::new();
            timed_below(node.section, &mut below);
            below.sort_unstable();
            for (key, shader) in keys
                .into_iter()
                .filter(|(_, it)| below.binary_search(it).is_err())
            {
                let usage = all.entry(key).or_insert(Self::unused(shader));
                usage.rows.push(Row {
                    path: path_text(&node.path),
                    section: node.section,
                    is_shared: stages[&shader.stage] > 1,
                });
            }
        }
        for shader in compiled {
            all.entry(without_name(shader))
                .or_insert(Self::unused(shader));
        }
        let mut all = Vec::from_iter(all.into_values());
        for usage in &mut all {
            // A draw without a time, as on a tile-based GPU, has its pass to stand for it.
            if usage.rows.iter().any(|row| row.time().is_some()) {
                usage.rows.retain(|row| row.time().is_some());
            }
            usage.rows.sort_by_key(|row| Reverse(row.time()));
            let own = (
                &usage.shader.hash,
                &usage.shader.entry_point,
                &usage.shader.constants,
            );
            let is_own = |it: &&KernelReport| (&it.hash, &it.entry_point, &it.constants) == own;
            usage.counts.extend(report.shaders.iter().filter(is_own));
        }
        // What is known comes before what is only a bound.
        all.sort_by_cached_key(|it| Reverse((it.own_time(), it.most_time())));
        all
    }

    fn unused(shader: &'a Shader) -> Self {
        Self {
            shader,
            rows: Vec::new(),
            counts: Vec::new(),
        }
    }

    /// That of the rows in which it is the only shader of its stage.
    pub fn own_time(&self) -> Option<Duration> {
        sum(self.rows.iter().filter(|row| !row.is_shared))
    }

    pub fn most_time(&self) -> Option<Duration> {
        sum(self.rows.iter())
    }

    pub fn has_run(&self) -> bool {
        !self.rows.is_empty()
    }

    pub fn is_shared(&self) -> bool {
        self.rows.iter().any(|row| row.is_shared)
    }
}

fn sum<'a>(rows: impl Iterator<Item = &'a Row<'a>>) -> Option<Duration> {
    rows.filter_map(Row::time).reduce(Duration::saturating_add)
}

fn shaders_of(section: &SectionReport) -> &[std::sync::Arc<Shader>] {
    section.subject.as_ref().map_or(&[], |it| &it.shaders)
}

/// With `--draws`, a pass's draws say more than the pass does.
fn timed_below<'a>(section: &'a SectionReport, all: &mut Vec<&'a Shader>) {
    for child in &section.children {
        all.extend(
            shaders_of(child)
                .iter()
                .filter(|_| child.gpu.is_some())
                .map(|it| &**it),
        );
        timed_below(child, all);
    }
}

/// Keeps those that have this very hash or name or, if none has, those with it in one of their names.
pub fn keep_named(shaders: &mut Vec<Usage<'_>>, name: &str) {
    let wanted = name.strip_prefix('#').unwrap_or(name).to_lowercase();
    let fits = |usage: &Usage<'_>, fits: &dyn Fn(&str) -> bool| {
        let Shader {
            hash,
            entry_point,
            name,
            ..
        } = usage.shader;
        let rows = usage
            .rows
            .iter()
            .flat_map(|row| [&row.section.name, &row.path]);
        let mut names = [hash, entry_point].into_iter().chain(name).chain(rows);
        names.any(|it| fits(&it.to_lowercase()))
    };
    let is_exact = |usage: &Usage<'_>| fits(usage, &|it| it == wanted);
    match shaders.iter().any(is_exact) {
        true => shaders.retain(is_exact),
        false => shaders.retain(|usage| fits(usage, &|it| it.contains(&wanted))),
    }
}
