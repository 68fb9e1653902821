"""SlangPy runs two kernels whose long names differ only in the middle."""

import slangpy as spy

from timing import print_result, repeat

COUNT = 1 << 16
SOURCE = """
[shader("compute")] [numthreads(64, 1, 1)]
void update_the_first_field_of_all_particles(uint3 id: SV_DispatchThreadID, RWStructuredBuffer<float> values) {
    float value = values[id.x];
    for (int round = 0; round < 200; round++) value = sin(value) + 0.5;
    values[id.x] = value;
}

[shader("compute")] [numthreads(64, 1, 1)]
void update_the_other_field_of_all_particles(uint3 id: SV_DispatchThreadID, RWStructuredBuffer<float> values) {
    values[id.x] *= 0.5;
}
"""

device = spy.Device(type=spy.DeviceType.vulkan, compiler_options={"debug_info": spy.SlangDebugInfoLevel.standard})
module = device.load_module_from_source("particles", SOURCE)
kernels = [device.create_compute_kernel(device.link_program([module], [entry])) for entry in module.entry_points]
values = device.create_buffer(size=4 * COUNT, usage=spy.BufferUsage.unordered_access)


def step() -> None:
    for kernel in kernels:
        kernel.dispatch(thread_count=[COUNT, 1, 1], values=values)
    device.wait()


repeat(step)
print_result(values.to_numpy().tobytes())
