//! What the program's threads tell the worker.

use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use ash_profiler_core::activity::entries::{self, What};
use ash_profiler_core::model::LossCause;
use smallvec::SmallVec;

use crate::capture::Script;
use crate::counting::SiteRun;
use crate::objects::Object;
use crate::submit::{QueueInfo, Readback};

/// How long a compile's start and its end wait for the program to name the pipeline.
const NAME_AFTER_START: u64 = 250_000_000;
const NAME_AFTER_END: u64 = 10_000_000;

pub enum Message {
    /// One that is written as it is.
    Plain(u64, What),
    Submit {
        submit: Submit,
        time: Range<u64>,
        thread: u32,
    },
    /// The entry lacks only the number of its name.
    Wait(u64, &'static str, entries::Wait),
    LabelBegin(u64, Arc<QueueInfo>, String, Option<[u8; 3]>),
    LabelEnd(u64, Arc<QueueInfo>),
    CompileStart(Arc<Compile>),
    CompileEnd {
        compile: Arc<Compile>,
        time: u64,
        thread: u32,
        declined: u64,
    },
    /// Where timestamps with no work between them arrive.
    Probe(Readback),
    /// It is answered when all before it is in the file.
    Flush(SyncSender<()>),
}

pub struct Submit {
    pub queue: Arc<QueueInfo>,
    pub scripts: SmallVec<[Arc<Script>; 2]>,
    /// For each batch: how many of the scripts it has, and whether it waits for a semaphore.
    pub batches: SmallVec<[(usize, bool); 2]>,
    /// `None` if the scripts have no queries.
    pub results: Result<Option<Readback>, LossCause>,
    /// Those of all the scripts, in order.
    pub sites: Vec<SiteRun>,
}

/// One call that creates pipelines or shader objects.
pub struct Compile {
    pub id: u64,
    pub start: u64,
    pub programs: Vec<Arc<Object>>,
}

impl Message {
    /// Roughly its memory, in units of one event.
    pub fn weight(&self) -> usize {
        match self {
            Self::Submit { submit, .. } => submit.weight(),
            _ => 32,
        }
    }

    pub fn waits_for_a_name(&self, now: u64) -> bool {
        match self {
            Self::CompileStart(compile) => {
                !compile.is_named() && now < compile.start + NAME_AFTER_START
            }
            Self::CompileEnd { compile, time, .. } => {
                !compile.is_named() && now < time + NAME_AFTER_END
            }
            _ => false,
        }
    }
}

impl Submit {
    pub fn weight(&self) -> usize {
        32 + self
            .scripts
            .iter()
            .map(|it| 1 + it.all_events)
            .sum::<usize>()
    }
}

impl Compile {
    fn is_named(&self) -> bool {
        self.programs.iter().all(|program| program.name().is_some())
    }

    pub fn name(&self) -> String {
        const SPELLED_OUT: usize = 4;
        let mut name = String::new();
        for (index, program) in self.programs.iter().take(SPELLED_OUT).enumerate() {
            name.push_str(if index == 0 { "" } else { " + " });
            program.write_program_name(&mut name);
        }
        if self.programs.len() > SPELLED_OUT {
            name += &format!(" + {} more", self.programs.len() - SPELLED_OUT);
        }
        name
    }
}
