//! The mesh while it is reduced, with what it remembers of the source.
//!
//! A *point* is a place. A *wedge* is one set of attributes there, which some of the triangles around it share.
//! Each wedge holds the mean of the linear functions that its attributes followed in the source, and each point the
//! error of those means and of its own place.

use glam::Vec3A;
use meshkiln_geometry::topology::{NONE, next, twins};
use rayon::prelude::*;

use super::channels::{Channels, NORMAL};
use super::form::{Form, Linear};
use super::parts::{Part, Parts};
use super::sight::{Notice, Sight};

/// The cost of a squared change in a colour's channel.
pub const COLOUR_COST: f32 = 5.0;
/// The share of a surface's rise that shows as a slide of its texture, squared, over all views.
const PARALLAX: f32 = 0.5;
/// How much sliding counts for UVs with no texture or an even one, beside moving the surface as far.
const BLANK_SLIDING: f32 = 0.003;
/// The most length in the frame that a unit of UV is taken to stand for, as on a palette.
const MOST_UV_LENGTH: f32 = 100.0;

/// What counts as plainly wrong, in lengths of the frame.
#[derive(Clone, Copy)]
pub struct Tolerance {
    /// A surface that is this far from its place.
    pub surface: f32,
    /// A band this wide beside a border or a seam that has moved as far.
    pub border: f32,
    /// The highest cost allowed for each unit of area around a point.
    pub mean_cost: f32,
}

#[derive(Clone, Copy)]
pub struct Point {
    pub position: Vec3A,
    pub error: Form,
    /// The source's area that it stands for, and how much of that shows.
    pub area: f32,
    pub seen: f32,
    /// Whether it keeps to the source's points.
    pub is_fixed: bool,
}

#[derive(Clone, Copy)]
pub struct Wedge {
    pub point: u32,
    pub part: u32,
    /// The corners that use it.
    pub uses: u32,
    /// The source's vertex whose position, joints and morph offsets it takes.
    pub anchor: u32,
    pub seen: f32,
}

pub struct State<'a> {
    pub all: &'a Parts<'a>,
    pub channels: Channels,
    pub tolerance: Tolerance,
    pub points: Vec<Point>,
    /// Numbered as the source's vertices that they began as.
    pub wedges: Vec<Wedge>,
    /// A row for each wedge.
    pub fits: Vec<Linear>,
    /// Of wedges. One that has collapsed begins with [`NONE`].
    pub triangles: Vec<[u32; 3]>,
    /// The triangles of each part, and of the scene with its copies.
    pub counts: Vec<u32>,
    pub drawn: u64,
    pub keeps_contacts: bool,
    /// For each part and channel, whether its material shows it.
    is_shown: Vec<Vec<bool>>,
}

impl<'a> State<'a> {
    pub fn new(all: &'a Parts<'a>, sight: &Sight, tolerance: Tolerance) -> Self {
        let channels = Channels::of(all);
        let point = |&at: &glam::Vec3| Point {
            position: at.into(),
            error: Form::ZERO,
            area: 0.0,
            seen: 0.0,
            is_fixed: false,
        };
        let mut state = Self {
            all,
            is_shown: all.parts.iter().map(|part| shown_channels(all, part, &channels)).collect(),
            channels,
            tolerance,
            points: all.positions.iter().map(point).collect(),
            wedges: Vec::with_capacity(all.point_of.len()),
            fits: Vec::new(),
            triangles: Vec::with_capacity(all.triangles.len()),
            counts: Vec::new(),
            drawn: 0,
            keeps_contacts: true,
        };
        state.fits.reserve_exact(all.point_of.len() * state.channels.count());
        let mut origins = Vec::with_capacity(all.triangles.len());
        for (number, part) in (0..).zip(&all.parts) {
            let rows = state.channels.rows(all, part);
            state.fits.extend(rows.iter().map(|&value| Linear::new(Vec3A::ZERO, value, 0.0)));
            for vertex in part.vertices.clone() {
                let point = all.point_of[vertex];
                state.wedges.push(Wedge { point, part: number, uses: 0, anchor: vertex as u32, seen: 0.0 });
                state.points[point as usize].is_fixed |= part.to_mesh.is_none();
            }
            let first = origins.len();
            origins.extend(part.triangles.clone().filter(|&triangle| {
                let [a, b, c] = all.points_of(triangle);
                a != b && b != c && c != a
            }));
            for &triangle in &origins[first..] {
                state.add_triangle(all.triangles[triangle], sight.0[triangle]);
            }
            state.counts.push((origins.len() - first) as u32);
            state.drawn += part.copies * (origins.len() - first).max(1) as u64;
        }
        state.add_borders(|triangle| sight.0[origins[triangle]]);
        state
    }

    pub fn row(&self, wedge: u32) -> &[Linear] {
        &self.fits[wedge as usize * self.channels.count()..][..self.channels.count()]
    }

    pub fn point_of(&self, wedge: u32) -> u32 {
        self.wedges[wedge as usize].point
    }

    pub fn corners(&self, triangle: [u32; 3]) -> [Vec3A; 3] {
        triangle.map(|wedge| self.points[self.point_of(wedge) as usize].position)
    }

    /// How unlike two wedges look, from 0 to 1.
    pub fn contrast(&self, wedges: [u32; 2]) -> f32 {
        let [a, b] = wedges.map(|wedge| self.wedges[wedge as usize]);
        let [own, other] = [a, b].map(|wedge| &self.all.parts[wedge.part as usize].primitive);
        if own.material != other.material {
            return 1.0;
        }
        let fits = self.row(wedges[0]).iter().zip(self.row(wedges[1])).zip(&self.is_shown[a.part as usize]);
        let costs = fits
            .filter(|pair| *pair.1)
            .map(|((a, b), _)| (a.weight + b.weight) * (a.value() - b.value()).powi(2));
        (costs.sum::<f32>() / (a.seen + b.seen).max(1e-30)).min(1.0)
    }

    fn add_triangle(&mut self, triangle: [u32; 3], notice: Notice) {
        self.triangles.push(triangle);
        triangle.iter().for_each(|&wedge| self.wedges[wedge as usize].uses += 1);
        let [a, b, c] = self.corners(triangle);
        let across = (b - a).cross(c - a);
        let twice_area = across.length();
        if twice_area < 1e-16 {
            return;
        }
        let (normal, seen, count) = (across / twice_area, notice.seen / 3.0, self.channels.count());
        let slopes = [normal.cross(a - c) / twice_area, normal.cross(b - a) / twice_area];
        let gradient = |fits: &[Linear], channel: usize| {
            let [a, b, c] = triangle.map(|wedge| fits[wedge as usize * count + channel].value());
            slopes[0] * (b - a) + slopes[1] * (c - a)
        };
        let moving = self.tolerance.surface.powi(-2);
        for wedge in triangle {
            self.wedges[wedge as usize].seen += seen;
            let point = &mut self.points[self.wedges[wedge as usize].point as usize];
            (point.area, point.seen) = (point.area + twice_area / 6.0, point.seen + seen);
            point.error.add_square(normal.extend(0.0), seen * (moving + PARALLAX * notice.sliding));
        }
        let is_shown = &self.is_shown[self.wedges[triangle[0] as usize].part as usize];
        for (channel, &is_shown) in is_shown.iter().enumerate() {
            let mut slope = gradient(&self.fits, channel);
            let cost = if self.channels.uvs.contains(&channel) {
                let other = self.channels.uvs.start + ((channel - self.channels.uvs.start) ^ 1);
                let stretch = (slope.length_squared() + gradient(&self.fits, other).length_squared()) / 2.0;
                let sliding = BLANK_SLIDING * moving + if is_shown { notice.sliding } else { 0.0 };
                sliding / stretch.max(MOST_UV_LENGTH.powi(-2))
            } else if self.channels.motion.contains(&channel) {
                moving
            } else {
                // Beside a narrow bevel a normal stops turning, where its linear function would go on for ever.
                slope /= (slope.length() * self.tolerance.border).max(1.0);
                if NORMAL.contains(&channel) { notice.shading } else { COLOUR_COST }
            };
            for wedge in triangle.map(|wedge| wedge as usize) {
                let (fit, point) =
                    (&mut self.fits[wedge * count + channel], self.wedges[wedge].point as usize);
                *fit =
                    fit.merged(Linear::new(slope, fit.value(), seen * cost), &mut self.points[point].error);
            }
        }
    }

    /// Holds open borders and seams in place, by planes that stand on them.
    fn add_borders(&mut self, notice: impl Fn(usize) -> Notice + Sync) {
        let welded: Vec<_> = self.triangles.iter().map(|t| t.map(|wedge| self.point_of(wedge))).collect();
        let wedge_at = |corner: u32| self.triangles.as_flattened()[corner as usize];
        let plane = |(edge, twin): (usize, u32)| {
            let ends = [edge as u32, next(edge as u32)].map(wedge_at);
            let mut contrast = 1.0;
            if twin != NONE {
                let opposite = [next(twin), twin].map(wedge_at);
                if opposite == ends {
                    return None;
                }
                contrast =
                    (self.contrast([ends[0], opposite[0]]) + self.contrast([ends[1], opposite[1]])) / 4.0;
            }
            let corners = self.corners(self.triangles[edge / 3]);
            let along = corners[(edge + 1) % 3] - corners[edge % 3];
            let across = (corners[1] - corners[0]).cross(corners[2] - corners[0]);
            let (Tolerance { surface, border, .. }, area) = (self.tolerance, across.length() / 2.0);
            let cost =
                contrast * notice(edge / 3).seen * (along.length() / (area * border) + surface.powi(-2));
            let inward = across.try_normalize()?.cross(along).try_normalize()?;
            (area > 1e-16).then_some((ends, inward, cost / 2.0))
        };
        let twins = twins(&welded, self.points.len()).into_par_iter().enumerate().with_min_len(4096);
        for (ends, inward, cost) in twins.filter_map(plane).collect::<Vec<_>>() {
            for point in ends.map(|wedge| self.point_of(wedge)) {
                self.points[point as usize].error.add_square(inward.extend(0.0), cost);
            }
        }
    }
}

fn shown_channels(all: &Parts, part: &Part, channels: &Channels) -> Vec<bool> {
    let textures = || part.primitive.material.iter().flat_map(|&index| all.scene.materials[index].textures());
    let is_shown = |channel: usize| {
        !channels.uvs.contains(&channel)
            || textures().any(|texture| texture.uv_set == (channel - channels.uvs.start) / 2)
    };
    (0..channels.count()).map(is_shown).collect()
}
