#version 450
#extension GL_GOOGLE_include_directive : require
#include "island.glsl"

layout(binding = 0) readonly buffer Pillars { Pillar pillars[]; };
layout(push_constant) uniform Camera { mat4 to_clip; vec3 eye; float seconds; };

layout(location = 0) out vec3 world;
layout(location = 1) flat out vec4 normal_and_tone;
layout(location = 2) flat out vec4 center_height_glow;

void main() {
    Pillar pillar = pillars[gl_InstanceIndex];
    world = pillar_vertex(pillar, gl_VertexIndex);
    // A side's triangles start at its first foot vertex, and the top's at a top vertex.
    float angle = radians(60.0) * (float(gl_VertexIndex) + 0.5);
    vec3 normal = gl_VertexIndex < 6 ? vec3(cos(angle), 0.0, -sin(angle)) : vec3(0.0, 1.0, 0.0);
    normal_and_tone = vec4(normal, hash(pillar.center * 7.0));
    center_height_glow = vec4(pillar.center, pillar.height, pillar.glow);
    gl_Position = to_clip * vec4(world, 1.0);
}
