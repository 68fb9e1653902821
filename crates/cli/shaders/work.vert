#version 450
// One triangle that covers the picture or, with no rounds, a few pixels of it.

layout(push_constant) uniform Constants { uint rounds; };

void main() {
    vec2 corner = vec2(gl_VertexIndex & 2, (gl_VertexIndex & 1) * 2);
    gl_Position = vec4(corner * (rounds == 0 ? 0.01 : 2.0) - 1.0, 0.0, 1.0);
}
