//! A real device under the validation layer, synchronization validation included.

use std::ffi::c_void;
use std::sync::{Arc, Mutex};

use ash::{ext, khr, vk};
use ash_profiler::{Profiler, ProfilerBuilder, Report};

use crate::vulkan::{DeviceOptions, Gpu, Instance};

/// How much the device has switched on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Setup {
    /// Vulkan 1.0 with no device extension, so query resets are recorded.
    Bare,
    /// Vulkan 1.2 with multiview, timeline semaphores, dynamic rendering and pipeline cache
    /// control, and recorded query resets.
    RecordedReset,
    /// The same, with host query reset.
    HostReset,
}

pub const BOTH_RESET_MODES: [Setup; 2] = [Setup::Bare, Setup::HostReset];

/// Runs `test` on a new device, and fails if the layer has said anything by the time that the
/// device is gone.
pub fn validate(setup: Setup, test: impl FnOnce(&Arc<Gpu>)) {
    let messages = messages_from(setup, test);
    assert!(
        messages.is_empty(),
        "validation on {setup:?}:\n{}",
        messages.join("\n\n")
    );
}

/// Like [`validate`], with a profiler that `configure` may adjust. Returns its final report, taken
/// after a wait and a flush.
pub fn profile(
    setup: Setup,
    configure: impl FnOnce(ProfilerBuilder<'_>) -> ProfilerBuilder<'_>,
    test: impl FnOnce(&Arc<Gpu>, &Profiler),
) -> Report {
    let mut report = Report::default();
    validate(setup, |gpu| {
        // SAFETY: the builder's flags are the device's own, and the device outlives `destroy`.
        let profiler = unsafe { configure(gpu.profiler_builder()).build() }.unwrap();
        test(gpu, &profiler);
        gpu.wait_idle().unwrap();
        profiler.flush();
        report = profiler.report();
        // SAFETY: the device is idle, and the test has finished recording.
        unsafe { profiler.destroy() };
    });
    report
}

/// Like [`profile`], with the default settings.
pub fn profiled(setup: Setup, test: impl FnOnce(&Arc<Gpu>, &Profiler)) -> Report {
    profile(setup, |builder| builder, test)
}

/// The layer's warnings and errors, from the creation of the device to its destruction.
pub fn messages_from(setup: Setup, test: impl FnOnce(&Arc<Gpu>)) -> Vec<String> {
    use vk::{
        DebugUtilsMessageSeverityFlagsEXT as Severity, DebugUtilsMessageTypeFlagsEXT as Type,
    };
    println!("on {setup:?}");
    let instance = validated_instance(setup);
    // Leaked, because a test that panics leaves its messenger behind.
    let messages: &Mutex<Vec<String>> = Box::leak(Box::default());
    let debug_utils = ext::debug_utils::Instance::new(&instance.entry, &instance);
    let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
        .message_severity(Severity::WARNING | Severity::ERROR)
        .message_type(Type::VALIDATION | Type::PERFORMANCE)
        .pfn_user_callback(Some(collect))
        .user_data(std::ptr::from_ref(messages).cast_mut().cast());
    // SAFETY: the user data is what `collect` expects, and lives for ever.
    let messenger = unsafe { debug_utils.create_debug_utils_messenger(&info, None) }.unwrap();

    let gpu = open_device(&instance, setup);
    test(&gpu);
    drop(Arc::into_inner(gpu).expect("the test still holds an object of the device"));
    // SAFETY: it is this instance's, and nothing else is calling Vulkan with the instance.
    unsafe { debug_utils.destroy_debug_utils_messenger(messenger, None) };
    std::mem::take(&mut messages.lock().unwrap())
}

fn validated_instance(setup: Setup) -> Arc<Instance> {
    let version = if setup == Setup::Bare {
        vk::API_VERSION_1_0
    } else {
        vk::API_VERSION_1_2
    };
    let layers = [c"VK_LAYER_KHRONOS_validation".as_ptr()];
    let mut features = vk::ValidationFeaturesEXT::default()
        .enabled_validation_features(&[vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION]);
    let info = vk::InstanceCreateInfo::default()
        .enabled_layer_names(&layers)
        .push_next(&mut features);
    Instance::new(version, &[ext::validation_features::NAME], info)
        .expect("these tests need a Vulkan driver and the validation layer: run scripts/test")
}

fn open_device(instance: &Arc<Instance>, setup: Setup) -> Arc<Gpu> {
    let mut multiview = vk::PhysicalDeviceMultiviewFeatures::default().multiview(true);
    let mut timeline =
        vk::PhysicalDeviceTimelineSemaphoreFeatures::default().timeline_semaphore(true);
    let mut dynamic = vk::PhysicalDeviceDynamicRenderingFeatures::default().dynamic_rendering(true);
    let mut cache_control = vk::PhysicalDevicePipelineCreationCacheControlFeatures::default()
        .pipeline_creation_cache_control(true);
    let mut options = DeviceOptions {
        no_host_reset: setup != Setup::HostReset,
        ..Default::default()
    };
    if setup != Setup::Bare {
        options.extensions = &[
            khr::dynamic_rendering::NAME,
            ext::pipeline_creation_cache_control::NAME,
        ];
        options.features = vk::DeviceCreateInfo::default()
            .push_next(&mut multiview)
            .push_next(&mut timeline)
            .push_next(&mut dynamic)
            .push_next(&mut cache_control);
    }
    Gpu::new(instance, options).unwrap()
}

/// # Safety
/// `data` is valid, and `messages` points to a `Mutex<Vec<String>>`.
unsafe extern "system" fn collect(
    _: vk::DebugUtilsMessageSeverityFlagsEXT,
    _: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    messages: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer lends `data` for this call, and the list outlives the messenger.
    let (text, messages) = unsafe {
        (
            (*data).message_as_c_str(),
            &*messages.cast::<Mutex<Vec<String>>>(),
        )
    };
    let text = text.unwrap_or_default().to_string_lossy().into_owned();
    // Printed too, in case the driver crashes before the test ends.
    eprintln!("{text}");
    messages.lock().unwrap().push(text);
    vk::FALSE
}
