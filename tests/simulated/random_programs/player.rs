//! Plays a program on the profiler, and notes in a plain list what each section really took.

use std::ops::Range;
use std::thread;
use std::time::Duration;

use ash::vk;
use ash_profiler::{Prerecorded, Profiler, SectionId, SectionOptions};
use testkit::simulated::{COMPUTE, GRAPHICS};

use super::plan::{BufferPlan, Fault, FramePlan, Kind, PRERECORDED_BUFFERS, QUEUES, Step};
use crate::common::{Control, Open, before_submit};
use crate::rig::{Rig, us};

/// No real GPU starts in the very nanosecond in which its work was recorded.
const SUBMIT_TIME: Duration = us(1);

/// Seconds away from zero, which a spoiled sample could otherwise be mistaken for.
const RESTART_TICK: u64 = 1 << 33;

/// One call of a section, as the reference model has it.
#[derive(Clone, Debug)]
pub struct Call {
    /// `None` in a single-shot.
    pub frame: Option<u64>,
    pub path: String,
    pub cpu: Option<Range<Duration>>,
    pub gpu: Option<Duration>,
    /// Its timestamps were never written or were spoiled or, in a trace, it has no time.
    pub missing: bool,
}

/// Where a step is recorded.
#[derive(Clone)]
struct Place {
    queue: usize,
    cmd: vk::CommandBuffer,
    parent: Option<SectionId>,
    /// What a call here has in common with its parent.
    call: Call,
    measured: bool,
    in_render_pass: bool,
    /// What the two timestamps of the section that begins here read as, if they are spoiled.
    samples: [Option<u64>; 2],
}

pub struct Player<'a> {
    rig: &'a Rig,
    handles: [Profiler; QUEUES],
    /// Buffers in recording order, each with the frame after which it is submitted.
    waiting: Vec<(u64, vk::CommandBuffer)>,
    frame: u64,
    pub enabled: bool,
    /// The sections spoiled so far, if the driver is one that does so.
    pub spoiled: Option<u64>,
    pub calls: Vec<Call>,
}

#[derive(Default)]
pub struct Reusable([Option<(vk::CommandBuffer, Prerecorded, Duration)>; PRERECORDED_BUFFERS]);

impl<'a> Player<'a> {
    pub fn new(rig: &'a Rig) -> Self {
        let compute = rig.add_queue("compute", COMPUTE).unwrap();
        Self {
            rig,
            handles: [rig.profiler.clone(), compute],
            waiting: Vec::new(),
            frame: 0,
            enabled: true,
            spoiled: None,
            calls: Vec::new(),
        }
    }

    pub fn play(&mut self, plan: &FramePlan, reusable: &mut Reusable) {
        let rig = self.rig;
        self.set_fault(plan.fault);
        match plan.fault {
            Some(Fault::Restart) if self.spoiled.is_some() => rig.gpu.set_counter(RESTART_TICK),
            Some(Fault::PowerDown) => rig.gpu.power_down(us(30_000)),
            _ => {}
        }
        // A single-shot comes between frames, where the switch acts at once.
        if let Some(buffer) = &plan.single_shot {
            self.single_shot(buffer);
        }
        let measured = self.enabled;
        for (queue, buffers) in plan.buffers.iter().enumerate() {
            let mut first_delay = Some(0);
            for (index, buffer) in buffers.iter().enumerate() {
                // Without host reset, the first buffer goes first or takes the rest with it.
                let delay = first_delay.zip(buffer.delay).map(|(a, b)| a.max(b));
                let place = self.place(queue, Some(self.frame), delay, measured);
                if index == 0 {
                    self.handles[queue].start_frame(place.cmd);
                    if !rig.config.host_query_reset {
                        first_delay = delay;
                    }
                }
                self.steps(&buffer.steps, &place);
                self.schedule(place.cmd, delay);
            }
        }
        if let Some((index, record_anew)) = plan.prerecorded {
            // A buffer that got no queries stays untimed, which is counted once and not each submit.
            self.set_fault(plan.fault.filter(|&fault| fault == Fault::Reads));
            self.prerecorded(&mut reusable.0[index], record_anew, measured);
        }
        self.handles[self.frame as usize % QUEUES].end_frame();
        let due = self
            .waiting
            .extract_if(.., |&mut (due, _)| due == self.frame);
        rig.gpu.sleep(SUBMIT_TIME);
        due.for_each(|(_, cmd)| rig.gpu.submit(cmd));
        for (queue, lag) in plan.lag.iter().enumerate() {
            rig.gpu.run_queue(queue as u32, lag.unwrap_or(usize::MAX));
        }
        if plan.flush {
            rig.flush();
        }
        self.frame += 1;
    }

    fn set_fault(&self, fault: Option<Fault>) {
        self.rig.gpu.script(|script| {
            script.pool_creation_fails = fault == Some(Fault::PoolCreation);
            script.event_creation_fails = fault == Some(Fault::EventCreation);
            script.reads_fail = fault == Some(Fault::Reads);
            script.availability_delay = 2 * u32::from(fault == Some(Fault::LateAvailability));
        });
    }

    fn place(&self, queue: usize, frame: Option<u64>, delay: Option<u64>, measured: bool) -> Place {
        Place {
            queue,
            cmd: self.rig.gpu.begin_on(queue as u32),
            parent: None,
            call: Call {
                frame,
                path: String::new(),
                cpu: None,
                gpu: None,
                missing: delay.is_none(),
            },
            measured,
            in_render_pass: false,
            samples: [None; 2],
        }
    }

    fn schedule(&mut self, cmd: vk::CommandBuffer, delay: Option<u64>) {
        match delay {
            Some(delay) => self.waiting.push((self.frame + delay, cmd)),
            None => self.rig.gpu.discard(cmd),
        }
    }

    fn single_shot(&mut self, buffer: &BufferPlan) {
        let place = self.place(0, None, buffer.delay, self.enabled);
        let open = |options: SectionOptions<'_>| options.open_single_shot(place.cmd, "shot");
        self.section(&place, "shot", true, &buffer.steps, open);
        self.schedule(place.cmd, buffer.delay);
    }

    fn prerecorded(
        &mut self,
        slot: &mut Option<(vk::CommandBuffer, Prerecorded, Duration)>,
        record_anew: bool,
        measured: bool,
    ) {
        let rig = self.rig;
        // Its previous submit must have completed.
        rig.gpu.run_queue(GRAPHICS, 0);
        if let Some((cmd, ..)) = slot.take_if(|_| record_anew) {
            rig.gpu.discard(cmd);
        }
        let (cmd, token, time) = slot.get_or_insert_with(|| {
            let (cmd, time) = (rig.gpu.begin_reusable(GRAPHICS), us(self.frame));
            let (_root, token) = rig.open_prerecorded(cmd, "static");
            rig.pass(cmd, "draw", time);
            (cmd, token, time)
        });
        before_submit(token);
        rig.gpu.sleep(SUBMIT_TIME);
        rig.gpu.submit(*cmd);
        let calls = ["static", "static/draw"].map(|path| Call {
            frame: Some(self.frame),
            path: path.to_owned(),
            cpu: None,
            gpu: Some(*time),
            missing: false,
        });
        self.calls.extend(calls.into_iter().filter(|_| measured));
    }

    /// Returns the GPU time of the steps.
    fn steps(&mut self, steps: &[Step], place: &Place) -> Duration {
        steps.iter().map(|step| self.step(step, place)).sum()
    }

    fn step(&mut self, step: &Step, place: &Place) -> Duration {
        let gpu = &self.rig.gpu;
        match *step {
            Step::Work(ticks) => {
                gpu.work_ticks(place.cmd, ticks as i64);
                return Duration::from_nanos(ticks);
            }
            Step::Sleep(nanos) => gpu.sleep(Duration::from_nanos(nanos)),
            Step::SetLabels(on) => self.rig.set_debug_labels(on),
            Step::SetEnabled(on) if place.call.frame.is_some() => {
                self.rig.set_enabled(on);
                self.enabled = on;
            }
            Step::SetEnabled(_) => {}
            Step::Section(kind, name, ref steps) => {
                return self.nested(kind, &name.to_string(), steps, place);
            }
        }
        Duration::ZERO
    }

    fn nested(&mut self, kind: Kind, name: &str, steps: &[Step], place: &Place) -> Duration {
        let gpu = &self.rig.gpu;
        match kind {
            Kind::Gpu => self.section(place, name, true, steps, |it| it.open(place.cmd, name)),
            Kind::Cpu => self.section(place, name, false, steps, |it| it.cpu_section(name)),
            Kind::Multiview(_) if place.in_render_pass => {
                self.nested(Kind::Gpu, name, steps, place)
            }
            Kind::Multiview(views) => {
                let place = Place {
                    in_render_pass: true,
                    ..place.clone()
                };
                let open = |it: SectionOptions<'_>| it.view_count(views).open(place.cmd, name);
                gpu.render_pass(place.cmd, views, || {
                    self.section(&place, name, true, steps, open)
                })
            }
            Kind::Spoiled(samples) => {
                let mut place = place.clone();
                if let Some(count) = &mut self.spoiled {
                    *count += 1;
                    place.samples = samples;
                }
                self.nested(Kind::Gpu, name, steps, &place)
            }
            Kind::Repeated(count) => (0..count)
                .map(|_| self.nested(Kind::Gpu, name, steps, place))
                .sum(),
            Kind::Worker => {
                let cmd = gpu.begin_secondary(place.cmd);
                let secondary = Place {
                    cmd,
                    ..place.clone()
                };
                let open = |options: SectionOptions<'_>| match place.parent {
                    Some(parent) => options.parent(parent).open(cmd, name),
                    None => options.open(cmd, name),
                };
                let record = || self.section(&secondary, name, true, steps, open);
                let time = thread::scope(|scope| scope.spawn(record).join().unwrap());
                gpu.execute(place.cmd, cmd);
                time
            }
        }
    }

    fn section(
        &mut self,
        place: &Place,
        name: &str,
        on_gpu: bool,
        steps: &[Step],
        open: impl FnOnce(SectionOptions<'_>) -> ash_profiler::Section,
    ) -> Duration {
        let gpu = &self.rig.gpu;
        // No two calls start at the same time, so the start tells them apart.
        gpu.sleep(Duration::from_nanos(1));
        let start = gpu.now();
        let ([begin, end], options) = (place.samples, self.handles[place.queue].options());
        let section = gpu.spoiling(place.cmd, begin, || open(options));
        let mut inside = place.clone();
        inside.samples = [None; 2];
        inside.parent = Some(section.id());
        inside.call.path = match place.parent {
            Some(_) => format!("{}/{name}", place.call.path),
            None => name.to_owned(),
        };
        let time = self.steps(steps, &inside);
        gpu.spoiling(place.cmd, end, || section.end());
        if place.measured {
            self.calls.push(Call {
                cpu: Some(start..gpu.now()),
                gpu: on_gpu.then_some(time),
                missing: inside.call.missing || begin.or(end).is_some(),
                ..inside.call
            });
        }
        time
    }
}
