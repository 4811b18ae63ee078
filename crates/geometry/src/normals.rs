use glam::Vec3;

use crate::TriangleMesh;
use crate::topology::{fans, twins};

/// A unit normal for each corner: smooth, but split along edges that bend by more than `crease` radians.
///
/// Triangles count by area and by their angle at the corner, so that a large flat face keeps its own
/// normal beside a narrow bevel.
pub fn corner_normals(mesh: &TriangleMesh, crease: f32) -> Vec<Vec3> {
    let weighted: Vec<Vec3> = (0..mesh.triangles.len()).map(|triangle| mesh.area_normal(triangle)).collect();
    let unit: Vec<Vec3> = weighted.iter().map(|normal| normal.normalize_or(Vec3::Y)).collect();
    let least = crease.cos() - 1e-6;
    let smooth = |edge: u32, twin: u32| unit[edge as usize / 3].dot(unit[twin as usize / 3]) >= least;
    let (count, mut fan_of) = fans(&twins(&mesh.triangles, mesh.positions.len()), smooth);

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
    fan_of.drain(..).enumerate().map(usable).collect()
}
