//! From the layer's entries to events. It checks all that later stages trust.

use std::sync::Arc;

use foldhash::HashMap;
use prost::Message;

use super::entries::{self, Activity, What};
use super::event::{Batch, Event, Submit, Wait};
use super::script::{Name, Scope, Script, Step, unpack_color};
use super::subjects::{Steps, Subjects};
use super::writer::{
    MAX_KEPT_WEIGHT, MAX_SUBMIT_STEPS, MAX_SUBMIT_WEIGHT, weight_of_detail, weight_of_name,
    weight_of_script,
};
use crate::model::{LossCause, ThreadInfo};

/// Times stay far from the end of their type, so that sums of a few can't overflow.
const LATEST_TIME: u64 = 1 << 58;
const MAX_QUEUES: usize = 4096;
const MAX_HEAPS: usize = 16;
const MAX_RESOURCE_BYTES: usize = 64 << 10;
const MAX_NAME_BYTES: usize = u16::MAX as usize;
/// With this many, the names of threads are forgotten.
const MAX_THREADS: usize = 65_536;

/// What is wrong with a file.
type Checked<T> = Result<T, &'static str>;
/// Gives the row of a label, if that is not its name.
type Rename = Box<dyn Fn(&Name) -> Option<Arc<Name>> + Send + Sync>;

#[derive(Default)]
pub struct Decoder {
    time: u64,
    time_unit: u32,
    tick: u64,
    submits: u64,
    queues: usize,
    names: Vec<Arc<Name>>,
    /// Each with its steps as they are stored, for those that repeat it.
    scripts: Vec<(Arc<Script>, Steps)>,
    subjects: Subjects,
    /// The memory of the things in `subjects`.
    things_weight: usize,
    weight: usize,
    threads: HashMap<u32, Arc<str>>,
    rename_label: Option<Rename>,
}

impl Decoder {
    /// For a second reading, which knows each thread's name from its first event on.
    pub fn after(
        first: &Self,
        rename: impl Fn(&Name) -> Option<Arc<Name>> + Send + Sync + 'static,
    ) -> Self {
        Self {
            threads: first.threads.clone(),
            rename_label: Some(Box::new(rename)),
            ..Self::default()
        }
    }

    /// From now on it gives labels the names that `later` would.
    pub fn rename_as(&mut self, later: Self) {
        self.rename_label = later.rename_label;
    }

    /// Lets go of the names and scripts that have been declared.
    pub fn forget(&mut self) {
        (self.names, self.scripts, self.weight) = Default::default();
        (self.subjects, self.things_weight) = Default::default();
    }

    /// The event and its time, unless the activity only declares something.
    pub fn decode(&mut self, activity: Activity) -> Checked<Option<(u64, Event)>> {
        let delay = activity.delay.saturating_mul(self.time_unit.max(1).into());
        let time = self.time.checked_add_signed(delay);
        self.time = checked_time(time.unwrap_or(u64::MAX))?;
        let event = activity.what.map(|what| self.event(what)).transpose()?;
        Ok(event.flatten().map(|event| (self.time, event)))
    }

    fn event(&mut self, what: What) -> Checked<Option<Event>> {
        Ok(Some(match what {
            What::Name(text) => return self.declare_name(&text).map(|()| None),
            What::Script(script) => return self.declare_script(&script).map(|()| None),
            What::Detail(detail) => {
                self.add_weight(weight_of_detail(&detail))?;
                self.subjects.details.push(detail.into());
                return Ok(None);
            }
            What::Thread(thread) => return self.declare_thread(thread).map(|()| None),
            What::Forget(()) => {
                self.forget();
                return Ok(None);
            }
            What::Queue(queue) if self.queues < MAX_QUEUES && queue.name.len() <= 1024 => {
                self.queues += 1;
                Event::Queue(queue)
            }
            What::Queue(_) => return Err("it has too many queues, or one with too long a name"),
            What::Submit(submit) => Event::Submit(self.submit(submit)?),
            What::Results(results) => self.results(results)?,
            What::Wait(wait) => Event::Wait(Wait {
                thread: self.thread(wait.thread),
                name: self.name(wait.name, None)?,
                length: self.length(wait.length)?,
                saw_work_end: wait.saw_work_end,
                gpu_had_work: wait.gpu_had_work,
                gpu_was_done: wait.gpu_was_done,
                is_on_helper: wait.is_on_helper,
                is_for_display: wait.is_for_display,
            }),
            What::LabelBegin(label) => Event::LabelBegin {
                queue: self.queue(label.queue)?,
                name: self.name(label.name, Some(Scope::QueueLabel))?,
                color: label.color.map(unpack_color),
            },
            What::LabelEnd(queue) => Event::LabelEnd {
                queue: self.queue(queue)?,
            },
            What::ThreadTimes(times) => {
                let checked = |work: entries::Work| {
                    checked_time(work.age.max(work.length).max(work.cpu))?;
                    Ok((self.thread(work.thread), work))
                };
                Event::ThreadTimes(times.all().map(checked).collect::<Checked<_>>()?)
            }
            What::Device(device) if device.heaps.len() > MAX_HEAPS => {
                return Err("it has too many heaps");
            }
            What::Device(device) => {
                self.time_unit = device.time_unit;
                Event::Device(device)
            }
            What::Memory(memory) if memory.heap as usize >= MAX_HEAPS => {
                return Err("it has too many heaps");
            }
            What::Memory(memory) => Event::Memory(memory),
            What::Resources(resources) if resources.encoded_len() > MAX_RESOURCE_BYTES => {
                return Err("its list of resources is too long");
            }
            What::Resources(resources) => Event::Resources(resources.list),
            What::Code(code) => Event::Shader(Box::new(code.into())),
            What::Compiled(compiled) => Event::Shader(Box::new(compiled.into())),
            What::Kernel(kernel) if kernel.is_sound() => Event::Kernel(kernel.into()),
            What::Kernel(_) => {
                return Err("a kernel names a block, a loop or a file that it lacks");
            }
            What::TwinMade(length) => Event::TwinMade(checked_time(length)?),
            What::Note(text) if text.len() <= MAX_NAME_BYTES => Event::Note(text),
            What::Note(_) => return Err("a note is over 65,535 bytes"),
            What::Period(period) => Event::Period(period),
            What::Acquire(()) => Event::Acquire,
            What::Present(present) => Event::Present(present.swapchains),
            What::Marker(()) => Event::Marker,
            What::Swapchain(swapchain) => Event::Swapchain(swapchain),
            What::SwapchainDestroyed(id) => Event::SwapchainDestroyed(id),
            What::Parked(length) => Event::Parked(checked_time(length)?),
            What::LeftOut(()) => Event::LeftOut,
            What::Enough(()) => Event::Enough,
            What::Paused(is_paused) => Event::Paused(is_paused),
            What::Baseline(()) => Event::Baseline,
            What::TimestampCost(ticks) => Event::TimestampCost(ticks),
        }))
    }

    fn submit(&mut self, submit: entries::Submit) -> Checked<Submit> {
        let script = |&number: &u32| {
            let script = self.scripts.get(number as usize).map(|it| it.0.clone());
            script.ok_or("a script is not declared")
        };
        let batch = |batch: &entries::Batch| {
            Ok(Batch {
                scripts: batch.scripts.iter().map(script).collect::<Checked<_>>()?,
                waits_for_semaphore: batch.waits_for_semaphore,
            })
        };
        let submit = Submit {
            number: self.submits,
            queue: self.queue(submit.queue)?,
            thread: self.thread(submit.thread),
            length: self.length(submit.length)?,
            batches: submit.batches.iter().map(batch).collect::<Checked<_>>()?,
        };
        if submit.scripts().map(|it| 1 + it.steps.len()).sum::<usize>() > MAX_SUBMIT_STEPS {
            return Err("a submit has too many steps");
        }
        self.submits += 1;
        Ok(submit)
    }

    fn results(&mut self, results: entries::Results) -> Checked<Event> {
        let submit = self
            .submits
            .checked_sub(results.later_submits.saturating_add(1));
        let ticks = results.ticks.into_iter().map(|step| {
            self.tick = self.tick.wrapping_add_signed(step);
            self.tick
        });
        Ok(Event::Results {
            submit: submit.ok_or("results have no submit")?,
            words: match results.lost {
                Some(cause) => Err(LossCause::named_or_unknown(&cause)),
                None => Ok([ticks.collect(), results.counts]),
            },
        })
    }

    fn declare_name(&mut self, text: &str) -> Checked<()> {
        if text.len() > MAX_NAME_BYTES {
            return Err("a name is over 65,535 bytes");
        }
        self.add_weight(weight_of_name(text))?;
        self.names.push(Name::new(text));
        Ok(())
    }

    fn declare_script(&mut self, script: &entries::Script) -> Checked<()> {
        let stored = match script.like {
            Some(like) => {
                let like = self.scripts.get(like as usize);
                let mut steps = like.ok_or("a script is not declared")?.1.clone();
                let counts = steps.iter_mut().filter_map(|step| match step {
                    Step::Fact(_, count) => Some(count),
                    _ => None,
                });
                for (count, &change) in counts.zip(&script.changes) {
                    *count = count.wrapping_add_signed(change);
                }
                steps
            }
            None => {
                let (pairs, _) = script.steps.as_chunks();
                let step = |&pair: &[u64; 2]| {
                    Step::decode(pair, |it, scope| self.name(it, scope)).transpose()
                };
                pairs.iter().filter_map(step).collect::<Checked<_>>()?
            }
        };
        self.add_weight(weight_of_script(stored.len()))?;
        let (steps, things) = self.subjects.gather(&stored, |weight| {
            self.things_weight += weight;
            let fits = self.things_weight <= 4 * MAX_SUBMIT_WEIGHT;
            fits.then_some(())
                .ok_or("it has too many different passes and commands")
        })?;
        self.scripts
            .push((Arc::new(Script::new(steps, things)), stored));
        Ok(())
    }

    fn declare_thread(&mut self, thread: entries::Thread) -> Checked<()> {
        if thread.name.len() > 1024 {
            return Err("a thread's name is over 1,024 bytes");
        }
        if self.threads.len() == MAX_THREADS {
            self.threads.clear();
        }
        self.threads.insert(thread.id, thread.name.into());
        Ok(())
    }

    fn add_weight(&mut self, weight: usize) -> Checked<()> {
        self.weight += weight;
        (self.weight <= MAX_KEPT_WEIGHT + MAX_SUBMIT_WEIGHT)
            .then_some(())
            .ok_or("it has too many names and scripts")
    }

    fn name(&self, number: u32, scope: Option<Scope>) -> Checked<Arc<Name>> {
        let name = self
            .names
            .get(number as usize)
            .ok_or("a name is not declared")?;
        let is_label = matches!(scope, Some(Scope::Label | Scope::QueueLabel));
        let rename = self.rename_label.as_ref().filter(|_| is_label);
        Ok(rename
            .and_then(|rename| rename(name))
            .unwrap_or_else(|| name.clone()))
    }

    fn queue(&self, number: u32) -> Checked<usize> {
        let known = Some(number as usize).filter(|&number| number < self.queues);
        known.ok_or("a queue is not declared")
    }

    fn length(&self, units: u64) -> Checked<u64> {
        checked_time(units.saturating_mul(self.time_unit.max(1).into()))
    }

    fn thread(&self, id: u32) -> ThreadInfo {
        let name = self.threads.get(&id).cloned();
        ThreadInfo { id, name }
    }
}

fn checked_time(time: u64) -> Checked<u64> {
    (time < LATEST_TIME)
        .then_some(time)
        .ok_or("a time is out of range")
}
