#version 450
// Arithmetic that can't be skipped, as its result decides whether to write.

layout(local_size_x = 64) in;
layout(binding = 0) buffer Result { uint result; };
layout(push_constant) uniform Constants { uint rounds; };

void main() {
    uint value = gl_GlobalInvocationID.x + gl_GlobalInvocationID.y;
    for (uint i = 0; i < rounds; i++) {
        value = (value ^ (value >> 15)) * 2246822519u + i;
    }
    if (value == 123456789u) {
        atomicAdd(result, 1u);
    }
}
