#version 450
#extension GL_GOOGLE_include_directive : require
// Paints the evening sky: x runs from left to right, and y is the root of the elevation.
#include "island.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0, rgba8) writeonly uniform image2D sky;
layout(push_constant) uniform Constants { float seconds; };

float noise(vec2 point) {
    vec2 cell = floor(point);
    vec2 blend = smoothstep(0.0, 1.0, point - cell);
    return mix(mix(hash(cell), hash(cell + vec2(1, 0)), blend.x),
               mix(hash(cell + vec2(0, 1)), hash(cell + vec2(1, 1)), blend.x), blend.y);
}

void main() {
    vec2 uv = (vec2(gl_GlobalInvocationID.xy) + 0.5) / vec2(imageSize(sky));
    vec3 ray = vec3(uv.x * 2.0 - 1.0, uv.y * uv.y, 0.0);
    ray.z = -sqrt(max(1.0 - dot(ray, ray), 0.0));
    float from_sun = distance(ray, SUN);
    float warmth = exp(-from_sun * 2.2);

    vec3 color = mix(vec3(0.012, 0.03, 0.11), vec3(0.16, 0.13, 0.36), exp(-ray.y * 5.5));
    vec3 horizon = mix(vec3(0.62, 0.17, 0.24), vec3(2.2, 0.72, 0.14), warmth);
    color = mix(color, horizon, exp(-ray.y * mix(17.0, 7.0, warmth)));
    color += vec3(3.0, 1.3, 0.35) * exp(-from_sun * 15.0);

    vec2 overhead = ray.xz / (ray.y + 0.07) * vec2(0.7, 1.5) + vec2(seconds * 0.008, 3.0);
    float density = 0.0;
    for (float weight = 0.5; weight > 0.03; weight *= 0.5) {
        density += weight * noise(overhead);
        overhead = mat2(1.7, 1.1, -1.1, 1.7) * overhead;
    }
    vec3 rim = mix(vec3(0.5, 0.15, 0.25), vec3(3.0, 0.95, 0.28), warmth * warmth);
    vec3 cloud = mix(rim, vec3(0.07, 0.045, 0.12) + 0.1 * rim, smoothstep(0.52, 0.72, density));
    color = mix(color, cloud, 0.85 * smoothstep(0.47, 0.62, density) * smoothstep(0.02, 0.12, ray.y));

    imageStore(sky, ivec2(gl_GlobalInvocationID.xy), vec4(pack_light(color), 1.0));
}
