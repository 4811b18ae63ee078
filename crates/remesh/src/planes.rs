//! The planes that each vertex of a contour must stay near.
//!
//! A vertex's own plane is not enough: the two rows of vertices beside a crease could slide apart at no cost,
//! and the strip between them would grow. So where the planes of a quad meet nearby, all its corners take all
//! of them, and simplifying restores the crease. Where they do not, the quad bridges a gap, a step or the rim
//! of a sheet, and its corners take the plane of the quad itself.

use glam::Vec3;
use meshkiln_simplify::Quadric;

use crate::contour::Contour;
use crate::project::Sample;

/// The cosines of the angles between a quad's planes up to which it is smooth, and from which it is a bridge.
const SMOOTH: f32 = 0.99;
const OPPOSED: f32 = -0.5;
/// In voxels: how far from a quad its planes may meet, and by how much they may miss each other.
const NEARBY: f32 = 2.0;
const MISS: f32 = 0.3;
/// How much the plane of a bridge counts beside the source's, which it is not one of.
const BRIDGE: f32 = 0.2;

pub fn quadrics(contour: &Contour, voxel: f32) -> Vec<Quadric> {
    let weight = voxel * voxel / 4.0;
    let plane = |sample: &Sample, weight: f32| Quadric::of_plane(sample.point, sample.normal, weight);
    let mut own_weights = vec![0.0; contour.samples.len()];
    let mut quadrics = vec![Quadric::default(); contour.samples.len()];
    for quad in &contour.quads {
        let samples = quad.map(|vertex| &contour.samples[vertex as usize]);
        let [a, b, c, d] = samples.map(|sample| sample.point);
        let centre = (a + b + c + d) / 4.0;
        let pairs = [(0, 1), (1, 2), (2, 3), (3, 0), (0, 2), (1, 3)];
        let agreement =
            pairs.map(|(i, j)| samples[i].normal.dot(samples[j].normal)).into_iter().fold(1.0, f32::min);
        let is_level =
            samples.iter().all(|sample| sample.normal.dot(centre - sample.point).abs() < MISS * voxel);

        let (mut own, mut shared) = (weight, None);
        if agreement < SMOOTH || !is_level {
            let all =
                samples.into_iter().fold(Quadric::default(), |sum, sample| sum + plane(sample, weight / 4.0));
            let meeting = all.best_near(centre.into(), centre.into());
            let meets = agreement > OPPOSED
                && Vec3::from(meeting).distance(centre) < NEARBY * voxel
                && all.at(meeting) < weight * (MISS * voxel).powi(2);
            let across = (c - a).cross(d - b) / 2.0;
            (own, shared) = match meets {
                true => (0.0, Some(all.without_residual(meeting))),
                false => (
                    weight,
                    Some(Quadric::of_plane(
                        centre,
                        across.normalize_or_zero(),
                        across.length() / 4.0 * BRIDGE,
                    )),
                ),
            };
        }
        for vertex in quad.map(|vertex| vertex as usize) {
            own_weights[vertex] += own;
            quadrics[vertex] = shared.map_or(quadrics[vertex], |shared| quadrics[vertex] + shared);
        }
    }
    for ((quadric, sample), weight) in quadrics.iter_mut().zip(&contour.samples).zip(own_weights) {
        *quadric = *quadric + plane(sample, weight);
    }
    quadrics
}
