//! Pipelines that are made without their code.

use std::ffi::c_void;
use std::ptr::{dangling, null};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use ash::vk::{self, StructureType as Type};

use crate::fake::Fake;
use crate::support::{outline, program, times};

fn chain<T>(first: &T) -> *const c_void {
    std::ptr::from_ref(first).cast()
}

/// Creates a compute pipeline from a stage's chain and its own, and dispatches it.
fn dispatch_with(
    gpu: &Fake,
    cmd: vk::CommandBuffer,
    module: vk::ShaderModule,
    chains: [*const c_void; 2],
) {
    let mut info = vk::ComputePipelineCreateInfo::default();
    info.stage = info.stage.name(c"main").module(module);
    [info.stage.p_next, info.p_next] = chains;
    // SAFETY: the driver doesn't read the stage, and the buffer is recording.
    unsafe {
        let made = (gpu.device).create_compute_pipelines(Default::default(), &[info], None);
        (gpu.device).cmd_bind_pipeline(cmd, vk::PipelineBindPoint::COMPUTE, made.unwrap()[0]);
    }
    gpu.dispatch(cmd, 100);
}

#[test]
fn code_that_vulkan_ignores_is_not_read_and_binaries_get_a_row_each() {
    #[repr(C)]
    struct Struct<T>(Type, usize, T);
    #[repr(C)]
    struct Counted<T>(u32, T);
    extern "system" fn get_key(
        _: vk::Device,
        binary: &Struct<u64>,
        key: &mut Struct<Counted<[u8; 32]>>,
    ) -> vk::Result {
        assert_eq!(
            [binary.0, key.0].map(Type::as_raw),
            [1_000_483_006, 1_000_483_003]
        );
        key.2 = Counted(32, [(binary.2 % 10) as u8; 32]);
        vk::Result::SUCCESS
    }
    let report = program(|| {
        let gpu = Fake::adding([(c"vkGetPipelineBinaryDataKHR", get_key as _)]);
        let code = vk::ShaderModuleCreateInfo {
            p_code: dangling(),
            code_size: 64,
            ..Default::default()
        };
        gpu.run(|cmd| {
            // The first and last have the same key.
            for binary in [1_u64, 2, 11] {
                let binaries = Struct(Type::from_raw(1_000_483_002), 0, Counted(1, &binary));
                let chains = [chain(&code), chain(&binaries)];
                dispatch_with(&gpu, cmd, vk::ShaderModule::null(), chains);
            }
        });
        let library = vk::GraphicsPipelineCreateInfo {
            flags: vk::PipelineCreateFlags::LIBRARY_KHR,
            p_stages: dangling(),
            stage_count: 2,
            ..Default::default()
        };
        // SAFETY: a library of no parts has no stages.
        unsafe { (gpu.device).create_graphics_pipelines(Default::default(), &[library], None) }
            .unwrap();
    })
    .report(&[]);
    assert_eq!(times(&report), [200, 100], "{report}");
}

#[test]
fn each_module_identifier_gets_a_row_and_that_of_its_code_if_it_is_known() {
    extern "system" fn identify(_: usize, _: u64, out: &mut vk::ShaderModuleIdentifierEXT<'_>) {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        (out.identifier_size, out.identifier[0]) = (1, NEXT.fetch_add(1, Relaxed) as u8);
    }
    let report = program(|| {
        let gpu = Fake::adding([
            (c"vkGetShaderModuleIdentifierEXT", identify as _),
            (c"vkGetShaderModuleCreateInfoIdentifierEXT", identify as _),
        ]);
        let functions = ash::ext::shader_module_identifier::Device::new(&gpu.instance, &gpu.device);
        let (functions, device) = (functions.fp(), gpu.device.handle());
        let codes = [&[1], &[2]].map(|code| vk::ShaderModuleCreateInfo::default().code(code));
        // SAFETY: the driver takes any code.
        let module = unsafe {
            let (module, out) = (
                gpu.device.create_shader_module(&codes[0], None),
                &mut <_>::default(),
            );
            (functions.get_shader_module_identifier_ext)(device, module.unwrap(), out);
            (functions.get_shader_module_create_info_identifier_ext)(device, &codes[1], out);
            module.unwrap()
        };
        let none = vk::ShaderModule::null();
        gpu.run(|cmd| {
            dispatch_with(&gpu, cmd, module, [null(); 2]);
            dispatch_with(&gpu, cmd, none, [chain(&codes[1]), null()]);
            for identifier in [[1], [2], [2], [3], [4]] {
                let info = vk::PipelineShaderStageModuleIdentifierCreateInfoEXT::default();
                dispatch_with(
                    &gpu,
                    cmd,
                    none,
                    [chain(&info.identifier(&identifier)), null()],
                );
            }
        });
    })
    .report(&[]);
    assert_eq!(times(&report), [200, 300, 100, 100], "{report}");
    assert!(!outline(&report.sections).concat().contains("#000000"));
}
