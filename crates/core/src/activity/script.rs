//! What a command buffer does, step by step, and how that is stored.

use std::hash::BuildHasher;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::model::{LossCause, Shader, Subject};

/// What a begin opens. Vulkan keeps each nested in its own kind only.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Label,
    Pass,
    /// One dispatch, draw or ray trace.
    Shader,
    /// One copy, clear or build.
    Transfer,
    QueueLabel,
}

impl Scope {
    /// Those of a script, by their numbers in the format.
    const STORED: [Self; 4] = [Self::Label, Self::Pass, Self::Shader, Self::Transfer];
}

/// A begin or end has the time of the stamp before it or, where a gap or the start of a buffer is
/// nearer, of the stamp after it. Between two gaps it has none. `N` is a name or its number.
#[derive(Clone, Debug, PartialEq)]
pub enum Step<N> {
    /// The next timestamp is written.
    Stamp,
    /// Work that no timestamp follows at once, and the name of the cause.
    Gap(N),
    Begin(Scope, N, Option<[u8; 3]>),
    /// A transfer ends as a shader does.
    End(Scope),
    /// A secondary starts.
    Enter,
    /// The next count of the results is this fact of the innermost pass or command.
    Count(N),
    /// What is innermost has this much of a fact. Pipeline statistics pass labels by.
    Fact(N, u64),
    /// It has work that this fact could not cover.
    Uncounted(N),
    /// The open pass and command have the detail of this number. The decoder takes these out.
    Detail(u32),
    /// The dispatch runs the twin of the kernel with this key. Of the next so many counts, the first
    /// is 1 if the others are sound, and those are how often each block ran.
    Twin {
        kernel: u64,
        counts: u32,
    },
}

/// A step is stored as two numbers. The first has its kind in the lowest byte, and its name above that.
/// The second is a fact's count, or 1 plus a begin's colour, or 0. A begin or an end adds its scope's number.
const STAMP: u8 = 0;
const GAP: u8 = 1;
const ENTER: u8 = 2;
const COUNT: u8 = 3;
const UNCOUNTED: u8 = 4;
const FACT: u8 = 5;
const DETAIL: u8 = 6;
const TWIN: u8 = 7;
const BEGIN: u8 = 8;
const END: u8 = 16;

impl Step<u32> {
    pub(super) fn encode(&self) -> [u64; 2] {
        let (kind, name, operand) = match *self {
            Self::Stamp => (STAMP, 0, 0),
            Self::Gap(cause) => (GAP, cause, 0),
            Self::Enter => (ENTER, 0, 0),
            Self::Count(fact) => (COUNT, fact, 0),
            Self::Uncounted(fact) => (UNCOUNTED, fact, 0),
            Self::Fact(fact, count) => (FACT, fact, count),
            Self::Detail(number) => (DETAIL, number, 0),
            Self::Twin { kernel, counts } => (TWIN, counts, kernel),
            Self::Begin(scope, name, color) => {
                let color = color.map_or(0, |color| 1 + u64::from(pack_color(color)));
                (BEGIN + scope as u8, name, color)
            }
            Self::End(scope) => (END + scope as u8, 0, 0),
        };
        [u64::from(name) << 8 | u64::from(kind), operand]
    }
}

impl<N> Step<N> {
    /// How many of the results' counts are its own.
    pub fn counts(&self) -> usize {
        match *self {
            Self::Count(_) => 1,
            Self::Twin { counts, .. } => counts as usize,
            _ => 0,
        }
    }

    /// It is `None` for a step that only a later release knows.
    pub(super) fn decode<E>(
        [first, operand]: [u64; 2],
        name: impl FnOnce(u32, Option<Scope>) -> Result<N, E>,
    ) -> Result<Option<Self>, E> {
        let (kind, number) = (first as u8, (first >> 8) as u32);
        let scope = |first: u8| {
            Scope::STORED
                .get(usize::from(kind.checked_sub(first)?))
                .copied()
        };
        Ok(Some(match (kind, scope(BEGIN), scope(END)) {
            (STAMP, ..) => Self::Stamp,
            (GAP, ..) => Self::Gap(name(number, None)?),
            (ENTER, ..) => Self::Enter,
            (COUNT, ..) => Self::Count(name(number, None)?),
            (UNCOUNTED, ..) => Self::Uncounted(name(number, None)?),
            (FACT, ..) => Self::Fact(name(number, None)?, operand),
            (DETAIL, ..) => Self::Detail(number),
            (TWIN, ..) => Self::Twin {
                kernel: operand,
                counts: number,
            },
            (_, Some(scope), _) => {
                let color = operand
                    .checked_sub(1)
                    .map(|color| unpack_color(color as u32));
                Self::Begin(scope, name(number, Some(scope))?, color)
            }
            (_, _, Some(scope)) => Self::End(scope),
            _ => return Ok(None),
        }))
    }
}

pub(super) fn is_fact(step: &[u64; 2]) -> bool {
    step[0] as u8 == FACT
}

pub(super) fn pack_color([red, green, blue]: [u8; 3]) -> u32 {
    u32::from_be_bytes([0, red, green, blue])
}

pub(super) fn unpack_color(color: u32) -> [u8; 3] {
    let [_, rgb @ ..] = color.to_be_bytes();
    rgb
}

#[derive(Debug, PartialEq)]
pub struct Name {
    pub text: Arc<str>,
    pub hash: u64,
    /// The hash of its text without its digits, which `Frame 811` and `Frame 812` share.
    pub pattern: u64,
}

impl Name {
    pub fn new(text: &str) -> Arc<Self> {
        let hasher = foldhash::quality::FixedState::default();
        let words: SmallVec<[_; 8]> = text.split(|it: char| it.is_ascii_digit()).collect();
        // Only the first and the last can be empty but for a number's own digits.
        let last = words.len() - 1;
        let words = (0..)
            .zip(words)
            .filter(|&(at, it)| at == 0 || at == last || !it.is_empty());
        Arc::new(Self {
            hash: hasher.hash_one(text),
            pattern: words.fold(0, |hash, (_, word)| hasher.hash_one((hash, word))),
            text: text.into(),
        })
    }

    /// One with another text and the same pattern.
    pub fn renamed(&self, text: &str) -> Arc<Self> {
        Arc::new(Self {
            text: text.into(),
            hash: foldhash::quality::FixedState::default().hash_one(text),
            pattern: self.pattern,
        })
    }

    pub fn as_cause(&self) -> LossCause {
        LossCause::named_or_unknown(&self.text)
    }
}

/// A pass or a command.
#[derive(Debug, PartialEq)]
pub struct Thing {
    pub subject: Arc<Subject>,
    /// The shaders that make it what it is. A pass with many draws has none.
    pub telling: Vec<Arc<Shader>>,
    /// A hash of all that tells it from others of its name, but for its shape.
    pub variant: u64,
}

#[derive(Debug, Default, PartialEq)]
pub struct Script {
    pub steps: Vec<Step<Arc<Name>>>,
    /// One for each begin that is not a label's.
    things: Vec<Option<Arc<Thing>>>,
    /// How many ticks and counts its results have.
    pub ticks: usize,
    pub counts: usize,
    pub has_twins: bool,
    pub contents: Contents,
}

impl Script {
    pub fn new(steps: Vec<Step<Arc<Name>>>, things: Vec<Option<Arc<Thing>>>) -> Self {
        let mut script = Self::default();
        for step in &steps {
            match step {
                Step::Stamp => script.ticks += 1,
                Step::Twin { .. } => script.has_twins = true,
                Step::Begin(scope, name, _) => script.contents.add_row(*scope, name),
                _ => {}
            }
            script.counts += step.counts();
            script.contents.has_work |= matches!(step, Step::Stamp | Step::Gap(_));
        }
        Self {
            steps,
            things,
            ..script
        }
    }

    /// Each step, with the thing that it begins.
    pub fn steps_with_things(
        &self,
    ) -> impl Iterator<Item = (&Step<Arc<Name>>, Option<&Arc<Thing>>)> {
        let mut things = self.things.iter();
        self.steps.iter().map(move |step| match step {
            Step::Begin(scope, ..) if *scope != Scope::Label => {
                (step, things.next().and_then(Option::as_ref))
            }
            _ => (step, None),
        })
    }
}

/// Enough of some work to tell whether other work is like it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contents {
    pub has_work: bool,
    pub has_shaders: bool,
    /// How many of its submits have shaders.
    pub with_shaders: u64,
    /// The least hashes of its labels, passes and shaders, and those of its transfers. Each is sorted.
    rows: [SmallVec<[u64; 4]>; 2],
}

impl Contents {
    const MOST_ROWS: usize = 32;

    /// Work of which nothing more is known.
    pub fn some_work() -> Self {
        Self {
            has_work: true,
            ..Self::default()
        }
    }

    pub fn add_row(&mut self, scope: Scope, name: &Name) {
        self.has_shaders |= matches!(scope, Scope::Pass | Scope::Shader);
        let is_label = matches!(scope, Scope::Label | Scope::QueueLabel);
        let hash = if is_label { name.pattern } else { name.hash };
        self.insert(usize::from(scope == Scope::Transfer), hash);
    }

    pub fn add(&mut self, other: &Self) {
        self.has_work |= other.has_work;
        self.has_shaders |= other.has_shaders;
        self.with_shaders += other.with_shaders;
        for (list, hashes) in other.rows.iter().enumerate() {
            if self.rows[list] != *hashes {
                hashes.iter().for_each(|&hash| self.insert(list, hash));
            }
        }
    }

    /// Transfers go with all kinds of work, so they count only where there is nothing else.
    pub fn rows(&self) -> &[u64] {
        &self.rows[usize::from(self.rows[0].is_empty())]
    }

    /// It is the same for all work with the same rows.
    pub fn kind(&self) -> u64 {
        (self.rows().iter()).fold(0, |kind: u64, row| kind.rotate_left(7) ^ row)
    }

    fn insert(&mut self, list: usize, hash: u64) {
        let list = &mut self.rows[list];
        if let Err(place @ ..Self::MOST_ROWS) = list.binary_search(&hash) {
            list.truncate(Self::MOST_ROWS - 1);
            list.insert(place, hash);
        }
    }
}
