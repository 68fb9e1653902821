// The probe of `compute_stages`. The values come from its probe.rs; lengths are in wavelengths.

layout(constant_id = 0) const uint SOURCES = 1;
layout(constant_id = 1) const uint ELEMENTS = 1;
layout(constant_id = 2) const uint SAMPLES = 1;
layout(constant_id = 3) const float SAMPLES_PER_PERIOD = 1.0;
layout(constant_id = 4) const float SOURCE_PITCH = 1.0;
layout(constant_id = 5) const float ELEMENT_PITCH = 1.0;
layout(constant_id = 6) const float HALF_ANGLE = 1.0;
layout(constant_id = 7) const float DEPTH = 1.0;

const float TAU = 6.2831853;

vec2 phasor(float turns) {
    // Vulkan promises a precise sine only within half a turn of zero.
    float angle = TAU * (turns - round(turns));
    return vec2(cos(angle), sin(angle));
}
