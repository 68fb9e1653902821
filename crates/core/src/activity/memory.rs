//! The layer's entries on the program's device memory.

use prost::Message;

#[derive(Clone, Copy, Message)]
pub struct Heap {
    #[prost(uint64, tag = "1")]
    pub size: u64,
    #[prost(bool, tag = "2")]
    pub is_device_local: bool,
}

/// What happened in one heap since its last such entry. Its time is when the last of that ended.
#[derive(Clone, Copy, Message)]
pub struct Memory {
    #[prost(uint32, tag = "1")]
    pub heap: u32,
    /// What the program has allocated there now.
    #[prost(uint64, tag = "2")]
    pub bytes: u64,
    /// The most that this was meanwhile, and likewise for all heaps together.
    #[prost(uint64, tag = "3")]
    pub peak: u64,
    #[prost(uint64, tag = "4")]
    pub peak_of_all: u64,
    #[prost(uint64, tag = "5")]
    pub allocations: u64,
    #[prost(uint64, tag = "6")]
    pub allocated_bytes: u64,
    /// The time in the calls that allocated and freed.
    #[prost(uint64, tag = "7")]
    pub length: u64,
    /// The latest that `VK_EXT_memory_budget` has told.
    #[prost(uint64, optional, tag = "8")]
    pub budget: Option<u64>,
    /// The process's use by the driver's count, if the driver was asked meanwhile.
    #[prost(uint64, optional, tag = "9")]
    pub usage: Option<u64>,
}

/// The largest so far. It takes the place of any earlier list.
#[derive(Clone, PartialEq, Message)]
pub struct Resources {
    #[prost(message, repeated, tag = "1")]
    pub list: Vec<Resource>,
}

/// A buffer or an image that was bound to memory.
#[derive(Clone, PartialEq, Message)]
pub struct Resource {
    #[prost(string, optional, tag = "1")]
    pub name: Option<String>,
    /// `buffer`, or `image` and its size.
    #[prost(string, tag = "2")]
    pub about: String,
    #[prost(uint64, tag = "3")]
    pub bytes: u64,
    #[prost(uint32, tag = "4")]
    pub heap: u32,
}
