#version 450
#extension GL_GOOGLE_include_directive : require
// Mixes each echo down from its carrier and low-pass filters it, which leaves a complex envelope.

#include "ultrasound.glsl"

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Echoes { float echoes[]; };
layout(binding = 1) writeonly buffer Envelopes { uint envelopes[]; };

const int REACH = 6;

void main() {
    uint channel = gl_GlobalInvocationID.z * ELEMENTS + gl_GlobalInvocationID.y;
    int middle = int(gl_GlobalInvocationID.x);
    vec2 sum = vec2(0.0);
    for (int tap = 1 - REACH; tap < REACH; tap++) {
        int time = clamp(middle + tap, 0, int(SAMPLES) - 1);
        float hann = 1.0 + phasor(0.5 * float(tap) / float(REACH)).x;
        sum += hann * echoes[channel * SAMPLES + time] * phasor(-float(time) / SAMPLES_PER_PERIOD);
    }
    envelopes[channel * SAMPLES + middle] = packHalf2x16(sum / float(REACH));
}
