//! What a scene has that OBJ, PLY or STL cannot hold.

use glam::Vec3;
use meshkiln_scene::{AlphaMode, Material, Primitive, Topology, Wrap};

use crate::placed::Placed;
use crate::plain::{GREY, plain_material};
use crate::plain_maps::main_texture;
use crate::{Format, ply};

/// The names of those kinds of thing, for the user.
pub(crate) fn dropped(placed: &Placed, format: Format) -> Vec<&'static str> {
    let scene = placed.scene;
    let any_primitive =
        |has: &dyn Fn(&Primitive) -> bool| placed.parts.iter().any(|part| has(part.primitive()));
    let any_material =
        |has: &dyn Fn(&Material) -> bool| placed.parts.iter().filter_map(|part| part.material).any(has);
    let (obj, ply, stl) = (format == Format::Obj, format == Format::Ply, format == Format::Stl);
    let keeps_texture = ply && ply::sole_texture(placed).is_some();
    let has_normals = any_primitive(&|p| !p.normals.is_empty());
    let kinds = [
        (
            "hierarchy",
            scene.nodes.iter().any(|node| !node.children.is_empty() && node.name != crate::read::ADDED_ROOT),
        ),
        ("object names", !obj && placed.parts.iter().any(|part| !part.name.is_empty())),
        ("skins", !scene.skins.is_empty()),
        ("morph targets", any_primitive(&|p| !p.morph_targets.is_empty())),
        ("animations", !scene.animations.is_empty()),
        ("cameras", !scene.cameras.is_empty()),
        ("lights", !scene.lights.is_empty()),
        ("lines", !obj && any_primitive(&|p| p.topology == Topology::Lines)),
        ("points", stl && any_primitive(&|p| p.topology == Topology::Points)),
        ("normals", has_normals && (stl || (ply && any_primitive(&|p| p.normals.is_empty())))),
        (
            "the normals of points and lines",
            obj && any_primitive(&|p| p.topology != Topology::Triangles && !p.normals.is_empty()),
        ),
        ("tangents", any_primitive(&|p| !p.tangents.is_empty())),
        ("UVs", stl && any_primitive(&|p| !p.uv_sets.is_empty())),
        ("extra UV sets", !stl && any_primitive(&|p| p.uv_sets.len() > 1)),
        ("vertex colours", (stl || keeps_texture) && any_primitive(&|p| !p.colours.is_empty())),
        (
            "materials",
            stl && any_material(&|m| {
                is_more_than_colour(m) || ![GREY, glam::Vec4::ONE].contains(&m.base_colour)
            }),
        ),
        ("materials other than their colour", ply && any_material(&is_more_than_colour)),
        ("colour textures", !obj && !keeps_texture && any_material(&|m| m.colour().1.is_some())),
        ("occlusion maps", obj && any_material(&|m| m.occlusion_texture.is_some())),
        ("material extensions", obj && any_material(&is_beyond_mtl)),
        ("some textures' own placement", obj && any_material(&has_own_placements)),
        ("copyright", stl && scene.copyright.is_some()),
        ("extras", scene.extras.is_some() || scene.nodes.iter().any(|node| node.extras.is_some())),
        ("precision far from the origin", stl && placed.is_far),
    ];
    kinds.into_iter().filter_map(|(kind, is_dropped)| is_dropped.then_some(kind)).collect()
}

fn is_more_than_colour(material: &Material) -> bool {
    let Material { base_colour, base_colour_texture, .. } = *material;
    let plain =
        Material { name: material.name.clone(), base_colour, base_colour_texture, ..plain_material() };
    *material != plain && *material != Material { alpha_mode: AlphaMode::Blend, ..plain }
}

fn is_beyond_mtl(m: &Material) -> bool {
    let kept = [
        m.base_colour_texture,
        m.metallic_roughness_texture,
        m.normal_texture,
        m.occlusion_texture,
        m.emissive_texture,
    ];
    m.textures().count() > kept.iter().flatten().count()
        || m.unlit
        || m.specular_glossiness.is_some()
        || m.transmission.strength > 0.0
        || m.iridescence.strength > 0.0
        || m.sheen.colour != Vec3::splat(m.sheen.colour.x)
}

/// Whether a texture lies otherwise than the main one, or wraps in a way that MTL cannot say.
fn has_own_placements(material: &Material) -> bool {
    let main = main_texture(material).unwrap_or_default();
    material.textures().any(|texture| {
        (texture.uv_set, texture.transform) != (main.uv_set, main.transform)
            || ![[Wrap::Repeat; 2], [Wrap::Clamp; 2]].contains(&texture.sampler.wrap)
    })
}
