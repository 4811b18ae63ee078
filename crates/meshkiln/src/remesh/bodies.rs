//! Sorts a model into the bodies that are remeshed apart, and lays them out in one space.
//!
//! A still model is one body. In an animated one, each skin, each node with morph targets and each set of nodes that
//! move together is a body, at rest. With `parts`, each mesh is, and they are set apart so that none touches another.

use std::borrow::Cow;

use glam::{DAffine3, DVec3, UVec3};
use meshkiln_geometry::Bounds;
use meshkiln_geometry::topology::number_distinct;
use meshkiln_scene::{FlatMesh, Frame, Node, Placement, Primitive, Scene, origin_for};

use super::homes::{Home, bind_place, homes, skin_of, to_bind_pose};
use crate::capacity::check_triangles;
use crate::{Error, RemeshOptions};

/// The room between parts that are set apart, as a share of the largest.
const ROOM: f64 = 0.08;

pub struct Body {
    pub home: Home,
    /// From the flat mesh's space, before it is scaled, to the result's.
    pub to_home: DAffine3,
    /// For one that a joint carries: within that space, from where it is laid out to where the nodes pose it.
    pub to_pose: DAffine3,
    /// One of the placements that it is made of.
    pub first: Placement,
    /// How often it is drawn.
    pub copies: usize,
}

pub struct Bodies<'a> {
    /// The source [at full size](Scene::at_full_size), with the vertices that the flat mesh has.
    pub scene: Cow<'a, Scene>,
    /// Its nodes as they rest.
    pub nodes: &'a [Node],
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

fn surfaces<'a>(scene: &'a Scene, placement: &Placement) -> impl Iterator<Item = &'a Primitive> + use<'a> {
    scene.meshes[placement.mesh].primitives.iter().filter(|primitive| primitive.triangle_count() > 0)
}

/// The placements that have triangles.
fn drawn(scene: &Scene) -> Result<Vec<Placement>, Error> {
    Ok(scene
        .placements()?
        .into_iter()
        .filter(|placement| surfaces(scene, placement).next().is_some())
        .collect())
}

fn is_mostly_skinned(scene: &Scene, placements: &[Placement]) -> bool {
    let skinned =
        placements.iter().filter(|placement| skin_of(scene, &scene.nodes[placement.node]).is_some());
    let triangles: usize =
        skinned.flat_map(|placement| surfaces(scene, placement)).map(Primitive::triangle_count).sum();
    2 * triangles as u64 > scene.triangle_count()
}

impl<'a> Bodies<'a> {
    /// The bodies of `scene`, and all their triangles.
    pub fn of(scene: &'a Scene, options: &RemeshOptions) -> Result<(Self, FlatMesh), Error> {
        scene.validate()?;
        let placements = drawn(scene)?;
        let Some(&first) = placements.first() else {
            return Err(meshkiln_remesh::Error::NoSurface.into());
        };
        let homes = homes(scene, &[])?;
        let deforms =
            !options.is_static && placements.iter().any(|placement| homes[placement.node] != Home::World);
        if deforms || options.parts {
            return Self::apart(scene, options.parts, deforms);
        }
        check_triangles(scene)?;
        let flat = scene.flatten()?;
        let to_home = DAffine3::from_translation(flat.origin);
        let list = vec![Body { home: Home::World, to_home, to_pose: DAffine3::IDENTITY, first, copies: 1 }];
        let (of_part, nodes, scene) = (vec![0; flat.parts.len()], &scene.nodes[..], Cow::Borrowed(scene));
        Ok((Self { scene, nodes, list, of_part, keeps_nodes: false, deforms, is_bound: false }, flat))
    }

    fn apart(resting: &'a Scene, by_mesh: bool, deforms: bool) -> Result<(Self, FlatMesh), Error> {
        let mut scene = if deforms { resting.at_full_size().into_owned() } else { resting.clone() };
        for primitive in scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives) {
            if let Cow::Owned(split) = resting.with_needed_tangents(primitive) {
                *primitive = split;
            }
        }
        let (mut placements, world) = (drawn(&scene)?, scene.world_transforms()?);
        // The bind pose says nothing of where a skin lies among other things, so one in a larger scene stays posed.
        let is_bound = by_mesh || is_mostly_skinned(&scene, &placements);
        let to_bind = if is_bound && !by_mesh { to_bind_pose(&scene, &world)? } else { Vec::new() };
        let bound = |node: usize| to_bind.get(node).copied().unwrap_or_default();
        let (homes, mut at_rest) = (homes(resting, &to_bind)?, scene.clone());
        for placement in placements.iter_mut().filter(|_| deforms) {
            let skin = skin_of(&scene, &scene.nodes[placement.node]).map(|skin| &scene.skins[skin]);
            placement.transform =
                skin.map_or(bound(placement.node) * placement.transform, |skin| bind_place(skin, &world));
            let node = &mut at_rest.nodes[placement.node];
            (node.skin, node.morph_weights) = (node.skin.filter(|_| !is_bound), Vec::new());
            at_rest.meshes[placement.mesh].morph_weights.clear();
        }

        let to_world = |placement: &Placement| match homes[placement.node] {
            Home::World if !by_mesh => DAffine3::IDENTITY,
            Home::Under(node) if !by_mesh => bound(node) * world[node],
            _ => placement.transform,
        };
        let body = |first: Placement, home: Home, copies: u64| {
            let is_skinned = skin_of(&scene, &scene.nodes[first.node]).is_some();
            let to_pose = if is_skinned { DAffine3::IDENTITY } else { bound(first.node).inverse() };
            Body { home, to_home: to_world(&first).inverse(), to_pose, first, copies: copies as usize }
        };
        let (mut list, numbers, origins): (Vec<Body>, Vec<u32>, _) = if by_mesh {
            let largest = Placement::largest(&placements, scene.meshes.len()).into_iter().flatten();
            let list =
                Vec::from_iter(largest.map(|(copy, copies)| body(copy, Home::Mesh(copy.mesh), copies)));
            placements = list.iter().map(|body| body.first).collect();
            (list, (0..placements.len() as u32).collect(), set_apart(&at_rest, &placements))
        } else {
            check_triangles(&scene)?;
            // What no animation ever scales up from nothing cannot be seen.
            placements.retain(|placement| to_world(placement).inverse().is_finite());
            let (numbers, firsts) = number_distinct(placements.iter().map(|placement| homes[placement.node]));
            let firsts = firsts.iter().map(|&first| placements[first as usize]);
            let [min, max] = scene.hull()?.bounds();
            let origins = vec![origin_for(min, max); firsts.len()];
            (firsts.map(|first| body(first, homes[first.node], 1)).collect(), numbers, origins)
        };
        for (body, origin) in list.iter_mut().zip(origins.iter().copied().map(DAffine3::from_translation)) {
            (body.to_home, body.to_pose) = (body.to_home * origin, origin.inverse() * body.to_pose * origin);
        }

        let frames =
            Vec::from_iter(numbers.iter().map(|&body| Frame { origin: origins[body as usize], scale: 1.0 }));
        let flat = at_rest.flatten_placements(&placements, &frames)?;
        let parts =
            |(placement, body): (&Placement, u32)| vec![body as usize; surfaces(&scene, placement).count()];
        let of_part = placements.iter().zip(numbers).flat_map(parts).collect();
        let (scene, nodes) = (Cow::Owned(scene), &resting.nodes[..]);
        Ok((Self { scene, nodes, list, of_part, keeps_nodes: true, deforms, is_bound }, flat))
    }

    /// The source's primitive of a part.
    pub fn primitive(&self, part: &meshkiln_scene::Part) -> &Primitive {
        &self.scene.meshes[self.scene.nodes[part.node].mesh.expect("a part comes from a mesh")].primitives
            [part.primitive]
    }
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
