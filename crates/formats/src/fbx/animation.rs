//! FBX's layered Euler curves, resampled by ufbx into linear keys.

use meshkiln_scene::{Animation, Channel, Interpolation, Property};
use ufbx::{AllocatorOpts, BakeOpts, BakedAnim, BakedVec3};

use super::mesh::morph_channels;
use super::read::fault;
use super::{index, vector};
use crate::ReadFault;

pub fn read_animations(scene: &ufbx::Scene, memory_limit: usize) -> Result<Vec<Animation>, ReadFault> {
    let mut animations = Vec::new();
    for stack in &scene.anim_stacks {
        let allocator = || AllocatorOpts { memory_limit, ..AllocatorOpts::default() };
        let options = BakeOpts {
            temp_allocator: allocator(),
            result_allocator: allocator(),
            trim_start_time: true,
            key_reduction_enabled: true,
            ..BakeOpts::default()
        };
        let name = stack.element.name.to_string();
        let baked = ufbx::bake_anim(scene, &stack.anim, options)
            .map_err(|e| fault(&format!("animation `{name}`"), &e))?;
        let mut channels = Vec::new();
        for node in &baked.nodes {
            let id = node.typed_id as usize;
            let vectors = |key: &BakedVec3| (key.time, vector(key.value).to_array());
            let rotations = node.rotation_keys.iter().map(|key| {
                (key.time, [key.value.x, key.value.y, key.value.z, key.value.w].map(|number| number as f32))
            });
            channels.extend(channel(id, Property::Translation, node.translation_keys.iter().map(vectors)));
            channels.extend(channel(id, Property::Rotation, rotations));
            channels.extend(channel(id, Property::Scale, node.scale_keys.iter().map(vectors)));
        }
        channels.extend(scene.nodes.iter().filter_map(|node| morph_channel(node, &baked)));
        if !channels.is_empty() {
            animations.push(Animation { name, channels });
        }
    }
    Ok(animations)
}

fn channel<V: IntoIterator<Item = f32>>(
    node: usize,
    property: Property,
    keys: impl Iterator<Item = (f64, V)>,
) -> Option<Channel> {
    let (times, values): (Vec<f32>, Vec<V>) = keys.map(|(time, value)| (time as f32, value)).unzip();
    let values = values.into_iter().flatten().collect();
    (!times.is_empty()).then_some(Channel {
        node,
        property,
        interpolation: Interpolation::Linear,
        times,
        values,
    })
}

/// FBX has a curve for each morph target, where glTF keys all of a mesh's at once.
fn morph_channel(node: &ufbx::Node, baked: &BakedAnim) -> Option<Channel> {
    let curve = |target: &ufbx::BlendChannel| {
        let element =
            baked.elements.iter().find(|element| element.element_id == target.element.element_id)?;
        element.props.iter().find(|property| property.name == "DeformPercent").map(|property| &*property.keys)
    };
    let mesh = node.mesh.as_ref().filter(|mesh| mesh.num_triangles > 0)?;
    let curves: Vec<_> =
        morph_channels(mesh).map(|target| (target.weight, curve(target).unwrap_or_default())).collect();
    let mut times: Vec<f64> = curves.iter().flat_map(|(_, keys)| keys.iter().map(|key| key.time)).collect();
    times.sort_by(f64::total_cmp);
    times.dedup();
    let weights = |time: f64| {
        curves.iter().map(move |&(rest, keys)| percent_at(keys, time).map_or(rest, |p| p / 100.0) as f32)
    };
    channel(index(&node.element), Property::MorphWeights, times.iter().map(|&time| (time, weights(time))))
}

fn percent_at(keys: &[BakedVec3], time: f64) -> Option<f64> {
    let after = keys.partition_point(|key| key.time <= time);
    let from = keys.get(after.saturating_sub(1))?;
    Some(match keys.get(after).filter(|_| after > 0) {
        Some(to) => from.value.x + (to.value.x - from.value.x) * (time - from.time) / (to.time - from.time),
        None => from.value.x,
    })
}
