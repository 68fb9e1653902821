#version 450
// Arithmetic that can't be skipped, as its result is blended into the picture.

layout(push_constant) uniform Constants { uint rounds; };

layout(location = 0) out vec4 color;

void main() {
    uint value = uint(gl_FragCoord.x) * 256u + uint(gl_FragCoord.y);
    for (uint i = 0; i < rounds; i++) {
        value = (value ^ (value >> 15)) * 2246822519u + i;
    }
    color = unpackUnorm4x8(value);
}
