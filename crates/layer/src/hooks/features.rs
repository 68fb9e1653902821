//! Switching features on, in a copy of the program's create info.

use std::ffi::{CStr, c_char};

use ash::vk::{self, TaggedStructure};

use crate::chain::{Rerouted, find, slice};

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
    let (first, count) = (
        &mut info.pp_enabled_extension_names,
        &mut info.enabled_extension_count,
    );
    // SAFETY: the info is valid.
    unsafe {
        let _names = names_with(
            (first, count),
            &[ash::khr::pipeline_executable_properties::NAME],
        );
        with_feature(
            info,
            |it: &mut Feature<'_>| &mut it.pipeline_executable_info,
            create,
        )
    }
}

/// The same for one feature in the struct `F`, which is added if the chain lacks it.
///
/// # Safety
/// `info` is valid, and may have that struct.
pub unsafe fn with_feature<F: TaggedStructure + Copy + Default>(
    mut info: vk::DeviceCreateInfo<'_>,
    feature: impl Fn(&mut F) -> &mut vk::Bool32,
    create: impl FnOnce(&vk::DeviceCreateInfo<'_>) -> vk::Result,
) -> Option<vk::Result> {
    // SAFETY: the chain is valid.
    let theirs = unsafe { find::<F>(info.p_next) };
    let mut ours = theirs.copied().unwrap_or_default();
    if std::mem::replace(feature(&mut ours), vk::TRUE) != 0 {
        return Some(create(&info));
    }
    let ours = (&raw mut ours).cast::<vk::BaseInStructure<'_>>();
    let Some(theirs) = theirs else {
        // SAFETY: each struct of a chain starts with a type and a pointer to the next.
        unsafe { (*ours).p_next = info.p_next.cast() };
        info.p_next = ours.cast();
        return Some(create(&info));
    };
    // SAFETY: the chain is valid, and has their struct.
    let chain = unsafe { Rerouted::new(info.p_next, theirs, ours.cast()) }?;
    info.p_next = chain.head;
    Some(create(&info))
}

/// # Safety
/// There are `count` C strings, which outlive the result.
pub unsafe fn extension_names<'a>(first: *const *const c_char, count: u32) -> Vec<&'a CStr> {
    // SAFETY: that is so.
    unsafe { Vec::from_iter(slice(first, count).iter().map(|&it| CStr::from_ptr(it))) }
}

/// Points a create info's list of extensions to one that has the `wanted` too. Keep the result while
/// the info is in use.
///
/// # Safety
/// The list is valid.
pub unsafe fn names_with(
    (first, count): (&mut *const *const c_char, &mut u32),
    wanted: &[&'static CStr],
) -> Vec<*const c_char> {
    // SAFETY: that is so.
    let theirs = unsafe { extension_names(*first, *count) };
    let all = (theirs.iter()).chain(wanted.iter().filter(|it| !theirs.contains(it)));
    let names = Vec::from_iter(all.map(|it| it.as_ptr()));
    (*first, *count) = (names.as_ptr(), names.len() as u32);
    names
}
