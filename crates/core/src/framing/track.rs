//! Playing one queue's scripts into a frame's tree of calls.
//!
//! Labels and passes need not nest, and labels span buffers, submits and frames. So each queue has
//! a stack of what is open. What outlasts its parent, its batch or its frame is cut there, and is
//! resumed as a new call if more work comes before its end. So no call holds idle time.

use std::sync::Arc;

use super::draft::{Draft, Mark, Stretch};
use crate::activity::{Batch, Name, Scope, Step, Thing};
use crate::model::facts::INVOCATIONS;
use crate::model::{Count, LossCause, NO_PARENT, Subject};

/// The most labels that stay open from one frame to the next.
const MAX_CARRIED: usize = 32;
/// Labels that begin deeper than this are only counted.
const MAX_OPEN: usize = 2048;

struct Open {
    scope: Scope,
    name: Arc<Name>,
    color: Option<[u8; 3]>,
    subject: Option<Arc<Subject>>,
    /// The parent of what begins inside it. That is its own call, if it has one.
    parent: u32,
    has_call: bool,
    /// It has had a call in this frame.
    has_run: bool,
    /// A label has ended in the middle of it, so its counts fit neither part.
    split_from: Option<u32>,
}

impl Open {
    fn is_label(&self) -> bool {
        matches!(self.scope, Scope::Label | Scope::QueueLabel)
    }
}

/// The ticks and the counts that are still to be played, or why there are none.
pub(super) type Words<'a> = Result<[std::slice::Iter<'a, u64>; 2], LossCause>;

pub(super) struct Track {
    pub queue: u8,
    open: Vec<Open>,
    too_deep: u64,
    /// Those of `open` from here on have been cut.
    live: usize,
    /// The latest timestamp of the frame, and the gap since, if there is one.
    tick: Option<u64>,
    gap: Option<LossCause>,
    /// A buffer has begun since that timestamp.
    stale: bool,
    /// The calls with a pending mark.
    pending: Vec<u32>,
    stretch: Stretch,
}

impl Track {
    pub(super) fn new(queue: u8) -> Self {
        Self {
            queue,
            open: Vec::new(),
            too_deep: 0,
            live: 0,
            tick: None,
            gap: None,
            stale: true,
            pending: Vec::new(),
            stretch: Stretch::default(),
        }
    }

    /// Gives when the batch ran, if it has work.
    pub(super) fn play(
        &mut self,
        draft: &mut Draft,
        batch: &Batch,
        words: &mut Words<'_>,
    ) -> Option<Stretch> {
        for script in &batch.scripts {
            self.stale = true;
            for (step, thing) in script.steps_with_things() {
                match (step, thing) {
                    (Step::Begin(scope, name, _), Some(thing)) => {
                        self.begin_thing(draft, *scope, name, thing)
                    }
                    _ => self.step(draft, step, words),
                }
            }
        }
        let mut stretch = std::mem::take(&mut self.stretch);
        (stretch.ticks.is_some() || stretch.has_more).then(|| {
            stretch.has_more |= self.gap.is_some();
            self.cut_all(draft);
            stretch
        })
    }

    fn step(&mut self, draft: &mut Draft, step: &Step<Arc<Name>>, words: &mut Words<'_>) {
        let mut next = |list: usize| {
            let words = words.as_mut().map_err(|cause| *cause)?;
            words[list].next().copied().ok_or(LossCause::LayerFault)
        };
        match step {
            Step::Stamp => match next(0) {
                Ok(tick) => self.stamp(draft, tick),
                Err(cause) => self.gap(draft, cause),
            },
            Step::Gap(cause) => self.gap(draft, cause.as_cause()),
            Step::Begin(scope, name, color) => {
                self.begin(draft, *scope, name, *color);
                self.resume(draft);
            }
            Step::End(scope) => {
                if let Some(kernels) = draft.kernels.as_mut().filter(|_| *scope == Scope::Shader) {
                    let call = self
                        .open
                        .last()
                        .filter(|it| it.has_call)
                        .map(|it| it.parent);
                    kernels.end(call, &mut draft.calls, &draft.losses);
                }
                self.end(draft, *scope)
            }
            Step::Twin { counts, .. } => {
                let counts = Vec::from_iter((0..*counts).map_while(|_| next(1).ok()));
                draft.kernels.iter_mut().for_each(|it| it.run_twin(&counts));
            }
            Step::Enter => self.stale = true,
            Step::Count(fact) => self.count(
                draft,
                &fact.text,
                next(1).map_or(Count::Unknown, Count::Own),
            ),
            Step::Fact(fact, count) => self.count(draft, &fact.text, Count::Own(*count)),
            Step::Uncounted(fact) => match &mut draft.kernels {
                Some(kernels) => (kernels.unknown_with(&fact.text))
                    .for_each(|fact| self.count(draft, fact, Count::Unknown)),
                None => self.count(draft, &fact.text, Count::Unknown),
            },
            Step::Detail(_) => {}
        }
    }

    fn begin_thing(
        &mut self,
        draft: &mut Draft,
        scope: Scope,
        name: &Arc<Name>,
        thing: &Arc<Thing>,
    ) {
        let label = self.open.iter().rfind(|open| open.is_label());
        let name = draft.rows.name(label.map(|open| &*open.name), name, thing);
        let depth = self.open.len();
        draft.kernels.iter_mut().for_each(|it| it.begin(thing));
        self.begin(draft, scope, &name, None);
        if let Some(open) = self.open.get_mut(depth) {
            open.subject = Some(thing.subject.clone());
        }
        self.resume(draft);
    }

    /// It gets a call once there is work in it.
    pub(super) fn begin(
        &mut self,
        draft: &mut Draft,
        scope: Scope,
        name: &Arc<Name>,
        color: Option<[u8; 3]>,
    ) {
        // Some programs never end their outermost label, and only begin it again.
        let is_it = |open: &Open| open.name.pattern == name.pattern;
        if scope == Scope::QueueLabel && self.queue_labels().next().is_some_and(is_it) {
            self.too_deep = 0;
            while self.queue_labels().next().is_some() {
                self.end(draft, scope);
            }
        }
        if self.open.len() == MAX_OPEN {
            self.too_deep += 1;
            return draft.leave_out(LossCause::DepthLimit);
        }
        self.open.push(Open {
            scope,
            name: name.clone(),
            color,
            subject: None,
            parent: NO_PARENT,
            has_call: false,
            has_run: false,
            split_from: None,
        });
    }

    /// An end without a begin is ignored.
    pub(super) fn end(&mut self, draft: &mut Draft, scope: Scope) {
        if self.too_deep > 0 {
            self.too_deep -= 1;
            return;
        }
        let as_ended = |open: &Open| {
            if open.scope == Scope::Transfer {
                Scope::Shader
            } else {
                open.scope
            }
        };
        if let Some(index) = self.open.iter().rposition(|open| as_ended(open) == scope) {
            for open in self.open[index + 1..]
                .iter_mut()
                .filter(|it| it.scope == Scope::Pass)
            {
                open.split_from = open.split_from.or(open.has_call.then_some(open.parent));
            }
            self.cut(draft, index);
            self.open.remove(index);
        }
    }

    /// Gives every call its marks.
    pub(super) fn end_frame(&mut self, draft: &mut Draft) {
        self.cut_all(draft);
        // What is still pending has no work in it.
        if let Some(tick) = self.tick.take() {
            self.resolve(draft, Mark::Tick(tick));
        }
        self.pending.clear();
        (self.gap, self.too_deep) = (None, 0);

        // A label that a program forgets to end in each frame would make the tree ever deeper.
        let mut carried: Vec<Open> = Vec::new();
        for open in self.open.drain(..).rev() {
            if carried.len() == MAX_CARRIED || carried.iter().any(|it| it.name == open.name) {
                draft.losses.count(LossCause::UnbalancedLabel);
            } else {
                carried.push(Open {
                    has_run: false,
                    split_from: None,
                    ..open
                });
            }
        }
        self.open.extend(carried.into_iter().rev());
    }

    /// After submits that we know nothing of, no label is known to be open.
    pub(super) fn forget(&mut self, draft: &mut Draft) {
        self.cut_all(draft);
        self.open.clear();
    }

    fn queue_labels(&self) -> impl Iterator<Item = &Open> {
        self.open
            .iter()
            .filter(|open| open.scope == Scope::QueueLabel)
    }

    /// An end that stayed pending would get the idle time before the next batch.
    fn cut_all(&mut self, draft: &mut Draft) {
        self.cut(draft, 0);
        let lost = Mark::Lost(self.gap.unwrap_or(LossCause::NoPlaceForTimestamp));
        for &call in &self.pending {
            if let [Mark::Tick(_) | Mark::Lost(_), end @ Mark::Pending] =
                &mut draft.marks[call as usize]
            {
                *end = lost;
            }
        }
        self.stale = true;
    }

    fn stamp(&mut self, draft: &mut Draft, tick: u64) {
        if self.tick.is_some() && self.gap.is_none() && !self.stale {
            self.resume(draft);
        }
        self.resolve(draft, Mark::Tick(tick));
        draft.timestamps += u64::from(self.stretch.ticks.is_some());
        self.stretch.ticks.get_or_insert([tick; 2])[1] = tick;
        (self.tick, self.gap, self.stale) = (Some(tick), None, false);
    }

    fn gap(&mut self, draft: &mut Draft, cause: LossCause) {
        self.resume(draft);
        self.resolve(draft, Mark::Lost(cause));
        self.stretch.has_more |= self.stretch.ticks.is_none();
        draft.is_skipped |= cause == LossCause::BetweenSamples;
        self.gap = Some(cause);
    }

    fn count(&mut self, draft: &mut Draft, fact: &str, count: Count) {
        self.resume(draft);
        // A query covers a whole subpass or command, whatever labels begin and end in it.
        let is_of_query = INVOCATIONS.contains(&fact);
        let mut owners = self.open.iter().rev();
        let open = match is_of_query {
            true => owners.find(|it| !it.is_label()).filter(|it| it.has_call),
            false => owners.find(|it| it.has_call),
        };
        let Some(open) = open else { return };
        let split_from = open.split_from.filter(|_| is_of_query);
        let count = split_from.map_or(count, |_| Count::Unknown);
        for call in split_from.into_iter().chain([open.parent]) {
            // Each call has a few, unless the file is damaged.
            if draft.calls.facts.len() < 16 * draft.settings.max_sections_per_frame {
                draft.calls.facts.add(call, fact, count);
            } else {
                draft.spoiled_by = Some(LossCause::SectionLimit);
            }
        }
    }

    fn resolve(&mut self, draft: &mut Draft, with: Mark) {
        for call in self.pending.drain(..) {
            let marks = draft.marks[call as usize].iter_mut();
            marks
                .filter(|mark| **mark == Mark::Pending)
                .for_each(|mark| *mark = with);
        }
    }

    /// Gives a call to everything open that has none yet, or has been cut.
    fn resume(&mut self, draft: &mut Draft) {
        while self.live < self.open.len() {
            let parent = (self.live.checked_sub(1)).map_or(NO_PARENT, |at| self.open[at].parent);
            let open = &mut self.open[self.live];
            self.live += 1;
            let mut added = None;
            if self.live > draft.settings.max_depth {
                draft.leave_out(LossCause::DepthLimit);
            } else if !open.name.text.is_empty() {
                added = draft.add_call(&open.name, parent, self.queue);
            }
            (open.parent, open.has_call) = added.unwrap_or((parent, false));
            if open.has_call {
                draft.calls.list[open.parent as usize].color = open.color;
                let subject = open.subject.clone().map(|it| (open.parent, it));
                draft.calls.subjects.extend(subject);
                if std::mem::replace(&mut open.has_run, true) {
                    draft.calls.resumed.push(open.parent);
                }
                let tick = self.tick.filter(|_| self.gap.is_none() && !self.stale);
                if tick.is_none() {
                    self.pending.push(open.parent);
                }
                draft.marks[open.parent as usize][0] = tick.map_or(Mark::Pending, Mark::Tick);
            }
        }
    }

    /// Ends the calls of `open[from..]`.
    fn cut(&mut self, draft: &mut Draft, from: usize) {
        while self.live > from {
            self.live -= 1;
            let open = &self.open[self.live];
            if !open.has_call {
                continue;
            }
            let [begin, end] = &mut draft.marks[open.parent as usize];
            match self.tick {
                Some(tick) if self.gap.is_none() && *begin != Mark::Pending => {
                    *end = Mark::Tick(tick)
                }
                _ => {
                    *end = Mark::Pending;
                    self.pending.push(open.parent);
                }
            }
        }
    }
}
