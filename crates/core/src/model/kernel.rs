//! What `run --count` has found in kernels. The messages are stored as they are here.

use std::collections::BTreeMap;
use std::sync::Arc;

use prost::Message;

/// What each basic block of a kernel does. It comes before the kernel's first counts.
#[derive(Clone, PartialEq, Message)]
pub struct Kernel {
    /// Pipelines with the same code, entry point and constants share it.
    #[prost(fixed64, tag = "1")]
    pub key: u64,
    /// The first is the one that each invocation starts in.
    #[prost(message, repeated, tag = "2")]
    pub blocks: Vec<Block>,
    /// Each comes after the one that it is in.
    #[prost(message, repeated, tag = "3")]
    pub loops: Vec<Loop>,
    #[prost(message, repeated, tag = "4")]
    pub files: Vec<File>,
}

#[derive(Clone, PartialEq, Message)]
pub struct Block {
    /// The id of its label.
    #[prost(uint32, tag = "1")]
    pub id: u32,
    #[prost(message, repeated, tag = "2")]
    pub parts: Vec<Part>,
    /// The innermost that it is in, within its function.
    #[prost(uint32, optional, tag = "3")]
    pub in_loop: Option<u32>,
}

/// The instructions that one line has in a block.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Part {
    #[prost(message, optional, tag = "1")]
    pub place: Option<Place>,
    #[prost(uint64, tag = "2")]
    pub instructions: u64,
    #[prost(uint64, tag = "3")]
    pub flops: u64,
    #[prost(uint64, tag = "4")]
    pub bytes_loaded: u64,
    #[prost(uint64, tag = "5")]
    pub bytes_stored: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Message)]
pub struct Place {
    #[prost(uint32, tag = "1")]
    pub file: u32,
    #[prost(uint32, tag = "2")]
    pub line: u32,
}

/// It names blocks by their index.
#[derive(Clone, Copy, PartialEq, Message)]
pub struct Loop {
    #[prost(uint32, tag = "1")]
    pub header: u32,
    /// The block that leads back to the header.
    #[prost(uint32, tag = "2")]
    pub back_edge: u32,
    /// One that runs as often as the loop is entered. Without it, `back_edge` always leads to `header`.
    #[prost(uint32, optional, tag = "3")]
    pub entered: Option<u32>,
    #[prost(uint32, optional, tag = "4")]
    pub in_loop: Option<u32>,
    #[prost(message, optional, tag = "5")]
    pub place: Option<Place>,
    /// The test that ends each trip, if that is not in `back_edge`.
    #[prost(uint32, optional, tag = "6")]
    pub last_test: Option<u32>,
}

#[derive(Clone, PartialEq, Message)]
pub struct File {
    #[prost(string, tag = "1")]
    pub name: String,
    /// By their numbers, if the module embeds them.
    #[prost(btree_map = "uint32, string", tag = "2")]
    pub lines: BTreeMap<u32, String>,
}

/// What all counted calls of one kernel and shape did.
#[derive(Clone, Debug, PartialEq)]
pub struct ShapeCounts {
    pub kernel: Arc<Kernel>,
    pub calls: u64,
    /// How often each block ran, in all of them together.
    pub blocks: Vec<u128>,
    /// The fewest instructions in one of them, and the most.
    pub extremes: [u64; 2],
}

/// A dispatch whose shape has been counted.
#[derive(Clone, Debug, PartialEq)]
pub struct KernelCall {
    /// Its index among the calls.
    pub call: u32,
    pub counts: Arc<ShapeCounts>,
    /// It stands even if another call of its frame was counted.
    pub time: Option<u64>,
}

impl Part {
    /// In the order of [`OF_KERNELS`](super::facts::OF_KERNELS).
    pub fn work(&self) -> [u64; 4] {
        [
            self.instructions,
            self.flops,
            self.bytes_loaded,
            self.bytes_stored,
        ]
    }
}

impl Kernel {
    /// Roughly the memory that it holds.
    pub fn weight(&self) -> usize {
        let of_block = |it: &Block| size_of::<Block>() + size_of_val(&*it.parts);
        let of_file = |it: &File| size_of::<File>() + 64 * it.lines.len();
        let blocks = self
            .blocks
            .iter()
            .map(of_block)
            .chain(self.files.iter().map(of_file));
        blocks.sum::<usize>() + size_of_val(&*self.loops) + self.encoded_len()
    }

    /// Whether all its indices lead somewhere.
    pub fn is_sound(&self) -> bool {
        let is_below = |index: Option<u32>, count| index.is_none_or(|it| (it as usize) < count);
        let is_known = |place: Option<Place>| is_below(place.map(|it| it.file), self.files.len());
        let is_block = |index| is_below(index, self.blocks.len());
        let block_is_sound = |block: &Block| {
            is_below(block.in_loop, self.loops.len())
                && block.parts.iter().all(|it| is_known(it.place))
        };
        let loop_is_sound = |(number, it): (usize, &Loop)| {
            let blocks = [
                Some(it.header),
                Some(it.back_edge),
                it.entered,
                it.last_test,
            ];
            blocks.into_iter().all(is_block) && is_below(it.in_loop, number) && is_known(it.place)
        };
        !self.blocks.is_empty()
            && self.blocks.iter().all(block_is_sound)
            && self.loops.iter().enumerate().all(loop_is_sound)
    }

    /// The work of a call, on average, if in so many `calls` its blocks run this often.
    pub fn work(&self, runs: impl IntoIterator<Item = u128>, calls: u64) -> [u64; 4] {
        let mut sums = [0_u128; 4];
        for (block, runs) in self.blocks.iter().zip(runs) {
            for part in &block.parts {
                for (sum, each) in sums.iter_mut().zip(part.work()) {
                    *sum = sum.saturating_add(runs.saturating_mul(each.into()));
                }
            }
        }
        sums.map(|sum| {
            (sum / u128::from(calls.max(1)))
                .try_into()
                .unwrap_or(u64::MAX)
        })
    }
}
