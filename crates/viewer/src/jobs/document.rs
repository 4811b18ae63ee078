//! The open file, and what is kept of it between jobs.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use meshkiln::formats::voxels::{holds_voxels, read_world};
use meshkiln::glam::DVec3;
use meshkiln::scene::Hull;
use meshkiln::{LiveScene, Remesher, Runtime, Scene, formats};

use crate::command::Setting;
use crate::{Failure, locked};

/// A scene that can be drawn.
pub struct Model {
    pub live: Mutex<LiveScene>,
    pub hull: Hull,
    /// Where it is best seen from.
    pub direction: DVec3,
    pub counts: [(&'static str, u64); 5],
    pub is_all_voxels: bool,
}

impl Model {
    pub fn new(scene: &Scene, runtime: &Runtime) -> Result<Arc<Self>, Failure> {
        let live = LiveScene::new(scene, runtime)?;
        let counts = [
            ("Triangles", scene.triangle_count()),
            ("Vertices", scene.count_drawn(|primitive| primitive.positions.len())),
            ("Materials", scene.materials.len() as u64),
            ("Textures", scene.images.len() as u64),
            ("Voxel objects", scene.voxels.len() as u64),
        ];
        let (hull, direction, is_all_voxels) =
            (live.hull().clone(), live.direction(), scene.meshes.is_empty());
        Ok(Arc::new(Self { live: Mutex::new(live), hull, direction, counts, is_all_voxels }))
    }
}

self_cell::self_cell! {
    struct Stages {
        owner: Arc<Scene>,
        #[not_covariant]
        dependent: Remesher,
    }
}

pub struct Document {
    pub path: PathBuf,
    /// The options that it was read with.
    pub reading: Vec<Setting>,
    pub model: Arc<Model>,
    pub warnings: Vec<String>,
    /// What jobs on meshes read of the file. Voxels become that only when one asks.
    meshes: Mutex<Option<Arc<Scene>>>,
    stages: Mutex<Option<Stages>>,
}

impl Document {
    pub fn open(path: PathBuf, reading: Vec<Setting>, runtime: &Runtime) -> Result<Self, Failure> {
        let scene = read_world(&path, &Setting::read_options(&reading)?)?.undeformed();
        let (model, warnings) = (Model::new(&scene, runtime)?, scene.source.warnings.clone());
        let meshes = Mutex::new((!holds_voxels(&path)).then(|| Arc::new(scene)));
        Ok(Self { path, reading, model, warnings, meshes, stages: Mutex::default() })
    }

    pub fn meshes(&self) -> Result<Arc<Scene>, Failure> {
        let mut slot = locked(&self.meshes);
        let meshes = match slot.take() {
            Some(meshes) => meshes,
            None => Arc::new(formats::read(&self.path, &Setting::read_options(&self.reading)?)?),
        };
        Ok(slot.insert(meshes).clone())
    }

    /// Runs `job` with the remesher, once no other has it.
    pub fn with_remesher<T>(&self, job: impl FnOnce(&mut Remesher) -> T) -> Result<T, Failure> {
        let (meshes, mut slot) = (self.meshes()?, locked(&self.stages));
        let stages = slot.get_or_insert_with(|| Stages::new(meshes, |scene| Remesher::new(scene)));
        Ok(stages.with_dependent_mut(|_, remesher| job(remesher)))
    }
}
