//! The entries of a recording, as protobuf messages. Times are nanoseconds from when the profiler
//! was built. `docs/recordings.md` has the file around them.
//!
//! Old files must always open: add fields and entries under new numbers, and change none.

use prost::{Message, Oneof};

use crate::activity::entries::Activities;

#[derive(Message)]
pub(super) struct Envelope {
    /// `None` for an entry that only a later release knows.
    #[prost(
        oneof = "Entry",
        tags = "1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20"
    )]
    pub entry: Option<Entry>,
}

#[derive(Oneof)]
pub(super) enum Entry {
    /// With the settings that reports depend on. A later one replaces it.
    #[prost(message, tag = "1")]
    Run(Run),
    /// It comes again when it changes.
    #[prost(message, tag = "2")]
    Setup(Setup),
    /// A name, with all else that calls share. Sections are numbered from 0, in the order of these.
    #[prost(message, tag = "3")]
    Section(Section),
    /// That numbering starts afresh.
    #[prost(message, tag = "4")]
    ForgetSections(()),
    /// This and the next two are parts of the next frame or single-shot, whose threads and calls are
    /// each numbered from 0.
    #[prost(message, tag = "5")]
    Thread(Thread),
    #[prost(message, tag = "6")]
    Calls(Calls),
    #[prost(message, tag = "7")]
    Metrics(Metrics),
    /// This and the next complete those parts.
    #[prost(message, tag = "8")]
    Frame(Frame),
    #[prost(message, tag = "9")]
    SingleShot(Summary),
    /// It comes ahead of its frame, for sharing out compile time.
    #[prost(message, tag = "10")]
    FrameEnd(FrameEnd),
    #[prost(message, tag = "11")]
    CompileStart(CompileStart),
    #[prost(message, tag = "12")]
    CompileEnd(CompileEnd),
    /// The counts since the start.
    #[prost(message, tag = "13")]
    Losses(Losses),
    #[prost(message, tag = "14")]
    Async(Async),
    #[prost(message, tag = "15")]
    Counter(Counter),
    /// The frames' statistics start afresh with this frame.
    #[prost(uint64, tag = "16")]
    Reset(u64),
    #[prost(message, tag = "17")]
    ClearSingleShots(()),
    /// A file that lacks it, or LZ4's end mark after it, is cut.
    #[prost(message, tag = "18")]
    End(()),
    /// A later one with the same `id` starts it afresh.
    #[prost(message, tag = "19")]
    Experiment(Experiment),
    /// Only in format 2, which has no sections, calls or frames.
    #[prost(message, tag = "20")]
    Activities(Activities),
}

#[derive(Message)]
pub(super) struct Run {
    #[prost(string, tag = "1")]
    pub program: String,
    #[prost(string, tag = "2")]
    pub profiler_version: String,
    #[prost(uint64, optional, tag = "3")]
    pub unix_seconds: Option<u64>,
    #[prost(message, repeated, tag = "4")]
    pub tags: Vec<Tag>,
    #[prost(message, optional, tag = "5")]
    pub settings: Option<Settings>,
}

#[derive(Message)]
pub(super) struct Tag {
    #[prost(string, tag = "1")]
    pub key: String,
    #[prost(string, tag = "2")]
    pub value: String,
}

#[derive(Message)]
pub(super) struct Settings {
    #[prost(uint64, tag = "1")]
    pub window: u64,
    #[prost(uint64, tag = "2")]
    pub max_age: u64,
    #[prost(uint64, tag = "3")]
    pub max_nodes: u64,
    #[prost(double, tag = "4")]
    pub hitch_factor: f64,
    #[prost(uint64, tag = "5")]
    pub hitch_min_excess: u64,
    #[prost(bool, tag = "6")]
    pub verdict_skips_first_frame: bool,
}

#[derive(Message)]
pub(super) struct Setup {
    #[prost(string, tag = "1")]
    pub device: String,
    #[prost(string, tag = "2")]
    pub driver: String,
    #[prost(string, repeated, tag = "3")]
    pub notes: Vec<String>,
    #[prost(string, repeated, tag = "4")]
    pub queues: Vec<String>,
}

/// `kind` is 0 for work, 1 for waiting, and 2 for an enclosing single-shot that only completes a path.
/// `cpu` and `gpu` are 0 if its calls have that time, 1 if they aren't meant to, and 2 if it was lost.
/// A CPU-only section has no `queue`, and `color` is `0xRRGGBB`.
#[derive(Message)]
pub(super) struct Section {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(uint32, optional, tag = "2")]
    pub queue: Option<u32>,
    #[prost(uint32, tag = "3")]
    pub kind: u32,
    #[prost(uint32, tag = "4")]
    pub cpu: u32,
    #[prost(uint32, tag = "5")]
    pub gpu: u32,
    #[prost(string, optional, tag = "6")]
    pub lost: Option<String>,
    #[prost(bool, tag = "7")]
    pub partial: bool,
    #[prost(uint32, optional, tag = "8")]
    pub color: Option<u32>,
}

#[derive(Message)]
pub(super) struct Thread {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(string, optional, tag = "2")]
    pub name: Option<String>,
}

/// Up to 4,096 calls, parents before their children, in two strings of protobuf's varints. Those that can
/// be negative are in its zigzag form.
///
/// - `tree` has for each call: its section's number less that of the call before it in this entry
///   (zigzag); how many calls back its parent is, or 0 for none; its thread's number.
/// - `times` has: its CPU begin less the guess (zigzag); its CPU time, if its section has one; and if its
///   section has a GPU time, its GPU begin less the guess (zigzag) and that time.
///
/// The guess is where the call's last sibling ended, or else where its parent began, or else 0. A call with
/// no CPU time ends where it begins. One with no GPU time leaves its siblings' GPU guess as it is, and hands
/// it to its children. Sums wrap at 64 bits.
#[derive(Message)]
pub(super) struct Calls {
    /// Kept apart from the times, it repeats in each frame and compresses to nearly nothing.
    #[prost(bytes, tag = "1")]
    pub tree: Vec<u8>,
    #[prost(bytes, tag = "2")]
    pub times: Vec<u8>,
}

#[derive(Message)]
pub(super) struct Metrics {
    #[prost(uint32, tag = "1")]
    pub call: u32,
    #[prost(uint64, optional, tag = "2")]
    pub bytes: Option<u64>,
    #[prost(uint64, optional, tag = "3")]
    pub items: Option<u64>,
    #[prost(message, optional, tag = "4")]
    pub statistics: Option<Invocations>,
    #[prost(message, optional, tag = "5")]
    pub trial: Option<Trial>,
    /// Those that have no field above.
    #[prost(message, repeated, tag = "6")]
    pub facts: Vec<Fact>,
}

/// `kind` is 0 for the call's own count, 1 for one that covers its children, 2 for such a count where other
/// calls were not counted, and 3 for an unknown one.
#[derive(Message)]
pub(super) struct Fact {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(uint32, tag = "2")]
    pub kind: u32,
    #[prost(uint64, tag = "3")]
    pub count: u64,
}

#[derive(Message)]
pub(super) struct Experiment {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(string, repeated, tag = "3")]
    pub variants: Vec<String>,
    #[prost(double, tag = "4")]
    pub margin: f64,
}

/// A use of an experiment. The two blocks that belong together have the same `round`.
#[derive(Message)]
pub(super) struct Trial {
    #[prost(uint32, tag = "1")]
    pub experiment: u32,
    #[prost(uint32, tag = "2")]
    pub variant: u32,
    #[prost(uint32, tag = "3")]
    pub round: u32,
    #[prost(bool, tag = "4")]
    pub is_backwards: bool,
}

#[derive(Message)]
pub(super) struct Invocations {
    #[prost(uint64, optional, tag = "1")]
    pub vertex: Option<u64>,
    #[prost(uint64, optional, tag = "2")]
    pub fragment: Option<u64>,
    #[prost(uint64, optional, tag = "3")]
    pub compute: Option<u64>,
}

/// `interval` and `cpu` are the lengths from `end` back to the last frame's end and to `begin_frame`.
/// `reading` is the part of the interval that went on the profiler's own read-back.
#[derive(Message)]
pub(super) struct Frame {
    #[prost(uint64, tag = "1")]
    pub number: u64,
    #[prost(uint64, tag = "2")]
    pub end: u64,
    #[prost(uint64, optional, tag = "3")]
    pub interval: Option<u64>,
    #[prost(uint64, optional, tag = "4")]
    pub cpu: Option<u64>,
    #[prost(message, required, tag = "5")]
    pub summary: Summary,
    #[prost(uint64, tag = "6")]
    pub reading: u64,
}

#[derive(Message)]
pub(super) struct Summary {
    #[prost(message, repeated, tag = "1")]
    pub queues: Vec<Queue>,
    #[prost(bool, tag = "2")]
    pub incomplete: bool,
}

/// GPU times count from `base_tick`. The time `t` goes on the CPU's timeline at
/// `origin + (t - first) * (1 - squeeze)`. `unknown` is the part of the span that lies between command
/// buffers. It is absent from the files of version 0.2, whose spans count as work.
#[derive(Message)]
pub(super) struct Queue {
    #[prost(uint32, tag = "1")]
    pub queue: u32,
    #[prost(uint64, tag = "2")]
    pub base_tick: u64,
    #[prost(sint64, optional, tag = "3")]
    pub frame_begin: Option<i64>,
    #[prost(sint64, optional, tag = "4")]
    pub frame_end: Option<i64>,
    #[prost(bool, tag = "5")]
    pub broken: bool,
    #[prost(sint64, tag = "6")]
    pub origin: i64,
    #[prost(sint64, tag = "7")]
    pub first: i64,
    #[prost(double, tag = "8")]
    pub squeeze: f64,
    #[prost(bool, tag = "9")]
    pub calibrated: bool,
    #[prost(uint64, tag = "10")]
    pub idle: u64,
    #[prost(uint64, tag = "11")]
    pub unknown: u64,
}

#[derive(Message)]
pub(super) struct FrameEnd {
    #[prost(uint64, tag = "1")]
    pub number: u64,
    #[prost(uint64, tag = "2")]
    pub time: u64,
}

#[derive(Message)]
pub(super) struct CompileStart {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(uint64, tag = "3")]
    pub pipelines: u64,
    #[prost(uint64, tag = "4")]
    pub time: u64,
}

#[derive(Message)]
pub(super) struct CompileEnd {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(string, tag = "2")]
    pub name: String,
    #[prost(message, required, tag = "3")]
    pub thread: Thread,
    #[prost(uint64, tag = "4")]
    pub start: u64,
    #[prost(uint64, tag = "5")]
    pub end: u64,
    #[prost(uint64, tag = "6")]
    pub pipelines: u64,
    #[prost(uint64, tag = "7")]
    pub declined: u64,
    #[prost(uint64, tag = "8")]
    pub cache_hits: u64,
    #[prost(bool, optional, tag = "9")]
    pub cache_hit: Option<bool>,
}

#[derive(Message)]
pub(super) struct Losses {
    #[prost(message, repeated, tag = "1")]
    pub losses: Vec<Loss>,
}

#[derive(Message)]
pub(super) struct Loss {
    #[prost(string, tag = "1")]
    pub cause: String,
    #[prost(uint64, tag = "2")]
    pub count: u64,
}

#[derive(Message)]
pub(super) struct Async {
    #[prost(string, tag = "1")]
    pub track: String,
    #[prost(string, tag = "2")]
    pub category: String,
    #[prost(string, tag = "3")]
    pub name: String,
    #[prost(uint64, tag = "4")]
    pub start: u64,
    #[prost(uint64, tag = "5")]
    pub end: u64,
}

#[derive(Message)]
pub(super) struct Counter {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(uint64, tag = "2")]
    pub time: u64,
    #[prost(double, tag = "3")]
    pub value: f64,
}
