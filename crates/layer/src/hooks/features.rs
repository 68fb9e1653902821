//! Switching features on, in a copy of the program's create info.

use ash::vk;

use crate::chain::{Rerouted, bytes, find, slice};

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

/// The same for `VK_KHR_pipeline_executable_properties`, whose feature every device with it has.
///
/// # Safety
/// `info` is valid.
pub unsafe fn with_executables(
    mut info: vk::DeviceCreateInfo<'_>,
    create: impl FnOnce(&vk::DeviceCreateInfo<'_>) -> vk::Result,
) -> Option<vk::Result> {
    type Feature<'a> = vk::PhysicalDevicePipelineExecutablePropertiesFeaturesKHR<'a>;
    let wanted = ash::khr::pipeline_executable_properties::NAME;
    // SAFETY: there are that many names, and the chain is valid.
    let (mut names, theirs) = unsafe {
        (
            slice(
                info.pp_enabled_extension_names,
                info.enabled_extension_count,
            )
            .to_vec(),
            find::<Feature<'_>>(info.p_next),
        )
    };
    // SAFETY: each is a C string.
    let is_wanted = |&name| unsafe { bytes(name) } == wanted.to_bytes();
    if !names.iter().any(is_wanted) {
        names.push(wanted.as_ptr());
    }
    (
        info.pp_enabled_extension_names,
        info.enabled_extension_count,
    ) = (names.as_ptr(), names.len() as u32);
    let first = Feature {
        p_next: info.p_next.cast_mut(),
        ..Default::default()
    };
    let ours = theirs
        .map_or(first, |it| *it)
        .pipeline_executable_info(true);
    let chain = match theirs {
        Some(theirs) if theirs.pipeline_executable_info != 0 => return Some(create(&info)),
        Some(theirs) => {
            // SAFETY: the chain is valid, and has their feature.
            Some(unsafe { Rerouted::new(info.p_next, theirs, (&raw const ours).cast()) }?)
        }
        None => None,
    };
    info.p_next = chain
        .as_ref()
        .map_or((&raw const ours).cast(), |it| it.head);
    Some(create(&info))
}
