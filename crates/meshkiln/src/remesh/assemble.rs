//! Puts remeshed bodies into a scene, with what the source has besides its surfaces.

use glam::DAffine3;
use meshkiln_scene::{Mesh, Node, Primitive, Property, Scene};

use super::bodies::Bodies;
use super::homes::{Home, skin_of};

impl Bodies<'_> {
    /// A scene of these primitives for each body, which are in the body's own space unless that is the world.
    pub fn assemble(&self, primitives: Vec<Vec<Primitive>>) -> Scene {
        let Scene { copyright, extras, source, cameras, lights, .. } = &*self.scene;
        let mut result = Scene {
            copyright: copyright.clone(),
            extras: extras.clone(),
            source: source.clone(),
            cameras: cameras.clone(),
            lights: lights.clone(),
            ..Scene::default()
        };
        if self.keeps_nodes {
            let bare = |node: &Node| Node { mesh: None, skin: None, lods: Vec::new(), ..node.clone() };
            (result.nodes, result.roots) = (self.nodes.iter().map(bare).collect(), self.scene.roots.clone());
        }
        if self.deforms {
            (result.skins, result.animations) = (self.scene.skins.clone(), self.scene.animations.clone());
        }
        for (body, primitives) in self.list.iter().zip(primitives) {
            // A body that has vanished still gets its node, so that all levels of detail have the same.
            let (own, mesh) = (
                &self.scene.meshes[body.first.mesh],
                (!primitives.is_empty()).then_some(result.meshes.len()),
            );
            let new = Node {
                name: self.scene.nodes[body.first.node].name.clone() + "_remeshed",
                mesh,
                ..Node::default()
            };
            let holders = match body.home {
                Home::Node(node) => vec![node],
                Home::Mesh(mesh) => (0..self.scene.nodes.len())
                    .filter(|&node| self.scene.nodes[node].mesh == Some(mesh))
                    .collect(),
                Home::Under(parent) => {
                    let child = result.nodes.len();
                    result.nodes[parent].children.push(child);
                    result.nodes.push(new);
                    Vec::new()
                }
                Home::World | Home::Skin(_) => {
                    result.roots.push(result.nodes.len());
                    let skin = if let Home::Skin(skin) = body.home { Some(skin) } else { None };
                    let transform = if skin.is_some() { DAffine3::IDENTITY } else { body.to_home };
                    result.nodes.push(Node { name: "remeshed".to_owned(), skin, transform, ..new });
                    Vec::new()
                }
            };
            for &node in &holders {
                (result.nodes[node].mesh, result.nodes[node].skin) =
                    (mesh, skin_of(&self.scene, &self.scene.nodes[node]).filter(|_| self.deforms));
            }
            let mut named = if holders.is_empty() {
                Mesh::default()
            } else {
                Mesh { primitives: Vec::new(), ..own.clone() }
            };
            if !self.deforms {
                (named.morph_weights, named.morph_names) = Default::default();
            }
            result.meshes.extend(mesh.map(|_| Mesh { primitives, ..named }));
        }
        if !self.keeps_nodes {
            add_cameras_and_lights(&self.scene, &mut result);
        }
        forget_lost_meshes(&mut result);
        result
    }
}

/// Drops the instances, weights and channels of nodes that no longer have a mesh for them.
fn forget_lost_meshes(Scene { nodes, meshes, animations, .. }: &mut Scene) {
    let morphs = |node: &Node| node.mesh.is_some_and(|mesh| meshes[mesh].morph_target_count() > 0);
    for node in nodes.iter_mut() {
        node.instances.retain(|_| node.mesh.is_some());
        node.skin = node.mesh.and(node.skin);
        if !morphs(node) {
            node.morph_weights.clear();
        }
    }
    for animation in animations.iter_mut() {
        animation
            .channels
            .retain(|channel| channel.property != Property::MorphWeights || morphs(&nodes[channel.node]));
    }
    animations.retain(|animation| !animation.channels.is_empty());
}

/// Each as a root, in the place that it has in `source`.
fn add_cameras_and_lights(source: &Scene, result: &mut Scene) {
    let world = source.world_transforms().expect("the source is valid");
    for index in source.drawn_nodes() {
        let Node { ref name, camera, light, .. } = source.nodes[index];
        if camera.or(light).is_some() {
            result.roots.push(result.nodes.len());
            result.nodes.push(Node {
                name: name.clone(),
                transform: world[index],
                camera,
                light,
                ..Node::default()
            });
        }
    }
}
