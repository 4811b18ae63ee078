//! Gives voxels the look of the triangles in them.
//!
//! A voxel's material is its triangle's, in one of a few variants for the roughness, metalness and glow that textures
//! give that point.

use std::sync::Arc;

use glam::{Vec3, Vec3A};
use meshkiln_compute::with_simd;
use meshkiln_geometry::TriangleMesh;
use meshkiln_geometry::topology::number_distinct;
use meshkiln_kernels::{self as kernels, FAINT, Hit, Place, Surfaces};
use meshkiln_scene::{FlatMesh, Scene};
use meshkiln_trace::{PackedModel, Tracer, images_used, outline_parts};
use meshkiln_voxel::{self as voxel, Normal, Streams, Substance, Voxel, srgb};
use meshkiln_voxelize::Paint;

use crate::textures::{decode, slimmed};
use crate::{Error, Seconds};

const ROUGHNESSES: u16 = 8;
const METALNESSES: u16 = 3;
/// Added to a variant that glows.
const GLOWING: u16 = ROUGHNESSES * METALNESSES;
const VARIANTS: u16 = 2 * GLOWING;
/// A voxel has one colour. It is that of the light if a point emits more than this times what it reflects, and
/// otherwise the two are added.
const LEAST_GLOW: f32 = 0.5;

/// A model whose positions are in voxels.
pub(super) struct Model {
    packed: PackedModel,
    /// The triangles that become voxels.
    pub mesh: TriangleMesh,
    /// For each of those, its place in `packed`.
    places: Vec<u32>,
}

pub(super) struct Painter<'a> {
    surfaces: Surfaces<'a>,
    places: &'a [u32],
    /// For each of the model's materials, its first variant in the palette.
    variants: Vec<u16>,
}

fn is_even(material: &kernels::Material) -> bool {
    material.surface_texture.levels == 0 && material.flags & kernels::SPECULAR_GLOSSINESS == 0
}

/// The most that a material emits, or one: a dim light has a dim colour.
fn strength(material: &kernels::Material) -> f32 {
    if material.flags & kernels::UNLIT == 0 { material.emissive.max_element().max(1.0) } else { 1.0 }
}

fn substance(material: &kernels::Material, variant: u16) -> Substance {
    let [roughness, metalness] = match is_even(material) {
        true => [material.surface.y, material.surface.z],
        false => [(variant % ROUGHNESSES, ROUGHNESSES), (variant % GLOWING / ROUGHNESSES, METALNESSES)]
            .map(|(step, steps)| f32::from(step) / f32::from(steps - 1)),
    };
    let emission = if variant >= GLOWING { strength(material) } else { 0.0 };
    let finish =
        [roughness, metalness, emission, material.layers[kernels::TRANSMISSION].x, material.medium.w];
    Substance::new(srgb(Vec3A::from_vec4(material.base_colour)), finish)
}

impl<'a> Painter<'a> {
    /// Decodes the textures that `streams` need. Hulls that draw outlines are left out, as they would hide the rest.
    pub fn pack(
        scene: &Scene,
        flat: FlatMesh,
        streams: Streams,
        seconds: &mut Seconds,
    ) -> Result<Model, Error> {
        let materials = Vec::from_iter(scene.materials.iter().map(|material| slimmed(material, streams)));
        let images = seconds.time("read", || decode(scene, &images_used(&flat, &materials)))?;
        seconds.time("prepare", || {
            let tracer = Arc::new(Tracer::new(&flat.mesh));
            let outlines = outline_parts(&flat, &flat.parts, &materials, &tracer);
            let is_kept = |(_, triangle): &(u32, &u32)| {
                !outlines[flat.parts.partition_point(|part| part.triangles.end <= **triangle as usize)]
            };
            let kept = (0..).zip(tracer.order()).filter(is_kept);
            let (places, triangles) =
                kept.map(|(place, &index)| (place, flat.mesh.triangles[index as usize])).unzip();
            let packed = PackedModel::new(&flat, tracer, &materials, &images)?;
            Ok(Model { packed, mesh: TriangleMesh { positions: flat.mesh.positions, triangles }, places })
        })
    }

    /// The painter of `model`, and a palette of every variant.
    pub fn new(model: &'a Model) -> Result<(Self, Vec<Substance>), Error> {
        let surfaces = model.packed.surfaces();
        let most = usize::from(u16::MAX / VARIANTS);
        // If there are too many, materials that differ only in colour share their entries.
        let key = |material| {
            let glowing = substance(material, GLOWING);
            let colour = (surfaces.materials.len() <= most).then_some(glowing.colour);
            (glowing.finish().map(f32::to_bits), is_even(material), colour)
        };
        let (kinds, firsts) = number_distinct(surfaces.materials.iter().map(key));
        if firsts.len() > most {
            return Err(voxel::Error::Materials.into());
        }
        let variants =
            |&first: &u32| (0..VARIANTS).map(move |it| substance(&surfaces.materials[first as usize], it));
        let palette = firsts.iter().flat_map(variants).collect();
        let variants = kinds.into_iter().map(|kind| kind as u16 * VARIANTS).collect();
        Ok((Self { surfaces, places: &model.places, variants }, palette))
    }

    #[inline(always)]
    fn place(&self, triangle: u32, weights: Vec3) -> Place {
        self.surfaces.place(&Hit { weights, triangle: self.places[triangle as usize], ..Hit::none(0.0) }, 1.0)
    }
}

impl Paint for Painter<'_> {
    fn has_alpha(&self, triangle: u32) -> bool {
        let material = self.surfaces.material_of(self.places[triangle as usize]);
        self.surfaces.materials[material as usize].flags & (kernels::ALPHA_MASK | kernels::ALPHA_BLEND) != 0
    }

    fn alpha(&self, triangle: u32, weights: Vec3) -> f32 {
        let alpha = self.surfaces.base_colour(&mut self.place(triangle, weights)).w;
        if alpha < FAINT { 0.0 } else { alpha }
    }

    fn voxel(&self, triangle: u32, weights: Vec3) -> Voxel {
        with_simd(
            #[inline(always)]
            || self.look(triangle, weights),
        )
    }
}

impl Painter<'_> {
    #[inline(always)]
    fn look(&self, triangle: u32, weights: Vec3) -> Voxel {
        let mut place = self.place(triangle, weights);
        let material = &self.surfaces.materials[place.corners.w as usize];
        let base = self.surfaces.base_colour(&mut place);
        let look = self.surfaces.reflectance(&mut place, base);
        let step = |amount: f32, steps: u16| ((amount * f32::from(steps - 1) + 0.5) as u16).min(steps - 1);
        let (mut colour, mut variant) = (look.colour, self.variants[place.corners.w as usize]);
        if !is_even(material) {
            variant += step(look.orm.y, ROUGHNESSES) + ROUGHNESSES * step(look.orm.z, METALNESSES);
        }
        if material.flags & kernels::EMITS != 0 {
            let light = self.surfaces.emission(&mut place, base);
            if light.max_element() > LEAST_GLOW * colour.max_element() || material.flags & kernels::UNLIT != 0
            {
                (colour, variant) = (light / strength(material), variant + GLOWING);
            } else {
                colour += light;
            }
        }
        Voxel { material: variant, colour: srgb(colour), normal: Normal::new(look.normal.into()) }
    }
}
