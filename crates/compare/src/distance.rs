//! The distance from the surface of one model that can be seen to the surface of another.

use glam::{DVec2, DVec3, UVec2, Vec2, Vec3};
use meshkiln_kernels::{FAINT, FAR, MISS, ONE_SIDED, Pending, Rules, SEE_THROUGH, World};
use meshkiln_render::{Lens, View};
use meshkiln_scene::Hull;
use meshkiln_trace::PackedWorld;
use rayon::prelude::*;

const DIRECTIONS: u32 = 48;
const RAYS: UVec2 = UVec2::splat(56);

/// How far some points are from a surface, in the scene's units.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Distances {
    /// On average.
    pub mean: f64,
    /// All but one in a hundred are no further than this.
    pub p99: f64,
    /// The furthest.
    pub max: f64,
}

/// The distances to `to` from points of `from` that parallel rays meet from all around. The two are in the same
/// frame, `hull` is that of `from`, and `to` has no shared meshes.
pub fn distances(from: &PackedWorld, hull: &Hull, to: &PackedWorld) -> Distances {
    let (world, other) = (from.world(), to.world().surfaces.bvh);
    let side = |index: u32| {
        let height = 1.0 - (2.0 * f64::from(index) + 1.0) / f64::from(DIRECTIONS);
        let around = DVec2::from_angle(f64::from(index) * 2.399_963) * (1.0 - height * height).sqrt();
        let view = View::framing(hull, DVec3::new(around.x, height, around.y), Lens::Orthographic(1.0), 1.0);
        let (camera, mut guess) = (view.camera(from.frame(), RAYS), MISS);
        let points = (0..RAYS.element_product()).filter_map(move |id| {
            first_seen(&world, camera.ray_through(camera.pixel_centre(id), Vec2::ZERO))
        });
        points.map(move |point| {
            let hit = other.closest(point, FAR, guess);
            guess = hit.triangle;
            f64::from(hit.distance) / from.frame().scale
        })
    };
    let mut all: Vec<f64> = (0..DIRECTIONS).into_par_iter().flat_map_iter(side).collect();
    all.par_sort_unstable_by(f64::total_cmp);
    match all.last() {
        Some(&max) => Distances {
            mean: all.iter().sum::<f64>() / all.len() as f64,
            p99: all[all.len() * 99 / 100],
            max,
        },
        None => Distances::default(),
    }
}

fn first_seen(world: &World, mut ray: meshkiln_kernels::Ray) -> Option<Vec3> {
    let (rules, mut pending) = (Rules::nearest(ONE_SIDED), Pending::empty());
    loop {
        let hit = Some(world.cast(&ray, &rules, &mut pending)).filter(|hit| hit.triangle != MISS)?;
        let mut place = world.place_of(&hit, 0.0);
        if hit.traits & SEE_THROUGH == 0 || world.surfaces.base_colour(&mut place).w >= FAINT {
            return Some(world.spot(&hit, &place).position.into());
        }
        ray.near = hit.distance;
    }
}
