//! The light from infinitely far away, and the lists that its directions are drawn from.

use std::f32::consts::PI;

use glam::{UVec2, Vec3, Vec3A, Vec4};
use meshkiln_kernels::{Choice, luminance};
use meshkiln_scene::Radiance;
use rayon::prelude::*;

/// A larger map is shrunk to fit this, which is one binding on any GPU.
const MOST_TEXELS: UVec2 = UVec2::new(4096, 2048);
const MOST_CELLS: UVec2 = UVec2::new(512, 256);
/// Scattered rays find an even sky perfectly, so only what exceeds this share of the mean is drawn (Karlík et al.
/// 2019).
const EVEN_SHARE: f32 = 0.5;

/// A sky, ready for any number of stages.
#[derive(Clone, Debug)]
pub struct Sky {
    pub(crate) texels: Vec<Vec4>,
    pub(crate) size: UVec2,
    pub(crate) cells: UVec2,
    /// Empty if the sky is even.
    pub(crate) choices: Vec<Choice>,
    /// The luminance over all directions.
    pub(crate) mean: f32,
}

/// Appends a list that draws each item by its weight, and returns their sum.
pub(crate) fn add_choices(
    choices: &mut Vec<Choice>,
    weighted: impl Iterator<Item = (u32, f64)> + Clone,
) -> f64 {
    let (total, mut sum) = (weighted.clone().map(|(_, weight)| weight).sum::<f64>(), 0.0);
    choices.extend(weighted.map(|(item, weight)| {
        sum += weight;
        Choice { cumulative: if total > 0.0 { (sum / total) as f32 } else { 1.0 }, item }
    }));
    total
}

/// The means of `texel` over the cells of a coarser grid, each grown by `margin` texels.
fn shrunk(from: UVec2, to: UVec2, margin: u32, texel: impl Fn(usize) -> Vec3A + Sync) -> Vec<Vec3A> {
    let cell = |index: u32| {
        let corner = UVec2::new(index % to.x, index / to.x);
        let (low, high) = (corner * from / to, ((corner + 1) * from / to).max(corner * from / to + 1));
        let (rows, columns) =
            (low.y.saturating_sub(margin)..(high.y + margin).min(from.y), low.x..high.x + 2 * margin);
        let places = rows
            .clone()
            .flat_map(|y| columns.clone().map(move |x| y * from.x + (x + from.x - margin) % from.x));
        places.map(|place| texel(place as usize)).sum::<Vec3A>() / (rows.len() * columns.len()) as f32
    };
    (0..to.element_product()).into_par_iter().with_min_len(1024).map(cell).collect()
}

impl Sky {
    /// The same radiance from every direction.
    pub fn even(radiance: Vec3) -> Self {
        let (texels, mean) = (vec![radiance.extend(0.0)], luminance(radiance.into()));
        Self { texels, size: UVec2::ONE, cells: UVec2::ONE, choices: Vec::new(), mean }
    }

    /// An equirectangular map whose middle lies along x, as Blender and three.js place it.
    pub fn of_map(map: &Radiance) -> Self {
        let given = UVec2::new(map.width, map.height);
        if map.rgb.is_empty() || map.rgb.len() as u64 != given.as_u64vec2().element_product() {
            return Self::even(Vec3::ZERO);
        }
        let size = given.min(MOST_TEXELS).max(UVec2::new(2, 1));
        let texels = shrunk(given, size, 0, |place| Vec3A::from(map.rgb[place]).min(Vec3A::splat(1e12)));
        let cells = size.min(MOST_CELLS);
        // Filtering spreads a texel into the next cell, so each cell looks one texel past its border.
        let brightness: Vec<f32> =
            shrunk(size, cells, 1, |place| texels[place]).into_iter().map(luminance).collect();
        let rows = (0..).zip(brightness.chunks(cells.x as usize));
        let sine = |row: u32| f64::from(((row as f32 + 0.5) / cells.y as f32 * PI).sin());
        let sum: f64 =
            rows.clone().map(|(row, cells)| f64::from(cells.iter().sum::<f32>()) * sine(row)).sum();
        let mean = (sum / (f64::from(cells.x) * (0..cells.y).map(sine).sum::<f64>())) as f32;

        let (mut choices, mut in_rows) = (Vec::new(), Vec::new());
        let excess = |cell: &f32| (0, f64::from((cell - EVEN_SHARE * mean).max(0.0)));
        let totals: Vec<_> = rows
            .map(|(row, cells)| (0, sine(row) * add_choices(&mut in_rows, cells.iter().map(excess))))
            .collect();
        if add_choices(&mut choices, totals.into_iter()) == 0.0 {
            return Self::even(Vec3::ZERO);
        }
        choices.append(&mut in_rows);
        Self {
            texels: texels.into_iter().map(|texel| texel.extend(0.0)).collect(),
            size,
            cells,
            choices,
            mean,
        }
    }
}
