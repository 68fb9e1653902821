//! From what the layer saw to entries, with each name and script declared once.

use std::io;

use foldhash::HashMap;

use super::entries::{self, Activity, What};
use super::script::{Step, pack_color};
use crate::model::LossCause;

/// The names and scripts that are known between two submits may weigh this much.
pub(super) const MAX_KEPT_WEIGHT: usize = 16 << 20;
/// Those that one submit declares may weigh this much.
pub(super) const MAX_SUBMIT_WEIGHT: usize = 240 << 20;
pub(super) const MAX_SUBMIT_STEPS: usize = 4 << 20;

/// About the memory that a reader needs for it.
pub(super) fn weight_of_name(text: &str) -> usize {
    64 + text.len()
}

pub(super) fn weight_of_script(numbers: &[u64]) -> usize {
    192 + size_of_val(numbers)
}

#[derive(Default)]
pub struct Writer {
    /// What has not been taken yet.
    activities: Vec<Activity>,
    time: u64,
    tick: u64,
    submits: u64,
    names: HashMap<Box<str>, u32>,
    scripts: HashMap<Box<[u64]>, u32>,
    weight: usize,
    /// The script that is being made.
    steps: Vec<u64>,
}

impl Writer {
    /// A submit with more steps than this doesn't fit in a recording.
    pub const MAX_SUBMIT_STEPS: usize = MAX_SUBMIT_STEPS;

    pub fn take(&mut self) -> Vec<Activity> {
        std::mem::take(&mut self.activities)
    }

    /// It is the last step of writing anything, after which the numbers of names and scripts are void.
    pub fn push(&mut self, time: u64, what: What) {
        self.submits += u64::from(matches!(what, What::Submit(_)));
        let delay = time.wrapping_sub(std::mem::replace(&mut self.time, time)) as i64;
        let what = Some(what);
        self.activities.push(Activity { delay, what });
        if self.weight > MAX_KEPT_WEIGHT {
            (self.names, self.scripts, self.weight) = Default::default();
            self.declare(What::Forget(()));
        }
    }

    /// The number that the next submit gets.
    pub fn next_submit(&self) -> u64 {
        self.submits
    }

    pub fn name(&mut self, text: &str) -> u32 {
        if let Some(&number) = self.names.get(text) {
            return number;
        }
        let number = self.names.len() as u32;
        self.names.insert(text.into(), number);
        self.weight += weight_of_name(text);
        self.declare(What::Name(text.into()));
        number
    }

    pub fn step(&mut self, step: &Step<u32>) {
        self.steps.extend(step.encode());
    }

    /// The number of the script with the steps given since the last one.
    ///
    /// # Errors
    /// If the names and scripts of this submit are more than a reader accepts.
    pub fn end_script(&mut self) -> io::Result<u32> {
        let number = self.scripts.get(&*self.steps).copied().unwrap_or_else(|| {
            let (number, steps) = (self.scripts.len() as u32, self.steps.clone());
            self.scripts.insert(steps.as_slice().into(), number);
            self.weight += weight_of_script(&steps);
            self.declare(What::Script(entries::Script { steps }));
            number
        });
        self.steps.clear();
        let too_large = || io::Error::other("one submit has over 240 MiB of names and commands");
        (self.weight <= MAX_SUBMIT_WEIGHT)
            .then_some(number)
            .ok_or_else(too_large)
    }

    pub fn begin_label(&mut self, time: u64, queue: u32, name: &str, color: Option<[u8; 3]>) {
        let (name, color) = (self.name(name), color.map(pack_color));
        self.push(
            time,
            What::LabelBegin(entries::Label { queue, name, color }),
        );
    }

    /// `words` are the ticks and the counts of the submit with this number.
    pub fn results(&mut self, time: u64, submit: u64, words: Result<[Vec<u64>; 2], LossCause>) {
        let lost = words.as_ref().err().map(|cause| cause.name().to_owned());
        let [ticks, counts] = words.unwrap_or_default();
        let step = |tick: u64| tick.wrapping_sub(std::mem::replace(&mut self.tick, tick)) as i64;
        let results = entries::Results {
            later_submits: self.submits - 1 - submit,
            ticks: ticks.into_iter().map(step).collect(),
            counts,
            lost,
        };
        self.push(time, What::Results(results));
    }

    fn declare(&mut self, what: What) {
        let what = Some(what);
        self.activities.push(Activity { delay: 0, what });
    }
}
