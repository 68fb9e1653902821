//! Switching pipeline statistics on, in a copy of the program's create info.

use ash::vk;

use crate::chain::{Rerouted, find};

/// Calls `create` with pipeline statistics switched on, wherever `info` keeps its features. It
/// gives `None`, and calls nothing, if they lie behind a struct that can't be copied.
///
/// # Safety
/// `info` is valid.
pub unsafe fn with_statistics(
    mut info: vk::DeviceCreateInfo<'_>,
    create: impl FnOnce(&vk::DeviceCreateInfo<'_>) -> vk::Result,
) -> Option<vk::Result> {
    // SAFETY: the chain is valid.
    let Some(theirs) = (unsafe { find::<vk::PhysicalDeviceFeatures2<'_>>(info.p_next) }) else {
        // SAFETY: the features are null or valid.
        let plain = unsafe { info.p_enabled_features.as_ref() }.copied();
        let plain = plain.unwrap_or_default().pipeline_statistics_query(true);
        info.p_enabled_features = &plain;
        return Some(create(&info));
    };
    if theirs.features.pipeline_statistics_query != 0 {
        return Some(create(&info));
    }
    let ours = theirs.features(theirs.features.pipeline_statistics_query(true));
    // SAFETY: the chain is valid, and has their features.
    let chain = unsafe { Rerouted::new(info.p_next, theirs, (&raw const ours).cast()) }?;
    info.p_next = chain.head;
    Some(create(&info))
}
