//! From what the layer saw to entries, with each name and script declared once.

use std::io;

use foldhash::{HashMap, HashSet};
use prost::Message;

use super::details::{Detail, Kind};
use super::entries::{self, Activity, What};
use super::script::{Step, is_fact, pack_color};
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

/// A reader keeps its steps as they are stored, and as they are played.
pub(super) fn weight_of_script(steps: usize) -> usize {
    192 + 40 * steps
}

pub(super) fn weight_of_detail(detail: &Detail) -> usize {
    match detail.kind {
        Some(Kind::Shape(_)) => 128 + 8 * detail.encoded_len(),
        _ => 512 + 16 * detail.encoded_len(),
    }
}

#[derive(Default)]
pub struct Writer {
    /// What has not been taken yet.
    activities: Vec<Activity>,
    time: u64,
    time_unit: u32,
    tick: u64,
    submits: u64,
    names: HashMap<Box<str>, u32>,
    /// By the caller's key.
    details: HashMap<u64, u32>,
    /// By their steps without the facts' counts, and then by those counts.
    scripts: HashMap<Box<[u64]>, Likes>,
    script_count: u32,
    /// The hashes of the code that has been written.
    codes: HashSet<u64>,
    weight: usize,
    /// The script that is being made.
    steps: Vec<u64>,
    counts: Vec<u64>,
}

/// Scripts that differ only in their counts, as those of most frames do.
#[derive(Default)]
struct Likes {
    numbers: HashMap<Box<[u64]>, u32>,
    newest: Option<(u32, Vec<u64>)>,
}

impl Writer {
    /// A submit with more steps than this doesn't fit in a recording.
    pub const MAX_SUBMIT_STEPS: usize = MAX_SUBMIT_STEPS;

    pub fn take(&mut self) -> Vec<Activity> {
        std::mem::take(&mut self.activities)
    }

    /// It is the last step of writing anything, after which the numbers of names and scripts are void.
    pub fn push(&mut self, time: u64, mut what: What) {
        self.submits += u64::from(matches!(what, What::Submit(_)));
        let unit = self.time_unit.max(1);
        let delay = time.wrapping_sub(self.time) as i64 / i64::from(unit);
        self.time = self.time.wrapping_add_signed(delay * i64::from(unit));
        match &mut what {
            What::Device(device) => self.time_unit = device.time_unit,
            What::Submit(entries::Submit { length, .. })
            | What::Wait(entries::Wait { length, .. }) => {
                *length = length.div_ceil(unit.into());
            }
            _ => {}
        }
        let what = Some(what);
        self.activities.push(Activity { delay, what });
        if self.weight > MAX_KEPT_WEIGHT {
            (self.names, self.details, self.scripts) = Default::default();
            (self.script_count, self.weight) = (0, 0);
            self.codes.clear();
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

    /// Writes a module's code, unless the same has been written.
    pub fn code(&mut self, hash: u64, bytes: Vec<u8>) {
        if self.codes.insert(hash) {
            self.declare(What::Code(entries::Code { hash, bytes }));
        }
    }

    pub fn step(&mut self, step: &Step<u32>) {
        match *step {
            Step::Fact(fact, count) => {
                self.steps.extend(Step::Fact(fact, 0).encode());
                self.counts.push(count);
            }
            _ => self.steps.extend(step.encode()),
        }
    }

    /// Adds the step for a detail, which is made only if none with this `key` is known.
    pub fn detail(&mut self, key: u64, make: impl FnOnce() -> Kind) {
        let number = self.details.get(&key).copied().unwrap_or_else(|| {
            let (number, detail) = (self.details.len() as u32, Detail { kind: Some(make()) });
            self.details.insert(key, number);
            self.weight += weight_of_detail(&detail);
            self.declare(What::Detail(detail));
            number
        });
        self.step(&Step::Detail(number));
    }

    /// The number of the script with the steps given since the last one.
    ///
    /// # Errors
    /// If the names and scripts of this submit are more than a reader accepts.
    pub fn end_script(&mut self) -> io::Result<u32> {
        let likes = self.scripts.get(&*self.steps);
        let known = likes.and_then(|it| it.numbers.get(&*self.counts)).copied();
        let number = known.unwrap_or_else(|| self.declare_script());
        self.steps.clear();
        self.counts.clear();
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

    fn declare_script(&mut self) -> u32 {
        let number = self.script_count;
        self.script_count += 1;
        self.weight += weight_of_script(self.steps.len() / 2);
        let likes = self
            .scripts
            .entry(self.steps.as_slice().into())
            .or_default();
        likes.numbers.insert(self.counts.as_slice().into(), number);
        let mut script = entries::Script::default();
        if let Some((like, counts)) = likes.newest.replace((number, self.counts.clone())) {
            let changes = self.counts.iter().zip(counts);
            script.changes = changes
                .map(|(new, old)| new.wrapping_sub(old) as i64)
                .collect();
            script.like = Some(like);
        } else {
            script.steps.clone_from(&self.steps);
            let (steps, _) = script.steps.as_chunks_mut();
            let facts = steps.iter_mut().filter(|it| is_fact(it));
            facts
                .zip(&self.counts)
                .for_each(|(step, &count)| step[1] = count);
        }
        self.declare(What::Script(script));
        number
    }

    /// Adds an entry that has no time, and leaves the numbers of names and scripts as they are.
    pub fn declare(&mut self, what: What) {
        let what = Some(what);
        self.activities.push(Activity { delay: 0, what });
    }
}
