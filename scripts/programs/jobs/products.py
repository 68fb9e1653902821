"""wgpu multiplies two matrices, first naively and then by tiles."""

from array import array

import wgpu
from wgpu.backends.wgpu_native.extras import set_instance_extras

from timing import print_result, repeat

SIDE = 128
COMMON = f"""
const N = {SIDE}u;
@group(0) @binding(0) var<storage, read_write> m: array<f32>;
var<workgroup> a: array<f32, 64>;
var<workgroup> b: array<f32, 64>;
@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) own: vec3u) {{
    var sum = 0.0;
    LOOP
    m[2 * N * N + id.y * N + id.x] = sum;
}}"""
LOOPS = {
    "naive": "for (var k = 0u; k < N; k++) { sum += m[id.y * N + k] * m[N * N + k * N + id.x]; }",
    "tiled": """for (var tile = 0u; tile < N; tile += 8) {
        a[own.y * 8 + own.x] = m[id.y * N + tile + own.x];
        b[own.y * 8 + own.x] = m[N * N + (tile + own.y) * N + id.x];
        workgroupBarrier();
        for (var k = 0u; k < 8; k++) { sum += a[own.y * 8 + k] * b[k * 8 + own.x]; }
        workgroupBarrier();
    }""",
}

set_instance_extras(backends=["Vulkan"], flags=["Debug"])
device = wgpu.gpu.request_adapter_sync().request_device_sync()
numbers = array("f", (index % 7 for index in range(3 * SIDE * SIDE)))
matrices = device.create_buffer_with_data(data=numbers, usage="STORAGE|COPY_SRC")
kernels = []
for name, loop in LOOPS.items():
    shader = device.create_shader_module(label=name, code=COMMON.replace("LOOP", loop))
    pipeline = device.create_compute_pipeline(label=name, layout="auto", compute={"module": shader})
    entries = [{"binding": 0, "resource": {"buffer": matrices}}]
    kernels.append((pipeline, device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)))


def step() -> None:
    encoder = device.create_command_encoder()
    for pipeline, group in kernels:
        product = encoder.begin_compute_pass(label=pipeline.label)
        product.set_pipeline(pipeline)
        product.set_bind_group(0, group)
        product.dispatch_workgroups(SIDE // 8, SIDE // 8)
        product.end()
    device.queue.submit([encoder.finish()])
    device.queue.read_buffer(matrices, 0, 4)


repeat(step)
print_result(bytes(device.queue.read_buffer(matrices)))
