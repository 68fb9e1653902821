//! How many bytes a copy moves, and how many pixels a blit writes.

use ash::vk::{self, ImageAspectFlags as Aspect};
use ash_profiler_core::model::product;

use super::follow::follow;
use super::work::Work;
use crate::capture::Capture;
use crate::chain::slice;
use crate::device::Device;
use crate::objects::{Detail, Image};

/// A part of a copy.
pub trait Region {
    /// `image` is the one that it is measured in, if that is known.
    fn bytes(&self, image: Option<&Image>) -> Option<u64>;
}

macro_rules! regions {
    ($($($type:ty),* => |$it:ident, $image:pat_param| $bytes:expr;)*) => {$($(
        impl Region for $type {
            fn bytes(&self, $image: Option<&Image>) -> Option<u64> {
                let $it = self;
                $bytes
            }
        }
    )*)*};
}

regions! {
    vk::BufferCopy, vk::BufferCopy2<'_> => |it, _| Some(it.size);
    vk::ImageCopy, vk::ImageCopy2<'_> => |it, image| texels(image?, it.src_subresource, it.extent);
    vk::BufferImageCopy, vk::BufferImageCopy2<'_>
        => |it, image| texels(image?, it.image_subresource, it.image_extent);
}

/// # Safety
/// The program is recording this copy into `cmd`, and it has `count` `regions`.
pub unsafe fn copy<R: Region>(
    cmd: vk::CommandBuffer,
    down: impl FnOnce(&Device),
    name: &'static str,
    image: Option<vk::Image>,
    (count, regions): (u32, *const R),
) {
    // SAFETY: there are that many.
    let regions = unsafe { slice(regions, count) };
    let begin = |capture: &mut Capture, device: &Device| {
        let object = image.and_then(|image| device.objects.get(image));
        let image = match object.as_ref().map(|it| &it.detail) {
            Some(Detail::Image(image)) => Some(image),
            _ => None,
        };
        let bytes = (regions.iter()).try_fold(0_u64, |sum, it| sum.checked_add(it.bytes(image)?));
        Work::Transfer(name, bytes).begin(capture, device);
    };
    // SAFETY: the program is recording into the buffer.
    unsafe { follow(cmd, begin, down, Capture::end_command) }
}

/// A blit of `count` `regions`, each of which has the target that `target` gives.
///
/// # Safety
/// There are that many.
pub unsafe fn blit<R>(
    (count, regions): (u32, *const R),
    target: fn(&R) -> (vk::ImageSubresourceLayers, [vk::Offset3D; 2]),
) -> Work {
    let add = |sum: u64, (part, [from, to]): (vk::ImageSubresourceLayers, [vk::Offset3D; 2])| {
        let layers = Some(part.layer_count).filter(|&it| it != vk::REMAINING_ARRAY_LAYERS)?;
        sum.checked_add(product([
            from.x.abs_diff(to.x),
            from.y.abs_diff(to.y),
            from.z.abs_diff(to.z),
            layers,
        ])?)
    };
    // SAFETY: there are that many.
    Work::Blit(
        unsafe { slice(regions, count) }
            .iter()
            .map(target)
            .try_fold(0, add),
    )
}

/// Their bytes when they are tightly packed.
fn texels(image: &Image, part: vk::ImageSubresourceLayers, extent: vk::Extent3D) -> Option<u64> {
    let layers = match part.layer_count {
        vk::REMAINING_ARRAY_LAYERS => image.layers.checked_sub(part.base_array_layer)?,
        count => count,
    };
    // Between a 3D image and an array, the depth of the one is the layers of the other.
    let slices = extent.depth.max(layers);
    let mut sum = 0_u64;
    for aspect in (0..7).map(|bit| Aspect::from_raw(1 << bit)) {
        if part.aspect_mask.contains(aspect) {
            let (bytes, [width, height, depth]) = block(image.format, aspect)?;
            let blocks = [
                (extent.width, width),
                (extent.height, height),
                (slices, depth),
            ];
            let factors = blocks.map(|(side, block)| side.div_ceil(block));
            let own = product(factors.into_iter().chain([bytes, image.samples]));
            sum = sum.checked_add(own?)?;
        }
    }
    Some(sum)
}

/// The bytes and the size of a texel block of one aspect.
fn block(format: vk::Format, aspect: Aspect) -> Option<(u32, [u32; 3])> {
    /// Each format's number, the size of its blocks, and their bytes in each plane, by number.
    const FORMATS: &[(i32, [u32; 3], &[u32])] = include!("../generated/formats.rs");
    let plane = match (aspect, format) {
        (Aspect::STENCIL, _) => return Some((1, [1; 3])),
        (Aspect::DEPTH, vk::Format::D16_UNORM | vk::Format::D16_UNORM_S8_UINT) => {
            return Some((2, [1; 3]));
        }
        (Aspect::DEPTH, _) => return Some((4, [1; 3])),
        (Aspect::PLANE_1, _) => 1,
        (Aspect::PLANE_2, _) => 2,
        _ => 0,
    };
    let place = FORMATS.binary_search_by_key(&format.as_raw(), |it| it.0);
    let (_, size, bytes) = FORMATS[place.ok()?];
    Some((*bytes.get(plane)?, size))
}
