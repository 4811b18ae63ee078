//! The types, methods and constants of Rust and glam that mean the same in WGSL.

/// Declarations that printed code relies on. `dispatch` holds the first id, the number of ids, the place of the
/// first output, and the ids in a row if they form a picture. Threads side by side then take eight rows.
pub const PRELUDE: &str = "\
override page_shift: u32 = 25u;
const c_PI: f32 = 3.14159265;
const c_TAU: f32 = 6.28318531;
@group(1) @binding(1) var<uniform> dispatch: vec4u;
fn offset_of(thread: u32) -> u32 {
    let band = max(dispatch.w, 1u) * 8u;
    let within = thread % band;
    if dispatch.w == 0u || thread - within + band > dispatch.y { return thread; }
    return thread - within + (within & 7u) * dispatch.w + (within >> 3u);
}
fn max_element(v: vec3f) -> f32 { return max(max(v.x, v.y), v.z); }
fn min_element(v: vec3f) -> f32 { return min(min(v.x, v.y), v.z); }
fn length_squared(v: vec3f) -> f32 { return dot(v, v); }
fn bitmask(m: vec4<bool>) -> u32 { return dot(vec4u(m), vec4u(1u, 2u, 4u, 8u)); }
";

pub fn type_name(rust: &str) -> Option<&'static str> {
    Some(match rust {
        "f32" => "f32",
        "u32" => "u32",
        "i32" => "i32",
        "bool" => "bool",
        "Vec2" => "vec2f",
        "Vec3" | "Vec3A" => "vec3f",
        "Vec4" => "vec4f",
        "UVec2" => "vec2u",
        "UVec3" => "vec3u",
        "UVec4" => "vec4u",
        "IVec2" => "vec2i",
        "IVec3" => "vec3i",
        "IVec4" => "vec4i",
        _ => return None,
    })
}

/// A template in which `$0` is the receiver and `$1`, `$2` are the arguments. Each appears once.
///
/// `round`, `fract` and `signum` are absent because WGSL's functions of those names differ.
pub fn method(name: &str) -> Option<String> {
    let is_swizzle = (2..=4).contains(&name.len()) && name.chars().all(|c| "xyzw".contains(c));
    let template = match name {
        _ if is_swizzle => return Some(format!("$0.{name}")),
        "abs" | "sqrt" | "floor" | "ceil" | "trunc" | "exp" | "exp2" | "log2" | "sin" | "cos" | "tan"
        | "acos" | "asin" | "length" | "normalize" | "any" | "all" | "max_element" | "min_element"
        | "length_squared" | "bitmask" => return Some(format!("{name}($0)")),
        "min" | "max" | "dot" | "cross" | "atan2" | "distance" => return Some(format!("{name}($0, $1)")),
        "clamp" => "clamp($0, $1, $2)",
        "lerp" => "mix($0, $1, $2)",
        "powf" => "pow($0, $1)",
        "ln" => "log($0)",
        "recip" => "(1.0 / $0)",
        "round_ties_even" => "round($0)",
        "wrapping_add" => "($0 + $1)",
        "wrapping_sub" => "($0 - $1)",
        "wrapping_mul" => "($0 * $1)",
        "count_ones" => "countOneBits($0)",
        "trailing_zeros" => "countTrailingZeros($0)",
        "leading_zeros" => "countLeadingZeros($0)",
        "reverse_bits" => "reverseBits($0)",
        "to_bits" => "bitcast<u32>($0)",
        "cmplt" => "($0 < $1)",
        "cmple" => "($0 <= $1)",
        "cmpgt" => "($0 > $1)",
        "cmpge" => "($0 >= $1)",
        "extend" => "vec4($0, $1)",
        "as_vec2" => "vec2f($0)",
        "as_vec3" => "vec3f($0)",
        "as_vec4" => "vec4f($0)",
        "as_ivec2" => "vec2i($0)",
        "as_ivec3" => "vec3i($0)",
        "as_uvec2" => "vec2u($0)",
        "as_uvec3" => "vec3u($0)",
        "as_uvec4" => "vec4u($0)",
        "to_array" => "$0",
        _ => return None,
    };
    Some(template.to_owned())
}

/// A template for `Type::name(…)`, in which `$*` is all the arguments.
pub fn associated_function(rust_type: &str, name: &str) -> Option<String> {
    let wgsl_type = type_name(rust_type)?;
    Some(match (wgsl_type, name) {
        (_, "new" | "splat" | "from") => format!("{wgsl_type}($*)"),
        (_, "select") => "select($2, $1, $0)".to_owned(),
        ("vec3f", "from_vec4") => "$0.xyz".to_owned(),
        ("f32", "from_bits") => "bitcast<f32>($0)".to_owned(),
        _ => return None,
    })
}

/// `Type::NAME`. Infinity and NaN are absent because a GPU may assume that they never occur.
pub fn associated_constant(rust_type: &str, name: &str) -> Option<String> {
    Some(match (type_name(rust_type)?, name) {
        ("u32", "MAX") => "4294967295u".to_owned(),
        ("f32", "MAX") => "3.4028234e38f".to_owned(),
        ("vec3f", "X") => "vec3f(1, 0, 0)".to_owned(),
        ("vec3f", "Y") => "vec3f(0, 1, 0)".to_owned(),
        ("vec3f", "Z") => "vec3f(0, 0, 1)".to_owned(),
        (vector, "ZERO") => format!("{vector}(0)"),
        (vector, "ONE") => format!("{vector}(1)"),
        _ => return None,
    })
}

/// The WGSL spelling of a field, kept clear of WGSL's many reserved words.
pub fn field_name(rust: &str) -> String {
    if matches!(rust, "x" | "y" | "z" | "w") { rust.to_owned() } else { format!("{rust}_") }
}
