//! Turns the camera options into a view for each frame.

use std::f64::consts::TAU;

use glam::{DQuat, DVec3, UVec2};
use meshkiln_render::{Lens, View};
use meshkiln_scene::{self as scene, Hull, Scene};

use crate::{Error, Length};

/// In degrees: a portrait lens for automatic framing, and a normal one for a given eye.
const FRAMING_FOV: f64 = 30.0;
const PLACED_FOV: f64 = 40.0;
const SIDE: u32 = 1024;

/// Which camera to start from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum CameraChoice {
    /// The model's first, if it has one and no eye or target is given; otherwise `Auto`.
    #[default]
    First,
    /// One that frames the whole model.
    Auto,
    /// The model's camera or node of this name, or else of this number from 0.
    Named(String),
}

/// How directions become places in the picture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Projection {
    /// Through a point.
    Perspective,
    /// Along parallel rays. It shows what the field of view would at the target.
    Orthographic,
    /// Every direction, by longitude and latitude.
    Equirectangular,
}

/// Where to look from. What is left out follows from the chosen camera.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CameraOptions {
    /// The camera to start from.
    pub camera: CameraChoice,
    /// The camera's place.
    pub eye: Option<DVec3>,
    /// The point in the middle of the picture. By default the middle of the model.
    pub target: Option<DVec3>,
    /// The vertical field of view, above 0 and below 180 degrees.
    pub fov: Option<f64>,
    /// The projection.
    pub projection: Option<Projection>,
    /// The diameter of the lens, for depth of field.
    pub aperture: Option<Length>,
    /// How far ahead things are sharp. By default, as far as the target.
    pub focus: Option<Length>,
}

/// The camera of a whole job.
pub(crate) struct CameraRig<'a> {
    options: &'a CameraOptions,
    node: Option<usize>,
    /// The corners of the box around the model.
    bounds: [DVec3; 2],
    /// The automatic view, if the model's own camera is not used.
    fixed: Option<View>,
}

impl CameraOptions {
    pub(crate) fn check(&self) -> Result<(), Error> {
        let are_finite = self.eye.into_iter().chain(self.target).all(DVec3::is_finite);
        let are_apart = self.eye.is_none() || self.eye != self.target;
        Error::first_failed([
            (
                "fov",
                self.fov.is_none_or(|fov| fov > 0.0 && fov < 180.0),
                "must be above 0 and below 180 degrees",
            ),
            ("eye", are_finite && are_apart, "and --target must be two different, finite points"),
        ])
    }

    /// The node of the model's own camera, if one is used.
    pub(crate) fn node(&self, scene: &Scene) -> Result<Option<usize>, Error> {
        let placed = |node: usize| Some((node, scene.cameras.get(scene.nodes[node].camera?)?));
        let cameras: Vec<_> = scene.drawn_nodes().into_iter().filter_map(placed).collect();
        let CameraChoice::Named(name) = &self.camera else {
            let is_wanted = self.camera == CameraChoice::First && self.eye.or(self.target).is_none();
            return Ok(cameras.first().filter(|_| is_wanted).map(|&(node, _)| node));
        };
        let named =
            cameras.iter().find(|(node, camera)| camera.name == *name || scene.nodes[*node].name == *name);
        named.or_else(|| cameras.get(name.parse::<usize>().ok()?)).map(|&(node, _)| Some(node)).ok_or_else(
            || {
                let known: Vec<_> = cameras
                    .iter()
                    .enumerate()
                    .map(|(index, (_, camera))| format!(", {index} `{}`", camera.name))
                    .collect();
                Error::option(
                    "camera",
                    format!("`{name}` is not in the model; choose from: auto{}", known.concat()),
                )
            },
        )
    }

    /// The size of a picture that was given none: square, or as the camera asks.
    pub(crate) fn natural_size(&self, scene: &Scene) -> Result<UVec2, Error> {
        let own = self
            .node(scene)?
            .and_then(|node| scene.nodes[node].camera)
            .map(|camera| scene.cameras[camera].projection);
        let aspect = match (self.projection, own) {
            (Some(Projection::Equirectangular), _) => return Ok(UVec2::new(2 * SIDE, SIDE)),
            (_, Some(scene::Projection::Perspective { aspect: Some(aspect), .. })) => aspect,
            (_, Some(scene::Projection::Orthographic { half_width, half_height })) => {
                (half_width / half_height).abs()
            }
            _ => 1.0,
        };
        let root = if aspect.is_normal() { aspect.clamp(0.1, 10.0).sqrt() } else { 1.0 };
        Ok(UVec2::from([root, root.recip()].map(|share| 2 * (share * SIDE as f32 / 2.0).round() as u32)))
    }
}

impl<'a> CameraRig<'a> {
    /// `hull` holds the model in every frame. If it `turns`, the automatic view frames it from all around.
    /// `direction` is asked where to look from only if nothing else says.
    pub fn new(
        options: &'a CameraOptions,
        scene: &Scene,
        hull: &Hull,
        direction: impl FnOnce() -> Result<DVec3, Error>,
        size: UVec2,
        turns: bool,
    ) -> Result<Self, Error> {
        let mut rig = Self { options, node: options.node(scene)?, bounds: hull.bounds(), fixed: None };
        let centre = rig.centre();
        let lens = |fov: f64| Lens::Perspective(options.fov.unwrap_or(fov).to_radians());
        let fixed = rig.node.is_none().then(|| {
            if let Some(eye) = options.eye {
                return Ok(View::new(eye, options.target.unwrap_or(centre), lens(PLACED_FOV)));
            }
            let turned = |step: u32| {
                let turn = DQuat::from_rotation_y(TAU * f64::from(step) / 24.0);
                hull.points.iter().map(move |&point| centre + turn * (point - centre))
            };
            let lens = match options.projection {
                Some(Projection::Orthographic) => Lens::Orthographic(1.0),
                Some(Projection::Equirectangular) => Lens::Equirectangular,
                _ => lens(FRAMING_FOV),
            };
            let swept = Hull::of((0..if turns { 24 } else { 1 }).flat_map(turned));
            direction().map(|from| View::framing(&swept, from, lens, f64::from(size.x) / f64::from(size.y)))
        });
        rig.fixed = fixed.transpose()?;
        Ok(rig)
    }

    fn centre(&self) -> DVec3 {
        let [min, max] = self.bounds;
        min.midpoint(max)
    }

    /// The view of `scene` as it is posed, `turn` of the way around a turntable.
    pub fn view(&self, scene: &Scene, turn: f64) -> Result<View, Error> {
        let (options, [min, max]) = (self.options, self.bounds);
        let size = (max - min).max_element();
        let mut view = match (self.fixed, self.node) {
            (Some(view), _) => view,
            (None, node) => {
                let node = node.expect("a rig has a view or a camera");
                let to_world = scene.world_transforms()?[node];
                let distance = to_world.translation.distance(self.centre()).max(0.1 * size).max(1e-30);
                View::of_camera(
                    &scene.cameras[scene.nodes[node].camera.expect("it was chosen for that")],
                    to_world,
                    distance,
                )
            }
        };
        (view.eye, view.target) = (options.eye.unwrap_or(view.eye), options.target.unwrap_or(view.target));
        if let (Some(fov), Lens::Perspective(_)) = (options.fov, view.lens) {
            view.lens = Lens::Perspective(fov.to_radians());
        }
        view.lens = match (options.projection, view.lens) {
            (Some(Projection::Equirectangular), _) => Lens::Equirectangular,
            (Some(Projection::Orthographic), Lens::Perspective(fov)) => {
                Lens::Orthographic(2.0 * (fov / 2.0).tan() * view.eye.distance(view.target))
            }
            (Some(Projection::Perspective), Lens::Orthographic(_)) => {
                Lens::Perspective(options.fov.unwrap_or(PLACED_FOV).to_radians())
            }
            (_, lens) => lens,
        };
        view.aperture = options.aperture.map_or(0.0, |aperture| aperture.in_units(size));
        if let Some(focus) = options.focus {
            view.target = view.eye + view.axes()[2] * focus.in_units(size);
        }
        Ok(if turn == 0.0 {
            view
        } else {
            view.orbited(options.target.unwrap_or(self.centre()), -TAU * turn)
        })
    }
}
