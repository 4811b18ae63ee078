//! A primitive's vertices in the world: morphed, then skinned or placed, in `f64`.

use glam::{DAffine3, DMat3, DVec3, Vec3, Vec4};
use rayon::prelude::*;

use crate::{Error, Influences, MorphTarget, Placement, Primitive, Scene};

/// The fewest vertices or triangles worth handing to another thread.
pub(crate) const GRAIN: usize = 1 << 13;

/// The transforms that a scene's nodes give, worked out once.
pub struct Pose<'a> {
    scene: &'a Scene,
    /// For each joint of each skin, from the mesh's space to the world.
    skins: Vec<Vec<DAffine3>>,
}

impl<'a> Pose<'a> {
    /// Fails unless the scene is [valid](Scene::validate).
    pub fn of(scene: &'a Scene) -> Result<Self, Error> {
        scene.validate()?;
        let world = scene.world_transforms()?;
        let skins = scene.skins.iter().map(|skin| {
            skin.joints.iter().zip(&skin.inverse_binds).map(|(&joint, &bind)| world[joint] * bind).collect()
        });
        Ok(Self { scene, skins: skins.collect() })
    }

    /// One of the placed mesh's primitives, or one derived from it, in this pose.
    pub fn place<'b>(&'b self, placement: &Placement, primitive: &'b Primitive) -> Posed<'b> {
        let node = &self.scene.nodes[placement.node];
        let mesh = &self.scene.meshes[placement.mesh];
        let skin = node.skin.filter(|_| !primitive.influence_sets.is_empty());
        Posed {
            primitive,
            transform: placement.transform,
            joints: skin.map(|skin| &self.skins[skin][..]),
            morph_weights: if node.morph_weights.is_empty() {
                &mesh.morph_weights
            } else {
                &node.morph_weights
            },
        }
    }
}

impl Primitive {
    /// The same primitive in another space. Its front stays its front.
    pub fn transformed(mut self, transform: DAffine3) -> Self {
        let (posed, vertices) = (
            Posed { primitive: &self, transform, joints: None, morph_weights: &[] },
            0..self.positions.len(),
        );
        let positions = vertices.clone().map(|vertex| posed.position(vertex).as_vec3()).collect();
        let normals = vertices.clone().take(self.normals.len()).map(|vertex| posed.normal(vertex)).collect();
        let tangents = vertices.take(self.tangents.len()).map(|vertex| posed.tangent(vertex)).collect();
        if posed.is_mirrored() && self.triangle_count() > 0 {
            self.indices.chunks_exact_mut(3).for_each(|triangle| triangle.swap(1, 2));
        }
        debug_assert!(self.morph_targets.is_empty(), "morph targets would have to be turned too");
        Self { positions, normals, tangents, ..self }
    }

    /// Moves each vertex to where these joint transforms would take it back from.
    pub fn unskin(&mut self, joints: &[DAffine3]) {
        let posed = Posed {
            primitive: self,
            transform: DAffine3::IDENTITY,
            joints: Some(joints),
            morph_weights: &[],
        };
        let unposed = |vertex: usize| {
            let transform =
                Some(posed.transform_at(vertex).inverse()).filter(DAffine3::is_finite).unwrap_or_default();
            let own = Posed { transform, joints: None, ..posed };
            (own.position(vertex).as_vec3(), (own.normal(vertex), own.tangent(vertex)))
        };
        let (positions, (mut normals, mut tangents)): (Vec<_>, (Vec<_>, Vec<_>)) =
            (0..self.positions.len()).map(unposed).unzip();
        if posed.is_mirrored() {
            self.indices.chunks_exact_mut(3).for_each(|triangle| triangle.swap(1, 2));
        }
        normals.truncate(self.normals.len());
        tangents.truncate(self.tangents.len());
        (self.positions, self.normals, self.tangents) = (positions, normals, tangents);
    }
}

/// One placement of one primitive.
#[derive(Clone, Copy)]
pub struct Posed<'a> {
    /// The vertices before they are moved.
    pub primitive: &'a Primitive,
    transform: DAffine3,
    joints: Option<&'a [DAffine3]>,
    morph_weights: &'a [f32],
}

impl Posed<'_> {
    /// The lowest and highest corner of the box around some primitives' vertices, if they have any.
    pub fn bounds(all: &[Self]) -> Option<[DVec3; 2]> {
        let points = all.par_iter().flat_map(|posed| {
            let vertices = (0..posed.primitive.positions.len()).into_par_iter().with_min_len(GRAIN);
            vertices.map(|vertex| [posed.position(vertex); 2])
        });
        points.reduce_with(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }

    /// Where a vertex is.
    #[inline]
    pub fn position(&self, vertex: usize) -> DVec3 {
        let local = self.morphed(self.primitive.positions[vertex], vertex, |target| &target.positions);
        self.transform_at(vertex).transform_point3(local)
    }

    /// Its unit normal; zero if it has none.
    #[inline]
    pub fn normal(&self, vertex: usize) -> Vec3 {
        let Some(&normal) = self.primitive.normals.get(vertex) else { return Vec3::ZERO };
        let is_unturned = self.joints.is_none() && self.transform.matrix3 == DMat3::IDENTITY;
        if is_unturned
            && self.primitive.morph_targets.is_empty()
            && (normal.length_squared() - 1.0).abs() < 4e-7
        {
            return normal;
        }
        // Cofactors rather than the inverse transpose, which a flattening scale does not have.
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = self.transform_at(vertex).matrix3;
        let cofactors = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y));
        let turned = cofactors * self.morphed(normal, vertex, |target| &target.normals);
        (if x.dot(cofactors.x_axis) < 0.0 { -turned } else { turned }).normalize_or_zero().as_vec3()
    }

    /// Its unit tangent, with the sign of the bitangent in w; zero if it has none.
    #[inline]
    pub fn tangent(&self, vertex: usize) -> Vec4 {
        let Some(&tangent) = self.primitive.tangents.get(vertex) else { return Vec4::ZERO };
        let linear = self.transform_at(vertex).matrix3;
        let turned = linear * self.morphed(tangent.truncate(), vertex, |target| &target.tangents);
        let sign = if linear.determinant() < 0.0 { -tangent.w } else { tangent.w };
        turned.normalize_or(DVec3::X).as_vec3().extend(sign)
    }

    /// Whether the triangles must be rewound to keep their front. A skin's vertices vote.
    pub fn is_mirrored(&self) -> bool {
        let voters = if self.joints.is_some() { self.primitive.positions.len() } else { 1 };
        (0..voters).filter(|&vertex| self.transform_at(vertex).matrix3.determinant() < 0.0).count() * 2
            > voters
    }

    #[inline]
    fn morphed(&self, rest: Vec3, vertex: usize, offsets: impl Fn(&MorphTarget) -> &[Vec3]) -> DVec3 {
        let active = self.primitive.morph_targets.iter().zip(self.morph_weights).filter(|(_, w)| **w != 0.0);
        let moves = active.filter_map(|(target, &weight)| Some(*offsets(target).get(vertex)? * weight));
        moves.fold(rest.as_dvec3(), |sum, offset| sum + offset.as_dvec3())
    }

    #[inline]
    fn transform_at(&self, vertex: usize) -> DAffine3 {
        let Some(joints) = self.joints else { return self.transform };
        blend(joints, self.primitive.influences(vertex)).unwrap_or(self.transform)
    }
}

impl Influences {
    /// The mean of these joints' transforms; the identity if none has any weight.
    pub fn blend(&self, joints: &[DAffine3]) -> DAffine3 {
        let weighted = self.joints.into_iter().map(usize::from).zip(self.weights);
        blend(joints, weighted.filter(|(_, weight)| *weight != 0.0)).unwrap_or_default()
    }
}

#[inline]
fn blend(joints: &[DAffine3], influences: impl Iterator<Item = (usize, f32)>) -> Option<DAffine3> {
    let (mut sum, mut total) = (DAffine3::ZERO, 0.0);
    for (joint, weight) in influences.map(|(joint, weight)| (joints[joint], f64::from(weight))) {
        sum.matrix3 += joint.matrix3 * weight;
        sum.translation += joint.translation * weight;
        total += weight;
    }
    // Dividing by the total in `f64` keeps rounded weights from shaking a model that is far from zero.
    (total > 0.0).then(|| DAffine3::from_mat3_translation(sum.matrix3 / total, sum.translation / total))
}
