"""The code around an exported formula. It is GLSL that becomes HLSL once its vector types are renamed."""

FUNCTION = """\
${helpers}// $advice
float $name(vec3 p$declared) {
$body}
"""

SHORT_FORM = """
float $name(vec3 p) {
    return $name(p$defaults);
}
"""

_MARCHER = """\
${helpers}// Negative inside. Fractals are thickened by the tolerance.
float $name(vec3 p, float tolerance$declared) {
$body}

// How far along a unit direction the surface is, or -1. A pixel is `spread` wide at a distance of 1.
// The ray goes on until it is inside, so a flush cut leaves no skin.
float ${name}_march(vec3 origin, vec3 direction, float spread$declared) {
    vec3 a = ($low - origin) / direction;
    vec3 b = ($high - origin) / direction;
    vec3 entry = min(a, b), leaving = max(a, b);
    float t = max(max(entry.x, entry.y), max(entry.z, 0.0)), outside = t;
    float end = min(min(leaving.x, leaving.y), leaving.z), tolerance = 0.0;
    bool hit = false;
    for (int i = 0; i < 1024 && t <= end && !hit; ++i) {
        tolerance = 0.25 * spread * t + 1e-5 * $radius;
        float value = $name(origin + t * direction, tolerance$passed);
        hit = value < 0.0;
        if (!hit) {
            outside = t;
            t += max($stride, tolerance);
        }
    }
    for (int j = 0; j < 8 && hit; ++j) {
        float middle = 0.5 * (outside + t);
        if ($name(origin + middle * direction, tolerance$passed) < 0.0) t = middle;
        else outside = middle;
    }
    return hit ? t : -1.0;
}

vec3 ${name}_normal(vec3 p, float reach$declared) {
    vec3 sum = vec3(0.0, 0.0, 0.0);
    for (int i = 0; i < 4; ++i) {
        vec3 corner = 2.0 * vec3(i == 0 || i == 3, i >= 2, i == 1 || i == 3) - 1.0;
        sum += corner * $name(p + reach * corner, 0.0$passed);
    }
    return normalize(sum);
}
"""

SHADERTOY = (
    _MARCHER
    + """
// Drag to turn the shape.
void mainImage(out vec4 fragColor, in vec2 fragCoord) {
$settings    vec2 turn = vec2(0.5, 0.4);
    if (iMouse.x > 0.0) turn = (0.5 - iMouse.xy / iResolution.xy) * vec2(6.28, 3.0);
    vec3 back = vec3(sin(turn.x) * cos(turn.y), sin(turn.y), cos(turn.x) * cos(turn.y));
    vec3 right = vec3(cos(turn.x), 0.0, -sin(turn.x)), up = cross(back, right);
    vec3 eye = $centre + 3.5 * $radius * back;
    float spread = 0.6 / iResolution.y;
    vec2 pixel = (fragCoord - 0.5 * iResolution.xy) * spread;
    vec3 direction = normalize(pixel.x * right + pixel.y * up - back);

    vec3 color = vec3(0.74, 0.78, 0.85);
    float t = ${name}_march(eye, direction, spread$passed);
    if (t >= 0.0) {
        vec3 normal = ${name}_normal(eye + t * direction, 0.25 * spread * t$passed);
        float key = max(dot(normal, normalize(back + up - 0.8 * right)), 0.0);
        color = vec3(0.8, 0.2, 0.07) * (0.14 + 0.06 * normal.y + key);
    }
    fragColor = vec4(pow(color, vec3(1.0 / 2.2)), 1.0);
}
"""
)

UNITY = (
    """\
// For a Custom Function node of type File, with single precision. Name it ${name}_Distance or
// ${name}_Raycast, and give it the inputs and outputs of that function, in order. Both work in Unity's
// left-handed object space.
#ifndef SHADECAST_${name}_INCLUDED
#define SHADECAST_${name}_INCLUDED

"""
    + _MARCHER
    + """
void ${name}_Distance_float(vec3 Position$declared, out float Distance) {
    Distance = $name(Position * vec3(1.0, 1.0, -1.0), 0.0$passed);
}

// Hit is 1 or 0: use it as the alpha, with alpha clipping.
void ${name}_Raycast_float(vec3 Origin, vec3 Direction$declared,
        out float Hit, out vec3 Position, out vec3 Normal) {
    vec3 flip = vec3(1.0, 1.0, -1.0), forward = normalize(Direction);
    float t = ${name}_march(Origin * flip, forward * flip, 0.001$passed);
    Hit = t >= 0.0 ? 1.0 : 0.0;
    Position = Origin + max(t, 0.0) * forward;
    Normal = t >= 0.0 ? ${name}_normal(Position * flip, 1e-3 * $radius$passed) * flip : -forward;
}

#endif
"""
)
