//! A flattened model in the buffers that kernels read.

use std::sync::Arc;

use glam::{UVec3, UVec4, Vec2, Vec3A, Vec4};
use meshkiln_geometry::topology::number_distinct;
use meshkiln_kernels::{self as kernels, Surfaces};
use meshkiln_scene::{FlatMesh, Material, Part, Pixels};
use rayon::prelude::*;

use crate::materials::{MaterialPacker, is_see_through};
use crate::pool::Pool;
use crate::{Error, Tracer};

/// How much nearer rays find a see-through triangle, as a share of the model's size. It exceeds the
/// quantisation of compressed files, which scatters a decal to both sides of the surface under it.
pub(crate) const DECAL_LEAD: f32 = 2e-4;

/// Triangles, vertex attributes, materials and textures, ready for any number of bakes.
#[derive(Clone)]
pub struct PackedModel {
    tracer: Arc<Tracer>,
    pool: Arc<Pool>,
    corners: Vec<UVec4>,
    normals: Vec<Vec4>,
    tangents: Vec<Vec4>,
    colours: Vec<Vec4>,
    uvs: Vec<Vec2>,
    materials: Vec<kernels::Material>,
}

impl Tracer {
    /// Builds the tree of a model. It needs no pixels, so it can be built while images are decoded.
    pub fn of_model(flat: &FlatMesh, materials: &[Material]) -> Self {
        let see_through =
            |part: &Part| part.material.and_then(|index| materials.get(index)).is_some_and(is_see_through);
        if !flat.parts.iter().any(see_through) {
            return Self::new(&flat.mesh);
        }
        let (lead, mut leads) =
            (DECAL_LEAD * flat.mesh.bounds().size(), vec![0.0; flat.mesh.triangles.len()]);
        flat.parts
            .iter()
            .filter(|part| see_through(part))
            .for_each(|part| leads[part.triangles.clone()].fill(lead));
        Self::with_leads(&flat.mesh, |triangle| leads[triangle])
    }
}

impl PackedModel {
    /// Packs `flat`, whose tree is `tracer`. `images` has the pixels of [`images_used`](crate::images_used).
    pub fn new(
        flat: &FlatMesh,
        tracer: Arc<Tracer>,
        materials: &[Material],
        images: &[Option<Arc<Pixels>>],
    ) -> Result<Self, Error> {
        Self::with_pool(flat, tracer, materials, images, None)
    }

    /// [`PackedModel::new`], with the textures of `like` if it has the same ones.
    pub(crate) fn with_pool(
        flat: &FlatMesh,
        tracer: Arc<Tracer>,
        materials: &[Material],
        images: &[Option<Arc<Pixels>>],
        like: Option<&Self>,
    ) -> Result<Self, Error> {
        let (material_of_part, first_users) = number_distinct(flat.parts.iter().map(|part| part.material));
        let (mut packer, default) = (MaterialPacker::new(flat, images), Material::default());
        let used = first_users
            .iter()
            .map(|&part| flat.parts[part as usize].material.and_then(|index| materials.get(index)));
        let materials =
            used.map(|material| packer.pack(material.unwrap_or(&default))).collect::<Result<_, _>>()?;

        let corners = |&triangle: &u32| {
            let material = material_of_part[flat.part_of(triangle as usize)];
            UVec3::from(flat.mesh.triangles[triangle as usize]).extend(material)
        };
        let vertex_count = flat.mesh.positions.len();
        let mut normals: Vec<Vec4> = flat.normals.iter().map(|normal| normal.extend(0.0)).collect();
        normals.resize(vertex_count, Vec4::ZERO);
        let mut uvs = flat.uv_sets.concat();
        uvs.resize(uvs.len() + usize::from(packer.needs_zero_uvs) * vertex_count, Vec2::ZERO);
        Ok(Self {
            pool: packer.pool(like.map(|like| &like.pool))?,
            corners: tracer.order().par_iter().map(corners).collect(),
            tracer,
            normals,
            tangents: flat.tangents.clone(),
            colours: flat.colours.clone(),
            uvs,
            materials,
        })
    }

    /// The model's tree.
    pub fn tracer(&self) -> &Arc<Tracer> {
        &self.tracer
    }

    /// Takes the triangles of the flat mesh that are `gone` out of the model.
    pub fn remove(&mut self, gone: impl Fn(usize) -> bool + Sync) {
        self.tracer = Arc::new(self.tracer.without(gone));
        let mut is_used = vec![false; self.materials.len()];
        let left = self
            .corners
            .iter()
            .zip(self.tracer.bvh().triangles)
            .filter(|(_, triangle)| triangle.area_normal() != Vec3A::ZERO);
        left.for_each(|(corners, _)| is_used[corners.w as usize] = true);
        // A material that nothing shows must not ask for maps.
        for (material, _) in self.materials.iter_mut().zip(is_used).filter(|(_, is_used)| !is_used) {
            (material.flags, material.emissive) = (0, Vec4::ZERO);
        }
    }

    pub(crate) fn tracer_mut(&mut self) -> &mut Tracer {
        Arc::make_mut(&mut self.tracer)
    }

    /// The view that kernels take.
    pub fn surfaces(&self) -> Surfaces<'_> {
        Surfaces {
            bvh: self.tracer.bvh(),
            textures: self.pool.textures(),
            corners: &self.corners,
            normals: &self.normals,
            tangents: &self.tangents,
            colours: &self.colours,
            uvs: &self.uvs,
            materials: &self.materials,
        }
    }
}
