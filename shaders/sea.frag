#version 450
#extension GL_GOOGLE_include_directive : require
// The sky, and the sea that mirrors it and the pillars.
#include "island.glsl"

layout(binding = 2) uniform sampler2D sky;
layout(binding = 3) uniform sampler2D reflection;
layout(push_constant) uniform Camera { mat4 from_clip; vec3 eye; float seconds; };

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;

// A cheap stand-in for a sine, with a period of 1.
vec3 wave(vec3 phase) {
    vec3 saw = fract(phase) * 2.0 - 1.0;
    return 4.0 * saw * (1.0 - abs(saw));
}

vec2 ripples(vec2 point) {
    vec3 broad = wave(point * mat3x2(0.05, 0.21, -0.13, 0.33, 0.19, 0.12) + seconds * vec3(0.2, 0.27, -0.16));
    vec3 fine = wave(point * mat3x2(0.23, 0.83, -0.41, 1.17, 0.11, 1.71) + 0.3 * broad.yzx + seconds * 0.4);
    return (broad + fine) * mat2x3(0.3, -0.35, 0.2, 0.35, 0.3, 0.3);
}

void main() {
    vec4 far = from_clip * vec4(uv * 2.0 - 1.0, 1.0, 1.0);
    vec3 ray = normalize(far.xyz - eye * far.w);
    float in_sea = step(ray.y, 0.0);
    float dip = max(-ray.y, 0.001);
    // Distant ripples are smaller than a pixel, so they fade out.
    vec2 slope = ripples(eye.xz + ray.xz * eye.y / dip) * smoothstep(0.01, 0.2, dip);

    vec3 up = vec3(ray.x + 0.02 * slope.x, abs(abs(ray.y) + 0.055 * slope.y), ray.z);
    vec3 color = unpack_light(textureLod(sky, vec2(up.x * 0.5 + 0.5, sqrt(up.y)), 0.0).rgb);
    color += vec3(40.0, 22.0, 8.0) * (1.0 - smoothstep(0.017, 0.022, distance(up, SUN)));

    vec4 mirrored = textureLod(reflection, vec2(uv.x, 1.0 - uv.y) + slope * vec2(0.005, 0.009), 0.0);
    float grazing = (1.0 - dip) * (1.0 - dip);
    vec3 sea = (color * mirrored.a + unpack_light(mirrored.rgb)) * (0.3 + 0.5 * grazing * grazing);
    color = mix(color, sea + vec3(0.002, 0.01, 0.02), in_sea);
    result = vec4(pack_light(color) + dither(gl_FragCoord.xy), 1.0);
}
