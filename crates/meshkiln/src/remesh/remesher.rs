//! Runs the stages of the main job, and keeps their results for the next run.

use std::sync::Arc;

use meshkiln_scene::Scene;
use meshkiln_trace::PackedModel;

use super::level::Level;
use super::loaded::{Loaded, left_out};
use super::shape::Shaper;
use super::stage::{Stage, filled};
use super::stock::Stock;
use crate::bake::add_light;
use crate::source::Source;
use crate::{BakeOptions, DeviceChoice, Error, Length, Paint, RemeshOptions, RemeshReport, Runtime, Seconds};

/// The error that is allowed for a screen size, in pixels.
const PIXEL_ERROR: f64 = 0.6;

/// Remeshes one scene again and again. A run repeats only the stages that its changed options have a say in, and
/// gives just what [`remesh`](crate::remesh) would. One that fails or is cancelled keeps what it had finished.
///
/// ```
/// use meshkiln::{RemeshOptions, Remesher, Runtime};
///
/// # fn main() -> Result<(), meshkiln::Error> {
/// let (source, runtime) = (meshkiln::sample(), Runtime::default());
/// let mut remesher = Remesher::new(&source);
/// let mut options = RemeshOptions { triangles: Some(500), ..Default::default() };
/// options.paint.texture = 64;
/// remesher.remesh(&options, &runtime)?;
///
/// options.paint.texture = 128;
/// let (_, report) = remesher.remesh(&options, &runtime)?;
/// assert!(report.reused.contains(&"simplify"));
/// # Ok(())
/// # }
/// ```
pub struct Remesher<'a> {
    scene: &'a Scene,
    /// Whether memory is freed as soon as this run is done with it.
    is_for_one_run: bool,
    /// What the results below are for.
    last: (RemeshOptions, Vec<Option<usize>>, DeviceChoice),
    loaded: Option<Loaded<'a>>,
    stock: Option<Stock<'a>>,
    painted: Option<Arc<PackedModel>>,
    levels: Vec<Level>,
}

impl<'a> Remesher<'a> {
    /// Does no work until the first run.
    pub fn new(scene: &'a Scene) -> Self {
        let (last, loaded, stock, painted, levels) = Default::default();
        Self { scene, is_for_one_run: false, last, loaded, stock, painted, levels }
    }

    pub(super) fn for_one_run(scene: &'a Scene) -> Self {
        Self { is_for_one_run: true, ..Self::new(scene) }
    }

    /// What it remeshes.
    pub fn scene(&self) -> &'a Scene {
        self.scene
    }

    /// [`remesh`](crate::remesh).
    pub fn remesh(
        &mut self,
        options: &RemeshOptions,
        runtime: &Runtime,
    ) -> Result<(Scene, RemeshReport), Error> {
        Ok(self.levels(options, vec![options.budget()], runtime)?.remove(0))
    }

    /// [`remesh_lods`](crate::remesh_lods).
    pub fn remesh_lods(
        &mut self,
        options: &RemeshOptions,
        budgets: &[usize],
        runtime: &Runtime,
    ) -> Result<Vec<(Scene, RemeshReport)>, Error> {
        options.check_lods(budgets)?;
        self.levels(options, budgets.iter().copied().map(Some).collect(), runtime)
    }

    fn levels(
        &mut self,
        options: &RemeshOptions,
        budgets: Vec<Option<usize>>,
        runtime: &Runtime,
    ) -> Result<Vec<(Scene, RemeshReport)>, Error> {
        options.start(runtime)?;
        let mut stale = Stage::first_changed(&self.last.0, options);
        if budgets != self.last.1 {
            stale = stale.min(Stage::Shape);
        } else if runtime.device() != self.last.2 {
            stale = stale.min(Stage::Bake);
        }
        self.forget(stale);
        self.last = (options.clone(), budgets, runtime.device());
        self.run(runtime).map_err(|error| error.in_file_of(self.scene))
    }

    /// Drops the results of `stage` and of those after it.
    fn forget(&mut self, stage: Stage) {
        self.loaded.take_if(|_| stage <= Stage::Load);
        if stage <= Stage::Sort {
            (self.stock, self.painted) = (None, None);
        }
        if stage <= Stage::Shape {
            self.levels.clear();
        }
        self.levels.iter_mut().for_each(|level| level.forget(stage));
    }

    fn kept(&self) -> Vec<&'static str> {
        let has = [self.loaded.is_some(), self.stock.is_some(), !self.levels.is_empty()];
        let early = [Stage::Load, Stage::Sort, Stage::Shape].into_iter().zip(has);
        let late = self.levels.last().into_iter().flat_map(Level::kept);
        early
            .filter_map(|(stage, has)| has.then_some(stage))
            .chain(late)
            .flat_map(Stage::names)
            .copied()
            .collect()
    }

    fn run(&mut self, runtime: &Runtime) -> Result<Vec<(Scene, RemeshReport)>, Error> {
        let (scene, reused, (options, budgets, _)) = (self.scene, self.kept(), &self.last);
        let mut seconds = vec![Seconds::default(); budgets.len()];
        let loaded = filled(&mut self.loaded, || seconds[0].time("prepare", || Loaded::new(scene, options)))?;
        let stock = &*filled(&mut self.stock, || seconds[0].time("prepare", || Stock::new(loaded, options)))?;
        let is_painted = options.paint.mode != Paint::None;
        if self.is_for_one_run {
            // What the stock has left out of the tree and the model is not needed again.
            loaded.tracer = stock.tracer.clone();
            self.painted = loaded.model.take().filter(|_| is_painted).map(|whole| stock.painted(whole));
        }

        let (shaper, source) =
            (Shaper { stock, painted: None, options, progress: &runtime.progress }, &loaded.source);
        let shape = || {
            if self.levels.is_empty() {
                self.levels = simplified(scene, shaper, source, budgets, &mut seconds)?;
            }
            Ok::<_, Error>(())
        };
        // The images are decoded beside the geometry, unless their alpha has had a say in it.
        let paint = || {
            if is_painted && self.painted.is_none() {
                let whole = loaded
                    .model
                    .take()
                    .map_or_else(|| source.pack(loaded.tracer.clone(), source.decode()?), Ok)?;
                loaded.model = (!self.is_for_one_run).then(|| whole.clone());
                self.painted = Some(stock.painted(whole));
            }
            Ok(())
        };
        let (shaped, painted) = rayon::join(shape, paint);
        shaped.and(painted)?;
        let shaper = Shaper { painted: self.painted.as_ref(), ..shaper };

        let finish = |(index, mut seconds): (usize, Seconds)| {
            let (level, finer) = with_finer(&mut self.levels, index);
            level.unwrap(shaper, finer, &mut seconds)?;
            let (mut result, mut report) = level.bake(shaper, finer, source, runtime, &mut seconds)?;
            let paint = level.paint(shaper);
            if paint.maps.has_light() {
                let options = BakeOptions { paint, ..BakeOptions::default() };
                seconds.time("light", || {
                    add_light(&mut result, Some(scene), &options, runtime, &mut report.paint)
                })?;
            }
            Ok((result, RemeshReport { seconds, reused: reused.clone(), ..report }))
        };
        seconds.into_iter().enumerate().map(finish).collect()
    }
}

/// One of `levels`, and the last before it that has maps of its own.
fn with_finer(levels: &mut [Level], index: usize) -> (&mut Level, Option<&Level>) {
    let (finer, rest) = levels.split_at_mut(index);
    (&mut rest[0], finer.iter().rfind(|level| !level.shares_maps()))
}

/// A level for each of `budgets`, from one surface.
fn simplified(
    scene: &Scene,
    shaper: Shaper,
    source: &Source,
    budgets: &[Option<usize>],
    seconds: &mut [Seconds],
) -> Result<Vec<Level>, Error> {
    let (Shaper { stock, options, .. }, bodies) = (shaper, &shaper.stock.rig.bodies);
    let on_screen =
        options.screen_size.map(|pixels| Length::Percent(100.0 * PIXEL_ERROR / f64::from(pixels)));
    let error = source.scale.length("error", options.error.or(on_screen), 1.0)?;
    let target = |triangles| meshkiln_simplify::Options { triangles, error, regularize: options.regularize };
    let stage = meshkiln_remesh::Options {
        resolution: options.resolution,
        thickness: source.scale.length("thickness", options.thickness, 0.25)?,
        shell: options.shell,
        // What lies behind a window, however small, is kept.
        seals: stock.sheets.is_empty() && options.keep.is_empty() && !options.open,
        simplify: (!options.no_simplify).then(|| target(budgets[0])),
        fineness: Some([0.25, 1.0, 3.0][options.quality as usize]),
    };

    let mut report = RemeshReport {
        source_triangles: scene.triangle_count() as usize,
        left_out: left_out(scene, options, source, bodies),
        holes_closed: stock.holes_closed,
        ..RemeshReport::default()
    };
    let has_solid = !stock.solid().triangles.is_empty() || stock.sheets.is_empty();
    let surface =
        seconds[0].time("remesh", || has_solid.then(|| shaper.surface(&stage, &mut report)).transpose())?;
    let level = |(&budget, seconds): (&Option<usize>, &mut Seconds)| {
        let share = budget.zip(budgets[0]).map_or(1.0, |(own, first)| own as f32 / first as f32);
        let target = stage.simplify.map(|_| target(budget));
        seconds.time("simplify", || Level::new(shaper, surface.as_ref(), target, share, report.clone()))
    };
    budgets.iter().zip(seconds).map(level).collect()
}
