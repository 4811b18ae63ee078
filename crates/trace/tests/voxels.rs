//! Rays through voxels, against a test of every voxel.

use std::sync::Arc;

use glam::{DAffine3, DVec3, UVec3, Vec2, Vec3};
use meshkiln_kernels::{FAR, Hit, MISS, Pending, Ray};
use meshkiln_scene::{Scene, VoxelObject};
use meshkiln_trace::PackedWorld;
use meshkiln_voxel::{Grid, Header, Streams, Tree, Voxel};
use proptest::prelude::*;

const SIZE: UVec3 = UVec3::new(70, 64, 37);

fn header() -> Header {
    Header::new(Grid::of_size(SIZE), Streams::ALL)
}

fn packed(tree: &Tree) -> PackedWorld {
    let voxels = vec![VoxelObject { source: Arc::new(tree.clone()), transform: DAffine3::IDENTITY }];
    PackedWorld::of(&Scene { voxels, ..Scene::default() }).unwrap()
}

/// How far the ray runs, in voxels, and the colour that it meets.
fn cast(world: &PackedWorld, origin: Vec3, direction: Vec3, width: f32) -> Option<(f64, Vec3)> {
    let (scale, mut hit) = (world.frame().scale, Hit::none(FAR));
    let ray = Ray { origin: world.frame().local(origin.as_dvec3()), near: 0.0, direction, far: FAR };
    world.world().cast_at_voxels(&ray, Vec2::new(width * scale as f32, 0.0), &mut hit, &mut Pending::empty());
    (hit.triangle != MISS)
        .then(|| (f64::from(hit.distance) / scale, world.world().voxel_at(&hit, &ray).look.colour.into()))
}

/// The distance at which the ray enters a voxel grown by `margin`. One that runs along a border is in the upper voxel.
fn entry(voxel: UVec3, margin: f64, origin: DVec3, direction: DVec3) -> Option<f64> {
    let (mut enter, mut leave) = (0f64, f64::MAX);
    for axis in 0..3 {
        let low = f64::from(voxel[axis]) - origin[axis];
        if direction[axis] == 0.0 {
            (low <= 0.0 && low + 1.0 > 0.0).then_some(())?;
        } else {
            let [a, b] = [low - margin, low + 1.0 + margin].map(|plane| plane / direction[axis]);
            (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
        }
    }
    (enter < leave).then_some(enter)
}

fn coordinate() -> impl Strategy<Value = f32> {
    prop_oneof![-20f32..90.0, (-4..74).prop_map(|it| it as f32), (0..5).prop_map(|it| it as f32 * 16.0)]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 20, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn rays_stop_where_a_test_of_every_voxel_says(
        scattered in prop::collection::vec([0..70u32, 0..64, 0..37], 0..6000),
        block in [0..50u32, 0..50, 0..20],
        rays in prop::collection::vec(
            (prop::array::uniform3(coordinate()), prop::array::uniform3(prop_oneof![-1f32..1.0, Just(0.0), Just(1.0), Just(-1.0)])),
            600,
        ),
    ) {
        let painted = |at: [u32; 3]| (UVec3::from(at), Voxel { colour: at.map(|it| 3 * it as u8), ..Voxel::default() });
        let block = Tree::cuboid(header(), block.into()..UVec3::from(block) + 21, Voxel::default());
        let tree = block.union(&Tree::from_voxels(header(), scattered.into_iter().map(painted)))?;
        let (world, voxels) = (packed(&tree), Vec::from_iter(tree.voxels()));
        for (origin, direction) in rays.into_iter().filter_map(|(a, b)| Some((Vec3::from(a), Vec3::from(b).try_normalize()?))) {
            let entries = |margin: f64| {
                voxels.iter().filter_map(move |&(at, it)| Some((entry(at, margin, origin.into(), direction.into())?, it)))
            };
            let [soonest, latest] = [1e-3, -1e-3].map(|margin| entries(margin).map(|it| it.0).fold(f64::MAX, f64::min));
            let found = cast(&world, origin, direction, 0.0);
            let distance = found.map_or(f64::MAX, |found| found.0);
            prop_assert!(soonest <= distance && distance <= latest, "{origin} {direction}: {soonest} {distance} {latest}");
            if let Some((_, colour)) = found {
                let is_shown = |voxel: Voxel| meshkiln_voxel::linear(voxel.colour).abs_diff_eq(colour.into(), 1e-4);
                prop_assert!(entries(1e-3).any(|(enter, voxel)| enter <= distance && is_shown(voxel)));
            }
        }
    }
}

#[test]
fn no_ray_slips_between_voxels_that_meet_only_at_edges() {
    let all = (0..SIZE.element_product()).map(|i| UVec3::new(i % 70, i / 70 % 64, i / 70 / 64));
    let diamond =
        all.filter(|at| (at.as_ivec3() - 18).abs().element_sum() == 15).map(|at| (at, Voxel::default()));
    let world = packed(&Tree::from_voxels(header(), diamond));
    for origin in [Vec3::splat(18.0), Vec3::splat(18.5), Vec3::new(16.0, 20.0, 18.5)] {
        let steps = (0..9 * 9 * 9).map(|i| UVec3::new(i % 9, i / 9 % 9, i / 81).as_vec3() - 4.0);
        assert!(
            steps
                .filter_map(Vec3::try_normalize)
                .all(|direction| cast(&world, origin, direction, 0.0).is_some())
        );
    }
}

#[test]
fn a_wide_ray_stops_at_the_level_that_it_covers() {
    let world = packed(&Tree::from_voxels(header(), [(UVec3::new(27, 1, 1), Voxel::default())]));
    let distances =
        [0.0, 3.9, 4.1, 16.1].map(|width| cast(&world, Vec3::new(0.0, 1.5, 1.5), Vec3::X, width).unwrap().0);
    assert_eq!(distances, [27.0, 27.0, 24.0, 16.0]);
}
