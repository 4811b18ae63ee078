//! Wavefront OBJ, with its MTL material libraries.

mod assemble;
mod parse;
mod read;
mod read_mtl;
mod write;
mod write_mtl;

pub(crate) use read::read;
pub(crate) use write::write;

/// Phong's exponent at roughness zero. The curve between is Blender's, so that its files round-trip.
const SHARPEST: f32 = 1000.0;

fn roughness_of(exponent: f32) -> f32 {
    1.0 - (exponent / SHARPEST).clamp(0.0, 1.0).sqrt()
}

fn exponent_of(roughness: f32) -> f32 {
    (1.0 - roughness).powi(2) * SHARPEST
}

/// The first line of our own files, in which vertex colours multiply a texture as they do in glTF.
const SIGNATURE: &str = "# Written by meshkiln";
