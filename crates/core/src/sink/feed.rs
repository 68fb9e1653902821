//! Giving records to a sink. They become events on the sink's thread, not the program's.

use std::io;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{
    AsyncEvent, CompileEvent, CounterEvent, Event, Frame, Idle, SingleShot, Sink, Span, Start,
    Submit,
};
use crate::model::{Batch, Call, Calls, FactsByCall, Losses, NO_PARENT, Record, Setup, color_of};
use crate::settings::Settings;

/// Gives records to one sink, on the caller's thread.
pub struct Feed<'a> {
    sink: &'a mut dyn Sink,
    #[cfg_attr(not(feature = "recording"), allow(dead_code))]
    settings: Settings,
    /// Where this crate's own sinks count what they leave out.
    #[cfg_attr(not(any(feature = "recording", feature = "tracy")), allow(dead_code))]
    losses: Arc<Losses>,
    setup: Arc<Setup>,
}

impl<'a> Feed<'a> {
    /// Sends [`Event::Start`], for records that are not live.
    pub fn start(sink: &'a mut dyn Sink, settings: &Settings) -> io::Result<Self> {
        let zero = Instant::now();
        Self::start_at(sink, Start { zero }, settings, Arc::default())
    }

    pub(crate) fn start_at(
        sink: &'a mut dyn Sink,
        start: Start,
        settings: &Settings,
        losses: Arc<Losses>,
    ) -> io::Result<Self> {
        sink.write(&Event::Start(start))?;
        Ok(Self {
            sink,
            settings: *settings,
            losses,
            setup: Arc::default(),
        })
    }

    /// It needs every [`Record::Setup`], and frames that have been through a collector.
    ///
    /// Two of this crate's sinks need more than the trait gives, and are known by their types.
    pub fn write(&mut self, record: &Record) -> io::Result<()> {
        #[cfg(feature = "recording")]
        if let Some(sink) =
            (self.sink as &mut dyn std::any::Any).downcast_mut::<crate::recording::RecordingSink>()
        {
            return sink.write_record(record, &self.settings, &self.losses);
        }
        if let Record::Setup(setup) = record {
            self.setup = setup.clone();
        }
        write_event(record, &self.setup.queues, self.sink)?;
        #[cfg(feature = "tracy")]
        if let Some(sink) = (self.sink as &mut dyn std::any::Any).downcast_mut::<super::TracySink>()
        {
            sink.count_dropped(&self.losses);
        }
        Ok(())
    }

    /// Has the sink pass on what it has buffered.
    pub fn flush(&mut self) -> io::Result<()> {
        self.sink.flush()
    }

    /// Lets the sink complete its output.
    pub fn finish(self) -> io::Result<()> {
        self.sink.finish()
    }
}

/// Whether a sink gets an [`Event`] for it.
pub(super) fn is_event(record: &Record) -> bool {
    match record {
        Record::Frame(_)
        | Record::SingleShot(_)
        | Record::Memory(_)
        | Record::Async { .. }
        | Record::Counter { .. } => true,
        Record::CompileEnd(end) => end.declined < end.pipelines,
        _ => false,
    }
}

fn write_event(record: &Record, queues: &[Arc<str>], sink: &mut dyn Sink) -> io::Result<()> {
    match record {
        Record::Frame(frame) => sink.write(&Event::Frame(Frame {
            number: frame.number,
            interval: durations(&(frame.start.or(frame.begun).unwrap_or(0)..frame.end)),
            cpu: frame.begun.map(|begun| durations(&(begun..frame.end))),
            gpu: frame
                .calls
                .queue_times(0)
                .and_then(|times| times.span)
                .map(Duration::from_nanos),
            sections: &spans(&frame.calls, &FactsByCall::new(&frame.calls), queues),
            submits: &submits(&frame.calls, queues),
            idle: &idle(&frame.calls),
            compiles: frame.compiles.started,
            compile_time: Duration::from_nanos(frame.compiles.time),
            compile_busy: Duration::from_nanos(frame.compiles.busy),
        })),
        Record::SingleShot(calls) => sink.write(&Event::SingleShot(SingleShot {
            sections: &spans(calls, &FactsByCall::new(calls), queues),
            submits: &submits(calls, queues),
            idle: &idle(calls),
        })),
        Record::Async {
            track,
            category,
            name,
            time,
        } => sink.write(&Event::Async(AsyncEvent {
            track,
            category,
            name,
            time: durations(time),
        })),
        Record::Counter { name, time, value } => sink.write(&Event::Counter(CounterEvent {
            name,
            time: Duration::from_nanos(*time),
            value: *value,
        })),
        Record::Memory(change) => {
            let name = &format!("Memory in heap {}, MiB", change.heap.index);
            // A peak that is over by the change's end would not show otherwise.
            let peak = (change.heap.peak_bytes > change.bytes && change.allocations.count > 0)
                .then_some((change.time.saturating_sub(1), change.heap.peak_bytes));
            peak.into_iter()
                .chain([(change.time, change.bytes)])
                .try_for_each(|(time, bytes)| {
                    let (time, value) = (
                        Duration::from_nanos(time),
                        bytes as f64 / f64::from(1 << 20),
                    );
                    sink.write(&Event::Counter(CounterEvent { name, time, value }))
                })
        }
        Record::CompileEnd(end) if is_event(record) => sink.write(&Event::Compile(CompileEvent {
            name: &end.name,
            thread: end.thread.id,
            thread_name: end.thread.name.as_deref(),
            time: durations(&end.time),
            cache_hit: end.cache_hit,
        })),
        _ => Ok(()),
    }
}

fn durations(time: &Range<u64>) -> Range<Duration> {
    Duration::from_nanos(time.start)..Duration::from_nanos(time.end.max(time.start))
}

fn spans<'a>(
    calls: &'a Calls,
    facts: &'a FactsByCall<'a>,
    queues: &'a [Arc<str>],
) -> Vec<Span<'a>> {
    let span = |(index, call): (usize, &Call)| {
        let name = calls.name(call);
        let thread = &calls.threads[call.thread as usize];
        let placement = calls
            .queue_times(call.queue)
            .filter(|_| call.gpu.get().is_some())
            .map(|times| times.placement);
        Span {
            name,
            parent: (call.parent != NO_PARENT).then_some(call.parent as usize),
            color: color_of(name, call.color),
            thread: thread.id,
            thread_name: thread.name.as_deref(),
            queue: queues.get(usize::from(call.queue)).map(|name| &**name),
            cpu: call.cpu_end().map(|end| durations(&(call.cpu_begin..end))),
            gpu: placement.zip(call.gpu_end()).map(|(placement, end)| {
                let place = |time: i64| placement.place(time).max(0) as u64;
                durations(&(place(call.gpu_begin)..place(end)))
            }),
            calibrated: placement.is_some_and(|placement| placement.calibrated),
            facts: facts.of(index),
        }
    };
    calls.list.iter().enumerate().map(span).collect()
}

fn submits<'a>(calls: &'a Calls, queues: &'a [Arc<str>]) -> Vec<Submit<'a>> {
    if calls.batches.is_empty() {
        return Vec::new();
    }
    // A call has the time and the thread of its submit. Of those that begin together, a parent is first.
    let timed = calls
        .list
        .iter()
        .enumerate()
        .filter(|(_, it)| it.gpu.get().is_some());
    let mut starts = Vec::from_iter(
        timed.map(|(index, it)| ((it.queue, it.thread, it.cpu_begin), it.gpu_begin, index)),
    );
    starts.sort_unstable();
    let source = |batch: &Batch| (batch.queue, batch.thread, batch.submit.start);
    let submit = |batches: &[Batch]| {
        let (batch, source) = (&batches[0], source(&batches[0]));
        let first = starts.get(starts.partition_point(|it| it.0 < source));
        let thread = calls.threads.get(batch.thread as usize)?;
        Some(Submit {
            thread: thread.id,
            thread_name: thread.name.as_deref(),
            queue: queues.get(usize::from(batch.queue))?,
            cpu: durations(&batch.submit),
            first_section: first.filter(|it| it.0 == source).map(|it| it.2),
        })
    };
    let by_call = calls
        .batches
        .chunk_by(|one, other| source(one) == source(other));
    by_call.filter_map(submit).collect()
}

fn idle(calls: &Calls) -> Vec<Idle> {
    let idle = |(cause, time): (_, Range<i64>)| Idle {
        cause,
        time: durations(&(time.start.max(0) as u64..time.end.max(0) as u64)),
    };
    calls.idle_stretches().map(idle).collect()
}
