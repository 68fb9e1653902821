#version 450
#extension GL_GOOGLE_include_directive : require
#include "island.glsl"

// Each value is a new variant to compile, with a glow of another hue.
layout(constant_id = 0) const uint VARIANT = 0;

layout(binding = 1) uniform sampler2DShadow cascades;
layout(push_constant) uniform Camera { mat4 to_clip; vec3 eye; float seconds; };

layout(location = 0) in vec3 world;
layout(location = 1) flat in vec4 normal_and_tone;
layout(location = 2) flat in vec4 center_height_glow;
layout(location = 0) out vec4 result;

float sunlit(vec3 normal) {
    vec3 position = to_light_space(world + normal * 0.07);
    float reach = max(abs(position.x), abs(position.y));
    float cascade = step(0.98, reach) + step(1.96, reach);
    vec2 uv = position.xy / max(2.0 * cascade, 1.0) * 0.5 + 0.5;
    return textureLod(cascades, vec3((uv.x + cascade) / CASCADES, uv.y, position.z - 0.0006), 0.0);
}

void main() {
    vec3 normal = normal_and_tone.xyz;
    float on_top = normal.y;
    float below_top = center_height_glow.z - world.y;
    vec2 local = abs(world.xz - center_height_glow.xy);
    float inside = 0.866 * PILLAR_RADIUS - max(local.y, dot(local, vec2(0.866, 0.5)));
    float edge = 1.0 - smoothstep(0.015, 0.06, mix(below_top, inside, on_top));

    vec3 stone = mix(vec3(0.2, 0.2, 0.25), vec3(0.4, 0.34, 0.33), normal_and_tone.w);
    vec3 ambient = mix(vec3(0.1, 0.11, 0.26) + normal.x * vec3(0.07, 0.01, -0.03),
                       vec3(0.2, 0.22, 0.48), on_top);
    vec3 sun = vec3(4.6, 1.8, 0.5) * max(dot(normal, LIGHT), 0.0) * sunlit(normal);
    vec3 color = stone * (ambient / (1.0 + 0.7 * below_top) + sun) * (1.0 + 0.9 * edge);

    vec3 glow = mix(GLOW, GLOW.zxy, fract(float(VARIANT) * 0.618));
    float falloff = 1.0 / (1.0 + 2.5 * below_top);
    color *= 1.0 - 0.8 * min(8.0 * center_height_glow.w, 1.0);
    color += glow * center_height_glow.w * (1.6 * falloff * falloff + 5.0 * edge + 2.0 * on_top);

    float haze = smoothstep(15.0, 120.0, distance(world, eye));
    color = mix(color, vec3(0.5, 0.18, 0.26), haze);
    // Alpha is how much of the sky shows, for the reflection.
    result = vec4(pack_light(color), 0.0);
}
