#version 450
#extension GL_GOOGLE_include_directive : require
// Sends a swell through the pillars. Some of them light up as it passes.
#include "island.glsl"

layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer AtRest { Pillar at_rest[]; };
layout(binding = 1) writeonly buffer Moved { Pillar moved[]; };
layout(push_constant) uniform Constants { float seconds; };

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= at_rest.length()) return;
    Pillar pillar = at_rest[index];
    float swell = 0.5 + 0.5 * sin(length(pillar.center) * 0.75 - seconds * 1.3);
    pillar.height += swell * min(0.15 + 0.2 * pillar.height, 0.7);
    pillar.glow *= 0.12 + swell * swell * swell;
    moved[index] = pillar;
}
