#version 450
// Finds the image's least and greatest amplitude, in one work group.

const int THREADS = 64;

layout(local_size_x = THREADS) in;
layout(binding = 0, rgba16f) readonly uniform image2D amplitudes;
layout(binding = 1) writeonly buffer Extremes { vec2 extremes; };

shared vec2 found[THREADS];

vec2 merge(vec2 first, vec2 second) {
    return vec2(min(first.x, second.x), max(first.y, second.y));
}

void main() {
    int thread = int(gl_LocalInvocationID.x);
    ivec2 size = imageSize(amplitudes);
    vec2 own = imageLoad(amplitudes, ivec2(0)).xx;
    for (int pixel = thread; pixel < size.x * size.y; pixel += THREADS) {
        own = merge(own, imageLoad(amplitudes, ivec2(pixel % size.x, pixel / size.x)).xx);
    }
    found[thread] = own;
    for (int stride = THREADS / 2; stride > 0; stride /= 2) {
        barrier();
        if (thread < stride) {
            found[thread] = merge(found[thread], found[thread + stride]);
        }
    }
    if (thread == 0) {
        extremes = found[0];
    }
}
