use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::{fs, io};

use glam::{DAffine3, DVec3, Vec3};
use meshkiln_geometry::Bounds;
use meshkiln_scene::{Image, Material, Mesh, Scene, Surface, origin_for};
use rayon::prelude::*;

use crate::assets::Assets;
use crate::plain::{give_plain_materials, plain_scene};
use crate::strays::{bounds, drop_strays};
use crate::values::unit_normals;
use crate::{Format, ReadError, ReadFault, fbx, gltf, obj, ply, stl, voxels};

/// How to read a model.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReadOptions {
    /// Whether the job needs the textures.
    pub textures: Textures,
    /// More folders in which, and below which, the model's references may lie.
    pub asset_roots: Vec<PathBuf>,
    /// Which axis points up in an OBJ, PLY or STL file. glTF and FBX say so themselves.
    pub up: Up,
    /// The pose to put the model in; the one that its nodes give if absent.
    pub pose: Option<Moment>,
}

/// What to do about a model's textures and material libraries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Textures {
    /// Read them, and fail if one is missing.
    #[default]
    Required,
    /// Read those that are there, and warn of the rest.
    IfFound,
    /// Leave every texture out.
    Skip,
}

/// The axis that points up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Up {
    /// As in glTF.
    #[default]
    Y,
    /// As in CAD, 3D printing and surveys.
    Z,
}

impl Up {
    /// Turns a scene in which this axis points up, so that Y does.
    pub fn stand_up(self, scene: &mut Scene) {
        if self == Self::Z {
            scene.add_root(ADDED_ROOT, DAffine3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y, DVec3::ZERO));
        }
    }
}

/// A moment in one of a model's animations.
#[derive(Clone, Debug, PartialEq)]
pub struct Moment {
    /// The animation's name, or its index from 0.
    pub animation: String,
    /// Seconds from its start. Past its end, the last pose holds.
    pub time: f32,
}

/// The name of the nodes that hold a far origin or a change of axes.
pub(crate) const ADDED_ROOT: &str = "placement";

/// Reads a model. The result is [valid](Scene::validate), its images are still encoded, and its
/// [`source`](Scene::source) lists the files that it came from. Voxels become a smooth surface;
/// [`voxels::read_world`] keeps them.
pub fn read(path: &Path, options: &ReadOptions) -> Result<Scene, ReadError> {
    if voxels::holds_voxels(path) {
        return voxels::read_as_meshes(path, options, Surface::Smooth);
    }
    read_scene(path, options).map_err(|fault| ReadError { file: path.to_owned(), fault })
}

fn read_scene(path: &Path, options: &ReadOptions) -> Result<Scene, ReadFault> {
    let format = Format::of(path).ok_or(ReadFault::UnknownFormat)?;
    match fs::metadata(path)? {
        file if !file.is_file() => return Err(io::Error::other("it is not a file").into()),
        file if file.len() == 0 => return Err(ReadFault::malformed("the file", "is empty")),
        _ => {}
    }
    let mut scene = read_about(DVec3::ZERO, path, format, options)?;
    if !format.says_which_way_is_up() {
        // Only the whole model tells whether it is far from zero, and by then digits are lost.
        let origin = origin_of(&scene);
        if origin != DVec3::ZERO {
            drop(scene);
            scene = read_about(origin, path, format, options)?;
            scene.add_root(ADDED_ROOT, DAffine3::from_translation(origin));
        }
        options.apply(&mut scene)?;
    } else {
        if options.up == Up::Z {
            scene.source.warnings.push(format!("--up is ignored, since {format} says which way is up"));
        }
        ReadOptions { up: Up::Y, ..options.clone() }.apply(&mut scene)?;
    }
    Ok(scene)
}

impl ReadOptions {
    /// Does to a scene what these options do to one that is read.
    pub fn apply(&self, scene: &mut Scene) -> Result<(), ReadFault> {
        if self.textures == Textures::Skip {
            scene.materials.iter_mut().for_each(|material| material.retain_textures(|_| false));
            scene.images.clear();
        }
        self.up.stand_up(scene);
        if let Some(moment) = &self.pose {
            scene.pose(scene.find_animation(&moment.animation)?, moment.time)?;
        }
        Ok(())
    }
}

/// Reads the file, with the positions of formats without a hierarchy relative to `origin`.
fn read_about(origin: DVec3, path: &Path, format: Format, options: &ReadOptions) -> Result<Scene, ReadFault> {
    let mut assets = Assets::new(path, options)?;
    let mut scene = parse(origin, path, format, &mut assets)?;
    if !matches!(format, Format::Glb | Format::Gltf) {
        give_plain_materials(&mut scene);
    }
    assets.hand_over(&mut scene);
    tidy(&mut scene)?;
    Ok(scene)
}

fn parse(origin: DVec3, path: &Path, format: Format, assets: &mut Assets) -> Result<Scene, ReadFault> {
    match format {
        Format::Glb | Format::Gltf => gltf::read(path, assets),
        Format::Obj => obj::read(path, origin, assets),
        Format::Ply => ply::read(path, origin, assets),
        Format::Stl => stl::read(path, origin),
        Format::Fbx => fbx::read(path, assets),
    }
}

/// What a model refers to and lacks, as it spells them, so that they can be fetched. Once they have been, there may be
/// more. A model that cannot be read has those that were met before its fault.
pub fn missing_references(path: &Path, asset_roots: &[PathBuf]) -> Vec<String> {
    let options = ReadOptions {
        textures: Textures::IfFound,
        asset_roots: asset_roots.to_vec(),
        ..ReadOptions::default()
    };
    let (Some(format), Ok(mut assets)) = (Format::of(path), Assets::new(path, &options)) else {
        return Vec::new();
    };
    drop(parse(DVec3::ZERO, path, format, &mut assets));
    assets.not_found
}

/// The scene that a file would give which had only this mesh, with positions relative to `origin`.
pub fn scene_of_mesh(
    mesh: Mesh,
    origin: DVec3,
    materials: Vec<Material>,
    images: Vec<Image>,
) -> Result<Scene, meshkiln_scene::Error> {
    let mut scene = Scene { images, ..plain_scene(vec![mesh], materials) };
    scene.nodes[0].transform = DAffine3::from_translation(origin);
    give_plain_materials(&mut scene);
    tidy(&mut scene)?;
    Ok(scene)
}

fn tidy(scene: &mut Scene) -> Result<(), meshkiln_scene::Error> {
    scene.validate()?;
    scene.remove_unused_images();
    let strays: usize =
        scene.meshes.par_iter_mut().flat_map(|mesh| &mut mesh.primitives).map(drop_strays).sum();
    if strays > 0 {
        scene
            .source
            .warnings
            .push(format!("unused vertices are left out, since some lie far from the model: {strays}"));
    }
    for primitive in scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        if primitive.normals.iter().all(|&normal| normal == Vec3::ZERO) {
            primitive.normals = Vec::new();
        } else if let Cow::Owned(mended) = unit_normals(primitive) {
            primitive.normals = mended;
        }
    }
    Ok(())
}

fn origin_of(scene: &Scene) -> DVec3 {
    let primitives: Vec<_> = scene.meshes.iter().flat_map(|mesh| &mesh.primitives).collect();
    let filled = primitives.into_par_iter().filter(|primitive| !primitive.positions.is_empty());
    let bounds = filled.map(bounds).reduce_with(Bounds::union);
    bounds.map_or(DVec3::ZERO, |bounds| origin_for(bounds.min.as_dvec3(), bounds.max.as_dvec3()))
}
