//! The first look at a run: what ends its frames, which labels are one row, and how far it has come.

use super::cutter::Rule;
use super::kernels::{KernelSurvey, Kernels};
use super::notes::note_on_no_labels;
use super::numbering::Numbering;
use super::pauses::Pauses;
use super::rows::{RowSurvey, Rows};
use super::rules::Rules;
use super::sign::signs_of;
use super::windows::Windows;
use crate::activity::{Decoder, Event, Scope, Step};
use crate::model::FrameEnd;

const SECOND: u64 = 1_000_000_000;
/// How long a program with a window may load before its steps count towards a frame limit.
const LOADING_TIME: u64 = 60 * SECOND;
/// Steps count once there have been this many submits with a shader among them, or after this long.
const SETTLING_SUBMITS: u64 = 64;
const SETTLING_TIME: u64 = 3 * SECOND;

#[derive(Default)]
pub struct Survey {
    rules: Rules,
    windows: Windows,
    pauses: Pauses,
    numbering: Numbering,
    rows: RowSurvey,
    kernels: KernelSurvey,
    /// What the user asked for when it was recorded.
    given: Option<FrameEnd>,
    limit: Option<u64>,
    now: u64,
    first_submit: Option<u64>,
    first_window: Option<u64>,
    period: f32,
    gpu_time: u64,
    /// The nanoseconds that one of the layer's timestamps takes the GPU, or 0.
    pub(super) timestamp_cost: u64,
    has_ended_program: bool,
    has_labels: bool,
    /// Some pass or shader has no name of the program's.
    has_nameless: bool,
    engine: String,
}

impl Survey {
    pub fn take_in(&mut self, time: u64, event: &Event) {
        self.now = self.now.max(time);
        signs_of(event, &mut self.windows, |sign| {
            self.rules.take_in(time, sign)
        });
        self.pauses.take_in(time, event);
        self.rules.paused_until = self.pauses.until();
        self.rows.take_in(event);
        self.kernels.take_in(event);
        match event {
            Event::Device(device) => {
                self.given = device.frame_end.as_deref().and_then(FrameEnd::sign_named);
                self.limit = device.frame_limit;
                self.engine.clone_from(&device.engine);
            }
            Event::Submit(submit) => {
                self.first_submit.get_or_insert(time);
                for step in submit.scripts().flat_map(|script| &script.steps) {
                    match step {
                        Step::Begin(Scope::Label, name, _) => {
                            self.has_labels = true;
                            self.numbering.add(name, submit.number);
                        }
                        Step::Begin(Scope::Pass | Scope::Shader, name, _) if !self.has_nameless => {
                            self.has_nameless = is_nameless(&name.text);
                        }
                        _ => {}
                    }
                }
            }
            Event::Results {
                words: Ok([ticks, _]),
                ..
            } => {
                let span = ticks
                    .last()
                    .zip(ticks.first())
                    .map_or(0, |(last, first)| last.saturating_sub(*first));
                self.gpu_time = self
                    .gpu_time
                    .saturating_add((span as f64 * f64::from(self.period)) as u64);
            }
            Event::LabelBegin { name, .. } => self.numbering.add(name, self.rules.submits),
            Event::Swapchain(_) => _ = self.first_window.get_or_insert(time),
            Event::Period(period) => self.period = *period,
            Event::TimestampCost(ticks) => {
                self.timestamp_cost = (*ticks as f64 * f64::from(self.period)) as u64
            }
            Event::Enough => self.has_ended_program = true,
            _ => {}
        }
    }

    /// No more events will come.
    pub fn finish(&mut self) {
        self.rules.finish(self.now);
    }

    /// The whole frames so far, or a few less.
    pub fn frames(&self) -> u64 {
        self.rules
            .frames(&self.rule(None))
            .min(self.limit.unwrap_or(u64::MAX))
    }

    /// For a [`Sampler`](super::Sampler).
    pub fn signs_in_a_frame(&self) -> u64 {
        self.rules.signs_in_a_frame(&self.rule(None))
    }

    /// Roughly the nanoseconds that all submits so far have taken on the GPU.
    pub fn gpu_time(&self) -> u64 {
        self.gpu_time
    }

    pub fn is_paused(&self) -> bool {
        self.pauses.is_paused()
    }

    pub fn has_ended_program(&self) -> bool {
        self.has_ended_program
    }

    /// Whether the frames that were asked for are there, by a rule that is likely to stand.
    pub fn has_enough(&self) -> bool {
        self.limit == Some(self.frames()) && self.settled_end().is_some()
    }

    /// What ends a frame, once that is likely to stand.
    pub fn settled_end(&self) -> Option<FrameEnd> {
        let end = self.given.unwrap_or_else(|| self.rules.best());
        let has_passed =
            |since: Option<u64>, time| since.is_none_or(|since| self.now - since > time);
        let has_seen_much = self.rules.submits >= SETTLING_SUBMITS && self.rules.has_seen_shaders();
        let has_settled = has_seen_much || has_passed(self.first_submit, SETTLING_TIME);
        let is_sure = self.given.is_some() || !end.makes_steps();
        (is_sure || (has_settled && has_passed(self.first_window, LOADING_TIME))).then_some(end)
    }

    /// A decoder for the second reading, which gives labels the names of their rows.
    pub fn decoder(&self, first: &Decoder) -> Decoder {
        Decoder::after(first, self.numbering.renamer())
    }

    pub(super) fn note(&self) -> Option<String> {
        (self.has_nameless && !self.has_labels).then(|| note_on_no_labels(&self.engine))
    }

    pub(super) fn rows(&self, by_shape: bool) -> Rows {
        Rows::new(self.rows.clone(), by_shape)
    }

    pub(super) fn kernels(&self) -> Option<Kernels> {
        self.kernels.kernels(&self.rows.shapes)
    }

    pub(super) fn rule(&self, wanted: Option<FrameEnd>) -> Rule {
        self.rules.rule(wanted.or(self.given), &self.windows.pixels)
    }

    /// The limit is a number of the frames that the layer counted, and of no others.
    pub(super) fn limit_for(&self, rule: &Rule) -> u64 {
        let limit = self.limit.filter(|_| *rule == self.rule(None));
        limit.unwrap_or(u64::MAX)
    }
}

/// As `dispatch #93868c` and `pass 500x500 D16_UNORM` are.
fn is_nameless(row: &str) -> bool {
    let name = row.split_once(' ').map_or("", |(_, name)| name);
    name.starts_with(|it: char| it == '#' || it.is_ascii_digit())
}
