#version 450
// Arithmetic that can't be skipped, and whose time is proportional to `rounds`.

layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };
layout(push_constant) uniform Constants { uint rounds; };

void main() {
    uint value = values[gl_GlobalInvocationID.x];
    for (uint i = 0; i < rounds; i++) {
        value = (value ^ (value >> 15)) * 2246822519u + i;
    }
    values[gl_GlobalInvocationID.x] = value;
}
