#version 450
#extension GL_GOOGLE_include_directive : require
// Every source fires in every shot, with the signs of a Hadamard matrix. This separates them again.

#include "ultrasound.glsl"

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Shots { float shots[]; };
layout(binding = 1) writeonly buffer Echoes { float echoes[]; };

void main() {
    uint in_shot = gl_GlobalInvocationID.y * SAMPLES + gl_GlobalInvocationID.x;
    uint source = gl_GlobalInvocationID.z;
    float sum = 0.0;
    for (uint shot = 0; shot < SOURCES; shot++) {
        float polarity = bitCount(shot & source) % 2 == 0 ? 1.0 : -1.0;
        sum += polarity * shots[shot * ELEMENTS * SAMPLES + in_shot];
    }
    echoes[source * ELEMENTS * SAMPLES + in_shot] = sum / float(SOURCES);
}
