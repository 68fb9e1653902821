//! From a recording to a run.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use ash_profiler::{Report, SectionKind, SectionReport};
use ash_profiler_core::model::{
    CPU_ONLY, Call, CallKind, Calls, FrameRecord, Record, Shader, ShaderData,
};
use ash_profiler_core::recording::{self, RecordReader};

use super::runs::{FRAME, FRAME_ON_GPU, Identity, Place, Run, Runs, SINGLE_SHOTS};
use crate::input::{FrameChoice, Playback, Purpose};
use crate::tree::queue_name;

/// Single-shots are numbered from here, so that none is taken for a frame.
const FIRST_SINGLE_SHOT: u64 = 1 << 62;
/// The number of the work that is in no frame, and so counts only in totals.
const LOADING: u64 = u64::MAX;
const MISSING: f64 = f64::NAN;

/// Totals need the warm-up, so it is played, and only marked.
pub fn open(path: &Path, choice: &FrameChoice) -> Result<Playback> {
    let mut playback = Playback::open(path, choice.clone(), Purpose::Reading)?;
    if playback.choice.skips_warm_up() {
        playback.choice = choice.all();
    }
    Ok(playback)
}

/// Gives the frames with numbers below `end` as a run, whose sections are then in the tree of `runs`.
pub fn read(runs: &mut Runs, playback: &mut Playback, end: u64) -> Result<Run> {
    let warm_up = playback.warm_up().cloned().unwrap_or_default();
    let mut reading = Reading {
        runs,
        run: Run::default(),
        queues: Vec::new(),
        first_frame: 0,
        frames_by_calls: BTreeMap::new(),
        is_loading: warm_up.loading_ends.is_some(),
    };
    let mut registers = Registers::new();
    let report = playback.play(|record| {
        match record {
            Record::Shader(data) => add_registers(&mut registers, data),
            Record::Setup(setup) => {
                reading.queues.clone_from(&setup.queues);
                reading.run.extent.ends_at = setup.frame_end;
            }
            Record::Frame(frame) if (reading.first_frame..end).contains(&frame.number) => {
                reading.add_frame(frame);
            }
            Record::SingleShot(calls) => reading.add_single_shot(calls),
            Record::Reset { first_frame } => reading.reset(*first_frame),
            Record::ClearSingleShots => reading.clear(SINGLE_SHOTS),
            _ => {}
        }
        Ok(())
    })?;

    let Reading {
        runs,
        mut run,
        frames_by_calls,
        ..
    } = reading;
    let usual = frames_by_calls
        .into_iter()
        .max_by_key(|&(_, frames)| frames);
    run.extent.usual_calls = usual.map_or(0, |(calls, _)| calls);
    run.warm_up
        .extend(warm_up.frames.into_iter().chain([LOADING]));
    run.extent.is_whole = playback.choice.is_all() && !playback.reader.is_cut();
    let device = &report.device;
    runs.devices.insert(match device.driver.as_str() {
        "" => device.name.clone(),
        driver => format!("{}, {driver}", device.name),
    });
    (runs.losses).extend(report.lost.iter().map(|loss| loss.cause.to_string()));
    runs.is_sampled |= report.frame.timed.is_some();
    describe(runs, FRAME, &report.sections, &report, &registers);
    describe(
        runs,
        SINGLE_SHOTS,
        &report.single_shots,
        &report,
        &registers,
    );
    Ok(run)
}

struct Reading<'a> {
    runs: &'a mut Runs,
    run: Run,
    queues: Vec<Arc<str>>,
    first_frame: u64,
    frames_by_calls: BTreeMap<u64, u64>,
    is_loading: bool,
}

impl Reading<'_> {
    fn add_frame(&mut self, frame: &FrameRecord) {
        self.is_loading = false;
        let (number, extent) = (frame.number, &mut self.run.extent);
        let is_on_gpu = |(_, call): &(usize, &Call)| call.queue != CPU_ONLY;
        let calls = frame.calls.leaves().filter(is_on_gpu).count() as u64;
        (extent.frames, extent.calls) = (extent.frames + 1, extent.calls + calls);
        *self.frames_by_calls.entry(calls).or_default() += 1;
        if let Some(start) = frame.start {
            self.add_whole(FRAME, number, Some(frame.end.saturating_sub(start)));
        } else if frame.calls.are_counted() {
            // Without it, the whole run's time would be a partial sum.
            self.add_whole(FRAME, number, None);
        }
        let on_main_queue = frame.calls.queue_times(0);
        match (&frame.usage, on_main_queue) {
            (Some(usage), _) => {
                let exact = usage.gpu_work_at_most.filter(|&it| it == usage.gpu_work);
                self.add_whole(FRAME_ON_GPU, number, exact);
            }
            (None, Some(times)) => {
                let work = times.span.map(|span| span.saturating_sub(times.idle));
                self.add_whole(FRAME_ON_GPU, number, work);
            }
            (None, None) => {}
        }
        self.add_calls(FRAME, Some(number), &frame.calls);
    }

    fn add_single_shot(&mut self, calls: &Calls) {
        // The library's are measurements of their own, and not parts of the run.
        if !calls.batches.is_empty() {
            let work = calls.queues.iter().map(|times| times.work.get()).sum();
            self.add_whole(FRAME_ON_GPU, LOADING, work);
        }
        self.add_calls(SINGLE_SHOTS, self.is_loading.then_some(LOADING), calls);
    }

    fn add_whole(&mut self, node: usize, number: u64, time: Option<u64>) {
        let series = self.run.series(node);
        series.samples.push((number, nanos(time)));
        series.calls += 1;
    }

    /// As in a report, a path's calls add up to one sample, which is missing if one of them is.
    fn add_calls(&mut self, root: usize, number: Option<u64>, calls: &Calls) {
        self.run.is_incomplete |= calls.incomplete;
        let mut nodes = Vec::with_capacity(calls.list.len());
        let mut sums = HashMap::new();
        for (index, call) in (0..).zip(&calls.list) {
            let parent = (nodes.get(call.parent as usize).copied()).unwrap_or(Some(root));
            // A wait gets longer when other work gets faster, so it is no change of its own.
            if call.kind == CallKind::Wait {
                nodes.push(parent);
                continue;
            }
            let (place, time) = match (call.queue, self.queues.get(usize::from(call.queue))) {
                (CPU_ONLY, _) => (Place::Cpu, call.cpu),
                (0, _) | (_, None) => (Place::MainQueue, call.gpu),
                (_, Some(name)) => (Place::Queue(name.clone()), call.gpu),
            };
            if let Some(time) = call.gpu.get() {
                self.runs.clock_step.see(call.gpu_begin, time);
            }
            let name = calls.name(call).to_owned();
            let node = parent.and_then(|it| self.runs.child(it, Identity { name, place }));
            nodes.push(node);
            if let Some(node) = node.filter(|_| call.kind == CallKind::Work) {
                *sums.entry(node).or_insert(0.0) += nanos(time.get().filter(|_| !call.partial));
                let is_resumed = calls.resumed.binary_search(&index).is_ok();
                self.run.series(node).calls += u64::from(!is_resumed);
            }
        }
        for (node, sum) in sums {
            let samples = &mut self.run.series(node).samples;
            let number = number.unwrap_or(FIRST_SINGLE_SHOT + samples.len() as u64);
            samples.push((number, sum));
        }
    }

    fn reset(&mut self, first_frame: u64) {
        self.first_frame = first_frame;
        self.frames_by_calls.clear();
        (self.run.extent.frames, self.run.extent.calls) = (0, 0);
        self.clear(FRAME);
        self.clear(FRAME_ON_GPU);
    }

    fn clear(&mut self, root: usize) {
        let mut waiting = vec![root];
        while let Some(index) = waiting.pop() {
            *self.run.series(index) = Default::default();
            waiting.extend(&self.runs.nodes[index].children);
        }
    }
}

fn nanos(time: Option<u64>) -> f64 {
    time.map_or(MISSING, |time| time as f64)
}

type Registers = BTreeMap<Shader, Vec<(String, u64)>>;

fn add_registers(all: &mut Registers, data: &ShaderData) {
    let ShaderData::Compiled {
        shader,
        executables,
    } = data
    else {
        return;
    };
    let statistics = executables.iter().flat_map(|it| &it.statistics);
    let wanted = statistics.filter_map(|(name, value)| {
        let is_wanted = ["spill", "register", "gpr"]
            .iter()
            .any(|it| name.to_lowercase().contains(it));
        Some((name.clone(), value.parse().ok().filter(|_| is_wanted)?))
    });
    all.entry(shader.clone()).or_default().extend(wanted);
}

/// Gives the nodes what the report knows of them beside their times.
fn describe(
    runs: &mut Runs,
    parent: usize,
    sections: &[SectionReport],
    report: &Report,
    registers: &Registers,
) {
    for section in sections {
        let place = match (section.kind, queue_name(report, section)) {
            (SectionKind::Gpu, None) => Place::MainQueue,
            (SectionKind::Gpu, Some(queue)) => Place::Queue(queue.into()),
            _ => Place::Cpu,
        };
        let name = section.name.clone();
        let Some(index) = runs.find(parent, Identity { name, place }) else {
            continue;
        };
        let node = &mut runs.nodes[index];
        node.subject.clone_from(&section.subject);
        let shaders = section.subject.iter().flat_map(|it| &it.shaders);
        for (name, count) in shaders.filter_map(|it| registers.get(&**it)).flatten() {
            let most = node.registers.entry(name.clone()).or_default();
            *most = (*most).max(*count);
        }
        for (name, &mean) in &section.facts {
            let [least, most] = node.facts.entry(name.clone()).or_insert([mean; 2]);
            (*least, *most) = (least.min(mean), most.max(mean));
        }
        describe(runs, index, &section.children, report, registers);
    }
}

/// Whether a recording of the layer's has no presents or markers.
pub fn has_steps(path: &Path, choice: &FrameChoice) -> Result<bool> {
    let reading = recording::Reading {
        frame_end: choice.ends.frame_end,
        ..Default::default()
    };
    let mut reader = RecordReader::open_for(path, reading)?;
    while let Some(record) = reader.next_record()? {
        if let Record::Setup(setup) = record {
            return Ok(setup.frame_end.makes_steps());
        }
    }
    Ok(false)
}
