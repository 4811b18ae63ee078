//! Packs charts by their true outlines, largest first, each into the lowest place where it fits.
//!
//! A trial fills a strip as wide as the texture. Its height need only come close: stretching the atlas by a
//! few percent along v costs less than a thousandth in stretch, so a few trials find the scale.

use glam::{DAffine2, DMat2, DVec2};
use rayon::prelude::*;

use crate::flatten::Chart;
use crate::outline::{self, bounds, sides};
use crate::shelf::{Shelf, Stencil};

/// Steps across the atlas. Rows are much coarser, because time grows with their number.
const COLUMNS: i32 = 1 << 16;
const ROWS: f64 = 896.0;
/// The search for room starts over from the first row for a chart larger than `SMALL`, and whenever charts
/// have shrunk to `RESTART` times the size. Otherwise it starts `LOOK_BACK` rows before the last chart.
const SMALL: f64 = 1e-3;
const RESTART: f64 = 0.85;
const LOOK_BACK: i32 = 24;
/// The least share of the atlas's height that a strip is stretched from.
const LEAST_FILL: f64 = 0.93;
/// The share of the strip that padded charts fill on the first guess, and the height that later ones aim at.
const USUAL_EFFICIENCY: f64 = 0.82;
const AIM: f64 = 0.975;
/// Charts times trials, for the trials beyond the first that fits.
const SEARCH_EFFORT: usize = 600;
const MOST_SPARE_TRIALS: usize = 8;
/// The share of the atlas that padding may take before it is narrowed.
const MOST_PADDING: f64 = 0.6;

pub struct Layout {
    /// From each chart's plane to the unit square.
    pub placements: Vec<DAffine2>,
    /// In texels.
    pub padding: f32,
}

/// A chart, turned to lie flat.
struct Upright<'a> {
    index: usize,
    chart: &'a Chart,
    rotation: DVec2,
    extent: DVec2,
    perimeter: f64,
}

struct Packer<'a> {
    /// Largest first.
    charts: Vec<Upright<'a>>,
    rows: i32,
    /// Half the padding, as a share of the atlas's side.
    margin: f64,
}

struct Trial {
    scale: f64,
    /// The strip's height, as a share of the atlas's.
    fill: f64,
    placements: Vec<DAffine2>,
}

impl Trial {
    fn stretch(&self) -> f64 {
        self.fill.max(LEAST_FILL).recip()
    }

    fn coverage(&self) -> f64 {
        self.scale * self.scale * self.stretch()
    }
}

pub fn pack(charts: &[Chart], side: u32, padding: f32) -> Layout {
    let mut upright: Vec<_> =
        charts.par_iter().enumerate().map(|(index, chart)| Upright::new(index, chart)).collect();
    upright.sort_by(|a, b| b.bulk().total_cmp(&a.bulk()));
    let count = charts.len() as f64;
    let rows = ROWS.max(12.0 * count.sqrt()) as i32;
    // Even a chart of no size takes a square of padding.
    let margin = (f64::from(padding) / f64::from(side)).min((MOST_PADDING / 2.0 / count).sqrt()) / 2.0;
    let packer = Packer { charts: upright, rows, margin };

    let best = packer.search();
    let stretch = DAffine2::from_scale(DVec2::new(1.0, best.stretch()));
    let placements = best.placements.into_iter().map(|placement| stretch * placement).collect();
    Layout { placements, padding: (2.0 * margin * f64::from(side)) as f32 }
}

impl<'a> Upright<'a> {
    fn new(index: usize, chart: &'a Chart) -> Self {
        let (rotation, outline) = (outline::best_rotation(&chart.outline), &chart.outline);
        let (min, max) = bounds(outline.iter().map(|&point| rotation.rotate(point)));
        let perimeter = sides(outline).map(|(a, b)| a.distance(b)).sum();
        Self { index, chart, rotation, extent: max - min, perimeter }
    }

    /// How hard it is to find room for.
    fn bulk(&self) -> f64 {
        self.chart.area + 0.3 * self.extent.element_product() + 0.03 * self.extent.length_squared()
    }
}

impl Packer<'_> {
    /// The coefficients of the area that the charts and their padding take, as a polynomial in the scale.
    fn area_terms(&self) -> [f64; 3] {
        let border = self.margin + 0.3 / f64::from(self.rows);
        let sum = |term: fn(&Upright) -> f64| self.charts.iter().map(term).sum::<f64>();
        [
            4.0 * border * border * self.charts.len() as f64,
            1.2 * border * sum(|c| c.perimeter),
            sum(|c| c.chart.area),
        ]
    }

    fn area_at(&self, scale: f64) -> f64 {
        let [constant, linear, square] = self.area_terms();
        constant + (linear + square * scale) * scale
    }

    /// The scale at which the charts take `area`, or the longest only just fits across.
    fn scale_for(&self, area: f64) -> f64 {
        let [constant, linear, square] = self.area_terms();
        let root =
            ((linear * linear + 4.0 * square * (area - constant).max(1e-3)).sqrt() - linear) / (2.0 * square);
        let longest = self.charts.iter().map(|chart| chart.extent.x).fold(0.0, f64::max);
        root.min((0.999 - 2.0 * self.margin) / longest)
    }

    /// The best trial that fits. With many charts the fill follows the scale smoothly, and two trials do;
    /// with few it jumps about, but trials are cheap, so more scales are tried.
    fn search(&self) -> Trial {
        let next_scale =
            |trial: &Trial, fill: f64| self.scale_for(self.area_at(trial.scale) / trial.fill * fill);
        let mut best = self.trial(self.scale_for(USUAL_EFFICIENCY));
        while best.fill > 1.0 {
            best = self.trial(next_scale(&best, AIM).clamp(0.7 * best.scale, 0.99 * best.scale));
        }
        let spare = (SEARCH_EFFORT / self.charts.len()).min(MOST_SPARE_TRIALS);
        for attempt in 0..spare + 2 {
            let scale = match best.fill < LEAST_FILL && attempt < 2 {
                true => next_scale(&best, AIM - 0.02 * attempt as f64),
                false if attempt < spare => {
                    next_scale(&best, best.fill * (1.02 + 0.1 * (attempt as f64 * 0.618).fract()))
                }
                false => break,
            };
            let trial = self.trial(scale);
            if trial.fill <= 1.0 && trial.coverage() > best.coverage() {
                best = trial;
            }
        }
        best
    }

    /// The chart after `turns` quarter turns, in columns and rows, and the transform that puts it there.
    fn stencil(&self, upright: &Upright, scale: f64, turns: usize) -> (Stencil, DAffine2) {
        let steps = DVec2::new(COLUMNS.into(), self.rows.into());
        let rotation = (0..turns).fold(upright.rotation, |rotation, _| rotation.perp());
        // Mirrored, so that with v down a triangle's front is seen from the front.
        let matrix = DMat2::from_diagonal(steps * DVec2::new(scale, -scale))
            * DMat2::from_cols(rotation, rotation.perp());
        let margin = steps * self.margin + DVec2::new(0.1, 0.01);
        let (min, _) = bounds(upright.chart.outline.iter().map(|&point| matrix * point));
        let transform = DAffine2::from_mat2_translation(matrix, margin + 1e-3 - min);
        let outline: Vec<_> =
            upright.chart.outline.iter().map(|&point| transform.transform_point2(point).as_vec2()).collect();
        (Stencil::new(&outline::spans(&outline, margin.as_vec2())), transform)
    }

    fn trial(&self, scale: f64) -> Trial {
        let stencils: Vec<_> = self
            .charts
            .par_iter()
            .map(|chart| [0, 1, 2, 3].map(|turns| self.stencil(chart, scale, turns)))
            .collect();
        let mut shelf = Shelf::new(COLUMNS, ((2.0 * self.margin * f64::from(COLUMNS)) as i32).max(1));
        let to_unit = DAffine2::from_scale(DVec2::new(COLUMNS.into(), self.rows.into()).recip());
        let mut placements = vec![DAffine2::IDENTITY; self.charts.len()];
        // Where a small chart found no room, one of about its size is not tried again: that keeps time linear.
        let (mut lowest, mut bulk_at_restart) = (0, f64::MAX);
        for (upright, stencils) in self.charts.iter().zip(&stencils) {
            if upright.bulk() < RESTART * bulk_at_restart || upright.bulk() > SMALL {
                (lowest, bulk_at_restart) = (0, upright.bulk());
            }
            let (x, y, turns) = shelf
                .lowest_place(stencils.each_ref().map(|(stencil, _)| stencil), lowest)
                .expect("the scale lets every chart lie across the strip");
            let (stencil, transform) = &stencils[turns];
            shelf.take(stencil, x, y);
            lowest = (y - LOOK_BACK).max(0);
            placements[upright.index] =
                to_unit * DAffine2::from_translation(DVec2::new(x.into(), y.into())) * *transform;
        }
        Trial { scale, fill: f64::from(shelf.height()) / f64::from(self.rows), placements }
    }
}
