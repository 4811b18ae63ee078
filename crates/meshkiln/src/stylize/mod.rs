//! Points, lines, sprites or cubes in place of triangles.

mod cloud;
mod options;

use std::path::Path;

use glam::{DAffine3, DVec3, Vec4};
use meshkiln_formats::{Format, PictureFormat};
use meshkiln_render::{Lens, View, best_direction};
use meshkiln_scene::{
    self as scene, AlphaMode, Frame, Hull, Image, ImageData, Material, Mesh, Node, Primitive, Sampler, Scene,
    Texture, Wrap,
};
pub use meshkiln_stylize::{Cloud, Sample};
use meshkiln_trace::Arrangement;
pub use options::{Facing, Placement, Shading, Style, StylizeOptions};
use serde::Serialize;

use crate::render::CameraRig;
use crate::{Error, Files, Runtime, Seconds, Written, world};

/// What [`stylize`] made.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct StylizeReport {
    /// Points, lines, quads or cubes.
    pub elements: u64,
    /// Their triangles, with instances expanded.
    pub triangles: u64,
    /// The side of a quad or a cube, or the length of a normal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub element_size: Option<f32>,
    /// Where the camera that they face is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub eye: Option<[f64; 3]>,
    /// The time of each stage.
    #[serde(skip)]
    pub seconds: Seconds,
}

/// The samples that [`stylize`] draws, for a caller that draws or stores them itself.
pub fn stylize_cloud(scene: &Scene, options: &StylizeOptions, runtime: &Runtime) -> Result<Cloud, Error> {
    options.check()?;
    cloud::cloud(scene, options, runtime, &mut Seconds::default()).map_err(|error| error.in_file_of(scene))
}

/// Redraws the triangles of `scene`, as it is posed, in another style. A scene of points alone keeps those as its
/// samples.
pub fn stylize(
    scene: &Scene,
    options: &StylizeOptions,
    runtime: &Runtime,
) -> Result<(Scene, StylizeReport), Error> {
    options.check()?;
    run(scene, options, runtime).map_err(|error| error.in_file_of(scene))
}

fn run(source: &Scene, options: &StylizeOptions, runtime: &Runtime) -> Result<(Scene, StylizeReport), Error> {
    let mut seconds = Seconds::default();
    let cloud = cloud::cloud(source, options, runtime, &mut seconds)?;
    let is_turned = matches!(options.facing(), Facing::Camera | Facing::Upright);
    let view = is_turned.then(|| seconds.time("prepare", || view(source, &cloud, options))).transpose()?;
    let mut result =
        Scene { copyright: source.copyright.clone(), extras: source.extras.clone(), ..Scene::default() };
    seconds.time("build", || draw(&mut result, &cloud, options, view));
    view.into_iter().for_each(|view| add_camera(&mut result, view));
    let report = StylizeReport {
        elements: if cloud.segments.is_empty() { cloud.samples.len() } else { cloud.segments.len() } as u64,
        triangles: result.triangle_count(),
        element_size: (!matches!(options.style, Style::Points | Style::Lines)).then_some(cloud.element_size),
        eye: view.map(|view| view.eye.into()),
        seconds,
    };
    Ok((result, report))
}

/// The view that `render` would take of the source, wide enough for the elements.
fn view(source: &Scene, cloud: &Cloud, options: &StylizeOptions) -> Result<View, Error> {
    let hull = Hull::of(cloud.samples.iter().map(|sample| cloud.origin + sample.position.as_dvec3()));
    let reach = f64::from(cloud.element_size) / 2.0;
    let padded = |point: DVec3| {
        DVec3::AXES.into_iter().flat_map(move |axis| [point - axis * reach, point + axis * reach])
    };
    let hull = Hull::of(hull.points.into_iter().flat_map(padded));
    let direction = || {
        let mut bare = source.clone();
        bare.materials.iter_mut().for_each(|material| material.retain_textures(|_| false));
        let (packed, _) = world::pack(&bare, Frame::around(hull.bounds()), Arrangement::SPARE_TRIANGLES)?;
        Ok(best_direction(&packed, &hull))
    };
    let camera = &options.camera;
    CameraRig::new(camera, source, &hull, direction, glam::UVec2::ONE, false)?.view(source, 0.0)
}

fn draw(scene: &mut Scene, cloud: &Cloud, options: &StylizeOptions, view: Option<View>) {
    let eye = view.map_or(DVec3::ZERO, |view| view.eye - cloud.origin).as_vec3();
    let elements = options.elements(eye);
    let sprite = options
        .sprite
        .clone()
        .map(|pixels| Image { name: "sprite".to_owned(), data: ImageData::Pixels(pixels) });
    let texture =
        Texture { sampler: Sampler { wrap: [Wrap::Clamp; 2], nearest: false }, ..Texture::default() };
    let material = Material {
        metallic: 0.0,
        roughness: 0.8,
        unlit: elements.shade.is_some(),
        double_sided: options.style == Style::Quads,
        base_colour_texture: sprite.as_ref().map(|_| texture),
        alpha_mode: if sprite.is_some() { AlphaMode::Mask(0.5) } else { AlphaMode::Opaque },
        ..Material::default()
    };
    scene.images.extend(sprite);
    let (name, transform) =
        (format!("{:?}", options.style).to_lowercase(), DAffine3::from_translation(cloud.origin));
    let mut add = |primitive: Primitive, base_colour: Vec4, instances: Vec<DAffine3>| {
        let index = scene.meshes.len();
        scene.materials.push(Material { name: name.clone(), base_colour, ..material.clone() });
        let primitives = vec![Primitive { material: Some(index), ..primitive }];
        scene.meshes.push(Mesh { name: name.clone(), primitives, ..Mesh::default() });
        scene.nodes.push(Node {
            name: name.clone(),
            mesh: Some(index),
            transform,
            instances,
            ..Node::default()
        });
        scene.roots.push(index);
    };
    match options.style {
        Style::Points => add(cloud.points(), Vec4::ONE, Vec::new()),
        Style::Lines | Style::Normals => add(cloud.lines(), Vec4::ONE, Vec::new()),
        _ if !options.instanced => add(elements.merged(cloud), Vec4::ONE, Vec::new()),
        _ => (elements.instanced(cloud).into_iter())
            .for_each(|(colour, copies)| add(elements.model(), colour.extend(1.0), copies)),
    }
}

fn add_camera(scene: &mut Scene, view: View) {
    let distance = view.eye.distance(view.target) as f32;
    let projection = match view.lens {
        Lens::Perspective(fov) => scene::Projection::Perspective { fov: fov as f32, aspect: None },
        Lens::Orthographic(height) => scene::Projection::Orthographic {
            half_width: height as f32 / 2.0,
            half_height: height as f32 / 2.0,
        },
        Lens::Equirectangular => return,
    };
    let ([right, up, forward], name) = (view.axes(), "camera".to_owned());
    scene.roots.push(scene.nodes.len());
    let transform = DAffine3::from_cols(right, up, -forward, view.eye);
    scene.nodes.push(Node { name: name.clone(), transform, camera: Some(0), ..Node::default() });
    scene.cameras.push(scene::Camera {
        name,
        projection,
        near: distance / 1000.0,
        far: Some(distance * 1000.0),
    });
}

impl Files {
    /// [`stylize`] on the model at `input`. The picture at `sprite` takes the place of that option.
    pub fn stylize(
        &self,
        input: &Path,
        sprite: Option<&Path>,
        options: &StylizeOptions,
        runtime: &Runtime,
    ) -> Result<Written<StylizeReport>, Error> {
        let (format, style) = (Format::of(&self.output), options.style);
        let has_lines = matches!(style, Style::Lines | Style::Normals);
        Error::first_failed([
            (
                "output",
                PictureFormat::of(&self.output).is_err(),
                "must be a model; write a .glb file, and draw that with `meshkiln render`",
            ),
            (
                "output",
                !(has_lines && matches!(format, Some(Format::Ply | Format::Stl))),
                "cannot hold lines; write a .glb or .obj file",
            ),
            (
                "output",
                !(style == Style::Points && format == Some(Format::Stl)),
                "cannot hold points; write a .ply or .glb file",
            ),
        ])?;
        let pixels = sprite.map(|path| self.memory.read_pixels(path)).transpose()?;
        let options =
            StylizeOptions { sprite: pixels.map(Into::into).or(options.sprite.clone()), ..options.clone() };
        options.check()?;
        let mut files = self.clone();
        files.write.inputs.extend(sprite.map(Path::to_path_buf));
        files.run(&[(input, self.read.textures)], |scenes| {
            let (result, report) = stylize(&scenes[0], &options, runtime)?;
            Ok((result, report.seconds.clone(), report))
        })
    }
}
