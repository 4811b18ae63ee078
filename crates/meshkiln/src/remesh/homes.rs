//! What moves each node's mesh, which decides where its remeshed form has to go.

use glam::DAffine3;
use meshkiln_scene::{Channel, Node, Property, Scene, Skin};

use crate::Error;

/// Where a body's result goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Home {
    /// On a new root.
    World,
    /// On a new child of this node.
    Under(usize),
    /// On a new root with this skin.
    Skin(usize),
    /// On this node, whose morph targets it keeps.
    Node(usize),
    /// In place of this mesh.
    Mesh(usize),
}

/// Whether the channel ever takes its node away from where it rests.
fn moves(channel: &Channel, node: &Node) -> bool {
    let trs = node.trs();
    let rest = match channel.property {
        Property::Translation => trs.translation.to_array().to_vec(),
        Property::Rotation => trs.rotation.to_array().to_vec(),
        Property::Scale => trs.scale.to_array().to_vec(),
        Property::MorphWeights => return false,
    };
    channel
        .keys()
        .flat_map(|value| value.iter().zip(&rest))
        .any(|(&value, rest)| (f64::from(value) - rest).abs() > 1e-5 * (1.0 + rest.abs()))
}

/// The home of what each node draws. A node is a home too if the bind pose moves it otherwise than its parent, where
/// [`to_bind_pose`] is given.
pub fn homes(scene: &Scene, to_bind: &[DAffine3]) -> Result<Vec<Home>, Error> {
    let (parents, mut is_moved) = (scene.parents()?, vec![false; scene.nodes.len()]);
    let channels = scene.animations.iter().flat_map(|animation| &animation.channels);
    channels.for_each(|channel| is_moved[channel.node] |= moves(channel, &scene.nodes[channel.node]));
    for (node, own) in to_bind.iter().enumerate() {
        is_moved[node] |= *own != parents[node].map_or(DAffine3::IDENTITY, |parent| to_bind[parent]);
    }
    let home = |(index, node): (usize, &Node)| match (
        node.mesh.map_or(0, |mesh| scene.meshes[mesh].morph_target_count()),
        skin_of(scene, node),
    ) {
        (1.., _) if node.instances.is_empty() => Home::Node(index),
        (_, Some(skin)) => Home::Skin(skin),
        _ => std::iter::successors(Some(index), |&node| parents[node])
            .find(|&node| is_moved[node])
            .map_or(Home::World, Home::Under),
    };
    Ok(scene.nodes.iter().enumerate().map(home).collect())
}

/// The skin that bends the node's mesh, if one does.
pub fn skin_of(scene: &Scene, node: &Node) -> Option<usize> {
    let has_influences = |mesh: usize| {
        scene.meshes[mesh].primitives.iter().any(|primitive| !primitive.influence_sets.is_empty())
    };
    node.skin.filter(|&skin| node.mesh.is_some_and(has_influences) && !scene.skins[skin].joints.is_empty())
}

/// A bind pose is put where the first joint would put it.
pub fn bind_place(skin: &Skin, world: &[DAffine3]) -> DAffine3 {
    world[skin.joints[0]] * skin.inverse_binds[0]
}

/// For each node, what takes it from the pose of the nodes to the bind pose of the joint that carries it, if one does.
pub fn to_bind_pose(scene: &Scene, world: &[DAffine3]) -> Result<Vec<DAffine3>, Error> {
    let mut of_joint = vec![None; scene.nodes.len()];
    for skin in scene.nodes.iter().filter_map(|node| skin_of(scene, node)).map(|skin| &scene.skins[skin]) {
        for (&joint, &inverse_bind) in skin.joints.iter().zip(&skin.inverse_binds) {
            let own = bind_place(skin, world) * (world[joint] * inverse_bind).inverse();
            of_joint[joint] = of_joint[joint].or(Some(own).filter(|own| own.inverse().is_finite()));
        }
    }
    let (parents, mut all) = (scene.parents()?, vec![DAffine3::IDENTITY; scene.nodes.len()]);
    for node in scene.drawn_nodes() {
        let above = parents[node].map_or(DAffine3::IDENTITY, |parent| all[parent]);
        all[node] = of_joint[node].filter(|own| !own.abs_diff_eq(above, 1e-5)).unwrap_or(above);
    }
    Ok(all)
}
