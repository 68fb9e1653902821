//! A device's recording, and the status file that `ash-profiler run` watches.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use ash_profiler_core::model::{CPU_ONLY, Calls, FrameRecord, NO_PARENT, Record, Setup};
use ash_profiler_core::recording::RecordReader;
use ash_profiler_core::recording::RecordingSink;
use ash_profiler_core::results::Results;
use ash_profiler_core::sink::SinkId;
use ash_profiler_core::sink::start_at;

use super::Shared;

const STATUS_INTERVAL: Duration = Duration::from_millis(100);

pub struct Output {
    shared: Arc<Shared>,
    path: PathBuf,
    results: Results,
    sink: SinkId,
    pub frames: u64,
    gpu_time: u64,
    status: Option<File>,
    status_due: Instant,
}

impl Output {
    pub fn create(shared: &Arc<Shared>) -> io::Result<Self> {
        let options = &shared.about.options;
        let path = claim_name(&options.folder)?;
        let quirks = &shared.about.quirks;
        let setup = Setup {
            device: quirks.device.clone(),
            driver: quirks.driver.clone(),
            notes: quirks.notes.clone(),
            queues: Vec::new(),
        };
        let (results, sink) = open(shared, &path, Arc::new(setup))?;
        let status = options
            .watched
            .then(|| File::create(path.with_extension("status")));
        Ok(Self {
            shared: shared.clone(),
            path,
            results,
            sink,
            frames: 0,
            gpu_time: 0,
            status: status.transpose()?,
            status_due: Instant::now(),
        })
    }

    pub fn send(&self, record: Record) {
        self.results.send(record);
    }

    pub fn send_frame(&mut self, frame: &mut Box<FrameRecord>) {
        self.frames += 1;
        self.add_gpu_time(&frame.calls);
        let (number, time) = (frame.number, frame.end);
        self.results.send(Record::FrameEnd { number, time });
        self.results.send_frame(frame);
    }

    pub fn send_single_shot(&mut self, calls: Calls) {
        self.add_gpu_time(&calls);
        self.send_calls(calls);
    }

    /// Writes the recording anew, so that it holds only true frames.
    pub fn turn_frames_into_single_shots(&mut self) {
        if std::mem::take(&mut self.frames) > 0 {
            let old = self.path.with_extension("old");
            let result = self.rewrite(&old);
            self.warn_of(result);
            _ = fs::remove_file(old);
        }
    }

    pub fn write_status_if_due(&mut self) {
        if Instant::now() >= self.status_due {
            self.status_due = Instant::now() + STATUS_INTERVAL;
            self.write_status(false);
        }
    }

    pub fn finish(mut self, has_enough: bool) {
        self.warn_of(self.results.detach(self.sink));
        self.write_status(has_enough);
    }

    fn rewrite(&mut self, old: &Path) -> io::Result<()> {
        self.results.detach(self.sink)?;
        fs::rename(&self.path, old)?;
        let setup = self.results.with_collector(|it| it.setup().clone());
        (self.results, self.sink) = open(&self.shared, &self.path, setup)?;
        let mut reader = RecordReader::open(old)?;
        while let Some(record) = reader.next_record()? {
            match record {
                Record::Frame(frame) => {
                    let mut calls = std::mem::take(&mut frame.calls);
                    calls.list.retain(|call| call.queue != CPU_ONLY);
                    self.send_calls(calls);
                }
                Record::SingleShot(_)
                | Record::ClearSingleShots
                | Record::CompileStart { .. }
                | Record::CompileEnd(_) => self.send(record.clone()),
                _ => {}
            }
        }
        Ok(())
    }

    fn send_calls(&self, calls: Calls) {
        if !calls.list.is_empty() {
            self.send(Record::SingleShot(Box::new(calls)));
        }
    }

    fn add_gpu_time(&mut self, calls: &Calls) {
        for call in calls.list.iter().filter(|call| call.parent == NO_PARENT) {
            self.gpu_time = self.gpu_time.saturating_add(call.gpu.get().unwrap_or(0));
        }
    }

    /// It is always as long, so that a reader never finds it half gone.
    fn write_status(&mut self, has_enough: bool) {
        if let Some(file) = &mut self.status {
            let (frames, gpu_time, done) = (self.frames, self.gpu_time, u8::from(has_enough));
            let line = format!("{frames:20} {gpu_time:20} {done}\n");
            _ = file.rewind().and_then(|()| file.write_all(line.as_bytes()));
        }
    }

    fn warn_of(&self, result: io::Result<()>) {
        if let Err(error) = result {
            let message = format!("cannot write {:?}: {error}", self.path);
            self.shared.about.options.warn(&message);
        }
    }
}

fn open(shared: &Shared, path: &Path, setup: Arc<Setup>) -> io::Result<(Results, SinkId)> {
    let results = Results::new(&shared.settings, shared.losses.clone());
    results.send(Record::Setup(setup));
    let start = start_at(shared.clock.zero());
    let sink = results.attach(RecordingSink::create(path)?, u64::MAX, start);
    Ok((results, sink))
}

/// Creates `PROGRAM-PID-N.ashprof` with the first N that is free.
fn claim_name(folder: &Path) -> io::Result<PathBuf> {
    let program = std::env::current_exe().unwrap_or_default();
    let program = program.file_stem().unwrap_or("program".as_ref()).display();
    let mut number = 1;
    loop {
        let path = folder.join(format!("{program}-{}-{number}.ashprof", std::process::id()));
        match File::create_new(&path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => number += 1,
            result => return result.map(|_| path),
        }
    }
}
