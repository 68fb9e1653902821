//! From entries to records. All that the collector and the sinks trust is checked.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::schema::{self, Entry};
use super::stream::Fault;
use super::unpack::{self, Unpacker};
use crate::model::{
    Calls, CompileEnd, ExperimentSetup, FrameRecord, LossCause, LossTotals, Record, Setup,
};
use crate::settings::Settings;

/// What a recording says about its run. What a file was cut before is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunInfo {
    /// The file name of the program.
    pub program: String,
    /// The device's name.
    pub device: String,
    /// The driver's name and version.
    pub driver: String,
    /// When the file was created, to the second.
    pub date: Option<SystemTime>,
    /// The keys and values given to [`RecordingSink::tag`](super::RecordingSink::tag), in order.
    pub tags: Vec<(String, String)>,
    /// The version of ash-profiler that wrote it.
    pub profiler_version: String,
}

#[derive(Default)]
pub(super) struct Translator {
    unpacker: Unpacker,
    pub info: RunInfo,
    pub settings: Settings,
    /// A frame that is done with, kept for its buffers.
    used: Calls,
}

impl Translator {
    pub(super) fn recycle(&mut self, record: Option<Record>) {
        match record {
            Some(Record::Frame(frame)) => self.used = frame.calls,
            Some(Record::SingleShot(calls)) => self.used = *calls,
            _ => {}
        }
    }

    /// The record that the entry completes, if any.
    pub(super) fn take_in(&mut self, entry: Entry) -> Result<Option<Record>, Fault> {
        let no_record = |outcome: Result<(), Fault>| outcome.map(|()| None);
        Ok(Some(match entry {
            Entry::Run(run) => return no_record(self.take_in_run(run)),
            Entry::Section(section) => return no_record(self.unpacker.declare(section)),
            Entry::Thread(thread) => return no_record(self.unpacker.add_thread(thread)),
            Entry::Calls(calls) => return no_record(self.unpacker.add_calls(&calls)),
            Entry::Metrics(metrics) => return no_record(self.unpacker.add_metrics(metrics)),
            Entry::ForgetSections(()) => {
                self.unpacker.forget_sections();
                return Ok(None);
            }
            Entry::End(()) | Entry::Activities(_) => return Ok(None),
            Entry::Setup(setup) => Record::Setup(Arc::new(self.take_in_setup(setup)?)),
            Entry::Experiment(entry) => {
                let setup = entry.id.try_into().ok().map(|id| ExperimentSetup {
                    id,
                    name: entry.name,
                    variants: entry.variants,
                    margin: entry.margin,
                });
                let setup = setup.filter(ExperimentSetup::is_valid).map(Arc::new);
                Record::Experiment(setup.ok_or(Fault::Damaged("an experiment is out of range"))?)
            }
            Entry::Frame(frame) => Record::Frame(Box::new(FrameRecord {
                number: frame.number,
                start: frame.interval.map(|time| frame.end.wrapping_sub(time)),
                begun: frame.cpu.map(|time| frame.end.wrapping_sub(time)),
                end: frame.end,
                reading: frame.reading,
                calls: self.complete(frame.summary)?,
                ..FrameRecord::default()
            })),
            Entry::SingleShot(summary) => Record::SingleShot(Box::new(self.complete(summary)?)),
            Entry::FrameEnd(schema::FrameEnd { number, time }) => Record::FrameEnd { number, time },
            Entry::CompileStart(start) => Record::CompileStart {
                id: start.id,
                name: start.name.into(),
                pipelines: start.pipelines,
                time: start.time,
            },
            Entry::CompileEnd(end) => Record::CompileEnd(Box::new(CompileEnd {
                id: end.id,
                name: end.name.into(),
                thread: unpack::thread(end.thread),
                time: end.start..end.end,
                pipelines: end.pipelines,
                declined: end.declined,
                cache_hits: end.cache_hits,
                cache_hit: end.cache_hit,
            })),
            Entry::Losses(list) => {
                let mut totals = LossTotals::default();
                for loss in list.losses {
                    let cause = LossCause::named_or_unknown(&loss.cause);
                    totals.set(cause, totals.get(cause).saturating_add(loss.count));
                }
                Record::Losses(Box::new(totals))
            }
            Entry::Reset(first_frame) => Record::Reset { first_frame },
            Entry::ClearSingleShots(()) => Record::ClearSingleShots,
            Entry::Async(event) => Record::Async {
                track: event.track,
                category: event.category,
                name: event.name,
                time: event.start..event.end,
            },
            Entry::Counter(schema::Counter { name, time, value }) if value.is_finite() => {
                Record::Counter { name, time, value }
            }
            Entry::Counter(_) => return Err(Fault::Damaged("a counter is not a number")),
        }))
    }

    fn complete(&mut self, summary: schema::Summary) -> Result<Calls, Fault> {
        self.unpacker
            .complete(summary, std::mem::take(&mut self.used))
    }

    fn take_in_run(&mut self, run: schema::Run) -> Result<(), Fault> {
        let date = run.unix_seconds.map(Duration::from_secs);
        self.info.date = date.and_then(|date| UNIX_EPOCH.checked_add(date));
        self.info.program = run.program;
        self.info.profiler_version = run.profiler_version;
        self.info.tags = run.tags.into_iter().map(|it| (it.key, it.value)).collect();
        if let Some(settings) = run.settings {
            let count = |count: u64| count.try_into().unwrap_or(usize::MAX);
            self.settings = Settings {
                window: count(settings.window),
                max_age: Duration::from_nanos(settings.max_age),
                max_nodes: count(settings.max_nodes),
                hitch_factor: settings.hitch_factor,
                hitch_min_excess: Duration::from_nanos(settings.hitch_min_excess),
                verdict_skips_first_frame: settings.verdict_skips_first_frame,
                ..Settings::default()
            };
        }
        let checked = self.settings.check();
        checked.map_err(|_| Fault::Damaged("a setting is out of range"))
    }

    fn take_in_setup(&mut self, setup: schema::Setup) -> Result<Setup, Fault> {
        if !(self.unpacker.queues..=255).contains(&setup.queues.len()) {
            return Err(Fault::Damaged(
                "its list of queues shrinks, or has over 255",
            ));
        }
        self.unpacker.queues = setup.queues.len();
        self.info.device.clone_from(&setup.device);
        self.info.driver.clone_from(&setup.driver);
        Ok(Setup {
            device: setup.device,
            driver: setup.driver,
            notes: setup.notes,
            queues: setup.queues.into_iter().map(Arc::from).collect(),
            ..Setup::default()
        })
    }
}
