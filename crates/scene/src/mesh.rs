use glam::{Vec2, Vec3, Vec4};

/// Geometry that nodes place in the scene, any number of times.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// The name in the file; may be empty.
    pub name: String,
    /// One for each material.
    pub primitives: Vec<Primitive>,
    /// The weight of each morph target where a node gives none; missing ones are zero.
    pub morph_weights: Vec<f32>,
    /// The name of each morph target; empty if they have none.
    pub morph_names: Vec<String>,
    /// The author's own properties, as JSON.
    pub extras: Option<String>,
}

impl Mesh {
    /// How many morph targets its primitives have.
    pub fn morph_target_count(&self) -> usize {
        self.primitives.iter().map(|primitive| primitive.morph_targets.len()).max().unwrap_or(0)
    }
}

/// What a primitive's indices draw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Topology {
    /// One index a point.
    Points,
    /// Two indices a segment.
    Lines,
    /// Three indices a triangle, counter-clockwise seen from the front.
    #[default]
    Triangles,
}

impl Topology {
    /// Indices for each point, segment or triangle.
    pub fn corners(self) -> usize {
        match self {
            Self::Points => 1,
            Self::Lines => 2,
            Self::Triangles => 3,
        }
    }
}

/// Vertices with one material. Each attribute is empty, or as long as `positions`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Primitive {
    /// What `indices` draw.
    pub topology: Topology,
    /// Indices into the attributes.
    pub indices: Vec<u32>,
    /// Positions in the space of the node.
    pub positions: Vec<Vec3>,
    /// Unit normals. Without them, triangles are flat.
    pub normals: Vec<Vec3>,
    /// Unit tangents, with the sign of the bitangent in w.
    pub tangents: Vec<Vec4>,
    /// Texture coordinates, by set.
    pub uv_sets: Vec<Vec<Vec2>>,
    /// Linear colour and alpha, which multiply the material's base colour.
    pub colours: Vec<Vec4>,
    /// Index into the scene's materials; glTF's default material if absent.
    pub material: Option<usize>,
    /// The joints that move each vertex, in sets of four. A vertex's weights sum to one over all sets.
    pub influence_sets: Vec<Vec<Influences>>,
    /// Displacements that the node's morph weights add. All primitives of a mesh have equally many.
    pub morph_targets: Vec<MorphTarget>,
}

/// Four of the joints that move a vertex.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Influences {
    /// Indices into the joints of the node's skin; meaningless where the weight is zero.
    pub joints: [u16; 4],
    /// The share of each.
    pub weights: [f32; 4],
}

/// What a morph target adds to the vertices at weight one. Each list is empty, or as long as the positions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MorphTarget {
    /// Added to the positions.
    pub positions: Vec<Vec3>,
    /// Added to the normals.
    pub normals: Vec<Vec3>,
    /// Added to the tangents.
    pub tangents: Vec<Vec3>,
}

impl Primitive {
    /// Triangles drawn: none for points and lines.
    pub fn triangle_count(&self) -> usize {
        if self.topology == Topology::Triangles { self.indices.len() / 3 } else { 0 }
    }

    /// The joints that move `vertex`, with their weights.
    pub fn influences(&self, vertex: usize) -> impl Iterator<Item = (usize, f32)> {
        let sets = self.influence_sets.iter().filter_map(move |set| set.get(vertex));
        let pairs = sets.flat_map(|four| four.joints.into_iter().zip(four.weights));
        pairs.filter(|&(_, weight)| weight != 0.0).map(|(joint, weight)| (usize::from(joint), weight))
    }

    /// The number of values and the bytes of every attribute that is present.
    pub(crate) fn attributes(&self) -> Vec<(usize, &[u8])> {
        fn raw<T: bytemuck::Pod>(values: &[T]) -> (usize, &[u8]) {
            (values.len(), bytemuck::cast_slice(values))
        }
        let mut all = vec![raw(&self.positions), raw(&self.normals), raw(&self.tangents), raw(&self.colours)];
        all.extend(self.uv_sets.iter().map(|set| raw(set)));
        all.extend(self.influence_sets.iter().map(|set| raw(set)));
        for target in &self.morph_targets {
            all.extend([raw(&target.positions), raw(&target.normals), raw(&target.tangents)]);
        }
        all.retain(|&(count, _)| count > 0);
        all
    }

    /// The memory that the indices and attributes fill.
    pub fn byte_size(&self) -> usize {
        size_of_val(&self.indices[..]) + self.attributes().iter().map(|(_, bytes)| bytes.len()).sum::<usize>()
    }
}
