//! The entries of a recording, as protobuf messages. `docs/recordings.md` explains them.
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
    #[prost(message, tag = "1")]
    Run(Run),
    #[prost(message, tag = "2")]
    Setup(Setup),
    #[prost(message, tag = "3")]
    Section(Section),
    #[prost(message, tag = "4")]
    ForgetSections(()),
    #[prost(message, tag = "5")]
    Thread(Thread),
    #[prost(message, tag = "6")]
    Calls(Calls),
    #[prost(message, tag = "7")]
    Metrics(Metrics),
    #[prost(message, tag = "8")]
    Frame(Frame),
    #[prost(message, tag = "9")]
    SingleShot(Summary),
    #[prost(message, tag = "10")]
    FrameEnd(FrameEnd),
    #[prost(message, tag = "11")]
    CompileStart(CompileStart),
    #[prost(message, tag = "12")]
    CompileEnd(CompileEnd),
    #[prost(message, tag = "13")]
    Losses(Losses),
    #[prost(message, tag = "14")]
    Async(Async),
    #[prost(message, tag = "15")]
    Counter(Counter),
    #[prost(uint64, tag = "16")]
    Reset(u64),
    #[prost(message, tag = "17")]
    ClearSingleShots(()),
    #[prost(message, tag = "18")]
    End(()),
    #[prost(message, tag = "19")]
    Experiment(Experiment),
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
