//! What the program's threads tell the worker.

use std::ops::Range;
use std::sync::Arc;

use ash_profiler_core::clock::Clock;
use ash_profiler_core::model::{LossCause, ThreadInfo};

use crate::capture::Script;
use crate::objects::Object;
use crate::submit::{QueueInfo, Readback};

/// How long a compile's start and its end wait for the program to name the pipeline.
const NAME_AFTER_START: u64 = 250_000_000;
const NAME_AFTER_END: u64 = 10_000_000;

pub enum Message {
    Submit(Submit, Range<u64>, ThreadInfo),
    Wait(Wait),
    SwapchainCreated(u64),
    Acquire,
    Present(u64),
    LabelBegin(Arc<QueueInfo>, Vec<u8>, Option<[u8; 3]>),
    LabelEnd(Arc<QueueInfo>, u64),
    CompileStart(Arc<Compile>),
    CompileEnd {
        compile: Arc<Compile>,
        time: u64,
        thread: ThreadInfo,
        declined: u64,
    },
    /// The program has waited this long for its turn.
    Parked(u64),
    /// Messages before this one were left out.
    LeftOut,
}

pub struct Submit {
    pub queue: Arc<QueueInfo>,
    pub scripts: Vec<Arc<Script>>,
    /// `None` if the scripts have no queries.
    pub results: Result<Option<Readback>, LossCause>,
}

pub struct Wait {
    pub name: &'static str,
    pub time: Range<u64>,
    pub thread: ThreadInfo,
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
        let events = match self {
            Self::Submit(submit, ..) => submit.scripts.iter().map(|it| it.all_events).sum(),
            _ => 0,
        };
        32 + events
    }

    pub fn is_ready(&self, clock: &Clock) -> bool {
        match self {
            Self::Submit(submit, ..) => match &submit.results {
                Ok(Some(readback)) => readback.words().is_some(),
                _ => true,
            },
            Self::CompileStart(compile) => {
                compile.is_named() || clock.now() > compile.start + NAME_AFTER_START
            }
            Self::CompileEnd { compile, time, .. } => {
                compile.is_named() || clock.now() > time + NAME_AFTER_END
            }
            _ => true,
        }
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
