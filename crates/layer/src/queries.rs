//! Query pools, lent out in small blocks so that each command buffer owns its queries.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::{Arc, Mutex};

use ash::vk;

use crate::process::lock;

/// MoltenVK returns zeros from larger pools.
const POOL_SIZE: u32 = 4096;
/// A timestamp in a multiview pass takes up to 32 queries in a row.
const BLOCK_SIZE: u32 = 32;
const BLOCKS_IN_POOL: u32 = POOL_SIZE / BLOCK_SIZE;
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
    pub const ALL: [Self; 3] = [Self::Timestamp, Self::Graphics, Self::Compute];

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

/// A device's pools, by kind.
pub struct Pools {
    stocks: [Mutex<Stock>; 3],
    max_pools: usize,
}

#[derive(Default)]
struct Stock {
    pools: Vec<vk::QueryPool>,
    /// The lowest first: old pools are the most trustworthy, and neighbours are copied in one go.
    free_blocks: BinaryHeap<Reverse<u32>>,
}

impl Pools {
    /// Some drivers have a limit of their own, and give wrong values beyond it.
    pub fn new(max_pools: Option<usize>) -> Self {
        Self {
            stocks: Default::default(),
            max_pools: max_pools.unwrap_or(MAX_POOLS),
        }
    }

    #[cold]
    fn lend(&self, device: &ash::Device, kind: Kind) -> Option<(u32, Run)> {
        let mut stock = lock(&self.stocks[kind as usize]);
        if stock.free_blocks.is_empty() && stock.pools.len() < self.max_pools {
            // SAFETY: the info is valid: statistics are asked for only with their feature on.
            let pool = unsafe { device.create_query_pool(&kind.pool_info(), None) }.ok()?;
            let first = stock.pools.len() as u32 * BLOCKS_IN_POOL;
            stock.pools.push(pool);
            let blocks = first..first + BLOCKS_IN_POOL;
            stock.free_blocks.extend(blocks.map(Reverse));
        }
        let Reverse(block) = stock.free_blocks.pop()?;
        let queries = Run {
            pool: *stock.pools.get((block / BLOCKS_IN_POOL) as usize)?,
            first: block % BLOCKS_IN_POOL * BLOCK_SIZE,
            count: BLOCK_SIZE,
        };
        Some((block, queries))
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
    pub by_kind: [Loan; 3],
}

/// The queries of one kind that a command buffer uses.
#[derive(Default)]
pub struct Loan {
    blocks: Vec<u32>,
    unused: Run,
    /// All that are used, and so need a reset.
    pub used: Vec<Run>,
    /// Those that are sure to be written, in order. A copy would wait for ever for any other.
    pub written: Vec<Run>,
}

impl Loans {
    pub fn new(pools: Arc<Pools>) -> Self {
        let by_kind = Default::default();
        Self { pools, by_kind }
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
        append(&mut self.by_kind[kind as usize].written, pool, first, 1);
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
        let loan = &mut self.by_kind[kind as usize];
        if loan.unused.count < views {
            let (block, queries) = self.pools.lend(device, kind)?;
            loan.blocks.push(block);
            loan.unused = queries;
        }
        let Run { pool, first, .. } = loan.unused;
        loan.unused.first += views;
        loan.unused.count -= views;
        append(&mut loan.used, pool, first, views);
        Some((pool, first))
    }
}

impl Drop for Loans {
    fn drop(&mut self) {
        for (stock, loan) in self.pools.stocks.iter().zip(&self.by_kind) {
            if !loan.blocks.is_empty() {
                let blocks = loan.blocks.iter().copied().map(Reverse);
                lock(stock).free_blocks.extend(blocks);
            }
        }
    }
}

#[inline]
fn append(runs: &mut Vec<Run>, pool: vk::QueryPool, first: u32, count: u32) {
    match runs.last_mut() {
        Some(last) if last.pool == pool && last.first + last.count == first => last.count += count,
        _ => runs.push(Run { pool, first, count }),
    }
}
