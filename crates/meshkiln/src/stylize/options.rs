//! What a style is asked for, and the checks that need no model.

use std::sync::Arc;

use glam::{DVec3, Vec3};
use meshkiln_scene::{MAX_TRIANGLES, Pixels};
use meshkiln_stylize::{self as stage, Elements, Orientation, Shade, Shape};

use crate::capacity::check_memory;
use crate::{CameraOptions, Error, Length};

const MOST_DIVISIONS: u32 = 4096;

/// What a mesh is redrawn as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Style {
    /// A point at each sample.
    #[default]
    Points,
    /// Each edge, once.
    Lines,
    /// A segment along the normal of each sample.
    Normals,
    /// A square or a sprite at each sample.
    Quads,
    /// A cube at each sample.
    Cubes,
}

/// Where samples go. None goes where the material is cut out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// At each distinct position of a vertex.
    Vertices,
    /// At the centre of each triangle.
    Centres,
    /// In a regular pattern inside each triangle.
    Pattern,
    /// Anywhere, with equal chance by area.
    Random,
    /// By area too, but keeping their distance.
    BlueNoise,
}

/// Which way a quad or a cube is turned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Facing {
    /// Fully to the camera.
    Camera,
    /// To the camera, but only around the vertical.
    Upright,
    /// Along the surface's normal, so that it lies on the surface.
    Surface,
    /// Along the world's axes.
    Axes,
}

/// How a quad or a cube is lit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shading {
    /// As one colour, by the surface's normal. The shade is worked into an unlit material.
    Normal,
    /// Face by face, by the lights of whatever draws it.
    Faces,
}

/// How to stylize.
#[derive(Clone, Debug, PartialEq)]
pub struct StylizeOptions {
    /// What to draw.
    pub style: Style,
    /// By default random for points, centres for normals unless there is a `count`, and otherwise blue noise.
    pub placement: Option<Placement>,
    /// Samples to spread by area, up to 500 million. By default 100,000 points, or 20,000 of anything else.
    pub count: Option<u64>,
    /// The parts of each edge in a pattern, from 1 to 4,096, which gives their square of samples. By default 3.
    pub divisions: Option<u32>,
    /// The side of a quad or a cube, or the length of a normal. By default it follows the samples' spacing.
    pub element_size: Option<Length>,
    /// By default quads face the camera, and cubes follow the axes.
    pub facing: Option<Facing>,
    /// By default quads are shaded by the normal, and cubes by their faces.
    pub shading: Option<Shading>,
    /// The direction towards the light of [`Shading::Normal`].
    pub light: DVec3,
    /// The least share of its colour that it leaves a sample, from 0 to 1.
    pub shade_floor: f32,
    /// The picture on each quad. It multiplies the sample's colour, and is cut out where its alpha is under half.
    pub sprite: Option<Arc<Pixels>>,
    /// Whether quads and cubes are instances in up to 256 colours, in place of one mesh with vertex colours.
    pub instanced: bool,
    /// The camera to face. The result gets it as its own.
    pub camera: CameraOptions,
}

impl Default for StylizeOptions {
    fn default() -> Self {
        Self {
            style: Style::default(),
            placement: None,
            count: None,
            divisions: None,
            element_size: None,
            facing: None,
            shading: None,
            light: DVec3::new(0.2, 0.8, 0.6),
            shade_floor: 0.3,
            sprite: None,
            instanced: false,
            camera: CameraOptions::default(),
        }
    }
}

impl StylizeOptions {
    /// The facing, given or by default.
    pub fn facing(&self) -> Facing {
        self.facing.unwrap_or(if self.style == Style::Quads { Facing::Camera } else { Facing::Axes })
    }

    /// The light to work into the colours, if the shading calls for one.
    pub fn shade(&self) -> Option<Shade> {
        let by_normal = self.shading.map_or(self.style == Style::Quads, |shading| shading == Shading::Normal);
        let light: Vec3 = self.light.normalize_or_zero().as_vec3();
        by_normal.then_some(Shade { light, floor: self.shade_floor })
    }

    /// What stands at each sample, for a camera at `eye`, which is relative to the cloud's origin.
    pub fn elements(&self, eye: Vec3) -> Elements {
        Elements {
            shape: match (self.style, &self.sprite) {
                (Style::Cubes, _) => Shape::Cube,
                (_, Some(_)) => Shape::Sprite,
                (_, None) => Shape::Quad,
            },
            orientation: match self.facing() {
                Facing::Camera => Orientation::Towards(eye),
                Facing::Upright => Orientation::UprightTowards(eye),
                Facing::Surface => Orientation::Surface,
                Facing::Axes => Orientation::Axes,
            },
            shade: self.shade(),
        }
    }

    pub(super) fn stage_placement(&self) -> stage::Placement {
        let count = self.count.unwrap_or(if self.style == Style::Points { 100_000 } else { 20_000 }) as usize;
        let usual = match self.style {
            _ if self.divisions.is_some() => Placement::Pattern,
            Style::Points => Placement::Random,
            Style::Normals if self.count.is_none() => Placement::Centres,
            _ => Placement::BlueNoise,
        };
        match self.placement.unwrap_or(usual) {
            Placement::Vertices => stage::Placement::Vertices,
            Placement::Centres => stage::Placement::Centres,
            Placement::Pattern => stage::Placement::Pattern(self.divisions.unwrap_or(3)),
            Placement::Random => stage::Placement::Random(count),
            Placement::BlueNoise => stage::Placement::BlueNoise(count),
        }
    }

    /// Refuses what is wrong whatever the model.
    pub(super) fn check(&self) -> Result<(), Error> {
        use stage::Placement::{BlueNoise, Pattern, Random};
        self.camera.check()?;
        let (placement, is_solid) =
            (self.stage_placement(), matches!(self.style, Style::Quads | Style::Cubes));
        let (is_sampled, solids_only) = (self.style != Style::Lines, "is only for --style quads and cubes");
        let checks = [
            (
                "placement",
                self.placement.is_none() || is_sampled,
                "is not for --style lines, which draws every edge",
            ),
            ("count", self.count != Some(0), "must be at least 1"),
            (
                "count",
                self.count.is_none() || (is_sampled && matches!(placement, Random(_) | BlueNoise(_))),
                "is only for --placement random and blue-noise",
            ),
            (
                "divisions",
                self.divisions.is_none_or(|it| (1..=MOST_DIVISIONS).contains(&it)),
                "must be from 1 to 4096",
            ),
            (
                "divisions",
                self.divisions.is_none() || (is_sampled && matches!(placement, Pattern(_))),
                "is only for --placement pattern",
            ),
            (
                "element-size",
                self.element_size.is_none() || is_solid || self.style == Style::Normals,
                "is not for points and lines, which have no size in a file; `render` has --point-size and --line-width",
            ),
            ("facing", self.facing.is_none() || is_solid, solids_only),
            ("shading", self.shading.is_none() || is_solid, solids_only),
            ("instanced", !self.instanced || is_solid, solids_only),
            ("sprite", self.sprite.is_none() || self.style == Style::Quads, "is only for --style quads"),
            ("light", self.light.try_normalize().is_some(), "must be a direction, not zero"),
            ("shade-floor", (0.0..=1.0).contains(&self.shade_floor), "must be from 0 to 1"),
        ];
        Error::first_failed(checks)?;
        self.check_room("count", self.count.unwrap_or(0))
    }

    /// Fails unless this many samples, which `option` decides, can be drawn and written.
    pub(super) fn check_room(&self, option: &'static str, samples: u64) -> Result<(), Error> {
        let (triangles, bytes) = match self.style {
            Style::Points => (1, 90),
            Style::Lines | Style::Normals => (1, 170),
            Style::Quads => (2, 270),
            Style::Cubes => (12, 530),
        };
        let most = MAX_TRIANGLES / triangles;
        if samples > most {
            return Err(Error::option(
                option,
                format!("gives {samples} samples, and this style's limit is {most}; lower it"),
            ));
        }
        check_memory(option, samples * bytes)
    }
}
