//! Under `--shaders`, asking the driver what it has made of each pipeline: its registers and spills.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use ash::khr::pipeline_executable_properties as extension;
use ash::vk::{self, Handle};
use ash_profiler_core::activity::details::Kind;
use ash_profiler_core::activity::entries::{Compiled, Executable, Statistic, What};

use super::call::with_device;
use super::hook::Outcome;
use super::infos::Info;
use super::objects::compile;
use super::pipelines::BinaryInfo;
use crate::chain::{Rerouted, find, slice};
use crate::device::Device;
use crate::objects::Detail;

const MOST_ITEMS: u32 = 128;

type Create<I> = unsafe extern "system" fn(
    vk::Device,
    vk::PipelineCache,
    u32,
    *const I,
    *const vk::AllocationCallbacks<'_>,
    *mut vk::Pipeline,
) -> vk::Result;

/// The create info of a graphics or compute pipeline.
pub trait PipelineInfo: Info + Copy {
    fn flags_and_chain(&mut self) -> (&mut vk::PipelineCreateFlags, &mut *const c_void);
}

impl PipelineInfo for vk::GraphicsPipelineCreateInfo<'_> {
    fn flags_and_chain(&mut self) -> (&mut vk::PipelineCreateFlags, &mut *const c_void) {
        (&mut self.flags, &mut self.p_next)
    }
}

impl PipelineInfo for vk::ComputePipelineCreateInfo<'_> {
    fn flags_and_chain(&mut self) -> (&mut vk::PipelineCreateFlags, &mut *const c_void) {
        (&mut self.flags, &mut self.p_next)
    }
}

/// What a copy of a create info points to, in place of the program's flags.
type Replacement<'a> = (Box<vk::PipelineCreateFlags2CreateInfoKHR<'a>>, Rerouted);

/// # Safety
/// The arguments are those of a valid call of the function in `slot`, which `down` passes on.
pub unsafe fn create<I: PipelineInfo>(
    handle: vk::Device,
    down: impl FnOnce(&Device) -> vk::Result,
    slot: usize,
    (cache, allocator): (vk::PipelineCache, *const vk::AllocationCallbacks<'_>),
    (count, infos): (u32, *const I),
    created: *mut vk::Pipeline,
) -> vk::Result {
    let (mut asked, mut replacements) = (Vec::new(), Vec::new());
    let with_flag = |device: &Device| {
        if device.executables.is_none() {
            return down(device);
        }
        // SAFETY: there are that many valid infos, whose copies differ only in a flag that the device
        // allows. The slot holds a function of this type.
        unsafe {
            let mut copies = slice(infos, count).to_vec();
            asked.extend(
                copies
                    .iter_mut()
                    .map(|it| ask_for_statistics(it, &mut replacements)),
            );
            let next = device.next::<Create<I>>(slot);
            next.map_or(Outcome::FAILED, |next| {
                next(handle, cache, count, copies.as_ptr(), allocator, created)
            })
        }
    };
    // SAFETY: the arguments are the program's.
    let result = unsafe { compile(handle, with_flag, count, infos, created) };
    if asked.contains(&true) && result.as_raw() >= 0 {
        // SAFETY: the device is live, and has written a handle or null for each info.
        unsafe {
            with_device(handle, |device: &Arc<Device>| {
                let all = slice(created, count).iter().zip(asked);
                for (&pipeline, _) in all.filter(|&(it, was_asked)| was_asked && !it.is_null()) {
                    device.keep(|| record(device, pipeline));
                }
            });
        }
    }
    result
}

/// Sets the flag where it can, and gives whether the pipeline will have statistics.
///
/// # Safety
/// `info` is valid.
unsafe fn ask_for_statistics(
    info: &mut impl PipelineInfo,
    replacements: &mut Vec<Replacement<'_>>,
) -> bool {
    use vk::PipelineCreateFlags2KHR as Flags;
    let (plain, chain) = info.flags_and_chain();
    // SAFETY: the chain is valid.
    let (wide, binaries) = unsafe {
        (
            find::<vk::PipelineCreateFlags2CreateInfoKHR<'_>>(*chain),
            find::<BinaryInfo>(*chain),
        )
    };
    let flags = wide.map_or(Flags::from_raw(plain.as_raw().into()), |it| it.flags);
    // With another flag, the driver would miss what it has compiled before, and the program would notice.
    if binaries.is_some() || flags.contains(Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED) {
        return false;
    }
    if let Some(theirs) = wide {
        let ours = Box::new(theirs.flags(flags | Flags::CAPTURE_STATISTICS));
        // SAFETY: the chain is valid, and has their flags.
        let Some(rerouted) = (unsafe { Rerouted::new(*chain, theirs, (&raw const *ours).cast()) })
        else {
            return false;
        };
        *chain = rerouted.head;
        replacements.push((ours, rerouted));
    } else {
        *plain |= vk::PipelineCreateFlags::CAPTURE_STATISTICS_KHR;
    }
    !flags.contains(Flags::LIBRARY)
}

/// # Safety
/// `pipeline` has just been made on `device`, with the flag for statistics.
unsafe fn record(device: &Device, pipeline: vk::Pipeline) -> Option<()> {
    let object = device.objects.get(pipeline)?;
    let Detail::Pipeline(known) = &object.detail else {
        return None;
    };
    let Kind::Pipeline(detail) = known.detail() else {
        return None;
    };
    // SAFETY: it is live, and has that flag.
    let all = unsafe { executables(device.executables.as_ref()?, device.raw.handle(), pipeline) };
    for (stage, shader) in known.stages.iter().zip(detail.shaders) {
        let own = all
            .iter()
            .filter(|(stages, _)| stages.intersects(stage.stage));
        let executables = Vec::from_iter(own.map(|(_, it)| it.clone()));
        if !executables.is_empty() {
            device.worker.note(What::Compiled(Compiled {
                shader,
                executables,
            }));
            // They are worth a recording even from a device that can only compile.
            device.worker.start();
        }
    }
    Some(())
}

/// # Safety
/// `pipeline` is live on `device`, whose functions these are, and has the flag for statistics.
unsafe fn executables(
    functions: &extension::DeviceFn,
    device: vk::Device,
    pipeline: vk::Pipeline,
) -> Vec<(vk::ShaderStageFlags, Executable)> {
    let info = vk::PipelineInfoKHR::default().pipeline(pipeline);
    // SAFETY: the pipeline is live, and `listed` gives a count and room for as many.
    let all = listed(|count, out| unsafe {
        (functions.get_pipeline_executable_properties_khr)(device, &info, count, out)
    });
    let executable = |(index, about): (u32, vk::PipelineExecutablePropertiesKHR<'_>)| {
        let info = vk::PipelineExecutableInfoKHR::default()
            .pipeline(pipeline)
            .executable_index(index);
        // SAFETY: likewise, and the driver has listed this executable.
        let told = listed(|count, out| unsafe {
            (functions.get_pipeline_executable_statistics_khr)(device, &info, count, out)
        });
        let subgroup = (about.subgroup_size > 0).then(|| Statistic {
            name: "Subgroup size".into(),
            value: about.subgroup_size.to_string(),
        });
        let statistics = told.iter().filter_map(statistic).chain(subgroup).collect();
        (
            about.stages,
            Executable {
                name: text(about.name_as_c_str().ok()),
                statistics,
            },
        )
    };
    (0..).zip(all).map(executable).collect()
}

/// Vulkan's two calls for a list.
fn listed<T: Default + Clone>(get: impl Fn(&mut u32, *mut T) -> vk::Result) -> Vec<T> {
    let mut count = 0;
    if get(&mut count, null_mut()).as_raw() < 0 || count == 0 {
        return Vec::new();
    }
    count = count.min(MOST_ITEMS);
    let mut items = vec![T::default(); count as usize];
    let has_failed = get(&mut count, items.as_mut_ptr()).as_raw() < 0;
    items.truncate(if has_failed { 0 } else { count as usize });
    items
}

fn statistic(told: &vk::PipelineExecutableStatisticKHR<'_>) -> Option<Statistic> {
    use vk::PipelineExecutableStatisticFormatKHR as Format;
    // SAFETY: the format says which member of the union was written.
    let value = unsafe {
        match told.format {
            Format::BOOL32 => (told.value.b32 != 0).to_string(),
            Format::INT64 => told.value.i64.to_string(),
            Format::UINT64 => told.value.u64.to_string(),
            Format::FLOAT64 => told.value.f64.to_string(),
            _ => return None,
        }
    };
    Some(Statistic {
        name: text(told.name_as_c_str().ok()),
        value,
    })
}

fn text(name: Option<&CStr>) -> String {
    name.unwrap_or_default().to_string_lossy().into()
}
