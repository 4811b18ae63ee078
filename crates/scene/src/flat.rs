use std::ops::Range;

use glam::{DVec3, Vec2, Vec3, Vec4};
use meshkiln_geometry::TriangleMesh;

/// Every drawn triangle of a scene, posed and in world space.
///
/// An attribute is empty when no part has it, and otherwise has a value for every vertex.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FlatMesh {
    /// Where the zero of the positions lies in the world. It is zero unless the model is so far from
    /// there that `f32` would lose its detail.
    pub origin: DVec3,
    /// Positions and triangles. Mirrored parts are rewound, so that the front stays the front.
    pub mesh: TriangleMesh,
    /// Unit normals; zero in parts that have none, which are shaded flat.
    pub normals: Vec<Vec3>,
    /// Unit tangents with the bitangent's sign in w; zero in parts that have none. Parts with a normal
    /// map always have them: MikkTSpace's, unless the file supplies its own.
    pub tangents: Vec<Vec4>,
    /// Texture coordinates by set; zero in parts that lack the set.
    pub uv_sets: Vec<Vec<Vec2>>,
    /// Linear vertex colours; white in parts that have none.
    pub colours: Vec<Vec4>,
    /// Where the triangles came from, in their order and without gaps.
    pub parts: Vec<Part>,
}

impl FlatMesh {
    /// The index of the part that a triangle is in.
    pub fn part_of(&self, triangle: usize) -> usize {
        self.parts.partition_point(|part| part.triangles.end <= triangle)
    }
}

/// One placement of one primitive.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Part {
    /// Its triangles in the flat mesh.
    pub triangles: Range<usize>,
    /// Its vertices in the flat mesh.
    pub vertices: Range<usize>,
    /// The node that places it.
    pub node: usize,
    /// Which primitive of the node's mesh it is.
    pub primitive: usize,
    /// Index into the scene's materials.
    pub material: Option<usize>,
    /// Index into the scene's skins.
    pub skin: Option<usize>,
}
