// What the passes of render_loop share. The sea is the plane y = 0, and the camera looks along -z.

struct Pillar {
    vec2 center;
    float height;
    float glow;
};

const float PILLAR_RADIUS = 0.47;
const vec3 SUN = normalize(vec3(0.31, 0.07, -1.0));
const vec3 GLOW = vec3(0.04, 0.85, 1.0);

// The light comes from higher and further round than the sun, so that it shows the shapes.
const vec3 LIGHT = normalize(vec3(1.0, 0.5, -0.45));
const vec3 LIGHT_RIGHT = normalize(cross(vec3(0.0, 1.0, 0.0), LIGHT));
const vec3 LIGHT_DOWN = cross(LIGHT_RIGHT, LIGHT);
const float CASCADES = 3.0;

// Cascade 0 covers x and y from -1 to 1, and each further one is twice as wide.
vec3 to_light_space(vec3 world) {
    vec3 offset = world - vec3(0.0, 2.0, 3.0);
    return vec3(dot(offset, LIGHT_RIGHT) / 9.0, dot(offset, LIGHT_DOWN) / 5.0,
                0.5 - dot(offset, LIGHT) / 120.0);
}

// Vertices 0 to 5 go round the foot, and 6 to 11 round the top.
vec3 pillar_vertex(Pillar pillar, int index) {
    float angle = radians(60.0) * float(index);
    vec2 corner = pillar.center + PILLAR_RADIUS * vec2(cos(angle), -sin(angle));
    return vec3(corner.x, index < 6 ? 0.0 : pillar.height, corner.y);
}

// Eight bits hold any brightness this way, and bright edges filter smoothly.
vec3 pack_light(vec3 color) {
    return sqrt(color / (1.0 + color));
}

vec3 unpack_light(vec3 stored) {
    vec3 squared = stored * stored;
    return squared / (1.004 - squared);
}

float hash(vec2 point) {
    vec2 mixed = fract(point * vec2(0.3183, 0.4142) + 0.17) * 37.0;
    return fract(mixed.x * mixed.y * (mixed.x + mixed.y));
}

// Half a step of noise either way, against banding.
float dither(vec2 pixel) {
    return (fract(dot(pixel, vec2(0.7549, 0.5698))) - 0.5) / 255.0;
}
