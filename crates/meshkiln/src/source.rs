//! Gets a scene ready to be remeshed or baked from.

use std::sync::Arc;

use meshkiln_scene::{FlatMesh, Material, Scene};
use meshkiln_trace::{PackedModel, Tracer, images_used, is_see_through};

use crate::Error;
use crate::capacity::check_triangles;
use crate::length::Scale;
use crate::textures::{Decoded, decode};

/// A scene, flattened and scaled, with the materials that the job reads.
pub(crate) struct Source<'a> {
    scene: &'a Scene,
    pub flat: Arc<FlatMesh>,
    pub scale: Scale,
    pub materials: Vec<Material>,
    /// Whether every material is unlit. The result then is too, and their colours are baked as they are.
    pub unlit: bool,
}

impl<'a> Source<'a> {
    pub fn new(scene: &'a Scene) -> Result<Self, Error> {
        check_triangles(scene)?;
        Ok(Self::of_flat(scene, scene.flatten()?))
    }

    /// For these triangles of `scene`.
    pub fn of_flat(scene: &'a Scene, mut flat: FlatMesh) -> Self {
        let scale = Scale::for_size(flat.mesh.bounds().size());
        flat.mesh.positions.iter_mut().for_each(|position| *position *= scale.factor);
        let unlit =
            flat.parts.iter().all(|part| part.material.is_some_and(|index| scene.materials[index].unlit));
        let lit = |material: &Material| Material { unlit: material.unlit && !unlit, ..material.clone() };
        Self {
            scene,
            flat: Arc::new(flat),
            scale,
            materials: scene.materials.iter().map(lit).collect(),
            unlit,
        }
    }

    /// Forgets everything about the materials that does not decide the model's shape.
    pub fn keep_only_alpha(&mut self) {
        for material in &mut self.materials {
            let (base_colour, texture) = material.colour();
            let base_colour_texture = texture.filter(|_| is_see_through(material));
            *material = Material {
                base_colour,
                base_colour_texture,
                alpha_mode: material.alpha_mode,
                double_sided: material.double_sided,
                ..Material::default()
            };
        }
    }

    pub fn used_materials(&self) -> impl Iterator<Item = &Material> {
        self.flat.parts.iter().filter_map(|part| part.material).map(|index| &self.materials[index])
    }

    /// Whether anything may show through the surface.
    pub fn has_see_through(&self) -> bool {
        self.used_materials().any(|material| is_see_through(material) || material.transmission.strength > 0.0)
    }

    pub fn tracer(&self) -> Arc<Tracer> {
        Arc::new(Tracer::of_model(&self.flat, &self.materials))
    }

    /// The pixels of the images that the materials use.
    pub fn decode(&self) -> Result<Decoded, Error> {
        decode(self.scene, &images_used(&self.flat, &self.materials))
    }

    pub fn pack(&self, tracer: Arc<Tracer>, images: Decoded) -> Result<Arc<PackedModel>, Error> {
        Ok(Arc::new(PackedModel::new(&self.flat, tracer, &self.materials, &images)?))
    }

    /// Builds the tree while the images are decoded, and packs both.
    pub fn prepare(&self) -> Result<Arc<PackedModel>, Error> {
        let (tracer, images) = rayon::join(|| self.tracer(), || self.decode());
        self.pack(tracer, images?)
    }
}
