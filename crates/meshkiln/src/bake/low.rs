//! Gives a low model what baking needs of it.

use std::collections::BTreeSet;

use glam::Vec3;
use meshkiln_geometry::topology::{number_distinct, position_key};
use meshkiln_geometry::{Bounds, TriangleMesh, overlapping_uv_triangles, pieces};
use meshkiln_scene::{AlphaMode, Material, Primitive, Scene, Topology};

use crate::normals::{CREASE, with_normals};
use crate::unwrap::unwrap_scene;
use crate::{AtlasReport, Error, Paint, PaintOptions, Runtime};

/// An island that is longer than this, in sides of the texture, lies on itself.
const LONGEST_ISLAND: f32 = 1.05;
/// The share of a surface that may have no area in the texture, as slivers and hidden faces often do.
const MOST_PLACELESS: f64 = 0.1;

/// False if they are absent, tile the texture, or only pick colours from a palette. Islands may be stacked, since
/// artists do that on purpose.
fn can_hold_maps(primitive: &Primitive) -> bool {
    let Some(uvs) = primitive.uv_sets.first().filter(|uvs| !uvs.is_empty()) else { return false };
    let places: Vec<Vec3> = uvs.iter().map(|uv| uv.extend(0.0)).collect();
    let keys = primitive.positions.iter().zip(&places).map(|(&a, &b)| [a, b].map(position_key));
    let (numbers, firsts) = number_distinct(keys);
    let weld = |corners: &[u32; 3]| corners.map(|vertex| firsts[numbers[vertex as usize] as usize]);
    let triangles: Vec<_> = primitive.indices.as_chunks().0.iter().map(weld).collect();
    let surface = TriangleMesh { positions: primitive.positions.clone(), triangles: triangles.clone() };
    let layout = TriangleMesh { positions: places, triangles };

    let all = 0..layout.triangles.len();
    let area = |triangle: usize| f64::from(surface.area_normal(triangle).length());
    let placeless: f64 =
        all.clone().filter(|&triangle| layout.area_normal(triangle).z == 0.0).map(area).sum();
    placeless <= MOST_PLACELESS * all.map(area).sum::<f64>()
        && pieces(&layout).iter().all(|island| island.bounds.size() <= LONGEST_ISLAND)
}

/// Whether meshes without a material, which would share one set of maps, were each unwrapped by themselves.
fn lie_on_each_other(primitives: &[&Primitive]) -> bool {
    let (mut uvs, mut all, mut by_themselves) = (Vec::new(), Vec::new(), 0);
    let bare = Vec::from_iter(primitives.iter().filter(|primitive| primitive.material.is_none()));
    for primitive in bare.iter().filter(|_| bare.len() > 1) {
        let (own, first) = (primitive.indices.as_chunks::<3>().0, uvs.len() as u32);
        by_themselves += overlapping_uv_triangles(&primitive.uv_sets[0], own);
        all.extend(own.iter().map(|triangle| triangle.map(|vertex| first + vertex)));
        uvs.extend(&primitive.uv_sets[0]);
    }
    2 * (overlapping_uv_triangles(&uvs, &all) - by_themselves) > all.len()
}

fn needs_atlas(scene: &Scene) -> bool {
    let meshes =
        BTreeSet::from_iter(scene.drawn_nodes().into_iter().filter_map(|node| scene.nodes[node].mesh));
    let primitives = meshes.into_iter().flat_map(|mesh| &scene.meshes[mesh].primitives);
    let drawn = Vec::from_iter(primitives.filter(|primitive| primitive.triangle_count() > 0));
    !drawn.iter().all(|primitive| can_hold_maps(primitive)) || lie_on_each_other(&drawn)
}

fn triangles(scene: &mut Scene) -> impl Iterator<Item = &mut Primitive> {
    let primitives = scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives);
    primitives.filter(|primitive| primitive.topology == Topology::Triangles)
}

/// Drops the textures. If their transform is what brings the first UV set to the size of a map, as in a packed file,
/// it goes into that set.
fn strip_textures(scene: &mut Scene) {
    let mut bounds = vec![Bounds::EMPTY; scene.materials.len()];
    for primitive in triangles(scene) {
        if let (Some(material), Some(uvs)) = (primitive.material, primitive.uv_sets.first()) {
            bounds[material] = bounds[material].union(Bounds::of(uvs.iter().map(|uv| uv.extend(0.0))));
        }
    }
    let unpacking = |(material, bounds): (&Material, Bounds)| {
        let transform = material.textures().find(|texture| texture.uv_set == 0)?.transform.matrix();
        let enlarges = transform.matrix2.determinant().abs() > 1.0;
        (if enlarges { bounds.size() < 0.5 } else { bounds.size() > LONGEST_ISLAND }).then_some(transform)
    };
    let transforms = Vec::from_iter(scene.materials.iter().zip(bounds).map(unpacking));
    for primitive in triangles(scene) {
        if let Some(transform) = primitive.material.and_then(|index| transforms[index]) {
            primitive
                .uv_sets
                .iter_mut()
                .take(1)
                .flatten()
                .for_each(|uv| *uv = transform.transform_point2(*uv));
        }
    }
    scene.materials.iter_mut().for_each(|material| material.retain_textures(|_| false));
}

/// Gives the blended triangles one material and the rest another, since viewers draw the former without depth.
fn merge_materials(scene: &mut Scene) {
    let are_blended = Vec::from_iter(scene.materials.iter().map(|it| it.alpha_mode == AlphaMode::Blend));
    let used = BTreeSet::from_iter(triangles(scene).filter_map(|primitive| primitive.material));
    let merged = [false, true].map(|is_blended| {
        let group = used.iter().filter(|&&index| are_blended[index] == is_blended);
        let group = Vec::from_iter(group.map(|&index| &scene.materials[index]));
        let mut modes = group.iter().map(|material| material.alpha_mode);
        match group[..] {
            [only] => only.clone(),
            _ => Material {
                name: if is_blended { "baked_blended" } else { "baked" }.to_owned(),
                double_sided: group.iter().any(|material| material.double_sided),
                alpha_mode: modes.find(|&mode| mode != AlphaMode::Opaque).unwrap_or(AlphaMode::Opaque),
                ..Material::default()
            },
        }
    });
    let first = scene.materials.len();
    scene.materials.extend(merged);
    for Primitive { material, .. } in triangles(scene) {
        *material = Some(first + usize::from(material.is_some_and(|index| are_blended[index])));
    }
}

/// `low` with the attributes that painting needs, and without its textures if it `is_restyled`.
pub(super) fn completed(
    low: &Scene,
    is_restyled: bool,
    paint: &PaintOptions,
    runtime: &Runtime,
) -> Result<(Scene, Option<AtlasReport>), Error> {
    low.validate()?;
    if low.triangle_count() == 0 {
        return Err(meshkiln_bake::Error::NoSurface.into());
    }
    let mut scene = low.clone();
    if is_restyled {
        strip_textures(&mut scene);
    }
    for primitive in triangles(&mut scene).filter(|primitive| primitive.normals.is_empty()) {
        *primitive = with_normals(primitive, CREASE);
    }
    let needs_atlas = paint.mode == Paint::Texture && needs_atlas(&scene);
    if is_restyled && (needs_atlas || paint.mode == Paint::Vertex) {
        merge_materials(&mut scene);
    }
    let mut atlas = None;
    if needs_atlas {
        let (unwrapped, report) = unwrap_scene(scene, &paint.unwrap_options(), &runtime.progress)?;
        (scene, atlas) = (unwrapped, Some(report));
    }
    if paint.mode == Paint::Texture {
        // A normal map that is kept needs the tangents of its own UV set.
        let sets: Vec<_> = scene.materials.iter().map(Material::tangent_uv_set).collect();
        let is_new = needs_atlas && is_restyled;
        for primitive in triangles(&mut scene).filter(|primitive| is_new || primitive.tangents.is_empty()) {
            *primitive =
                primitive.with_tangents(primitive.material.and_then(|index| sets[index]).unwrap_or(0));
        }
    }
    Ok((scene, atlas))
}
