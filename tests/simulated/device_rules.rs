//! The simulated device notices each broken rule. The other tests mean little without that.

use ash::prelude::VkResult;
use ash::vk::{self, Handle, PipelineStageFlags as Stage, QueryResultFlags as Flags};
use testkit::simulated::{COMPUTE, Config, GRAPHICS, Gpu, Rule, TRANSFER};

/// Plain Vulkan calls on one pool of four queries and one event.
struct Raw {
    gpu: Gpu,
    pool: vk::QueryPool,
    event: vk::Event,
}

macro_rules! vulkan {
    ($call:expr) => {
        // SAFETY: the simulated device checks every handle and state itself.
        unsafe { $call }
    };
}

fn create_pool(gpu: &Gpu, size: u32) -> vk::QueryPool {
    let info = vk::QueryPoolCreateInfo::default()
        .query_type(vk::QueryType::TIMESTAMP)
        .query_count(size);
    vulkan!(gpu.device.create_query_pool(&info, None)).unwrap()
}

impl Raw {
    fn new(config: Config) -> Self {
        let gpu = Gpu::new(config);
        Self {
            pool: create_pool(&gpu, 4),
            event: vulkan!(gpu.device.create_event(&Default::default(), None)).unwrap(),
            gpu,
        }
    }

    fn host_reset(&self) {
        vulkan!(self.gpu.device.reset_query_pool(self.pool, 0, 4));
    }

    fn reset(&self, cmd: vk::CommandBuffer) {
        vulkan!(self.gpu.device.cmd_reset_query_pool(cmd, self.pool, 0, 4));
    }

    fn write(&self, cmd: vk::CommandBuffer, query: u32) {
        let device = &self.gpu.device;
        vulkan!(device.cmd_write_timestamp(cmd, Stage::BOTTOM_OF_PIPE, self.pool, query));
    }

    fn set_event(&self, cmd: vk::CommandBuffer) {
        let device = &self.gpu.device;
        vulkan!(device.cmd_set_event(cmd, self.event, Stage::ALL_COMMANDS));
    }

    fn read(&self, extra: Flags) -> VkResult<u64> {
        let flags = Flags::TYPE_64 | Flags::WITH_AVAILABILITY | extra;
        let (device, mut results) = (&self.gpu.device, [[0_u64; 2]]);
        vulkan!(device.get_query_pool_results(self.pool, 0, &mut results, flags))?;
        Ok(results[0][0])
    }

    fn label(&self, cmd: vk::CommandBuffer, begin: bool) {
        let labels = ash::ext::debug_utils::Device::new(&self.gpu.instance, &self.gpu.device);
        if begin {
            let label = vk::DebugUtilsLabelEXT::default().label_name(c"label");
            vulkan!(labels.cmd_begin_debug_utils_label(cmd, &label));
        } else {
            vulkan!(labels.cmd_end_debug_utils_label(cmd));
        }
    }

    fn submit(&self, queue: u32, record: impl FnOnce(vk::CommandBuffer)) {
        let cmd = self.gpu.begin_on(queue);
        record(cmd);
        self.gpu.submit(cmd);
    }

    fn destroy_objects(&self) {
        vulkan!(self.gpu.device.destroy_query_pool(self.pool, None));
        vulkan!(self.gpu.device.destroy_event(self.event, None));
    }
}

/// The rules that `program` breaks on a device with host reset, once all that it submitted has run.
fn broken_by(program: impl FnOnce(&Raw)) -> Vec<Rule> {
    let [_, with_host_reset] = Config::both_reset_modes();
    let raw = Raw::new(with_host_reset);
    program(&raw);
    raw.gpu.run();
    raw.gpu.take_broken_rules()
}

#[test]
fn old_values_stay_until_a_recorded_reset_has_run() {
    let raw = Raw::new(Config::default());
    let first_tick = Config::default().first_tick;
    for total in [7, 14] {
        raw.submit(GRAPHICS, |cmd| {
            raw.reset(cmd);
            raw.gpu.work_ticks(cmd, 7);
            raw.write(cmd, 0);
        });
        if total == 14 {
            assert_eq!(raw.read(Flags::empty()), Ok(first_tick + 7));
        }
        raw.gpu.run();
        assert_eq!(raw.read(Flags::empty()), Ok(first_tick + total));
    }
    raw.submit(GRAPHICS, |cmd| raw.reset(cmd));
    raw.gpu.run();
    assert_eq!(raw.read(Flags::empty()), Err(vk::Result::NOT_READY));
    raw.destroy_objects();
    raw.gpu.destroy_device();
}

#[test]
#[should_panic(expected = "Leak")]
fn a_broken_rule_fails_the_test() {
    Raw::new(Config::default()).gpu.destroy_device();
}

#[test]
fn writes_need_a_reset_each() {
    let broken = broken_by(|raw| raw.submit(GRAPHICS, |cmd| raw.write(cmd, 0)));
    assert_eq!(broken, [Rule::WriteWithoutReset]);
    let broken = broken_by(|raw| {
        raw.host_reset();
        raw.submit(GRAPHICS, |cmd| (0..2).for_each(|_| raw.write(cmd, 0)));
    });
    assert_eq!(broken, [Rule::WriteWithoutReset]);
}

#[test]
fn multiview_timestamps_must_not_overlap_or_leave_the_pool() {
    for (queries, expected) in [
        ([0, 2], None),
        ([0, 1], Some(Rule::OverlappingMultiviewQueries)),
        ([1, 0], Some(Rule::OverlappingMultiviewQueries)),
        ([0, 3], Some(Rule::BadArgument)),
    ] {
        let broken = broken_by(|raw| {
            raw.host_reset();
            raw.submit(GRAPHICS, |cmd| {
                let write_both = || queries.map(|query| raw.write(cmd, query));
                raw.gpu.render_pass(cmd, 2, write_both);
            });
        });
        assert_eq!(broken, expected.as_slice());
    }
}

#[test]
fn nothing_in_flight_may_be_reset_or_destroyed() {
    let broken = broken_by(|raw| {
        raw.host_reset();
        raw.submit(GRAPHICS, |cmd| {
            raw.write(cmd, 3);
            raw.set_event(cmd);
        });
        raw.host_reset();
        raw.submit(GRAPHICS, |cmd| raw.reset(cmd));
        vulkan!(raw.gpu.device.reset_event(raw.event)).unwrap();
        raw.destroy_objects();
    });
    assert_eq!(broken[..3], [Rule::ResetInFlight; 3]);
    assert_eq!(broken[3..], [Rule::DestroyInFlight; 2]);
}

#[test]
fn resets_and_events_need_graphics_or_compute_outside_a_render_pass() {
    let broken = broken_by(|raw| {
        let record = |cmd| {
            raw.reset(cmd);
            raw.set_event(cmd);
        };
        let cmd = raw.gpu.begin();
        raw.gpu.render_pass(cmd, 1, || record(cmd));
        raw.submit(TRANSFER, record);
    });
    assert_eq!(broken[..2], [Rule::InsideRenderPass; 2]);
    assert_eq!(broken[2..], [Rule::UnsupportedByFamily; 2]);
}

#[test]
fn a_query_must_be_reset_before_it_is_read() {
    let broken = broken_by(|raw| {
        raw.submit(GRAPHICS, |cmd| raw.reset(cmd));
        assert!(raw.read(Flags::empty()).is_err());
    });
    assert_eq!(broken, [Rule::ReadBeforeReset]);
}

#[test]
fn every_wait_is_noticed() {
    let broken = broken_by(|raw| {
        let device = &raw.gpu.device;
        raw.host_reset();
        assert!(raw.read(Flags::WAIT).is_err());
        vulkan!(device.device_wait_idle()).unwrap();
        vulkan!(device.queue_wait_idle(vk::Queue::from_raw(device.handle().as_raw()))).unwrap();
        vulkan!(device.wait_for_fences(&[], true, 0)).unwrap();
    });
    assert_eq!(broken, [Rule::Wait; 4]);
}

#[test]
fn what_the_device_lacks_may_not_be_used() {
    let raw = Raw::new(Config {
        debug_utils: false,
        ..Config::default().valid_bits(0)
    });
    let cmd = raw.gpu.begin();
    raw.host_reset();
    raw.label(cmd, true);
    raw.write(cmd, 0);
    let broken = raw.gpu.take_broken_rules();
    assert_eq!(broken[..2], [Rule::NotEnabled; 2]);
    assert_eq!(broken[2..], [Rule::UnsupportedByFamily]);
}

#[test]
fn pools_hold_at_most_4096_queries() {
    assert_eq!(broken_by(|raw| _ = create_pool(&raw.gpu, 4_096)), []);
    let broken = broken_by(|raw| _ = create_pool(&raw.gpu, 4_097));
    assert_eq!(broken, [Rule::PoolTooLarge]);
}

#[test]
fn an_ended_buffer_takes_no_commands() {
    let broken = broken_by(|raw| {
        let cmd = raw.gpu.begin();
        raw.gpu.submit(cmd);
        raw.reset(cmd);
    });
    assert_eq!(broken, [Rule::NotRecording]);
}

#[test]
fn buffers_from_pools_keep_to_the_same_rules() {
    use vk::CommandPoolCreateFlags as PoolFlags;
    let with_buffer = |flags, program: fn(&Raw, vk::CommandPool, vk::CommandBuffer)| {
        broken_by(|raw| {
            let (device, info) = (&raw.gpu.device, vk::CommandPoolCreateInfo::default());
            let pool = vulkan!(device.create_command_pool(&info.flags(flags), None)).unwrap();
            let info = vk::CommandBufferAllocateInfo::default().command_pool(pool);
            let cmd = vulkan!(device.allocate_command_buffers(&info.command_buffer_count(1)));
            let cmd = cmd.unwrap()[0];
            vulkan!(device.begin_command_buffer(cmd, &Default::default())).unwrap();
            program(raw, pool, cmd);
        })
    };
    let broken = with_buffer(PoolFlags::PROTECTED, |raw, _, cmd| raw.reset(cmd));
    assert_eq!(broken, [Rule::UnsupportedByFamily]);
    let broken = with_buffer(PoolFlags::empty(), |raw, pool, cmd| {
        raw.gpu.submit(cmd);
        vulkan!(
            raw.gpu
                .device
                .begin_command_buffer(cmd, &Default::default())
        )
        .unwrap();
        vulkan!(raw.gpu.device.destroy_command_pool(pool, None));
    });
    assert_eq!(broken, [Rule::ResetInFlight, Rule::DestroyInFlight]);
    let broken = with_buffer(PoolFlags::empty(), |raw, _, cmd| {
        let (device, nowhere) = (&raw.gpu.device, vk::Buffer::null());
        raw.reset(cmd);
        vulkan!(device.cmd_copy_query_pool_results(
            cmd,
            raw.pool,
            0,
            1,
            nowhere,
            0,
            8,
            Flags::WAIT
        ));
        raw.gpu.submit(cmd);
    });
    assert_eq!(broken, [Rule::CopyOfUnwritten, Rule::BadArgument]);
}

#[test]
fn labels_pair_along_a_queue_and_within_a_secondary() {
    let across = |first: u32, second: u32| {
        broken_by(|raw| {
            raw.submit(first, |cmd| raw.label(cmd, true));
            raw.submit(second, |cmd| raw.label(cmd, false));
            raw.destroy_objects();
            raw.gpu.destroy_device();
        })
    };
    assert_eq!(across(GRAPHICS, GRAPHICS), []);
    assert_eq!(across(GRAPHICS, TRANSFER), [Rule::UnpairedLabel; 2]);
    for begins_in_secondary in [false, true] {
        let broken = broken_by(|raw| {
            let primary = raw.gpu.begin();
            let secondary = raw.gpu.begin_secondary(primary);
            raw.label(primary, !begins_in_secondary);
            raw.label(secondary, begins_in_secondary);
            raw.gpu.execute(primary, secondary);
        });
        assert_eq!(broken, [Rule::UnpairedLabel]);
    }
}

#[test]
fn destroyed_things_may_not_be_used() {
    let broken = broken_by(|raw| {
        let cmd = raw.gpu.begin();
        raw.reset(cmd);
        raw.destroy_objects();
        raw.gpu.submit(cmd);
        raw.gpu.destroy_device();
        create_pool(&raw.gpu, 1);
    });
    assert_eq!(broken, [Rule::BadArgument, Rule::CallAfterDestroy]);
}

#[test]
fn a_fragile_driver_crashes_at_the_label_after_one_too_many_ends() {
    let raw = Raw::new(Config {
        fragile_labels: true,
        ..Config::default()
    });
    let cmd = raw.gpu.begin();
    for begin in [true, false, true, false, false, false] {
        raw.label(cmd, begin);
    }
    assert_eq!(raw.gpu.take_broken_rules(), []);
    raw.label(cmd, true);
    assert_eq!(raw.gpu.take_broken_rules(), [Rule::DriverCrash]);
}

#[test]
fn a_pool_past_those_that_work_gives_the_same_value_all_through_a_submit() {
    for (working_pools, ticks) in [(1, 7), (0, 0)] {
        let raw = Raw::new(Config {
            working_pools,
            ..Config::default()
        });
        raw.submit(GRAPHICS, |cmd| {
            raw.reset(cmd);
            raw.gpu.work_ticks(cmd, 7);
            raw.write(cmd, 0);
        });
        raw.gpu.run();
        let first_tick = Config::default().first_tick;
        assert_eq!(raw.read(Flags::empty()), Ok(first_tick + ticks));
    }
}

#[test]
fn a_statistics_query_keeps_to_its_scope_its_family_and_its_feature() {
    /// The letters begin and end query 0 or 1, execute a secondary, and enclose a render pass.
    fn play(gpu: &Gpu, cmd: vk::CommandBuffer, pool: vk::QueryPool, program: &str) {
        for (index, part) in program.split('|').enumerate() {
            let step = |letter| match letter {
                'A' | 'B' => {
                    let query = u32::from(letter == 'B');
                    vulkan!(
                        gpu.device
                            .cmd_begin_query(cmd, pool, query, Default::default())
                    );
                }
                'x' => gpu.execute(cmd, gpu.begin_secondary(cmd)),
                _ => vulkan!(
                    gpu.device
                        .cmd_end_query(cmd, pool, u32::from(letter == 'b'))
                ),
            };
            match index {
                1 => gpu.render_pass(cmd, 1, || part.chars().for_each(step)),
                _ => part.chars().for_each(step),
            }
        }
    }
    let scope = Some(Rule::QueryScope);
    for (pipeline_statistics, queue, program, expected) in [
        (true, GRAPHICS, "A||axBb", None),
        (true, GRAPHICS, "|AaBb|", None),
        (true, GRAPHICS, "ABba", scope),
        (true, GRAPHICS, "A", scope),
        (true, GRAPHICS, "a", scope),
        (true, GRAPHICS, "A|a|", scope),
        (true, GRAPHICS, "|A|a", scope),
        (true, GRAPHICS, "Axa", scope),
        (true, COMPUTE, "Aa", Some(Rule::UnsupportedByFamily)),
        (false, GRAPHICS, "", Some(Rule::NotEnabled)),
    ] {
        let gpu = Gpu::new(Config {
            pipeline_statistics,
            ..Config::default()
        });
        let info = vk::QueryPoolCreateInfo::default()
            .query_type(vk::QueryType::PIPELINE_STATISTICS)
            .pipeline_statistics(vk::QueryPipelineStatisticFlags::VERTEX_SHADER_INVOCATIONS)
            .query_count(2);
        let pool = vulkan!(gpu.device.create_query_pool(&info, None)).unwrap();
        let cmd = gpu.begin_on(queue);
        play(&gpu, cmd, pool, program);
        gpu.submit(cmd);
        assert_eq!(
            gpu.take_broken_rules().first(),
            expected.as_ref(),
            "{program}"
        );
    }
}
