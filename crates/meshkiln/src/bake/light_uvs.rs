//! Gives every drawn triangle a place of its own in one UV set, as maps of light need.

use glam::Vec2;
use meshkiln_geometry::overlapping_uv_triangles;
use meshkiln_scene::{FlatMesh, Node, Primitive, Scene};

use crate::unwrap::unwrap_scene;
use crate::{AtlasReport, Error, Runtime, UnwrapOptions};

/// The number of that set, and its atlas if the scene had none that would do.
pub(super) fn light_uv_set(
    scene: &mut Scene,
    options: &UnwrapOptions,
    runtime: &Runtime,
) -> Result<(usize, Option<AtlasReport>), Error> {
    separate_copies(scene)?;
    if let Some(set) = usable_uv_set(&scene.flatten()?) {
        return Ok((set, None));
    }
    let (set, atlas) = add_uv_set(scene, options, runtime)?;
    Ok((set, Some(atlas)))
}

/// Gives every drawn copy of a mesh a mesh of its own, since each is lit differently.
fn separate_copies(scene: &mut Scene) -> Result<(), Error> {
    for node in scene.drawn_nodes() {
        let copies = std::mem::take(&mut scene.nodes[node].instances);
        let Node { mesh, skin, morph_weights, .. } = scene.nodes[node].clone();
        for transform in copies {
            let child = scene.nodes.len();
            scene.nodes.push(Node {
                transform,
                mesh,
                skin,
                morph_weights: morph_weights.clone(),
                ..Node::default()
            });
            scene.nodes[node].children.push(child);
            (scene.nodes[node].mesh, scene.nodes[node].skin) = (None, None);
        }
    }
    let mut is_taken = vec![false; scene.meshes.len()];
    for placement in scene.placements()? {
        if std::mem::replace(&mut is_taken[placement.mesh], true) {
            scene.nodes[placement.node].mesh = Some(scene.meshes.len());
            scene.meshes.push(scene.meshes[placement.mesh].clone());
        }
    }
    Ok(())
}

/// The first UV set that gives nearly all of the surface a place of its own in the unit square.
fn usable_uv_set(flat: &FlatMesh) -> Option<usize> {
    let area = |triangle: usize| f64::from(flat.mesh.area_normal(triangle).length());
    let triangles = 0..flat.mesh.triangles.len();
    flat.uv_sets.iter().position(|uvs| {
        let has_no_place = |&triangle: &usize| {
            let [a, b, c] = flat.mesh.triangles[triangle].map(|vertex| uvs[vertex as usize]);
            (b - a).perp_dot(c - a) == 0.0
        };
        uvs.iter().all(|uv| uv.min_element() >= 0.0 && uv.max_element() <= 1.0)
            && triangles.clone().filter(has_no_place).map(area).sum::<f64>()
                <= 1e-4 * triangles.clone().map(area).sum::<f64>()
            && overlapping_uv_triangles(uvs, &flat.mesh.triangles) == 0
    })
}

/// Unwraps the scene into a set after those that it has, and returns that set's number.
fn add_uv_set(
    scene: &mut Scene,
    options: &UnwrapOptions,
    runtime: &Runtime,
) -> Result<(usize, AtlasReport), Error> {
    let primitives = scene.meshes.iter().flat_map(|mesh| &mesh.primitives);
    let sets = primitives.map(|primitive| primitive.uv_sets.len()).max().unwrap_or(0);
    let materials = scene.materials.clone();
    let (unwrapped, atlas) = unwrap_scene(std::mem::take(scene), options, &runtime.progress)?;
    *scene = Scene { materials, ..unwrapped };
    for Primitive { uv_sets, positions, .. } in scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives)
    {
        uv_sets.resize(sets + 1, vec![Vec2::ZERO; positions.len()]);
        uv_sets.rotate_left(1);
    }
    Ok((sets, atlas))
}
