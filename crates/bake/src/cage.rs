//! Decides where each triangle's rays start and end.
//!
//! Rays must start outside the source, however far the target strays from it, but not inside the next part.
//! So their reach follows the measured gap between the two, and stops halfway to the target's next surface.

use glam::{Vec3, Vec4};
use meshkiln_geometry::TriangleMesh;
use meshkiln_kernels::{CULL, Facet, MISS, Ray};
use meshkiln_trace::Tracer;
use rayon::prelude::*;

use crate::{Error, Options, Target};

/// The least reach, as a share of the model's size. Small things stand on surfaces that run on under them,
/// where no gap can be measured.
const LEAST_REACH: f32 = 0.005;
/// The same for a target that was wrapped around those things too.
const LEAST_WRAPPED_REACH: f32 = 0.001;
/// How much further rays run inwards, where they can only find what a viewer would see too.
const DEPTH_OVER_REACH: f32 = 3.0;

/// Where rays start.
#[derive(Clone, Copy, Debug)]
pub enum Cage<'a> {
    /// This far out along the normals.
    Offset(f32),
    /// On this copy of the target, whose vertices were moved outwards.
    Mesh(&'a TriangleMesh),
}

/// The target's triangles as the kernels take them. `texture` is the side that samples are spaced for; without
/// it, a sample stands for its whole triangle.
pub fn facets(
    source: &Tracer,
    target: &Target,
    options: &Options,
    texture: Option<u32>,
) -> Result<Vec<Facet>, Error> {
    let (mesh, triangles) = (target.mesh, target.triangles());
    if triangles.is_empty() {
        return Err(Error::NoSurface);
    }
    if target.normals.len() != mesh.positions.len() {
        return Err(Error::Target("baking needs a normal for each vertex"));
    }
    if let Some(Cage::Mesh(cage)) = options.cage
        && cage.triangles.len() != mesh.triangles.len()
    {
        return Err(Error::Cage { cage: cage.triangles.len(), target: mesh.triangles.len() });
    }
    let own = || (options.cage.is_none() && options.max_distance.is_none()).then(|| Tracer::new(mesh));
    let reaches = || match options.max_distance {
        Some(distance) => vec![distance; triangles.len()],
        None => measured_reaches(source, mesh, &triangles, options),
    };
    let (own, reaches) = rayon::join(own, reaches);

    let facet = |(&triangle, reach): (&u32, f32)| {
        let (vertices, corners) =
            (mesh.triangles[triangle as usize].map(|v| v as usize), mesh.corners(triangle as usize));
        let normals = vertices.map(|vertex| target.normals[vertex]);
        let offset = |corner: usize| match (options.cage, &own) {
            (Some(Cage::Mesh(cage)), _) => cage.corners(triangle as usize)[corner] - corners[corner],
            (Some(Cage::Offset(distance)), _) => normals[corner] * distance,
            (None, None) => normals[corner] * reach,
            (None, Some(own)) => {
                let origin = corners[corner] * 0.55 + (corners[0] + corners[1] + corners[2]) * 0.15;
                let ray = Ray { origin, near: 0.01 * reach, direction: normals[corner], far: 2.0 * reach };
                normals[corner] * (own.bvh().trace(&ray, CULL).distance / 2.0).max(0.1 * reach)
            }
        };
        let samples = texture.map_or(1.0, |side| {
            let [a, b, c] = vertices.map(|vertex| target.uvs[vertex] * side as f32);
            ((b - a).perp_dot(c - a).abs() / 2.0).max(1e-3)
        });
        let area = mesh.area_normal(triangle as usize).length() / 2.0 / samples;
        Facet {
            positions: corners
                .map(|corner| corner.extend(options.max_distance.unwrap_or(DEPTH_OVER_REACH * reach))),
            cage: [0, 1, 2].map(|corner| offset(corner).extend(area)),
            normals: normals.map(|normal| normal.extend(0.0)),
            tangents: [0, 1, 2].map(|corner| match target.tangents.get(vertices[corner]) {
                Some(&tangent) => tangent,
                None => Vec4::from(((corners[1] - corners[0]).normalize_or(Vec3::X), 1.0)),
            }),
        }
    };
    Ok(triangles.par_iter().zip(reaches).with_min_len(256).map(facet).collect())
}

/// For each triangle, a distance that clears the source around it.
fn measured_reaches(source: &Tracer, mesh: &TriangleMesh, triangles: &[u32], options: &Options) -> Vec<f32> {
    let gap = |&triangle: &u32| {
        let ([a, b, c], mut guess) = (mesh.corners(triangle as usize), MISS);
        let distances = [(a + b + c) / 3.0, a.midpoint(b), b.midpoint(c), c.midpoint(a)].map(|point| {
            let hit = source.bvh().closest(point, f32::MAX, guess);
            guess = hit.triangle;
            hit.distance
        });
        distances.into_iter().fold(0.0, f32::max)
    };
    let gaps: Vec<f32> = triangles.par_iter().with_min_len(256).map(gap).collect();
    let typical = *gaps.clone().select_nth_unstable_by(gaps.len() * 3 / 4, f32::total_cmp).1;
    let size = options.source_size.unwrap_or(source.bounds().size());
    let least = if options.wraps_source {
        (6.0 * typical).clamp(LEAST_WRAPPED_REACH * size, LEAST_REACH * size)
    } else {
        LEAST_REACH * size
    };
    gaps.into_iter().map(|gap| (2.0 * gap.max(typical)).max(least)).collect()
}
