//! Rays and closest points against brute force, and for leaks on both back ends.

use glam::{DVec3, Vec3};
use meshkiln_compute::{Device, GpuOptions};
use meshkiln_geometry::TriangleMesh;
use meshkiln_geometry::shapes::sphere;
use meshkiln_kernels::{CULL, Hit, MISS, Ray, Rays, TraceRays};
use meshkiln_trace::Tracer;
use proptest::prelude::*;

/// The distance along the ray and whether it meets the back, by Cramer's rule in `f64`.
fn meet(ray: &Ray, corners: [Vec3; 3]) -> Option<(f64, bool)> {
    let ([a, b, c], direction) =
        (corners.map(|p| p.as_dvec3() - ray.origin.as_dvec3()), ray.direction.as_dvec3());
    let volumes = DVec3::new(b.cross(c).dot(direction), c.cross(a).dot(direction), a.cross(b).dot(direction));
    let distance = a.cross(b).dot(c) / volumes.element_sum();
    let is_inside = volumes.min_element() > 0.0 || volumes.max_element() < 0.0;
    (is_inside && distance > 0.0).then_some((distance, volumes.x > 0.0))
}

/// Never less than the true distance, and more by at most a fortieth of the longest edge.
fn sampled_distance(point: Vec3, [a, b, c]: [Vec3; 3]) -> f32 {
    let weights =
        (0..=40u8).flat_map(|i| (0..=40 - i).map(move |j| (f32::from(i) / 40.0, f32::from(j) / 40.0)));
    weights.map(|(u, v)| point.distance(a + (b - a) * u + (c - a) * v)).fold(f32::MAX, f32::min)
}

fn point() -> impl Strategy<Value = Vec3> {
    prop::array::uniform3(-1.0f32..1.0).prop_map(Vec3::from)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 200, ..Default::default() })]
    #[test]
    fn queries_agree_with_brute_force(soup in prop::collection::vec([point(), point(), point()], 1..80), origin in point(), direction in point()) {
        let positions = soup.iter().flat_map(|&[a, b, c]| [a, a + b * 0.6, a + c * 0.6]).collect();
        let mesh = TriangleMesh { positions, triangles: (0..soup.len() as u32).map(|t| [3 * t, 3 * t + 1, 3 * t + 2]).collect() };
        let (tracer, ray) = (Tracer::new(&mesh), Ray { origin, near: 0.0, direction, far: 1e6 });
        for delay in [0.0, CULL] {
            let met = (0..soup.len()).filter_map(|t| meet(&ray, mesh.corners(t))).filter(|&(_, back)| !back || delay == 0.0);
            let hit = tracer.bvh().trace(&ray, delay);
            match met.min_by(|a, b| a.0.total_cmp(&b.0)) {
                None => prop_assert_eq!(hit.triangle, MISS),
                Some((distance, back)) => {
                    let found = tracer.bvh().triangles[hit.triangle as usize].point(hit.weights);
                    prop_assert!(Vec3::from(found).distance(origin + direction * distance as f32) < 1e-4);
                    prop_assert!((f64::from(hit.distance) / distance - 1.0).abs() < 1e-2 && (hit.back == 1) == back);
                }
            }
        }
        let sampled = (0..soup.len()).map(|t| sampled_distance(origin, mesh.corners(t))).fold(f32::MAX, f32::min);
        let hit = tracer.bvh().closest(origin, f32::MAX, MISS);
        let found = tracer.bvh().triangles[hit.triangle as usize].point(hit.weights);
        prop_assert!(hit.weights.min_element() >= 0.0 && (Vec3::from(found).distance(origin) - hit.distance).abs() < 1e-5);
        prop_assert!(hit.distance <= sampled + 1e-6);
    }
}

/// Two million rays from inside a closed surface, each aimed at a point of an edge or at a vertex.
fn leaks(device: &Device) -> usize {
    let mut mesh = sphere(Vec3::ZERO, 1.0, 160);
    mesh.positions
        .iter_mut()
        .for_each(|p| *p = *p * (1.0 + 0.05 * (p.x * 9.0 + p.y * 7.0).sin()) + Vec3::new(0.3, 0.1, -0.2));
    let ray = |i: u32| {
        let corners = mesh.corners(i as usize % mesh.triangles.len());
        let share = |step: f64| (f64::from(i) * step).fract() as f32;
        let along = if i.is_multiple_of(7) { 0.0 } else { share(0.618_033_989) };
        let origin = Vec3::new(share(0.819_172_513), share(0.671_043_607), share(0.549_700_478)) * 0.3;
        let aim = corners[i as usize % 3].lerp(corners[(i as usize + 1) % 3], along);
        Ray { origin, near: 0.0, direction: (aim - origin).normalize(), far: 10.0 }
    };
    let (tracer, rays) = (Tracer::new(&mesh), (0..2_000_000).map(ray).collect::<Vec<_>>());
    let kernel = TraceRays { bvh: &tracer.bvh(), batch: &Rays { rays: &rays } };
    let is_leak = |hit: &&Hit| hit.triangle == MISS || hit.distance < 0.3;
    device
        .run(&kernel, 0..rays.len() as u32, &[])
        .unwrap()
        .read(|hits| hits.iter().filter(is_leak).count())
        .unwrap()
}

#[test]
fn no_ray_leaks_on_the_cpu() {
    assert_eq!(leaks(&Device::cpu()), 0);
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn no_ray_leaks_on_the_gpu() {
    assert_eq!(leaks(&Device::gpu(GpuOptions { allow_software: true, binding_limit: None }).unwrap()), 0);
}
