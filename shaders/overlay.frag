#version 450
// Fills a quad of the overlay with a glyph or a rounded rectangle.

layout(constant_id = 0) const bool LINEAR_TARGET = false;

// The same buffer as the quads. Glyphs are a byte a pixel, so they need no image and no upload.
layout(set = 0, binding = 0, std430) readonly buffer Coverage { uint words[]; };

layout(location = 0) in vec2 position_in_quad;
layout(location = 1) flat in vec4 premultiplied;
layout(location = 2) flat in uvec3 size_and_kind;
layout(location = 3) flat in float lightness;

layout(location = 0) out vec4 color;

// With this bit, the rest of the kind is a glyph's offset in bytes; without, a corner radius.
const uint GLYPH = 0x80000000u;

void main() {
    uvec2 size = size_and_kind.xy;
    uint kind = size_and_kind.z;

    float coverage;
    if (kind >= GLYPH) {
        uvec2 pixel = min(uvec2(position_in_quad), size - 1u);
        uint offset = kind - GLYPH + pixel.y * size.x + pixel.x;
        coverage = float((words[offset >> 2] >> (8u * (offset & 3u))) & 0xffu) / 255.0;
    } else {
        float radius = float(kind);
        vec2 middle = 0.5 * vec2(size);
        vec2 into_corner = max(abs(position_in_quad - middle) - middle + radius, 0.0);
        coverage = kind == 0u ? 1.0 : clamp(radius + 0.5 - length(into_corner), 0.0, 1.0);
    }

    if (LINEAR_TARGET) {
        // The vertex shader's fit again, with a gamma of 2: else light text would look bold.
        float uncovered = 1.0 - coverage;
        float opacity = 1.0 - uncovered * min(uncovered + 2.0 * coverage * lightness, 1.0);
        color = premultiplied * vec4(vec3(coverage * coverage), opacity);
    } else {
        color = premultiplied * coverage;
    }
}
