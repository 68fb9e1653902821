//! Query pools and events.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Relaxed, Release};

use ash::prelude::VkResult;
use ash::vk::{self, Handle};

use super::Command;
use super::parts::{MAX_POOL_SIZE, Pool, Query, QueryCopy};
use super::rules::Rule;
use super::state::State;
use super::statistics::COUNTERS;

impl State {
    pub fn queries(&mut self, pool: vk::QueryPool, range: &Range<u32>) -> Option<&mut [Query]> {
        let range = range.start as usize..range.end as usize;
        self.pools.get_mut(&pool)?.queries.get_mut(range)
    }

    pub fn require_idle_queries(&mut self, pool: vk::QueryPool, range: &Range<u32>, rule: Rule) {
        let overlaps = |(its_pool, used): (_, &Range<u32>)| {
            its_pool == pool && used.start < range.end && range.start < used.end
        };
        let busy = self.is_in_flight(|command| command.queries().is_some_and(overlaps));
        self.require(!busy, rule, (pool, range));
    }

    pub fn create_pool(&mut self, info: &vk::QueryPoolCreateInfo<'_>) -> VkResult<vk::QueryPool> {
        let (kind, size, mut counters) = (info.query_type, info.query_count, Default::default());
        let mut valid = kind == vk::QueryType::TIMESTAMP;
        if kind == vk::QueryType::PIPELINE_STATISTICS {
            self.require(
                self.config.pipeline_statistics,
                Rule::NotEnabled,
                "statistics",
            );
            counters = info.pipeline_statistics;
            let unknown = COUNTERS.iter().fold(counters, |rest, it| rest & !it.0);
            valid = unknown.is_empty() && !counters.is_empty();
        }
        self.require(valid && size > 0, Rule::BadArgument, (kind, size));
        self.require(size <= MAX_POOL_SIZE, Rule::PoolTooLarge, size);
        if self.script.pool_creation_fails
            || self.switches.out_of_memory.load(Relaxed)
            || self.script.most_pools == Some(self.pools.len())
        {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        let new_ticks = || Box::new([const { AtomicU64::new(0) }; MAX_POOL_SIZE as usize]);
        let ticks = self.config.cheap.then(new_ticks);
        let address = ticks
            .as_ref()
            .map(|it| it.as_ptr().expose_provenance() as u64);
        let handle = Handle::from_raw(address.unwrap_or_else(|| self.new_handle()));
        self.switches.objects.fetch_add(1, Relaxed);
        let working = self.pools.values().filter(|pool| pool.works).count();
        let pool = Pool {
            counters,
            works: working < self.config.working_pools,
            queries: vec![Query::NeverReset; size as usize],
            name: None,
            ticks,
        };
        self.pools.insert(handle, pool);
        Ok(handle)
    }

    pub fn destroy_pool(&mut self, pool: vk::QueryPool) {
        self.require_idle_queries(pool, &(0..u32::MAX), Rule::DestroyInFlight);
        let live = self.pools.remove(&pool).is_some();
        self.switches.objects.fetch_sub(live.into(), Relaxed);
        self.require(
            live || pool == vk::QueryPool::null(),
            Rule::BadArgument,
            pool,
        );
    }

    pub fn reset(&mut self, pool: vk::QueryPool, range: &Range<u32>) {
        self.queries_reset += range.len() as u64;
        if let Some(queries) = self.queries(pool, range) {
            queries.fill(Query::Reset);
        }
    }

    pub fn host_reset(&mut self, pool: vk::QueryPool, range: Range<u32>) {
        self.require(self.config.host_query_reset, Rule::NotEnabled, "host reset");
        let exists = self.queries(pool, &range).is_some();
        self.require(exists, Rule::BadArgument, (pool, &range));
        self.require_idle_queries(pool, &range, Rule::ResetInFlight);
        self.reset(pool, &range);
    }

    pub fn write(&mut self, pool: vk::QueryPool, range: &Range<u32>, value: u64) {
        let hidden_reads = self.script.availability_delay;
        let Some(queries) = self.queries(pool, range) else {
            return;
        };
        let mut views = queries.iter().enumerate();
        let broken = views.find_map(|(view, query)| match (view, query) {
            (_, Query::Reset) => None,
            (_, Query::NeverReset) | (0, Query::Written { .. }) => Some(Rule::WriteWithoutReset),
            _ => Some(Rule::OverlappingMultiviewQueries),
        });
        queries.fill(Query::ExtraView);
        queries[0] = Query::Written {
            values: [value, 0, 0],
            hidden_reads,
        };
        if let Some(rule) = broken {
            self.require(false, rule, (pool, range));
        }
    }

    pub fn copy(&mut self, copy: &QueryCopy) {
        for (query, step) in copy.range.clone().zip(0..) {
            let (pool, query) = (self.pools.get(&copy.pool), query as usize);
            let value = pool.and_then(|pool| match (&pool.ticks, pool.queries[query]) {
                (Some(ticks), _) => Some(ticks[query].load(Relaxed)),
                (_, Query::Written { values, .. }) => Some(values[0]),
                _ => None,
            });
            self.require(value.is_some(), Rule::CopyOfUnwritten, (copy.pool, query));
            self.store(
                copy.buffer,
                copy.offset + step * copy.stride,
                value.unwrap_or(0),
            );
        }
    }

    pub fn store(&mut self, buffer: vk::Buffer, at: u64, value: u64) {
        let stored = self.word(buffer, at).map(|word| word.store(value, Release));
        self.require(stored.is_some(), Rule::BadArgument, (buffer, at));
    }

    /// Fills in the values for each query, `stride` words apart. A query keeps its old
    /// value until a reset has really run, and the value of an unavailable one is left alone.
    pub fn read(
        &mut self,
        pool: vk::QueryPool,
        range: Range<u32>,
        results: &mut [u64],
        stride: usize,
        with_availability: bool,
    ) -> vk::Result {
        if self.script.device_lost {
            return vk::Result::ERROR_DEVICE_LOST;
        }
        if self.script.reads_fail {
            // What a failed call leaves behind is undefined.
            results.fill(0xbad);
            return vk::Result::ERROR_OUT_OF_HOST_MEMORY;
        }
        let counters = self
            .pools
            .get(&pool)
            .map(|it| it.counters)
            .unwrap_or_default();
        let wanted = [0, 1, 2].map(|index| match counters.is_empty() {
            true => index == 0,
            false => counters.contains(COUNTERS[index].0),
        });
        let available = wanted.iter().filter(|&&it| it).count();
        let words = available + usize::from(with_availability);
        let has_room =
            stride >= words && stride * range.len().saturating_sub(1) + words <= results.len();
        let Some(queries) = self.queries(pool, &range).filter(|_| has_room) else {
            self.require(false, Rule::BadArgument, (pool, range));
            return vk::Result::ERROR_UNKNOWN;
        };
        let mut all_reset = true;
        let mut status = vk::Result::SUCCESS;
        for (query, result) in queries.iter_mut().zip(results.chunks_mut(stride)) {
            match query {
                Query::Written {
                    values,
                    hidden_reads: 0,
                } => {
                    let values = values.iter().zip(wanted).filter(|it| it.1).map(|it| *it.0);
                    result[..words]
                        .iter_mut()
                        .zip(values.chain([1]))
                        .for_each(|(out, it)| *out = it);
                    continue;
                }
                Query::Written { hidden_reads, .. } => *hidden_reads -= 1,
                Query::NeverReset => all_reset = false,
                Query::Reset | Query::ExtraView => {}
            }
            result[available..words].fill(0);
            status = vk::Result::NOT_READY;
        }
        self.require(all_reset, Rule::ReadBeforeReset, (pool, range));
        status
    }

    pub fn create_event(&mut self) -> VkResult<vk::Event> {
        if self.script.event_creation_fails {
            return Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY);
        }
        let event = Handle::from_raw(self.new_handle());
        self.events.insert(event, false);
        Ok(event)
    }

    fn require_idle_event(&mut self, event: vk::Event, rule: Rule) -> bool {
        let busy = self.is_in_flight(|command| *command == Command::SetEvent(event));
        self.require(!busy, rule, event);
        self.require(self.events.contains_key(&event), Rule::BadArgument, event)
    }

    pub fn destroy_event(&mut self, event: vk::Event) {
        if event != vk::Event::null() {
            self.require_idle_event(event, Rule::DestroyInFlight);
            self.events.remove(&event);
        }
    }

    pub fn reset_event(&mut self, event: vk::Event) {
        if self.require_idle_event(event, Rule::ResetInFlight) {
            self.events.insert(event, false);
        }
    }

    pub fn event_status(&mut self, event: vk::Event) -> vk::Result {
        let set = self.events.get(&event).copied();
        self.require(set.is_some(), Rule::BadArgument, event);
        match set {
            _ if self.script.device_lost => vk::Result::ERROR_DEVICE_LOST,
            Some(true) => vk::Result::EVENT_SET,
            _ => vk::Result::EVENT_RESET,
        }
    }
}
