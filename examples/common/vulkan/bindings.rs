//! Descriptor sets.

use std::sync::Arc;

use ash::{Device, vk};

use super::{Buffer, Gpu, Image, Owned, Result};

#[derive(Clone, Copy)]
pub enum Binding<'a> {
    UniformBuffer(&'a Buffer),
    StorageBuffer(&'a Buffer),
    StorageImage(&'a Image),
    Sampled(&'a Image, vk::Sampler),
}

impl Binding<'_> {
    fn kind(self) -> vk::DescriptorType {
        match self {
            Self::UniformBuffer(_) => vk::DescriptorType::UNIFORM_BUFFER,
            Self::StorageBuffer(_) => vk::DescriptorType::STORAGE_BUFFER,
            Self::StorageImage(_) => vk::DescriptorType::STORAGE_IMAGE,
            Self::Sampled(..) => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
        }
    }
}

/// Descriptor set 0, with its bindings numbered in order. A pipeline made for one set takes any
/// other that has the same kinds of binding.
pub struct Bindings {
    pub(super) set: vk::DescriptorSet,
    pub(super) layout: Arc<Owned<vk::DescriptorSetLayout>>,
    _pool: Owned<vk::DescriptorPool>,
}

impl Bindings {
    pub fn new(gpu: &Arc<Gpu>, bindings: &[Binding<'_>]) -> Result<Self> {
        let (slots, sizes): (Vec<_>, Vec<_>) = (0..)
            .zip(bindings)
            .map(|(index, binding)| {
                let slot = vk::DescriptorSetLayoutBinding::default()
                    .binding(index)
                    .descriptor_type(binding.kind())
                    .descriptor_count(1)
                    .stage_flags(vk::ShaderStageFlags::ALL);
                (
                    slot,
                    vk::DescriptorPoolSize {
                        ty: binding.kind(),
                        descriptor_count: 1,
                    },
                )
            })
            .unzip();
        let device = &gpu.device;
        // SAFETY: the infos are valid, the pool has room for the set, and nothing uses it yet.
        unsafe {
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&slots);
            let layout = device.create_descriptor_set_layout(&info, None)?;
            let layout = gpu.own(layout, Device::destroy_descriptor_set_layout);
            let info = vk::DescriptorPoolCreateInfo::default()
                .max_sets(1)
                .pool_sizes(&sizes);
            let pool = gpu.own(
                device.create_descriptor_pool(&info, None)?,
                Device::destroy_descriptor_pool,
            );
            let layouts = [*layout];
            let info = vk::DescriptorSetAllocateInfo::default()
                .descriptor_pool(*pool)
                .set_layouts(&layouts);
            let set = device.allocate_descriptor_sets(&info)?[0];

            for (index, &binding) in (0..).zip(bindings) {
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(set)
                    .dst_binding(index)
                    .descriptor_type(binding.kind());
                let write_image = |image: &Image, sampler| {
                    let info = vk::DescriptorImageInfo {
                        sampler,
                        image_view: *image.view,
                        image_layout: vk::ImageLayout::GENERAL,
                    };
                    device.update_descriptor_sets(&[write.image_info(&[info])], &[]);
                };
                match binding {
                    Binding::UniformBuffer(buffer) | Binding::StorageBuffer(buffer) => {
                        let info = vk::DescriptorBufferInfo::default()
                            .buffer(*buffer.raw)
                            .range(vk::WHOLE_SIZE);
                        device.update_descriptor_sets(&[write.buffer_info(&[info])], &[]);
                    }
                    Binding::StorageImage(image) => write_image(image, vk::Sampler::null()),
                    Binding::Sampled(image, sampler) => write_image(image, sampler),
                }
            }
            Ok(Self {
                set,
                layout: Arc::new(layout),
                _pool: pool,
            })
        }
    }
}

/// A bilinear sampler that clamps to the edge. With `compare` it is a shadow sampler.
pub fn linear_sampler(
    gpu: &Arc<Gpu>,
    compare: Option<vk::CompareOp>,
) -> Result<Owned<vk::Sampler>> {
    let info = vk::SamplerCreateInfo::default()
        .mag_filter(vk::Filter::LINEAR)
        .min_filter(vk::Filter::LINEAR)
        .address_mode_u(vk::SamplerAddressMode::CLAMP_TO_EDGE)
        .address_mode_v(vk::SamplerAddressMode::CLAMP_TO_EDGE)
        .compare_enable(compare.is_some())
        .compare_op(compare.unwrap_or_default());
    // SAFETY: the info is valid.
    Ok(unsafe {
        gpu.own(
            gpu.device.create_sampler(&info, None)?,
            Device::destroy_sampler,
        )
    })
}
