//! Facts about a model, and the health of its mesh by the checks behind the remesher's guarantees.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use meshkiln_formats::{self as formats, ReadOptions, Textures};
use meshkiln_geometry::{Health, overlapping_uv_triangles, self_intersecting_triangles};
use meshkiln_scene::{
    AlphaMode, Animation, FlatMesh, Image, ImageData, Material, Pose, Posed, Scene, Topology,
};
use rayon::prelude::*;
use serde::Serialize;

use crate::capacity::check_triangles;
use crate::{Error, Seconds, world};

/// What [`info`] found. Triangles, lines, points and vertices are counted as drawn, with instances expanded.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Info {
    /// Triangles.
    pub triangles: u64,
    /// Line segments.
    pub lines: u64,
    /// Points.
    pub points: u64,
    /// Vertices as they are stored, before any welding.
    pub vertices: u64,
    /// Nodes.
    pub nodes: usize,
    /// Meshes, each counted once.
    pub meshes: usize,
    /// Skins.
    pub skins: usize,
    /// Morph targets, over all meshes.
    pub morph_targets: usize,
    /// Cameras.
    pub cameras: usize,
    /// Punctual lights.
    pub lights: usize,
    /// The lowest and highest corner of the box around all that is drawn, if anything is.
    pub bounds: Option<[[f64; 3]; 2]>,
    /// The materials.
    pub materials: Vec<MaterialInfo>,
    /// The images that they show.
    pub textures: Vec<TextureInfo>,
    /// The animations.
    pub animations: Vec<AnimationInfo>,
    /// The notice that must travel with the model.
    pub copyright: Option<String>,
    /// Absent if there are no triangles, or too many to check.
    pub health: Option<MeshHealth>,
    /// What the reader left out, and why the health is absent.
    pub warnings: Vec<String>,
    /// The time of each stage.
    pub seconds: Seconds,
}

/// One material.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct MaterialInfo {
    /// May be empty.
    pub name: String,
    /// `opaque`, `mask` or `blend`.
    pub alpha: &'static str,
    /// Whether back faces are drawn.
    pub double_sided: bool,
    /// Indices into [`Info::textures`].
    pub textures: Vec<usize>,
}

/// One image.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TextureInfo {
    /// May be empty.
    pub name: String,
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// Its format's extension; absent if it was put together from other images.
    pub format: Option<&'static str>,
    /// Its size as it is held.
    pub bytes: usize,
}

/// One animation.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AnimationInfo {
    /// May be empty.
    pub name: String,
    /// The time of its last key.
    pub seconds: f32,
}

/// The faults of all the drawn triangles together, once equal positions are welded. See [`Health`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct MeshHealth {
    /// Closed, 2-manifold and oriented outwards, with no degenerate or duplicate triangle.
    pub watertight: bool,
    /// Connected pieces.
    pub pieces: usize,
    /// Closed pieces that face inwards.
    pub inside_out_pieces: usize,
    /// Edges of a single triangle.
    pub open_edges: usize,
    /// Edges of more than two triangles.
    pub non_manifold_edges: usize,
    /// Fans of triangles that touch another at one vertex only.
    pub non_manifold_vertices: usize,
    /// Edges whose two triangles face opposite ways.
    pub misoriented_edges: usize,
    /// Triangles with no area.
    pub degenerate_triangles: usize,
    /// Triangles on the same three vertices as an earlier one.
    pub duplicate_triangles: usize,
    /// Triangles that pass through or lie on another.
    pub self_intersecting_triangles: usize,
    /// Triangles that share texels of the first UV set with another of their material, an instanced
    /// mesh counting once; absent if there are no UVs.
    pub overlapping_uv_triangles: Option<usize>,
}

/// Reads the model at `path` and examines it. A missing texture is a warning.
pub fn info_of_file(path: &Path, options: &ReadOptions) -> Result<Info, Error> {
    let mut seconds = Seconds::default();
    let options = ReadOptions { textures: Textures::IfFound, ..options.clone() };
    let scene = seconds.time("read", || formats::read(path, &options))?;
    let info = info(&scene).map_err(|error| error.in_file_of(&scene))?;
    seconds.extend(info.seconds);
    Ok(Info { seconds, ..info })
}

/// Examines a scene in the pose that its nodes give.
pub fn info(scene: &Scene) -> Result<Info, Error> {
    let pose = Pose::of(scene)?;
    let drawn = |topology: Topology| {
        scene.count_drawn(|p| if p.topology == topology { p.indices.len() / topology.corners() } else { 0 })
    };
    let animation =
        |animation: &Animation| AnimationInfo { name: animation.name.clone(), seconds: animation.duration() };
    let mut info = Info {
        triangles: drawn(Topology::Triangles),
        lines: drawn(Topology::Lines),
        points: drawn(Topology::Points),
        vertices: scene.count_drawn(|primitive| primitive.positions.len()),
        nodes: scene.nodes.len(),
        meshes: scene.meshes.len(),
        skins: scene.skins.len(),
        morph_targets: scene.meshes.iter().map(|mesh| mesh.morph_target_count()).sum(),
        cameras: scene.cameras.len(),
        lights: scene.lights.len(),
        materials: scene.materials.iter().map(material_info).collect(),
        textures: scene.images.iter().map(texture_info).collect::<Result<_, _>>()?,
        animations: scene.animations.iter().map(animation).collect(),
        copyright: scene.copyright.clone(),
        warnings: scene.source.warnings.clone(),
        ..Info::default()
    };
    match info.seconds.time("flatten", || check_triangles(scene).and_then(|_| Ok(scene.flatten()?))) {
        Ok(flat) => {
            // Points and lines count too, which a flat mesh leaves out.
            info.bounds = Posed::bounds(&world::posed(scene, &pose)?).map(|corners| corners.map(Into::into));
            info.health = (info.triangles > 0).then(|| info.seconds.time("check", || health(scene, &flat)));
        }
        Err(error) => info.warnings.push(format!("bounds and health were not measured: {error}")),
    }
    Ok(info)
}

fn material_info(material: &Material) -> MaterialInfo {
    let mut textures: Vec<usize> = material.textures().map(|texture| texture.image).collect();
    textures.sort_unstable();
    textures.dedup();
    let alpha = match material.alpha_mode {
        AlphaMode::Opaque => "opaque",
        AlphaMode::Mask(_) => "mask",
        AlphaMode::Blend => "blend",
    };
    MaterialInfo { name: material.name.clone(), alpha, double_sided: material.double_sided, textures }
}

fn texture_info(image: &Image) -> Result<TextureInfo, Error> {
    let formats::ImageHeader { format, width, height, .. } = formats::image_header(image)?;
    let bytes = match &image.data {
        ImageData::Encoded(bytes) => bytes.len(),
        ImageData::Pixels(pixels) => size_of_val(&pixels.rgba[..]),
    };
    Ok(TextureInfo {
        name: image.name.clone(),
        width,
        height,
        format: format.map(|format| format.extension()),
        bytes,
    })
}

fn health(scene: &Scene, flat: &FlatMesh) -> MeshHealth {
    let overlaps = || (self_intersecting_triangles(&flat.mesh), uv_overlap(scene, flat));
    let (topology, (intersecting, overlapping)) = rayon::join(|| Health::of(&flat.mesh), overlaps);
    MeshHealth {
        watertight: topology.is_watertight(),
        pieces: topology.pieces,
        inside_out_pieces: topology.inside_out_pieces,
        open_edges: topology.open_edges,
        non_manifold_edges: topology.non_manifold_edges,
        non_manifold_vertices: topology.non_manifold_vertices,
        misoriented_edges: topology.misoriented_edges,
        degenerate_triangles: topology.degenerate_triangles,
        duplicate_triangles: topology.duplicate_triangles,
        self_intersecting_triangles: intersecting,
        overlapping_uv_triangles: overlapping,
    }
}

fn uv_overlap(scene: &Scene, flat: &FlatMesh) -> Option<usize> {
    let uvs = flat.uv_sets.first().filter(|uvs| !uvs.is_empty())?;
    let mut seen = HashSet::new();
    let mut by_material = BTreeMap::<Option<usize>, Vec<[u32; 3]>>::new();
    for part in flat.parts.iter().filter(|part| seen.insert((scene.nodes[part.node].mesh, part.primitive))) {
        let triangles = flat.mesh.triangles[part.triangles.clone()].iter();
        by_material.entry(part.material).or_default().extend(triangles);
    }
    Some(by_material.par_iter().map(|(_, triangles)| overlapping_uv_triangles(uvs, triangles)).sum())
}
