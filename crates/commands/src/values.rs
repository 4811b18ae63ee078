//! Parsers for sizes, points, colours and amounts of memory.

use meshkiln::Background;
use meshkiln::glam::{DVec3, UVec2, Vec3};

pub fn size(text: &str) -> Result<UVec2, &'static str> {
    let (width, height) = text.split_once(['x', 'X', '×']).unwrap_or((text, text));
    let side = |side: &str| side.trim().parse().ok();
    side(width).zip(side(height)).map(UVec2::from).ok_or("expected a width and a height, such as 1920x1080")
}

pub fn point(text: &str) -> Result<DVec3, &'static str> {
    let numbers: Option<Vec<f64>> = text.split(',').map(|number| number.trim().parse().ok()).collect();
    let three = numbers.and_then(|numbers| <[f64; 3]>::try_from(numbers).ok());
    three.map(DVec3::from).filter(|point| point.is_finite()).ok_or("expected three numbers, such as -1,2,0.5")
}

/// A point as an option's value, with as many digits as can be seen from `distance`.
pub fn point_text(point: DVec3, distance: f64) -> String {
    let digits = (4.0 - distance.log10().floor()).clamp(0.0, 40.0) as usize;
    point.to_array().map(|coordinate| format!("{coordinate:.digits$}")).join(",")
}

/// A number with a unit such as `MB` or `GiB`. Without one, it is megabytes.
pub fn bytes(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_ascii_lowercase();
    let (number, unit) = text.split_at(text.find(['k', 'm', 'g', 't', 'b']).unwrap_or(text.len()));
    let prefix = if unit.is_empty() { "m" } else { unit.trim_end_matches('b') };
    let power = ["", "k", "m", "g", "t"].iter().position(|&known| known == prefix.trim_end_matches('i'));
    let base: f64 = if prefix.ends_with('i') { 1024.0 } else { 1000.0 };
    let count = number.trim().parse().ok().filter(|count: &f64| count.is_finite() && *count > 0.0);
    let bytes = count.zip(power).map(|(count, power)| (count * base.powi(power as i32)) as u64);
    bytes.ok_or("expected an amount of memory, such as 500MB or 4GB")
}

pub fn background(text: &str) -> Result<Background, &'static str> {
    let grey = || text.trim().parse().ok().map(Vec3::splat);
    match &*text.to_ascii_lowercase() {
        "sky" => Ok(Background::Sky),
        "transparent" => Ok(Background::Transparent),
        _ => (point(text).ok().map(DVec3::as_vec3).or_else(grey))
            .filter(|colour| colour.is_finite() && colour.min_element() >= 0.0)
            .map(Background::Colour)
            .ok_or("expected sky, transparent, or a linear colour such as 0.5 or 0.1,0.2,0.8"),
    }
}

/// Declares an enum that clap can parse, with the name and the variants of one of the library's.
macro_rules! mirror {
    ($name:ident: $($variant:ident),+) => {
        #[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
        enum $name { $($variant),+ }

        impl From<$name> for meshkiln::$name {
            fn from(value: $name) -> Self {
                match value { $($name::$variant => Self::$variant),+ }
            }
        }
    };
}
pub(crate) use mirror;
