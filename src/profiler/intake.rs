//! Passing what read-back delivers on to the history and the sinks.

use std::sync::Arc;

use crate::frame::{Calls, FrameRecord};
use crate::model::{self, Record, Setup};
use crate::readback::{Stream, Timeline};
use crate::record::Recording;
use crate::results::Results;
use crate::vulkan::Queue;

#[derive(Default)]
pub(super) struct Intake {
    frame: Box<model::FrameRecord>,
    /// By queue index.
    timelines: Vec<(Arc<Queue>, Timeline)>,
}

impl Intake {
    pub(super) fn add_queue(&mut self, queue: Arc<Queue>, results: &Results) {
        self.timelines.push((queue, Timeline::default()));
        results.send(Record::Setup(Arc::new(Setup {
            queues: self.queue_names(),
            ..Setup::default()
        })));
    }

    pub(super) fn queue_names(&self) -> Vec<Arc<str>> {
        self.timelines
            .iter()
            .map(|(queue, _)| queue.name.clone())
            .collect()
    }

    pub(super) fn frame(
        &mut self,
        recording: &Recording,
        results: &Results,
        record: &mut FrameRecord,
    ) {
        if results.has_sinks() {
            self.place(recording, &mut record.calls, Stream::Frames);
        }
        let frame = &mut self.frame;
        (frame.number, frame.start) = (record.number, record.start);
        (frame.begun, frame.end) = (record.begun, record.end);
        record.calls.convert(&mut frame.calls);
        results.send_frame(frame);
    }

    pub(super) fn single_shot(
        &mut self,
        recording: &Recording,
        results: &Results,
        calls: &mut Calls,
    ) {
        if results.has_sinks() {
            self.place(recording, calls, Stream::SingleShots);
        }
        let mut converted = Box::default();
        calls.convert(&mut converted);
        results.send(Record::SingleShot(converted));
    }

    fn place(&mut self, recording: &Recording, calls: &mut Calls, stream: Stream) {
        for index in 0..calls.queues.len() {
            let (queue, timeline) = &mut self.timelines[usize::from(calls.queues[index].queue)];
            timeline.place(recording, queue, calls, index, stream);
        }
    }
}
