//! What `run --count` has found in a kernel, and how near that comes to the device's peaks.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use crate::model::{Constant, Peaks};

/// With this share of a peak, a kernel is near it.
const NEAR: f64 = 0.5;
/// With this share of what a plain kernel reaches, the same thing holds it back.
const LIKE_PLAIN: f64 = 1.0 / 3.0;
/// With more than this share of the memory peak, caches must be serving it.
const CACHED: f64 = 1.25;
/// A shorter call is mostly its own start and end.
const SHORT_CALL: Duration = Duration::from_micros(100);

/// The dispatches of one kernel in the rows of one name. Its counts are those of a call, on average.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct KernelReport {
    /// That of its rows.
    pub name: String,
    /// Six hexadecimal digits for its code.
    pub hash: String,
    /// The name of its entry point.
    pub entry_point: String,
    /// Its specialization constants.
    pub constants: Vec<Constant>,
    /// Those in the report's frames, counted or not.
    pub calls: u64,
    /// Those of the whole run that its counts come from.
    pub counted_calls: u64,
    /// Counted calls of one shape did different amounts of work, so the counts are estimates.
    pub varies: bool,
    /// The median of each shape's calls that were not counted, on average.
    pub time: Option<Duration>,
    /// How many ran it.
    pub invocations: u64,
    /// Those of SPIR-V.
    pub instructions: u64,
    /// Floating-point operations.
    pub flops: u64,
    /// From buffers and images, whether or not a cache had them.
    pub bytes_loaded: u64,
    /// To buffers and images.
    pub bytes_stored: u64,
    /// Its flops over its time.
    pub flops_per_second: Option<f64>,
    /// The bytes that it loads and stores, over its time.
    pub bytes_per_second: Option<f64>,
    /// Its share of the device's peak arithmetic.
    pub arithmetic_share: Option<f64>,
    /// Its share of the device's peak bandwidth. Caches can make it more than 1.
    pub memory_share: Option<f64>,
    /// What holds it back.
    pub bound: KernelBound,
    /// Those that ran, by file and number, if its code has any.
    pub lines: Vec<LineReport>,
    /// Those that went round, the one with the most instructions first.
    pub loops: Vec<LoopReport>,
    /// The few basic blocks with the most instructions.
    pub blocks: Vec<BlockReport>,
    /// What its code embeds. The JSON never has it.
    pub source: Arc<[SourceFile]>,
}

/// What holds a kernel back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum KernelBound {
    /// It is near the arithmetic peak, or as near as a plain loop comes.
    Arithmetic,
    /// It is near the memory peak, or as near as a plain copy comes.
    Memory,
    /// It is far from both.
    Neither,
    /// It has no time, or the device's peaks are not known.
    #[default]
    Unknown,
}

/// One line's part of its kernel's counts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LineReport {
    /// As the compiler named it.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// Those of SPIR-V.
    pub instructions: u64,
    /// Floating-point operations.
    pub flops: u64,
    /// From buffers and images.
    pub bytes_loaded: u64,
    /// To buffers and images.
    pub bytes_stored: u64,
}

/// A loop of a kernel.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LoopReport {
    /// That of its header's label in the SPIR-V.
    pub id: u32,
    /// Where it starts, if the code tells.
    pub file: Option<String>,
    /// Likewise.
    pub line: Option<u32>,
    /// How often it goes round each time that an invocation comes to it, on average.
    pub trips: f64,
    /// With those of the loops in it, but not of the functions that it calls.
    pub instructions: u64,
}

/// A basic block of a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BlockReport {
    /// That of its label in the SPIR-V.
    pub id: u32,
    /// In all invocations together.
    pub runs: u64,
    /// In all its runs.
    pub instructions: u64,
}

/// A file of a kernel's source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceFile {
    /// As in [`LineReport::file`].
    pub name: String,
    /// By their numbers.
    pub lines: BTreeMap<u32, String>,
}

impl KernelReport {
    /// Its flops for each byte that it loads or stores.
    pub fn flops_per_byte(&self) -> Option<f64> {
        let bytes = self.bytes_loaded as f64 + self.bytes_stored as f64;
        (bytes > 0.0).then(|| self.flops as f64 / bytes)
    }

    /// One sentence on what holds it back, and what usually helps then.
    pub fn advice(&self) -> Option<&'static str> {
        let (arithmetic, memory) = self.arithmetic_share.zip(self.memory_share)?;
        Some(match self.bound {
            KernelBound::Arithmetic if arithmetic >= NEAR => {
                "Arithmetic-bound, near the arithmetic peak: do fewer flops, or use 16-bit floats."
            }
            KernelBound::Arithmetic => {
                "Arithmetic-bound, like a plain loop here: unroll it, and keep several sums at once."
            }
            KernelBound::Memory if memory > CACHED => {
                "Memory-bound, above the memory peak by its caches: load less, by reusing what it loads."
            }
            KernelBound::Memory if memory >= NEAR => {
                "Memory-bound, near the memory peak: move fewer bytes, by reusing them or with smaller types."
            }
            KernelBound::Memory => {
                "Memory-bound, like a plain copy here: reuse what it loads, and load wider vectors."
            }
            KernelBound::Neither if self.time < Some(SHORT_CALL) => {
                "Far from both peaks, in short calls: give each more work, or merge it with its neighbors."
            }
            KernelBound::Neither => {
                "Far from both peaks: cut its integer work, branches, barriers and scattered loads."
            }
            KernelBound::Unknown => return None,
        })
    }

    #[cfg_attr(not(any(test, feature = "recording")), expect(dead_code))]
    pub(crate) fn set_rates(&mut self, flops: f64, bytes: f64, peaks: Option<&Peaks>) {
        (self.flops_per_second, self.bytes_per_second) = (Some(flops), Some(bytes));
        let Some(peaks) = peaks else { return };
        let (arithmetic, memory) = (
            flops / peaks.flops_per_second,
            bytes / peaks.bytes_per_second,
        );
        (self.arithmetic_share, self.memory_share) = (Some(arithmetic), Some(memory));
        let (bound, of_plain) = match arithmetic > memory || (arithmetic >= NEAR && memory > CACHED)
        {
            true => (
                KernelBound::Arithmetic,
                flops / peaks.plain_flops_per_second,
            ),
            false => (KernelBound::Memory, bytes / peaks.plain_bytes_per_second),
        };
        self.bound = match of_plain >= LIKE_PLAIN {
            true => bound,
            false => KernelBound::Neither,
        };
    }
}

#[test]
fn a_kernel_is_bound_by_the_nearer_peak_unless_a_plain_kernel_comes_much_nearer() {
    let peaks = Peaks::of(&[1000.0, 100.0, 90.0, 60.0]);
    for (flops, bytes, words) in [
        (600.0, 50.0, "Arithmetic-bound, near"),
        (40.0, 1.0, "Arithmetic-bound, like"),
        (25.0, 1.0, "Far from both"),
        (600.0, 70.0, "Memory-bound, near"),
        (100.0, 300.0, "Memory-bound, above"),
        (600.0, 300.0, "Arithmetic-bound, near"),
        (40.0, 25.0, "Memory-bound, like"),
        (40.0, 15.0, "Far from both"),
    ] {
        let mut kernel = KernelReport::default();
        kernel.set_rates(flops, bytes, None);
        assert_eq!(
            (kernel.bound, kernel.advice()),
            (KernelBound::Unknown, None)
        );
        kernel.set_rates(flops, bytes, peaks.as_ref());
        assert!(kernel.advice().unwrap().starts_with(words), "{kernel:?}");
    }
}
