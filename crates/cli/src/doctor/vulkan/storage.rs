//! A buffer, and kernels that get it and one word of push constants.

use std::io::Cursor;
use std::slice::from_ref;

use anyhow::Result;
use ash::vk;

use super::Device;

pub const STAGES: vk::ShaderStageFlags = vk::ShaderStageFlags::ALL;

pub struct Storage {
    pub buffer: vk::Buffer,
    /// It takes a dynamic offset.
    pub set: vk::DescriptorSet,
    pub layout: vk::PipelineLayout,
}

impl Storage {
    /// Kernels see `range` of its `bytes`.
    pub fn new(device: &Device<'_>, bytes: u64, range: u64) -> Result<Self> {
        let (raw, kind) = (&device.raw, vk::DescriptorType::STORAGE_BUFFER_DYNAMIC);
        // SAFETY: each object is new, and the pool, the layout and the write agree on one descriptor.
        unsafe {
            let info = vk::BufferCreateInfo::default()
                .size(bytes)
                .usage(vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::TRANSFER_DST);
            let buffer =
                device.keep(raw.create_buffer(&info, None), ash::Device::destroy_buffer)?;
            let memory = memory(device, raw.get_buffer_memory_requirements(buffer))?;
            raw.bind_buffer_memory(buffer, memory, 0)?;

            let binding = vk::DescriptorSetLayoutBinding::default()
                .descriptor_type(kind)
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::COMPUTE);
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(from_ref(&binding));
            let layout = raw.create_descriptor_set_layout(&info, None);
            let layout = device.keep(layout, ash::Device::destroy_descriptor_set_layout)?;

            let size = vk::DescriptorPoolSize::default().ty(kind);
            let sizes = [size.descriptor_count(1)];
            let info = vk::DescriptorPoolCreateInfo::default().pool_sizes(&sizes);
            let pool = raw.create_descriptor_pool(&info.max_sets(1), None);
            let pool = device.keep(pool, ash::Device::destroy_descriptor_pool)?;
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(pool)
                .set_layouts(from_ref(&layout));
            let set = raw.allocate_descriptor_sets(&info)?[0];

            let part = vk::DescriptorBufferInfo::default()
                .buffer(buffer)
                .range(range);
            let write = vk::WriteDescriptorSet::default()
                .dst_set(set)
                .descriptor_type(kind)
                .buffer_info(from_ref(&part));
            raw.update_descriptor_sets(&[write], &[]);

            let constant = vk::PushConstantRange::default().stage_flags(STAGES).size(4);
            let info = vk::PipelineLayoutCreateInfo::default()
                .set_layouts(from_ref(&layout))
                .push_constant_ranges(from_ref(&constant));
            let layout = raw.create_pipeline_layout(&info, None);
            let layout = device.keep(layout, ash::Device::destroy_pipeline_layout)?;
            Ok(Self {
                buffer,
                set,
                layout,
            })
        }
    }

    /// `constant` is its first specialization constant, if it has one.
    pub fn kernel(&self, device: &Device<'_>, spirv: &[u8], constant: u32) -> Result<vk::Pipeline> {
        let (entry, bytes) = (
            vk::SpecializationMapEntry::default().size(4),
            constant.to_ne_bytes(),
        );
        let constants = vk::SpecializationInfo::default()
            .map_entries(from_ref(&entry))
            .data(&bytes);
        let stage =
            stage(device, vk::ShaderStageFlags::COMPUTE, spirv)?.specialization_info(&constants);
        let infos = [vk::ComputePipelineCreateInfo::default()
            .stage(stage)
            .layout(self.layout)];
        // SAFETY: the layout has the shader's buffer and constant, and the pipeline is new.
        unsafe {
            let created = (device.raw).create_compute_pipelines(Default::default(), &infos, None);
            let created = created.map(|all| all[0]).map_err(|(_, error)| error);
            device.keep(created, ash::Device::destroy_pipeline)
        }
    }
}

pub(super) fn stage(
    device: &Device<'_>,
    stage: vk::ShaderStageFlags,
    spirv: &[u8],
) -> Result<vk::PipelineShaderStageCreateInfo<'static>> {
    let code = ash::util::read_spv(&mut Cursor::new(spirv))?;
    let info = vk::ShaderModuleCreateInfo::default().code(&code);
    // SAFETY: our shaders are valid for Vulkan 1.0, and the module is new.
    let module = unsafe {
        let module = device.raw.create_shader_module(&info, None);
        device.keep(module, ash::Device::destroy_shader_module)?
    };
    let info = vk::PipelineShaderStageCreateInfo::default().stage(stage);
    Ok(info.module(module).name(c"main"))
}

/// The first type on the device that fits is the fastest.
pub(super) fn memory(
    device: &Device<'_>,
    needs: vk::MemoryRequirements,
) -> Result<vk::DeviceMemory> {
    // SAFETY: the device is the instance's.
    let all =
        unsafe { (device.loader.instance).get_physical_device_memory_properties(device.physical) };
    let is_local = |it: &vk::MemoryType| {
        it.property_flags
            .contains(vk::MemoryPropertyFlags::DEVICE_LOCAL)
    };
    let fits = |&(index, it): &(u32, _)| needs.memory_type_bits >> index & 1 == 1 && is_local(it);
    let local = (0..).zip(all.memory_types_as_slice()).find(fits);
    let info = vk::MemoryAllocateInfo::default()
        .allocation_size(needs.size)
        .memory_type_index(local.map_or(needs.memory_type_bits.trailing_zeros(), |it| it.0));
    // SAFETY: the type is one that the device named, and the memory is new.
    unsafe {
        let memory = device.raw.allocate_memory(&info, None);
        device.keep(memory, ash::Device::free_memory)
    }
}
