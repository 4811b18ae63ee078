//! The main job on real models.

mod common;

use meshkiln::geometry::{Health, pieces, self_intersecting_triangles};
use meshkiln::stages::trace::Tracer;
use meshkiln::{Files, Quality, RemeshOptions, formats};

#[test]
#[ignore = "needs the outside corpus (MESHKILN_CORPUS)"]
fn every_model_is_written_watertight_and_close_to_its_source() {
    let models = std::path::PathBuf::from(std::env::var_os("MESHKILN_CORPUS").unwrap()).join("corpus/models");
    let paths = std::fs::read_dir(models).unwrap().map(|entry| entry.unwrap().path());
    let paths: Vec<_> = paths.filter(|path| formats::Format::of(path).is_some()).collect();
    assert!(!paths.is_empty());
    let (folder, mut options) =
        (tempfile::tempdir().unwrap(), RemeshOptions { is_static: true, ..Default::default() });
    options.paint.texture = 512;
    let files = Files { output: folder.path().join("result.glb"), ..Files::default() };
    for path in &paths {
        let report = files.remesh(Some(path), &options, &common::cpu()).unwrap().report;
        let [source, result] = [path, &files.output]
            .map(|path| formats::read(path, &Default::default()).unwrap().flatten().unwrap());
        assert!(result.mesh.triangles.len() <= 10_000, "{path:?}");
        let (source, result) = (
            source.mesh,
            result.mesh.subset(|triangle| result.parts[result.part_of(triangle)].material == Some(0)),
        );
        assert!(Health::of(&result).is_watertight() && self_intersecting_triangles(&result) == 0, "{path:?}");
        assert!(report.atlas.unwrap().uv_stretch <= 1.03, "{path:?}");
        let tracer = Tracer::new(&source);
        let far = result
            .positions
            .iter()
            .filter(|&&position| tracer.distance(position) > 0.01 * tracer.bounds().size());
        assert!(far.count() * 50 < result.positions.len(), "{path:?}");
    }
}

#[test]
#[ignore = "needs the outside corpus (MESHKILN_CORPUS)"]
fn a_character_is_sound_in_the_pose_of_its_nodes() {
    let corpus = std::path::PathBuf::from(std::env::var_os("MESHKILN_CORPUS").unwrap());
    let source = formats::read(&corpus.join("corpus/models/lumberjack.glb"), &Default::default()).unwrap();
    for quality in [Quality::Draft, Quality::Normal] {
        let mut options = RemeshOptions { quality, ..Default::default() };
        options.paint.texture = 64;
        let result = meshkiln::remesh(&source, &options, &common::cpu()).unwrap().0;
        let posed = meshkiln::geometry::topology::weld(&result.flatten().unwrap().mesh);
        assert!(!result.skins.is_empty() && self_intersecting_triangles(&posed) == 0);
        assert!(pieces(&posed).iter().all(|piece| piece.volume > 0.0));
    }
}
