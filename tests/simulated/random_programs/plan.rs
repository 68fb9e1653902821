//! Random programs that keep the safety contract.

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;

/// The graphics queue and the compute queue.
pub const QUEUES: usize = 2;
pub const PRERECORDED_BUFFERS: usize = 2;
pub const SUBMIT_DEADLINE: u64 = 4;

#[derive(Clone, Debug)]
pub struct Program {
    pub host_query_reset: bool,
    pub valid_bits: [u32; QUEUES],
    /// The ticks from the start to a wrap of every counter. With `None`, the counter is far from a
    /// wrap, where a zero could be true, and the driver spoils samples and restarts the counter.
    pub wrap_after: Option<u64>,
    pub frame_delay: u32,
    pub max_pending_frames: usize,
    pub frames: Vec<FramePlan>,
}

#[derive(Clone, Debug, Default)]
pub struct FramePlan {
    /// A queue with no buffer sits the frame out.
    pub buffers: [Vec<BufferPlan>; QUEUES],
    pub single_shot: Option<BufferPlan>,
    /// Which pre-recorded buffer to submit, and whether to record it anew first.
    pub prerecorded: Option<(usize, bool)>,
    /// How many submits each queue still has pending afterwards, if it runs at all.
    pub lag: [Option<usize>; QUEUES],
    pub flush: bool,
    pub fault: Option<Fault>,
}

/// What the driver gets wrong for one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    PoolCreation,
    EventCreation,
    Reads,
    LateAvailability,
    /// The counter starts anew before the frame.
    Restart,
    /// The counter stands still for a while before the frame.
    PowerDown,
}

#[derive(Clone, Debug)]
pub struct BufferPlan {
    pub steps: Vec<Step>,
    /// How many frames later it is submitted, unless it is thrown away.
    pub delay: Option<u64>,
}

#[derive(Clone, Debug)]
pub enum Step {
    Work(u64),
    Sleep(u64),
    SetLabels(bool),
    SetEnabled(bool),
    Section(Kind, char, Vec<Step>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Gpu,
    Cpu,
    /// A GPU section on a new thread, in a secondary buffer.
    Worker,
    /// A GPU section in a render pass with this many views.
    Multiview(u32),
    /// A GPU section that runs this many times in a row.
    Repeated(usize),
    /// A GPU section whose begin, end or both read as these.
    Spoiled([Option<u64>; 2]),
}

fn spoiled_samples() -> impl Strategy<Value = [Option<u64>; 2]> {
    let samples = [(); 2].map(|()| proptest::sample::select(&[None, Some(0), Some(u64::MAX)]));
    samples.prop_filter("one at least", |samples| *samples != [None; 2])
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let leaf = prop_oneof![
        20 => (0..50_000_u64).prop_map(Step::Work),
        8 => (0..50_000_u64).prop_map(Step::Sleep),
        3 => any::<bool>().prop_map(Step::SetLabels),
        1 => proptest::bool::weighted(0.8).prop_map(Step::SetEnabled),
    ];
    let step = leaf.prop_recursive(3, 12, 3, |inner| {
        let kind = prop_oneof![
            30 => Just(Kind::Gpu),
            8 => Just(Kind::Cpu),
            3 => Just(Kind::Worker),
            3 => (2..=32_u32).prop_map(Kind::Multiview),
            1 => (2..20_usize).prop_map(Kind::Repeated),
            3 => spoiled_samples().prop_map(Kind::Spoiled),
        ];
        (kind, proptest::char::range('a', 'c'), vec(inner, 0..4))
            .prop_map(|(kind, name, steps)| Step::Section(kind, name, steps))
    });
    vec(step, 0..4)
}

fn buffer(max_delay: u64) -> impl Strategy<Value = BufferPlan> {
    let delay = prop_oneof![3 => Just(0), 1 => 0..=max_delay];
    (steps(), weighted(0.9, delay)).prop_map(|(steps, delay)| BufferPlan { steps, delay })
}

fn frame() -> impl Strategy<Value = FramePlan> {
    let buffers = [1..4, 0..2].map(|count| vec(buffer(SUBMIT_DEADLINE), count));
    let prerecorded = (0..PRERECORDED_BUFFERS, proptest::bool::weighted(0.2));
    let lag = [0.5, 0.2].map(|chance| weighted(chance, 0..4_usize));
    let fault = proptest::sample::select(&[
        Fault::PoolCreation,
        Fault::EventCreation,
        Fault::Reads,
        Fault::LateAvailability,
        Fault::Restart,
        Fault::PowerDown,
    ]);
    let extras = (
        weighted(0.2, buffer(30)),
        weighted(0.3, prerecorded),
        weighted(0.15, fault),
    );
    (buffers, extras, lag, proptest::bool::weighted(0.2)).prop_map(
        |(buffers, (single_shot, prerecorded, fault), lag, flush)| FramePlan {
            buffers,
            single_shot,
            prerecorded,
            lag,
            flush,
            fault,
        },
    )
}

pub fn program() -> impl Strategy<Value = Program> {
    let bits = [(); QUEUES].map(|()| prop_oneof![Just(36_u32), Just(64)]);
    let pending = prop_oneof![Just(8_usize), Just(64)];
    let wrap_after = weighted(0.5, 0..5_000_000_u64);
    let settings = (any::<bool>(), bits, wrap_after, 1..6_u32, pending);
    (settings, vec(frame(), 0..40)).prop_map(|(settings, frames)| Program {
        host_query_reset: settings.0,
        valid_bits: settings.1,
        wrap_after: settings.2,
        frame_delay: settings.3,
        max_pending_frames: settings.4,
        frames,
    })
}
