use glam::Vec3;
use rayon::prelude::*;

use crate::TriangleMesh;
use crate::topology::{NONE, fans, twins};

/// A unit normal for each corner: smooth, but split along edges that bend by more than `crease` radians, and
/// along those for whose two half-edges `is_hard` holds.
///
/// Triangles count by area and by their angle at the corner, so that a large flat face keeps its own
/// normal beside a narrow bevel.
pub fn corner_normals(
    mesh: &TriangleMesh,
    crease: f32,
    is_hard: impl Fn(u32, u32) -> bool + Sync,
) -> Vec<Vec3> {
    let weighted: Vec<Vec3> = (0..mesh.triangles.len()).map(|triangle| mesh.area_normal(triangle)).collect();
    let unit: Vec<Vec3> = weighted.iter().map(|normal| normal.normalize_or(Vec3::Y)).collect();
    let least = crease.cos() - 1e-6;
    let twins = twins(&mesh.triangles, mesh.positions.len());
    let is_smooth = |(edge, &twin): (usize, &u32)| {
        twin != NONE
            && edge < twin as usize
            && unit[edge / 3].dot(unit[twin as usize / 3]) >= least
            && !is_hard(edge as u32, twin)
    };
    let smooth: Vec<bool> = twins.par_iter().enumerate().with_min_len(1024).map(is_smooth).collect();
    let (count, fan_of) = fans(&twins, |edge, _| smooth[edge as usize]);

    let mut sums = vec![Vec3::ZERO; count];
    for (corner, &fan) in fan_of.iter().enumerate() {
        let p = mesh.corners(corner / 3);
        let (a, b) = (p[(corner + 1) % 3] - p[corner % 3], p[(corner + 2) % 3] - p[corner % 3]);
        sums[fan as usize] += weighted[corner / 3] * weighted[corner / 3].length().atan2(a.dot(b));
    }
    sums.iter_mut().for_each(|sum| *sum = sum.normalize_or_zero());
    // Around a spike every edge can be smooth while the average faces away from some triangle.
    let usable = |(corner, fan): (usize, u32)| {
        let (average, own) = (sums[fan as usize], unit[corner / 3]);
        if average.dot(own) > least.min(0.25) - 0.05 && average != Vec3::ZERO { average } else { own }
    };
    fan_of.into_iter().enumerate().map(usable).collect()
}

/// A unit normal for each vertex, with no creases: the mean of its triangles' by area, or up if they have none.
pub fn vertex_normals(positions: &[Vec3], triangles: &[[u32; 3]]) -> Vec<Vec3> {
    let mut sums = vec![Vec3::ZERO; positions.len()];
    for triangle in triangles {
        let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
        triangle.iter().for_each(|&vertex| sums[vertex as usize] += (b - a).cross(c - a));
    }
    sums.into_iter().map(|sum| sum.normalize_or(Vec3::Y)).collect()
}
