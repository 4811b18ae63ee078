//! `unwrap` changes nothing that can be seen.

mod common;

use meshkiln::geometry::overlapping_uv_triangles;
use meshkiln::{UnwrapOptions, unwrap};

#[test]
fn old_uvs_move_up_with_their_textures() {
    let source = meshkiln::sample();
    let (result, report) = unwrap(&source, &UnwrapOptions::default(), &common::cpu()).unwrap();
    let (before, after) = (source.flatten().unwrap(), result.flatten().unwrap());
    assert_eq!(
        (report.triangles, after.mesh.triangles.len()),
        (before.mesh.triangles.len(), report.triangles)
    );
    for (&old, &new) in before.mesh.triangles.as_flattened().iter().zip(after.mesh.triangles.as_flattened()) {
        let (old, new) = (old as usize, new as usize);
        assert_eq!(before.mesh.positions[old], after.mesh.positions[new]);
        assert_eq!(
            (before.normals[old], before.uv_sets[0][old]),
            (after.normals[new], after.uv_sets[1][new])
        );
    }
    assert_eq!(result.materials[0].base_colour_texture.unwrap().uv_set, 1);
    assert_eq!(overlapping_uv_triangles(&after.uv_sets[0], &after.mesh.triangles), 0);
}

#[test]
fn a_format_with_one_uv_set_gets_the_atlas() {
    let folder = tempfile::tempdir().unwrap();
    let [input, output] = ["a.glb", "a.obj"].map(|name| folder.path().join(name));
    meshkiln::formats::write(&meshkiln::sample(), &input, &Default::default()).unwrap();
    let files = meshkiln::Files { output: output.clone(), ..Default::default() };
    let written = files.unwrap(&input, &UnwrapOptions::default(), &common::cpu()).unwrap();
    assert!(written.warnings.iter().any(|warning| warning.contains("textures were dropped")));
    let result = meshkiln::formats::read(&output, &Default::default()).unwrap().flatten().unwrap();
    assert_eq!(overlapping_uv_triangles(&result.uv_sets[0], &result.mesh.triangles), 0);
}
