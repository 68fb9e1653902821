//! What the layer must never do to a program: write its memory, or make its calls invalid.

use std::ffi::c_void;
use std::ptr::null;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use ash::vk::{
    self, CommandBuffer as Cmd, CommandBufferUsageFlags as Usage, StructureType as Type,
};
use ash_profiler::LossCause;

use crate::fake::{self, DRIVER, Fake, Family};
use crate::support::{assert_tree, losses, program, times, variant};

const NEWER_THAN_THE_LAYER: Type = Type::from_raw(1_999_999_000);

/// A copy that can't be written without a crash.
fn read_only<T>(value: T) -> *mut c_void {
    let (size, flags) = (size_of::<T>(), libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the pages are new, and large enough.
    unsafe {
        let pages = libc::mmap(std::ptr::null_mut(), size, libc::PROT_WRITE, flags, -1, 0);
        pages.cast::<T>().write(value);
        assert_eq!(libc::mprotect(pages, size, libc::PROT_READ), 0);
        pages
    }
}

/// In the variant "unknown", puts a struct that no table has before `chain`.
fn maybe_unknown(chain: *mut c_void) -> *mut c_void {
    let header = vk::BaseOutStructure {
        s_type: NEWER_THAN_THE_LAYER,
        p_next: chain.cast(),
        ..Default::default()
    };
    match variant().as_str() {
        "unknown" => read_only(header),
        _ => chain,
    }
}

/// # Safety
/// The chain is valid, and outlives the result.
unsafe fn find<'a, T: vk::TaggedStructure>(chain: *const c_void) -> Option<&'a T> {
    // SAFETY: each link is null or a struct, whose type says what it is.
    unsafe {
        let header = chain.cast::<vk::BaseInStructure<'_>>().as_ref()?;
        match header.s_type == T::STRUCTURE_TYPE {
            true => Some(&*chain.cast()),
            false => find(header.p_next.cast()),
        }
    }
}

#[test]
fn statistics_are_switched_on_in_a_copy_of_the_features() {
    type Features12 = vk::PhysicalDeviceVulkan12Features<'static>;
    extern "system" fn offer(_: vk::PhysicalDevice, out: *mut vk::PhysicalDeviceFeatures) {
        // SAFETY: it is there to be filled in.
        unsafe { out.write(vk::PhysicalDeviceFeatures::default().pipeline_statistics_query(true)) };
    }
    extern "system" fn create(
        gpu: vk::PhysicalDevice,
        info: &vk::DeviceCreateInfo<'_>,
        _: usize,
        out: *mut vk::Device,
    ) -> vk::Result {
        // SAFETY: the call is a valid one of that function.
        unsafe {
            let basic = find::<vk::PhysicalDeviceFeatures2<'_>>(info.p_next).unwrap();
            let is_on = basic.features.pipeline_statistics_query != 0;
            assert_eq!(
                (is_on, basic.features.wide_lines),
                (variant() != "unknown", 1)
            );
            let last = find::<Features12>(info.p_next).unwrap();
            assert_eq!(last.subgroup_broadcast_dynamic_id, 1);
            assert!(find::<vk::PhysicalDeviceMultiviewFeatures<'_>>(info.p_next).is_some());
            fake::below::<vk::PFN_vkCreateDevice>(c"vkCreateDevice")(gpu, info, null(), out)
        }
    }
    let mut program = program(|| {
        let basic = vk::PhysicalDeviceFeatures2 {
            p_next: read_only(vk::PhysicalDeviceMultiviewFeatures::default()),
            features: vk::PhysicalDeviceFeatures::default().wide_lines(true),
            ..Default::default()
        };
        let newer = Features12 {
            p_next: maybe_unknown(read_only(basic)),
            subgroup_broadcast_dynamic_id: 1,
            ..Default::default()
        };
        let wanted = vk::DeviceCreateInfo {
            p_next: read_only(newer),
            ..Default::default()
        };
        let mut config = fake::config().adding([
            (c"vkGetPhysicalDeviceFeatures", offer as _),
            (c"vkCreateDevice", create as _),
        ]);
        config.pipeline_statistics = true;
        config.families[0].flags |= vk::QueueFlags::COMPUTE;
        let gpu = Fake::on(config, fake::layer(), wanted);
        gpu.run(|cmd| gpu.dispatch(cmd, 100));
    });
    let report = program.report(&["--statistics"]);
    assert!(report.sections[0].statistics.is_some(), "{report}");

    let report = program.variant("unknown").report(&["--statistics"]);
    assert_tree(&report, 1, &["dispatch"], &[]);
    assert!(report.notes[0].contains("newer than the layer"), "{report}");
}

/// Passes a submit on to the driver.
fn submit_below(queue: vk::Queue, batches: &[vk::SubmitInfo<'_>], fence: vk::Fence) -> vk::Result {
    // SAFETY: the arguments are those of a valid call of that function.
    unsafe {
        let submit = fake::below::<vk::PFN_vkQueueSubmit>(c"vkQueueSubmit");
        submit(queue, batches.len() as u32, batches.as_ptr(), fence)
    }
}

#[test]
fn device_masks_are_left_out_of_a_copy_of_the_submit() {
    extern "system" fn submit(
        queue: vk::Queue,
        count: u32,
        first: *const vk::SubmitInfo<'_>,
        fence: vk::Fence,
    ) -> vk::Result {
        // SAFETY: there are that many valid batches, and here at least one.
        unsafe {
            let batches = std::slice::from_raw_parts(first, count as usize);
            let last = batches.last().unwrap();
            assert!(find::<vk::TimelineSemaphoreSubmitInfo<'_>>(last.p_next).is_some());
            let masks = find::<vk::DeviceGroupSubmitInfo<'_>>(last.p_next);
            assert!(masks.is_none_or(|it| it.command_buffer_count == last.command_buffer_count));
            submit_below(queue, batches, fence)
        }
    }
    let mut program = program(|| {
        let gpu = Fake::adding([(c"vkQueueSubmit", submit as _)]);
        let masks = vk::DeviceGroupSubmitInfo::default().command_buffer_device_masks(&[1]);
        let values = vk::TimelineSemaphoreSubmitInfo {
            p_next: maybe_unknown(read_only(masks)),
            ..Default::default()
        };
        let cmd = [step(&gpu)];
        let mut batch = vk::SubmitInfo::default().command_buffers(&cmd);
        batch.p_next = read_only(values);
        let queue = gpu.queue(Family::Graphics, 0);
        // SAFETY: the batch is valid.
        unsafe { gpu.device.queue_submit(queue, &[batch], vk::Fence::null()) }.unwrap();
    });
    assert_tree(&program.report(&[]), 1, &["dispatch"], &[]);
    let (report, lost) = (
        program.variant("unknown").report(&[]),
        LossCause::UnknownCommand,
    );
    assert_tree(&report, 1, &["dispatch -"], &[(lost, 1)]);
}

fn step(gpu: &Fake) -> Cmd {
    let pool = gpu.pool(Family::Graphics, Default::default());
    gpu.record(pool, Usage::empty(), |cmd| gpu.dispatch(cmd, 100))
}

#[test]
fn threads_may_share_a_queue_without_a_lock() {
    /// The buffers of a submit whose thread has lost its core on the way to the driver's lock.
    static ON_THEIR_WAY: Mutex<Vec<Cmd>> = Mutex::new(Vec::new());
    static HAS_STALLED: AtomicBool = AtomicBool::new(false);
    extern "system" fn submit(
        queue: vk::Queue,
        count: u32,
        batch: *const vk::SubmitInfo<'_>,
        fence: vk::Fence,
    ) -> vk::Result {
        // SAFETY: there are that many valid batches, and the first submit has buffers.
        unsafe {
            let batches = std::slice::from_raw_parts(batch, count as usize);
            if !HAS_STALLED.load(Relaxed) {
                let (first, count) = (
                    batches[0].p_command_buffers,
                    batches[0].command_buffer_count,
                );
                (ON_THEIR_WAY.lock().unwrap())
                    .extend(std::slice::from_raw_parts(first, count as _));
                HAS_STALLED.store(true, Relaxed);
                std::thread::sleep(Duration::from_millis(500));
                ON_THEIR_WAY.lock().unwrap().clear();
            }
            submit_below(queue, batches, fence)
        }
    }
    extern "system" fn begin(cmd: Cmd, info: &vk::CommandBufferBeginInfo<'_>) -> vk::Result {
        assert!(
            !ON_THEIR_WAY.lock().unwrap().contains(&cmd),
            "recorded again"
        );
        // SAFETY: the call is a valid one of that function.
        unsafe { fake::below::<vk::PFN_vkBeginCommandBuffer>(c"vkBeginCommandBuffer")(cmd, info) }
    }
    let report = program(|| {
        let gpu = Fake::adding([
            (c"vkQueueSubmit", submit as _),
            (c"vkBeginCommandBuffer", begin as _),
        ]);
        std::thread::scope(|scope| {
            scope.spawn(|| gpu.run(|cmd| gpu.dispatch(cmd, 100)));
            while !HAS_STALLED.load(Relaxed) {
                std::thread::yield_now();
            }
            (0..99).for_each(|_| gpu.run(|cmd| gpu.dispatch(cmd, 100)));
        });
    })
    .report(&["--frame-end", "submit"]);
    assert_tree(&report, 100, &["dispatch"], &[]);
}

/// The driver aborts on a timestamp that runs without its reset.
#[test]
fn no_buffer_runs_without_its_reset_when_memory_is_short() {
    const NO_MEMORY: vk::Result = vk::Result::ERROR_OUT_OF_HOST_MEMORY;
    static IS_SHORT: AtomicBool = AtomicBool::new(false);
    static REFUSED: AtomicU32 = AtomicU32::new(0);
    extern "system" fn allocate(
        device: vk::Device,
        info: &vk::CommandBufferAllocateInfo<'_>,
        out: *mut Cmd,
    ) -> vk::Result {
        if IS_SHORT.load(Relaxed) {
            REFUSED.fetch_add(1, Relaxed);
            return NO_MEMORY;
        }
        let name = c"vkAllocateCommandBuffers";
        // SAFETY: the call is a valid one of that function.
        unsafe { fake::below::<vk::PFN_vkAllocateCommandBuffers>(name)(device, info, out) }
    }
    let report = program(|| {
        let gpu = Fake::adding([(c"vkAllocateCommandBuffers", allocate as _)]);
        let (queue, cmd) = (gpu.queue(Family::Graphics, 0), [step(&gpu)]);
        let submit = |is_short| {
            IS_SHORT.store(is_short, Relaxed);
            let batch = vk::SubmitInfo::default().command_buffers(&cmd);
            // SAFETY: the batch is valid.
            unsafe { gpu.device.queue_submit(queue, &[batch], vk::Fence::null()) }
        };
        // Only before the layer has any buffer in reserve does the program feel it.
        assert_eq!([submit(true), submit(false)], [Err(NO_MEMORY), Ok(())]);
        (0..50).for_each(|_| submit(true).unwrap());
        assert!(REFUSED.load(Relaxed) > 1);
        submit(false).unwrap();
    })
    .report(&["--frame-end", "submit"]);
    let [(LossCause::OutOfQueries, lost)] = losses(&report)[..] else {
        panic!("{report}");
    };
    let timed = report.sections[0].gpu.unwrap().samples as u64;
    assert_eq!((timed + lost, times(&report)), (52, vec![100]));
}

#[test]
fn a_call_that_cannot_be_passed_on_fails() {
    let report = program(|| {
        let gpu = Fake::new();
        let other = testkit::simulated::Gpu::new(fake::config());
        let (handle, failed) = (gpu.device.handle(), vk::Result::ERROR_UNKNOWN);
        let (info, mut image) = (Default::default(), vk::Image::null());
        let create = gpu.device.fp_v1_0().create_image;
        // SAFETY: the driver takes any info. The layer has never seen that device.
        let result = unsafe { create(other.device.handle(), &info, null(), &mut image) };
        assert_eq!(result, failed);

        // Only the other device has the function, but it is one for all devices.
        let name = c"vkCreateRenderPass2";
        // SAFETY: the driver has a function like it, which takes any info.
        unsafe {
            let newer = Fake::adding([(name, fake::find(c"vkCreateRenderPass"))]);
            let create = newer.function::<vk::PFN_vkCreateRenderPass2>(name);
            let (info, mut pass) = (Default::default(), vk::RenderPass::null());
            assert_eq!(create(handle, &info, null(), &mut pass), failed);
        }
        gpu.run(|cmd| gpu.dispatch(cmd, 100));
    })
    .report(&[]);
    assert_tree(&report, 1, &["dispatch"], &[]);
}

#[test]
fn a_simultaneous_buffer_of_memory_barriers_is_no_loss() {
    let mut program = program(|| {
        let gpu = Fake::new();
        let images = Vec::from_iter((variant() == "image").then(Default::default));
        let pool = gpu.pool(Family::Graphics, Default::default());
        let barrier = gpu.record(pool, Usage::SIMULTANEOUS_USE, |cmd| {
            let (all, memory) = (vk::PipelineStageFlags::ALL_COMMANDS, [Default::default()]);
            gpu.label(cmd, c"barrier");
            // SAFETY: it is recording.
            unsafe {
                (gpu.device).cmd_pipeline_barrier(
                    cmd,
                    all,
                    all,
                    Default::default(),
                    &memory,
                    &[],
                    &images,
                );
            }
            gpu.end_label(cmd);
        });
        gpu.submit(
            gpu.queue(Family::Graphics, 0),
            &[step(&gpu), barrier, step(&gpu)],
        );
        assert_eq!(DRIVER.timestamps.load(Relaxed), 4);
    });
    assert_tree(&program.report(&[]), 1, &["dispatch x2", "barrier"], &[]);
    // A change of layout is work.
    let report = program.variant("image").report(&[]);
    assert_eq!(losses(&report), [(LossCause::SimultaneousUse, 1)]);
}
