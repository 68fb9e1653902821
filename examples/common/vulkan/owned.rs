//! A Vulkan handle that is destroyed when it drops.

use std::ops::Deref;
use std::sync::Arc;

use ash::vk;

use super::Gpu;

/// One of ash's `Device::destroy_*` functions.
type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks<'_>>);

pub struct Owned<T: Copy> {
    pub gpu: Arc<Gpu>,
    handle: T,
    destroy: Destroy<T>,
}

impl Gpu {
    /// # Safety
    /// `handle` is from this device, nothing else destroys it, and the GPU is done with it by the
    /// time that the result drops.
    pub unsafe fn own<T: Copy>(self: &Arc<Self>, handle: T, destroy: Destroy<T>) -> Owned<T> {
        Owned {
            gpu: self.clone(),
            handle,
            destroy,
        }
    }
}

impl<T: Copy> Deref for Owned<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.handle
    }
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: `self.gpu` keeps the device alive, and nothing uses the handle past its owner.
        unsafe { (self.destroy)(&self.gpu.device, self.handle, None) };
    }
}
