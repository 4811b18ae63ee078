//! Runs the two passes over the texture, in bands of rows, and sorts their output into one plane a map.

use std::sync::atomic::{AtomicU32, Ordering};

use meshkiln_compute::{Resident, with_simd};
use meshkiln_geometry::Progress;
use meshkiln_kernels::{Atlas, FirstPass, MISSED, RefineTexel, SampleTexel, Texel, Transfer};
use rayon::prelude::*;

use crate::fill::blank;
use crate::{Error, Source};

/// Texels in a band: on the CPU what stays in a cache, on a GPU what hides the cost of a dispatch.
const CPU_BAND: u32 = 1 << 17;
const GPU_BAND: u32 = 1 << 19;
/// Each band samples two rows of its neighbours', so a thinner one would waste too much.
const LEAST_ROWS: u32 = 32;

/// Texels that are sorted into planes at a time, from the first-level cache.
const BLOCK: usize = 1024;

pub const OPAQUE: u32 = 0xff00_0000;

/// One map: opaque where baked, and zero elsewhere.
pub struct Plane {
    pub rgba: Vec<[u8; 4]>,
    /// The least and the greatest value of each channel.
    pub range: [[u8; 4]; 2],
}

pub struct Texels {
    pub side: u32,
    /// Colour, normal, occlusion-roughness-metal and emission. The last is empty if nothing emits.
    pub planes: [Plane; 4],
    pub covered: usize,
    pub missed: usize,
}

#[derive(Clone, Copy)]
struct Tally {
    ranges: [[[u8; 4]; 2]; 4],
    covered: usize,
    missed: usize,
}

impl Tally {
    const NONE: Self = Self { ranges: [[[255; 4], [0; 4]]; 4], covered: 0, missed: 0 };

    fn plus(self, other: Self) -> Self {
        let range = |map: usize| {
            let ([low, high], [other_low, other_high]) = (self.ranges[map], other.ranges[map]);
            [
                std::array::from_fn(|i| low[i].min(other_low[i])),
                std::array::from_fn(|i| high[i].max(other_high[i])),
            ]
        };
        Self {
            ranges: std::array::from_fn(range),
            covered: self.covered + other.covered,
            missed: self.missed + other.missed,
        }
    }
}

pub fn bake(
    source: &Source,
    transfer: &Transfer,
    atlas: &Atlas,
    has_fourth_plane: bool,
    refines: bool,
    progress: &Progress,
) -> Result<Texels, Error> {
    let (device, side) = (&source.device, atlas.size.x);
    let total = side * side;
    let band = (if device.is_gpu() { GPU_BAND } else { CPU_BAND } / side).max(LEAST_ROWS) * side;
    let kept = [device.keep(&transfer.target)?, device.keep(atlas)?];
    let mut planes =
        [true, true, true, has_fourth_plane].map(|is_used| blank(if is_used { total as usize } else { 0 }));

    let bands: Vec<_> = (0..total)
        .step_by(band as usize)
        .zip(pieces(planes.each_mut().map(Vec::as_mut_slice), band as usize))
        .collect();
    let done = AtomicU32::new(0);
    let bake_band = |(start, rows): (u32, [&mut [[u8; 4]]; 4])| -> Result<Tally, Error> {
        let (end, first_id) = ((start + band).min(total), start.saturating_sub(side));
        progress.report("bake", done.fetch_add(end - start, Ordering::Relaxed) as f32 / total as f32)?;
        let ids = first_id..(end + side).min(total);
        let sampled =
            device.run(&SampleTexel { transfer, atlas }, ids, &[&source.resident, &kept[0], &kept[1]])?;
        if !refines {
            return Ok(sampled.read(|texels| {
                sort_into_planes(&texels[(start - first_id) as usize..][..(end - start) as usize], rows)
            })?);
        }
        let mut first_pass = Resident::default();
        let texels = sampled.as_input(FirstPass::TEXELS, &mut first_pass);
        let refine = RefineTexel { transfer, atlas, first: &FirstPass { texels, first_id } };
        let refined =
            device.run(&refine, start..end, &[&source.resident, &kept[0], &kept[1], &first_pass])?;
        Ok(refined.read(|texels| sort_into_planes(texels, rows))?)
    };
    // Eight bands at a time keep a GPU busy; more would only take its memory.
    let least = if device.is_gpu() { bands.len().div_ceil(8) } else { 1 };
    let bands = bands.into_par_iter().with_min_len(least).with_max_len(least);
    let tally = bands.map(bake_band).try_reduce(|| Tally::NONE, |a, b| Ok(a.plus(b)))?;
    let planes =
        std::array::from_fn(|map| Plane { rgba: std::mem::take(&mut planes[map]), range: tally.ranges[map] });
    Ok(Texels { side, planes, covered: tally.covered, missed: tally.missed })
}

/// Cuts each plane into pieces of `length`, and returns the pieces that lie side by side.
fn pieces(planes: [&mut [[u8; 4]]; 4], length: usize) -> Vec<[&mut [[u8; 4]]; 4]> {
    let mut chunks = planes.map(|plane| plane.chunks_mut(length));
    (0..chunks[0].len()).map(|_| chunks.each_mut().map(|chunks| chunks.next().unwrap_or_default())).collect()
}

fn sort_into_planes(texels: &[Texel], planes: [&mut [[u8; 4]]; 4]) -> Tally {
    let blocks = texels.par_chunks(BLOCK).zip(pieces(planes, BLOCK)).with_min_len(16);
    let sort = |(texels, planes)| {
        with_simd(
            #[inline(always)]
            || sort_block(texels, planes),
        )
    };
    blocks.map(sort).reduce(|| Tally::NONE, Tally::plus)
}

#[inline(always)]
fn sort_block(texels: &[Texel], planes: [&mut [[u8; 4]]; 4]) -> Tally {
    let mut tally = Tally {
        covered: texels.iter().filter(|texel| texel.colour & OPAQUE != 0).count(),
        missed: texels.iter().filter(|texel| texel.colour >> 24 & MISSED != 0).count(),
        ..Tally::NONE
    };
    for (map, rgba) in planes.into_iter().enumerate() {
        for (pixel, texel) in rgba.iter_mut().zip(bytemuck::cast_slice::<_, [u32; 4]>(texels)) {
            *pixel = if texel[0] & OPAQUE == 0 { 0 } else { texel[map] | OPAQUE }.to_le_bytes();
        }
        let words = rgba.iter().map(|&pixel| u32::from_le_bytes(pixel));
        for channel in 0..3 {
            let byte = |word: u32| word >> (8 * channel) & 255;
            let low = words.clone().map(|word| if word == 0 { 255 } else { byte(word) }).fold(255, u32::min);
            tally.ranges[map][0][channel] = low as u8;
            tally.ranges[map][1][channel] = words.clone().map(byte).fold(0, u32::max) as u8;
        }
    }
    tally
}
