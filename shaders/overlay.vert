#version 450
// Expands each quad of the overlay's buffer into two triangles.

// Whether the attachment blends in linear light, as sRGB and float formats do.
layout(constant_id = 0) const bool LINEAR_TARGET = false;

// The layout is that of `Quad` in src/overlay/quads.rs. Quad 0 is the panel, and fills the viewport.
layout(set = 0, binding = 0, std430) readonly buffer Quads { uvec4 quads[]; };

layout(location = 0) out vec2 position_in_quad;
layout(location = 1) flat out vec4 premultiplied;
layout(location = 2) flat out uvec3 size_and_kind;
layout(location = 3) flat out float lightness;

const vec2 CORNERS[6] = vec2[](vec2(0, 0), vec2(1, 0), vec2(0, 1), vec2(0, 1), vec2(1, 0), vec2(1, 1));

uvec2 halves(uint word) {
    return uvec2(word & 0xffffu, word >> 16);
}

vec3 to_linear(vec3 srgb) {
    return mix(srgb / 12.92, pow((srgb + 0.055) / 1.055, vec3(2.4)), step(0.04045, srgb));
}

void main() {
    uvec4 quad = quads[gl_VertexIndex / 6];
    vec4 color = unpackUnorm4x8(quad.z);
    size_and_kind = uvec3(halves(quad.y), quad.w);
    lightness = dot(color.rgb, vec3(0.3, 0.6, 0.1));

    premultiplied = vec4(color.rgb * color.a, color.a);
    if (LINEAR_TARGET) {
        // Linear blending lets far more of a bright picture through. These factors give the same
        // result as a UNORM target over black and over white, and nearly so between.
        vec3 over_black = to_linear(premultiplied.rgb);
        vec3 over_white = to_linear(premultiplied.rgb + 1.0 - color.a);
        premultiplied = vec4(over_black, 1.0 - (over_white.g - over_black.g));
    }

    position_in_quad = CORNERS[gl_VertexIndex % 6] * vec2(size_and_kind.xy);
    vec2 position = vec2(halves(quad.x)) + position_in_quad;
    gl_Position = vec4(2.0 * position / vec2(halves(quads[0].y)) - 1.0, 0.0, 1.0);
}
