//! The hierarchy, and what hangs on it: skins, animations, cameras and lights.

use std::collections::{HashMap, HashSet};
use std::f32::consts::FRAC_PI_2;

use glam::{DMat4, DVec3, Vec3, Vec4};
use meshkiln_scene::{
    Animation, Camera, Channel, Light, LightKind, Node, Projection, Property, Scene, Skin, Trs,
};
use serde_json::{Value, json};

use super::schema::{INTERPOLATIONS, PROPERTIES};
use super::write::{extras, morph_weights, name, number, numbers};
use super::write_buffer::{Buffer, Stream, Usage};
use super::write_mesh::has_influences;
use crate::WriteFault;

/// A document with those parts. `meshes` gives the number in the file of each mesh that is written.
pub fn document(scene: &Scene, meshes: &[Option<usize>], buffer: &mut Buffer) -> Result<Value, WriteFault> {
    let mut nodes: Vec<Value> =
        scene.nodes.iter().map(|node| node_json(scene, node, meshes, buffer)).collect();
    let parents = scene.parents()?;
    let mut listed = HashSet::new();
    let roots: Vec<_> =
        scene.roots.iter().filter(|&&root| parents[root].is_none() && listed.insert(root)).collect();
    let animations =
        scene.animations.iter().filter_map(|animation| animation_json(scene, animation, meshes, buffer));
    let animations: Vec<Value> = animations.collect();
    // An animated node may not have a matrix.
    for channel in scene.animations.iter().flat_map(|animation| &animation.channels) {
        nodes[channel.node]["matrix"] = Value::Null;
    }
    for node in nodes.iter_mut().filter(|node| !node["matrix"].is_null()) {
        ["translation", "rotation", "scale"].into_iter().for_each(|factor| node[factor] = Value::Null);
    }
    let lights: Vec<Value> = scene.lights.iter().map(light_json).collect();
    Ok(json!({
        "scene": 0,
        "scenes": [{ "nodes": roots }],
        "nodes": nodes,
        "skins": scene.skins.iter().map(|skin| skin_json(skin, buffer)).collect::<Vec<_>>(),
        "animations": animations,
        "cameras": scene.cameras.iter().map(camera_json).collect::<Vec<_>>(),
        "extensions": (!lights.is_empty()).then(|| json!({ "KHR_lights_punctual": { "lights": lights } })),
    }))
}

fn node_json(scene: &Scene, node: &Node, meshes: &[Option<usize>], buffer: &mut Buffer) -> Value {
    let (trs, rest) = (node.trs(), Trs::default());
    let mesh = node.mesh.filter(|&mesh| meshes[mesh].is_some()).map(|mesh| &scene.meshes[mesh]);
    let mut json = json!({
        "name": name(&node.name),
        "children": node.children,
        "translation": (trs.translation != rest.translation).then(|| trs.translation.to_array()),
        "rotation": (trs.rotation != rest.rotation).then(|| trs.rotation.to_array()),
        "scale": (trs.scale != rest.scale).then(|| trs.scale.to_array()),
        "matrix": (trs.matrix() != node.transform).then(|| DMat4::from(node.transform).to_cols_array()),
        "mesh": node.mesh.and_then(|mesh| meshes[mesh]),
        "skin": node.skin.filter(|_| mesh.is_some_and(has_influences)),
        "weights": mesh.map(|mesh| morph_weights(mesh, &node.morph_weights)),
        "camera": node.camera,
        "extras": extras(&node.extras),
    });
    if !node.lods.is_empty() {
        json["extensions"]["MSFT_lod"]["ids"] = json!(node.lods);
    }
    if let Some(light) = node.light {
        json["extensions"]["KHR_lights_punctual"]["light"] = light.into();
    }
    if mesh.is_some() && !node.instances.is_empty() {
        let copies: Vec<Trs> = node.instances.iter().copied().map(Trs::of).collect();
        let vectors =
            |of: fn(&Trs) -> DVec3| copies.iter().map(|trs| of(trs).as_vec3()).collect::<Vec<Vec3>>();
        let rotations: Vec<_> = copies.iter().map(|trs| trs.rotation.as_quat()).collect();
        json["extensions"]["EXT_mesh_gpu_instancing"]["attributes"] = json!({
            "TRANSLATION": buffer.accessor(Stream::floats(vectors(|trs| trs.translation), Usage::Other)),
            "ROTATION": buffer.accessor(Stream::floats(rotations, Usage::Other)),
            "SCALE": buffer.accessor(Stream::floats(vectors(|trs| trs.scale), Usage::Other)),
        });
    }
    json
}

fn skin_json(skin: &Skin, buffer: &mut Buffer) -> Value {
    let matrices: Vec<_> = skin.inverse_binds.iter().map(|&bind| DMat4::from(bind).as_mat4()).collect();
    let accessor = (!matrices.is_empty()).then(|| buffer.accessor(Stream::floats(matrices, Usage::Other)));
    json!({ "name": name(&skin.name), "joints": skin.joints, "inverseBindMatrices": accessor })
}

fn animation_json(
    scene: &Scene,
    animation: &Animation,
    meshes: &[Option<usize>],
    buffer: &mut Buffer,
) -> Option<Value> {
    let (mut channels, mut samplers) = (Vec::new(), Vec::new());
    let mut inputs: HashMap<&[u32], usize> = HashMap::new();
    let mut moved = HashSet::new();
    for channel in &animation.channels {
        let has_mesh = scene.nodes[channel.node].mesh.is_some_and(|mesh| meshes[mesh].is_some());
        let has_target =
            channel.property != Property::MorphWeights || (has_mesh && !channel.values.is_empty());
        if !has_target || !moved.insert((channel.node, channel.property)) {
            continue;
        }
        let input = inputs.entry(bytemuck::cast_slice(&channel.times));
        let input = *input.or_insert_with(|| buffer.accessor(key_times(&channel.times)));
        let interpolation = INTERPOLATIONS.into_iter().find(|&(_, known)| known == channel.interpolation)?.0;
        let path = PROPERTIES.into_iter().find(|&(_, known)| known == channel.property)?.0;
        channels.push(json!({ "sampler": samplers.len(), "target": { "node": channel.node, "path": path } }));
        let output = buffer.accessor(key_values(channel));
        samplers.push(json!({ "input": input, "output": output, "interpolation": interpolation }));
    }
    (!channels.is_empty())
        .then(|| json!({ "name": name(&animation.name), "channels": channels, "samplers": samplers }))
}

/// glTF wants times that start at zero or later and strictly rise.
fn key_times(times: &[f32]) -> Stream<'static> {
    let mut earliest = 0.0;
    let rising = |&time: &f32| {
        let time = time.max(earliest);
        earliest = time.next_up().min(f32::MAX);
        time
    };
    let times: Vec<f32> = times.iter().map(rising).collect();
    Stream {
        range: Some([vec![times[0]], vec![times[times.len() - 1]]]),
        ..Stream::floats(times, Usage::Other)
    }
}

fn key_values(channel: &Channel) -> Stream<'static> {
    let values = &channel.values;
    match channel.property {
        Property::Translation | Property::Scale => {
            Stream::floats(values.as_chunks::<3>().0.to_vec(), Usage::Other)
        }
        Property::MorphWeights => Stream::floats(values.clone(), Usage::Other),
        Property::Rotation => {
            let mut keys: Vec<Vec4> = values.chunks(4).map(Vec4::from_slice).collect();
            // A spline's slopes lie between the rotations, and have any length.
            let rotations = keys.iter_mut().skip(channel.lots_per_key() / 2).step_by(channel.lots_per_key());
            rotations.filter(|key| !key.is_normalized()).for_each(|key| *key = key.normalize_or(Vec4::W));
            Stream::floats(keys, Usage::Other)
        }
    }
}

fn camera_json(camera: &Camera) -> Value {
    let far = camera.far.filter(|&far| far > camera.near);
    let (kind, lens) = match camera.projection {
        Projection::Perspective { fov, aspect } => (
            "perspective",
            json!({
                "yfov": number(fov.max(f32::EPSILON)),
                "aspectRatio": aspect.filter(|&aspect| aspect > 0.0).map(number),
                "znear": number(camera.near.max(f32::MIN_POSITIVE)),
                "zfar": far.map(number),
            }),
        ),
        Projection::Orthographic { half_width, half_height } => (
            "orthographic",
            json!({
                "xmag": number(half_width),
                "ymag": number(half_height),
                "znear": number(camera.near.max(0.0)),
                "zfar": number(far.unwrap_or(f32::MAX)),
            }),
        ),
    };
    json!({ "name": name(&camera.name), "type": kind, kind: lens })
}

fn light_json(light: &Light) -> Value {
    let (kind, spot) = match light.kind {
        LightKind::Directional => ("directional", None),
        LightKind::Point => ("point", None),
        LightKind::Spot { inner, outer } => {
            let outer = outer.clamp(f32::EPSILON, FRAC_PI_2.next_down());
            let inner = inner.min(outer.next_down()).max(0.0);
            ("spot", Some(json!({ "innerConeAngle": number(inner), "outerConeAngle": number(outer) })))
        }
    };
    json!({
        "name": name(&light.name),
        "type": kind,
        "color": numbers(&light.colour.clamp(Vec3::ZERO, Vec3::ONE).to_array()),
        "intensity": number(light.intensity.max(0.0)),
        "range": light.range.filter(|&range| range > 0.0).map(number),
        "spot": spot,
    })
}
