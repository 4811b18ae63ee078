//! What a mesh encloses.
//!
//! Each hole is covered by a cone from its rim to the rim's centre, and what a flood from outside then fails to reach
//! is inside. That needs neither a closed mesh nor consistent winding.

use std::ops::Range;

use glam::{UVec3, Vec3};
use meshkiln_geometry::topology::weld;
use meshkiln_geometry::{DisjointSets, TriangleMesh};
use meshkiln_voxel::{Header, Tree, Voxel};
use rayon::prelude::*;

use crate::runs::Slice;
use crate::{RunGrid, voxelize};

/// The mesh, with a cone over each connected set of the edges that have an odd number of triangles.
fn covered(mesh: &TriangleMesh) -> TriangleMesh {
    let mut mesh = weld(mesh);
    let sides = mesh.triangles.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let mut edges = Vec::from_iter(sides.map(|[a, b]| [a.min(b), a.max(b)]).filter(|[a, b]| a != b));
    edges.par_sort_unstable();
    let mut rims =
        Vec::from_iter(edges.chunk_by(|a, b| a == b).filter(|same| same.len() % 2 == 1).map(|same| same[0]));
    let mut sets = DisjointSets::new(mesh.positions.len());
    rims.iter().for_each(|&[a, b]| sets.join(a, b));
    let (_, labels) = sets.into_labels();
    rims.sort_by_key(|edge| labels[edge[0] as usize]);
    for rim in rims.chunk_by(|a, b| labels[a[0] as usize] == labels[b[0] as usize]) {
        let ends = rim.as_flattened().iter().map(|&vertex| mesh.positions[vertex as usize].as_dvec3());
        let centre: Vec3 = (ends.sum::<glam::DVec3>() / (2 * rim.len()) as f64).as_vec3();
        mesh.triangles.extend(rim.iter().map(|&[a, b]| [a, b, mesh.positions.len() as u32]));
        mesh.positions.push(centre);
    }
    mesh
}

/// The runs of a row that `filled` has and `surface`, a part of it, lacks.
fn cavities<'a>(filled: &'a [u16], surface: &'a [u16]) -> impl Iterator<Item = Range<u16>> + 'a {
    let gaps = surface.get(1..).unwrap_or_default().chunks_exact(2).map(|gap| gap[0]..gap[1]);
    gaps.filter(|gap| filled.partition_point(|&change| change <= gap.start) % 2 == 1)
}

/// The voxels that the mesh encloses, and those that share a face with them. That takes in the covers of holes, but
/// not those that enclose nothing, as over a flat sheet.
pub(crate) fn interior(header: Header, mesh: &TriangleMesh, voxel: Voxel) -> Tree {
    let (size, mesh) = (header.grid.size, covered(mesh));
    let surface = voxelize(size, &mesh.positions, &mesh.triangles);
    let mut filled = surface.clone();
    filled.fill_cavities();
    let slice = |z: u32| {
        let mut runs = Vec::new();
        Slice::new(size.y, |y, changes| {
            let row = |y: u32, z: u32| cavities(filled.row(y, z), surface.row(y, z));
            runs.extend(row(y, z).map(|run| run.start - 1..run.end + 1));
            let beside = [(y.wrapping_sub(1), z), (y + 1, z), (y, z.wrapping_sub(1)), (y, z + 1)];
            runs.extend(beside.into_iter().flat_map(|(y, z)| row(y, z)));
            runs.sort_unstable_by_key(|run| run.start);
            let first = changes.len();
            for run in runs.drain(..) {
                match changes[first..].last_mut() {
                    Some(end) if *end >= run.start => *end = run.end.max(*end),
                    _ => changes.extend([run.start, run.end]),
                }
            }
        })
    };
    let grown = RunGrid { size, slices: (0..size.z).into_par_iter().map(slice).collect() };
    Tree::from_runs(header, voxel, 0, |UVec3 { x, y, z }| {
        let row = grown.row(y, z);
        let passed = row.partition_point(|&change| u32::from(change) <= x);
        (passed % 2 == 1, row.get(passed).map_or(u32::MAX, |&next| u32::from(next) - x))
    })
}
