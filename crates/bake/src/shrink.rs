//! Finishes a map: fills it, and halves it for as long as that cannot be seen.

use std::sync::Arc;

use glam::Vec4;
use meshkiln_kernels::unpack_bytes;
use meshkiln_scene::{Image, ImageData, Pixels};

use crate::fill::{fill, halved};

/// Out of 255: the mean error that is let pass, and the error that only a small share of texels may have.
const MEAN_ERROR: f32 = 0.5;
const GLARING: f32 = 16.0;
const GLARING_SHARE: f32 = 0.002;
const SMALLEST: usize = 64;
/// One row in this many is looked at.
const ROW_STEP: usize = 13;

/// Whether bilinear filtering of `small` gives nearly the texels of `baked` that are not empty.
fn looks_the_same(baked: &[[u8; 4]], side: usize, small: &[[u8; 4]], small_side: usize) -> bool {
    let value = |texel: [u8; 4]| unpack_bytes(u32::from_le_bytes(texel));
    let taps = |at: usize| {
        let place = ((at as f32 + 0.5) * small_side as f32 / side as f32 - 0.5).max(0.0);
        (place as usize, (place as usize + 1).min(small_side - 1), place.fract())
    };
    let mut tally = Vec4::ZERO;
    for y in (0..side).step_by(ROW_STEP) {
        let (upper, lower, down) = taps(y);
        for (x, &texel) in baked[y * side..][..side].iter().enumerate().filter(|(_, texel)| texel[3] != 0) {
            let (left, right, across) = taps(x);
            let row = |row: usize| {
                value(small[row * small_side + left]).lerp(value(small[row * small_side + right]), across)
            };
            let error = (row(upper).lerp(row(lower), down) - value(texel)).abs().truncate().max_element();
            tally += Vec4::new(1.0, error, f32::from(error > GLARING), 0.0);
        }
    }
    tally.y <= MEAN_ERROR * tally.x && tally.z <= GLARING_SHARE * tally.x
}

/// The image of a plane whose unbaked texels are empty.
pub fn finished(name: &str, mut rgba: Vec<[u8; 4]>, side: u32, may_shrink: bool) -> Image {
    let (side, mut smallest) = (side as usize, None);
    let mut level = (side, None::<Vec<_>>);
    while may_shrink && level.0 >= 2 * SMALLEST && level.0.is_multiple_of(2) {
        let half = halved(level.1.as_ref().unwrap_or(&rgba), level.0);
        let mut filled = half.clone();
        fill(&mut filled, level.0 / 2);
        if !looks_the_same(&rgba, side, &filled, level.0 / 2) {
            break;
        }
        (smallest, level) = (Some(filled), (level.0 / 2, Some(half)));
    }
    let rgba = smallest.unwrap_or_else(|| {
        fill(&mut rgba, side);
        rgba
    });
    let pixels = Pixels { width: level.0 as u32, height: level.0 as u32, rgba };
    Image { name: name.to_owned(), data: ImageData::Pixels(Arc::new(pixels)) }
}
