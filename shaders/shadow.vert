#version 450
#extension GL_GOOGLE_include_directive : require
#include "island.glsl"

layout(binding = 0) readonly buffer Pillars { Pillar pillars[]; };
layout(push_constant) uniform Constants { float cascade; };

void main() {
    vec3 position = to_light_space(pillar_vertex(pillars[gl_InstanceIndex], gl_VertexIndex));
    gl_Position = vec4(position.xy * exp2(-cascade), position.z, 1.0);
}
