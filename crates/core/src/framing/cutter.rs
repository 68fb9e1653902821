//! Cutting a run into frames by one rule.
//!
//! A rule's signs cut the work into *pieces*. Each is a frame, unless it is loading or part of a cycle.

use foldhash::HashMap;

use super::sign::Sign;
use crate::activity::Contents;
use crate::model::FrameEnd;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rule {
    pub end: FrameEnd,
    /// The window whose presents count.
    pub window: u32,
    /// How many pieces at the start are loading.
    pub loading: u64,
    /// The kinds of the pieces that make one frame together, if there are several.
    pub cycle: Vec<u64>,
    /// A program with frames in flight submits its first few before it waits at all. That piece
    /// is cut this many times, each after this many submits with shaders.
    pub head_start: (u64, u64),
}

/// What the work since the last cut was.
#[derive(Clone, Debug, PartialEq)]
pub enum Cut {
    Frame {
        /// It is unknown after a stretch that was left out.
        start: Option<u64>,
        end: u64,
        /// The program was seen to end it then. Otherwise that is only when it went on.
        has_ended: bool,
        contents: Contents,
    },
    /// It belongs to no frame.
    Loading,
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Open,
    /// The piece is whole, and lasts until the program has waited for it or goes on.
    Whole,
    /// The piece is whole, and ends then unless the program has more to wait for.
    At(u64),
}

pub struct Cutter {
    rule: Rule,
    /// The rule's sign has been seen, so loading is over.
    is_running: bool,
    pieces: u64,
    piece: Contents,
    ending: Ending,
    /// The pieces of the cycle so far, and how many they are.
    frame: (Contents, usize),
    start: Option<u64>,
    is_start_lost: bool,
    /// By queue: its outermost label, and how many are open.
    labels: HashMap<usize, (u64, u32)>,
    /// The outermost label that began last.
    pub label: u64,
}

impl Cutter {
    pub fn new(rule: Rule) -> Self {
        Self {
            is_running: !matches!(rule.end, FrameEnd::Present | FrameEnd::Label),
            rule,
            pieces: 0,
            piece: Contents::default(),
            ending: Ending::Open,
            frame: Default::default(),
            start: None,
            is_start_lost: false,
            labels: HashMap::default(),
            label: 0,
        }
    }

    pub fn is_in_label(&self) -> bool {
        self.labels.values().any(|&(_, open)| open > 0)
    }

    /// Whether the next submit would be the first of its piece.
    pub fn is_between_pieces(&self) -> bool {
        self.ending != Ending::Open || !self.piece.has_work
    }

    /// Gives the cut that comes before this sign's own work, if there is one.
    pub fn take_in(&mut self, time: u64, sign: Sign<'_>) -> Option<Cut> {
        match (sign, self.rule.end) {
            (Sign::Submit { contents }, _) if !contents.has_work => None,
            (Sign::Submit { contents }, end) => {
                let (cuts, submits) = &mut self.rule.head_start;
                if *cuts > 0 && contents.has_shaders && self.piece.with_shaders == *submits {
                    (*cuts, self.ending) = (*cuts - 1, Ending::Whole);
                }
                let cut = self.close(time);
                self.start_at(time);
                self.piece.add(contents);
                if end == FrameEnd::Submit || !self.is_running {
                    self.ending = Ending::Whole;
                }
                cut
            }
            (
                Sign::Wait {
                    length,
                    gpu_had_work,
                },
                end,
            ) => {
                let ends_piece = match self.ending {
                    Ending::Open => end == FrameEnd::Wait && self.piece.has_work,
                    Ending::Whole => true,
                    Ending::At(_) => gpu_had_work,
                };
                if ends_piece {
                    self.ending = Ending::At(time + length);
                }
                None
            }
            (Sign::Parked { length }, _) => {
                let cut = self.close(time);
                self.start = self.start.map(|start| start.saturating_add(length));
                cut
            }
            (Sign::LeftOut, _) => {
                let cut = self.close(time);
                self.is_start_lost = true;
                self.labels.clear();
                cut
            }
            (Sign::Marker, FrameEnd::Marker) => {
                self.end_at(time);
                None
            }
            (Sign::LabelBegin { queue, name }, FrameEnd::Label) => {
                self.begin_label(time, queue, name)
            }
            (Sign::LabelEnd { queue }, FrameEnd::Label) => {
                let (_, open) = self.labels.get_mut(&queue).filter(|it| it.1 > 0)?;
                *open -= 1;
                if *open == 0 {
                    self.end_at(time);
                }
                None
            }
            (Sign::Acquire, FrameEnd::Present) => self.start_running(time),
            (Sign::Present { window }, FrameEnd::Present) if window == self.rule.window => {
                self.is_running = true;
                self.ending = Ending::At(time);
                self.close(time)
            }
            _ => None,
        }
    }

    /// Makes a last step of the work that no sign has followed, so that totals have it.
    pub fn end_last_step(&mut self) {
        let has_shaders = self.piece.has_shaders || self.frame.0.has_shaders;
        if self.rule.end.makes_steps() && self.is_running && has_shaders {
            self.rule.cycle.clear();
            if self.ending == Ending::Open {
                self.ending = Ending::Whole;
            }
        }
    }

    /// Says what the rest of the run was, if it has work. Its last work had ended by `time`.
    pub fn finish(&mut self, time: u64) -> Option<Cut> {
        // A program that never ends its labels leaves the last one open too.
        if self.is_in_label() && self.piece.has_work && self.ending == Ending::Open {
            self.ending = Ending::Whole;
        }
        let cut = self.close(time);
        cut.or((self.piece.has_work || self.frame.1 > 0).then_some(Cut::Loading))
    }

    fn begin_label(&mut self, time: u64, queue: usize, name: u64) -> Option<Cut> {
        let (outermost, open) = self.labels.entry(queue).or_default();
        if *open > 0 && *outermost != name {
            *open = open.saturating_add(1);
            return None;
        }
        let begins_again = std::mem::replace(open, 1) > 0;
        *outermost = name;
        if begins_again && self.piece.has_work && self.ending == Ending::Open {
            self.ending = Ending::Whole;
        }
        let cut = self.start_running(time);
        self.label = name;
        cut
    }

    fn start_running(&mut self, time: u64) -> Option<Cut> {
        let cut = self.close(time);
        self.is_running = true;
        self.start_at(time);
        cut
    }

    fn start_at(&mut self, time: u64) {
        if self.is_running {
            self.start.get_or_insert(time);
        }
    }

    fn end_at(&mut self, time: u64) {
        if self.piece.has_work && self.ending == Ending::Open {
            self.ending = Ending::At(time);
        }
    }

    /// Ends the piece if it is whole.
    fn close(&mut self, now: u64) -> Option<Cut> {
        let (end, has_ended) = match std::mem::replace(&mut self.ending, Ending::Open) {
            Ending::Open => return None,
            Ending::Whole => (now, false),
            Ending::At(time) => (time, true),
        };
        let piece = std::mem::take(&mut self.piece);
        self.pieces += u64::from(self.is_running);
        if !self.is_running || self.pieces <= self.rule.loading {
            self.start = None;
            return Some(Cut::Loading);
        }
        let (contents, count) = &mut self.frame;
        contents.add(&piece);
        let is_in_cycle = self.rule.cycle.get(*count) == Some(&piece.kind());
        *count += 1;
        if is_in_cycle && *count < self.rule.cycle.len() {
            return None;
        }
        // Threads can report in another order than they read the clock in.
        let end = end.max(self.start.unwrap_or(0));
        let is_start_lost = std::mem::take(&mut self.is_start_lost);
        Some(Cut::Frame {
            start: self.start.replace(end).filter(|_| !is_start_lost),
            end,
            has_ended,
            contents: std::mem::take(&mut self.frame).0,
        })
    }
}
