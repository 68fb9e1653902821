//! Playing scripts into one frame's tree of calls.
//!
//! Labels and passes need not nest, and labels span buffers, submits and frames. So each queue has
//! a stack of what is open. What outlasts its parent or its frame is cut there, and goes on as a new
//! call if more work comes before its end.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash_profiler_core::model::{Call, LossCause, NO_PARENT};

use super::draft::{Draft, Extra, Mark};
use crate::capture::{Event, Name, Scope, Script};
use crate::queries::Kind;

/// The most labels that stay open from one frame to the next.
const MAX_CARRIED: usize = 32;

#[derive(Clone, Copy)]
struct Open {
    scope: Scope,
    name: (u32, u16),
    color: Option<[u8; 3]>,
    /// The parent of what begins inside it. That is its own call, if it has one.
    parent: u32,
    has_call: bool,
    split: bool,
}

/// One queue's part of the tree.
pub struct Track {
    queue: u8,
    open: Vec<Open>,
    /// Those of `open` from here on have been cut.
    live: usize,
    /// The latest timestamp of the frame, and the gap since, if there is one.
    tick: Option<u64>,
    gap: Option<LossCause>,
    /// A buffer has begun since that timestamp, so the GPU may have been idle.
    stale: bool,
    /// The ticks of the frame that lay between buffers. The sum wraps, as the counter does.
    pub idle: u64,
    /// The calls with a pending mark.
    pending: Vec<u32>,
}

impl Track {
    pub fn new(queue: u8) -> Self {
        Self {
            queue,
            open: Vec::new(),
            live: 0,
            tick: None,
            gap: None,
            stale: true,
            idle: 0,
            pending: Vec::new(),
        }
    }

    /// `results` are the script's, or why there are none.
    pub fn play(
        &mut self,
        draft: &mut Draft,
        script: &Script,
        results: Result<&[AtomicU64], LossCause>,
    ) {
        let text = (!draft.is_full()).then(|| {
            let names = &mut draft.calls.names;
            names.extend_from_slice(&script.text);
            (names.len() - script.text.len()) as u32
        });
        let mut name = String::new();
        let subjects = script.subjects.iter().map(|subject| {
            name.clear();
            subject.write_name(&mut name);
            draft.add_name(name.as_bytes())
        });
        let subjects: Vec<_> = subjects.collect();

        let [stamps, graphics, compute] = script.words;
        let mut cursors = [0, stamps, stamps + graphics];
        let mut read = |kind: Kind| {
            cursors[kind as usize] += 1;
            results.map(|words| words[cursors[kind as usize] - 1].load(Relaxed))
        };
        let (mut secondaries, mut rest) = (script.secondaries.iter(), stamps + graphics + compute);
        self.stale = true;
        for &event in &script.events {
            match event {
                Event::Stamp => match read(Kind::Timestamp) {
                    Ok(tick) => self.stamp(draft, tick),
                    Err(cause) => self.gap(draft, cause),
                },
                Event::Gap(cause) => self.gap(draft, cause),
                Event::Begin { scope, name, color } => {
                    let name = match name {
                        Name::Text { start, len } => text.map_or((0, 0), |at| (at + start, len)),
                        Name::Subject(index) => subjects[index as usize],
                    };
                    self.begin(scope, name, color);
                    self.resume(draft);
                }
                Event::End(scope) => self.end(draft, scope),
                Event::Execute => {
                    if let Some(secondary) = secondaries.next() {
                        self.play(draft, secondary, results.map(|words| &words[rest..]));
                        rest += secondary.all_words;
                    }
                }
                Event::Counted(kind) => {
                    let mut next = || read(kind).ok();
                    let counts = match kind {
                        Kind::Compute => next().map(|compute| [0, 0, compute]),
                        _ => next()
                            .zip(next())
                            .map(|(vertex, fragment)| [vertex, fragment, 0]),
                    };
                    self.count(draft, counts);
                }
                Event::Uncounted => {
                    draft.shared.losses.count(LossCause::StatisticsForbidden);
                    self.count(draft, None);
                }
            }
        }
    }

    /// An end that is still pending would get the idle time before the next submit.
    pub fn end_submit(&mut self, draft: &mut Draft) {
        let lost = self.lost();
        for &call in &self.pending {
            let extra = &mut draft.extras[call as usize];
            if extra.end == Mark::Pending && extra.begin != Mark::Pending {
                extra.end = lost;
            }
        }
        self.stale = true;
    }

    /// It gets a call once there is work in it.
    pub fn begin(&mut self, scope: Scope, name: (u32, u16), color: Option<[u8; 3]>) {
        self.open.push(Open {
            scope,
            name,
            color,
            parent: NO_PARENT,
            has_call: false,
            split: false,
        });
    }

    /// An end without a begin is ignored.
    #[inline]
    pub fn end(&mut self, draft: &mut Draft, scope: Scope) {
        if let Some(index) = self.open.iter().rposition(|open| open.scope == scope) {
            // The counts of a pass that is cut in two fit neither part.
            for open in &mut self.open[index + 1..] {
                if open.scope == Scope::Pass {
                    open.split = true;
                    if let Some(extra) = open.call().and_then(|call| draft.extras.get_mut(call)) {
                        extra.uncounted = true;
                    }
                }
            }
            self.cut(draft, index);
            self.open.remove(index);
        }
    }

    pub fn is_in(&self, scope: Scope) -> bool {
        self.open.iter().any(|open| open.scope == scope)
    }

    /// Gives every call its marks, and moves the names of what stays open to `names`.
    pub fn end_frame(&mut self, draft: &mut Draft, names: &mut Vec<u8>) {
        self.cut(draft, 0);
        self.end_submit(draft);
        // What is still pending has no work in it.
        if let Some(tick) = self.tick {
            self.resolve(draft, Mark::Tick(tick));
        }
        self.pending.clear();
        (self.tick, self.gap) = (None, None);

        // A label that a program forgets to end in each frame would make the tree ever deeper.
        let text = |open: &Open| &draft.calls.names[open.name_range()];
        let mut carried: Vec<Open> = Vec::new();
        for open in self.open.drain(..).rev() {
            if carried.len() == MAX_CARRIED || carried.iter().any(|it| text(it) == text(&open)) {
                draft.shared.losses.count(LossCause::UnbalancedLabel);
            } else {
                carried.push(open);
            }
        }
        for mut open in carried.into_iter().rev() {
            open.name = draft.shared.push_name(names, text(&open));
            self.open.push(open);
        }
    }

    /// After submits that we know nothing of, no label is known to be open.
    pub fn forget(&mut self, draft: &mut Draft) {
        self.gap(draft, LossCause::LayerBacklog);
        self.cut(draft, 0);
        self.end_submit(draft);
        self.open.clear();
    }

    #[inline]
    fn stamp(&mut self, draft: &mut Draft, tick: u64) {
        match self.tick.filter(|_| self.gap.is_none()) {
            Some(before) if self.stale => {
                self.idle = self.idle.wrapping_add(tick.wrapping_sub(before))
            }
            Some(_) => self.resume(draft),
            None => {}
        }
        self.resolve(draft, Mark::Tick(tick));
        (self.tick, self.gap, self.stale) = (Some(tick), None, false);
    }

    fn gap(&mut self, draft: &mut Draft, cause: LossCause) {
        self.resume(draft);
        self.resolve(draft, Mark::Lost(cause));
        self.gap = Some(cause);
    }

    fn count(&mut self, draft: &mut Draft, counts: Option<[u64; 3]>) {
        self.resume(draft);
        let counted = |open: &&Open| matches!(open.scope, Scope::Pass | Scope::Command);
        let Some(open) = self.open.iter().rfind(counted) else {
            return;
        };
        if let Some(extra) = draft.extras.get_mut(open.parent as usize) {
            extra.add_counts(counts, counts.is_none());
        }
    }

    fn lost(&self) -> Mark {
        Mark::Lost(self.gap.unwrap_or(LossCause::NoPlaceForTimestamp))
    }

    #[inline]
    fn resolve(&mut self, draft: &mut Draft, with: Mark) {
        for call in self.pending.drain(..) {
            let Extra { begin, end, .. } = &mut draft.extras[call as usize];
            for mark in [begin, end]
                .into_iter()
                .filter(|mark| **mark == Mark::Pending)
            {
                *mark = with;
            }
        }
    }

    /// Gives a call to everything open that has none yet, or has been cut.
    #[inline]
    fn resume(&mut self, draft: &mut Draft) {
        while self.live < self.open.len() {
            let parent = self
                .live
                .checked_sub(1)
                .map_or(NO_PARENT, |at| self.open[at].parent);
            let open = &mut self.open[self.live];
            (open.parent, open.has_call) = (parent, false);
            self.live += 1;
            if draft.is_full() {
                draft.leave_out(LossCause::SectionLimit);
            } else if self.live > draft.shared.settings.max_depth {
                draft.leave_out(LossCause::DepthLimit);
            } else if open.name.1 > 0 {
                (open.parent, open.has_call) = (draft.calls.list.len() as u32, true);
                let call = Call {
                    parent,
                    color: open.color,
                    ..draft.call(open.name, self.queue)
                };
                let tick = self.tick.filter(|_| self.gap.is_none() && !self.stale);
                if tick.is_none() {
                    self.pending.push(open.parent);
                }
                draft.calls.list.push(call);
                draft.extras.push(Extra {
                    begin: tick.map_or(Mark::Pending, Mark::Tick),
                    end: Mark::Open,
                    counts: None,
                    uncounted: open.split,
                });
            }
        }
    }

    /// Ends the calls of `open[from..]`.
    #[inline]
    fn cut(&mut self, draft: &mut Draft, from: usize) {
        while self.live > from {
            self.live -= 1;
            let Some(call) = self.open[self.live].call() else {
                continue;
            };
            let extra = &mut draft.extras[call];
            match self.tick {
                Some(tick) if self.gap.is_none() && extra.begin != Mark::Pending => {
                    extra.end = Mark::Tick(tick);
                }
                _ => {
                    extra.end = Mark::Pending;
                    self.pending.push(call as u32);
                }
            }
        }
    }
}

impl Open {
    fn call(&self) -> Option<usize> {
        self.has_call.then_some(self.parent as usize)
    }

    fn name_range(&self) -> Range<usize> {
        let (start, len) = self.name;
        start as usize..start as usize + usize::from(len)
    }
}
