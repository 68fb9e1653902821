//! Working a report out from the history. Each part is written over the old one, so that a report
//! that is kept and updated stops allocating.

mod columns;
mod order;
mod recent;
mod sections;
mod stats;
mod stutter;

use std::sync::Arc;

pub(crate) use recent::update_recent_frames;
pub(crate) use stutter::update_pipelines;

use crate::analysis::history::{
    FrameHistory, FrameSamples, HitchRecord, Node, SingleShotHistory, SingleShotSamples,
};
use crate::report::{QueueReport, Report};
use crate::settings::Settings;

/// A copy of the history that is quick to take, and the buffers for working on it.
#[derive(Default)]
pub(crate) struct Reporter {
    taken_in: u64,
    newest_time: u64,
    frames: Vec<Arc<FrameSamples>>,
    nodes: Vec<Node>,
    hitches: Vec<Arc<HitchRecord>>,
    single_shot_nodes: Vec<Node>,
    single_shot_samples: Vec<SingleShotSamples>,
    sections: sections::Builder,
    values: Vec<u64>,
}

impl Reporter {
    /// The only step that needs the history's lock.
    pub(crate) fn copy(&mut self, frames: &FrameHistory, single_shots: &SingleShotHistory) {
        self.taken_in = frames.taken_in;
        self.newest_time = frames.newest_time;
        self.frames.extend(frames.window().cloned());
        self.hitches.extend_from_slice(frames.hitches());
        self.single_shot_samples
            .extend_from_slice(single_shots.samples());
        frames.nodes().clone_into(&mut self.nodes);
        single_shots.nodes().clone_into(&mut self.single_shot_nodes);
    }

    /// Writes what was copied into `report`. `queues` has every queue's name, by index.
    pub(crate) fn write(&mut self, report: &mut Report, queues: &[Arc<str>], settings: &Settings) {
        report.frames = self.taken_in;
        let mut over_frames = |time: &dyn Fn(&FrameSamples) -> Option<u64>| {
            stats::of(
                self.frames.iter().filter_map(|frame| time(frame)),
                &mut self.values,
            )
        };
        report.frame.cpu = over_frames(&|frame| frame.cpu);
        report.frame.interval = over_frames(&|frame| frame.interval);
        let mut on_queue = |queue: u8| {
            let span = over_frames(&|frame| Some(frame.gpu(queue)?.0));
            (span, over_frames(&|frame| Some(frame.gpu(queue)?.1)))
        };
        (report.frame.gpu, report.frame.gpu_busy) = on_queue(0);
        overwrite(
            &mut report.queues,
            queues.iter().enumerate().skip(1),
            |out: &mut QueueReport, (index, name)| {
                (**name).clone_into(&mut out.name);
                (out.gpu, out.gpu_busy) = on_queue(index as u8);
            },
        );

        let oldest_shown = self
            .newest_time
            .saturating_sub(crate::model::nanos(settings.max_age));
        self.sections.write_frames(
            &mut report.sections,
            &self.nodes,
            &self.frames,
            oldest_shown..=self.newest_time,
        );
        self.sections.write_single_shots(
            &mut report.single_shots,
            &self.single_shot_nodes,
            &self.single_shot_samples,
        );
        overwrite(&mut report.hitches, &self.hitches, |out, hitch| {
            stutter::write_hitch(out, hitch)
        });

        // The history can reuse these only when nobody shares them.
        self.frames.clear();
        self.hitches.clear();
        self.single_shot_samples.clear();
    }
}

/// Makes `list` as long as `items`, and lets `write` fill each entry in.
fn overwrite<T: Default, I>(
    list: &mut Vec<T>,
    items: impl IntoIterator<Item = I>,
    mut write: impl FnMut(&mut T, I),
) {
    let mut count = 0;
    for item in items {
        if count == list.len() {
            list.push(T::default());
        }
        write(&mut list[count], item);
        count += 1;
    }
    list.truncate(count);
}
