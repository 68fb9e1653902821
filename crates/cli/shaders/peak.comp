#version 450
// The four kernels that find a device's peaks. crates/cli/src/doctor/peaks.rs has the work of each.

layout(local_size_x = 128) in;
layout(constant_id = 0) const uint KERNEL = 0;
layout(binding = 0) buffer Vectors { vec4 vectors[]; };
layout(binding = 0) buffer Floats { float floats[]; };
// The trips of a loop, or the group that a copy starts at.
layout(push_constant) uniform Constants { uint given; };

#define TIMES_4(step) step step step step

void main() {
    uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
    uint index = (given + group) * gl_WorkGroupSize.x + gl_LocalInvocationID.x;
    float x = 0.5 + float(gl_LocalInvocationID.x) / 1024.0;
    if (KERNEL == 0) {
        vec4 a = x * vec4(1, 2, 3, 4), b = x * vec4(5, 6, 7, 8);
        for (uint trip = 0; trip < given; trip++) {
            TIMES_4(TIMES_4(a = fma(a, vec4(x), vec4(0.5)); b = fma(b, vec4(x), vec4(0.5));))
        }
        // It never is, but the compiler can't know.
        if (dot(a, b) < 0.0) floats[0] = 0.0;
    } else if (KERNEL == 1) {
        uint half_length = vectors.length() / 2;
        index &= half_length - 1;
        vectors[half_length + index] = vectors[index];
    } else if (KERNEL == 2) {
        float y = x;
        for (uint trip = 0; trip < given; trip++) y = y * x + 0.5;
        if (y < 0.0) floats[0] = 0.0;
    } else {
        uint half_length = floats.length() / 2;
        index &= half_length - 1;
        floats[half_length + index] = floats[index];
    }
}
