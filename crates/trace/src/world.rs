//! A scene for the path tracer, in which a mesh with many copies is stored once.

use std::ops::Range;
use std::sync::Arc;

use glam::{DAffine3, DMat4, Vec3, Vec4};
use meshkiln_geometry::Bounds;
use meshkiln_geometry::bvh::Effort;
use meshkiln_kernels::{self as kernels, Hit, Instance, NO_CHILD, Transform, World, luminance};
use meshkiln_scene::{FlatMesh, Frame, Hull, Material, Pixels, Placement, Primitive, Scene};
use rayon::prelude::*;

use crate::layers::is_clear_pane;
use crate::model::DECAL_LEAD;
use crate::voxel_pool::VoxelPool;
use crate::{Error, PackedModel, Tracer, images_used, is_see_through, outline_parts};

/// A scene's triangles in trees, ready to be packed once its images are decoded.
pub struct Arrangement {
    frame: Frame,
    flat: FlatMesh,
    materials: Vec<Material>,
    tracer: Tracer,
    /// The triangles of each tree, and the tree of each instance.
    trees: Vec<Range<usize>>,
    tree_of: Vec<usize>,
    instances: Vec<Instance>,
    top: u32,
    voxels: Arc<VoxelPool>,
}

/// Everything that rays can meet, in the buffers that kernels read.
pub struct PackedWorld {
    frame: Frame,
    model: PackedModel,
    trees: Vec<Range<usize>>,
    tree_of: Vec<usize>,
    instances: Vec<Instance>,
    top: u32,
    voxels: Arc<VoxelPool>,
    /// The pool outlives a frame's nodes, so its own record of their root may be stale.
    voxel_top: u32,
    /// Those of the first tree, from which the next frame tells how they moved.
    positions: Vec<Vec3>,
    moves: Vec<Vec4>,
}

pub(crate) fn packed(transform: DAffine3) -> Transform {
    Transform { rows: [0, 1, 2].map(|row| DMat4::from(transform).row(row).as_vec4()) }
}

fn instance(to_world: DAffine3, root: u32) -> Instance {
    let area_scale = to_world.matrix3.determinant().abs().powf(-2.0 / 3.0) as f32;
    let (to_local, to_world) = (packed(to_world.inverse()), packed(to_world));
    Instance { to_local, to_world, before: to_world, root, area_scale, padding: [0; 2] }
}

fn triangle_count(scene: &Scene, placement: &Placement) -> usize {
    scene.meshes[placement.mesh].primitives.iter().map(Primitive::triangle_count).sum()
}

/// Splits the placements into those that are expanded, and the copies of each mesh that is shared.
fn sort_out(scene: &Scene, spare_triangles: usize) -> Result<(Vec<Placement>, Vec<Vec<Placement>>), Error> {
    let (mut expanded, mut copies) = (Vec::new(), vec![Vec::new(); scene.meshes.len()]);
    for placement in scene.placements()? {
        let linear = placement.transform.matrix3;
        let longest = linear.to_cols_array().into_iter().fold(0.0, |most, entry| entry.abs().max(most));
        let has_inverse = linear.determinant().abs() > 1e-9 * longest.powi(3);
        if scene.is_rigid(&placement) && has_inverse { &mut copies[placement.mesh] } else { &mut expanded }
            .push(placement);
    }
    let repeats = |copies: &Vec<Placement>| {
        copies.first().map_or(0, |first| triangle_count(scene, first) * (copies.len() - 1))
    };
    copies.sort_by_cached_key(repeats);
    let mut spent = 0;
    let cheap = copies.iter().take_while(|copies| {
        spent += repeats(copies);
        spent <= spare_triangles
    });
    let shared = copies.split_off(cheap.count());
    expanded.extend(copies.into_iter().flatten());
    Ok((expanded, shared))
}

impl Arrangement {
    /// Rays are faster through one tree than through two, so this many triangles of copies are worth expanding.
    pub const SPARE_TRIANGLES: usize = 100_000;

    /// Builds the trees of `scene` in `frame`, expanding copies so far as they add `spare_triangles`.
    pub fn new(scene: &Scene, frame: Frame, spare_triangles: usize) -> Result<Self, Error> {
        scene.validate()?;
        let (mut placements, shared) = sort_out(scene, spare_triangles)?;
        let (mut frames, mut trees) = (vec![frame; placements.len()], Vec::new());
        trees.push(0..placements.iter().map(|placement| triangle_count(scene, placement)).sum());
        let mut own_corners = Vec::new();
        for copies in &shared {
            let vertices =
                scene.meshes[copies[0].mesh].primitives.iter().flat_map(|primitive| &primitive.positions);
            let bounds = Bounds::of(vertices.copied());
            own_corners.push(bounds.corners().map(Vec3::as_dvec3));
            frames.push(Frame::around([bounds.min, bounds.max].map(Vec3::as_dvec3)));
            placements.push(Placement { transform: DAffine3::IDENTITY, ..copies[0] });
            let first = trees[trees.len() - 1].end;
            trees.push(first..first + triangle_count(scene, &copies[0]));
        }
        let count = trees[trees.len() - 1].end as u64;
        if count > meshkiln_scene::MAX_TRIANGLES {
            return Err(meshkiln_scene::Error::TooManyTriangles { count }.into());
        }
        let flat = scene.flatten_placements(&placements, &frames)?;
        let mut materials = scene.materials.clone();
        materials.iter_mut().for_each(|material| material.volume.attenuation_distance *= frame.scale as f32);
        let (mut tracer, roots) = marked_forest(&flat, &trees, &materials);

        let (mut instances, mut tree_of, mut boxes) =
            (vec![instance(DAffine3::IDENTITY, 0)], vec![0], Vec::new());
        let own_frames = &frames[frames.len() - shared.len()..];
        for (tree, ((copies, own), corners)) in (1..).zip(shared.iter().zip(own_frames).zip(own_corners)) {
            for copy in copies {
                instances.push(instance(
                    frame.transform() * copy.transform * own.transform().inverse(),
                    roots[tree],
                ));
                tree_of.push(tree);
                let bounds =
                    Bounds::of(corners.map(|corner| frame.local(copy.transform.transform_point3(corner))));
                let margin = 2.0 * DECAL_LEAD * bounds.size();
                boxes.push(Bounds { min: bounds.min - margin, max: bounds.max + margin });
            }
        }
        let top = if boxes.is_empty() { NO_CHILD } else { tracer.add_top(&boxes) };
        let voxels = Arc::new(VoxelPool::new(scene, frame, &mut tracer));
        Ok(Self { frame, flat, materials, tracer, trees, tree_of, instances, top, voxels })
    }

    /// The indices of the images that [`Arrangement::pack`] needs.
    pub fn images_used(&self) -> Vec<usize> {
        images_used(&self.flat, &self.materials)
    }

    /// Adds the textures. `earlier` is the same scene one frame ago, which gives the motion and shares its
    /// textures and voxels.
    pub fn pack(
        self,
        images: &[Option<Arc<Pixels>>],
        earlier: Option<&PackedWorld>,
    ) -> Result<PackedWorld, Error> {
        let Self { frame, flat, materials, tracer, trees, tree_of, mut instances, top, voxels } = self;
        let voxel_top = voxels.view().top;
        let voxels = earlier.map_or(voxels, |earlier| earlier.voxels.clone());
        let like = earlier.map(|earlier| &earlier.model);
        let mut model = PackedModel::with_pool(&flat, Arc::new(tracer), &materials, images, like)?;
        if let Some(glows) = glows(&model) {
            model.tracer_mut().mark(2, |place, _| glows[place]);
        }
        let once = flat.parts.iter().take_while(|part| part.triangles.end <= trees[0].end).last();
        let mut positions = flat.mesh.positions;
        positions.truncate(once.map_or(0, |part| part.vertices.end));

        let mut moves = Vec::new();
        if let Some(earlier) =
            earlier.filter(|e| e.tree_of == tree_of && e.positions.len() == positions.len())
        {
            moves.extend(
                earlier.positions.iter().zip(&positions).map(|(&then, &now)| (then - now).extend(0.0)),
            );
            instances.iter_mut().zip(&earlier.instances).for_each(|(now, then)| now.before = then.to_world);
        }
        moves.push(Vec4::ZERO);
        Ok(PackedWorld { frame, model, trees, tree_of, instances, top, voxels, voxel_top, positions, moves })
    }
}

/// The trees, with each triangle's lead and traits.
fn marked_forest(flat: &FlatMesh, trees: &[Range<usize>], materials: &[Material]) -> (Tracer, Vec<u32>) {
    let default = Material::default();
    let describe = |part: &meshkiln_scene::Part| {
        let material = part.material.map_or(&default, |index| &materials[index]);
        let is_medium = material.volume.thickness > 0.0 && material.transmission.strength > 0.0;
        let one_sided = if material.double_sided || is_medium { 0 } else { kernels::ONE_SIDED };
        if !is_see_through(material) && !is_clear_pane(material) {
            return (one_sided, 0.0);
        }
        let size = Bounds::of(flat.mesh.positions[part.vertices.clone()].iter().copied()).size();
        (one_sided | kernels::SEE_THROUGH, DECAL_LEAD * size)
    };
    let (mut traits, leads): (Vec<u32>, Vec<f32>) = flat.parts.par_iter().map(describe).unzip();
    let (mut tracer, roots) =
        Tracer::forest(&flat.mesh, trees, Effort::Thorough, |triangle| leads[flat.part_of(triangle)]);
    let placed_once = flat.parts.partition_point(|part| part.triangles.end <= trees[0].end);
    let outlines = outline_parts(flat, &flat.parts[..placed_once], materials, &tracer);
    traits
        .iter_mut()
        .zip(outlines)
        .for_each(|(traits, is_outline)| *traits |= kernels::OUTLINE * u32::from(is_outline));
    tracer.mark(1, |_, triangle| traits[flat.part_of(triangle)] as f32);
    (tracer, roots)
}

/// About how brightly each triangle of the trees glows, if any does. Where this misses some light, scattered rays
/// still find it.
fn glows(model: &PackedModel) -> Option<Vec<f32>> {
    let surfaces = model.surfaces();
    let is_light =
        |material: &kernels::Material| material.flags & (kernels::EMITS | kernels::UNLIT) == kernels::EMITS;
    let glow = |(index, triangle): (usize, &kernels::Triangle)| {
        if !is_light(&surfaces.materials[surfaces.material_of(index as u32) as usize]) {
            return 0.0;
        }
        let at = |weights: Vec3| {
            let hit = Hit { weights, triangle: index as u32, ..Hit::none(0.0) };
            let look = surfaces.appearance(&hit, triangle.area_normal().length() / 4.0);
            luminance(look.emissive) * look.alpha
        };
        let points =
            Vec3::AXES.map(|corner| corner / 2.0 + 1.0 / 6.0).into_iter().chain([Vec3::splat(1.0 / 3.0)]);
        points.map(at).sum::<f32>() / 4.0
    };
    surfaces
        .materials
        .iter()
        .any(is_light)
        .then(|| surfaces.bvh.triangles.par_iter().enumerate().map(glow).collect())
}

impl PackedWorld {
    /// Packs a scene whose images are all [`Pixels`], in the frame that suits it and with all of its voxels.
    pub fn of(scene: &Scene) -> Result<Self, Error> {
        let pixels = |image: &meshkiln_scene::Image| match &image.data {
            meshkiln_scene::ImageData::Pixels(pixels) => Some(pixels.clone()),
            meshkiln_scene::ImageData::Encoded(_) => None,
        };
        let frame = Frame::around(Hull::bounds(&scene.hull()?));
        let images: Vec<_> = scene.images.iter().map(pixels).collect();
        let mut world = Arrangement::new(scene, frame, Arrangement::SPARE_TRIANGLES)?.pack(&images, None)?;
        for (index, source) in scene.voxel_sources().0.iter().enumerate() {
            world.voxels_mut().add(index, &source.fetch(&|_| true)?);
        }
        Ok(world)
    }

    /// The view that kernels take.
    pub fn world(&self) -> World<'_> {
        let last_move = self.moves.len() as u32 - 1;
        World {
            surfaces: self.model.surfaces(),
            instances: &self.instances,
            moves: &self.moves,
            index: kernels::WorldIndex { last_move, top: self.top },
            voxels: kernels::Voxels { top: self.voxel_top, ..self.voxels.view() },
        }
    }

    pub(crate) fn voxels_mut(&mut self) -> &mut VoxelPool {
        Arc::make_mut(&mut self.voxels)
    }

    /// The tree of what is placed once.
    pub fn tracer(&self) -> &Tracer {
        self.model.tracer()
    }

    /// How its coordinates relate to the scene's.
    pub fn frame(&self) -> Frame {
        self.frame
    }

    /// The triangles of each tree.
    pub fn trees(&self) -> &[Range<usize>] {
        &self.trees
    }

    /// The tree of each instance.
    pub fn tree_of_instances(&self) -> &[usize] {
        &self.tree_of
    }
}
