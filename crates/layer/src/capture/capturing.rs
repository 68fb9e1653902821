//! Where timestamps go in one command buffer.
//!
//! Boundaries with no work between them share a timestamp. None is written before the buffer's first
//! work, because until then the buffer may lie between a suspended render pass and its resumption.

use std::mem::take;
use std::sync::Arc;

use ash_profiler_core::model::LossCause;

use super::names::Names;
use super::place::{Inside, Place};
use super::script::{Captured, Edges, Event, Fact, Name, Scope, Script};
use super::tally::{PushConstants, Tally};
use super::writer::Writer;
use crate::context::Context;
use crate::counting::Site;
use crate::objects::{Object, Subject};
use crate::queries::Kind;

/// What has been recorded since the last stamp or gap.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Since {
    Nothing,
    Barriers,
    Work,
}

/// It exists from `vkBeginCommandBuffer` to `vkEndCommandBuffer`, and is told of each command.
pub struct Capture {
    pub writer: Writer,
    script: Script,
    secondaries: Vec<Arc<Captured>>,
    simultaneous: bool,
    place: Place,
    resumes: bool,
    is_opaque: bool,
    /// A render pass may have begun earlier in the primary.
    after_pass: bool,
    since: Since,
    /// A stamp, and not a gap or a secondary, is the last thing that told the time.
    anchored: bool,
    /// A command has begun, and has not yet ended.
    in_command: bool,
    pub names: Names,
    pub tally: Tally,
    pub push_constants: PushConstants,
    /// The GPU decides whether draws, dispatches and clears run.
    pub is_conditional: bool,
    /// A draw would change nothing but the tally.
    pub draws_as_before: bool,
    /// By subject: whether the current pass has drawn with it.
    is_used: Vec<bool>,
    /// The render pass and the number of its subpass.
    pub subpass: (Option<Arc<Object>>, usize),
    /// The current render pass instance will end by being suspended.
    pub suspending: bool,
    /// Only one statistics query can be active, and the program's comes first.
    pub program_is_counting: bool,
    /// The program has not promised to submit it only once.
    pub may_run_again: bool,
}

impl Capture {
    /// `inside` is the subpass that a secondary continues. `like` is the buffer's last script.
    #[inline]
    pub fn new(
        writer: Writer,
        simultaneous: bool,
        secondary: bool,
        inside: Option<Inside>,
        like: Option<&Script>,
    ) -> Box<Self> {
        let script = like.map_or_else(Script::default, |like| Script {
            events: Vec::with_capacity(like.events.len()),
            pushed: Vec::with_capacity(like.pushed.len()),
            ..Script::default()
        });
        Box::new(Self {
            writer,
            script,
            secondaries: Vec::new(),
            simultaneous,
            place: inside.map_or(Place::BeforeAnyWork, Place::Inside),
            resumes: false,
            is_opaque: false,
            after_pass: secondary,
            since: Since::Nothing,
            anchored: false,
            in_command: false,
            names: like.map(Names::like).unwrap_or_default(),
            tally: Tally::default(),
            push_constants: PushConstants::default(),
            is_conditional: false,
            draws_as_before: false,
            is_used: Vec::new(),
            subpass: (None, 0),
            suspending: false,
            program_is_counting: false,
            may_run_again: true,
        })
    }

    #[inline]
    pub fn context(&self) -> &Context {
        &self.writer.context
    }

    /// `push_name` adds the label's text to the script's, and gives its start and length.
    #[inline]
    pub fn begin_label(
        &mut self,
        push_name: impl FnOnce(&mut Vec<u8>) -> (u32, u16),
        color: Option<[u8; 3]>,
    ) {
        if self.place != Place::BeforeAnyWork {
            self.tell_time(Since::Barriers);
        }
        self.hand_in_work();
        let (start, len) = push_name(&mut self.names.text);
        self.script.events.push(Event::Begin {
            scope: Scope::Label,
            name: Name::Text { start, len },
            color,
        });
    }

    #[inline]
    pub fn end_label(&mut self) {
        self.end(Scope::Label);
    }

    pub fn mark_frame(&mut self) {
        self.script.ends_frame = true;
    }

    /// Before a barrier, or a wait for an event.
    pub fn barrier(&mut self) {
        self.start_work();
        if !self.anchored {
            self.tell_time(Since::Work);
        }
        self.since = self.since.max(Since::Barriers);
    }

    /// Before a barrier that moves no data. Where nothing is timed, it is not worth a gap.
    pub fn memory_barrier(&mut self) {
        match self.writer.is_timeable() {
            true => self.barrier(),
            false => self.start_work(),
        }
    }

    /// Whether a single command gets a section here.
    #[inline]
    pub fn times_commands(&self) -> bool {
        !matches!(self.place, Place::Inside(_)) || self.context().options.draws
    }

    /// Before a dispatch, draw or copy. The barriers just before it count as a part of it.
    #[inline]
    pub fn begin_command(&mut self, name: Name, counted: bool) {
        self.begin(Scope::Command, name);
        self.in_command = true;
        if counted && self.place == Place::Outside {
            self.begin_counting(Kind::Compute);
        }
    }

    /// After a dispatch has begun.
    #[inline]
    pub fn dispatch(&mut self, groups: Option<[u32; 3]>) {
        let Script { events, pushed, .. } = &mut self.script;
        self.push_constants.note_in(pushed, events);
        events.push(Event::Dispatch(groups));
    }

    /// Before a dispatch. Only a buffer with a timestamp gets the reset and the copy that a site needs.
    pub fn can_have_a_site(&mut self) -> bool {
        self.start_work();
        self.place == Place::Outside && self.writer.untimed.is_none() && !self.is_conditional
    }

    /// Records commands of ours, whose time is no part of the next command's.
    pub fn add_own_work(&mut self, work: impl FnOnce()) {
        work();
        self.since = Since::Work;
    }

    /// After its dispatch has begun.
    pub fn add_site(&mut self, site: Arc<Site>) {
        self.script.sites.push(site);
        self.script.events.push(Event::Site);
    }

    /// Before a draw that gets no section.
    #[inline]
    pub fn draw_with(&mut self, subject: u32) {
        if self.is_used.get(subject as usize) != Some(&true) {
            self.use_anew(subject);
        }
    }

    /// After any command but a draw that was only counted.
    #[inline(always)]
    pub fn prepare_for_draws(&mut self) {
        let is_used = |subject| self.is_used.get(subject as usize) == Some(&true);
        self.draws_as_before = !self.in_command
            && !self.is_conditional
            && self.names.drawing_with().is_some_and(is_used);
    }

    #[inline(never)]
    fn use_anew(&mut self, subject: u32) {
        self.is_used.resize(self.names.subjects.len(), false);
        self.is_used[subject as usize] = true;
        self.script.events.push(Event::Uses(subject));
    }

    /// Ends the command that has begun, if one has.
    #[inline]
    pub fn end_command(&mut self) {
        if self.in_command {
            self.end_open_command();
        }
    }

    fn end_open_command(&mut self) {
        self.in_command = false;
        if self.place == Place::Outside {
            self.end_counting();
        }
        self.since = Since::Work;
        self.end(Scope::Command);
    }

    /// Before a command that no table has. Nobody tells us when it has been recorded, so it ends
    /// at the next command that we see.
    pub fn unknown_command(&mut self, name: &str, is_action: bool) {
        self.abandon_counting();
        self.add_unknown_work();
        if is_action && !self.times_commands() {
            return;
        }
        let name = self.names.fixed(name);
        if is_action {
            return self.begin_command(name, true);
        }
        self.become_opaque();
        let (scope, color) = (Scope::Command, None);
        self.gap();
        self.script.events.push(Event::Begin { scope, name, color });
        self.gap();
        self.tally.move_to(&mut self.script.events);
        self.script.events.push(Event::End(scope));
    }

    /// Before a command after which the subpass allows no query.
    pub fn close_subpass_to_queries(&mut self) {
        self.abandon_counting();
        if let Place::Inside(inside) = &mut self.place {
            inside.views = None;
        }
    }

    /// Before a render pass instance that resumes no other.
    pub fn begin_pass(&mut self, subject: Subject, pixels: Option<u64>) {
        let name = Name::Subject(self.names.subject(subject));
        self.begin(Scope::Pass, name);
        self.tally.add(Fact::Pixels, pixels);
        self.tally.move_to(&mut self.script.events);
        self.is_used.clear();
        self.since = Since::Work;
    }

    /// After any command that starts a subpass.
    pub fn enter_subpass(&mut self, inside: Inside, resuming: bool) {
        if resuming && self.place == Place::BeforeAnyWork {
            self.start_by_resuming();
        }
        (self.place, self.after_pass) = (Place::Inside(inside), true);
        if resuming {
            // For the labels that began while the pass was suspended.
            self.stamp();
        } else {
            self.since = Since::Work;
        }
        self.begin_counting(Kind::Graphics);
    }

    /// Before any command that ends a subpass.
    pub fn leave_subpass(&mut self) {
        self.end_counting();
        if self.suspending {
            // For the labels that end while the pass is suspended.
            self.tell_time(Since::Barriers);
            self.hand_in_work();
        }
    }

    /// After a render pass instance.
    pub fn end_pass(&mut self) {
        if take(&mut self.suspending) {
            self.place = Place::Suspended;
        } else {
            (self.place, self.since) = (Place::Outside, Since::Work);
            self.end(Scope::Pass);
        }
    }

    /// Before `vkCmdExecuteCommands`. A secondary that is unknown to us is just work.
    pub fn execute(&mut self, secondary: Option<Arc<Captured>>) {
        self.abandon_counting();
        if secondary
            .as_ref()
            .and_then(|it| it.edges)
            .is_some_and(|edges| !edges.resumes)
        {
            self.start_work();
        }
        self.note_unseen_work();
        if self.since != Since::Nothing || secondary.is_none() {
            self.gap();
        }
        (self.anchored, self.after_pass) = (false, true);
        if secondary.is_none() {
            self.add_unknown_work();
        }
        self.hand_in_work();
        let Some(secondary) = secondary else { return };
        if secondary.is_opaque {
            self.become_opaque();
        }
        if let Some(edges) = secondary.edges
            && !matches!(self.place, Place::Inside(_))
        {
            if self.place == Place::BeforeAnyWork && edges.resumes {
                self.start_by_resuming();
            }
            self.place = match edges.suspends {
                true => Place::Suspended,
                false => Place::Outside,
            };
        }
        self.script.events.push(Event::Execute);
        self.script.ends_frame |= secondary.script.ends_frame;
        self.script.is_skipped |= secondary.script.is_skipped;
        self.script.sites.extend_from_slice(&secondary.script.sites);
        self.script.secondaries.push(secondary.script.clone());
        self.secondaries.push(secondary);
    }

    /// Before `vkEndCommandBuffer`.
    pub fn finish(mut self: Box<Self>) -> Captured {
        self.end_command();
        self.note_unseen_work();
        match self.place {
            _ if self.since == Since::Nothing => {}
            // For the labels that end in a later buffer, and for the frame.
            Place::Outside => self.tell_time(Since::Barriers),
            _ => self.gap(),
        }
        self.hand_in_work();
        let mut script = self.script;
        (script.text, script.subjects) = (self.names.text, self.names.subjects);
        script.words = self.writer.words;
        script.is_skipped |= self.writer.untimed == Some(LossCause::BetweenSamples);
        let secondaries = || script.secondaries.iter();
        let own_words: usize = script.words.iter().sum();
        script.all_words = secondaries().fold(own_words, |sum, one| sum + one.all_words);
        script.all_events =
            secondaries().fold(script.events.len(), |sum, one| sum + one.all_events);
        Captured {
            script: Arc::new(script),
            loans: self.writer.loans,
            secondaries: self.secondaries,
            is_opaque: self.is_opaque,
            edges: (self.place != Place::BeforeAnyWork).then_some(Edges {
                resumes: self.resumes,
                suspends: self.place == Place::Suspended,
            }),
        }
    }

    /// Ends our statistics query early, before a command that it may not cover.
    pub fn abandon_counting(&mut self) {
        if let Some(kind) = self.writer.end_counting() {
            (self.script.events).extend([Event::Counted(kind), Event::Uncounted]);
        }
    }

    #[inline]
    fn begin(&mut self, scope: Scope, name: Name) {
        self.start_work();
        self.tell_time(Since::Work);
        let color = None;
        self.script.events.push(Event::Begin { scope, name, color });
    }

    #[inline]
    fn end(&mut self, scope: Scope) {
        self.tell_time(Since::Barriers);
        match scope {
            Scope::Label => self.hand_in_work(),
            _ => self.tally.move_to(&mut self.script.events),
        }
        self.script.events.push(Event::End(scope));
    }

    /// Gives the tally to what is innermost. Binds alone wait for the work that they are for.
    #[inline]
    fn hand_in_work(&mut self) {
        if self.tally.has_work(self.writer.is_timeable()) {
            self.tally.move_to(&mut self.script.events);
        }
    }

    fn add_unknown_work(&mut self) {
        let facts = Fact::OF_DRAWS.into_iter().chain(Fact::OF_DISPATCHES);
        self.tally.add_unknown(facts.chain([Fact::BytesCopied]));
    }

    /// An unknown command may begin, end or suspend a pass, so no later place is sure to allow a query.
    fn become_opaque(&mut self) {
        self.is_opaque = true;
        self.writer.untimed.get_or_insert(LossCause::UnknownCommand);
    }

    fn start_by_resuming(&mut self) {
        self.resumes = true;
        // If it were repeated, there might be no legal place to reset its queries in between.
        if self.simultaneous {
            (self.writer.untimed).get_or_insert(LossCause::SimultaneousUse);
        }
    }

    /// Work other than a resumption proves that no pass is suspended.
    #[inline]
    fn start_work(&mut self) {
        if self.place == Place::BeforeAnyWork {
            self.place = Place::Outside;
            self.stamp();
        }
    }

    /// Makes sure of a stamp or a gap here, unless less than `enough` has happened since the last.
    #[inline]
    fn tell_time(&mut self, enough: Since) {
        self.note_unseen_work();
        let moved = self.since >= enough;
        if moved && !self.anchored {
            self.gap();
        }
        if (moved || !self.anchored) && !self.stamp() && self.since != Since::Nothing {
            self.gap();
        }
    }

    /// Draws are only counted unless they are asked for, so a subpass is taken to have some.
    #[inline]
    fn note_unseen_work(&mut self) {
        if !self.times_commands() {
            self.since = Since::Work;
        }
    }

    fn gap(&mut self) {
        let otherwise = match self.context().quirks.tile_based {
            true => LossCause::TileBased,
            false => LossCause::NoPlaceForTimestamp,
        };
        let cause = self.writer.untimed.unwrap_or(otherwise);
        self.script.events.push(Event::Gap(cause));
        (self.since, self.anchored) = (Since::Nothing, false);
    }

    /// Writes a timestamp, if one is legal here and would mean something.
    #[inline]
    fn stamp(&mut self) -> bool {
        let views = match self.place {
            Place::Outside => 1,
            Place::Inside(Inside { views: Some(views) }) if !self.context().quirks.tile_based => {
                views
            }
            _ => return false,
        };
        if !self.writer.timestamp(views) {
            return false;
        }
        // Once a pass has begun, lavapipe reads its clock only when its rasterizer next runs, which
        // may be after the next command. A barrier runs it, and so does another timestamp.
        let is_put_off = self.after_pass && self.context().quirks.is_lavapipe;
        match self.place {
            Place::Outside if is_put_off || self.context().options.isolate => self.writer.isolate(),
            _ if is_put_off => self.writer.unread_timestamp(views),
            _ => {}
        }
        self.script.events.push(Event::Stamp);
        (self.since, self.anchored) = (Since::Nothing, true);
        true
    }

    /// A pass is counted from inside each subpass, where the query can end whenever it must.
    #[inline]
    fn begin_counting(&mut self, kind: Kind) {
        if !self.writer.context.statistics {
            return;
        }
        let legal = match self.place {
            // With several views, some drivers never finish all the queries.
            Place::Inside(inside) => inside.views == Some(1),
            place => place == Place::Outside,
        };
        if !(legal && !self.program_is_counting && self.writer.begin_counting(kind)) {
            self.script.events.push(Event::Uncounted);
        }
    }

    #[inline]
    fn end_counting(&mut self) {
        if let Some(kind) = self.writer.end_counting() {
            self.script.events.push(Event::Counted(kind));
        }
    }
}
