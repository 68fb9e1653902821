#version 450
#extension GL_GOOGLE_include_directive : require
// Shows the image as a sector, in decibels between its extremes.

#include "ultrasound.glsl"

layout(binding = 0) uniform sampler2D amplitudes;
layout(binding = 1) uniform Extremes { vec2 extremes; };
layout(push_constant) uniform Screen { vec2 size; };

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;

// 46 dB: anything fainter is black.
const float FAINTEST = 0.005;

void main() {
    // Towards the right, to leave the corner to the overlay.
    vec2 probe = vec2(max(0.5 * size.x, size.x - 0.56 * size.y), 0.03 * size.y);
    vec2 offset = uv * size - probe;
    float radius = 0.94 * size.y;
    float angle = atan(offset.x, max(offset.y, 0.001));
    float range = length(offset);
    float inside = clamp(min(radius - range, (HALF_ANGLE - abs(angle)) * range), 0.0, 1.0);

    float amplitude = texture(amplitudes, vec2(0.5 + 0.5 * angle / HALF_ANGLE, range / radius)).x;
    float black = max(extremes.x, FAINTEST * extremes.y);
    float level = log(max(amplitude / black, 1.0)) / log(extremes.y / black);
    vec3 tint = mix(vec3(1.0, 0.72, 0.45), vec3(1.0), level * level);
    color = vec4(mix(vec3(0.012, 0.014, 0.02), level * level * tint, inside), 1.0);
}
