use std::path::PathBuf;

use glam::{DAffine3, DMat3, DQuat, DVec3};

use crate::{Animation, Camera, Image, Light, Material, Mesh, VoxelObject};

/// A model: what a file holds, and what a job returns.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    /// Every node, drawn or not.
    pub nodes: Vec<Node>,
    /// The nodes that are drawn, with their descendants.
    pub roots: Vec<usize>,
    /// What nodes place.
    pub meshes: Vec<Mesh>,
    /// Voxels, which only the path tracer draws. Other jobs need [`Scene::turn_voxels_into_meshes`] first.
    pub voxels: Vec<VoxelObject>,
    /// What primitives are made of.
    pub materials: Vec<Material>,
    /// What textures show.
    pub images: Vec<Image>,
    /// The notice that must travel with the model.
    pub copyright: Option<String>,
    /// The skeletons that bend meshes.
    pub skins: Vec<Skin>,
    /// What moves nodes and morph weights.
    pub animations: Vec<Animation>,
    /// The cameras that nodes place.
    pub cameras: Vec<Camera>,
    /// The lights that nodes place.
    pub lights: Vec<Light>,
    /// The author's own properties of the whole model, often its credit and licence, as JSON.
    pub extras: Option<String>,
    /// Where the scene came from; empty unless it was read from a file.
    pub source: Source,
}

/// What a reader has to say about a scene.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Source {
    /// The model's file, then every file that it refers to and that was found.
    pub files: Vec<PathBuf>,
    /// One line for each thing in the file that was left out or mended.
    pub warnings: Vec<String>,
}

/// A place in the hierarchy.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Node {
    /// The name in the file; may be empty.
    pub name: String,
    /// From this node's space to its parent's.
    pub transform: DAffine3,
    /// Indices into the scene's nodes.
    pub children: Vec<usize>,
    /// Index into the scene's meshes.
    pub mesh: Option<usize>,
    /// The factors of `transform` as the file gave them, which a matrix cannot tell when a scale is
    /// negative or zero. Only a hint to [`Node::trs`], which ignores it once `transform` has changed.
    pub factors: Option<Trs>,
    /// If any, the mesh is drawn once for each, from the copy's space to this node's.
    pub instances: Vec<DAffine3>,
    /// Index into the scene's skins. The joints alone place a skinned mesh, not this node.
    pub skin: Option<usize>,
    /// The weights of the mesh's morph targets; the mesh's own if empty.
    pub morph_weights: Vec<f32>,
    /// Nodes outside the hierarchy that stand in for this one from further and further away (`MSFT_lod`).
    pub lods: Vec<usize>,
    /// Index into the scene's cameras.
    pub camera: Option<usize>,
    /// Index into the scene's lights.
    pub light: Option<usize>,
    /// The author's own properties, as JSON.
    pub extras: Option<String>,
}

impl Node {
    /// The transform as translation, rotation and scale. Shear is lost.
    pub fn trs(&self) -> Trs {
        self.factors.filter(|trs| trs.matrix() == self.transform).unwrap_or_else(|| Trs::of(self.transform))
    }

    /// Sets the transform, and remembers its factors.
    pub fn set_trs(&mut self, trs: Trs) {
        self.transform = trs.matrix();
        self.factors = Some(trs);
    }
}

/// Scale, then rotation, then translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trs {
    /// Applied last.
    pub translation: DVec3,
    /// A unit quaternion.
    pub rotation: DQuat,
    /// Applied first.
    pub scale: DVec3,
}

impl Default for Trs {
    fn default() -> Self {
        Self { translation: DVec3::ZERO, rotation: DQuat::IDENTITY, scale: DVec3::ONE }
    }
}

impl Trs {
    /// The factors of `transform`, exact unless it shears. A mirror goes into the scale along x.
    pub fn of(transform: DAffine3) -> Self {
        let linear = transform.matrix3;
        let columns = [linear.x_axis, linear.y_axis, linear.z_axis];
        let mut scale = DVec3::from_array(columns.map(DVec3::length));
        let mut axes = columns.map(DVec3::normalize_or_zero);
        if linear.determinant() < 0.0 {
            (scale.x, axes[0]) = (-scale.x, -axes[0]);
        }
        // An axis that is scaled to nothing may point anywhere that completes the frame.
        for axis in 0..3 {
            let (next, last) = (axes[(axis + 1) % 3], axes[(axis + 2) % 3]);
            if axes[axis] == DVec3::ZERO {
                let known = next.try_normalize().or(last.try_normalize());
                let across = known.map_or(DVec3::X, |known| known.any_orthonormal_vector());
                axes[axis] = next.cross(last).normalize_or(across);
            }
        }
        let rotation = DQuat::from_mat3(&DMat3::from_cols(axes[0], axes[1], axes[2])).normalize();
        Self { translation: transform.translation, rotation, scale }
    }

    /// The three as one transform.
    pub fn matrix(self) -> DAffine3 {
        DAffine3::from_scale_rotation_translation(self.scale, self.rotation, self.translation)
    }
}

/// The joints that bend a mesh.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Skin {
    /// The name in the file; may be empty.
    pub name: String,
    /// Indices into the scene's nodes.
    pub joints: Vec<usize>,
    /// For each joint, from the mesh's space to the joint's in the bind pose.
    pub inverse_binds: Vec<DAffine3>,
}
