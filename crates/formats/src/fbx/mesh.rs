use glam::{DAffine3, Vec2, Vec3, Vec4};
use meshkiln_scene::{Influences, Mesh, MorphTarget, Primitive, Skin};

use super::{affine, index, vector};
use crate::polygon::Polygons;
use crate::values::{flip_v, linearise_colours, unit};

/// The most joints that move one vertex; ufbx lists the strongest first.
const MAX_INFLUENCES: usize = 8;

/// A mesh whose faces use `materials`.
pub fn read_mesh(mesh: &ufbx::Mesh, materials: &[usize]) -> Mesh {
    let control_points = Primitive {
        positions: mesh.vertices.iter().copied().map(vector).collect(),
        influence_sets: skin_of(mesh).map_or_else(Vec::new, |skin| influence_sets(skin, mesh.vertices.len())),
        morph_targets: morph_channels(mesh)
            .map(|channel| morph_target(channel, mesh.vertices.len()))
            .collect(),
        ..Primitive::default()
    };
    let part = |part: &ufbx::MeshPart| Primitive {
        material: materials.get(part.index as usize).copied(),
        ..read_part(mesh, part, &control_points)
    };
    Mesh {
        name: mesh.element.name.to_string(),
        primitives: mesh.material_parts.iter().filter(|part| part.num_triangles > 0).map(part).collect(),
        morph_weights: morph_channels(mesh).map(|channel| channel.weight as f32).collect(),
        morph_names: morph_channels(mesh).map(|channel| channel.element.name.to_string()).collect(),
        extras: None,
    }
}

fn read_part(mesh: &ufbx::Mesh, part: &ufbx::MeshPart, control_points: &Primitive) -> Primitive {
    let (mut corners, mut polygons, mut face) = (Vec::new(), Polygons::default(), Vec::new());
    for source in
        part.face_indices.iter().map(|&face| mesh.faces[face as usize]).filter(|f| f.num_indices >= 3)
    {
        face.clear();
        face.extend((corners.len() as u32..).take(source.num_indices as usize));
        polygons.push(&face);
        corners.extend((source.index_begin as usize..).take(face.len()));
    }
    let vertices: Vec<u32> = corners.iter().map(|&corner| mesh.vertex_indices[corner]).collect();
    let mut primitive = control_points.select_vertices(&vertices, Vec::new());
    primitive.indices = polygons.triangulate(&primitive.positions);
    if mesh.vertex_normal.exists {
        primitive.normals =
            by_corner(&corners, &mesh.vertex_normal.indices, &mesh.vertex_normal.values, |n| unit(vector(n)));
    }
    for ufbx::UvSet { vertex_uv: uvs, .. } in &mesh.uv_sets {
        let convert = |uv: ufbx::Vec2| flip_v(Vec2::new(uv.x as f32, uv.y as f32));
        primitive.uv_sets.push(by_corner(&corners, &uvs.indices, &uvs.values, convert));
    }
    if mesh.vertex_color.exists {
        let convert = |c: ufbx::Vec4| Vec4::new(c.x as f32, c.y as f32, c.z as f32, c.w as f32);
        primitive.colours =
            by_corner(&corners, &mesh.vertex_color.indices, &mesh.vertex_color.values, convert);
        linearise_colours(&mut primitive.colours);
    }
    primitive.weld();
    primitive
}

fn by_corner<S: Copy, T: Default>(
    corners: &[usize],
    indices: &[u32],
    values: &[S],
    convert: impl Fn(S) -> T,
) -> Vec<T> {
    let value = |corner: usize| values.get(*indices.get(corner)? as usize).copied();
    corners.iter().map(|&corner| value(corner).map(&convert).unwrap_or_default()).collect()
}

fn skin_of(mesh: &ufbx::Mesh) -> Option<&ufbx::SkinDeformer> {
    mesh.skin_deformers
        .first()
        .map(AsRef::as_ref)
        .filter(|skin| (1..usize::from(u16::MAX)).contains(&skin.clusters.len()))
}

/// The joints are the skin's clusters, then the mesh's own node for the vertices that none of them moves.
pub fn read_skin(mesh: &ufbx::Mesh, node: &ufbx::Node) -> Option<Skin> {
    let skin = skin_of(mesh)?;
    let own = (index(&node.element), DAffine3::IDENTITY);
    let joint = |cluster: &ufbx::SkinCluster| {
        cluster
            .bone_node
            .as_ref()
            .map_or(own, |bone| (index(&bone.element), affine(&cluster.geometry_to_bone)))
    };
    let has_unmoved = (0..mesh.vertices.len()).any(|vertex| weights(skin, vertex).is_empty());
    let (joints, inverse_binds) =
        (&skin.clusters).into_iter().map(joint).chain(has_unmoved.then_some(own)).unzip();
    Some(Skin { name: skin.element.name.to_string(), joints, inverse_binds })
}

fn weights(skin: &ufbx::SkinDeformer, vertex: usize) -> &[ufbx::SkinWeight] {
    let all: &[ufbx::SkinWeight] = &skin.weights;
    let of_vertex = |vertex: &ufbx::SkinVertex| {
        all.get(vertex.weight_begin as usize..)?.get(..vertex.num_weights as usize)
    };
    let weights = skin.vertices.get(vertex).and_then(of_vertex).unwrap_or_default();
    &weights[..weights.len().min(MAX_INFLUENCES)]
}

fn influence_sets(skin: &ufbx::SkinDeformer, vertex_count: usize) -> Vec<Vec<Influences>> {
    let set_count = skin.max_weights_per_vertex.clamp(1, MAX_INFLUENCES).div_ceil(4);
    let mut sets = vec![vec![Influences::default(); vertex_count]; set_count];
    let unmoved = [ufbx::SkinWeight { cluster_index: skin.clusters.len() as u32, weight: 1.0 }];
    for vertex in 0..vertex_count {
        let weights = Some(weights(skin, vertex)).filter(|weights| !weights.is_empty()).unwrap_or(&unmoved);
        let total: f64 = weights.iter().map(|weight| weight.weight).sum();
        for (set, four) in sets.iter_mut().zip(weights.chunks(4)) {
            for (slot, weight) in four.iter().enumerate() {
                set[vertex].joints[slot] = weight.cluster_index as u16;
                set[vertex].weights[slot] = (weight.weight / total) as f32;
            }
        }
    }
    sets
}

/// One for each of the mesh's morph targets.
pub fn morph_channels(mesh: &ufbx::Mesh) -> impl Iterator<Item = &ufbx::BlendChannel> {
    (&mesh.blend_deformers).into_iter().flat_map(|deformer| &deformer.channels)
}

/// A channel's shape at full weight; shapes in between are left out.
fn morph_target(channel: &ufbx::BlendChannel, vertex_count: usize) -> MorphTarget {
    let mut positions = vec![Vec3::ZERO; vertex_count];
    if let Some(shape) = &channel.target_shape {
        for (&vertex, &offset) in shape.offset_vertices.iter().zip(&shape.position_offsets) {
            if let Some(position) = positions.get_mut(vertex as usize) {
                *position = vector(offset);
            }
        }
    }
    MorphTarget { positions, ..MorphTarget::default() }
}
