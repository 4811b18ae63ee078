//! The sparse voxeliser against slow references, and the faults that such programs are known for.

use std::collections::HashSet;

use glam::{DVec3, IVec3, UVec3, Vec3};
use meshkiln_geometry::{Progress, TriangleMesh, shapes};
use meshkiln_voxel::{Grid, Header, Neighbours, Streams, Tree};
use meshkiln_voxelize::{Coverage, Unpainted, sparse_tree};
use proptest::prelude::*;

fn tree(mesh: &TriangleMesh, side: u32, coverage: Coverage) -> Tree {
    let header = Header::new(Grid::of_size(UVec3::splat(side)), Streams::NONE);
    sparse_tree(header, mesh, coverage, &Unpainted, &Progress::none()).unwrap()
}

fn triangle(corners: [Vec3; 3]) -> TriangleMesh {
    TriangleMesh { positions: corners.to_vec(), triangles: vec![[0, 1, 2]] }
}

/// The separating axis test, for a voxel grown by `margin`.
fn overlaps(corners: [Vec3; 3], voxel: UVec3, margin: f64) -> bool {
    let points @ [a, b, c] = corners.map(|corner| corner.as_dvec3() - voxel.as_dvec3() - 0.5);
    let crossed = [b - a, c - b, a - c].map(|edge| DVec3::AXES.map(|axis| edge.cross(axis)));
    let mut axes = DVec3::AXES.into_iter().chain([(b - a).cross(c - a)]).chain(crossed.into_iter().flatten());
    axes.all(|axis| {
        let (along, reach) =
            (DVec3::from(points.map(|it| it.dot(axis))), axis.abs().element_sum() * (0.5 + margin));
        along.min_element() <= reach && along.max_element() >= -reach
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100, rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_triangle_fills_exactly_the_voxels_that_it_touches(
        corners in prop::array::uniform3(prop::array::uniform3(prop_oneof![50f32..78.0, (50..78).prop_map(|it| it as f32)]))
    ) {
        let corners = corners.map(Vec3::from);
        let found: HashSet<UVec3> = tree(&triangle(corners), 100, Coverage::Conservative).voxels().map(|it| it.0).collect();
        prop_assert!(found.iter().all(|&voxel| overlaps(corners, voxel, 1e-4)));
        for voxel in (0..27_000).map(|i| UVec3::new(i % 30, i / 30 % 30, i / 900) + 49) {
            prop_assert!(found.contains(&voxel) || !overlaps(corners, voxel, 0.0), "{voxel} is missing");
        }
    }
}

#[test]
fn a_solid_cube_is_whole_with_or_without_its_lid() {
    for side in [1, 8, 50, 64, 300] {
        let mut cube = shapes::cuboid(Vec3::ZERO, Vec3::splat(side as f32));
        let volume = u64::from(side).pow(3);
        assert_eq!(tree(&cube, side, Coverage::Solid).voxel_count(), volume);
        for coverage in [Coverage::Conservative, Coverage::Thin] {
            assert_eq!(
                tree(&cube, side, coverage).voxel_count(),
                volume - u64::from(side.saturating_sub(2)).pow(3)
            );
        }
        cube.triangles.retain(|it| it.iter().any(|&vertex| cube.positions[vertex as usize].y == 0.0));
        cube.triangles[0].reverse();
        assert_eq!(tree(&cube, side, Coverage::Solid).voxel_count(), volume);
    }
}

#[test]
fn a_solid_with_holes_is_filled_and_a_ring_keeps_its_middle() {
    let mut ring = shapes::torus(Vec3::splat(50.0), 30.0, 12.0, 48);
    let closed = tree(&ring, 100, Coverage::Solid);
    let surface = tree(&ring, 100, Coverage::Conservative).voxel_count() as f32;
    let volume = 2.0 * std::f32::consts::PI.powi(2) * 30.0 * 144.0;
    assert!(((closed.voxel_count() as f32 - surface / 2.0) / volume - 1.0).abs() < 0.02);
    assert!(closed.get(UVec3::splat(50)).is_none());
    ring.triangles.retain(|it| ring.positions[it[0] as usize].x < 90.0);
    let holed = tree(&ring, 100, Coverage::Solid);
    assert!(
        holed.difference(&closed).unwrap().voxel_count() < 50
            && holed.voxel_count() * 100 > closed.voxel_count() * 97
    );
}

#[test]
fn a_thin_surface_is_lighter_and_still_holds_a_flood() {
    let ball = shapes::sphere(Vec3::new(40.2, 39.7, 40.0), 33.0, 19);
    let [thin, full] = [Coverage::Thin, Coverage::Conservative].map(|coverage| tree(&ball, 80, coverage));
    assert!(
        thin.difference(&full).unwrap().voxel_count() == 0 && thin.voxel_count() * 3 < full.voxel_count() * 2
    );
    let (mut flooded, mut pending) = (HashSet::new(), vec![IVec3::splat(40)]);
    while let Some(at) = pending.pop() {
        assert!(at.min_element() > 0);
        if thin.get(at.as_uvec3()).is_none() && flooded.insert(at) {
            pending.extend(Neighbours::Faces.offsets().map(|step| at + step));
        }
    }
    assert!(flooded.len() > 130_000);
}

#[test]
fn a_fin_thinner_than_a_voxel_survives() {
    let fin = shapes::cuboid(Vec3::new(2.1, 7.1, 2.1), Vec3::new(11.9, 7.12, 11.9));
    for coverage in [Coverage::Conservative, Coverage::Thin, Coverage::Solid] {
        assert_eq!(tree(&fin, 16, coverage).voxel_count(), 100, "{coverage:?}");
    }
}

#[test]
fn indices_do_not_overflow_in_large_grids() {
    for side in [2048, 65_536] {
        let (end, far) = (side as f32, side - 1);
        let cube =
            tree(&shapes::cuboid(Vec3::splat(end - 9.5), Vec3::splat(end)), side, Coverage::Conservative);
        assert!(cube.voxel_count() == 1000 - 512 && cube.get(UVec3::splat(far)).is_some());
        let wire =
            tree(&triangle([Vec3::ZERO, Vec3::splat(end), Vec3::splat(end)]), side, Coverage::Conservative);
        assert!((0..side).step_by(97).all(|at| wire.get(UVec3::splat(at)).is_some()));
        assert!(wire.voxel_count() <= 7 * u64::from(side));
    }
}
