//! Which of a kernel's calls are counted: the first of each shape, and then a fixed few.
//!
//! The later ones go by the program's turns, from one wait or present to the next. So all shapes are
//! counted in the same few frames, and the other frames keep their times.

use std::sync::Mutex;

use ash_profiler_core::activity::Writer;
use ash_profiler_core::activity::entries::What;
use ash_profiler_core::model::Shader;
use ash_profiler_core::model::kernel::Kernel;
use foldhash::HashMap;

use crate::process::lock;
use crate::shaders::{PushValues, detail_key};

/// They are primes, which a rhythm in the work is unlikely to keep step with.
const COUNTED_TURNS: [u64; 5] = [0, 7, 47, 307, 2003];
/// A shape with this many calls in a turn starts another, as some programs never wait.
const CALLS_IN_A_TURN: u64 = 256;
/// Further shapes get no counts.
const MOST_SHAPES: usize = 1024;

/// Pipelines with the same code and constants share it.
pub struct Schedule {
    pub key: u64,
    pub blocks: usize,
    /// Until it is recorded.
    kernel: Mutex<Option<Kernel>>,
    push_values: PushValues,
    shapes: Mutex<HashMap<u64, Shape>>,
}

struct Shape {
    /// The device's turn at its latest call, how many turns it had before that, and its calls in it.
    turn: u64,
    turns: u64,
    calls: u64,
}

pub fn is_due(turns: u64) -> bool {
    COUNTED_TURNS.contains(&turns)
}

impl Schedule {
    pub fn new(kernel: Kernel, shader: &Shader) -> Self {
        Self {
            key: kernel.key,
            blocks: kernel.blocks.len(),
            kernel: Mutex::new(Some(kernel)),
            push_values: PushValues::new(Some(shader)),
            shapes: Mutex::default(),
        }
    }

    /// Gives the key of the call's shape, if it is to be counted.
    pub fn take_call(
        &self,
        groups: Option<[u32; 3]>,
        (pushed, words): (u64, &[u32]),
        turn: u64,
    ) -> Option<u64> {
        let mut values = Vec::new();
        let kept = self.push_values.keep_few(pushed, words, &mut values);
        let (key, mut shapes) = (detail_key((groups, kept, values)), lock(&self.shapes));
        let Some(shape) = shapes.get_mut(&key) else {
            let (turns, calls) = (0, 1);
            (shapes.len() < MOST_SHAPES)
                .then(|| shapes.insert(key, Shape { turn, turns, calls }))?;
            return Some(key);
        };
        if shape.turn == turn && shape.calls < CALLS_IN_A_TURN {
            shape.calls += 1;
            return None;
        }
        (shape.turn, shape.turns, shape.calls) = (turn, shape.turns + 1, 1);
        is_due(shape.turns).then_some(key)
    }

    /// A call that was to be counted never was, so the shape's next one takes its place.
    pub fn start_again(&self, shape: u64) {
        lock(&self.shapes).remove(&shape);
    }

    pub fn write_kernel_once(&self, writer: &mut Writer) {
        if let Some(kernel) = lock(&self.kernel).take() {
            writer.declare(What::Kernel(kernel));
        }
    }
}
