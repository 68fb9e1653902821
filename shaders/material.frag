#version 450
#extension GL_EXT_control_flow_attributes : require
// A lit ball of procedural stone. Each layer of veins adds as much to compile as to draw.

layout(constant_id = 0) const int LAYERS = 1;

layout(binding = 0) uniform Parameters { vec4 tint; };

layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;

void main() {
    vec2 disc = uv * 2.0 - 1.0;
    vec3 normal = vec3(disc, sqrt(max(1.0 - dot(disc, disc), 0.0)));
    vec3 point = normal * 3.0;
    [[unroll]] for (int layer = 1; layer <= LAYERS; layer++) {
        point += sin(point.yzx * float(layer) + cos(point.zxy)) / float(layer);
    }
    float vein = abs(sin(point.x + point.y + point.z));
    float light = max(dot(normal, vec3(-0.48, -0.6, 0.64)), 0.05);
    result = vec4(mix(vec3(1.0), tint.rgb, sqrt(vein)) * light * step(0.001, normal.z), 1.0);
}
