//! The simplifier on meshes whose right answer is known.

use glam::Vec3;
use meshkiln_geometry::shapes::{grid, sphere, torus};
use meshkiln_geometry::{Health, Progress, TriangleMesh};
use meshkiln_simplify::{Options, Simplified, Surface, simplify};

fn to_budget(surface: Surface, triangles: usize) -> Simplified {
    simplify(&surface, &Options { triangles: Some(triangles), ..Options::default() }, &Progress::none())
        .unwrap()
}

fn ball() -> Surface {
    Surface::of_mesh(&sphere(Vec3::ZERO, 1.0, 160))
}

/// The greatest distance from the unit sphere among the corners, edge middles and centroids.
fn error_from_sphere(mesh: &TriangleMesh) -> f32 {
    let points = |[a, b, c]: [Vec3; 3]| [a, a.midpoint(b), (a + b + c) / 3.0];
    (0..mesh.triangles.len())
        .flat_map(|t| points(mesh.corners(t)))
        .map(|p| (p.length() - 1.0).abs())
        .fold(0.0, f32::max)
}

#[test]
fn a_sphere_meets_its_budget_and_stays_round() {
    let Simplified { mesh, report } = to_budget(ball(), 1000);
    assert_eq!((mesh.triangles.len(), report), (1000, Default::default()));
    assert!(Health::of(&mesh).is_watertight());
    // A thousand equal triangles inscribed in the sphere would sag by 0.005.
    assert!(error_from_sphere(&mesh) < 0.01, "{}", error_from_sphere(&mesh));
}

#[test]
fn an_error_limit_is_kept_without_wasting_triangles() {
    for error in [0.003, 0.03] {
        let options = Options { error: Some(error), ..Options::default() };
        let measured = error_from_sphere(&simplify(&ball(), &options, &Progress::none()).unwrap().mesh);
        assert!(measured <= error && measured > error / 5.0, "{measured} for {error}");
    }
}

#[test]
fn the_budget_wins_over_handles_and_pieces() {
    let mut rings = TriangleMesh::default();
    (0..30).for_each(|i| rings.append(&torus(Vec3::Y * i as f32, 1.0 + 0.1 * i as f32, 0.3, 6)));
    for budget in [4, 5, 6, 13, 100, 400] {
        let Simplified { mesh, report } = to_budget(Surface::of_mesh(&rings), budget);
        assert!(
            mesh.triangles.len() <= budget && Health::of(&mesh).is_watertight(),
            "{budget}: {}",
            Health::of(&mesh)
        );
        assert!(report.tunnels_closed + report.links_cut > 0);
    }
}

#[test]
fn triangles_go_where_importance_is_high() {
    let mut surface = ball();
    let heights: Vec<f32> = surface.mesh.positions.iter().map(|position| position.y).collect();
    surface.weigh(|vertex| if heights[vertex] > 0.0 { 100.0 } else { 1.0 });
    let mesh = to_budget(surface, 2000).mesh;
    let upper = mesh.positions.iter().filter(|position| position.y > 0.0).count();
    assert!(upper > 3 * (mesh.positions.len() - upper), "{upper} of {}", mesh.positions.len());
}

#[test]
fn regularizing_evens_out_the_triangles() {
    let mut cigar = sphere(Vec3::ZERO, 1.0, 100);
    cigar.positions.iter_mut().for_each(|position| position.y *= 8.0);
    let mean_aspect = |regularize: bool| {
        let options = Options { triangles: Some(1000), regularize, ..Options::default() };
        let mesh = simplify(&Surface::of_mesh(&cigar), &options, &Progress::none()).unwrap().mesh;
        let aspect = |t: usize| {
            let [a, b, c] = mesh.corners(t);
            a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a))
                / mesh.area_normal(t).length()
        };
        (0..mesh.triangles.len()).map(aspect).sum::<f32>() / mesh.triangles.len() as f32
    };
    assert!(mean_aspect(true) < 0.6 * mean_aspect(false), "{} {}", mean_aspect(true), mean_aspect(false));
}

#[test]
fn an_open_border_keeps_its_outline() {
    let sheet = grid(30, 30, |uv| uv.extend(0.0));
    let mesh = to_budget(Surface::of_mesh(&sheet), 20).mesh;
    let area: f32 = (0..mesh.triangles.len()).map(|t| mesh.area_normal(t).z / 2.0).sum();
    assert_eq!(
        Health::of(&mesh),
        Health { pieces: 1, open_edges: Health::of(&mesh).open_edges.max(4), ..Health::default() }
    );
    assert!(mesh.triangles.len() <= 20 && (area - 1.0).abs() < 1e-4);
}
