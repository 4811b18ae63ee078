//! Whether the UVs that a low model comes with can hold baked maps.

use glam::Vec3;
use meshkiln_geometry::topology::{number_distinct, position_key};
use meshkiln_geometry::{TriangleMesh, pieces};
use meshkiln_scene::Primitive;

/// An island that is longer than this, in sides of the texture, lies on itself.
const LONGEST_ISLAND: f32 = 1.05;
/// The share of a surface that may have no area in the texture, as slivers and hidden faces often do.
const MOST_PLACELESS: f64 = 0.1;

/// False if they are absent, tile the texture, or only pick colours from a palette. Islands may be stacked, since
/// artists do that on purpose.
pub(super) fn can_hold_maps(primitive: &Primitive) -> bool {
    let Some(uvs) = primitive.uv_sets.first().filter(|uvs| !uvs.is_empty()) else { return false };
    let places: Vec<Vec3> = uvs.iter().map(|uv| uv.extend(0.0)).collect();
    let keys = primitive.positions.iter().zip(&places).map(|(&a, &b)| [a, b].map(position_key));
    let (numbers, firsts) = number_distinct(keys);
    let weld = |corners: &[u32; 3]| corners.map(|vertex| firsts[numbers[vertex as usize] as usize]);
    let triangles: Vec<_> = primitive.indices.as_chunks().0.iter().map(weld).collect();
    let surface = TriangleMesh { positions: primitive.positions.clone(), triangles: triangles.clone() };
    let layout = TriangleMesh { positions: places, triangles };

    let all = 0..layout.triangles.len();
    let area = |triangle: usize| f64::from(surface.area_normal(triangle).length());
    let placeless: f64 =
        all.clone().filter(|&triangle| layout.area_normal(triangle).z == 0.0).map(area).sum();
    placeless <= MOST_PLACELESS * all.map(area).sum::<f64>()
        && pieces(&layout).iter().all(|island| island.bounds.size() <= LONGEST_ISLAND)
}
