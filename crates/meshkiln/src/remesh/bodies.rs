//! Sorts a model into the bodies that are remeshed apart, and lays them out in one space.
//!
//! A still model is one body. In an animated one, each skin, each node with morph targets and each set of nodes that
//! move together is a body, at rest. With `parts`, each mesh is, and they are set apart so that none touches another.

use std::borrow::Cow;

use glam::{DAffine3, DVec3, UVec3};
use meshkiln_geometry::Bounds;
use meshkiln_geometry::topology::number_distinct;
use meshkiln_scene::{
    Channel, FlatMesh, Frame, Mesh, Node, Placement, Primitive, Property, Scene, origin_for,
};

use crate::capacity::check_triangles;
use crate::{Error, RemeshOptions};

/// The room between parts that are set apart, as a share of the largest.
const ROOM: f64 = 0.08;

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

pub struct Body {
    pub home: Home,
    /// From the flat mesh's space, before it is scaled, to the result's.
    pub to_home: DAffine3,
    /// One of the placements that it is made of.
    pub first: Placement,
    /// How often it is drawn.
    pub copies: usize,
}

pub struct Bodies<'a> {
    /// The source, with the vertices that the flat mesh has.
    pub scene: Cow<'a, Scene>,
    pub list: Vec<Body>,
    /// The body of each part of the flat mesh.
    pub of_part: Vec<usize>,
    /// Whether the result keeps the source's nodes.
    pub keeps_nodes: bool,
    /// Whether it keeps the skins and morph targets.
    pub deforms: bool,
    /// Whether skins are laid out in their bind pose, and not as the nodes pose them.
    pub is_bound: bool,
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
    let values =
        channel.values.chunks(rest.len()).skip(channel.lots_per_key() / 2).step_by(channel.lots_per_key());
    values
        .flat_map(|value| value.iter().zip(&rest))
        .any(|(&value, rest)| (f64::from(value) - rest).abs() > 1e-5 * (1.0 + rest.abs()))
}

/// The home of what each node draws.
fn homes(scene: &Scene) -> Result<Vec<Home>, Error> {
    let (parents, mut is_moved) = (scene.parents()?, vec![false; scene.nodes.len()]);
    let channels = scene.animations.iter().flat_map(|animation| &animation.channels);
    channels.for_each(|channel| is_moved[channel.node] |= moves(channel, &scene.nodes[channel.node]));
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

impl<'a> Bodies<'a> {
    /// The bodies of `scene`, and all their triangles.
    pub fn of(scene: &'a Scene, options: &RemeshOptions) -> Result<(Self, FlatMesh), Error> {
        scene.validate()?;
        let (homes, mut placements) = (homes(scene)?, scene.placements()?);
        placements.retain(|placement| {
            scene.meshes[placement.mesh].primitives.iter().any(|p| p.triangle_count() > 0)
        });
        let Some(&first) = placements.first() else { return Err(meshkiln_remesh::Error::NoSurface.into()) };
        let deforms =
            !options.is_static && placements.iter().any(|placement| homes[placement.node] != Home::World);
        if !deforms && !options.parts {
            check_triangles(scene)?;
            let flat = scene.flatten()?;
            let list = vec![Body {
                home: Home::World,
                to_home: DAffine3::from_translation(flat.origin),
                first,
                copies: 1,
            }];
            return Ok((
                Self {
                    scene: Cow::Borrowed(scene),
                    list,
                    of_part: vec![0; flat.parts.len()],
                    keeps_nodes: false,
                    deforms,
                    is_bound: false,
                },
                flat,
            ));
        }

        let (mut source, world) = (scene.clone(), scene.world_transforms()?);
        for primitive in source.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
            if let Cow::Owned(split) = scene.with_needed_tangents(primitive) {
                *primitive = split;
            }
        }
        // The bind pose says nothing of where a skin lies among other things, so one in a larger scene stays posed.
        let skinned =
            placements.iter().filter(|placement| skin_of(scene, &scene.nodes[placement.node]).is_some());
        let skinned: usize = skinned
            .flat_map(|placement| &scene.meshes[placement.mesh].primitives)
            .map(Primitive::triangle_count)
            .sum();
        let (mut at_rest, is_bound) =
            (source.clone(), options.parts || 2 * skinned as u64 > scene.triangle_count());
        if deforms {
            for placement in &mut placements {
                // A bind pose is put where the first joint would put it.
                let skin = skin_of(scene, &scene.nodes[placement.node]).map(|skin| &scene.skins[skin]);
                placement.transform =
                    skin.map_or(placement.transform, |skin| world[skin.joints[0]] * skin.inverse_binds[0]);
                let node = &mut at_rest.nodes[placement.node];
                (node.skin, node.morph_weights) = (node.skin.filter(|_| !is_bound), Vec::new());
                at_rest.meshes[placement.mesh].morph_weights.clear();
            }
        }
        let home = |placement: &Placement| {
            if options.parts { Home::Mesh(placement.mesh) } else { homes[placement.node] }
        };
        let (mut numbers, firsts) = number_distinct(placements.iter().map(home));
        let mut list: Vec<Body> = (firsts.iter().map(|&first| placements[first as usize]))
            .map(|first| Body {
                home: home(&first),
                to_home: DAffine3::IDENTITY,
                first,
                copies: usize::from(!options.parts),
            })
            .collect();
        let [min, max] = scene.hull()?.bounds();
        let mut origins = vec![origin_for(min, max); list.len()];
        if options.parts {
            numbers.iter().for_each(|&body| list[body as usize].copies += 1);
            (placements, numbers) = list.iter().map(|body| body.first).zip(0..).unzip();
            origins = set_apart(&at_rest, &placements);
        } else {
            check_triangles(scene)?;
        }
        for (body, &origin) in list.iter_mut().zip(&origins) {
            let to_world = match body.home {
                Home::World => DAffine3::IDENTITY,
                Home::Under(node) => world[node],
                _ => body.first.transform,
            };
            body.to_home = to_world.inverse() * DAffine3::from_translation(origin);
        }

        let frames: Vec<Frame> =
            numbers.iter().map(|&body| Frame { origin: origins[body as usize], scale: 1.0 }).collect();
        let flat = at_rest.flatten_placements(&placements, &frames)?;
        let surfaces = |placement: &Placement| {
            scene.meshes[placement.mesh].primitives.iter().filter(|p| p.triangle_count() > 0).count()
        };
        let of_part = placements
            .iter()
            .zip(numbers)
            .flat_map(|(placement, body)| vec![body as usize; surfaces(placement)])
            .collect();
        Ok((Self { scene: Cow::Owned(source), list, of_part, keeps_nodes: true, deforms, is_bound }, flat))
    }

    /// The source's primitive of a part.
    pub fn primitive(&self, part: &meshkiln_scene::Part) -> &Primitive {
        &self.scene.meshes[self.scene.nodes[part.node].mesh.expect("a part comes from a mesh")].primitives
            [part.primitive]
    }

    /// A scene of these primitives for each body, which are in the body's own space unless that is the world.
    pub fn assemble(&self, primitives: Vec<Vec<Primitive>>) -> Scene {
        let Scene { copyright, extras, source, .. } = &*self.scene;
        let mut result = Scene {
            copyright: copyright.clone(),
            extras: extras.clone(),
            source: source.clone(),
            ..Scene::default()
        };
        if self.keeps_nodes {
            let Scene { nodes, roots, cameras, lights, .. } = &*self.scene;
            result.nodes = nodes.iter().map(|node| Node { mesh: None, skin: None, ..node.clone() }).collect();
            result =
                Scene { roots: roots.clone(), cameras: cameras.clone(), lights: lights.clone(), ..result };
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

/// For each placement, an origin from which it is in a place of its own, on shelves that make about a cube.
fn set_apart(scene: &Scene, placements: &[Placement]) -> Vec<DVec3> {
    let bounds = |placement: &Placement| {
        let own = Bounds::of(
            scene.meshes[placement.mesh].primitives.iter().flat_map(|p| p.positions.iter().copied()),
        );
        let corner =
            |index: u32| own.min + own.extent() * UVec3::new(index & 1, index >> 1 & 1, index >> 2).as_vec3();
        let corners = (0..8).map(|index| placement.transform.transform_point3(corner(index).as_dvec3()));
        corners.fold([DVec3::INFINITY, DVec3::NEG_INFINITY], |[min, max], point| {
            [min.min(point), max.max(point)]
        })
    };
    let boxes: Vec<[DVec3; 2]> = placements.iter().map(bounds).collect();
    let largest = boxes.iter().map(|[min, max]| (max - min).max_element()).fold(0.0, f64::max);
    let padded = |index: usize| boxes[index][1] - boxes[index][0] + ROOM * largest;
    let side =
        (0..boxes.len()).map(|index| padded(index).element_product()).sum::<f64>().cbrt().max(largest) * 1.3;
    let mut order: Vec<usize> = (0..boxes.len()).collect();
    order.sort_by(|&a, &b| padded(b).z.total_cmp(&padded(a).z));
    let (mut origins, mut at, mut reached) = (vec![DVec3::ZERO; boxes.len()], DVec3::ZERO, DVec3::ZERO);
    for index in order {
        if at.x > 0.0 && at.x + padded(index).x > side {
            (at.x, at.y) = (0.0, reached.y);
        }
        if at.x == 0.0 && at.y > 0.0 && at.y + padded(index).y > side {
            (at.y, at.z, reached.y) = (0.0, reached.z, 0.0);
        }
        origins[index] = boxes[index][0] - at;
        reached = reached.max(at + padded(index));
        at.x += padded(index).x;
    }
    origins
}
