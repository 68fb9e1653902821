//! Pipeline-statistics queries, and the rules for where they may be active.

use std::ops::Range;

use ash::vk::{self, QueryPipelineStatisticFlags as Counters};

use super::parts::{Active, Query};
use super::rules::Rule;
use super::state::State;
use super::{Command, Gpu};

/// The counters that the device has, in the order in which Vulkan returns them.
pub const COUNTERS: [(Counters, vk::QueueFlags); 3] = [
    (
        Counters::VERTEX_SHADER_INVOCATIONS,
        vk::QueueFlags::GRAPHICS,
    ),
    (
        Counters::FRAGMENT_SHADER_INVOCATIONS,
        vk::QueueFlags::GRAPHICS,
    ),
    (
        Counters::COMPUTE_SHADER_INVOCATIONS,
        vk::QueueFlags::COMPUTE,
    ),
];

impl Gpu {
    /// Records so many vertex, fragment and compute shader invocations, over all views.
    pub fn invoke(&self, cmd: vk::CommandBuffer, counts: [u64; 3]) {
        self.with(|state| state.record(cmd, Command::Invoke(counts)));
    }
}

impl State {
    fn counters(&self, pool: vk::QueryPool) -> Counters {
        self.pools
            .get(&pool)
            .map_or(Counters::empty(), |pool| pool.counters)
    }

    pub fn begin_query(&mut self, cmd: vk::CommandBuffer, pool: vk::QueryPool, query: u32) {
        let (counters, family) = (self.counters(pool), self.family_of(cmd));
        self.require(!counters.is_empty(), Rule::BadArgument, pool);
        for (counter, needed) in COUNTERS {
            let supported = !counters.contains(counter) || family.flags.contains(needed);
            self.require(supported, Rule::UnsupportedByFamily, (pool, query));
        }
        let views = self.buffer(cmd).views;
        let earlier = self.buffer(cmd).active_query.replace(Active {
            pool,
            query,
            in_render_pass: views.is_some(),
        });
        self.require(earlier.is_none(), Rule::QueryScope, ("nested in", earlier));
        self.record(
            cmd,
            Command::BeginQuery(pool, query..query + views.unwrap_or(1)),
        );
    }

    pub fn end_query(&mut self, cmd: vk::CommandBuffer, pool: vk::QueryPool, query: u32) {
        let buffer = self.buffer(cmd);
        let (views, active) = (buffer.views, buffer.active_query.take());
        let begun = active.map(|it| (it.pool, it.query, it.in_render_pass));
        let matches = begun == Some((pool, query, views.is_some()));
        self.require(matches, Rule::QueryScope, ("not begun here", pool, query));
        self.record(cmd, Command::EndQuery);
    }

    pub fn require_no_active_query(&mut self, cmd: vk::CommandBuffer) {
        let active = self.buffer(cmd).active_query.clone();
        self.require(active.is_none(), Rule::QueryScope, active);
    }

    /// Runs a query over the commands that follow its begin. The views share the counts.
    pub fn count(&mut self, pool: vk::QueryPool, range: &Range<u32>, commands: &[Command]) {
        let mut sums = [0; 3];
        for command in commands.iter().take_while(|it| **it != Command::EndQuery) {
            if let Command::Invoke(counts) = command {
                sums = [0, 1, 2].map(|index| sums[index] + counts[index]);
            }
        }
        let (views, hidden_reads) = (range.len() as u64, self.script.availability_delay);
        let mut all_reset = true;
        for (view, query) in (0..).zip(self.queries(pool, range).into_iter().flatten()) {
            all_reset &= matches!(query, Query::Reset);
            *query = Query::Written {
                values: sums.map(|sum| (sum + view) / views),
                hidden_reads,
            };
        }
        self.require(all_reset, Rule::WriteWithoutReset, (pool, range));
    }
}
