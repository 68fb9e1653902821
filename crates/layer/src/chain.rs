//! Reading what the program's pointers lead to.

use std::ffi::{CStr, c_char, c_void};

use ash::vk::{self, TaggedStructure};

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
    // SAFETY: a link that is found points to a struct with the `sType` of `T`.
    unsafe { Some(&*(*link_to::<T>((&raw const chain).cast_mut())?).cast()) }
}

/// The pointer that leads to the `T` in a chain: `head` itself, or some struct's `pNext`.
///
/// # Safety
/// `head` points to the start of a valid chain.
unsafe fn link_to<T: TaggedStructure>(head: *mut *const c_void) -> Option<*mut *const c_void> {
    let mut link = head;
    // SAFETY: every struct of a valid chain starts with a type and a pointer to the next.
    unsafe {
        while !(*link).is_null() {
            let header = (*link).cast::<vk::BaseInStructure<'_>>().cast_mut();
            if (*header).s_type == T::STRUCTURE_TYPE {
                return Some(link);
            }
            link = (&raw mut (*header).p_next).cast();
        }
    }
    None
}

/// A chain that leads somewhere else at one point, until this drops.
///
/// A chain can't be copied, because it may hold structs of unknown size. So the pointer before the
/// struct is changed and put back, as the loader does for device groups.
pub struct Detour {
    link: *mut *const c_void,
    original: *const c_void,
}

impl Detour {
    /// Leads the chain to what `instead` gives for its `T`, if it has one.
    ///
    /// # Safety
    /// `head` points to the start of a valid chain. Both, and what `instead` gives, outlive the result.
    pub unsafe fn around<T: TaggedStructure>(
        head: *mut *const c_void,
        instead: impl FnOnce(&T) -> *const c_void,
    ) -> Option<Self> {
        // SAFETY: the link points to a `T`, and is read by nobody else during the program's call.
        unsafe {
            let link = link_to::<T>(head)?;
            let original = link.replace(instead(&*(*link).cast()));
            Some(Self { link, original })
        }
    }
}

impl Drop for Detour {
    fn drop(&mut self) {
        // SAFETY: the chain outlives this.
        unsafe { self.link.write(self.original) };
    }
}
