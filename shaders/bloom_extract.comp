#version 450
#extension GL_GOOGLE_include_directive : require
// Shrinks the scene, and keeps only what is bright.
#include "island.glsl"

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba8) writeonly uniform image2D target;

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, imageSize(target)))) return;
    vec3 sum = vec3(0.0);
    for (int corner = 0; corner < 4; corner++) {
        vec2 uv = (vec2(pixel) + 0.25 + 0.5 * vec2(corner & 1, corner >> 1)) / vec2(imageSize(target));
        sum += clamp(unpack_light(textureLod(source, uv, 0.0).rgb) - 0.7, 0.0, 4.0);
    }
    imageStore(target, pixel, vec4(sqrt(sum / 16.0), 1.0));
}
