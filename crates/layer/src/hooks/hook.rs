//! What a hook is, and the macro that makes a table of them.

use std::ffi::c_void;

use ash::vk;

/// A name that we answer to. Its slot holds the function of that name below us.
pub struct Hook {
    /// With a NUL.
    pub name: &'static str,
    pub slot: usize,
    pub function: *const c_void,
}

/// Each name has its own slot, as a driver may have a function under only one of them.
#[expect(clippy::upper_case_acronyms)]
pub enum Suffix {
    KHR = 1,
    EXT,
}

pub const SLOTS_AN_ENTRY: usize = 3;

/// What a Vulkan function returns.
pub trait Outcome: Copy {
    /// For a call that can't be passed on. Success would leave its outputs unwritten.
    const FAILED: Self;

    fn into_result(self) -> vk::Result;
}

impl Outcome for () {
    const FAILED: Self = ();

    fn into_result(self) -> vk::Result {
        vk::Result::SUCCESS
    }
}

impl Outcome for vk::Result {
    const FAILED: Self = Self::ERROR_UNKNOWN;

    fn into_result(self) -> vk::Result {
        self
    }
}

/// Defines `HOOKS`, whose slots go from the caller's `FIRST_SLOT` to just before `END_SLOT`.
///
/// An entry has the function's type, which checks the arguments, and the suffixes of its other
/// names. The handler gets the first argument, a closure that passes the call on, and what is in
/// brackets. After `declare;` the types are defined here, for functions that ash may not know.
macro_rules! hooks {
    (declare; $(
        $pfn:ident($($arg:ident: $type:ty),*) $(-> $result:ty)? => $handler:ident[$extra:expr];
    )*) => {
        $(
            #[expect(non_camel_case_types)]
            type $pfn = unsafe extern "system" fn($($type),*) $(-> $result)?;
        )*
        hooks! { $($pfn($($arg: $type),*) $(-> $result)? => $handler[$extra];)* }
    };
    (@hook $pfn:ident, $alias:expr, $suffix:expr) => {{
        const SLOT: usize =
            FIRST_SLOT + $crate::hooks::hook::SLOTS_AN_ENTRY * Entry::$pfn as usize + $alias;
        $crate::hooks::hook::Hook {
            name: concat!(stringify!($pfn), $suffix, "\0").split_at("PFN_".len()).1,
            slot: SLOT,
            function: $pfn::<SLOT> as $pfn as *const std::ffi::c_void,
        }
    }};
    ($(
        $pfn:ident $(+ $suffix:ident)* ($handle:ident: $handle_type:ty $(, $arg:ident: $type:ty)*)
        $(-> $result:ty)? => $($handler:ident)::+[$($extra:expr),*];
    )*) => {
        #[expect(non_camel_case_types)]
        enum Entry {
            $($pfn,)*
            End,
        }

        pub const END_SLOT: usize =
            FIRST_SLOT + $crate::hooks::hook::SLOTS_AN_ENTRY * Entry::End as usize;

        $(
            /// # Safety
            /// The call is a valid one of the Vulkan function of this name.
            #[expect(non_snake_case)]
            unsafe extern "system" fn $pfn<const SLOT: usize>(
                $handle: $handle_type $(, $arg: $type)*
            ) $(-> $result)? {
                // SAFETY: the slot holds a function of this name, and the call is passed on as it came.
                let down = move |device: &$crate::device::Device| unsafe {
                    match device.next::<$pfn>(SLOT) {
                        Some(next) => next($handle $(, $arg)*),
                        None => $crate::hooks::hook::Outcome::FAILED,
                    }
                };
                // SAFETY: the arguments are the program's.
                unsafe { $($handler)::+($handle, down $(, $extra)*) }
            }
        )*

        pub const HOOKS: &[$crate::hooks::hook::Hook] = &[$(
            hooks!(@hook $pfn, 0, ""),
            $(hooks!(
                @hook $pfn, $crate::hooks::hook::Suffix::$suffix as usize, stringify!($suffix)
            ),)*
        )*];
    };
}

pub(super) use hooks;
