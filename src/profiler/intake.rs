//! Passing what read-back delivers on to the history and the sinks.

use std::sync::Arc;

use crate::frame::{Calls, FrameRecord, Overlap};
use crate::history::{FrameHistory, SingleShotHistory};
use crate::readback::{Stream, Timeline};
use crate::record::Recording;
use crate::settings::Settings;
use crate::sink::{Packet, Sinks};
use crate::vulkan::Queue;

pub(super) struct Intake {
    pub frames: FrameHistory,
    pub single_shots: SingleShotHistory,
    overlap: Overlap,
    /// Both by queue index.
    timelines: Vec<(Arc<Queue>, Timeline)>,
    queue_names: Arc<[Arc<str>]>,
}

impl Intake {
    pub(super) fn new(settings: &Settings) -> Self {
        Self {
            frames: FrameHistory::new(*settings),
            single_shots: SingleShotHistory::new(settings),
            overlap: Overlap::default(),
            timelines: Vec::new(),
            queue_names: Arc::default(),
        }
    }

    pub(super) fn add_queue(&mut self, queue: Arc<Queue>) {
        self.timelines.push((queue, Timeline::default()));
        self.queue_names = self
            .timelines
            .iter()
            .map(|(queue, _)| queue.name.clone())
            .collect();
    }

    pub(super) fn queue_names(&self) -> &Arc<[Arc<str>]> {
        &self.queue_names
    }

    pub(super) fn frame(&mut self, recording: &Recording, sinks: &Sinks, record: &mut FrameRecord) {
        self.overlap.measure(&mut record.calls);
        self.frames.take_in(record, &recording.losses);
        if sinks.are_listening() {
            self.place(recording, &mut record.calls, Stream::Frames);
            sinks.publish_frame(record, &self.queue_names, &recording.losses);
        }
    }

    pub(super) fn single_shot(&mut self, recording: &Recording, sinks: &Sinks, calls: &mut Calls) {
        self.overlap.measure(calls);
        self.single_shots.take_in(calls, &recording.losses);
        if sinks.are_listening() {
            self.place(recording, calls, Stream::SingleShots);
            let packet =
                Packet::SingleShot(Box::new(std::mem::take(calls)), self.queue_names.clone());
            sinks.publish(packet, &recording.losses);
        }
    }

    fn place(&mut self, recording: &Recording, calls: &mut Calls, stream: Stream) {
        for index in 0..calls.queues.len() {
            let (queue, timeline) = &mut self.timelines[usize::from(calls.queues[index].queue)];
            timeline.place(recording, queue, calls, index, stream);
        }
    }
}
