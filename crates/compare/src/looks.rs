//! Draws two models as a game engine would, from all around, and measures the difference.

use std::f64::consts::PI;
use std::sync::Arc;

use glam::{DVec3, UVec2, Vec3, Vec3A, Vec4};
use meshkiln_compute::Device;
use meshkiln_geometry::{Progress, first_failed};
use meshkiln_kernels::{PreviewPixel, Settings, Shot};
use meshkiln_render::{Error, Lens, Picture, Sky, Stage, View, sun};
use meshkiln_scene::Hull;
use meshkiln_trace::PackedWorld;
use rayon::prelude::*;

use crate::flip;

const SKY: f32 = 0.4;
const SUN: f32 = 2.0;
const BACKDROP: f32 = 0.05;
const SAMPLES: u32 = 4;
/// How far the camera is from the middle, in radii of the model.
const DISTANCE: f64 = 3.0;
/// The sines of the first and the last view's heights.
const HEIGHTS: (f64, f64) = (0.7, -0.4);

/// How to look.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    /// Views, from 1 to 64. They wind around the model from above it to below.
    pub views: u32,
    /// The side of each, from 16 to 4,096 pixels.
    pub size: u32,
    /// How much closer to look than fits the whole model, from 0.1 to 100.
    pub zoom: f32,
}

impl Default for Options {
    fn default() -> Self {
        Self { views: 4, size: 512, zoom: 1.0 }
    }
}

impl Options {
    /// Fails if a value is out of range.
    pub fn check(&self) -> Result<(), Error> {
        let checks = [
            ("views", (1..=64).contains(&self.views), "must be from 1 to 64"),
            ("size", (16..=4096).contains(&self.size), "must be from 16 to 4096"),
            ("zoom", (0.1..=100.0).contains(&self.zoom), "must be from 0.1 to 100"),
        ];
        first_failed(checks, |option, cause| Error::Option { option, cause })
    }

    fn view(&self, index: u32, hull: &Hull) -> View {
        let [min, max] = hull.bounds();
        let centre = min.midpoint(max);
        let radius = hull.points.iter().map(|point| point.distance(centre)).fold(f64::MIN_POSITIVE, f64::max);
        let height =
            HEIGHTS.0 + (HEIGHTS.1 - HEIGHTS.0) * f64::from(index) / f64::from(self.views.max(2) - 1);
        let (sin, cos) = (0.6 + f64::from(index) * PI * (3.0 - 5f64.sqrt())).sin_cos();
        let direction = DVec3::new(sin, 0.0, cos) * (1.0 - height * height).sqrt() + DVec3::Y * height;
        let fov = 2.0 * ((1.0 / DISTANCE).asin().tan() / f64::from(self.zoom)).atan();
        View::new(centre + direction * DISTANCE * radius, centre, Lens::Perspective(fov))
    }
}

/// How different two models look.
#[derive(Clone, Debug)]
pub struct Looks {
    /// The mean FLIP error over the pixels that either model covers, from 0 to 1.
    pub flip: f32,
    /// The same for each view.
    pub flip_by_view: Vec<f32>,
    /// A column for each view, with a row for each model and one for the error, if it was asked for.
    pub sheet: Option<Picture>,
}

struct Compared {
    pictures: [Vec<Vec3A>; 2],
    errors: Vec<f32>,
    /// The sum of the errors that count, and their number.
    tally: (f64, usize),
}

/// Compares two models in the same frame, from views that `hull` fills.
pub fn looks(
    models: &[Arc<PackedWorld>; 2],
    hull: &Hull,
    options: &Options,
    with_sheet: bool,
    device: &Device,
    progress: &Progress,
) -> Result<Looks, Error> {
    options.check()?;
    let (size, sky) = (UVec2::splat(options.size), Arc::new(Sky::even(Vec3::splat(SKY))));
    let stage = |model: &Arc<PackedWorld>| Stage::new(model.clone(), sky.clone(), Vec::new(), device.clone());
    let stages = [stage(&models[0])?, stage(&models[1])?];
    let compare = |index: u32| {
        progress.report("compare", index as f32 / options.views as f32)?;
        let view = options.view(index, hull);
        let (a, b) = rayon::join(|| draw(&stages[0], &view, size), || draw(&stages[1], &view, size));
        let drawn = [a?, b?];
        let over_backdrop = |colour: &Vec4| Vec3A::from_vec4(*colour) + BACKDROP * (1.0 - colour.w);
        let pictures = drawn.each_ref().map(|picture| picture.iter().map(over_backdrop).collect::<Vec<_>>());
        let errors = flip(&pictures[0], &pictures[1], size);
        let covered = (0..errors.len()).filter(|&at| drawn[0][at].w.max(drawn[1][at].w) > 0.002);
        let tally = covered.fold((0.0, 0), |(sum, count), at| (sum + f64::from(errors[at]), count + 1));
        Ok(if with_sheet {
            Compared { pictures, errors, tally }
        } else {
            Compared { pictures: Default::default(), errors: Vec::new(), tally }
        })
    };
    let views: Vec<Compared> =
        (0..options.views).into_par_iter().with_max_len(1).map(compare).collect::<Result<_, Error>>()?;
    let mean = |views: &[Compared]| {
        (views.iter().map(|view| view.tally.0).sum::<f64>()
            / views.iter().map(|view| view.tally.1).sum::<usize>().max(1) as f64) as f32
    };
    Ok(Looks {
        flip: mean(&views),
        flip_by_view: views.chunks(1).map(mean).collect(),
        sheet: with_sheet.then(|| sheet(&views, options.size)),
    })
}

/// The stage under the sky and a sun over the viewer's left shoulder.
fn draw(stage: &Stage, view: &View, size: UVec2) -> Result<Vec<Vec4>, Error> {
    let [right, up, forward] = view.axes();
    let lamps = [sun((right - up + forward).normalize().as_vec3(), Vec3::splat(SUN))];
    let mut lit = stage.view();
    (lit.lights.lamps, lit.lights.index.lamps) = (&lamps, 1);
    let camera = view.camera(stage.world().frame(), size);
    let settings = Settings {
        samples: SAMPLES,
        sample_bits: SAMPLES.ilog2(),
        texture_blur: 0.5 / SAMPLES as f32,
        ..Settings::default()
    };
    let kernel = PreviewPixel {
        stage: &lit,
        shot: &Shot { settings, camera, earlier: camera, rays: &[], active: &[] },
    };
    let lights = stage.device().keep(&lit.lights)?;
    Ok(stage.device().run(&kernel, 0..size.element_product(), &[&lights, stage.resident()])?.into_vec()?)
}

fn sheet(views: &[Compared], side: u32) -> Picture {
    let size = UVec2::new(views.len() as u32, 3) * side;
    let pixel = |index: u32| {
        let place = UVec2::new(index % size.x, index / size.x);
        let (view, at) =
            (&views[(place.x / side) as usize], (place.y % side * side + place.x % side) as usize);
        view.pictures
            .get((place.y / side) as usize)
            .map_or_else(|| heat(view.errors[at]), |picture| picture[at])
            .extend(1.0)
    };
    Picture { size, rgba: (0..size.element_product()).into_par_iter().map(pixel).collect() }
}

/// Black through purple and orange to pale yellow.
fn heat(error: f32) -> Vec3A {
    const STOPS: [[f32; 3]; 5] =
        [[0.0, 0.0, 0.0], [0.3, 0.1, 0.5], [0.75, 0.2, 0.45], [1.0, 0.55, 0.3], [1.0, 1.0, 0.75]];
    let place = error.clamp(0.0, 0.9999) * 4.0;
    Vec3A::from(STOPS[place as usize]).lerp(STOPS[place as usize + 1].into(), place.fract()).powf(2.2)
}
