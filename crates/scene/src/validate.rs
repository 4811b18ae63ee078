//! The checks after which a scene can be indexed without a panic.

use std::fmt::Display;

use glam::DAffine3;
use rayon::prelude::*;

use crate::{AlphaMode, Camera, Error, Light, LightKind, Material, Primitive, Projection, Property, Scene};

impl Scene {
    /// Checks that every index is in range, attributes are equally long, numbers are finite, and the
    /// nodes form trees no deeper than [`MAX_DEPTH`](crate::MAX_DEPTH). Scenes that were read always pass.
    pub fn validate(&self) -> Result<(), Error> {
        self.world_transforms()?;
        for (index, mesh) in self.meshes.iter().enumerate() {
            check_numbers(format_args!("mesh {index}"), mesh.morph_weights.iter().copied())?;
            for (number, primitive) in mesh.primitives.iter().enumerate() {
                let place = format_args!("mesh {index}, primitive {number}");
                check_index(place, "material", primitive.material, self.materials.len())?;
                check_primitive(primitive).map_err(|cause| Error::invalid(place, cause))?;
            }
        }
        for (index, material) in self.materials.iter().enumerate() {
            let last = material.textures().map(|texture| texture.image).max();
            check_index(format_args!("material {index}"), "image", last, self.images.len())?;
            check_numbers(format_args!("material {index}"), unbounded_numbers(material))?;
        }
        for (index, camera) in self.cameras.iter().enumerate() {
            check_numbers(format_args!("camera {index}"), camera_numbers(camera))?;
        }
        for (index, light) in self.lights.iter().enumerate() {
            check_numbers(format_args!("light {index}"), light_numbers(light))?;
        }
        for (index, skin) in self.skins.iter().enumerate() {
            let place = format_args!("skin {index}");
            check_index(place, "node", skin.joints.iter().copied().max(), self.nodes.len())?;
            let binds = &skin.inverse_binds;
            if binds.len() != skin.joints.len() || !binds.iter().all(fits_32_bits) {
                return Err(Error::invalid(
                    place,
                    "lacks a finite inverse bind matrix for one of its joints",
                ));
            }
        }
        (0..self.nodes.len()).try_for_each(|node| self.validate_node(node))?;
        (0..self.animations.len()).try_for_each(|animation| self.validate_animation(animation))
    }

    fn validate_node(&self, index: usize) -> Result<(), Error> {
        let (node, place) = (&self.nodes[index], format_args!("node {index}"));
        check_index(place, "mesh", node.mesh, self.meshes.len())?;
        check_index(place, "skin", node.skin, self.skins.len())?;
        check_index(place, "camera", node.camera, self.cameras.len())?;
        check_index(place, "node", node.lods.iter().copied().max(), self.nodes.len())?;
        check_index(place, "light", node.light, self.lights.len())?;
        check_numbers(place, node.morph_weights.iter().copied())?;
        if !(node.transform.is_finite() && node.instances.iter().all(fits_32_bits)) {
            return Err(Error::invalid(place, "has a transform that is NaN or infinite"));
        }
        if let (Some(mesh), Some(skin)) = (node.mesh, node.skin) {
            for primitive in &self.meshes[mesh].primitives {
                let influences =
                    (0..primitive.positions.len()).flat_map(|vertex| primitive.influences(vertex));
                let last = influences.map(|(joint, _)| joint).max();
                check_index(format_args!("mesh {mesh}"), "joint", last, self.skins[skin].joints.len())?;
            }
        }
        Ok(())
    }

    pub(crate) fn validate_animation(&self, index: usize) -> Result<(), Error> {
        for (number, channel) in self.animations[index].channels.iter().enumerate() {
            let place = format_args!("animation {index}, channel {number}");
            check_index(place, "node", Some(channel.node), self.nodes.len())?;
            let width = match channel.property {
                Property::Translation | Property::Scale => 3,
                Property::Rotation => 4,
                Property::MorphWeights => {
                    let mesh = self.nodes[channel.node].mesh.and_then(|mesh| self.meshes.get(mesh));
                    mesh.map_or(0, |mesh| mesh.morph_target_count())
                }
            };
            let (keys, numbers) = (channel.times.len(), channel.values.len());
            if keys == 0 || numbers != keys * channel.lots_per_key() * width {
                return Err(Error::invalid(
                    place,
                    format!("has {numbers} numbers for {keys} keys of {width}"),
                ));
            }
            if !channel.times.iter().chain(&channel.values).all(|number| number.is_finite()) {
                return Err(Error::invalid(place, "has a key that is NaN or infinite"));
            }
            if !channel.times.is_sorted() {
                return Err(Error::invalid(place, "has times that run backwards"));
            }
        }
        Ok(())
    }
}

pub(crate) fn check_index(
    place: impl Display,
    kind: &str,
    index: Option<usize>,
    count: usize,
) -> Result<(), Error> {
    match index.filter(|&index| index >= count) {
        Some(index) => Err(Error::invalid(place, format!("refers to {kind} {index}, but there are {count}"))),
        None => Ok(()),
    }
}

/// As one must that glTF stores among its binary data.
fn fits_32_bits(transform: &DAffine3) -> bool {
    transform.as_affine3a().is_finite()
}

fn check_numbers(place: impl Display, mut numbers: impl Iterator<Item = f32>) -> Result<(), Error> {
    let cause = "has a number that is NaN, or too large for 32 bits";
    if numbers.all(f32::is_finite) { Ok(()) } else { Err(Error::invalid(place, cause)) }
}

/// Those that have no range which readers and writers hold them to.
fn unbounded_numbers(material: &Material) -> impl Iterator<Item = f32> {
    let cutoff = if let AlphaMode::Mask(cutoff) = material.alpha_mode { Some(cutoff) } else { None };
    material.textures().flat_map(|texture| texture.transform.matrix().to_cols_array()).chain(cutoff)
}

fn camera_numbers(camera: &Camera) -> impl Iterator<Item = f32> {
    let lens = match camera.projection {
        Projection::Perspective { fov, aspect } => [fov, aspect.unwrap_or(1.0)],
        Projection::Orthographic { half_width, half_height } => [half_width, half_height],
    };
    lens.into_iter().chain([camera.near]).chain(camera.far)
}

fn light_numbers(light: &Light) -> impl Iterator<Item = f32> {
    let cone = if let LightKind::Spot { inner, outer } = light.kind { [inner, outer] } else { [0.0; 2] };
    light.colour.to_array().into_iter().chain(cone).chain([light.intensity]).chain(light.range)
}

/// Work for one thread in the scans below, which run at the speed of memory.
const BLOCK: usize = 1 << 16;

fn check_primitive(primitive: &Primitive) -> Result<(), String> {
    let vertices = primitive.positions.len();
    if let Some((count, _)) = primitive.attributes().into_iter().find(|&(count, _)| count != vertices) {
        return Err(format!("has {vertices} positions, but {count} values of another attribute"));
    }
    if !primitive.indices.len().is_multiple_of(primitive.topology.corners()) {
        return Err(format!("has {} indices, which leaves some over", primitive.indices.len()));
    }
    let last = primitive.indices.par_chunks(BLOCK).map(|block| block.iter().fold(0, |a, &b| b.max(a))).max();
    if let Some(last) = last.filter(|&last| last as usize >= vertices) {
        return Err(format!("refers to vertex {last}, but there are {vertices}"));
    }
    check_finite("position", &primitive.positions)?;
    check_finite("normal", &primitive.normals)?;
    check_finite("tangent", &primitive.tangents)?;
    check_finite("colour", &primitive.colours)?;
    primitive.uv_sets.iter().try_for_each(|set| check_finite("texture coordinate", set))?;
    if !primitive.influence_sets.iter().flatten().flat_map(|four| four.weights).all(f32::is_finite) {
        return Err("has a joint weight that is NaN or infinite".into());
    }
    let targets = primitive.morph_targets.iter();
    targets
        .flat_map(|target| [&target.positions, &target.normals, &target.tangents])
        .try_for_each(|offsets| check_finite("morph offset", offsets))
}

fn check_finite<T: bytemuck::Pod>(what: &str, values: &[T]) -> Result<(), String> {
    let numbers: &[f32] = bytemuck::cast_slice(values);
    if numbers.par_chunks(BLOCK).all(|block| block.iter().fold(true, |all, x| all & x.is_finite())) {
        return Ok(());
    }
    let vertex = numbers.iter().take_while(|x| x.is_finite()).count() * size_of::<f32>() / size_of::<T>();
    Err(format!("has a {what} that is NaN or infinite at vertex {vertex}"))
}
