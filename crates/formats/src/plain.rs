//! What OBJ, PLY and STL have in common: meshes without a hierarchy, and faces without a material.

use glam::Vec4;
use meshkiln_scene::{Material, Mesh, Node, Scene};

use crate::assets::Assets;

/// The material of faces that name none. glTF's own default is a dark metal, which suits no scan or
/// printed part; and these formats have no notion of a back face.
pub(crate) fn plain_material() -> Material {
    Material { metallic: 0.0, roughness: 0.5, double_sided: true, ..Material::default() }
}

/// A scene that shows each mesh once.
pub(crate) fn plain_scene(meshes: Vec<Mesh>, materials: Vec<Material>) -> Scene {
    let node = |(index, mesh): (usize, &Mesh)| Node {
        name: mesh.name.clone(),
        mesh: Some(index),
        ..Node::default()
    };
    let nodes = meshes.iter().enumerate().map(node).collect();
    Scene { nodes, roots: (0..meshes.len()).collect(), meshes, materials, ..Scene::default() }
}

/// Gives a material to the primitives without one: light grey, or white under vertex colours.
pub(crate) fn give_plain_materials(scene: &mut Scene) {
    let mut made = [None; 2];
    for primitive in
        scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives).filter(|p| p.material.is_none())
    {
        let is_coloured = !primitive.colours.is_empty();
        primitive.material = Some(*made[usize::from(is_coloured)].get_or_insert_with(|| {
            let base_colour = if is_coloured { Vec4::ONE } else { GREY };
            scene.materials.push(Material { base_colour, ..plain_material() });
            scene.materials.len() - 1
        }));
    }
}

/// The colour of a surface that gives none.
pub(crate) const GREY: Vec4 = Vec4::new(0.8, 0.8, 0.8, 1.0);

/// Only glTF multiplies the two. Elsewhere, colours beside a texture are a coarser copy of it, or a mask.
pub(crate) fn drop_colours_under_textures(scene: &mut Scene, assets: &mut Assets) {
    for primitive in scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
        let material = primitive.material.and_then(|index| scene.materials.get(index));
        let texture = material.and_then(|material| material.base_colour_texture);
        if texture.is_some_and(|texture| !assets.alpha_only.contains(&texture.image))
            && !primitive.uv_sets.is_empty()
            && std::mem::take(&mut primitive.colours).iter().any(|&colour| colour != Vec4::ONE)
        {
            assets.warn("vertex colours are left out where there is a texture".into());
        }
    }
}
