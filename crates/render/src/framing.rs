//! Chooses where to look at a model from.

use glam::{DVec2, DVec3, UVec2, Vec2};
use meshkiln_kernels::{MISS, ONE_SIDED, Pending, Rules};
use meshkiln_scene::Hull;
use meshkiln_trace::PackedWorld;
use rayon::prelude::*;

use crate::{Lens, View};

/// The share of the picture that the model spans.
const FILL: f64 = 0.88;
/// Bearings and heights in degrees, and how much each is liked: the front right above all.
const CANDIDATES: [(f64, f64, f64); 7] = [
    (32.0, 20.0, 1.0),
    (-32.0, 20.0, 0.8),
    (122.0, 20.0, 0.6),
    (-122.0, 20.0, 0.6),
    (180.0, 20.0, 0.55),
    (32.0, 50.0, 0.6),
    (32.0, -40.0, 0.1),
];
const PROBES: UVec2 = UVec2::splat(40);

impl View {
    /// The view from along `direction` that `hull` fills, in a picture that is `aspect` times as wide as it is high.
    /// An orthographic lens gets a new height, and an equirectangular one sits in the middle.
    pub fn framing(hull: &Hull, direction: DVec3, lens: Lens, aspect: f64) -> Self {
        let [min, max] = hull.bounds();
        let (centre, size) =
            (min.midpoint(max), Some(min.distance(max)).filter(|size| *size > 0.0).unwrap_or(1.0));
        let [right, up, forward] = Self::new(direction, DVec3::ZERO, lens).axes();
        let slopes = match lens {
            Lens::Perspective(fov) => DVec2::new(aspect, 1.0) * (fov / 2.0).tan() * FILL,
            Lens::Orthographic(_) => DVec2::ZERO,
            Lens::Equirectangular => return Self::new(centre, centre + DVec3::NEG_Z * size, lens),
        };
        // Each side of the frustum is pushed in until it touches the hull.
        let reach = |sign: f64| {
            let offsets = hull.points.iter().map(|&point| point - centre);
            offsets
                .map(|o| DVec2::new(o.dot(right), o.dot(up)) * sign - slopes * o.dot(forward))
                .fold(DVec2::splat(1e-3 * size), DVec2::max)
        };
        let (shift, half) = ((reach(1.0) - reach(-1.0)) / 2.0, (reach(1.0) + reach(-1.0)) / 2.0);
        let target = centre + right * shift.x + up * shift.y;
        match lens {
            Lens::Perspective(_) => Self::new(target - forward * (half / slopes).max_element(), target, lens),
            _ => Self::new(
                target - forward * 2.0 * size,
                target,
                Lens::Orthographic(2.0 * half.y.max(half.x / aspect) / FILL),
            ),
        }
    }
}

/// The direction to look at a model from: its front right, unless much more is to be seen from elsewhere, as from
/// the open side of a room.
pub fn best_direction(world: &PackedWorld, hull: &Hull) -> DVec3 {
    let rate = |(bearing, height, liking): (f64, f64, f64)| {
        let (across, up) = (DVec2::from_angle(bearing.to_radians()), DVec2::from_angle(height.to_radians()));
        let direction = DVec3::new(across.y * up.x, up.y, across.x * up.x);
        let camera =
            View::framing(hull, direction, Lens::Perspective(0.6), 1.0).camera(world.frame(), PROBES);
        let (rules, mut pending) = (Rules::nearest(ONE_SIDED), Pending::empty());
        let cast = |id| {
            world.world().cast(&camera.ray_through(camera.pixel_centre(id), Vec2::ZERO), &rules, &mut pending)
        };
        let hits = (0..PROBES.element_product()).map(cast).filter(|hit| hit.triangle != MISS);
        let mut seen: Vec<_> = hits.map(|hit| (hit.instance, hit.triangle)).collect();
        let covered = seen.len();
        seen.sort_unstable();
        seen.dedup();
        (direction, liking * (seen.len() as f64 + 0.1 * covered as f64))
    };
    let rated: Vec<_> = CANDIDATES.into_par_iter().map(rate).collect();
    rated
        .into_iter()
        .reduce(|best, other| if other.1 > best.1 { other } else { best })
        .map_or(DVec3::Z, |best| best.0)
}
