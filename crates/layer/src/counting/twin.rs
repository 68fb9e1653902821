//! Making a twin from the create info of its kernel, as a pipeline or as a shader object.

use std::ffi::c_void;
use std::ptr::{null, null_mut};
use std::sync::Arc;

use ash::ext::shader_object;
use ash::vk::{self, Handle, StructureType as Type, TaggedStructure};
use ash_profiler_core::spirv::Plan;

use super::arena::Piece;
use super::schedule::Schedule;
use crate::chain::{find, types_in};
use crate::device::Device;
use crate::shaders::given_constants;

type SubgroupSize<'a> = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo<'a>;
type Robustness<'a> = vk::PipelineRobustnessCreateInfoEXT<'a>;
type WideFlags<'a> = vk::PipelineCreateFlags2CreateInfoKHR<'a>;

/// The structs that a twin gets too, and those that don't bear on what a kernel does.
const KNOWN_STRUCTS: [Type; 9] = [
    SubgroupSize::STRUCTURE_TYPE,
    Robustness::STRUCTURE_TYPE,
    WideFlags::STRUCTURE_TYPE,
    Type::PIPELINE_CREATION_FEEDBACK_CREATE_INFO,
    Type::PIPELINE_COMPILER_CONTROL_CREATE_INFO_AMD,
    Type::PIPELINE_SHADER_STAGE_MODULE_IDENTIFIER_CREATE_INFO_EXT,
    Type::SHADER_MODULE_CREATE_INFO,
    Type::SHADER_MODULE_VALIDATION_CACHE_CREATE_INFO_EXT,
    Type::DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
];

pub struct Twin {
    pub original: Program,
    pub own: Program,
    /// Each counted call puts the place of its counters there.
    pub mailbox: Piece,
    pub plan: Plan,
    pub schedule: Arc<Schedule>,
}

pub enum Program {
    Pipeline(vk::Pipeline),
    Shader(vk::ShaderEXT, Box<shader_object::DeviceFn>),
}

impl Program {
    /// # Safety
    /// It is live on `device`, and `cmd` is recording for a queue that can compute.
    pub unsafe fn bind(&self, device: &ash::Device, cmd: vk::CommandBuffer) {
        // SAFETY: that is so.
        unsafe {
            match self {
                Self::Pipeline(it) => {
                    device.cmd_bind_pipeline(cmd, vk::PipelineBindPoint::COMPUTE, *it)
                }
                Self::Shader(it, functions) => {
                    (functions.cmd_bind_shaders_ext)(cmd, 1, &vk::ShaderStageFlags::COMPUTE, it)
                }
            }
        }
    }

    /// # Safety
    /// It is ours and of `device`, and nothing pending uses it.
    pub unsafe fn destroy(&self, device: &ash::Device) {
        // SAFETY: that is so.
        unsafe {
            match self {
                Self::Pipeline(it) => device.destroy_pipeline(*it, None),
                Self::Shader(it, functions) => {
                    (functions.destroy_shader_ext)(device.handle(), *it, null())
                }
            }
        }
    }
}

/// The create info of a kernel.
pub trait Recipe {
    type Handle: Handle + Copy;

    fn is_kernel(&self) -> bool;

    fn program(device: &Device, handle: Self::Handle) -> Program;

    /// # Safety
    /// It is valid, and its code is SPIR-V.
    unsafe fn constants_and_subgroup_size(&self) -> (Vec<(u32, u64)>, Option<u32>);

    /// Makes the same of other code, or says why not.
    ///
    /// # Safety
    /// It is valid for `device`, and would be with that code.
    unsafe fn create(&self, device: &Device, code: &[u32]) -> Result<Self::Handle, String>;
}

/// # Safety
/// The chain is valid.
unsafe fn subgroup_size(chain: *const c_void) -> Option<u32> {
    // SAFETY: that is so.
    unsafe { find::<SubgroupSize<'_>>(chain) }.map(|it| it.required_subgroup_size)
}

/// A copy of one struct of a chain, which leads to no other.
///
/// # Safety
/// The chain is valid.
unsafe fn alone<T: TaggedStructure + Copy>(chain: *const c_void) -> Option<T> {
    // SAFETY: the chain is valid, and each struct in one starts with a type and a pointer to the next.
    unsafe {
        let mut copy = *find::<T>(chain)?;
        (*(&raw mut copy).cast::<vk::BaseOutStructure<'_>>()).p_next = null_mut();
        Some(copy)
    }
}

fn refused(error: vk::Result) -> String {
    format!("the driver could not compile it with counters ({error:?})")
}

impl Recipe for vk::ComputePipelineCreateInfo<'_> {
    type Handle = vk::Pipeline;

    fn is_kernel(&self) -> bool {
        true
    }

    fn program(_: &Device, handle: vk::Pipeline) -> Program {
        Program::Pipeline(handle)
    }

    unsafe fn constants_and_subgroup_size(&self) -> (Vec<(u32, u64)>, Option<u32>) {
        // SAFETY: the stage is valid.
        unsafe {
            let given = given_constants(self.stage.p_specialization_info);
            (given, subgroup_size(self.stage.p_next))
        }
    }

    unsafe fn create(&self, device: &Device, code: &[u32]) -> Result<vk::Pipeline, String> {
        use vk::PipelineCreateFlags as Flags;
        // No cache has the twin, and it is made alone.
        let unwanted = Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED | Flags::DERIVATIVE;
        let (raw, chains) = (&device.raw, [self.p_next, self.stage.p_next]);
        // SAFETY: the chains are valid, and the copy differs only in its code and in what has no effect.
        unsafe {
            let mut types = chains.into_iter().flat_map(|it| types_in(it));
            if let Some(unknown) = types.find(|it| !KNOWN_STRUCTS.contains(it)) {
                return Err(format!(
                    "the layer can't copy the struct {unknown:?} of its pipeline"
                ));
            }
            let [mut robustness, mut of_stage] = chains.map(|it| alone::<Robustness<'_>>(it));
            let mut size = alone::<SubgroupSize<'_>>(self.stage.p_next);
            let mut wide = alone::<WideFlags<'_>>(self.p_next);
            let mut info = vk::ComputePipelineCreateInfo::default()
                .flags(self.flags & !unwanted)
                .layout(self.layout);
            info.stage = vk::PipelineShaderStageCreateInfo {
                p_next: null(),
                ..self.stage
            };
            if let Some(wide) = &mut wide {
                wide.flags &= !vk::PipelineCreateFlags2KHR::from_raw(unwanted.as_raw().into());
                info = info.push_next(wide);
            }
            info = robustness
                .iter_mut()
                .fold(info, |info, it| info.push_next(it));
            info.stage = of_stage
                .iter_mut()
                .fold(info.stage, |stage, it| stage.push_next(it));
            info.stage = size
                .iter_mut()
                .fold(info.stage, |stage, it| stage.push_next(it));

            let module = vk::ShaderModuleCreateInfo::default().code(code);
            info.stage.module = raw.create_shader_module(&module, None).map_err(refused)?;
            let made = raw.create_compute_pipelines(vk::PipelineCache::null(), &[info], None);
            raw.destroy_shader_module(info.stage.module, None);
            made.map(|all| all[0]).map_err(|(_, error)| refused(error))
        }
    }
}

fn shader_functions(device: &Device) -> shader_object::DeviceFn {
    shader_object::DeviceFn::load(|name| {
        // SAFETY: the device is live.
        let function = unsafe { (device.next_proc_addr)(device.raw.handle(), name.as_ptr()) };
        function.map_or(null(), |it| it as _)
    })
}

impl Recipe for vk::ShaderCreateInfoEXT<'_> {
    type Handle = vk::ShaderEXT;

    fn is_kernel(&self) -> bool {
        self.stage == vk::ShaderStageFlags::COMPUTE
    }

    fn program(device: &Device, handle: vk::ShaderEXT) -> Program {
        Program::Shader(handle, Box::new(shader_functions(device)))
    }

    unsafe fn constants_and_subgroup_size(&self) -> (Vec<(u32, u64)>, Option<u32>) {
        // SAFETY: it is valid, and has SPIR-V.
        unsafe {
            (
                given_constants(self.p_specialization_info),
                subgroup_size(self.p_next),
            )
        }
    }

    unsafe fn create(&self, device: &Device, code: &[u32]) -> Result<vk::ShaderEXT, String> {
        let info = Self {
            p_code: code.as_ptr().cast(),
            code_size: size_of_val(code),
            ..*self
        };
        let (create, mut made) = (
            shader_functions(device).create_shaders_ext,
            Default::default(),
        );
        // SAFETY: the program has just called the same function, and the copy differs only in its code.
        let result = unsafe { create(device.raw.handle(), 1, &info, null(), &mut made) };
        result.result_with_success(made).map_err(refused)
    }
}
