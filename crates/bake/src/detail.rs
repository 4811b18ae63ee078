//! Foretells where a bake needs its texels.
//!
//! Three samples in a row tell how far bilinear filtering would miss the middle one. A plain colour or an even
//! gradient misses by nothing, and can do with few texels.

use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};
use meshkiln_compute::Device;
use meshkiln_geometry::{TriangleMesh, vertex_normals};
use meshkiln_kernels::{Texel, unpack_bytes};
use meshkiln_trace::PackedModel;
use rayon::prelude::*;

use crate::{Error, Options, Source, Target, cage};

const ROWS: usize = 24_000;
/// Samples are as far apart as the texels of a full map of this side.
const SIDE: f32 = 1400.0;
/// Out of 255: a miss that rounding explains, and one that is as plain to see as any larger.
const UNSEEN: f32 = 1.0;
const GLARING: f32 = 24.0;

/// For each triangle of `mesh`, which wraps `source`, the mean miss out of 255, if any row fell on it. It needs no
/// UVs, and runs on the CPU, so that a layout that follows it does not depend on the device.
pub fn detail(source: &Arc<PackedModel>, mesh: &TriangleMesh) -> Result<Vec<Option<f32>>, Error> {
    let normals = vertex_normals(&mesh.positions, &mesh.triangles);
    let target = Target { mesh, normals: &normals, tangents: &[], uvs: &[], only: None };
    let facets =
        cage::facets(source.tracer(), &target, &Options { wraps_source: true, ..Options::default() }, None)?;
    let source = Source::new(source.clone(), Device::cpu())?;
    let transfer = source.transfer(&facets, 0);
    let area = |triangle: usize| mesh.area_normal(triangle).length() / 2.0;
    let step = (0..facets.len()).map(area).sum::<f32>().sqrt() / SIDE;

    let miss = |(row, &(triangle, weights)): (usize, &(usize, Vec3))| {
        let (corners, from, to) = (mesh.corners(triangle), row % 3, (row + 1) % 3);
        let along =
            (Vec3::AXES[to] - Vec3::AXES[from]) * (step / corners[from].distance(corners[to])).min(0.3);
        let [before, middle, after] = [-1.0, 0.0, 1.0].map(|side: f32| {
            let weights = (weights + along * side).max(Vec3::ZERO);
            let share = step * step / area(triangle);
            transfer.texel_at(triangle as u32, weights / weights.element_sum(), share)
        });
        let maps = |texel: Texel| bytemuck::cast::<_, [u32; 4]>(texel).map(unpack_bytes);
        let [before, middle, after] = [before, middle, after].map(maps);
        let misses = (0..4).map(|map| (before[map].midpoint(after[map]) - middle[map]).abs());
        (misses.fold(Vec4::ZERO, Vec4::max).truncate().max_element() - UNSEEN).clamp(0.0, GLARING)
    };
    let rows = mesh.spread(0..facets.len(), ROWS);
    let misses: Vec<f32> = rows.par_iter().enumerate().with_min_len(64).map(miss).collect();
    let mut sums = vec![Vec2::ZERO; facets.len()];
    rows.iter().zip(misses).for_each(|((triangle, _), miss)| sums[*triangle] += Vec2::new(miss, 1.0));
    Ok(sums.into_iter().map(|sum| (sum.y > 0.0).then(|| sum.x / sum.y)).collect())
}
