//! The profiler in the smallest whole program: Vulkan 1.0, no window, and nothing but ash.

use std::error::Error;
use std::process::ExitCode;

use ash::vk;
use ash_profiler::Profiler;

const MIB: u64 = 1 << 20;

fn main() -> ExitCode {
    if let Err(error) = run() {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run() -> Result<(), Box<dyn Error>> {
    let no_driver = "no usable Vulkan driver: install your GPU's driver, or run scripts/demo";
    // SAFETY: each object is used after it is made, and is destroyed once the device is idle. Each
    // section ends before its command buffer does, and each frame is submitted once.
    unsafe {
        let entry = ash::Entry::load().or(Err(no_driver))?;
        let instance = entry
            .create_instance(&Default::default(), None)
            .or(Err(no_driver))?;
        let physical_devices = instance.enumerate_physical_devices().unwrap_or_default();
        let physical_device = *physical_devices.first().ok_or(no_driver)?;
        let families = instance.get_physical_device_queue_family_properties(physical_device);
        let computes = |family: &vk::QueueFamilyProperties| {
            family.queue_flags.contains(vk::QueueFlags::COMPUTE)
        };
        let family = families.iter().position(computes).ok_or(no_driver)? as u32;
        let queues = [vk::DeviceQueueCreateInfo::default()
            .queue_family_index(family)
            .queue_priorities(&[1.0])];
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
        let device = instance.create_device(physical_device, &info, None)?;
        let queue = device.get_device_queue(family, 0);

        let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
        let pool = device.create_command_pool(&info, None)?;
        let info = vk::CommandBufferAllocateInfo::default()
            .command_pool(pool)
            .command_buffer_count(1);
        let cmd = device.allocate_command_buffers(&info)?[0];
        let info = vk::BufferCreateInfo::default()
            .size(20 * MIB)
            .usage(vk::BufferUsageFlags::TRANSFER_DST);
        let buffer = device.create_buffer(&info, None)?;
        let needs = device.get_buffer_memory_requirements(buffer);
        let info = vk::MemoryAllocateInfo::default()
            .allocation_size(needs.size)
            .memory_type_index(needs.memory_type_bits.trailing_zeros());
        let memory = device.allocate_memory(&info, None)?;
        device.bind_buffer_memory(buffer, memory, 0)?;

        // The profiler starts here.
        let profiler =
            Profiler::builder(&entry, &instance, physical_device, &device, family).build()?;

        for frame in 0..60 {
            device.reset_command_pool(pool, Default::default())?;
            device.begin_command_buffer(cmd, &Default::default())?;
            profiler.begin_frame(cmd);
            {
                // A section lasts until its guard drops, which must be before the buffer ends.
                let _fill = profiler.section(cmd, "fill");
                for (name, offset, size) in [("4 MiB", 0, 4 * MIB), ("16 MiB", 4 * MIB, 16 * MIB)] {
                    let _part = profiler.options().bytes(size).section(cmd, name);
                    device.cmd_fill_buffer(cmd, buffer, offset, size, frame);
                }
            }
            profiler.end_frame_in(cmd);
            device.end_command_buffer(cmd)?;
            let submit = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(&cmd));
            device.queue_submit(queue, &[submit], vk::Fence::null())?;
            // Only so that the one command buffer can be used again. The profiler needs no wait.
            let _wait = profiler.wait_section("queue idle");
            device.queue_wait_idle(queue)?;
        }

        profiler.flush();
        println!("{}", profiler.run_report());
        profiler.destroy();

        device.destroy_buffer(buffer, None);
        device.free_memory(memory, None);
        device.destroy_command_pool(pool, None);
        device.destroy_device(None);
        instance.destroy_instance(None);
    }
    Ok(())
}
