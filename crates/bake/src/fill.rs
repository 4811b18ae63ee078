//! Fills the texels between charts, after the pull-push of Gortler et al., "The Lumigraph" (1996).
//!
//! At every size of the texture, an empty texel beside a chart takes that chart's colour, so neither bilinear
//! filtering nor a mip map shows a seam. Further out the fill is blocky, which costs a PNG almost nothing.

use meshkiln_kernels::round_small;
use rayon::prelude::*;

use crate::texels::{OPAQUE, blank};

type Rgba = [u8; 4];
const EMPTY: Rgba = [0; 4];
/// Rows that are worth a task.
const ROWS: usize = 16;

/// The mean of the texels that are not empty, or empty if all are.
#[inline]
fn mean<const N: usize>(texels: [Rgba; N]) -> Rgba {
    let words = texels.map(u32::from_le_bytes);
    // Two channels share each sum, and the lowest bits of the alphas add up to the count.
    let red_blue: u32 = words.iter().map(|word| word & 0x00ff_00ff).sum();
    let green_count: u32 = words.iter().map(|word| word >> 8 & 0x0001_00ff).sum();
    let share = 1.0 / (green_count >> 16).max(1) as f32;
    let channel = |sum: u32| round_small((sum & 0xffff) as f32 * share);
    let mean = OPAQUE | channel(red_blue) | channel(green_count) << 8 | channel(red_blue >> 16) << 16;
    if green_count == 0 { EMPTY } else { mean.to_le_bytes() }
}

fn halved(texels: &[Rgba], side: usize) -> Vec<Rgba> {
    let half = side.div_ceil(2);
    let mut coarse = blank(half * half);
    coarse.par_chunks_mut(half).zip(texels.par_chunks(2 * side)).with_min_len(ROWS).for_each(
        |(row, pair)| {
            let (upper, lower) = (&pair[..side], &pair[pair.len() - side..]);
            row[half - 1] = mean([upper[side - 1], lower[side - 1]]);
            for ((texel, &[a, b]), &[c, d]) in
                row.iter_mut().zip(upper.as_chunks().0).zip(lower.as_chunks().0)
            {
                *texel = mean([a, b, c, d]);
            }
        },
    );
    coarse
}

/// `texels` with each empty texel that touches a full one filled.
fn dilated(texels: &[Rgba], side: usize) -> Vec<Rgba> {
    let mut grown: Vec<Rgba> = texels.par_iter().with_min_len(1 << 16).copied().collect();
    grown.par_chunks_mut(side).enumerate().with_min_len(ROWS).for_each(|(y, row)| {
        let [above, level, below] =
            [y.saturating_sub(1), y, (y + 1).min(side - 1)].map(|y| &texels[y * side..][..side]);
        for (x, texel) in row.iter_mut().enumerate().filter(|(_, texel)| **texel == EMPTY) {
            let (left, right) = (x.saturating_sub(1), (x + 1).min(side - 1));
            *texel = mean([
                above[left],
                above[x],
                above[right],
                level[left],
                level[right],
                below[left],
                below[x],
                below[right],
            ]);
        }
    });
    grown
}

/// Gives every empty texel a value, unless all are.
pub fn fill(texels: &mut [Rgba], side: usize) {
    if side > 1 {
        let coarse = halved(texels, side);
        fill_from(texels, side, &filled(&coarse, side.div_ceil(2)));
    }
}

fn filled(texels: &[Rgba], side: usize) -> Vec<Rgba> {
    let mut grown = dilated(texels, side);
    if side > 1 {
        fill_from(&mut grown, side, &filled(&halved(texels, side), side.div_ceil(2)));
    }
    grown
}

fn fill_from(texels: &mut [Rgba], side: usize, coarse: &[Rgba]) {
    let half = side.div_ceil(2);
    texels.par_chunks_mut(side).enumerate().with_min_len(ROWS).for_each(|(y, row)| {
        let (parents, (pairs, last)) = (&coarse[y / 2 * half..][..half], row.as_chunks_mut::<2>());
        let or = |texel: Rgba, parent: Rgba| if texel == EMPTY { parent } else { texel };
        pairs.iter_mut().zip(parents).for_each(|(pair, &parent)| *pair = pair.map(|texel| or(texel, parent)));
        last.iter_mut().for_each(|texel| *texel = or(*texel, parents[half - 1]));
    });
}
