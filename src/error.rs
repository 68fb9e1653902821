//! What can go wrong while setting up.

use std::fmt;

/// Why a [`Profiler`](crate::Profiler) or a handle for another queue could not be made.
///
/// Nothing after set-up returns an error: see [`LossCause`](crate::LossCause).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The physical device has no queue family with this index.
    #[non_exhaustive]
    NoSuchQueueFamily {
        /// The index that was given.
        index: u32,
        /// The number of families.
        count: u32,
    },
    /// A setting is out of range.
    #[non_exhaustive]
    InvalidSetting {
        /// The builder method or parameter.
        setting: &'static str,
        /// What it has to be.
        requirement: &'static str,
    },
    /// A builder flag promised a Vulkan function that is not there.
    #[non_exhaustive]
    MissingFunction {
        /// The builder method.
        setting: &'static str,
        /// The function's name.
        function: &'static str,
        /// What to switch on.
        cure: &'static str,
    },
}

// By hand, because a derive macro would add a third to the build time of the default features.
impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSuchQueueFamily { index, count } => write!(
                formatter,
                "there is no queue family {index}: the device has {count}. Pass the index of the \
                 family whose queue runs the profiled command buffers"
            ),
            Self::InvalidSetting {
                setting,
                requirement,
            } => write!(formatter, "`{setting}` must be {requirement}"),
            Self::MissingFunction {
                setting,
                function,
                cure,
            } => write!(
                formatter,
                "`{setting}(true)` needs {function}, which is missing. {cure}, or leave the flag out"
            ),
        }
    }
}

impl std::error::Error for Error {}
