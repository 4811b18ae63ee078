//! Atlases, judged from their UVs alone.

use glam::{Vec2, Vec3};
use meshkiln_geometry::shapes::{cuboid, grid, sphere, torus};
use meshkiln_geometry::{DisjointSets, Progress, TriangleMesh, overlapping_uv_triangles};
use meshkiln_unwrap::{Atlas, Error, Options, unwrap};
use proptest::prelude::*;

fn checked(mesh: &TriangleMesh, texture: u32, padding: u32) -> Atlas {
    let atlas = unwrap(mesh, &[], &Options { texture, padding: Some(padding) }, &Progress::none()).unwrap();
    let copied: Vec<_> =
        atlas.triangles.iter().map(|t| t.map(|vertex| atlas.vertices[vertex as usize])).collect();
    assert_eq!(copied, mesh.triangles);
    assert!(atlas.uvs.iter().all(|uv| uv.min_element() >= 0.0 && uv.max_element() <= 1.0));
    assert_eq!(overlapping_uv_triangles(&atlas.uvs, &atlas.triangles), 0);
    for (index, [a, b, c]) in corners(&atlas).enumerate() {
        assert!((b - a).perp_dot(c - a) < 0.0 || mesh.area_normal(index) == Vec3::ZERO, "mirrored or empty");
    }
    atlas
}

fn corners(atlas: &Atlas) -> impl Iterator<Item = [Vec2; 3]> {
    atlas.triangles.iter().map(|triangle| triangle.map(|vertex| atlas.uvs[vertex as usize]))
}

/// The L2 stretch of the whole atlas, and its area.
fn stretch_and_area(mesh: &TriangleMesh, atlas: &Atlas) -> (f32, f32) {
    let (mut squared, mut surface, mut area) = (0.0, 0.0, 0.0);
    for (index, [a, b, c]) in
        corners(atlas).enumerate().filter(|(index, _)| mesh.area_normal(*index) != Vec3::ZERO)
    {
        let ([p, q, r], twice) = (mesh.corners(index), (b - a).perp_dot(c - a));
        let along_u = ((q - p) * (c - a).y - (r - p) * (b - a).y) / twice;
        let along_v = ((r - p) * (b - a).x - (q - p) * (c - a).x) / twice;
        let own = mesh.area_normal(index).length() / 2.0;
        squared += own * (along_u.length_squared() + along_v.length_squared()) / 2.0;
        (surface, area) = (surface + own, area + twice.abs() / 2.0);
    }
    ((squared * area).sqrt() / surface, area)
}

#[test]
fn curved_shapes_get_few_charts_little_stretch_and_most_of_the_texture() {
    let hills = grid(90, 90, |uv| uv.extend(0.05 * (uv.x * 20.0).sin() * (uv.y * 17.0).cos()));
    for mesh in [sphere(Vec3::ZERO, 1.0, 50), torus(Vec3::ZERO, 1.0, 0.3, 40), hills] {
        let atlas = checked(&mesh, 1024, 2);
        let (stretch, area) = stretch_and_area(&mesh, &atlas);
        assert!(
            stretch < 1.03 && area > 0.6 && atlas.report.charts < 150,
            "{stretch} {area} {:?}",
            atlas.report
        );
        assert!(
            (atlas.report.utilisation - area).abs() < 0.01 && (atlas.report.stretch - stretch).abs() < 0.01
        );
    }
}

#[test]
fn charts_keep_their_padding() {
    let mut mesh = cuboid(Vec3::ZERO, Vec3::new(1.0, 2.0, 0.1));
    mesh.append(&torus(Vec3::splat(3.0), 1.0, 0.2, 6));
    for padding in [1, 4, 16] {
        let atlas = checked(&mesh, 512, padding);
        let mut charts = DisjointSets::new(atlas.uvs.len());
        atlas
            .triangles
            .iter()
            .for_each(|&[a, b, c]| [b, c].into_iter().for_each(|other| charts.join(a, other)));
        let spots: Vec<_> = (0..atlas.uvs.len() as u32).collect();
        for (&a, &b) in spots.iter().flat_map(|a| spots.iter().map(move |b| (a, b))) {
            if atlas.uvs[a as usize] == atlas.uvs[b as usize] {
                charts.join(a, b);
            }
        }
        let (_, chart_of) = charts.into_labels();
        for (from, to) in atlas.triangles.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]) {
            let (start, step) = (atlas.uvs[from as usize], atlas.uvs[to as usize] - atlas.uvs[from as usize]);
            for (uv, _) in
                atlas.uvs.iter().zip(&chart_of).filter(|(_, chart)| **chart != chart_of[from as usize])
            {
                let nearest = start + step * ((uv - start).dot(step) / step.length_squared()).clamp(0.0, 1.0);
                assert!(uv.distance(nearest) * 512.0 >= padding as f32 - 1e-3);
            }
        }
    }
}

#[test]
fn padding_narrows_when_the_charts_could_not_fit() {
    let mut shards = TriangleMesh::default();
    (0..2000).for_each(|i| shards.append(&grid(1, 1, |uv| uv.extend(i as f32))));
    assert!(checked(&shards, 32, 4).report.padding < 1.0);
}

#[test]
fn density_shares_out_the_texels() {
    let mut squares = grid(1, 1, |uv| uv.extend(0.0));
    squares.append(&grid(1, 1, |uv| uv.extend(1.0)));
    let atlas = unwrap(&squares, &[1.0, 1.0, 0.25, 0.25], &Options::default(), &Progress::none()).unwrap();
    let areas: Vec<f32> = corners(&atlas).map(|[a, b, c]| (b - a).perp_dot(c - a)).collect();
    assert!((areas[0] / areas[3] - 4.0).abs() < 1e-3);
}

#[test]
fn a_mesh_without_area_is_refused() {
    let line =
        TriangleMesh { positions: vec![Vec3::ZERO, Vec3::X, Vec3::X * 2.0], triangles: vec![[0, 1, 2]] };
    assert_eq!(unwrap(&line, &[], &Options::default(), &Progress::none()), Err(Error::NoSurface));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 48, ..Default::default() })]
    /// Few places for many triangles: non-manifold, misoriented, repeated and degenerate ones abound.
    #[test]
    fn any_soup_unwraps_without_overlap(
        points in prop::collection::vec(prop::array::uniform3(0u8..5), 24),
        triangles in prop::collection::vec(prop::array::uniform3(0u32..24), 0..150),
        squash in prop::sample::select(vec![1.0f32, 1e-2, 1e-5]),
    ) {
        let positions = points.into_iter().map(|p| Vec3::from(p.map(f32::from)) * Vec3::new(1.0, 1.0, squash)).collect();
        let mut mesh = TriangleMesh { positions, triangles };
        mesh.append(&grid(1, 1, |uv| uv.extend(0.0)));
        checked(&mesh, 256, 2);
    }
}

#[test]
fn a_sheet_with_faces_on_both_sides_is_two_sheets_and_not_a_heap_of_triangles() {
    let front = grid(30, 30, |uv| uv.extend(0.1 * (3.0 * uv.x).sin()));
    let mut both = front.clone();
    both.triangles.extend(front.triangles.iter().map(|&[a, b, c]| [a, c, b]));
    let [one, two] = [&front, &both].map(|mesh| checked(mesh, 1024, 2).report.charts);
    assert!(two <= 3 * one, "{two} charts, and {one} for one side");
}
