//! Lays textures out in one pool, each at its own size and with its mip maps.

use std::sync::LazyLock;

use glam::{UVec2, UVec4, Vec4};
use meshkiln_geometry::srgb::precise::{linear_to_srgb, srgb_to_linear};
use meshkiln_kernels::{Level, SRGB, SRGB_STEPS, Textures, WEIGH_BY_ALPHA, round_small};
use meshkiln_scene::Pixels;
use rayon::prelude::*;

use crate::Error;

static FROM_SRGB: LazyLock<Vec<f32>> =
    LazyLock::new(|| (0..256).map(|byte| srgb_to_linear(f64::from(byte) / 255.0) as f32).collect());

static TO_SRGB: LazyLock<Vec<u32>> = LazyLock::new(|| {
    let value = |step: u32| (f64::from(step) / f64::from(SRGB_STEPS - 1)).powi(2);
    (0..SRGB_STEPS).map(|step| (linear_to_srgb(value(step)) * 255.0).round() as u32).collect()
});

/// The kernels' texture functions with no textures: enough to convert and blend texels.
pub fn colour_tables() -> Textures<'static> {
    Textures { levels: &[], texels: &[], from_srgb: &FROM_SRGB, to_srgb: &TO_SRGB }
}

#[derive(Default)]
pub struct Pool {
    levels: Vec<Level>,
    texels: Vec<u32>,
    /// The image and flags of each texture.
    pub keys: Vec<(usize, u32)>,
}

/// The sizes of an image's levels, down to one texel.
pub fn level_sizes(image: &Pixels) -> impl Iterator<Item = UVec2> + use<> {
    let halved = |size: &UVec2| (*size != UVec2::ONE).then(|| (*size / 2).max(UVec2::ONE));
    std::iter::successors(Some(UVec2::new(image.width, image.height)), halved)
}

impl Pool {
    /// Packs images, each with the flags that say how its texels are averaged.
    pub fn new(images: &[(&Pixels, u32)]) -> Result<Self, Error> {
        let (mut levels, mut total) = (Vec::new(), 0u64);
        for size in images.iter().flat_map(|(image, _)| level_sizes(image)) {
            levels.push(Level { size, first: total as u32, padding: 0 });
            total += size.as_u64vec2().element_product();
        }
        let mut texels = vec![0; u32::try_from(total).map_err(|_| Error::TooManyTexels(total))? as usize];

        let mut rest = &mut texels[..];
        let mut take =
            |size: UVec2| (size, rest.split_off_mut(..size.element_product() as usize).unwrap_or_default());
        let chains: Vec<Vec<_>> =
            images.iter().map(|(image, _)| level_sizes(image).map(&mut take).collect()).collect();
        chains.into_par_iter().zip(images).for_each(|(mut chain, &(image, flags))| {
            bytemuck::cast_slice_mut(chain[0].1).copy_from_slice(&image.rgba);
            for level in 1..chain.len() {
                let [(from_size, from), (size, to)] = &mut chain[level - 1..=level] else { unreachable!() };
                shrink(from, *from_size, to, *size, flags);
            }
        });
        Ok(Self { levels, texels, keys: Vec::new() })
    }

    pub fn textures(&self) -> Textures<'_> {
        Textures { levels: &self.levels, texels: &self.texels, ..colour_tables() }
    }
}

/// The next smaller mip map of `image`. `flags` say how its texels are averaged.
pub fn halved(image: &Pixels, flags: u32) -> Pixels {
    let from_size = UVec2::new(image.width, image.height);
    let size = level_sizes(image).nth(1).unwrap_or(from_size);
    let (from, mut to) =
        (bytemuck::pod_collect_to_vec(&image.rgba), vec![0; size.element_product() as usize]);
    shrink(&from, from_size, &mut to, size, flags);
    Pixels { width: size.x, height: size.y, rgba: to.into_iter().map(u32::to_le_bytes).collect() }
}

/// Fills a level with bilinear samples of the one above: for even sizes, the means of its 2x2 blocks.
fn shrink(from: &[u32], from_size: UVec2, to: &mut [u32], size: UVec2, flags: u32) {
    let taps = |count: u32, from_count: u32| -> Vec<(usize, usize, f32)> {
        let tap = |index: u32| {
            let place = (index as f32 + 0.5) * (from_count as f32 / count as f32) - 0.5;
            (place as usize, (place as usize + 1).min(from_count as usize - 1), place.fract())
        };
        (0..count).map(tap).collect()
    };
    let (columns, rows, tables) = (taps(size.x, from_size.x), taps(size.y, from_size.y), colour_tables());
    let plain_mean = flags & (SRGB | WEIGH_BY_ALPHA) == 0 && from_size == size * 2;
    to.par_chunks_mut(size.x as usize).zip(rows).with_min_len(32).for_each(|(row, (upper, lower, down))| {
        let [upper, lower] =
            [upper, lower].map(|y| &from[y * from_size.x as usize..][..from_size.x as usize]);
        if plain_mean {
            let blocks = upper.as_chunks::<2>().0.iter().zip(lower.as_chunks::<2>().0);
            return row
                .iter_mut()
                .zip(blocks)
                .for_each(|(texel, (&[a, b], &[c, d]))| *texel = mean_bytes([a, b, c, d]));
        }
        for (texel, &(left, right, across)) in row.iter_mut().zip(&columns) {
            let words = UVec4::new(upper[left], upper[right], lower[left], lower[right]);
            let weights = Vec4::new(1.0 - across, across, 1.0 - across, across)
                * Vec4::new(1.0 - down, 1.0 - down, down, down);
            let mean = tables.blend(words, weights, flags);
            let colour =
                if flags & SRGB == 0 { meshkiln_kernels::pack_linear(mean) } else { tables.pack_srgb(mean) };
            *texel = colour | (round_small(mean.w * 255.0).min(255) << 24);
        }
    });
}

/// The rounded mean of each byte, two bytes to an addition.
#[inline]
fn mean_bytes(words: [u32; 4]) -> u32 {
    const EVEN: u32 = 0x00ff_00ff;
    let mean = |shift: u32| {
        ((words.iter().map(|word| (word >> shift) & EVEN).sum::<u32>() + 0x0002_0002) >> 2) & EVEN
    };
    mean(0) | (mean(8) << 8)
}
