//! Following the core's choice of the frames that `--every` times.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use ash_profiler_core::activity::Contents;
use ash_profiler_core::framing::{Sampler, Sign};

use crate::capture::{Event, Script};
use crate::options::Options;
use crate::process::lock;

pub struct Sampling {
    sampler: Mutex<Sampler>,
    /// The sampler's latest answer, so that beginning a buffer takes no lock.
    is_timing: AtomicBool,
}

impl Sampling {
    pub fn new(options: &Options) -> Option<Self> {
        Some(Self {
            sampler: Sampler::new(options.sampled()?, options.frame_end).into(),
            is_timing: false.into(),
        })
    }

    #[inline]
    pub fn is_timing(&self) -> bool {
        self.is_timing.load(Relaxed)
    }

    pub fn note(&self, sign: Sign<'_>, signs_in_a_frame: u64) {
        let mut sampler = lock(&self.sampler);
        sampler.take_in(sign, signs_in_a_frame);
        self.is_timing.store(sampler.is_timing(), Relaxed);
    }

    pub fn note_submit(&self, scripts: &[Arc<Script>], signs_in_a_frame: u64) {
        let is_work =
            |event: &Event| matches!(event, Event::Stamp | Event::Gap(_) | Event::Execute);
        let mut with_work = scripts
            .iter()
            .filter(|it| it.events.iter().any(is_work))
            .peekable();
        if with_work.peek().is_none() {
            return;
        }
        if self.is_timing() && with_work.any(|it| it.is_skipped) {
            lock(&self.sampler).spoil_frame();
        }
        let contents = &Contents::some_work();
        self.note(Sign::Submit { contents }, signs_in_a_frame);
    }
}
