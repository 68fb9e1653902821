//! Reading what the program's pointers lead to. It may be read-only, so it is never written.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;

use ash::vk::{self, TaggedStructure};
use ash_layer::LayerDeviceCreateInfo;

/// # Safety
/// `first` is null or points to `count` items, which outlive the result.
#[inline]
pub unsafe fn slice<'a, T>(first: *const T, count: u32) -> &'a [T] {
    if first.is_null() || count == 0 {
        return &[];
    }
    // SAFETY: it is not null, so it points to that many.
    unsafe { std::slice::from_raw_parts(first, count as usize) }
}

/// # Safety
/// `text` is null or a C string, which outlives the result.
#[inline]
pub unsafe fn bytes<'a>(text: *const c_char) -> &'a [u8] {
    if text.is_null() {
        return &[];
    }
    // SAFETY: it is not null, so it is a C string.
    unsafe { CStr::from_ptr(text) }.to_bytes()
}

/// The struct of this type in a `pNext` chain.
///
/// # Safety
/// The chain is valid, and outlives the result.
pub unsafe fn find<'a, T: TaggedStructure>(chain: *const c_void) -> Option<&'a T> {
    // SAFETY: the chain is valid, and a struct with the `sType` of `T` is a `T`.
    unsafe {
        let found = links(chain).find(|&it| (*it).s_type == T::STRUCTURE_TYPE)?;
        Some(&*found.cast())
    }
}

/// # Safety
/// The chain is valid, and outlives the result.
pub unsafe fn types_in(chain: *const c_void) -> impl Iterator<Item = vk::StructureType> {
    // SAFETY: each of its structs starts with its type.
    unsafe { links(chain).map(|it| (*it).s_type) }
}

/// # Safety
/// The chain is valid, and outlives the result.
unsafe fn links<'a>(chain: *const c_void) -> impl Iterator<Item = *const vk::BaseInStructure<'a>> {
    let if_any = |link: *const vk::BaseInStructure<'a>| (!link.is_null()).then_some(link);
    // SAFETY: every struct of a valid chain starts with a type and a pointer to the next.
    let next = move |&link: &*const vk::BaseInStructure<'a>| if_any(unsafe { (*link).p_next });
    std::iter::successors(if_any(chain.cast()), next)
}

/// A chain that leads somewhere else at one point. The structs before that point are copies.
pub struct Rerouted {
    pub head: *const c_void,
    _copies: Vec<Vec<MaybeUninit<u64>>>,
}

impl Rerouted {
    /// Leads to `instead` where `chain` leads to `from`. There is none if a struct before that is of
    /// an unknown size.
    ///
    /// # Safety
    /// `chain` is the valid chain of a submit or of a create info.
    pub unsafe fn new<T>(chain: *const c_void, from: &T, instead: *const c_void) -> Option<Self> {
        // SAFETY: the chain is valid.
        let before = unsafe { links(chain) }.take_while(|&it| !std::ptr::addr_eq(it, from));
        let (mut head, mut copies) = (instead, Vec::new());
        for original in Vec::from_iter(before).into_iter().rev() {
            // SAFETY: a struct of that type has that size, and its copy has room for it.
            unsafe {
                let size = size_by_type((*original).s_type)?;
                let mut copy = vec![MaybeUninit::<u64>::uninit(); size.div_ceil(size_of::<u64>())];
                let start = copy.as_mut_ptr().cast::<vk::BaseInStructure<'_>>();
                (start.cast::<u8>()).copy_from_nonoverlapping(original.cast(), size);
                (*start).p_next = head.cast();
                head = start.cast();
                copies.push(copy);
            }
        }
        Some(Self {
            head,
            _copies: copies,
        })
    }
}

fn size_by_type(s_type: vk::StructureType) -> Option<usize> {
    type Pointer = *const c_void;
    /// An entry has a struct's type, and its members after `pNext`.
    macro_rules! sizes {
        ($($s_type:literal => ($($member:ty),*),)*) => {
            match s_type.as_raw() {
                $($s_type => {
                    #[repr(C)]
                    struct Layout(vk::StructureType, Pointer, $($member),*);
                    Some(size_of::<Layout>())
                })*
                _ => None,
            }
        };
    }
    match s_type {
        vk::StructureType::LOADER_DEVICE_CREATE_INFO => Some(size_of::<LayerDeviceCreateInfo>()),
        _ => include!("generated/sizes.rs"),
    }
}
