//! What only an opened row shows, and what the timeline holds a single call against.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use ash_profiler_core::framing::{KernelShapes, Shape};
use ash_profiler_core::model::{Calls, Shader, Subject, sides_text};
use ash_profiler_core::report::units::ShortBytes;
use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::fitting::{bytes_of, short};

const MOST_SHADERS: usize = 600;
const SHADER_BYTES: usize = 500;
const SHADERS_OF_ROW: usize = 16;
const SHAPES_SHOWN: usize = 12;
const SHAPES_COUNTED: usize = 1024;

#[derive(Default, Serialize)]
pub struct RowDetails {
    #[serde(skip_serializing_if = "ShaderList::is_empty")]
    pub shaders: ShaderList,
    /// The one with the most time is first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shapes: Vec<ShapeTime>,
    /// The median of single calls on the CPU and on the GPU, if a frame may have several.
    #[serde(skip_serializing_if = "Option::is_none")]
    call_medians: Option<[Option<u64>; 2]>,
}

#[derive(Default, Serialize)]
pub struct ShaderList {
    /// Indices into the page's list.
    shown: Vec<usize>,
    left_out: usize,
}

impl ShaderList {
    pub fn new(shaders: &[Arc<Shader>], all: &mut IndexSet<Arc<Shader>>) -> Self {
        let place = |shader: &Arc<Shader>| match all.len() < MOST_SHADERS {
            true => Some(all.insert_full(shader.clone()).0),
            false => all.get_index_of(shader),
        };
        let shown = Vec::from_iter(shaders.iter().take(SHADERS_OF_ROW).filter_map(place));
        Self {
            left_out: shaders.len() - shown.len(),
            shown,
        }
    }

    fn is_empty(&self) -> bool {
        self.shown.is_empty()
    }
}

#[derive(Serialize)]
pub struct ShaderText {
    hash: String,
    facts: Vec<(&'static str, String)>,
}

impl ShaderText {
    pub fn new(shader: &Shader) -> Self {
        let constants = Vec::from_iter(shader.constants.iter().map(ToString::to_string));
        let facts = [
            ("stage", Some(shader.stage.clone())),
            ("name", shader.name.clone()),
            (
                "entry point",
                Some(shader.entry_point.clone()).filter(|it| it != "main"),
            ),
            ("local size", shader.local_size.map(|it| sides_text(&it))),
            (
                "shared memory",
                (shader.shared_bytes.filter(|&it| it > 0)).map(|it| ShortBytes(it).to_string()),
            ),
            ("constants", Some(constants.join(" "))),
        ];
        let known = (facts.into_iter())
            .filter_map(|(name, value)| Some((name, short(&value.filter(|it| !it.is_empty())?))));
        let mut facts = Vec::from_iter(known);
        while bytes_of(&facts) > SHADER_BYTES {
            facts.pop();
        }
        Self {
            hash: shader.hash.clone(),
            facts,
        }
    }
}

#[derive(Clone, Default, Serialize)]
pub struct ShapeTime {
    name: String,
    calls: u64,
    total: u64,
}

impl ShapeTime {
    fn add(&mut self, other: &Self) {
        self.calls += other.calls;
        self.total = self.total.saturating_add(other.total);
    }
}

/// The single calls of one row.
#[derive(Default)]
pub struct CallTally {
    /// On the CPU and on the GPU, how many took each time, to three digits.
    times: [BTreeMap<u64, u64>; 2],
    kernel: KernelShapes,
    /// Each with one of its calls. Two may turn out to be one, as more values of a constant come.
    shapes: HashMap<Shape, (Option<Arc<Subject>>, ShapeTime)>,
}

impl CallTally {
    pub fn add_times(&mut self, calls: &Calls, index: usize) {
        let call = &calls.list[index];
        for (times, time) in self.times.iter_mut().zip([call.cpu, call.gpu]) {
            if let Some(time) = time.get() {
                let step = 10_u64.pow(time.max(1).ilog10().saturating_sub(2));
                *times
                    .entry(time.saturating_add(step / 2) / step * step)
                    .or_default() += 1;
            }
        }
    }

    pub fn add_shape(&mut self, subject: &Arc<Subject>, total: u64) {
        self.kernel.add(subject);
        let shape = self.kernel.shape_of(subject);
        let has_room = self.shapes.len() < SHAPES_COUNTED || self.shapes.contains_key(&shape);
        let entry = self.shapes.entry(if has_room {
            shape
        } else {
            (Some([0; 3]), Vec::new())
        });
        let (_, sum) =
            entry.or_insert_with(|| (has_room.then(|| subject.clone()), ShapeTime::default()));
        sum.add(&ShapeTime {
            calls: 1,
            total,
            ..ShapeTime::default()
        });
    }

    pub fn write(self, out: &mut RowDetails) {
        out.call_medians = Some(self.times.each_ref().map(median)).filter(|it| *it != [None; 2]);
        let mut named = IndexMap::<String, ShapeTime>::new();
        for (subject, time) in self.shapes.values() {
            let words = subject
                .as_ref()
                .map(|it| self.kernel.words_for(it).join(" "));
            named
                .entry(words.unwrap_or(OTHERS.into()))
                .or_default()
                .add(time);
        }
        // The row's own line tells of a single shape.
        if named.len() < 2 {
            return;
        }
        let mut others = named.swap_remove(OTHERS).unwrap_or_default();
        named.sort_by_cached_key(|name, time| (Reverse(time.total), name.clone()));
        (named.drain(SHAPES_SHOWN.min(named.len())..)).for_each(|(_, time)| others.add(&time));
        named.extend((others.calls > 0).then(|| (OTHERS.into(), others)));
        let shapes = named.into_iter().map(|(name, time)| ShapeTime {
            name: short(&name),
            ..time
        });
        out.shapes = shapes.collect();
    }
}

const OTHERS: &str = "other shapes";

fn median(times: &BTreeMap<u64, u64>) -> Option<u64> {
    let mut to_go = times.values().sum::<u64>().div_ceil(2);
    let middle = times.iter().find(|&(_, &count)| {
        to_go = to_go.saturating_sub(count);
        to_go == 0
    });
    middle.map(|(&time, _)| time)
}
