//! Parsers for sizes, points and colours.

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
