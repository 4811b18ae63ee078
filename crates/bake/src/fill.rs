//! Fills the texels between charts, after the pull-push of Gortler et al., "The Lumigraph" (1996).
//!
//! At every size of the texture, an empty texel beside a chart takes that chart's colour, so neither bilinear
//! filtering nor a mip map shows a seam. Further out the fill is blocky, which costs a PNG almost nothing.

use glam::Vec4;
use meshkiln_kernels::round_small;
use rayon::prelude::*;

use crate::texels::OPAQUE;

/// Rows that are worth a task.
const ROWS: usize = 16;

/// A texel whose last channel is zero where it is empty, and full elsewhere.
pub trait Fillable: Copy + PartialEq + Send + Sync {
    const EMPTY: Self;

    /// The mean of the texels that are not empty, or empty if all are.
    fn mean<const N: usize>(texels: [Self; N]) -> Self;
}

impl Fillable for [u8; 4] {
    const EMPTY: Self = [0; 4];

    #[inline]
    fn mean<const N: usize>(texels: [Self; N]) -> Self {
        let words = texels.map(u32::from_le_bytes);
        // Two channels share each sum, and the lowest bits of the alphas add up to the count.
        let red_blue: u32 = words.iter().map(|word| word & 0x00ff_00ff).sum();
        let green_count: u32 = words.iter().map(|word| word >> 8 & 0x0001_00ff).sum();
        let share = 1.0 / (green_count >> 16).max(1) as f32;
        let channel = |sum: u32| round_small((sum & 0xffff) as f32 * share);
        let mean = OPAQUE | channel(red_blue) | channel(green_count) << 8 | channel(red_blue >> 16) << 16;
        if green_count == 0 { Self::EMPTY } else { mean.to_le_bytes() }
    }
}

impl Fillable for Vec4 {
    const EMPTY: Self = Self::ZERO;

    #[inline]
    fn mean<const N: usize>(texels: [Self; N]) -> Self {
        let sum: Self = texels.iter().sum();
        sum / sum.w.max(1.0)
    }
}

/// Empty texels, cleared by all threads: one alone would take longer than a GPU takes to bake them.
pub fn blank<T: Fillable>(count: usize) -> Vec<T> {
    rayon::iter::repeat_n(T::EMPTY, count).with_min_len(1 << 16).collect()
}

pub fn halved<T: Fillable>(texels: &[T], side: usize) -> Vec<T> {
    let half = side.div_ceil(2);
    let mut coarse = blank(half * half);
    coarse.par_chunks_mut(half).zip(texels.par_chunks(2 * side)).with_min_len(ROWS).for_each(
        |(row, pair)| {
            let (upper, lower) = (&pair[..side], &pair[pair.len() - side..]);
            row[half - 1] = T::mean([upper[side - 1], lower[side - 1]]);
            for ((texel, &[a, b]), &[c, d]) in
                row.iter_mut().zip(upper.as_chunks().0).zip(lower.as_chunks().0)
            {
                *texel = T::mean([a, b, c, d]);
            }
        },
    );
    coarse
}

/// `texels` with each empty texel that touches a full one filled.
fn dilated<T: Fillable>(texels: &[T], side: usize) -> Vec<T> {
    let mut grown: Vec<T> = texels.par_iter().with_min_len(1 << 16).copied().collect();
    grown.par_chunks_mut(side).enumerate().with_min_len(ROWS).for_each(|(y, row)| {
        let [above, level, below] =
            [y.saturating_sub(1), y, (y + 1).min(side - 1)].map(|y| &texels[y * side..][..side]);
        for (x, texel) in row.iter_mut().enumerate().filter(|(_, texel)| **texel == T::EMPTY) {
            let (left, right) = (x.saturating_sub(1), (x + 1).min(side - 1));
            *texel = T::mean([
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
pub fn fill<T: Fillable>(texels: &mut [T], side: usize) {
    if side > 1 {
        let coarse = halved(texels, side);
        fill_from(texels, side, &filled(&coarse, side.div_ceil(2)));
    }
}

fn filled<T: Fillable>(texels: &[T], side: usize) -> Vec<T> {
    let mut grown = dilated(texels, side);
    if side > 1 {
        fill_from(&mut grown, side, &filled(&halved(texels, side), side.div_ceil(2)));
    }
    grown
}

fn fill_from<T: Fillable>(texels: &mut [T], side: usize, coarse: &[T]) {
    let half = side.div_ceil(2);
    texels.par_chunks_mut(side).enumerate().with_min_len(ROWS).for_each(|(y, row)| {
        let (parents, (pairs, last)) = (&coarse[y / 2 * half..][..half], row.as_chunks_mut::<2>());
        let or = |texel: T, parent: T| if texel == T::EMPTY { parent } else { texel };
        pairs.iter_mut().zip(parents).for_each(|(pair, &parent)| *pair = pair.map(|texel| or(texel, parent)));
        last.iter_mut().for_each(|texel| *texel = or(*texel, parents[half - 1]));
    });
}
