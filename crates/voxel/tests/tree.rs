//! The tree against a plain map of voxels.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::{DAffine3, DQuat, DVec3, IVec3, UVec3, Vec3};
use meshkiln_voxel::*;
use proptest::prelude::*;

type Map = HashMap<UVec3, Voxel>;

const SIZE: UVec3 = UVec3::new(40, 33, 21);

fn header(size: UVec3) -> Header {
    Header::new(Grid::of_size(size), Streams::ALL)
}

fn coloured(red: u8) -> Voxel {
    Voxel { colour: [red, 9, 9], ..Voxel::default() }
}

fn all_in(size: UVec3) -> impl Iterator<Item = UVec3> {
    (0..size.element_product()).map(move |i| UVec3::new(i % size.x, i / size.x % size.y, i / size.x / size.y))
}

/// Boxes, some of which are large enough to collapse.
fn maps() -> impl Strategy<Value = Map> {
    prop::collection::vec(([0..30u32, 0..20, 0..6], [1..34u32, 1..34, 1..34], 0..3u8), 0..5).prop_map(
        |boxes| {
            let voxels = |(low, size, red)| {
                all_in(UVec3::from(size)).map(move |at| (at + UVec3::from(low), coloured(red)))
            };
            boxes.into_iter().flat_map(voxels).filter(|(at, _)| at.cmplt(SIZE).all()).collect()
        },
    )
}

fn tree_of(map: &Map) -> Tree {
    Tree::from_voxels(header(SIZE), map.clone())
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn look_ups_iteration_and_neighbours_agree_with_a_map(map in maps()) {
        let tree = tree_of(&map);
        prop_assert_eq!(tree.voxel_count(), map.len() as u64);
        prop_assert!(tree.voxels().collect::<Map>() == map);
        let mut cursor = tree.cursor();
        for at in all_in(SIZE + 2).step_by(7) {
            prop_assert_eq!(tree.get(at), map.get(&at).copied());
            for (kind, reach) in [(Neighbours::Faces, 1), (Neighbours::Edges, 2), (Neighbours::Corners, 3)] {
                let around = all_in(UVec3::splat(3)).map(|step| step.as_ivec3() - 1);
                let steps = around.filter(|step| (1..=reach).contains(&step.abs().element_sum()));
                let expected = steps.map(|step| (at.as_ivec3() + step).as_uvec3()).filter_map(|it| Some((it, *map.get(&it)?)));
                prop_assert!(cursor.neighbours(at, kind).eq(expected));
            }
        }
    }

    #[test]
    fn set_operations_and_edits_give_the_tree_of_their_result(a in maps(), b in maps(), at in [0..40u32, 0..33, 0..21]) {
        let (first, second) = (tree_of(&a), tree_of(&b));
        let kept = |is_shared: bool| a.clone().into_iter().filter(|(at, _)| b.contains_key(at) == is_shared).collect();
        prop_assert!(first.union(&second)? == tree_of(&b.clone().into_iter().chain(a.clone()).collect()));
        prop_assert!(first.intersection(&second)? == tree_of(&kept(true)));
        prop_assert!(first.difference(&second)? == tree_of(&kept(false)));
        let (mut tree, mut map) = (first, a.clone());
        tree.set(at.into(), Some(coloured(77)));
        map.insert(at.into(), coloured(77));
        prop_assert!(tree == tree_of(&map));
        tree.set(at.into(), None);
        map.remove(&at.into());
        prop_assert!(tree == tree_of(&map));
    }

    #[test]
    fn merged_faces_cover_each_bare_face_once(map in maps()) {
        let sides = IVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
        let all = sides.flat_map(|side| map.iter().map(move |(at, voxel)| (at.as_ivec3(), side, voxel.colour)));
        let bare: HashSet<_> = all.filter(|(at, side, _)| !map.contains_key(&(at + side).as_uvec3())).collect();
        let faces = tree_of(&map).merged_faces();
        let behind = |face: Face| (face.corner.as_ivec3() - face.outwards().max(IVec3::ZERO), face.outwards(), face.voxel.colour);
        let units = Vec::from_iter(faces.iter().flat_map(|face| face.units()).map(behind));
        prop_assert!(units.len() == bare.len() && HashSet::from_iter(units) == bare && faces.len() < 300);
    }

    #[test]
    fn merging_on_the_same_grid_copies_and_turns_exactly(map in maps()) {
        let quarter_turn = DAffine3::from_rotation_translation(DQuat::from_rotation_z(90f64.to_radians()), DVec3::X * 33.0);
        let merged = merge(&[(&tree_of(&map), quarter_turn)], None, Grid::of_size(UVec3::new(33, 40, 21)))?;
        let expected: Map = map.iter().map(|(at, &voxel)| (UVec3::new(32 - at.y, at.x, at.z), voxel)).collect();
        prop_assert!(merged.voxels().collect::<Map>() == expected);
    }
}

#[test]
fn what_is_uniform_collapses_even_in_the_largest_tree() {
    let side = UVec3::splat(MAX_SIDE);
    let mut tree = Tree::cuboid(header(side), UVec3::ZERO..side, coloured(1));
    assert_eq!((tree.voxel_count(), tree.cell_count(7)), (1 << 48, 0));
    tree.set(side - 1, None);
    assert_eq!((tree.voxel_count(), tree.cell_count(0), tree.get(side - 1)), ((1 << 48) - 1, 63, None));
    tree.set(side - 1, Some(coloured(1)));
    assert_eq!(tree.cell_count(7), 0);
}

#[test]
fn coarse_levels_hold_means_in_linear_light() {
    let voxel =
        |grey: u8, normal: Vec3| Voxel { colour: [grey; 3], normal: Normal::new(normal), material: 0 };
    let voxels = [(UVec3::ZERO, voxel(0, Vec3::X)), (UVec3::ONE, voxel(200, Vec3::Y))];
    let coarse = Tree::from_voxels(header(UVec3::splat(16)), voxels).coarsened(1);
    assert_eq!((coarse.header().grid.size.x, coarse.header().grid.pitch), (4, 4.0));
    assert_eq!(Vec::from_iter(coarse.voxels()), [(UVec3::ZERO, voxel(146, Vec3::X + Vec3::Y))]);
    assert!((0..=255).all(|byte| srgb(linear([byte; 3])) == [byte; 3]));
}

#[test]
fn derived_normals_follow_a_ball_and_thin_walls() {
    let size = UVec3::splat(48);
    let mean_error = |is_filled: &dyn Fn(Vec3) -> bool, truth: &dyn Fn(Vec3) -> Vec3, is_signed: bool| {
        let offset = |at: UVec3| at.as_vec3() - 23.4;
        let voxels = all_in(size).filter(|&at| is_filled(offset(at))).map(|at| (at, Voxel::default()));
        let tree =
            Tree::from_voxels(Header::new(Grid::of_size(size), Streams::NONE), voxels).with_derived_normals();
        let inner = tree.voxels().filter(|(at, it)| offset(*at).length() < 21.0 && it.normal != Normal::NONE);
        let cosines = inner.map(|(at, voxel)| voxel.normal.vector().dot(truth(offset(at)).normalize()));
        let angles = Vec::from_iter(
            cosines.map(|it| (if is_signed { it } else { it.abs() }).min(1.0).acos().to_degrees()),
        );
        assert!(angles.len() > 900);
        angles.iter().sum::<f32>() / angles.len() as f32
    };
    let slope = Vec3::new(0.3, 1.0, 0.45);
    let errors = [
        mean_error(&|point| point.length() < 20.0, &|point| point, true),
        mean_error(&|point| (point.length() - 19.0).abs() < 0.5, &|point| point, false),
        mean_error(&|point| point.dot(slope).abs() < 0.5, &|_| slope, false),
        mean_error(&|point| point.x.abs() < 0.5, &|_| Vec3::X, false),
    ];
    assert!(errors.iter().all(|&degrees| degrees < 7.0) && errors[3] < 0.1, "{errors:?}");
}

#[test]
fn an_equation_fills_the_voxels_whose_centres_it_holds() {
    type Truth = fn(f64, f64, f64) -> f64;
    let cases: [(&str, Truth); 6] = [
        ("sqrt(x*x+y*y+z*z)-0.8", |x, y, z| (x * x + y * y + z * z).sqrt() - 0.8),
        ("SIN(7*x)*cos(5*y) < z^3", |x, y, z| (7.0 * x).sin() * (5.0 * y).cos() - z.powi(3)),
        ("max(abs(x), -y, z**-2 - 9) - 5e-1", |x, y, z| x.abs().max(-y).max(z.powi(-2) - 9.0) - 0.5),
        ("mod(x, .3) + atan2(y, z)/20 - .11", |x, y, z| x.rem_euclid(0.3) + y.atan2(z) / 20.0 - 0.11),
        ("-x^2 + tan(3*y)/z + 2^floor(4*z)", |x, y, z| {
            -x * x + (3.0 * y).tan() / z + (4.0 * z).floor().exp2()
        }),
        ("ln(x + 1.5) - exp(y)*atan(z*pi)", |x, y, z| {
            (x + 1.5).ln() - y.exp() * (z * std::f64::consts::PI).atan()
        }),
    ];
    let grid = Grid::around(Solid::BOUNDS, 70);
    for (text, truth) in cases {
        let tree = Solid::new(Arc::new(text.parse::<Equation>().unwrap()), grid).fetch(&|_| true).unwrap();
        for at in all_in(grid.size) {
            let DVec3 { x, y, z } = (at.as_dvec3() + 0.5) / 35.0 - 1.0;
            assert!(
                truth(x, y, z).abs() < 1e-9 || tree.get(at).is_some() == (truth(x, y, z) < 0.0),
                "{text} at {at}"
            );
        }
    }
    for (text, cause) in [("2x", "operator"), ("sqrt(x", "`)`"), ("w + 1", "at `w + 1`"), ("", "at its end")]
    {
        assert!(text.parse::<Equation>().unwrap_err().to_string().contains(cause), "{text}");
    }
    assert!("(".repeat(100_000).parse::<Equation>().is_err());
}

#[test]
fn a_closure_is_not_asked_about_empty_space() {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    let value = |point: DVec3| {
        CALLS.fetch_add(1, Ordering::Relaxed);
        point.length() - 0.001
    };
    let solid =
        Solid::new(Arc::new(Function { value, steepness: 1.0 }), Grid::around(Solid::BOUNDS, MAX_SIDE));
    let volume = 4.0 / 3.0 * std::f64::consts::PI * 32.768f64.powi(3);
    assert!((solid.fetch(&|_| true).unwrap().voxel_count() as f64 / volume - 1.0).abs() < 0.01);
    assert!(CALLS.load(Ordering::Relaxed) < 1_000_000);
}

#[test]
fn a_thin_shell_stays_closed_when_it_is_turned_shrunk_or_bent() {
    let cuboid = |low: u32| {
        Tree::cuboid(header(UVec3::splat(60)), UVec3::splat(low)..UVec3::splat(60 - low), coloured(1))
    };
    let shell = cuboid(0).difference(&cuboid(1)).unwrap();
    let moves =
        all_in(UVec3::new(2, 3, 2)).map(|at| DVec3::X * f64::from(at.y * at.y * (1 + at.x)) * 2.0).collect();
    let lattice =
        Lattice::new([DVec3::splat(-30.0), DVec3::splat(30.0)], UVec3::new(2, 3, 2), moves).unwrap();
    for (scale, lattice) in [(0.13, None), (0.7, None), (0.6, Some(&lattice))] {
        let turn = DQuat::from_axis_angle(DVec3::new(1.0, 2.0, 3.0).normalize(), 0.7);
        let place = DAffine3::from_scale_rotation_translation(
            DVec3::splat(scale),
            turn,
            turn * DVec3::splat(-30.0 * scale),
        );
        let grid = Grid { size: UVec3::splat(100), origin: DVec3::splat(-50.0), pitch: 1.0 };
        let tree = merge(&[(&shell, place)], lattice, grid).unwrap();
        let moved = |point: DVec3| lattice.map_or(point, |it| it.deform(point)) + 50.0;
        let (mut flooded, mut pending) = (HashSet::new(), vec![moved(DVec3::ZERO).as_ivec3()]);
        while let Some(at) = pending.pop() {
            assert!(at.min_element() > 0 && at.max_element() < 99, "a leak at scale {scale}");
            if tree.get(at.as_uvec3()).is_none() && flooded.insert(at) {
                pending.extend(Neighbours::Faces.offsets().map(|step| at + step));
            }
        }
        assert!(flooded.len() as f64 > 0.8 * (58.0 * scale - 2.0).powi(3));
        let far_corner = moved(place.transform_point3(DVec3::new(30.0, 59.5, 30.0))).as_uvec3();
        assert!(tree.cursor().neighbours(far_corner, Neighbours::Corners).count() > 0);
    }
}
