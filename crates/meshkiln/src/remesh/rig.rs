//! Carries skins and morph targets over to new vertices, and tells the remesher where the model bends.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec2, Vec3};
use meshkiln_geometry::topology::{number_distinct, position_key};
use meshkiln_geometry::{Groups, TriangleMesh};
use meshkiln_kernels::{CULL, MISS, Ray};
use meshkiln_scene::{FlatMesh, Influences, MorphTarget, Primitive};
use meshkiln_simplify::Surface;
use meshkiln_trace::Tracer;
use rayon::prelude::*;

use super::bodies::Bodies;
use super::homes::{Home, skin_of};

/// In voxels: the gap that keeps two surfaces from being joined, and how deep one may lie in the other.
const GAP: f32 = 3.6;
const OVERLAP: f32 = 2.0;
/// How far a bend of a whole weight moves the surface, and the most that sliding counts as error.
const LEVER: f32 = 0.03;
const STIFFEST: f32 = 0.15;

/// A point of the source: a triangle of the flat mesh, and the weights of its corners.
pub type Point = (usize, Vec3);

pub struct Rig<'a> {
    pub bodies: Arc<Bodies<'a>>,
    pub flat: Arc<FlatMesh>,
    /// What the flat mesh was scaled by.
    pub scale: f32,
}

impl Rig<'_> {
    pub fn body_of(&self, triangle: usize) -> usize {
        self.bodies.of_part[self.flat.part_of(triangle)]
    }

    /// The primitive of a triangle, and its corners' indices in that.
    fn corners(&self, triangle: usize) -> (&Primitive, [usize; 3]) {
        let part = &self.flat.parts[self.flat.part_of(triangle)];
        (
            self.bodies.primitive(part),
            self.flat.mesh.triangles[triangle].map(|vertex| vertex as usize - part.vertices.start),
        )
    }

    fn skin(&self, body: usize) -> Option<usize> {
        skin_of(&self.bodies.scene, &self.bodies.scene.nodes[self.bodies.list[body].first.node])
            .filter(|_| self.bodies.deforms)
    }

    fn morph_count(&self, body: usize) -> usize {
        let body = &self.bodies.list[body];
        let has_own_mesh = self.bodies.deforms && matches!(body.home, Home::Node(_) | Home::Mesh(_));
        if has_own_mesh { self.bodies.scene.meshes[body.first.mesh].morph_target_count() } else { 0 }
    }

    /// Whether a body changes its shape.
    pub fn bends(&self, body: usize) -> bool {
        self.skin(body).is_some() || self.morph_count(body) > 0
    }

    /// The joints that move a point, heaviest first.
    fn joints(&self, (triangle, weights): Point) -> Vec<(usize, f32)> {
        let ((primitive, vertices), mut joints) = (self.corners(triangle), Vec::<(usize, f32)>::new());
        for (joint, weight) in (0..3).flat_map(|corner| {
            primitive
                .influences(vertices[corner])
                .map(move |(joint, weight)| (joint, weight * weights[corner]))
        }) {
            match joints.iter_mut().find(|(known, _)| *known == joint) {
                Some((_, sum)) => *sum += weight,
                None => joints.push((joint, weight)),
            }
        }
        joints.sort_by(|a, b| b.1.total_cmp(&a.1));
        joints
    }

    /// Gives `primitive`, which is in its body's own space, what moves the source at `points`, one for each vertex.
    pub fn transfer(&self, body: usize, primitive: &mut Primitive, points: &[Point]) {
        if let Some(joints) = self.joint_transforms(body) {
            primitive.influence_sets = vec![points.par_iter().map(|&point| self.influences(point)).collect()];
            if !self.bodies.is_bound {
                primitive.unskin(&joints);
            }
        }
        let offsets = |target: usize, of: fn(&MorphTarget) -> &Vec<Vec3>| -> Vec<Vec3> {
            let offset = |&(triangle, weights): &Point| {
                let (own, vertices) = self.corners(triangle);
                let at = |corner: usize| {
                    Some(*of(own.morph_targets.get(target)?).get(vertices[corner])? * weights[corner])
                };
                (0..3).filter_map(at).sum()
            };
            points.iter().map(offset).collect()
        };
        let sources = &self.bodies.scene.meshes[self.bodies.list[body].first.mesh].primitives;
        let turns = !primitive.normals.is_empty()
            && sources.iter().flat_map(|p| &p.morph_targets).any(|target| !target.normals.is_empty());
        let target = |target: usize| MorphTarget {
            positions: offsets(target, |target| &target.positions),
            normals: if turns { offsets(target, |target| &target.normals) } else { Vec::new() },
            tangents: Vec::new(),
        };
        primitive.morph_targets = (0..self.morph_count(body)).into_par_iter().map(target).collect();
    }

    /// For each joint of a body's skin, from its bind pose to the pose of the nodes, both in the body's own space.
    fn joint_transforms(&self, body: usize) -> Option<Vec<DAffine3>> {
        let (skin, world) =
            (&self.bodies.scene.skins[self.skin(body)?], self.bodies.scene.world_transforms().ok()?);
        let from_world = self.bodies.list[body].first.transform.inverse();
        Some(
            skin.joints
                .iter()
                .zip(&skin.inverse_binds)
                .map(|(&joint, &bind)| from_world * world[joint] * bind)
                .collect(),
        )
    }

    /// For each of some points, which are laid out in the bind pose, what takes it to the pose of the nodes. `None`
    /// if that is the same pose.
    pub fn posing(&self, points: impl IndexedParallelIterator<Item = Point>) -> Option<Vec<DAffine3>> {
        let in_flat = |body: usize| {
            let to_own = self.bodies.list[body].to_home
                * DAffine3::from_scale(DVec3::splat(f64::from(self.scale).recip()));
            Some(
                self.joint_transforms(body)?
                    .into_iter()
                    .map(|joint| to_own.inverse() * joint * to_own)
                    .collect::<Vec<_>>(),
            )
        };
        let joints: Vec<_> = (0..self.bodies.list.len()).map(in_flat).collect();
        let moves =
            joints.iter().flatten().flatten().any(|joint| !joint.abs_diff_eq(DAffine3::IDENTITY, 1e-6));
        let scale = DAffine3::from_scale(DVec3::splat(self.scale.into()));
        let blend = |point: Point| match &joints[self.body_of(point.0)] {
            Some(joints) => self.influences(point).blend(joints),
            None => scale * self.bodies.list[self.body_of(point.0)].to_pose * scale.inverse(),
        };
        (self.bodies.is_bound && moves).then(|| points.map(blend).collect())
    }

    /// The four joints that move a point most.
    fn influences(&self, point: Point) -> Influences {
        let mut four = Influences::default();
        for (slot, (joint, weight)) in
            self.joints(point).into_iter().filter(|(_, weight)| *weight > 1e-4).take(4).enumerate()
        {
            (four.joints[slot], four.weights[slot]) = (joint as u16, weight);
        }
        let total: f32 = four.weights.iter().sum();
        Influences {
            weights: if total > 0.0 {
                four.weights.map(|weight| weight / total)
            } else {
                [1.0, 0.0, 0.0, 0.0]
            },
            ..four
        }
    }

    /// Whether two points of one skinned body follow joints that have nothing to do with each other.
    fn move_apart(&self, parents: &[Option<usize>], own: Point, other: Point) -> bool {
        let Some(skin) =
            self.skin(self.body_of(own.0)).filter(|_| self.body_of(own.0) == self.body_of(other.0))
        else {
            return false;
        };
        let (nodes, own, other) =
            (&self.bodies.scene.skins[skin].joints, self.joints(own), self.joints(other));
        let shared: f32 = own
            .iter()
            .flat_map(|a| other.iter().filter(move |b| a.0 == b.0).map(move |b| a.1.min(b.1)))
            .sum();
        let are_related = |(a, b): (usize, usize)| {
            parents[nodes[a]] == Some(nodes[b]) || parents[nodes[b]] == Some(nodes[a])
        };
        shared < 0.1 && !own.first().zip(other.first()).is_none_or(|(a, b)| are_related((a.0, b.0)))
    }

    /// Ties `surface`, whose vertices lie at `points`, to the source's vertices where the model bends. Between those,
    /// interpolated weights do not move a point as its triangle moves, so it is they that are worth keeping.
    pub fn tie(&self, surface: &mut Surface, points: &[Point]) {
        let corner = |&(triangle, weights): &Point| self.flat.mesh.corners(triangle)[weights.max_position()];
        let stiffnesses: Vec<Vec3> = points.par_iter().map(|point| self.stiffness(point.0)).collect();
        let (numbers, firsts) = number_distinct(points.iter().map(corner).map(position_key));
        let groups = Groups::by_label(firsts.len(), &numbers);
        for (group, &first) in firsts.iter().enumerate() {
            let (vertices, corner) =
                (groups.of(group).iter().map(|&vertex| vertex as usize), corner(&points[first as usize]));
            let weight = vertices.clone().map(|vertex| surface.quadrics[vertex].weight()).sum();
            let stiffest = vertices
                .clone()
                .map(|vertex| stiffnesses[vertex])
                .max_by_key(|own| own.length_squared().to_bits());
            let nearest = vertices
                .min_by_key(|&vertex| surface.mesh.positions[vertex].distance_squared(corner).to_bits());
            surface.tie(nearest.unwrap_or(first as usize), stiffest.unwrap_or_default(), weight);
        }
    }

    /// The direction in which a triangle's motion changes fastest, as long as sliding that way should count as error.
    fn stiffness(&self, triangle: usize) -> Vec3 {
        let ([a, b, c], normal) = (self.flat.mesh.corners(triangle), self.flat.mesh.area_normal(triangle));
        let gradient = |values: [f32; 3]| {
            let steps = Vec2::new(values[1], values[2]) - values[0];
            ((c - a).cross(normal) * steps.x + normal.cross(b - a) * steps.y)
                / normal.length_squared().max(1e-30)
        };
        let (body, (primitive, vertices)) = (self.body_of(triangle), self.corners(triangle));
        let weight = |joint: usize, vertex: usize| {
            primitive.influences(vertex).filter(|own| own.0 == joint).map(|own| own.1).sum::<f32>()
        };
        let joints = self.skin(body).map_or(Vec::new(), |_| self.joints((triangle, Vec3::ONE)));
        let bends = joints
            .into_iter()
            .map(|(joint, _)| gradient(vertices.map(|vertex| weight(joint, vertex))) * LEVER);
        let to_flat =
            self.bodies.list[body].first.transform.matrix3.determinant().abs().cbrt() as f32 * self.scale;
        let targets = primitive
            .morph_targets
            .iter()
            .take(self.morph_count(body))
            .filter(|target| !target.positions.is_empty());
        let morphs = targets.flat_map(|target| {
            (0..3).map(move |axis| vertices.map(|vertex| target.positions[vertex][axis] * to_flat * 0.3))
        });
        let steepest = bends
            .chain(morphs.map(gradient))
            .max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
        steepest.unwrap_or_default().clamp_length_max(STIFFEST)
    }

    /// Draws back the surface of a skinned body where limbs that move apart would be joined by voxels of this size.
    /// `mesh` holds the triangles `originals` of the flat mesh, and perhaps more after them.
    pub fn part_limbs(&self, body: usize, mesh: &mut TriangleMesh, originals: &[usize], voxel: f32) {
        let (Some(_), Ok(parents)) = (self.skin(body), self.bodies.scene.parents()) else { return };
        let tracer = Tracer::new(mesh);
        let pull = |(triangle, &original): (usize, &usize)| {
            let (normal, count) = (
                mesh.area_normal(triangle),
                (mesh.area_normal(triangle).length() / (16.0 * voxel * voxel)) as usize,
            );
            let direction = normal.normalize_or(Vec3::Y);
            let gap = |(_, weights): Point| {
                let hit = tracer.bvh().trace(
                    &Ray {
                        origin: mesh.point(triangle, weights),
                        near: -OVERLAP * voxel,
                        direction,
                        far: GAP * voxel,
                    },
                    CULL,
                );
                let other = *originals
                    .get(*tracer.order().get(hit.triangle as usize)? as usize)
                    .filter(|_| hit.triangle != MISS)?;
                self.move_apart(&parents, (original, weights), (other, hit.weights)).then_some(hit.distance)
            };
            let least = mesh
                .spread(triangle..triangle + 1, count.clamp(1, 64))
                .into_iter()
                .filter_map(gap)
                .fold(GAP * voxel, f32::min);
            direction * (least - GAP * voxel) / 2.0
        };
        let pulls: Vec<Vec3> = originals.par_iter().enumerate().map(pull).collect();
        let (spots, firsts) = number_distinct(mesh.positions.iter().copied().map(position_key));
        let mut shifts = vec![(Vec3::ZERO, 0.0f32); firsts.len()];
        for (triangle, pull) in mesh.triangles.iter().zip(pulls) {
            for shift in triangle.map(|vertex| spots[vertex as usize] as usize) {
                shifts[shift] = (shifts[shift].0 + pull, shifts[shift].1.max(pull.length()));
            }
        }
        let shift = |spot: u32| shifts[spot as usize].0.normalize_or_zero() * shifts[spot as usize].1;
        mesh.positions.iter_mut().zip(spots).for_each(|(position, spot)| *position += shift(spot));
    }
}
