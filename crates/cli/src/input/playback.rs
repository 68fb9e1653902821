//! Plays a recording through the collector.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use ash_profiler::Report;
use ash_profiler_core::analysis::{Collector, FoundWarmUp, WarmUpFinder};
use ash_profiler_core::model::Record;
use ash_profiler_core::recording::{Reading, RecordReader};
use ash_profiler_core::report::units::ShortTime;

use super::events::{Events, time_of};
use super::frame_choice::{FrameChoice, Seen, Split};
use super::progress::{QUICK_READ, Spinner, progress_bar};
use crate::terminal;

pub struct Playback {
    pub reader: RecordReader,
    pub collector: Collector,
    path: PathBuf,
    pub choice: FrameChoice,
    pub warns_if_cut: bool,
    warm_up: Option<FoundWarmUp>,
}

/// What a recording is opened for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// A report that people read. It leaves the warm-up out, unless they say otherwise.
    Reading,
    /// The same, with a second reading after [`Playback::rewind`].
    Page,
    /// What scripts read. It has all frames, unless they say otherwise.
    Data,
    /// The same, after a [`look_ahead`](Playback::look_ahead) for the columns.
    Table,
}

impl Playback {
    pub fn open(path: &Path, mut choice: FrameChoice, purpose: Purpose) -> Result<Self> {
        if matches!(purpose, Purpose::Reading | Purpose::Page) {
            choice = choice.for_people();
        }
        let _spinner = Spinner::new();
        let twice = choice.skips_warm_up() || matches!(purpose, Purpose::Page | Purpose::Table);
        let frame_end = choice.ends.frame_end;
        let by_shape = choice.by == Some(Split::Shape);
        let mut reader = RecordReader::open_for(
            path,
            Reading {
                frame_end,
                by_shape,
                twice,
            },
        )?;
        let mut warm_up = None;
        if choice.skips_warm_up() {
            let mut finder = WarmUpFinder::default();
            while reader
                .next_record()?
                .is_some_and(|record| finder.take_in(record))
            {}
            (reader, warm_up) = (reader.rewind()?, Some(finder.finish()));
        }
        Ok(Self {
            collector: reader.collector(),
            reader,
            path: path.to_owned(),
            choice,
            warns_if_cut: true,
            warm_up,
        })
    }

    /// Shows `visit` all records, chosen or not, and starts again.
    pub fn look_ahead(mut self, mut visit: impl FnMut(&Record)) -> Result<Self> {
        let _spinner = Spinner::new();
        while let Some(record) = self.reader.next_record()? {
            visit(record);
        }
        self.reader = self.reader.rewind()?;
        Ok(self)
    }

    /// Reads to the end, and gives the report of the chosen frames. `visit` gets those frames as the
    /// collector left them, and the other records that belong to them.
    pub fn play(&mut self, mut visit: impl FnMut(&Record) -> Result<()>) -> Result<Report> {
        self.play_with_collector(|record, _| visit(record))
    }

    /// Starts afresh.
    pub fn rewind(mut self) -> Result<Self> {
        self.reader = self.reader.rewind()?;
        (self.collector, self.warns_if_cut) = (self.reader.collector(), false);
        Ok(self)
    }

    /// [`play`](Self::play), where `visit` also sees what the collector has made of each record.
    pub fn play_with_collector(
        &mut self,
        mut visit: impl FnMut(&Record, &Collector) -> Result<()>,
    ) -> Result<Report> {
        let progress = progress_bar(self.reader.file_bytes());
        let (choice, collector) = (&self.choice, &mut self.collector);
        let warm_up = self.warm_up.clone().unwrap_or_default();
        let loading_ends = warm_up.loading_ends.filter(|_| choice.skips_warm_up());
        let has_warm_up = loading_ends.is_some() || !warm_up.frames.is_empty();
        let takes_all = choice.is_all() || (choice.skips_warm_up() && !has_warm_up);
        // The layer's single-shots lie between its frames. The library's are their own measurements.
        let goes_with_frames = |record: &Record| matches!(record, Record::SingleShot(calls) if !calls.batches.is_empty());
        let mut pass_on = |collector: &mut Collector, record: &mut Record| {
            if !takes_all && goes_with_frames(record) {
                collector.take_in(record);
            }
            visit(record, collector)
        };

        let mut finder = self.warm_up.is_none().then(WarmUpFinder::default);
        let (mut seen, mut events) = (None, Events::default());
        let (mut is_chosen, mut any_chosen, mut bytes_read) = (true, false, 0);
        while let Some(record) = self.reader.next_record()? {
            if let Some(finder) = &mut finder {
                finder.take_in(record);
            }
            let mut frame_end = None;
            if let Record::Frame(frame) = record {
                is_chosen = choice.has(frame, Seen::add(&mut seen, frame), &warm_up);
                (frame_end, any_chosen) = (Some(frame.end), any_chosen || is_chosen);
            }
            let is_reset = matches!(record, Record::Reset { .. });
            match time_of(record).filter(|_| !takes_all) {
                Some(time) => {
                    if !goes_with_frames(record) {
                        collector.take_in(record);
                    }
                    if loading_ends.is_none_or(|end| time > end) {
                        events.hold(time, record);
                    }
                }
                None if frame_end.is_some() && !is_chosen => {}
                None if is_reset && !choice.heeds_resets() => {}
                None => {
                    collector.take_in(record);
                    pass_on(collector, record)?;
                }
            }
            for mut event in frame_end
                .into_iter()
                .flat_map(|end| events.until(end, is_chosen))
            {
                pass_on(collector, &mut event)?;
            }
            // The position moves a chunk at a time, which spares most records a look at the clock.
            if bytes_read != self.reader.bytes_read() {
                bytes_read = self.reader.bytes_read();
                if progress.elapsed() > QUICK_READ {
                    progress.set_position(bytes_read);
                }
            }
        }
        for mut event in events.until(u64::MAX, is_chosen) {
            pass_on(collector, &mut event)?;
        }
        drop(progress);

        let path = &self.path;
        if self.reader.is_cut() && self.warns_if_cut {
            terminal::warn(format_args!("{path:?} {CUT}"));
        }
        match seen {
            Some(seen) if seen.baselines < choice.last_baseline() => bail!(
                "{path:?} has no such baseline, as it has {} with frames after them; the key b in \
                 `ash-profiler top` takes one",
                seen.baselines
            ),
            _ if any_chosen || takes_all => {}
            None => bail!("{path:?} has no frames, so leave out --skip and --range"),
            Some(seen) => bail!(
                "{path:?} has no {choice}; its {} frames have the numbers {} to {}, and take {}",
                seen.count,
                seen.numbers.start(),
                seen.numbers.end(),
                ShortTime(seen.time())
            ),
        }
        let mut report = Report::default();
        collector.write_run_report(&mut report);
        report.tags.extend(self.reader.info().tags.iter().cloned());
        if !takes_all {
            events.write_compiles(&mut report.pipelines);
        }
        let is_left_out = finder.is_none() && has_warm_up;
        // Otherwise it is the very report that the library gave.
        if finder.is_none() || report.frame.is_from_layer() {
            let summary = finder.map_or(warm_up, WarmUpFinder::finish).summary;
            report.warm_up.insert(summary).is_left_out = is_left_out;
        }
        Ok(report)
    }

    /// It is known only if it was to be left out.
    pub fn warm_up(&self) -> Option<&FoundWarmUp> {
        self.warm_up.as_ref()
    }

    /// When the run was recorded, to the minute.
    pub fn date(&self) -> Option<String> {
        let mut text = String::new();
        write!(
            text,
            "{}",
            humantime::format_rfc3339_seconds(self.reader.info().date?)
        )
        .ok()?;
        Some(format!("{} {} UTC", &text[..10], &text[11..16]))
    }
}

pub const CUT: &str = "was cut short: its program was killed or is still running, or the copy is \
                       incomplete. All before the cut was read.";
