//! What the remesher makes of shapes whose volume and outline are known.

use glam::{Quat, Vec3};
use meshkiln_geometry::shapes::{cuboid, grid, sphere};
use meshkiln_geometry::{Health, Progress, TriangleMesh, pieces};
use meshkiln_remesh::{Error, Options, remesh};
use meshkiln_simplify::simplify;
use meshkiln_trace::Tracer;

fn options(resolution: u32, triangles: Option<usize>) -> Options {
    let simplify = triangles.map(|_| meshkiln_simplify::Options { triangles, ..Default::default() });
    Options { resolution: Some(resolution), simplify, ..Options::default() }
}

fn run(source: &TriangleMesh, options: Options) -> TriangleMesh {
    let surface = remesh(source, &Tracer::new(source), &options, &Progress::none()).unwrap();
    let mesh = match options.simplify {
        Some(target) => simplify(&surface, &target, &Progress::none()).unwrap().mesh,
        None => surface.mesh,
    };
    assert!(Health::of(&mesh).is_watertight(), "{}", Health::of(&mesh));
    mesh
}

fn turned(mut mesh: TriangleMesh, angle: f32) -> TriangleMesh {
    let rotation = Quat::from_axis_angle(Vec3::new(1.0, 2.0, 3.0).normalize(), angle);
    mesh.positions.iter_mut().for_each(|position| *position = rotation * *position);
    mesh
}

fn joined(mut mesh: TriangleMesh, other: TriangleMesh) -> TriangleMesh {
    mesh.append(&other);
    mesh
}

fn volume(mesh: &TriangleMesh) -> f64 {
    pieces(mesh).iter().map(|piece| piece.volume).sum()
}

#[test]
fn a_cube_gives_twelve_triangles_on_its_own_corners() {
    for (angle, resolution) in [(0.0, 16), (0.0, 200), (0.4, 64), (1.1, 150), (2.0, 97)] {
        let mut cube = turned(cuboid(Vec3::ZERO, Vec3::ONE), angle);
        cube.triangles[..5].iter_mut().for_each(|triangle| triangle.reverse());
        let mesh = run(&cube, options(resolution, Some(10_000)));
        assert_eq!(mesh.triangles.len(), 12, "{angle} {resolution}");
        assert!(
            cube.positions.iter().all(|corner| mesh.positions.iter().any(|p| p.distance(*corner) < 1e-4))
        );
    }
}

#[test]
fn crossing_parts_become_their_union_with_sharp_creases() {
    let cross = joined(cuboid(Vec3::ZERO, Vec3::ONE), cuboid(Vec3::splat(0.5), Vec3::splat(1.5)));
    let cross = turned(joined(cross, sphere(Vec3::splat(0.3), 0.1, 8)), 0.7);
    let simple = run(&cross, options(64, Some(10_000)));
    assert!(
        (volume(&simple) - 1.875).abs() < 1e-3 && simple.triangles.len() < 60,
        "{} {}",
        volume(&simple),
        simple.triangles.len()
    );

    // Without simplifying, chamfered edges would leave triangles a third of a voxel from the source.
    let (dense, tracer) = (run(&cross, options(64, None)), Tracer::new(&cross));
    let voxel = tracer.bounds().size() / 64.0;
    let is_off = |&t: &usize| tracer.distance(dense.corners(t).into_iter().sum::<Vec3>() / 3.0) > 0.1 * voxel;
    let off = (0..dense.triangles.len()).filter(is_off).count();
    assert!(off * 200 < dense.triangles.len(), "{off} of {}", dense.triangles.len());
}

#[test]
fn a_sheet_gets_the_thickness_that_was_asked_for() {
    for angle in [0.0, 0.9] {
        let sheet = turned(grid(1, 1, |uv| uv.extend(0.0)), angle);
        let mesh = run(&sheet, Options { thickness: Some(0.004), ..options(64, Some(2000)) });
        assert!((volume(&mesh) / 0.004 - 1.0).abs() < 0.05, "{}", volume(&mesh));
    }
}

#[test]
fn a_wire_thinner_than_a_voxel_survives_whole() {
    let along = |t: f32| Vec3::new((5.0 * t).cos(), 2.0 * t, (5.0 * t).sin());
    let wire =
        grid(4, 100, |uv| along(uv.y) + Quat::from_rotation_x(uv.x * std::f32::consts::TAU) * Vec3::Y * 1e-3);
    let mesh = run(&joined(wire, sphere(along(0.0), 0.4, 30)), options(64, Some(1000)));
    let tracer = Tracer::new(&mesh);
    assert_eq!(pieces(&mesh).len(), 1);
    assert!((10..=100).all(|step| tracer.distance(along(step as f32 / 100.0)) < 0.02));
}

#[test]
fn the_interior_goes_unless_a_shell_is_asked_for() {
    let nested = joined(sphere(Vec3::ZERO, 1.0, 40), sphere(Vec3::ZERO, 0.5, 40));
    let radii = |shell: bool| {
        let mesh = run(&nested, Options { shell, ..options(48, Some(8000)) });
        let mut radii: Vec<_> = pieces(&mesh)
            .iter()
            .map(|piece| (piece.bounds.size() * 5.0).round() / 10.0 * piece.volume.signum() as f32)
            .collect();
        radii.sort_by(f32::total_cmp);
        radii
    };
    assert_eq!(radii(false), [1.0]);
    assert_eq!(radii(true), [-1.0, -0.5, 0.5, 1.0]);
}

#[test]
fn nothing_is_fattened() {
    let mesh = run(&sphere(Vec3::ZERO, 1.0, 200), options(24, None));
    assert!(mesh.positions.iter().all(|position| (position.length() - 1.0).abs() < 2e-3));
}

#[test]
fn a_model_with_no_extent_is_refused() {
    let point = TriangleMesh { positions: vec![Vec3::ONE], triangles: vec![[0; 3]] };
    for mesh in [TriangleMesh::default(), point] {
        assert_eq!(
            remesh(&mesh, &Tracer::new(&mesh), &Options::default(), &Progress::none()).unwrap_err(),
            Error::NoSurface
        );
    }
}
