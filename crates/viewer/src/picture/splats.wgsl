// Draws points, lines, quads and cubes without the GPU's rasteriser, which is slow on triangles under a pixel.
// It follows the printed kernels, whose names start with `f`.

const POINT = 0u;
const LINE = 1u;
const QUAD = 2u;
// An element that may cover more pixels than this is drawn by a whole workgroup, which has as many threads.
const GROUP = 128u;
const NEAR = 1e-5;

struct Sweep {
    camera: Camera,
    stance: Stance,
    offset: vec2f,
    kind: u32,
    // Zero while the nearest depths are found, and one while whoever has them writes its colour.
    is_painting: u32,
    // From the cloud's units to the camera's, and the side of an element in those.
    scale: f32,
    size: f32,
    // The number of the batch's first element in the cloud, and how many the batch has.
    first: u32,
    count: u32,
    // The first of the large elements that this dispatch draws.
    first_large: u32,
}

struct Packed { x: f32, y: f32, z: f32, normal_xy: u32, normal_z: u32, colour: u32 }

// How many large elements there are, and their pixels in 2^14s and in 2^6s.
struct Tally { count: atomic<u32>, high: atomic<u32>, low: atomic<u32> }

@group(0) @binding(0) var<uniform> sweep: Sweep;
@group(0) @binding(1) var<storage> samples: array<Packed>;
@group(0) @binding(2) var<storage, read_write> nearness: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> colours: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> large: array<u32>;
@group(0) @binding(5) var<storage, read_write> tally: Tally;
@group(0) @binding(6) var sprite: texture_2d<f32>;
@group(0) @binding(7) var sprite_sampler: sampler;

// An element, and the pixels to try for it: a box, or steps along a line.
struct Splat {
    index: u32,
    pixels: u32,
    corner: vec2u,
    width: u32,
    element: Element,
    // A line's ends, or a point's middle and radius: a place in pixels, nearness, and the share of the way.
    start: vec4f,
    end: vec4f,
}

fn position_of(index: u32) -> vec3f {
    return vec3f(samples[index].x, samples[index].y, samples[index].z) * sweep.scale;
}

fn normal_of(index: u32) -> vec3f {
    let normal = vec3f(unpack2x16snorm(samples[index].normal_xy), unpack2x16snorm(samples[index].normal_z).x);
    return f_unit_or(normal, vec3f(0));
}

fn colour_of(index: u32) -> vec3f {
    let coded = unpack4x8unorm(samples[index].colour).rgb;
    return select(pow((coded + 0.055) / 1.055, vec3f(2.4)), coded / 12.92, coded <= vec3f(0.04045));
}

fn displayed(light: vec3f) -> u32 {
    let shown = saturate(f_neutral_tone(light));
    let coded = select(1.055 * pow(shown, vec3f(1.0 / 2.4)) - 0.055, shown * 12.92, shown <= vec3f(0.0031308));
    return pack4x8unorm(vec4f(coded, 1.0));
}

// A direction along the picture's right, its bottom and the line of sight.
fn in_view(vector: vec3f) -> vec3f {
    return vec3f(dot(vector, sweep.camera.right_), -dot(vector, sweep.camera.up_), dot(vector, sweep.camera.forward_));
}

fn pixels_a_unit() -> f32 {
    return 0.5 * f32(sweep.camera.size_.y) / sweep.camera.half_height_;
}

// Where a slope from the line of sight lies, such that pixels are sampled at whole numbers.
fn place_of_slope(slope: vec2f) -> vec2f {
    return slope * pixels_a_unit() + 0.5 * vec2f(sweep.camera.size_) - 0.5 - sweep.offset;
}

fn cover_box(splat: ptr<function, Splat>, low: vec2f, high: vec2f) {
    let first = max(ceil(low), vec2f(0));
    let sides = min(floor(high) + 1.0, vec2f(sweep.camera.size_)) - first;
    if all(sides > vec2f(0)) {
        (*splat).corner = vec2u(first);
        (*splat).width = u32(sides.x);
        (*splat).pixels = u32(sides.x) * u32(sides.y);
    }
}

// How far inside each of the picture's four sides a point in view is.
fn insets(point: vec3f) -> vec4f {
    let reach = point.z * (0.5 * vec2f(sweep.camera.size_) + 1.0) / pixels_a_unit();
    return vec4f(reach - point.xy, reach + point.xy) - NEAR;
}

fn cover_line(splat: ptr<function, Splat>) {
    let a = in_view(position_of(2 * (*splat).index) - sweep.camera.eye_);
    let b = in_view(position_of(2 * (*splat).index + 1) - sweep.camera.eye_);
    let inside_a = insets(a);
    let inside_b = insets(b);
    if any(max(inside_a, inside_b) < vec4f(0)) { return; }
    let crossings = inside_a / select(inside_a - inside_b, vec4f(1), inside_a == inside_b);
    let entries = select(vec4f(0), crossings, inside_a < vec4f(0));
    let exits = select(vec4f(1), crossings, inside_b < vec4f(0));
    let shares = vec2f(max(max_element(entries.xyz), entries.w), min(min_element(exits.xyz), exits.w));
    if shares.x > shares.y { return; }
    let start = mix(a, b, shares.x);
    let end = mix(a, b, shares.y);
    (*splat).start = vec4f(place_of_slope(start.xy / start.z), 1.0 / start.z, shares.x);
    (*splat).end = vec4f(place_of_slope(end.xy / end.z), 1.0 / end.z, shares.y);
    let span = abs((*splat).end.xy - (*splat).start.xy);
    (*splat).pixels = u32(min(max(span.x, span.y), 32768.0)) + 2;
}

fn splat_of(index: u32) -> Splat {
    var splat: Splat;
    splat.index = index;
    if sweep.kind == LINE {
        cover_line(&splat);
        return splat;
    }
    let element = fStance_element(sweep.stance, position_of(index), normal_of(index), sweep.size, sweep.first + index);
    let centre = in_view(select(element.centre_, position_of(index), sweep.kind == POINT) - sweep.camera.eye_);
    splat.element = element;
    if sweep.kind == POINT {
        if centre.z > NEAR {
            let radius = clamp(0.35 * sweep.size * pixels_a_unit() / centre.z, 0.7, 5.0);
            splat.start = vec4f(place_of_slope(centre.xy / centre.z), 1.0 / centre.z, radius);
            cover_box(&splat, splat.start.xy - radius, splat.start.xy + radius);
        }
        return splat;
    }
    let depth = select(abs(in_view(element.front_)), vec3f(0), sweep.kind == QUAD);
    let half = 0.5 * sweep.size * (abs(in_view(element.right_)) + abs(in_view(element.up_)) + depth);
    let low = centre - half;
    let high = centre + half;
    if high.z > NEAR {
        let near = max(low.z, NEAR);
        let slopes = vec4f(min(low.xy / near, low.xy / high.z), max(high.xy / near, high.xy / high.z));
        cover_box(&splat, place_of_slope(slopes.xy), place_of_slope(slopes.zw));
    }
    return splat;
}

// Offers a pixel something that is this near, and returns whether that is to give the pixel its colour.
fn offer(pixel: vec2u, near: f32) -> bool {
    let at = pixel.y * sweep.camera.size_.x + pixel.x;
    let known = atomicLoad(&nearness[at]);
    if sweep.is_painting == 0 && bitcast<u32>(near) > known {
        atomicMax(&nearness[at], bitcast<u32>(near));
    }
    return sweep.is_painting != 0 && bitcast<u32>(near) >= known;
}

// The greatest wins a tie, so the picture does not depend on the order of threads.
fn paint(pixel: vec2u, light: vec3f) {
    atomicMax(&colours[pixel.y * sweep.camera.size_.x + pixel.x], displayed(light));
}

fn try_line(splat: Splat, step: u32) {
    let here = mix(splat.start, splat.end, f32(step) / f32(splat.pixels - 1));
    let place = floor(here.xy + 0.5);
    if all(place >= vec2f(0)) && all(place < vec2f(sweep.camera.size_)) && offer(vec2u(place), here.z) {
        paint(vec2u(place), mix(colour_of(2 * splat.index), colour_of(2 * splat.index + 1), here.w));
    }
}

fn try_solid(splat: Splat, pixel: vec2u) {
    let ray = fCamera_ray_through(sweep.camera, vec2f(pixel) + 0.5 + sweep.offset, vec2f(0));
    let axes = mat3x3f(splat.element.right_, splat.element.up_, splat.element.front_);
    let origin = (ray.origin_ - splat.element.centre_) * axes / sweep.size;
    let along = ray.direction_ * axes;
    let per_step = 1.0 / select(along, vec3f(1e-12), abs(along) < vec3f(1e-12));
    var distance = -origin.z * per_step.z;
    var face = vec3f(0, 0, 1);
    var tint = vec4f(1);
    if sweep.kind == QUAD {
        let spot = origin.xy + along.xy * distance;
        if any(abs(spot) > vec2f(0.5)) { return; }
        tint = textureSampleLevel(sprite, sprite_sampler, vec2f(0.5 + spot.x, 0.5 - spot.y), 0.0);
    } else {
        let entries = -origin * per_step - 0.5 * abs(per_step);
        distance = max_element(entries);
        if distance > min_element(entries + abs(per_step)) { return; }
        face = vec3f(entries == vec3f(distance));
    }
    if distance > 0.0 && tint.a >= 0.5 && offer(pixel, 1.0 / distance) {
        var light = fStance_shade(sweep.stance, normal_of(splat.index));
        if length_squared(sweep.stance.light_) == 0.0 {
            light = fCamera_chalk_light(sweep.camera, f_unit_or(axes * (face * -sign(along)), axes[2]));
        }
        paint(pixel, colour_of(splat.index) * tint.rgb * light);
    }
}

fn try_pixel(splat: Splat, number: u32) {
    if sweep.kind == LINE {
        try_line(splat, number);
        return;
    }
    let pixel = splat.corner + vec2u(number % splat.width, number / splat.width);
    if sweep.kind != POINT {
        try_solid(splat, pixel);
    } else if distance(vec2f(pixel), splat.start.xy) <= splat.start.w && offer(pixel, splat.start.z) {
        paint(pixel, colour_of(splat.index));
    }
}

@compute @workgroup_size(GROUP)
fn draw_small_splats(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= sweep.count { return; }
    let splat = splat_of(id.x);
    if splat.pixels > GROUP {
        large[atomicAdd(&tally.count, 1u)] = id.x;
        atomicAdd(&tally.high, splat.pixels >> 14);
        atomicAdd(&tally.low, (splat.pixels >> 6) & 255);
        return;
    }
    for (var number = 0u; number < splat.pixels; number++) {
        try_pixel(splat, number);
    }
}

@compute @workgroup_size(GROUP)
fn draw_large_splats(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
    let splat = splat_of(large[sweep.first_large + group.x]);
    for (var number = thread; number < splat.pixels; number += GROUP) {
        try_pixel(splat, number);
    }
}
