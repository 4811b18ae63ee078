use glam::{Vec2, Vec3, Vec4};

/// Geometry that nodes place in the scene, any number of times.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// The name in the file; may be empty.
    pub name: String,
    /// One for each material.
    pub primitives: Vec<Primitive>,
}

/// What a primitive's indices draw.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Topology {
    /// One index a point.
    Points,
    /// Two indices a segment.
    Lines,
    /// Three indices a triangle, counter-clockwise seen from the front.
    #[default]
    Triangles,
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
}
