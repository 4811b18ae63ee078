//! Packs triangles into the four-wide tree that kernels traverse.

use glam::{UVec4, Vec3, Vec4};
use meshkiln_geometry::{Bounds, TriangleMesh, bvh};
use meshkiln_kernels::{Bvh, LEAF, Node, STACK_SIZE, Triangle};
use rayon::prelude::*;

const LEAF_SIZE: usize = 4;

/// A mesh, ready for rays and closest-point queries.
#[derive(Clone, Debug)]
pub struct Tracer {
    nodes: Vec<Node>,
    triangles: Vec<Triangle>,
    order: Vec<u32>,
    bounds: Bounds,
}

impl Tracer {
    /// Builds the tree of `mesh`.
    pub fn new(mesh: &TriangleMesh) -> Self {
        Self::with_leads(mesh, |_| 0.0)
    }

    /// Builds a tree in which rays find each triangle `lead` nearer than it is.
    pub fn with_leads(mesh: &TriangleMesh, lead: impl Fn(usize) -> f32 + Sync) -> Self {
        let binary = bvh::Bvh::new(mesh.triangles.len(), LEAF_SIZE, |triangle| {
            let bounds = Bounds::of(mesh.corners(triangle));
            // A ray in the plane of a box's side must not slip past, however the box test rounds.
            let margin =
                bounds.min.abs().max(bounds.max.abs()).max_element() * 4.0 * f32::EPSILON + lead(triangle);
            Bounds { min: bounds.min - margin, max: bounds.max + margin }
        });
        let pack = |&triangle: &u32| {
            let [a, b, c] = mesh.corners(triangle as usize);
            Triangle::new(a, b, c, lead(triangle as usize))
        };
        let (nodes, triangles) =
            rayon::join(|| widen(&binary.nodes), || binary.order.par_iter().map(pack).collect());
        Self { nodes, triangles, order: binary.order, bounds: mesh.bounds() }
    }

    /// The view that answers queries.
    #[inline]
    pub fn bvh(&self) -> Bvh<'_> {
        Bvh { nodes: &self.nodes, triangles: &self.triangles }
    }

    /// For each triangle of the tree, which hits refer to, its index in the mesh.
    pub fn order(&self) -> &[u32] {
        &self.order
    }

    /// The box around the mesh.
    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// How far `point` is from the mesh.
    pub fn distance(&self, point: Vec3) -> f32 {
        self.bvh().closest(point, f32::MAX, meshkiln_kernels::MISS).distance
    }
}

const EMPTY: Node = {
    let (min, max) = (Vec4::splat(1e18), Vec4::splat(-1e18));
    Node { planes: [min, max, min, max, min, max], children: UVec4::ZERO }
};

fn widen(binary: &[bvh::Node]) -> Vec<Node> {
    let mut heights = vec![0u8; binary.len()];
    for (at, node) in binary.iter().enumerate().rev().filter(|(_, node)| node.count == 0) {
        heights[at] = 1 + heights[at + 1].max(heights[at + node.offset as usize]);
    }
    let mut nodes = Vec::with_capacity(binary.len() / 4 + 1);
    if binary.is_empty() {
        nodes.push(EMPTY);
    } else {
        add_node(binary, &heights, 0, STACK_SIZE, &mut nodes);
    }
    nodes
}

/// Makes one wide node of the subtree at `root` by opening its largest boxes, so far as a traversal with
/// `room` on its stack could still finish below them.
fn add_node(binary: &[bvh::Node], heights: &[u8], root: usize, room: usize, nodes: &mut Vec<Node>) -> u32 {
    let (mut children, mut count) = ([root; 4], 1);
    while count < 4 && count + usize::from(heights[root]) <= room + 1 {
        let area = |&lane: &usize| {
            let extent = binary[children[lane]].bounds.extent();
            extent.dot(Vec3::new(extent.y, extent.z, extent.x)).to_bits()
        };
        let Some(lane) = (0..count).filter(|&lane| binary[children[lane]].count == 0).max_by_key(area) else {
            break;
        };
        children[count] = children[lane] + binary[children[lane]].offset as usize;
        children[lane] += 1;
        count += 1;
    }

    let (index, mut node) = (nodes.len(), EMPTY);
    nodes.push(EMPTY);
    for (lane, &at) in children[..count].iter().enumerate() {
        let child = binary[at];
        for axis in 0..3 {
            node.planes[2 * axis][lane] = child.bounds.min[axis];
            node.planes[2 * axis + 1][lane] = child.bounds.max[axis];
        }
        node.children[lane] = match child.count {
            0 => add_node(binary, heights, at, room + 1 - count, nodes),
            triangles => LEAF | (child.offset << 2) | (triangles - 1),
        };
    }
    nodes[index] = node;
    index as u32
}
