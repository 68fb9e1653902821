#version 450
// One direction of a blur with a sharp peak and a wide skirt. Both images hold square roots.

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba8) writeonly uniform image2D target;
layout(push_constant) uniform Constants { vec2 direction; };

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(pixel, imageSize(target)))) return;
    vec4 sum = vec4(0.0);
    for (float tap = -4.0; tap <= 4.0; tap++) {
        vec2 uv = (vec2(pixel) + 0.5 + direction * tap * 1.5) / vec2(imageSize(target));
        vec3 root = textureLod(source, uv, 0.0).rgb;
        sum += vec4(root * root, 1.0) * exp(-0.65 * abs(tap));
    }
    imageStore(target, pixel, vec4(sqrt(sum.rgb / sum.a), 1.0));
}
