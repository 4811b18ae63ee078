//! Inputs and results in memory, for front ends that run a job the same way with and without files.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use glam::DAffine3;
use meshkiln_formats::voxels::{World, read_world};
use meshkiln_formats::{self as formats, ReadError, ReadOptions, WriteOptions, WriteReport};
use meshkiln_geometry::Cells;
use meshkiln_scene::{Pixels, Radiance, Scene, Surface, VoxelObject};
use meshkiln_voxel::Tree;

use crate::synth::Example;
use crate::{Error, LooseMap, Rendered};

/// A scene, with all that is needed to write it as its job would have.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// The model itself.
    pub scene: Scene,
    /// The maps that go beside it.
    pub maps: Vec<LooseMap>,
    /// How to compress it and encode its textures, and the files that it came from and must not replace.
    pub write: WriteOptions,
}

/// A grid of numbers, some perhaps undecided. One layer is a flat grid.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    /// The numbers.
    pub cells: Cells<Option<u32>>,
    /// Names for any of them. The rest are named by their digits.
    pub names: BTreeMap<u32, String>,
}

impl Labels {
    pub(crate) fn name(&self, number: u32) -> String {
        self.names.get(&number).cloned().unwrap_or_else(|| number.to_string())
    }
}

/// What stands in for a file.
#[derive(Clone, Debug)]
pub enum Held {
    /// For a file of meshes.
    Model(Arc<Model>),
    /// For a file of voxels.
    Voxels(Arc<Tree>),
    /// For a picture.
    Picture(Pixels),
    /// For an environment.
    Light(Arc<Radiance>),
    /// For a label grid or one of Merrell's models.
    Labels(Labels),
}

/// What synthesis made. Each list has an item for every value that a cell can hold.
#[derive(Clone, Debug, Default)]
pub struct Pattern {
    /// Indices into the lists.
    pub cells: Cells<u32>,
    /// The example's own numbers, or else the indices.
    pub numbers: Vec<u32>,
    /// The names that constraints use.
    pub names: Vec<String>,
    /// The tiles of the picture; empty in 3D.
    pub tiles: Vec<Pixels>,
}

/// What a job would have written.
#[derive(Debug, Default)]
pub struct Kept {
    /// The result, then its lower levels of detail.
    pub models: Vec<Model>,
    /// The result, if it is voxels.
    pub voxels: Option<Tree>,
    /// Rendered frames, each also as it is shown.
    pub frames: Vec<(Rendered, Pixels)>,
    /// A synthesised grid.
    pub pattern: Option<Pattern>,
}

/// Takes the place of some of a job's files. By default it holds nothing and keeps nothing.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    inputs: Arc<HashMap<PathBuf, Held>>,
    kept: Option<Arc<Mutex<Kept>>>,
    pub(crate) watcher: Option<Watcher>,
}

type Watch = dyn Fn(&Example, &Cells<u32>) + Send + Sync;

#[derive(Clone)]
pub(crate) struct Watcher(pub Arc<Watch>);

impl std::fmt::Debug for Watcher {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Watcher")
    }
}

impl Memory {
    /// Holds `inputs` under paths whose extensions suit them. If it `keeps`, the result is not written, and
    /// [`Memory::take`] has it afterwards.
    pub fn new(inputs: HashMap<PathBuf, Held>, keeps: bool) -> Self {
        Self { inputs: Arc::new(inputs), kept: keeps.then(Arc::default), watcher: None }
    }

    /// Shows `watcher` a synthesis from time to time, and its result. An undecided cell has the value after the last.
    pub fn watched_by(self, watcher: impl Fn(&Example, &Cells<u32>) + Send + Sync + 'static) -> Self {
        Self { watcher: Some(Watcher(Arc::new(watcher))), ..self }
    }

    /// Whether results stay here.
    pub fn keeps(&self) -> bool {
        self.kept.is_some()
    }

    /// What stands in for `path`.
    pub fn get(&self, path: &Path) -> Option<&Held> {
        self.inputs.get(path)
    }

    /// What has been kept, by this memory or by its clones.
    pub fn take(&self) -> Kept {
        self.keep(std::mem::take).unwrap_or_default()
    }

    /// Runs `change` on the results, if they stay here.
    pub(crate) fn keep<T>(&self, change: impl FnOnce(&mut Kept) -> T) -> Option<T> {
        Some(change(&mut self.kept.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner)))
    }

    /// [`formats::read`], from here if `path` is held.
    pub fn read(&self, path: &Path, options: &ReadOptions) -> Result<Scene, Error> {
        if self.get(path).is_none() {
            return Ok(formats::read(path, options)?);
        }
        let mut scene = self.read_world(path, options)?.scene;
        scene.turn_voxels_into_meshes(Surface::Smooth)?;
        Ok(scene)
    }

    /// [`read_world`], likewise.
    pub(crate) fn read_world(&self, path: &Path, options: &ReadOptions) -> Result<World, ReadError> {
        let scene = match self.get(path) {
            Some(Held::Model(model)) => {
                let mut scene = model.scene.clone();
                options.apply(&mut scene).map_err(|fault| ReadError { file: path.to_owned(), fault })?;
                scene
            }
            Some(Held::Voxels(tree)) => {
                let object = VoxelObject { source: tree.clone(), transform: DAffine3::IDENTITY };
                Scene { voxels: vec![object], ..Scene::default() }
            }
            _ => return read_world(path, options),
        };
        Ok(World { scene, lattice: None })
    }

    /// [`formats::read_environment`], from here if `path` is held.
    pub fn read_environment(&self, path: &Path) -> Result<Arc<Radiance>, ReadError> {
        match self.get(path) {
            Some(Held::Light(light)) => Ok(light.clone()),
            _ => formats::read_environment(path).map(Arc::new),
        }
    }

    pub(crate) fn read_pixels(&self, path: &Path) -> Result<Pixels, ReadError> {
        match self.get(path) {
            Some(Held::Picture(picture)) => Ok(picture.clone()),
            _ => formats::synthesis::read_pixels(path),
        }
    }

    /// Keeps `scene` as the level of detail numbered `level`, or else writes it to `path`.
    pub(crate) fn write(
        &self,
        scene: Scene,
        level: usize,
        path: &Path,
        options: &WriteOptions,
    ) -> Result<WriteReport, Error> {
        if !self.keeps() {
            return Ok(formats::write(&scene, path, options)?);
        }
        self.keep_model(level, |model| {
            model.scene = scene;
            // They have been given once.
            model.scene.source.warnings.clear();
            model.write = options.clone();
        });
        Ok(WriteReport::default())
    }

    pub(crate) fn keep_model(&self, level: usize, change: impl FnOnce(&mut Model)) {
        self.keep(|kept| {
            kept.models.resize_with(kept.models.len().max(level + 1), Model::default);
            change(&mut kept.models[level]);
        });
    }
}
