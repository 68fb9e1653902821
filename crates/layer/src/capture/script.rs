//! What a finished command buffer will do, as far as the tree is concerned.

use std::sync::Arc;

use ash_profiler_core::model::{LossCause, facts};

use crate::counting::Site;
use crate::objects::Subject;
use crate::queries::{Kind, Loan, Loans};

/// Vulkan keeps each of these nested in its own kind only.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Label,
    Pass,
    /// A single dispatch, draw or copy.
    Command,
}

#[derive(Clone, Copy, Debug)]
pub enum Name {
    /// A part of [`Script::text`].
    Text { start: u32, len: u16 },
    /// An index into [`Script::subjects`].
    Subject(u32),
}

/// A begin or end has the time of the stamp before it or, where a gap or the start of the buffer is
/// nearer, of the stamp after it. Between two gaps it has none.
#[derive(Clone, Copy, Debug)]
pub enum Event {
    /// The next timestamp is written.
    Stamp,
    /// Work that no timestamp follows at once.
    Gap(LossCause),
    Begin {
        scope: Scope,
        name: Name,
        color: Option<[u8; 3]>,
    },
    End(Scope),
    /// The next secondary runs.
    Execute,
    /// The next statistics query of this kind ends.
    Counted(Kind),
    /// Work that a statistics query could not cover.
    Uncounted,
    /// What is innermost did this much.
    Fact(Fact, u64),
    Unknown(Fact),
    /// The pass draws with this one of [`Script::subjects`].
    Uses(u32),
    /// The push constants from here on: where they are in [`Script::pushed`], and a bit for each
    /// word that is set.
    Pushed {
        start: u32,
        pushed: u64,
    },
    /// The group counts of the dispatch that has begun.
    Dispatch(Option<[u32; 3]>),
    /// That dispatch is the next of [`Script::sites`].
    Site,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fact {
    Draws,
    IndirectDraws,
    Vertices,
    Clears,
    PipelineBinds,
    Barriers,
    BytesCopied,
    Pixels,
    Dispatches,
    Groups,
    Invocations,
}

impl Fact {
    pub const ALL: [Self; 11] = [
        Self::Draws,
        Self::IndirectDraws,
        Self::Vertices,
        Self::Clears,
        Self::PipelineBinds,
        Self::Barriers,
        Self::BytesCopied,
        Self::Pixels,
        Self::Dispatches,
        Self::Groups,
        Self::Invocations,
    ];
    pub const OF_DRAWS: [Self; 2] = [Self::Draws, Self::Vertices];
    pub const OF_DISPATCHES: [Self; 3] = [Self::Dispatches, Self::Groups, Self::Invocations];

    pub fn name(self) -> &'static str {
        match self {
            Self::Draws => facts::DRAWS,
            Self::IndirectDraws => facts::INDIRECT_DRAWS,
            Self::Vertices => facts::VERTICES,
            Self::Clears => facts::CLEARS,
            Self::PipelineBinds => facts::PIPELINE_BINDS,
            Self::Barriers => facts::BARRIERS,
            Self::BytesCopied => facts::BYTES_COPIED,
            Self::Pixels => facts::PIXELS,
            Self::Dispatches => facts::DISPATCHES,
            Self::Groups => facts::GROUPS,
            Self::Invocations => facts::KERNEL_INVOCATIONS,
        }
    }

    pub const fn bit(self) -> u16 {
        1 << self as u16
    }
}

/// Its results are its own, kind by kind, and then those of each secondary.
#[derive(Default)]
pub struct Script {
    pub events: Vec<Event>,
    /// UTF-8.
    pub text: Vec<u8>,
    pub subjects: Vec<Subject>,
    pub pushed: Vec<u32>,
    pub secondaries: Vec<Arc<Script>>,
    /// With those of the secondaries, in the order in which they run.
    pub sites: Vec<Arc<Site>>,
    /// The words of its own results, by kind.
    pub words: [usize; 3],
    /// These two include the secondaries.
    pub all_words: usize,
    pub all_events: usize,
    /// It or a secondary has the label that marks the end of a frame.
    pub ends_frame: bool,
    /// `--every` has left it or a secondary without timestamps.
    pub is_skipped: bool,
}

/// A finished command buffer. Its queries are free again when nothing pending or executable has it.
pub struct Captured {
    pub script: Arc<Script>,
    pub loans: Loans,
    pub secondaries: Vec<Arc<Captured>>,
    /// Whether its first work resumes a render pass, and whether its last suspends one. Both are
    /// unknown if it has no work.
    pub edges: Option<Edges>,
    /// It has an unknown command, which may have left a pass suspended.
    pub is_opaque: bool,
}

#[derive(Clone, Copy)]
pub struct Edges {
    pub resumes: bool,
    pub suspends: bool,
}

impl Captured {
    /// Visits its loans in the order of its results.
    pub fn for_each_loan(&self, visit: &mut impl FnMut(Kind, &Loan)) {
        self.loans.for_each(visit);
        for secondary in &self.secondaries {
            secondary.for_each_loan(visit);
        }
    }
}
