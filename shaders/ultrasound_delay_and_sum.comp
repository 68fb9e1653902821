#version 450
#extension GL_GOOGLE_include_directive : require
// Focuses on each point of the sector: adds up every channel at the time that the point's echo
// would reach it. The image's x is the angle, and its y the range.

#include "ultrasound.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer Envelopes { uint envelopes[]; };
layout(binding = 1, rgba16f) writeonly uniform image2D amplitudes;

vec2 along_probe(uint index, uint count, float pitch) {
    return vec2((float(index) - 0.5 * float(count - 1)) * pitch, 0.0);
}

void main() {
    vec2 uv = (vec2(gl_GlobalInvocationID.xy) + 0.5) / vec2(imageSize(amplitudes));
    float angle = (2.0 * uv.x - 1.0) * HALF_ANGLE;
    vec2 point = uv.y * DEPTH * vec2(sin(angle), cos(angle));

    vec2 sum = vec2(0.0);
    for (uint element = 0; element < ELEMENTS; element++) {
        // Fading out the ends of the array lowers the side lobes.
        float hann = 1.0 - phasor((float(element) + 0.5) / float(ELEMENTS)).x;
        float back = distance(point, along_probe(element, ELEMENTS, ELEMENT_PITCH));
        for (uint source = 0; source < SOURCES; source++) {
            float path = back + distance(point, along_probe(source, SOURCES, SOURCE_PITCH));
            uint time = min(uint(path * SAMPLES_PER_PERIOD + 0.5), SAMPLES - 1);
            vec2 envelope = unpackHalf2x16(envelopes[(source * ELEMENTS + element) * SAMPLES + time]);
            vec2 carrier = phasor(path);
            sum += hann * (envelope.x * carrier + envelope.y * vec2(-carrier.y, carrier.x));
        }
    }
    float amplitude = length(sum) / float(SOURCES * ELEMENTS);
    imageStore(amplitudes, ivec2(gl_GlobalInvocationID.xy), vec4(amplitude));
}
