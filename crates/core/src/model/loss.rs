//! Why something was not measured, and how often that happened.

use std::fmt;
use std::sync::atomic::{
    AtomicU64,
    Ordering::{Acquire, Relaxed, Release},
};

macro_rules! loss_causes {
    ($($variant:ident $name:literal $explanation:literal,)*) => {
        /// Why a measurement is missing, or which misuse the profiler worked around.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum LossCause {
            $(#[doc = $explanation] $variant,)*
        }

        impl LossCause {
            #[doc(hidden)]
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The stable name, as in the printed report and the keys of the JSON's `lost`.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            /// What happened and what to do about it.
            pub const fn explanation(self) -> &'static str {
                match self {
                    $(Self::$variant => $explanation,)*
                }
            }
        }
    };
}

loss_causes! {
    NoTimestamps "no_timestamps"
        "The queue family has no timestamps (`timestampValidBits` is 0). For GPU times, use \
         another family or device.",
    BadTimestampPeriod "bad_timestamp_period"
        "The driver's `timestampPeriod` is not a positive number, or the CPU's clock contradicts \
         it. For GPU times, update the driver.",
    NeedsHostQueryReset "needs_host_query_reset"
        "The queue family has neither graphics nor compute, so it cannot reset queries. Switch \
         on the `hostQueryReset` feature and build with `host_query_reset(true)`.",
    OutsideFrame "outside_frame"
        "A GPU section began outside both a frame and a GPU single-shot. Call `begin_frame` on \
         its queue's handle first, or use `single_shot`.",
    LeftOpen "left_open"
        "A section was still open when its frame ended. End every guard before `end_frame`, or \
         use a single-shot for work that outlives a frame.",
    ParentEnded "parent_ended"
        "A section named a parent whose frame or single-shot was over, or that belongs to \
         another profiler. Take a new `Section::id` each frame, and join workers before \
         `end_frame`.",
    FrameBegunTwice "frame_begun_twice"
        "`begin_frame` was called twice on one queue, so the first frame was ended for you. Call \
         `end_frame` once per frame.",
    FrameNotBegun "frame_not_begun"
        "`end_frame` was called with no frame begun. Call `begin_frame` first, and `end_frame` \
         on one handle only.",
    FrameNotEnded "frame_not_ended"
        "Sections were waiting for `end_frame` at `destroy`. End each frame, or use single-shots \
         in a program without frames.",
    NoHeadroom "no_headroom"
        "More sections came than had queries reset for them; the next frame, or the next \
         single-shot or pre-recorded buffer of that name, has room. Say how many will come \
         with `expect_sections`, or build with `host_query_reset(true)` to grow at once.",
    NeverRan "never_ran"
        "A section's timestamps never arrived, so its command buffer was thrown away. If you \
         submit that late on purpose, raise `submit_deadline`.",
    BadTimestamps "bad_timestamps"
        "A section ended before it began on the GPU's clock. Submit its command buffers in \
         recording order, to one queue.",
    PendingFrameLimit "pending_frame_limit"
        "Too many frames are waiting for the GPU; timing resumes when it catches up. Submit the \
         frames that you record, or raise `max_pending_frames`.",
    SingleShotLimit "single_shot_limit"
        "Too many single-shots and pre-recorded buffers hold queries. Submit them, call \
         `discard_single_shot` for those thrown away, or raise `max_pending_single_shots`.",
    SectionLimit "section_limit"
        "A frame or single-shot had too many sections. Check that `end_frame` is called, or \
         raise `max_sections_per_frame`.",
    DepthLimit "depth_limit"
        "Sections were nested too deeply. Look for guards that never end, or raise `max_depth`.",
    NodeLimit "node_limit"
        "The tree had no room for a new path. Keep numbers that change out of names, or raise \
         `max_nodes`.",
    NameCut "name_cut"
        "A name was too long and was cut short. Shorten it, or raise `max_name_bytes`.",
    OutOfQueries "out_of_queries"
        "The driver could not create a query pool or an event; the profiler keeps trying. Free \
         some memory, or time fewer sections.",
    ReadFailed "read_failed"
        "The driver kept returning an error in place of query results. Free some memory.",
    DeviceLost "device_lost"
        "The device was lost, so GPU timing has stopped. Destroy this profiler and build one for \
         the new device.",
    UsedAfterDestroy "used_after_destroy"
        "The profiler was asked to record after `destroy`, and did nothing. Destroy it last.",
    SinkOverflow "sink_overflow"
        "A sink could not keep up, so whole frames or events were left out of it. Write to a \
         faster disk, or time fewer sections.",
    SinkFailed "sink_failed"
        "A sink returned an error or panicked, and was stopped. `detach` returns the error; mend \
         that and attach a new sink.",
    ReportBacklog "report_backlog"
        "Frames or events piled up behind a thread that was making a report, and some were left \
         out. Ask for reports less often, or from a thread that is not starved.",
    ThreadExiting "thread_exiting"
        "A section began in a thread-local's destructor, after the profiler's own was gone. Time \
         that work before the thread returns.",
    ImpossibleTimestamps "impossible_timestamps"
        "The driver gave blank timestamps, or a time longer than the CPU's clock allows. Timing \
         goes on by itself; if this is frequent, update the driver.",
    CpuClockJumped "cpu_clock_jumped"
        "The processor's counter jumped, as after a suspend, so one frame or single-shot has no CPU \
         times. Timing goes on by itself.",
    LabelSkipped "label_skipped"
        "A section got no debug label, as this driver would crash on it after `continue_in`. End \
         the continued section last in its buffer, or update to Mesa 26.1.",
    NoStatistics "no_statistics"
        "A section has a time but no pipeline statistics. Build with `pipeline_statistics(true)`, \
         use a graphics or compute queue, and neither nest nor move such sections.",
    BadExperiment "bad_experiment"
        "An experiment or its margin was refused. Give it 2 to 256 variants, at most 4,096 over all \
         experiments, and a margin from 0 to below 1, and use it only on its own profiler.",
    UntimedQueue "untimed_queue"
        "The layer cannot read timestamps back from a transfer-only or video queue, from protected \
         work or from a group of GPUs. To time such work, use the library.",
    SimultaneousUse "simultaneous_use"
        "A command buffer could run twice with no place to reset its queries, so the layer left it \
         alone. Begin it without `SIMULTANEOUS_USE`.",
    NoPlaceForTimestamp "no_place_for_timestamp"
        "A label began or ended where Vulkan allows no timestamp, as in a subpass for secondaries. \
         Move the label into the secondary, or around the pass.",
    StatisticsForbidden "statistics_forbidden"
        "The layer timed a pass or dispatch but could not count it, because of secondaries, \
         multiview, mesh draws or the program's own statistics. Its time stands.",
    UnbalancedLabel "unbalanced_label"
        "Labels that never ended piled up from frame to frame, so the layer closed the oldest. End \
         every label.",
    Unfinished "unfinished"
        "The GPU had not finished a submit when the program ended, or stalled on it for long. Wait \
         for the device before exiting.",
    LayerBacklog "layer_backlog"
        "The layer's thread fell far behind, so submits were left out. Time less, as by leaving \
         out `--draws`.",
    LayerFault "layer_fault"
        "The layer met a fault of its own, and passed the program's call on unmeasured. Please \
         report it.",
    SinkStuck "sink_stuck"
        "A sink was stuck or far too slow when it had to finish, so it was left behind and its \
         output may lack the end. Write to a faster disk, or keep reading its pipe.",
    TracyZonesDropped "tracy_zones_dropped"
        "Sections were left out of Tracy, as no viewer was connected or they overlapped more than \
         32 deep. Connect a viewer sooner, or write a Perfetto trace.",
    RecordingLimit "recording_limit"
        "A frame or single-shot had over 112 MiB of calls and names, and was left out of the \
         recording. Time fewer sections, or shorten their names.",
    FactLimit "fact_limit"
        "A fact was left out, as a profiler takes 64 names of up to 256 bytes, and a section 16 \
         facts. Keep numbers that change out of their names.",
    UnknownCause "unknown_cause"
        "A recording has losses whose cause only a later release knows. Update ash-profiler.",
    UnknownCommand "unknown_command"
        "The program used a part of Vulkan that is newer than the layer, so the work around it is \
         untimed. Update ash-profiler.",
    Counted "counted"
        "Counting slowed its frame, so it has no time there. Record more frames, or leave out \
         `--count`.",
    NotCounted "not_counted"
        "A dispatch has no counts, as no call of its kernel and shape could be counted. A note \
         names each kernel that the layer can't rewrite. Its time stands.",
    TileBased "tile_based"
        "This GPU runs a pass tile by tile, so a draw or label inside one has no time of its own. \
         The pass's time stands; to time a part, give it a pass of its own.",
    RecordedInPause "recorded_in_pause"
        "A command buffer was recorded during a pause and is still in use, so it has no timestamps. \
         Resume before the program records it, or choose frames afterwards with `--range`.",
    StaleCopies "stale_copies"
        "MoltenVK copies timestamps before they are written, so the layer takes none. For GPU \
         times, use the library, which reads them another way.",
    BetweenSamples "between_samples"
        "`--every` left its frame untimed, or the one in which its buffer was recorded. Record for \
         longer, or with a smaller number or none.",
}

#[cfg(any(feature = "json", feature = "recording"))]
impl LossCause {
    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|cause| cause.name() == name)
    }

    pub(crate) fn named_or_unknown(name: &str) -> Self {
        Self::named(name).unwrap_or(Self::UnknownCause)
    }
}

impl LossCause {
    /// For those who can't call the library.
    pub(crate) fn explanation_under_the_layer(self) -> &'static str {
        match self {
            Self::SectionLimit => {
                "A frame had over 100,000 labels, passes and commands, so the rows of those past \
                 the limit have no sample for it. Leave out `--draws`, or make frames shorter \
                 with `--frame-end wait` or `submit`."
            }
            Self::DepthLimit => {
                "Labels were nested too deeply, as when a program never ends them. The deepest \
                 have no row, and their time is in the rows above."
            }
            Self::NodeLimit => {
                "The program has more different labels than the tree has room for. Choose fewer \
                 frames with `--range`."
            }
            Self::NameCut => "A name was too long, and was cut short. Its time stands.",
            Self::BadTimestamps => {
                "Work ended before it began on the GPU's clock. If this is frequent, update the driver."
            }
            Self::OutOfQueries => {
                "The driver had no memory for the layer's queries. Free some memory, or leave out \
                 `--draws`."
            }
            Self::DeviceLost => "The device was lost, so GPU timing stopped there.",
            Self::NoTimestamps => {
                "The queue family has no timestamps. For GPU times, use another device or driver."
            }
            Self::NoStatistics => "A pass or dispatch has no pipeline statistics. Its time stands.",
            Self::NeverRan => "A command buffer's timestamps never arrived.",
            Self::UntimedQueue => {
                "The layer cannot read timestamps back from a transfer-only or video queue, from \
                 protected work or from a group of GPUs, so that work is in no GPU time."
            }
            Self::SimultaneousUse => {
                "A command buffer with `SIMULTANEOUS_USE` had no place to reset its queries, so its \
                 passes have no rows."
            }
            Self::NoPlaceForTimestamp => {
                "A label began or ended where Vulkan allows no timestamp, as in a subpass for \
                 secondaries. The time of the pass around it stands."
            }
            Self::UnbalancedLabel => {
                "Labels that the program never ended piled up, so the oldest were closed. All times stand."
            }
            Self::Unfinished => {
                "The GPU had not finished a submit when the program ended, or stalled on it for long."
            }
            _ => self.explanation(),
        }
    }
}

impl fmt::Display for LossCause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// A count for each cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LossTotals([u64; LossCause::ALL.len()]);

impl Default for LossTotals {
    fn default() -> Self {
        Self([0; LossCause::ALL.len()])
    }
}

impl LossTotals {
    pub fn get(&self, cause: LossCause) -> u64 {
        self.0[cause as usize]
    }

    pub fn set(&mut self, cause: LossCause, count: u64) {
        self.0[cause as usize] = count;
    }

    /// The causes that have happened, with their counts.
    pub fn iter(&self) -> impl Iterator<Item = (LossCause, u64)> {
        let all = LossCause::ALL.iter().map(|&cause| (cause, self.get(cause)));
        all.filter(|&(_, count)| count > 0)
    }
}

/// Counts by cause. Counting is safe under any lock; logging is a step of its own, because the
/// program's logger may call back into the profiler.
pub struct Losses {
    counts: [AtomicU64; LossCause::ALL.len()],
    changes: AtomicU64,
    seen: AtomicU64,
    logged: AtomicU64,
}

const _: () = assert!(LossCause::ALL.len() <= u64::BITS as usize);

impl Default for Losses {
    fn default() -> Self {
        Self {
            counts: std::array::from_fn(|_| AtomicU64::new(0)),
            changes: AtomicU64::new(0),
            seen: AtomicU64::new(0),
            logged: AtomicU64::new(0),
        }
    }
}

impl Losses {
    #[cold]
    pub fn count(&self, cause: LossCause) {
        self.count_many(cause, 1);
    }

    #[inline]
    pub fn count_many(&self, cause: LossCause, count: u64) {
        if count > 0 {
            if self.counts[cause as usize].fetch_add(count, Relaxed) == 0 {
                self.seen.fetch_or(1 << cause as u32, Relaxed);
            }
            self.changes.fetch_add(1, Release);
        }
    }

    /// A number that changes whenever the totals do.
    #[inline]
    pub fn changes(&self) -> u64 {
        self.changes.load(Acquire)
    }

    /// For a cause whose every case has something of its own to tell. Call it with no lock held.
    pub fn count_and_log(&self, cause: LossCause, detail: &dyn fmt::Display) {
        self.logged.fetch_or(1 << cause as u32, Relaxed);
        self.count(cause);
        log::warn!(target: "ash_profiler", "{cause}: {} The error: {detail}", cause.explanation());
    }

    /// Logs each cause the first time that it has a count. Call it with no lock held.
    #[inline]
    pub fn log_new(&self) {
        let seen = self.seen.load(Relaxed);
        if seen != self.logged.load(Relaxed) {
            self.log(seen);
        }
    }

    #[cold]
    fn log(&self, seen: u64) {
        let new = seen & !self.logged.fetch_or(seen, Relaxed);
        for &cause in LossCause::ALL {
            if new & (1 << cause as u32) != 0 {
                log::warn!(target: "ash_profiler", "{cause}: {}", cause.explanation());
            }
        }
    }

    pub fn totals(&self) -> LossTotals {
        LossTotals(self.counts.each_ref().map(|count| count.load(Relaxed)))
    }
}
