//! Pearson's test of each sampler against the density that it claims.

use std::f32::consts::PI;

use glam::{Vec2, Vec3};
use meshkiln_compute::Device;
use meshkiln_geometry::shapes;
use meshkiln_kernels::{Drawn, FAR, MISS, ProbeSampler, Ray, SamplerProbe};
use meshkiln_render::{Sky, Stage};
use meshkiln_scene::Material;

use crate::support::*;
use crate::transport::lobes;

on_both!(every_lobe_is_drawn_as_it_says, lights_are_drawn_as_they_say);

/// Cells of equal area, by the height and the bearing of a direction, and the points along a side of each that its
/// density is summed over.
const CELLS: usize = 12;
const POINTS: usize = 32;
const DRAWS: usize = 40_000;

/// Pearson's statistic, in standard deviations above its mean.
fn misfit(stage: &Stage, ray: Ray, of_lights: bool) -> f32 {
    let run = |queries: &[glam::Vec4]| -> Vec<Drawn> {
        let probe = SamplerProbe { ray, queries, of_lights: of_lights.into() };
        let kernel = ProbeSampler { stage: &stage.view(), probe: &probe };
        stage.device().run(&kernel, 0..queries.len() as u32, &[stage.resident()]).unwrap().into_vec().unwrap()
    };
    let cell = |direction: Vec3| {
        let place = Vec2::new(direction.z / 2.0 + 0.5, direction.y.atan2(direction.x) / (2.0 * PI) + 0.5)
            * CELLS as f32;
        (place.x as usize).min(CELLS - 1) * CELLS + (place.y as usize).min(CELLS - 1)
    };
    let mut state = 0x2545_f491_4f6c_dd1du64;
    let mut uniform = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 40) as f32 / (1 << 24) as f32
    };
    let side = CELLS * POINTS;
    let grid = (0..side * side).map(|index| {
        let (z, angle) = (
            ((index / side) as f32 + uniform()) / side as f32 * 2.0 - 1.0,
            ((index % side) as f32 + uniform()) / side as f32 * 2.0 * PI,
        );
        (Vec2::from_angle(angle) * (1.0 - z * z).sqrt()).extend(z).extend(0.0)
    });
    let (mut expected, mut observed) = ([0.0; CELLS * CELLS + 1], [0.0; CELLS * CELLS + 1]);
    for point in run(&grid.collect::<Vec<_>>()) {
        expected[cell(point.direction)] += point.pdf * 4.0 * PI * DRAWS as f32 / (side * side) as f32;
    }
    for draw in
        run(&(0..DRAWS).map(|_| Vec3::new(uniform(), uniform(), uniform()).extend(1.0)).collect::<Vec<_>>())
    {
        if draw.direction != Vec3::ZERO {
            observed[cell(draw.direction)] += 1.0;
        }
    }
    assert!(observed.iter().sum::<f32>() > 0.4 * DRAWS as f32, "most draws gave no direction");
    // Cells that expect too few for the statistic to hold are pooled.
    for index in 0..CELLS * CELLS {
        if expected[index] < 8.0 {
            expected[CELLS * CELLS] += std::mem::take(&mut expected[index]);
            observed[CELLS * CELLS] += std::mem::take(&mut observed[index]);
        }
    }
    let terms: Vec<f32> = expected
        .iter()
        .zip(observed)
        .filter(|(e, o)| **e + o > 0.0)
        .map(|(e, o)| (o - e).powi(2) / e.max(4.0))
        .collect();
    (terms.iter().sum::<f32>() - terms.len() as f32) / (2.0 * terms.len() as f32).sqrt()
}

fn towards_origin(from: Vec3) -> Ray {
    Ray { origin: from, near: 0.0, direction: -from.normalize(), far: FAR }
}

fn every_lobe_is_drawn_as_it_says(device: &Device) {
    // Air has no density to speak of: it sends all light straight on.
    for (name, material) in lobes(0.65).into_iter().filter(|(name, _)| *name != "air") {
        let wall = stage(&scene([(sheet(Vec3::ZERO, Vec3::X, Vec3::Y), material)]), 1.0, device);
        for eye in [Vec3::new(0.3, 0.2, 1.0), Vec3::new(1.0, -0.4, 0.3), Vec3::new(0.2, 0.5, -1.0)] {
            let misfit = misfit(&wall, towards_origin(eye), false);
            assert!(misfit < 4.5, "{name} from {eye}: {misfit} standard deviations");
        }
    }
}

fn lights_are_drawn_as_they_say(device: &Device) {
    let wall = (sheet(Vec3::ZERO, Vec3::X * 0.01, Vec3::Y * 0.01), Material::default());
    let mut studio = stage_under(&scene([wall.clone()]), Sky::studio(), device);
    studio.turn_sky(2.0);
    let lamps = [
        (sheet(Vec3::Z, Vec3::X, Vec3::Y * 0.7), glowing(1.0)),
        (shapes::grid(3, 2, |uv| Vec3::new(2.0 + uv.y, uv.x * uv.x * 3.0, uv.y)), glowing(5.0)),
    ];
    let lit = stage(&scene([wall].into_iter().chain(lamps)), 0.0, device);
    for (name, stage) in [("the studio", studio), ("glowing triangles", lit)] {
        let ray = towards_origin(Vec3::new(0.01, 0.0, 0.1));
        assert_ne!(stage.world().tracer().bvh().trace(&ray, 0.0).triangle, MISS);
        let misfit = misfit(&stage, ray, true);
        assert!(misfit < 4.5, "{name}: {misfit} standard deviations");
    }
}
