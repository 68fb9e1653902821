//! Query pools, lent out in small blocks so that each command buffer owns its queries.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::{Arc, Mutex};

use ash::vk;
use smallvec::SmallVec;

use crate::process::lock;

/// MoltenVK returns zeros from larger pools.
const POOL_SIZE: u32 = 4096;
/// Blocks come in powers of two, as a query takes some drivers much memory and most buffers need
/// few. A timestamp in a multiview pass takes up to 32 in a row.
const SMALLEST_BLOCK: u32 = 2;
const LARGEST_BLOCK: u32 = 32;
const BLOCK_SIZES: usize = LARGEST_BLOCK.ilog2() as usize + 1;
const MAX_POOLS: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Timestamp,
    /// Vertex and fragment invocations.
    Graphics,
    /// Compute invocations.
    Compute,
}

impl Kind {
    /// The 64-bit words in one result.
    pub fn words(self) -> usize {
        if self == Self::Graphics { 2 } else { 1 }
    }

    fn pool_info(self) -> vk::QueryPoolCreateInfo<'static> {
        use vk::QueryPipelineStatisticFlags as Counter;
        let info = vk::QueryPoolCreateInfo::default().query_count(POOL_SIZE);
        let counters = match self {
            Self::Timestamp => return info.query_type(vk::QueryType::TIMESTAMP),
            Self::Graphics => {
                Counter::VERTEX_SHADER_INVOCATIONS | Counter::FRAGMENT_SHADER_INVOCATIONS
            }
            Self::Compute => Counter::COMPUTE_SHADER_INVOCATIONS,
        };
        info.query_type(vk::QueryType::PIPELINE_STATISTICS)
            .pipeline_statistics(counters)
    }
}

/// Queries that lie in a row.
#[derive(Clone, Copy, Default)]
pub struct Run {
    pub pool: vk::QueryPool,
    pub first: u32,
    pub count: u32,
}

type Runs = SmallVec<[Run; 1]>;

/// A device's pools, by kind.
pub struct Pools {
    stocks: [Mutex<Stock>; 3],
    max_pools: usize,
}

#[derive(Default)]
struct Stock {
    pools: Vec<vk::QueryPool>,
    /// How many queries have been made into blocks.
    divided: u32,
    /// By size, and the lowest first: old pools are the most trustworthy, and neighbours are copied
    /// in one go.
    free_blocks: [BinaryHeap<Reverse<u32>>; BLOCK_SIZES],
}

/// Its first query is counted through all the pools of its kind.
#[derive(Clone, Copy)]
struct Block {
    first: u32,
    size: u32,
}

impl Stock {
    fn free(&mut self, Block { first, size }: Block) {
        self.free_blocks[size.ilog2() as usize].push(Reverse(first));
    }
}

impl Pools {
    /// Some drivers have a limit of their own, and give wrong values beyond it.
    pub fn new(max_pools: Option<usize>) -> Self {
        Self {
            stocks: Default::default(),
            max_pools: max_pools.unwrap_or(MAX_POOLS),
        }
    }

    fn lend(&self, device: &ash::Device, kind: Kind, size: u32) -> Option<(Block, Run)> {
        let stock = &mut *lock(&self.stocks[kind as usize]);
        let free = size.ilog2() as usize;
        if stock.free_blocks[free].is_empty() {
            if stock.divided == stock.pools.len() as u32 * POOL_SIZE {
                if stock.pools.len() == self.max_pools {
                    return None;
                }
                // SAFETY: the info is valid: statistics are asked for only with their feature on.
                let pool = unsafe { device.create_query_pool(&kind.pool_info(), None) };
                stock.pools.push(pool.ok()?);
            }
            let first = stock.divided;
            stock.divided += LARGEST_BLOCK;
            for first in (first..stock.divided).step_by(size as usize) {
                stock.free(Block { first, size });
            }
        }
        let Reverse(first) = stock.free_blocks[free].pop()?;
        let queries = Run {
            pool: *stock.pools.get((first / POOL_SIZE) as usize)?,
            first: first % POOL_SIZE,
            count: size,
        };
        Some((Block { first, size }, queries))
    }

    /// # Safety
    /// The device is idle, and no more is recorded.
    pub unsafe fn destroy(&self, device: &ash::Device) {
        for stock in &self.stocks {
            for pool in lock(stock).pools.drain(..) {
                // SAFETY: it is ours, and no pending command uses it.
                unsafe { device.destroy_query_pool(pool, None) };
            }
        }
    }
}

/// A command buffer's queries. Keep it until the GPU is done with them.
pub struct Loans {
    pools: Arc<Pools>,
    timestamps: Loan,
    /// Few buffers have any.
    statistics: Option<Box<[Loan; 2]>>,
}

/// The queries of one kind that a command buffer uses.
#[derive(Default)]
pub struct Loan {
    blocks: SmallVec<[Block; 2]>,
    unused: Run,
    /// How many the next block should have.
    wanted: u32,
    /// All that are used, and so need a reset.
    pub used: Runs,
    /// Those that are sure to be written, in order. A copy would wait for ever for any other.
    pub written: Runs,
}

impl Loans {
    /// It will need about so many timestamps.
    #[inline]
    pub fn new(pools: Arc<Pools>, expected: usize) -> Self {
        Self {
            pools,
            timestamps: Loan {
                wanted: expected as u32,
                ..Loan::default()
            },
            statistics: None,
        }
    }

    /// In the order of their kinds.
    #[inline]
    pub fn for_each(&self, visit: &mut impl FnMut(Kind, &Loan)) {
        visit(Kind::Timestamp, &self.timestamps);
        if let Some([graphics, compute]) = self.statistics.as_deref() {
            visit(Kind::Graphics, graphics);
            visit(Kind::Compute, compute);
        }
    }

    #[inline]
    fn of(&mut self, kind: Kind) -> (&mut Loan, &Pools) {
        let loan = match kind {
            Kind::Timestamp => &mut self.timestamps,
            _ => &mut self.statistics.get_or_insert_default()[kind as usize - 1],
        };
        (loan, &self.pools)
    }

    /// A query for a command that uses `views` in a row, of which some drivers write only the first.
    #[inline]
    pub fn next(
        &mut self,
        device: &ash::Device,
        kind: Kind,
        views: u32,
    ) -> Option<(vk::QueryPool, u32)> {
        let (pool, first) = self.next_unread(device, kind, views)?;
        append(&mut self.of(kind).0.written, pool, first, 1);
        Some((pool, first))
    }

    /// The same, but its result is not copied.
    #[inline]
    pub fn next_unread(
        &mut self,
        device: &ash::Device,
        kind: Kind,
        views: u32,
    ) -> Option<(vk::QueryPool, u32)> {
        let (loan, pools) = self.of(kind);
        if loan.unused.count < views {
            loan.add_block(pools, device, kind, views)?;
        }
        let Run { pool, first, .. } = loan.unused;
        loan.unused.first += views;
        loan.unused.count -= views;
        append(&mut loan.used, pool, first, views);
        Some((pool, first))
    }
}

impl Loan {
    #[inline(never)]
    fn add_block(
        &mut self,
        pools: &Pools,
        device: &ash::Device,
        kind: Kind,
        views: u32,
    ) -> Option<()> {
        let size = self.wanted.max(views).clamp(SMALLEST_BLOCK, LARGEST_BLOCK);
        let (block, queries) = pools.lend(device, kind, size.next_power_of_two())?;
        self.blocks.push(block);
        (self.unused, self.wanted) = (queries, 2 * block.size);
        Some(())
    }
}

impl Drop for Loans {
    fn drop(&mut self) {
        self.for_each(&mut |kind, loan| {
            if !loan.blocks.is_empty() {
                let mut stock = lock(&self.pools.stocks[kind as usize]);
                loan.blocks.iter().for_each(|&block| stock.free(block));
            }
        });
    }
}

#[inline]
fn append(runs: &mut Runs, pool: vk::QueryPool, first: u32, count: u32) {
    match runs.last_mut() {
        Some(last) if last.pool == pool && last.first + last.count == first => last.count += count,
        _ => runs.push(Run { pool, first, count }),
    }
}
