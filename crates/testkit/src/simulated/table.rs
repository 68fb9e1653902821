//! A table of C functions by their names.

/// Defines `find`, with a function for each entry.
macro_rules! functions {
    ($($($name:literal)|+ => fn($($arg:tt: $type:ty),*) $(-> $result:ty)? $body:block)*) => {
        pub(super) fn find(name: &str) -> Option<*const std::ffi::c_void> {
            match name {
                $($($name)|+ => {
                    extern "system" fn function($($arg: $type),*) $(-> $result)? $body
                    Some(function as _)
                })*
                _ => None,
            }
        }
    };
}
pub(super) use functions;
