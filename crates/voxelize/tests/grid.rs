//! The grid against dense, slow references.

use std::collections::HashSet;

use glam::{DVec3, IVec3, UVec3, Vec3};
use meshkiln_voxelize::{RunGrid, voxelize};
use proptest::prelude::*;

const SIDE: i32 = 12;

fn all_voxels(range: std::ops::Range<i32>) -> impl Iterator<Item = IVec3> {
    let side = range.len() as i32;
    (0..side.pow(3)).map(move |i| IVec3::new(i % side, i / side % side, i / side / side) + range.start)
}

fn solid(grid: &RunGrid) -> HashSet<IVec3> {
    all_voxels(0..SIDE).filter(|voxel| grid.contains(voxel.as_uvec3())).collect()
}

fn grid_of(voxels: &[IVec3]) -> RunGrid {
    let centres: Vec<Vec3> = voxels.iter().map(|voxel| voxel.as_vec3() + 0.5).collect();
    voxelize(
        UVec3::splat(SIDE as u32),
        &centres,
        &(0..centres.len() as u32).map(|i| [i; 3]).collect::<Vec<_>>(),
    )
}

/// The separating axis test of a triangle and a voxel that has grown by `margin`.
fn touches(corners: [Vec3; 3], voxel: IVec3, margin: f64) -> bool {
    let points = corners.map(|corner| corner.as_dvec3() - voxel.as_dvec3() - 0.5);
    let edges = [0, 1, 2].map(|i| points[(i + 1) % 3] - points[i]);
    let crossed = edges.into_iter().flat_map(|edge| DVec3::AXES.map(|axis| axis.cross(edge)));
    crossed.chain(DVec3::AXES).chain([edges[0].cross(edges[1])]).all(|axis| {
        let (along, radius) =
            (DVec3::from(points.map(|p| p.dot(axis))), axis.abs().element_sum() * (0.5 + margin));
        along.min_element() <= radius && along.max_element() >= -radius
    })
}

/// The members of `among` that steps through faces connect to `start`.
fn reached(start: IVec3, among: impl Fn(IVec3) -> bool) -> HashSet<IVec3> {
    let (mut seen, mut pending) = (HashSet::from([start]), vec![start]);
    while let Some(voxel) = pending.pop() {
        let steps = IVec3::AXES.into_iter().flat_map(|axis| [voxel + axis, voxel - axis]);
        pending.extend(steps.filter(|&next| among(next) && seen.insert(next)));
    }
    seen
}

/// Around every corner, the solid voxels are connected through faces, and so are the empty ones.
fn is_well_composed(solid: &HashSet<IVec3>) -> bool {
    all_voxels(-1..SIDE).all(|low| {
        [true, false].into_iter().all(|kind| {
            let block: Vec<_> =
                all_voxels(0..2).map(|step| low + step).filter(|v| solid.contains(v) == kind).collect();
            block
                .first()
                .is_none_or(|&first| reached(first, |voxel| block.contains(&voxel)).len() == block.len())
        })
    })
}

#[test]
fn every_corner_pattern_is_found_and_made_well_composed() {
    for pattern in 1..255u8 {
        let voxels =
            all_voxels(4..6).enumerate().filter(|(bit, _)| pattern >> bit & 1 == 1).map(|(_, voxel)| voxel);
        let mut grid = grid_of(&voxels.collect::<Vec<_>>());
        let mut found = Vec::new();
        grid.for_each_corner(5, 5, |x, pattern| found.push((x, pattern)));
        assert!(found.contains(&(5, pattern)));
        let before = solid(&grid);
        grid.make_well_composed();
        assert!(is_well_composed(&solid(&grid)), "{pattern:08b}");
        assert_eq!(solid(&grid) == before, is_well_composed(&before), "{pattern:08b}");
    }
}

fn noise() -> impl Strategy<Value = Vec<IVec3>> {
    prop::collection::vec(prop::array::uniform3(0..SIDE).prop_map(IVec3::from), 1..3000)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 64, ..Default::default() })]
    #[test]
    fn voxels_are_those_that_the_triangle_touches(quarters in prop::array::uniform9(0u8..48), skew in prop::sample::select(vec![1.0f32, 0.9371])) {
        let corners = [0, 3, 6].map(|i| Vec3::from([0, 1, 2].map(|axis| f32::from(quarters[i + axis]))) / 4.0 * skew);
        let solid = solid(&voxelize(UVec3::splat(SIDE as u32), &corners, &[[0, 1, 2]]));
        for voxel in all_voxels(0..SIDE) {
            let is_right = if solid.contains(&voxel) { touches(corners, voxel, 0.01) } else { !touches(corners, voxel, 0.0) };
            prop_assert!(is_right, "{voxel}");
        }
    }

    #[test]
    fn filling_leaves_what_a_flood_reaches(voxels in noise()) {
        let mut grid = grid_of(&voxels);
        let before = solid(&grid);
        let outside = reached(IVec3::NEG_ONE, |v| v.min_element() >= -1 && v.max_element() <= SIDE && !before.contains(&v));
        grid.fill_cavities();
        prop_assert_eq!(solid(&grid), all_voxels(0..SIDE).filter(|voxel| !outside.contains(voxel)).collect::<HashSet<_>>());
    }

    #[test]
    fn any_solid_can_be_made_well_composed(voxels in noise()) {
        let mut grid = grid_of(&voxels[..voxels.len().div_ceil(4)]);
        let before = solid(&grid);
        grid.make_well_composed();
        prop_assert!(solid(&grid).is_superset(&before) && is_well_composed(&solid(&grid)));
    }
}
