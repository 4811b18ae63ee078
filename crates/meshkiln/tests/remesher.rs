//! A remesher that keeps its stages gives what a fresh run does, and skips what it says it skips.

mod common;

use std::sync::{Arc, Mutex};

use common::cpu;
use meshkiln::{
    DeviceChoice, Error, Length, Paint, Progress, RemeshOptions, Remesher, Runtime, remesh, sample,
};

const GEOMETRY: [&str; 5] = ["load", "prepare", "remesh", "simplify", "chart"];

fn small() -> RemeshOptions {
    let mut options = RemeshOptions { triangles: Some(400), resolution: Some(32), ..Default::default() };
    options.paint.texture = 64;
    options
}

/// The stages that a runtime has heard from, with how far they had come.
type Heard = Arc<Mutex<Vec<(&'static str, f32)>>>;

fn listening() -> (Runtime, Heard) {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let list = heard.clone();
    let progress = Progress::new(move |stage, done| list.lock().unwrap().push((stage, done)));
    (Runtime::new(DeviceChoice::Cpu, progress), heard)
}

#[test]
fn each_change_reruns_from_its_own_stage_and_gives_what_a_fresh_run_does() {
    type Change = fn(&mut RemeshOptions);
    let changes: [(Change, Option<&str>); 10] = [
        (|_| {}, None),
        (|_| {}, Some("bake")),
        (|options| options.paint.max_distance = Some(Length::Percent(5.0)), Some("pack")),
        (|options| options.paint.texture = 128, Some("chart")),
        (|options| options.crease = Some(20.0), Some("simplify")),
        (|options| options.triangles = Some(300), Some("prepare")),
        (|options| options.watertight = true, Some("load")),
        (|options| options.paint.mode = Paint::Vertex, Some("load")),
        (|options| options.paint.mode = Paint::None, None),
        (|options| options.paint.mode = Paint::Texture, None),
    ];
    let (source, mut options) = (sample(), small());
    let mut remesher = Remesher::new(&source);
    for (step, (change, last_reused)) in changes.into_iter().enumerate() {
        change(&mut options);
        let (kept, report) = remesher.remesh(&options, &cpu()).unwrap();
        let (fresh, fresh_report) = remesh(&source, &options, &cpu()).unwrap();
        assert_eq!(report.reused.last().copied(), last_reused, "step {step}");
        assert!(kept == fresh, "step {step}");
        let seconds = fresh_report.seconds.clone();
        assert_eq!(meshkiln::RemeshReport { seconds, reused: Vec::new(), ..report }, fresh_report);
    }
}

fn assert_a_new_texture_size_skips_geometry(source: &meshkiln::Scene, mut options: RemeshOptions) {
    let mut remesher = Remesher::new(source);
    let (_, first) = remesher.remesh(&options, &cpu()).unwrap();
    options.paint.texture /= 2;
    let (runtime, heard) = listening();
    let (_, second) = remesher.remesh(&options, &runtime).unwrap();
    println!("first {:?}\nsecond {:?}", first.seconds, second.seconds);
    assert_eq!((second.reused.as_slice(), second.texture), (&GEOMETRY[..], options.paint.texture));
    let is_late = |&(stage, done): &(&str, f32)| stage == "bake" || (stage == "unwrap" && done > 0.5);
    let heard = heard.lock().unwrap();
    assert!(!heard.is_empty() && heard.iter().all(is_late), "{heard:?}");
}

#[test]
fn a_new_texture_size_skips_geometry() {
    assert_a_new_texture_size_skips_geometry(&sample(), small());
}

#[test]
#[ignore = "needs the outside corpus (MESHKILN_CORPUS)"]
fn a_new_texture_size_skips_the_geometry_of_a_large_model() {
    let corpus = std::path::PathBuf::from(std::env::var_os("MESHKILN_CORPUS").unwrap());
    let car =
        meshkiln::formats::read(&corpus.join("corpus/models/car_650k.glb"), &Default::default()).unwrap();
    assert_a_new_texture_size_skips_geometry(&car, RemeshOptions::default());
}

#[test]
fn a_cancelled_run_leaves_nothing_stale() {
    let (source, mut options) = (sample(), small());
    let mut remesher = Remesher::new(&source);
    remesher.remesh(&options, &cpu()).unwrap();
    options.triangles = Some(200);
    let cancelled = cpu();
    cancelled.progress.cancel();
    assert!(matches!(remesher.remesh(&options, &cancelled), Err(Error::Cancelled(_))));
    assert!(remesher.remesh(&options, &cpu()).unwrap().0 == remesh(&source, &options, &cpu()).unwrap().0);
}
