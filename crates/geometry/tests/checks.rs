//! Each check finds the fault that was put in, and only that one.

use glam::{Vec2, Vec3};
use meshkiln_geometry::bvh::{Bvh, MAX_DEPTH};
use meshkiln_geometry::shapes::{cuboid, torus};
use meshkiln_geometry::*;
use proptest::prelude::*;

fn cube() -> TriangleMesh {
    cuboid(Vec3::ZERO, Vec3::ONE)
}

fn with(mut mesh: TriangleMesh, other: &TriangleMesh) -> TriangleMesh {
    mesh.append(other);
    mesh
}

fn inverted(mut mesh: TriangleMesh) -> TriangleMesh {
    mesh.triangles.iter_mut().for_each(|triangle| triangle.reverse());
    mesh
}

#[test]
fn closed_shapes_are_watertight_once_welded() {
    assert!(Health::of(&cube()).is_watertight());
    assert!(Health::of(&torus(Vec3::ZERO, 1.0, 0.3, 8)).is_watertight());
    assert!(!Health::of(&TriangleMesh::default()).is_watertight());
}

#[test]
fn each_fault_is_counted() {
    let sound = Health { pieces: 1, ..Health::default() };
    let changed = |change: fn(&mut Vec<[u32; 3]>)| {
        let mut mesh = cube();
        change(&mut mesh.triangles);
        Health::of(&mesh)
    };
    assert_eq!(changed(|t| t.truncate(11)), Health { open_edges: 3, ..sound });
    assert_eq!(changed(|t| t[0].reverse()), Health { misoriented_edges: 3, ..sound });
    assert_eq!(changed(|t| t.push([0, 1, 1])), Health { degenerate_triangles: 1, ..sound });
    assert_eq!(changed(|t| t.push(t[0])), Health { duplicate_triangles: 1, non_manifold_edges: 3, ..sound });
    assert_eq!(Health::of(&inverted(cube())), Health { inside_out_pieces: 1, ..sound });
    let touching = |min: Vec3| Health::of(&with(cube(), &cuboid(min, min + 1.0)));
    assert_eq!(touching(Vec3::ONE), Health { non_manifold_vertices: 1, ..sound });
    assert_eq!(touching(Vec3::new(1.0, 1.0, 0.0)), Health { non_manifold_edges: 1, ..sound });
}

#[test]
fn the_wall_of_a_cavity_is_not_inside_out() {
    let hollow = with(cube(), &inverted(cuboid(Vec3::splat(0.2), Vec3::splat(0.8))));
    assert!(Health::of(&hollow).is_watertight());
}

#[test]
fn crossing_counts_as_intersection_and_touching_does_not() {
    assert_eq!(self_intersecting_triangles(&torus(Vec3::ZERO, 1.0, 0.3, 8)), 0);
    let pair = |other: [[f32; 3]; 3]| {
        let positions = [Vec3::ZERO, Vec3::X, Vec3::Y].into_iter().chain(other.map(Vec3::from)).collect();
        self_intersecting_triangles(&TriangleMesh { positions, triangles: vec![[0, 1, 2], [3, 4, 5]] })
    };
    assert_eq!(pair([[0.2, 0.2, -1.0], [0.2, 0.2, 1.0], [3.0, 3.0, 0.5]]), 2);
    assert_eq!(pair([[0.0, 0.0, 0.0], [0.2, 0.2, 1.0], [0.2, 0.2, -1.0]]), 2);
    assert_eq!(pair([[0.1, 0.1, 0.0], [2.0, 0.1, 0.0], [0.1, 2.0, 0.0]]), 2);
    assert_eq!(pair([[0.2, 0.2, 0.0], [0.2, 0.2, 1.0], [3.0, 3.0, 0.5]]), 0);
}

#[test]
fn folded_uvs_overlap_and_neighbours_do_not() {
    let uvs = [Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE];
    assert_eq!(overlapping_uv_triangles(&uvs, &[[0, 1, 2], [2, 1, 3]]), 0);
    assert_eq!(overlapping_uv_triangles(&uvs, &[[0, 1, 2], [1, 0, 3]]), 2);
}

#[test]
fn heaps_of_stacked_or_empty_uv_triangles_are_counted_without_comparing_every_pair() {
    let uvs = [Vec2::ZERO, Vec2::X, Vec2::Y];
    let heaps = [vec![[0, 1, 2]; 200_000], vec![[0, 0, 0]; 200_000]].concat();
    assert_eq!(overlapping_uv_triangles(&uvs, &heaps), 200_000);
}

#[test]
fn normals_split_at_the_crease_angle_only() {
    let mesh = cube();
    for (corner, normal) in corner_normals(&mesh, 60f32.to_radians(), |_, _| false).into_iter().enumerate() {
        assert!(normal.abs_diff_eq(mesh.area_normal(corner / 3), 1e-6));
    }
    for (&vertex, normal) in
        mesh.triangles.as_flattened().iter().zip(corner_normals(&mesh, 2.0, |_, _| false))
    {
        assert!(normal.abs_diff_eq((mesh.positions[vertex as usize] - 0.5).normalize(), 1e-6));
    }
}

#[test]
fn a_tree_over_lopsided_boxes_stays_shallow() {
    fn depth(bvh: &Bvh, at: usize) -> u32 {
        let node = bvh.nodes[at];
        if node.count > 0 { 1 } else { 1 + depth(bvh, at + 1).max(depth(bvh, at + node.offset as usize)) }
    }
    let bvh = Bvh::new(20_000, 1, |i| Bounds::of([Vec3::splat(1.008f32.powi(i as i32 - 10_000))]));
    assert!(depth(&bvh, 0) <= MAX_DEPTH);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 64, ..Default::default() })]
    #[test]
    fn a_triangle_crosses_in_a_heap_if_it_does_in_a_pair(corners in prop::collection::vec(prop::array::uniform9(0u8..5), 2..40)) {
        // A coarse lattice, turned, makes many triangles touch or nearly share a plane.
        let place = |c: &[u8]| glam::Quat::from_rotation_x(0.7) * Vec3::new(c[0].into(), c[1].into(), c[2].into());
        let positions = Vec::from_iter(corners.as_flattened().chunks(3).map(place));
        let triangles = (0..corners.len() as u32).map(|index| [0, 1, 2].map(|corner| 3 * index + corner)).collect();
        let (heap, all) = (TriangleMesh { positions, triangles }, 0..corners.len());
        let cross = |a: usize, b: usize| a != b && self_intersecting_triangles(&heap.select([a, b].into_iter())) > 0;
        let crossing = all.clone().filter(|&a| all.clone().any(|b| cross(a, b) || cross(b, a)));
        prop_assert_eq!(self_intersecting_triangles(&heap), crossing.count());
    }

    #[test]
    fn the_tree_finds_every_touching_box(corners in prop::collection::vec(prop::array::uniform6(0u8..12), 0..200)) {
        let point = |c: &[u8]| Vec3::new(c[0].into(), c[1].into(), c[2].into());
        let boxes: Vec<_> = corners.iter().map(|c| Bounds::of([point(c), point(c) + point(&c[3..]) / 8.0])).collect();
        let bvh = Bvh::new(boxes.len(), 3, |i| boxes[i]);
        for &region in &boxes {
            let mut found = vec![0; boxes.len()];
            bvh.any_near(region, |i| { found[i] += 1; false });
            prop_assert!(boxes.iter().zip(found).all(|(b, visits)| visits == 1 || (visits == 0 && !b.touches(region))));
        }
    }
}
