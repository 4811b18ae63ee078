use glam::DAffine3;

use crate::{Image, Material, Mesh};

/// A model: what a file holds, and what a job returns.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    /// Every node, drawn or not.
    pub nodes: Vec<Node>,
    /// The nodes that are drawn, with their descendants.
    pub roots: Vec<usize>,
    /// What nodes place.
    pub meshes: Vec<Mesh>,
    /// What primitives are made of.
    pub materials: Vec<Material>,
    /// What textures show.
    pub images: Vec<Image>,
    /// The notice that must travel with the model.
    pub copyright: Option<String>,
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
}
