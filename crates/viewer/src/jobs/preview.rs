//! Runs a command line with its result kept in memory, and readies that to be drawn.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use eframe::egui::{ColorImage, Context};
use meshkiln::geometry::Cells;
use meshkiln::memory::{Kept, Memory};
use meshkiln::scene::VoxelObject;
use meshkiln::stages::compute::{self, Device, GpuOptions};
use meshkiln::synth::Example;
use meshkiln::{RenderOptions, Runtime, Scene, Seconds, stylize_cloud};
use meshkiln_commands::{Command, Outcome};

use super::{Atlas, Document, Model};
use crate::command::Line;
use crate::picture::{Splats, image_of};
use crate::{Failure, locked};

/// A solve is slowed to show at least this many steps, each for this long. Most would be over within a frame.
const STEPS_SHOWN: f32 = 40.0;
const STEP_TIME: Duration = Duration::from_millis(20);
const GRID_SIDE: u32 = 2048;
const MOST_SWATCHES: usize = 256;

pub enum Content {
    Model(Arc<Model>),
    Splats(Arc<Splats>),
    Lighting(Arc<RenderOptions>),
    /// The grid is all there is.
    Flat,
}

/// The result of a job.
pub struct Made {
    pub content: Content,
    pub atlas: Atlas,
    /// What the command would have printed.
    pub summary: Vec<String>,
    pub seconds: Seconds,
    /// The stages that did not have to run.
    pub reused: Vec<String>,
}

/// A synthesised grid, finished or not.
pub struct Sketch {
    pub picture: ColorImage,
    pub size: [usize; 3],
    pub is_flat: bool,
    pub decided: f32,
    /// The name and the look of the values that a cell can be pinned to.
    pub swatches: Vec<(String, ColorImage)>,
}

/// Where a solve leaves its latest grid for the window.
pub type Sketchpad = Arc<Mutex<Option<Sketch>>>;

/// What jobs share.
#[derive(Clone)]
pub struct Workshop {
    pub document: Option<Arc<Document>>,
    pub sketchpad: Sketchpad,
    pub window: Context,
    /// Draws splats. A window needs a driver anyway, so a software one will do.
    pub gpu: Arc<OnceLock<Result<Device, compute::Error>>>,
}

impl Made {
    fn new(content: Content, summary: Vec<String>, seconds: Seconds) -> Self {
        Self { content, atlas: Atlas::default(), summary, seconds, reused: Vec::new() }
    }
}

fn scene_of(mut kept: Kept) -> Option<Scene> {
    let place = |tree| VoxelObject { source: Arc::new(tree), transform: Default::default() };
    let voxels = kept.voxels.map(|tree| Scene { voxels: vec![place(tree)], ..Scene::default() });
    voxels.or(kept.models.drain(..).next().map(|model| model.scene))
}

impl Workshop {
    fn document(&self) -> Result<&Document, Failure> {
        Ok(self.document.as_deref().ok_or("no model is open")?)
    }

    /// Runs `command`, from the stages that are kept if it remeshes.
    fn run(&self, command: Command, runtime: &Runtime) -> Result<Outcome, Failure> {
        Ok(match command {
            Command::Remesh(remesh) => {
                self.document()?.with_remesher(|remesher| remesh.run_again(remesher, runtime))?
            }
            other => other.run(runtime),
        }?)
    }

    pub fn export(&self, line: &Line, mut runtime: Runtime) -> Result<Outcome, Failure> {
        let parsed = line.parse()?;
        runtime.seed = parsed.runtime.seed();
        self.run(parsed.command, &runtime)
    }

    pub fn preview(&self, line: &Line, mut runtime: Runtime) -> Result<Made, Failure> {
        let parsed = line.parse()?;
        runtime.seed = parsed.runtime.seed();
        let runtime = &runtime;
        match parsed.command {
            Command::Render(render) => {
                let options = render.options()?;
                options.check()?;
                Ok(Made::new(Content::Lighting(Arc::new(options)), Vec::new(), Seconds::default()))
            }
            Command::Stylize(stylize) => self.splats(stylize.options_with_sprite()?, runtime),
            command => self.in_memory(command, runtime),
        }
    }

    fn splats(&self, options: meshkiln::StylizeOptions, runtime: &Runtime) -> Result<Made, Failure> {
        let (meshes, mut seconds) = (self.document()?.meshes()?, Seconds::default());
        let cloud = seconds.time("sample", || stylize_cloud(&meshes, &options, runtime))?;
        let gpu =
            self.gpu.get_or_init(|| Device::gpu(GpuOptions { allow_software: true, binding_limit: None }));
        let splats = seconds.time("upload", || Splats::new(gpu.clone()?, &cloud, options))?;
        Ok(Made::new(Content::Splats(Arc::new(splats)), Vec::new(), seconds))
    }

    fn in_memory(&self, command: Command, runtime: &Runtime) -> Result<Made, Failure> {
        let has_atlas = matches!(command, Command::Remesh(_));
        let memory = Memory::new(Default::default(), true).watched_by(self.sketcher(runtime));
        let outcome = self.run(command.with_memory(memory.clone()), runtime)?;
        let mut made = Made::new(Content::Flat, outcome.findings().to_vec(), outcome.seconds.clone());
        made.seconds.0.retain(|(stage, _)| !["write", "total"].contains(stage));
        made.summary.extend(outcome.warnings);
        let report: serde_json::Value = serde_json::from_str(&outcome.json)?;
        made.reused = serde_json::from_value(report["reused"].clone()).unwrap_or_default();
        if let Some(scene) = scene_of(memory.take()) {
            made.content = Content::Model(Model::new(&scene, runtime)?);
            made.atlas = if has_atlas { Atlas::of(&scene)? } else { Atlas::default() };
        }
        Ok(made)
    }

    /// What shows a solve in the window as it goes.
    fn sketcher(&self, runtime: &Runtime) -> impl Fn(&Example, &Cells<u32>) + Send + Sync + use<> {
        let (pad, window, progress) = (self.sketchpad.clone(), self.window.clone(), runtime.progress.clone());
        let last = Mutex::new((Instant::now(), -1.0));
        move |example, cells| {
            let is_decided = |value: &&u32| (**value as usize) < example.names().len();
            let decided = cells.values.iter().filter(is_decided).count() as f32 / cells.values.len() as f32;
            let (shown_at, shown) = *locked(&last);
            let is_due = decided == 1.0
                || (decided - shown).abs() * STEPS_SHOWN >= 1.0
                || shown_at.elapsed() > 5 * STEP_TIME;
            if !is_due || progress.report("solve", decided).is_err() {
                return;
            }
            let swatches = example
                .names()
                .iter()
                .cloned()
                .zip(example.swatches().iter().map(image_of).collect::<Vec<_>>());
            *locked(&pad) = Some(Sketch {
                picture: image_of(&example.picture(cells, GRID_SIDE)),
                size: cells.size,
                is_flat: example.is_flat(),
                decided,
                swatches: swatches.take(MOST_SWATCHES).collect(),
            });
            window.request_repaint();
            std::thread::sleep(STEP_TIME.saturating_sub(shown_at.elapsed()));
            *locked(&last) = (Instant::now(), decided);
        }
    }
}
