//! What is kept of a pipeline: its shaders, as far as its create info tells them.

use std::ffi::c_void;
use std::mem::transmute;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use ash::vk::{self, Handle, StructureType, TaggedStructure};

use super::infos::Info;
use crate::chain::{bytes, find, slice};
use crate::device::Device;
use crate::objects::{Detail, Object, Pipeline, Stage};
use crate::shaders::{Code, given_constants};

impl Info for vk::ComputePipelineCreateInfo<'_> {
    unsafe fn detail(&self, device: &Device) -> Option<Detail> {
        // SAFETY: the chain and the stage are valid.
        Some(unsafe { pipeline(device, self.p_next, &[self.stage], None) })
    }
}

impl Info for vk::GraphicsPipelineCreateInfo<'_> {
    unsafe fn detail(&self, device: &Device) -> Option<Detail> {
        use vk::GraphicsPipelineLibraryFlagsEXT as Part;
        // SAFETY: the chain is valid, and so are the stages unless no part that is made uses them.
        unsafe {
            let libraries = find::<vk::PipelineLibraryCreateInfoKHR<'_>>(self.p_next);
            let is_library = match find::<vk::PipelineCreateFlags2CreateInfoKHR<'_>>(self.p_next) {
                Some(it) => it.flags.contains(vk::PipelineCreateFlags2KHR::LIBRARY),
                None => self.flags.contains(vk::PipelineCreateFlags::LIBRARY_KHR),
            };
            let has_stages = match find::<vk::GraphicsPipelineLibraryCreateInfoEXT<'_>>(self.p_next)
            {
                Some(parts) => (parts.flags)
                    .intersects(Part::PRE_RASTERIZATION_SHADERS | Part::FRAGMENT_SHADER),
                None => !is_library && libraries.is_none_or(|it| it.library_count == 0),
            };
            let stages = slice(self.p_stages, if has_stages { self.stage_count } else { 0 });
            Some(pipeline(device, self.p_next, stages, libraries))
        }
    }
}

impl Info for vk::RayTracingPipelineCreateInfoKHR<'_> {
    unsafe fn detail(&self, device: &Device) -> Option<Detail> {
        // SAFETY: it has that many stages, and its libraries are null or valid.
        unsafe {
            let stages = slice(self.p_stages, self.stage_count);
            let libraries = self.p_library_info.as_ref();
            Some(pipeline(device, self.p_next, stages, libraries))
        }
    }
}

impl Info for vk::RayTracingPipelineCreateInfoNV<'_> {
    unsafe fn detail(&self, device: &Device) -> Option<Detail> {
        // SAFETY: the chain is valid, and it has that many stages.
        unsafe {
            let stages = slice(self.p_stages, self.stage_count);
            Some(pipeline(device, self.p_next, stages, None))
        }
    }
}

/// # Safety
/// The chain, stages and libraries are those of a pipeline's create info that is valid for `device`.
unsafe fn pipeline(
    device: &Device,
    chain: *const c_void,
    stages: &[vk::PipelineShaderStageCreateInfo<'_>],
    libraries: Option<&vk::PipelineLibraryCreateInfoKHR>,
) -> Detail {
    // SAFETY: the chain is valid, and each list has as many as it says.
    let (libraries, binaries) = unsafe {
        (
            libraries.map_or(&[][..], |it| slice(it.p_libraries, it.library_count)),
            find::<BinaryInfo>(chain).map_or(&[][..], |it| slice(it.binaries, it.count)),
        )
    };
    let mut all = Vec::new();
    for &library in libraries {
        if let Some(Detail::Pipeline(library)) =
            device.objects.get(library).as_ref().map(|it| &it.detail)
        {
            all.extend_from_slice(&library.stages);
        }
    }
    // SAFETY: the binaries of a valid create info are live.
    let compiled = (!binaries.is_empty()).then(|| unsafe { by_keys(device, binaries) });
    for info in stages {
        // SAFETY: a stage has a name, its constants are null or valid, and its chain is read only where
        // Vulkan doesn't ignore it.
        all.extend(unsafe {
            let otherwise = || compiled.clone().or_else(|| in_chain(device, info));
            let shader = device.objects.get(info.module).or_else(otherwise);
            shader.and_then(|it| {
                stage(
                    it,
                    info.stage,
                    bytes(info.p_name),
                    info.p_specialization_info,
                )
            })
        });
    }
    all.sort_by_key(|it| it.stage == vk::ShaderStageFlags::FRAGMENT);
    Detail::Pipeline(Pipeline::new(all))
}

impl Info for vk::ShaderCreateInfoEXT<'_> {
    unsafe fn detail(&self, device: &Device) -> Option<Detail> {
        // SAFETY: the code has that many bytes. Its entry point and constants count only if it is SPIR-V.
        unsafe {
            let code = Code::of_module(
                slice(self.p_code.cast(), self.code_size as u32),
                &device.options,
            );
            let (name, constants) = match self.code_type {
                vk::ShaderCodeTypeEXT::SPIRV => (bytes(self.p_name), self.p_specialization_info),
                _ => (&[][..], null()),
            };
            let stage = stage(
                Object::new(Detail::Shader(code)),
                self.stage,
                name,
                constants,
            );
            let stage = stage.map(|it| Stage {
                names_entry_point: false,
                ..it
            });
            Some(Detail::Pipeline(Pipeline::new(Vec::from_iter(stage))))
        }
    }
}

/// # Safety
/// `constants` is null or valid.
unsafe fn stage(
    shader: Arc<Object>,
    stage: vk::ShaderStageFlags,
    entry_point: &[u8],
    constants: *const vk::SpecializationInfo<'_>,
) -> Option<Stage> {
    // SAFETY: they are null or valid.
    let given = unsafe { given_constants(constants) };
    let Detail::Shader(code) = &shader.detail else {
        return None;
    };
    Some(Stage {
        stage,
        described: code.describe(stage, entry_point, &given).into(),
        names_entry_point: entry_point != b"main",
        shader,
    })
}

/// The shader that a stage without a module gives by its identifier or its code.
///
/// # Safety
/// The stage is valid for `device`, and its pipeline is not made from binaries.
unsafe fn in_chain(
    device: &Device,
    stage: &vk::PipelineShaderStageCreateInfo<'_>,
) -> Option<Arc<Object>> {
    if !stage.module.is_null() {
        return None;
    }
    // SAFETY: with no module and no binaries, all of the chain counts, so it is valid.
    unsafe {
        let identifier =
            find::<vk::PipelineShaderStageModuleIdentifierCreateInfoEXT<'_>>(stage.p_next)
                .map_or(&[][..], |it| slice(it.p_identifier, it.identifier_size));
        let detail = match identifier {
            [] => find::<vk::ShaderModuleCreateInfo<'_>>(stage.p_next)?.detail(device)?,
            _ => match device.objects.identified(identifier) {
                Some(known) => return Some(known),
                None => Detail::Shader(Code::new(identifier)),
            },
        };
        let shader = Object::new(detail);
        let name = find::<vk::DebugUtilsObjectNameInfoEXT<'_>>(stage.p_next);
        shader.set_name(name.map_or(&[], |name| bytes(name.p_object_name)));
        Some(shader)
    }
}

/// Stands for the code of a pipeline that is made from binaries, by a hash of their keys.
///
/// # Safety
/// They are live pipeline binaries of `device`.
unsafe fn by_keys(device: &Device, binaries: &[u64]) -> Arc<Object> {
    let handle = device.raw.handle();
    // SAFETY: the function has the type of its name.
    let get_data: Option<GetBinaryData> = unsafe {
        transmute((device.next_proc_addr)(
            handle,
            c"vkGetPipelineBinaryDataKHR".as_ptr(),
        ))
    };
    let mut keys = Vec::new();
    for &binary in binaries {
        let info = BinaryDataInfo {
            s_type: StructureType::from_raw(1_000_483_006),
            next: null(),
            binary,
        };
        let mut key = BinaryKey {
            s_type: StructureType::from_raw(1_000_483_003),
            next: null(),
            size: 0,
            bytes: [0; 32],
        };
        // SAFETY: the binary is live. With no place for its data, only the key and a size are written.
        let result =
            get_data.map(|get| unsafe { get(handle, &info, &mut key, &mut 0, null_mut()) });
        if result == Some(vk::Result::SUCCESS) {
            keys.extend(key.bytes.iter().take(key.size as usize));
        }
    }
    Object::new(Detail::Shader(Code::new(&keys)))
}

// `VK_KHR_pipeline_binary` is newer than ash.

type GetBinaryData = unsafe extern "system" fn(
    vk::Device,
    &BinaryDataInfo,
    &mut BinaryKey,
    &mut usize,
    *mut c_void,
) -> vk::Result;

#[repr(C)]
pub(super) struct BinaryInfo {
    s_type: StructureType,
    next: *const c_void,
    count: u32,
    binaries: *const u64,
}

// SAFETY: it has the layout of `VkPipelineBinaryInfoKHR`, whose type this is.
unsafe impl TaggedStructure for BinaryInfo {
    const STRUCTURE_TYPE: StructureType = StructureType::from_raw(1_000_483_002);
}

#[repr(C)]
struct BinaryDataInfo {
    s_type: StructureType,
    next: *const c_void,
    binary: u64,
}

#[repr(C)]
struct BinaryKey {
    s_type: StructureType,
    next: *const c_void,
    size: u32,
    bytes: [u8; 32],
}
