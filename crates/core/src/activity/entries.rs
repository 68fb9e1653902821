//! The layer's entries, as protobuf messages. Times count from the device's creation.
//! `docs/recordings.md` has the file around them.
//!
//! Old files must always open: add fields and entries under new numbers, and change none.

use prost::{Message, Oneof};

use super::details::Detail;
pub use super::memory::{Heap, Memory, Resource, Resources};
pub use super::shaders::{Code, Compiled, Executable, Statistic};
use crate::model::kernel::Kernel;

#[derive(Message)]
pub struct Activities {
    #[prost(message, repeated, tag = "1")]
    pub list: Vec<Activity>,
}

#[derive(Clone, Message)]
pub struct Activity {
    /// How long after the activity before it, in units of [`Device::time_unit`].
    #[prost(sint64, tag = "1")]
    pub delay: i64,
    /// `None` for one that only a later release knows.
    #[prost(
        oneof = "What",
        tags = "2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,30,40,41,42,43,50,51,52"
    )]
    pub what: Option<What>,
}

#[derive(Clone, Oneof)]
pub enum What {
    #[prost(message, tag = "2")]
    Submit(Submit),
    #[prost(message, tag = "3")]
    Results(Results),
    #[prost(message, tag = "4")]
    Wait(Wait),
    #[prost(message, tag = "5")]
    Acquire(()),
    #[prost(message, tag = "6")]
    Present(Present),
    #[prost(message, tag = "7")]
    LabelBegin(Label),
    /// On the queue of this number.
    #[prost(uint32, tag = "8")]
    LabelEnd(u32),
    /// The program says that a frame ends with what it has submitted so far.
    #[prost(message, tag = "9")]
    Marker(()),
    #[prost(message, tag = "10")]
    ThreadTimes(ThreadTimes),
    #[prost(string, tag = "11")]
    Name(String),
    #[prost(message, tag = "12")]
    Script(Script),
    /// Names, details and scripts are numbered afresh.
    #[prost(message, tag = "13")]
    Forget(()),
    /// The program waits this long for its turn on the GPU.
    #[prost(uint64, tag = "14")]
    Parked(u64),
    #[prost(message, tag = "15")]
    Device(Device),
    /// The nanoseconds in a tick from now on.
    #[prost(float, tag = "16")]
    Period(f32),
    #[prost(message, tag = "17")]
    Queue(Queue),
    #[prost(message, tag = "18")]
    Thread(Thread),
    #[prost(message, tag = "19")]
    Swapchain(Swapchain),
    #[prost(uint64, tag = "20")]
    SwapchainDestroyed(u64),
    /// Activities before this one were left out.
    #[prost(message, tag = "21")]
    LeftOut(()),
    /// The frames or the time that were asked for are there, so the layer ends the program.
    #[prost(message, tag = "22")]
    Enough(()),
    /// Whether what follows is paused, and so is no part of any report.
    #[prost(bool, tag = "23")]
    Paused(bool),
    /// The user has taken a baseline.
    #[prost(message, tag = "24")]
    Baseline(()),
    /// The ticks that one of the layer's timestamps takes the GPU.
    #[prost(uint64, tag = "25")]
    TimestampCost(u64),
    #[prost(message, tag = "30")]
    Detail(Detail),
    #[prost(message, tag = "40")]
    Memory(Memory),
    #[prost(message, tag = "41")]
    Resources(Resources),
    #[prost(message, tag = "42")]
    Code(Code),
    #[prost(message, tag = "43")]
    Compiled(Compiled),
    #[prost(message, tag = "50")]
    Kernel(Kernel),
    /// The layer has just spent this long making a kernel's twin, in a call of the program's.
    #[prost(uint64, tag = "51")]
    TwinMade(u64),
    /// A sentence for the report.
    #[prost(string, tag = "52")]
    Note(String),
}

#[derive(Clone, Message)]
pub struct Device {
    #[prost(bool, tag = "1")]
    pub period_varies: bool,
    #[prost(bool, tag = "2")]
    pub can_present: bool,
    /// What the user asked for.
    #[prost(string, optional, tag = "3")]
    pub frame_end: Option<String>,
    #[prost(uint64, optional, tag = "4")]
    pub frame_limit: Option<u64>,
    /// The name that the program gave Vulkan for its engine or, without one, for itself.
    #[prost(string, tag = "5")]
    pub engine: String,
    /// The nanoseconds in a unit of the later delays, and of the lengths of submits and waits, if
    /// that is more than 1. Each of those is then about a byte shorter.
    #[prost(uint32, tag = "6")]
    pub time_unit: u32,
    /// One frame in this many is timed, if that is not all of them.
    #[prost(uint64, optional, tag = "7")]
    pub every: Option<u64>,
    #[prost(message, repeated, tag = "10")]
    pub heaps: Vec<Heap>,
    /// Kernels are counted.
    #[prost(bool, tag = "11")]
    pub counts: bool,
    /// See [`Peaks::of`](crate::model::Peaks::of).
    #[prost(double, repeated, tag = "12")]
    pub peaks: Vec<f64>,
}

/// Queues are numbered from 0, in the order of these entries.
#[derive(Clone, Message)]
pub struct Queue {
    #[prost(string, tag = "1")]
    pub name: String,
    #[prost(bool, tag = "2")]
    pub has_graphics: bool,
    #[prost(uint32, tag = "3")]
    pub valid_bits: u32,
}

#[derive(Clone, Message)]
pub struct Thread {
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(string, tag = "2")]
    pub name: String,
}

#[derive(Clone, Message)]
pub struct Script {
    /// See [`Step`](super::Step).
    #[prost(uint64, repeated, tag = "1")]
    pub steps: Vec<u64>,
    /// In place of steps: the script that it repeats, and how the count of each fact differs from that.
    #[prost(uint32, optional, tag = "2")]
    pub like: Option<u32>,
    #[prost(sint64, repeated, tag = "3")]
    pub changes: Vec<i64>,
}

#[derive(Clone, Message)]
pub struct Submit {
    #[prost(uint32, tag = "1")]
    pub queue: u32,
    #[prost(uint32, tag = "2")]
    pub thread: u32,
    /// How long the call took.
    #[prost(uint64, tag = "3")]
    pub length: u64,
    #[prost(message, repeated, tag = "4")]
    pub batches: Vec<Batch>,
}

#[derive(Clone, Message)]
pub struct Batch {
    /// One for each command buffer.
    #[prost(uint32, repeated, tag = "1")]
    pub scripts: Vec<u32>,
    #[prost(bool, tag = "2")]
    pub waits_for_semaphore: bool,
}

/// What the GPU wrote in one submit. Its time is when the layer saw that.
#[derive(Clone, Message)]
pub struct Results {
    /// How many submits have come since.
    #[prost(uint64, tag = "1")]
    pub later_submits: u64,
    /// Each less the one before it in the file. They wrap.
    #[prost(sint64, repeated, tag = "2")]
    pub ticks: Vec<i64>,
    #[prost(uint64, repeated, tag = "3")]
    pub counts: Vec<u64>,
    /// Why there are none.
    #[prost(string, optional, tag = "4")]
    pub lost: Option<String>,
}

/// A call that blocked, or polls in a row. Its time is when it began.
#[derive(Clone, Message)]
pub struct Wait {
    #[prost(uint32, tag = "1")]
    pub thread: u32,
    #[prost(uint32, tag = "2")]
    pub name: u32,
    #[prost(uint64, tag = "3")]
    pub length: u64,
    /// It was a wait for submitted work, and that work had ended when it returned.
    #[prost(bool, tag = "4")]
    pub saw_work_end: bool,
    /// The newest submit was unfinished when it began.
    #[prost(bool, tag = "5")]
    pub gpu_had_work: bool,
    /// The newest submit was finished when it returned.
    #[prost(bool, tag = "6")]
    pub gpu_was_done: bool,
    /// Its thread has never recorded, submitted or presented.
    #[prost(bool, tag = "7")]
    pub is_on_helper: bool,
    /// It was an acquire, a present or a wait for one.
    #[prost(bool, tag = "8")]
    pub is_for_display: bool,
}

#[derive(Clone, Message)]
pub struct Present {
    #[prost(uint64, repeated, tag = "1")]
    pub swapchains: Vec<u64>,
}

#[derive(Clone, Message)]
pub struct Swapchain {
    #[prost(uint64, tag = "1")]
    pub id: u64,
    #[prost(uint64, tag = "2")]
    pub surface: u64,
    #[prost(uint32, tag = "3")]
    pub width: u32,
    #[prost(uint32, tag = "4")]
    pub height: u32,
}

#[derive(Clone, Message)]
pub struct Label {
    #[prost(uint32, tag = "1")]
    pub queue: u32,
    #[prost(uint32, tag = "2")]
    pub name: u32,
    /// `0xRRGGBB`
    #[prost(uint32, optional, tag = "3")]
    pub color: Option<u32>,
}

/// All the work of the program's threads since the last of these.
#[derive(Clone, Message)]
pub struct ThreadTimes {
    #[prost(message, repeated, tag = "1")]
    pub list: Vec<Work>,
    /// More of them, in half the bytes. Each has four numbers: its thread and its age, less those of
    /// the one before it; its length; and its CPU time less that. Times are in units of 100 ns.
    #[prost(sint64, repeated, tag = "2")]
    pub packed: Vec<i64>,
}

impl ThreadTimes {
    const UNIT: u64 = 100;

    pub fn of(list: impl IntoIterator<Item = Work>) -> Self {
        let (mut packed, mut before) = (Vec::new(), [0; 2]);
        for work in list {
            let units = |time: u64| (time.saturating_add(Self::UNIT / 2) / Self::UNIT) as i64;
            let [age, length, cpu] = [work.age, work.length, work.cpu].map(units);
            let thread = i64::from(work.thread);
            packed.extend([thread - before[0], age - before[1], length, cpu - length]);
            before = [thread, age];
        }
        Self {
            list: Vec::new(),
            packed,
        }
    }

    pub(super) fn all(&self) -> impl Iterator<Item = Work> {
        let (mut thread, mut age) = (0_i64, 0_i64);
        let unpacked =
            self.packed
                .as_chunks()
                .0
                .iter()
                .map(move |&[by, later, length, more]: &[i64; 4]| {
                    (thread, age) = (thread.wrapping_add(by), age.wrapping_add(later));
                    let times = [age, length, length.wrapping_add(more)];
                    let [age, length, cpu] = times.map(|it| (it as u64).saturating_mul(Self::UNIT));
                    Work {
                        thread: thread as u32,
                        age,
                        length,
                        cpu,
                    }
                });
        self.list.iter().copied().chain(unpacked)
    }
}

/// CPU time that a thread spent outside waits, somewhere in a stretch of time.
#[derive(Clone, Copy, Message)]
pub struct Work {
    #[prost(uint32, tag = "1")]
    pub thread: u32,
    /// How long before its entry's time the stretch ended.
    #[prost(uint64, tag = "2")]
    pub age: u64,
    #[prost(uint64, tag = "3")]
    pub length: u64,
    #[prost(uint64, tag = "4")]
    pub cpu: u64,
}
