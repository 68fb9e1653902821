//! Mapped memory that the GPU copies results into.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ash::prelude::VkResult;
use ash::vk;

const CHUNK_WORDS: usize = 32 * 1024;
const SPARE_CHUNKS: usize = 4;
pub const WORD: u64 = size_of::<u64>() as u64;

/// The results of one submit: a marker that the GPU sets last, and then the words.
#[derive(Clone)]
pub struct Readback {
    chunk: Arc<Chunk>,
    start: usize,
    words: usize,
}

impl Readback {
    pub fn buffer(&self) -> vk::Buffer {
        self.chunk.buffer
    }

    /// Where the marker is in the buffer.
    pub fn offset(&self) -> u64 {
        self.start as u64 * WORD
    }

    /// The bytes of the marker and the words.
    pub fn size(&self) -> u64 {
        (1 + self.words as u64) * WORD
    }

    /// The results, if they have arrived.
    pub fn words(&self) -> Option<&[AtomicU64]> {
        let (marker, words) = self.chunk.words()[self.start..][..=self.words].split_first()?;
        (marker.load(Ordering::Acquire) != 0).then_some(words)
    }
}

struct Chunk {
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    address: usize,
    len: usize,
}

impl Chunk {
    fn new(
        device: &ash::Device,
        types: &vk::PhysicalDeviceMemoryProperties,
        len: usize,
    ) -> VkResult<Self> {
        let info = vk::BufferCreateInfo::default()
            .size(len as u64 * WORD)
            .usage(vk::BufferUsageFlags::TRANSFER_DST);
        let mut chunk = Self {
            // SAFETY: the info is valid.
            buffer: unsafe { device.create_buffer(&info, None) }?,
            memory: vk::DeviceMemory::null(),
            address: 0,
            len,
        };
        // SAFETY: the memory is of a type and size that the buffer asks for, and the host can see it.
        let mut map = || unsafe {
            let needs = device.get_buffer_memory_requirements(chunk.buffer);
            let index = memory_type(types, needs.memory_type_bits);
            let info = vk::MemoryAllocateInfo::default()
                .allocation_size(needs.size)
                .memory_type_index(index.ok_or(vk::Result::ERROR_MEMORY_MAP_FAILED)?);
            chunk.memory = device.allocate_memory(&info, None)?;
            device.bind_buffer_memory(chunk.buffer, chunk.memory, 0)?;
            device.map_memory(chunk.memory, 0, vk::WHOLE_SIZE, Default::default())
        };
        // SAFETY: nothing has used it.
        let mapped = map().inspect_err(|_| unsafe { chunk.destroy(device) })?;
        chunk.address = mapped.expose_provenance();
        Ok(chunk)
    }

    fn words(&self) -> &[AtomicU64] {
        let first = std::ptr::with_exposed_provenance(self.address);
        // SAFETY: a mapping is aligned to 64 bytes, and lasts until nobody reads it any more.
        unsafe { std::slice::from_raw_parts(first, self.len) }
    }

    /// # Safety
    /// Neither the GPU nor the worker uses it any more.
    unsafe fn destroy(&self, device: &ash::Device) {
        // SAFETY: both are ours and unused; the memory may be null.
        unsafe {
            device.destroy_buffer(self.buffer, None);
            device.free_memory(self.memory, None);
        }
    }
}

/// Vulkan promises a coherent type for such a buffer. A cached one is far quicker to read.
fn memory_type(types: &vk::PhysicalDeviceMemoryProperties, allowed: u32) -> Option<u32> {
    use vk::MemoryPropertyFlags as Flags;
    let coherent = Flags::HOST_VISIBLE | Flags::HOST_COHERENT;
    let with = |wanted| {
        let fits = |&(index, kind): &(u32, &vk::MemoryType)| {
            allowed & (1 << index) != 0 && kind.property_flags.contains(wanted)
        };
        (0..).zip(types.memory_types_as_slice()).find(fits)
    };
    let (index, _) = with(coherent | Flags::HOST_CACHED).or_else(|| with(coherent))?;
    Some(index)
}

/// A queue's chunks. One is free when no [`Readback`] has it.
#[derive(Default)]
pub struct Chunks {
    /// The last is being handed out.
    all: Vec<Arc<Chunk>>,
    handed_out: usize,
}

impl Chunks {
    /// Keep a clone of the result for as long as the GPU may write to it.
    pub fn reserve(
        &mut self,
        device: &ash::Device,
        types: &vk::PhysicalDeviceMemoryProperties,
        words: usize,
    ) -> VkResult<Readback> {
        let needed = 1 + words;
        let chunk = match self.all.last() {
            Some(chunk) if chunk.len - self.handed_out >= needed => chunk.clone(),
            _ => self.start_another(device, types, needed)?,
        };
        let start = self.handed_out;
        self.handed_out += needed;
        chunk.words()[start].store(0, Ordering::Release);
        Ok(Readback {
            chunk,
            start,
            words,
        })
    }

    fn start_another(
        &mut self,
        device: &ash::Device,
        types: &vk::PhysicalDeviceMemoryProperties,
        needed: usize,
    ) -> VkResult<Arc<Chunk>> {
        let is_free = |chunk: &mut Arc<Chunk>| Arc::get_mut(chunk).is_some();
        let found = (self.all.iter_mut()).position(|chunk| chunk.len >= needed && is_free(chunk));
        let chunk = match found {
            Some(index) => self.all.remove(index),
            None => {
                let len = needed.next_power_of_two().max(CHUNK_WORDS);
                Arc::new(Chunk::new(device, types, len)?)
            }
        };
        let mut spare = 0;
        let is_surplus = |chunk: &mut Arc<Chunk>| {
            let free = is_free(chunk);
            spare += usize::from(free);
            free && spare > SPARE_CHUNKS
        };
        for surplus in self.all.extract_if(.., is_surplus) {
            // SAFETY: it is free.
            unsafe { surplus.destroy(device) };
        }
        self.all.push(chunk.clone());
        self.handed_out = 0;
        Ok(chunk)
    }

    /// # Safety
    /// The queue is idle, and the worker has stopped.
    pub unsafe fn destroy(&mut self, device: &ash::Device) {
        for chunk in self.all.drain(..) {
            // SAFETY: only the queue writes to it, and only the worker reads it.
            unsafe { chunk.destroy(device) };
        }
    }
}
