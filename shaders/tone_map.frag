#version 450
#extension GL_GOOGLE_include_directive : require
#include "island.glsl"

layout(binding = 0) uniform sampler2D scene;
layout(binding = 1) uniform sampler2D bloom;

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;

vec3 scene_at(vec2 offset) {
    return textureLod(scene, uv + offset / vec2(textureSize(scene, 0)), 0.0).rgb;
}

float green_at(int x, int y) {
    ivec2 pixel = clamp(ivec2(gl_FragCoord.xy) + ivec2(x, y), ivec2(0), textureSize(scene, 0) - 1);
    return texelFetch(scene, pixel, 0).g;
}

// Blurs along an edge, which hides its steps and keeps it sharp.
vec3 antialiased() {
    float falling = green_at(1, 1) - green_at(-1, -1);
    float rising = green_at(1, -1) - green_at(-1, 1);
    vec2 along = vec2(rising - falling, rising + falling);
    along /= length(along) + 0.015;
    return 0.5 * (scene_at(-0.7 * along) + scene_at(0.7 * along));
}

void main() {
    vec3 color = unpack_light(antialiased());
    vec3 halo = textureLod(bloom, uv, 0.0).rgb;
    color += 2.2 * halo * halo;
    color *= 1.25 - 0.9 * dot(uv - 0.5, uv - 0.5);
    // Very bright colours run to white, as on film.
    color += 0.04 * max(color.r + color.g + color.b - 1.5, 0.0);
    color *= 0.75 + 0.6 * color;
    result = vec4(color / (1.0 + color), 1.0);
}
