//! Decodes the images that a job reads, and no others.

use std::sync::Arc;

use meshkiln_formats::{decode_image, image_header};
use meshkiln_scene::{Material, Pixels, Scene};
use meshkiln_trace::is_see_through;
use meshkiln_voxel::Streams;
use rayon::prelude::*;

use crate::Error;
use crate::capacity::check_memory;

/// Its pixels, and their copy with mip maps.
const BYTES_A_TEXEL: u64 = 9;

/// For each of a scene's images, its pixels if they are needed.
pub(crate) type Decoded = Vec<Option<Arc<Pixels>>>;

/// The pixels of the images whose indices, in order, are `used`.
pub(crate) fn decode(scene: &Scene, used: &[usize]) -> Result<Decoded, Error> {
    let headers = used.iter().filter_map(|&index| image_header(scene.images.get(index)?).ok());
    check_memory(
        "",
        headers.map(|header| u64::from(header.width) * u64::from(header.height) * BYTES_A_TEXEL).sum(),
    )?;
    let decode = |(index, image)| used.binary_search(&index).ok().map(|_| decode_image(image)).transpose();
    Ok(scene.images.par_iter().enumerate().with_max_len(1).map(decode).collect::<Result<_, _>>()?)
}

/// The pixels of the images that the scene's drawn materials use.
pub(crate) fn decode_drawn(scene: &Scene) -> Result<Decoded, Error> {
    scene.validate()?;
    let meshes = scene.drawn_nodes().into_iter().filter_map(|node| scene.nodes[node].mesh);
    let mut is_drawn = vec![false; scene.materials.len()];
    meshes
        .flat_map(|mesh| &scene.meshes[mesh].primitives)
        .filter_map(|p| p.material)
        .for_each(|index| is_drawn[index] = true);
    let materials =
        scene.materials.iter().zip(is_drawn).filter_map(|(material, is_drawn)| is_drawn.then_some(material));
    let mut used: Vec<usize> = materials.flat_map(Material::textures).map(|texture| texture.image).collect();
    used.sort_unstable();
    used.dedup();
    decode(scene, &used)
}

/// `material` without the textures that neither its shape nor `streams` depend on, which need not be decoded then.
pub(crate) fn slimmed(material: &Material, streams: Streams) -> Material {
    let (colour, surface) = (material.colour().1, material.surface_texture());
    let has_look = streams.colours || streams.materials;
    let needed = [
        colour.filter(|_| has_look || is_see_through(material)),
        surface.filter(|_| streams.materials || (has_look && material.specular_glossiness.is_some())),
        material.emissive_texture.filter(|_| has_look),
    ];
    let mut slim = Material { normal_texture: None, ..material.clone() };
    slim.retain_textures(|texture| needed.contains(&Some(*texture)));
    slim
}
