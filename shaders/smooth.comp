#version 450
// A moving average. Each workgroup loads its values and a border once, so a small group loads more
// in all, and a large one waits longer at the barrier.

layout(local_size_x_id = 0) in;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) writeonly buffer Target { float target[]; };

const uint WIDTH = 33;
shared float tile[gl_WorkGroupSize.x + WIDTH - 1];

void main() {
    uint first = gl_WorkGroupID.x * gl_WorkGroupSize.x;
    uint count = uint(source.length());
    for (uint i = gl_LocalInvocationID.x; i < tile.length(); i += gl_WorkGroupSize.x) {
        tile[i] = source[(first + i) % count];
    }
    barrier();
    float sum = 0.0;
    for (uint i = 0; i < WIDTH; i++) {
        sum += tile[gl_LocalInvocationID.x + i];
    }
    target[gl_GlobalInvocationID.x] = sum / WIDTH;
}
