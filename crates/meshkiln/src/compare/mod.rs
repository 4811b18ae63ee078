//! How far apart two models are.

mod files;

use std::sync::Arc;

use meshkiln_compare::{Distances, distances, looks};
use meshkiln_render::Picture;
use meshkiln_scene::{Frame, Hull, Scene};
use meshkiln_trace::PackedWorld;
use meshkiln_voxel::Streams;
use serde::Serialize;

use crate::capacity::{check_memory, check_triangles};
use crate::textures::slimmed;
use crate::{Error, Runtime, Seconds, world};

/// What a pixel takes while its view is compared, and what it keeps for a sheet.
const BYTES_A_PIXEL: u64 = 128;
const BYTES_A_SHEET_PIXEL: u64 = 96;

/// How to compare.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CompareOptions {
    /// Views, from 1 to 64. They wind around the first model from above it to below.
    pub views: u32,
    /// The side of each, from 16 to 4,096 pixels.
    pub size: u32,
    /// How much closer to look than fits the whole model, from 0.1 to 100.
    pub zoom: f32,
    /// Whether to return a picture of both models and the error.
    pub sheet: bool,
}

impl Default for CompareOptions {
    fn default() -> Self {
        let meshkiln_compare::Options { views, size, zoom } = Default::default();
        Self { views, size, zoom, sheet: false }
    }
}

impl CompareOptions {
    fn looks(&self) -> meshkiln_compare::Options {
        meshkiln_compare::Options { views: self.views, size: self.size, zoom: self.zoom }
    }
}

/// How far the surface of one model that can be seen from outside is from the other, in the models' units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Distance {
    /// On average.
    pub mean: f64,
    /// All but a hundredth of it is no further than this.
    pub p99: f64,
    /// At most.
    pub max: f64,
}

/// What [`compare`] found.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct CompareReport {
    /// The mean perceived error where either model is, from 0 for none to 1.
    pub flip: f32,
    /// The same for each view.
    pub flip_by_view: Vec<f32>,
    /// From the first model to the second.
    pub a_to_b: Distance,
    /// From the second to the first.
    pub b_to_a: Distance,
    /// The longest side of the first.
    pub size: f64,
    /// The triangles of each, with instances expanded.
    pub triangles: [u64; 2],
    /// `CPU`, or the name of the GPU that drew them.
    pub device: String,
    /// The time of each stage.
    #[serde(skip)]
    pub seconds: Seconds,
}

/// Measures how far `b` is from `a`, where they lie: the distance between their surfaces, and the FLIP error between
/// pictures of them as a game engine would draw them.
pub fn compare(
    a: &Scene,
    b: &Scene,
    options: &CompareOptions,
    runtime: &Runtime,
) -> Result<(Option<Picture>, CompareReport), Error> {
    options.looks().check()?;
    let kept = if options.sheet { u64::from(options.views) } else { 0 };
    check_memory("size", u64::from(options.size).pow(2) * (BYTES_A_PIXEL + kept * BYTES_A_SHEET_PIXEL))?;
    let mut report =
        CompareReport { triangles: [a, b].map(Scene::triangle_count), ..CompareReport::default() };
    let pair = report.seconds.time("prepare", || Pair::of(a, b))?;
    (report.a_to_b, report.b_to_a) = report.seconds.time("distance", || pair.distances());
    let look = |device: meshkiln_compute::Device| {
        report.device = device.name().to_owned();
        Ok(looks(&pair.models, &pair.hulls[0], &options.looks(), options.sheet, &device, &runtime.progress)?)
    };
    let looks = report
        .seconds
        .time("looks", || runtime.on_device(u64::from(options.views * options.size.pow(2)), look))?;
    Ok((
        looks.sheet,
        CompareReport { flip: looks.flip, flip_by_view: looks.flip_by_view, size: pair.size(), ..report },
    ))
}

/// The larger of the p99 distances between two models, and the longest side of the first.
pub(crate) fn p99_distance(mut a: Scene, mut b: Scene) -> Result<(f64, f64), Error> {
    a.materials
        .iter_mut()
        .chain(&mut b.materials)
        .for_each(|material| *material = slimmed(material, Streams::NONE));
    let pair = Pair::of(&a, &b)?;
    let (there, back) = pair.distances();
    Ok((there.p99.max(back.p99), pair.size()))
}

/// Two models in the frame of the first.
struct Pair {
    models: [Arc<PackedWorld>; 2],
    hulls: [Hull; 2],
}

impl Pair {
    fn of(a: &Scene, b: &Scene) -> Result<Self, Error> {
        let hull = |scene: &Scene| {
            let hull = || match scene.validate().map_err(Error::from).and_then(|()| check_triangles(scene))? {
                0 => Err(Error::NoTriangles("compare")),
                _ => Ok(scene.hull()?),
            };
            hull().map_err(|error| error.in_file_of(scene))
        };
        let hulls = [hull(a)?, hull(b)?];
        let pack = |scene: &Scene| {
            world::pack(scene, Frame::around(hulls[0].bounds()), usize::MAX)
                .map(|packed| packed.0)
                .map_err(|error| error.in_file_of(scene))
        };
        let (first, second) = rayon::join(|| pack(a), || pack(b));
        Ok(Self { models: [first?, second?], hulls })
    }

    fn size(&self) -> f64 {
        let [min, max] = self.hulls[0].bounds();
        (max - min).max_element()
    }

    fn distances(&self) -> (Distance, Distance) {
        let distance = |from: usize| {
            let Distances { mean, p99, max } =
                distances(&self.models[from], &self.hulls[from], &self.models[1 - from]);
            Distance { mean, p99, max }
        };
        rayon::join(|| distance(0), || distance(1))
    }
}
