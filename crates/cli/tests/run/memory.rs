//! The program's device memory.

use std::fs;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ash::vk;
use serde_json::Value;
use testkit::real::Gpu;

use crate::fake::{self, Fake};
use crate::support::{BINARY, Ended, RECORDING, program, variant};

const MIB: u64 = 1 << 20;

fn allocate(device: &ash::Device, bytes: u64) -> vk::DeviceMemory {
    let info = vk::MemoryAllocateInfo::default().allocation_size(bytes);
    // SAFETY: every device has a first type of memory.
    unsafe { device.allocate_memory(&info, None) }.unwrap()
}

/// Binds a new buffer to `memory`, and then names it.
fn buffer(gpu: &Gpu, name: Option<&str>, bytes: u64, memory: vk::DeviceMemory) -> vk::Buffer {
    let info = vk::BufferCreateInfo::default()
        .size(bytes)
        .usage(vk::BufferUsageFlags::TRANSFER_DST);
    // SAFETY: the memory is large enough, and on the test drivers any buffer suits its type.
    let buffer = unsafe {
        let buffer = gpu.device.create_buffer(&info, None).unwrap();
        gpu.device.bind_buffer_memory(buffer, memory, 0).unwrap();
        buffer
    };
    name.inspect(|name| gpu.name(buffer, name));
    buffer
}

#[test]
fn allocations_their_peak_and_the_largest_resources_are_in_the_report_and_the_trace() {
    let program = program(|| {
        let gpu = Gpu::new();
        let kept = gpu.own(Ok(allocate(&gpu.device, 4 * MIB)), ash::Device::free_memory);
        let vertices = gpu.own(
            Ok(buffer(&gpu, Some("vertices"), MIB, kept)),
            ash::Device::destroy_buffer,
        );
        let extent = vk::Extent3D {
            width: 512,
            height: 256,
            depth: 1,
        };
        let info = vk::ImageCreateInfo::default()
            .image_type(vk::ImageType::TYPE_2D)
            .format(vk::Format::R8G8B8A8_UNORM)
            .extent(extent)
            .mip_levels(1)
            .array_layers(1)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(vk::ImageUsageFlags::SAMPLED);
        // SAFETY: the infos are valid, the memory is large enough, and nothing is freed while in use.
        unsafe {
            let image = gpu.own(
                gpu.device.create_image(&info, None),
                ash::Device::destroy_image,
            );
            let binding = vk::BindImageMemoryInfo::default()
                .image(image)
                .memory(kept)
                .memory_offset(2 * MIB);
            gpu.device.bind_image_memory2(&[binding]).unwrap();
            // They are more than the layer keeps.
            for _ in 0..50 {
                let memory = allocate(&gpu.device, 8 * MIB);
                gpu.device
                    .destroy_buffer(buffer(&gpu, None, 8 * MIB, memory), None);
                gpu.device.free_memory(memory, None);
            }
            let cmd = gpu.allocate(vk::CommandBufferLevel::PRIMARY);
            gpu.device
                .begin_command_buffer(cmd, &Default::default())
                .unwrap();
            gpu.device.cmd_fill_buffer(cmd, vertices, 0, 4, 0);
            gpu.device.end_command_buffer(cmd).unwrap();
            gpu.run(&[cmd]);
        }
    });
    let report = program.report(&[]);
    let memory = report.memory.as_ref().unwrap();
    assert_eq!(
        (
            memory.peak_bytes,
            memory.allocations,
            memory.allocated_bytes
        ),
        (12 * MIB, 51, 404 * MIB)
    );
    let largest = memory
        .largest
        .iter()
        .map(|it| (it.name.as_deref(), &*it.about, it.bytes / (MIB / 2)));
    assert_eq!(
        Vec::from_iter(largest),
        [
            (None, "buffer", 16),
            (Some("vertices"), "buffer", 2),
            (None, "image 512x256", 1)
        ]
    );

    let ask = |words: &[&str]| Ended::of(program.command(BINARY).args(words)).exits(0);
    ask(&["show", RECORDING])
        .says("memory: 12 MiB at the peak")
        .says("vertices (1 MiB)");
    for (count, limit, too_low) in [("memory", "12MiB", "11MiB"), ("allocations", "51", "50")] {
        for (limit, status) in [(limit, 0), (too_low, 1)] {
            let words = [
                "check",
                RECORDING,
                "--frame-budget",
                &format!("{count}<={limit}"),
            ];
            Ended::of(program.command(BINARY).args(words)).exits(status);
        }
    }
    ask(&["export", RECORDING, "page.html"]);
    assert!(
        fs::read_to_string(program.path("page.html"))
            .unwrap()
            .contains("<bdi>vertices</bdi>, buffer")
    );
    ask(&["export", RECORDING, "trace.json"]);
    let events: Vec<Value> =
        serde_json::from_slice(&fs::read(program.path("trace.json")).unwrap()).unwrap();
    let counts = events
        .iter()
        .filter(|it| it["ph"] == "C" && it["name"] == "Memory in heap 0, MiB");
    let counts = Vec::from_iter(counts.map(|it| it["args"]["value"].as_f64().unwrap()));
    assert!(
        counts.contains(&12.0) && counts.last() == Some(&0.0),
        "{counts:?}"
    );
}

#[test]
fn the_budget_is_asked_for_on_the_programs_thread_and_only_if_its_instance_allows_that() {
    static IS_ALLOWED: AtomicBool = AtomicBool::new(false);
    extern "system" fn budgets(_: usize, out: &mut vk::PhysicalDeviceMemoryProperties2<'_>) {
        assert!(IS_ALLOWED.load(Relaxed) && std::thread::current().name().is_some());
        // SAFETY: the layer chains only this struct.
        let told = unsafe {
            &mut *out
                .p_next
                .cast::<vk::PhysicalDeviceMemoryBudgetPropertiesEXT<'_>>()
        };
        (told.heap_budget, told.heap_usage) = ([MIB; 16], [3 * MIB; 16]);
    }
    let mut program = program(|| {
        IS_ALLOWED.store(variant() == "allowed", Relaxed);
        let functions = [
            (c"vkGetPhysicalDeviceMemoryProperties2KHR", budgets as _),
            (
                c"vkEnumerateDeviceExtensionProperties",
                fake::list_extensions as _,
            ),
        ];
        let names = Vec::from_iter(
            IS_ALLOWED
                .load(Relaxed)
                .then_some(ash::khr::get_physical_device_properties2::NAME),
        );
        let gpu = Fake::extended(
            fake::config().adding(functions),
            fake::layer(),
            Default::default(),
            &names,
            0,
        );
        allocate(&gpu.device, 2 * MIB);
        gpu.run(|cmd| gpu.dispatch(cmd, 100));
    });
    assert_eq!(
        program.report(&[]).memory.unwrap().heaps[0].budget_bytes,
        None
    );
    program
        .variant("allowed")
        .run(&[])
        .exits(0)
        .says("Over its memory budget: the program used 3 MiB");
}
