//! Packs triangles into the four-wide tree that kernels traverse.

use std::ops::Range;

use glam::{UVec4, Vec3, Vec4};
use meshkiln_geometry::bvh::Effort;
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
        Self::forest(mesh, std::slice::from_ref(&(0..mesh.triangles.len())), Effort::Quick, lead).0
    }

    /// Builds a tree for each of `groups`, which are runs of triangles without gaps, and returns their roots.
    pub(crate) fn forest(
        mesh: &TriangleMesh,
        groups: &[Range<usize>],
        effort: Effort,
        lead: impl Fn(usize) -> f32 + Sync,
    ) -> (Self, Vec<u32>) {
        let build = |group: &Range<usize>| {
            bvh::Bvh::with_effort(group.len(), LEAF_SIZE, effort, |index| {
                padded(Bounds::of(mesh.corners(group.start + index)), lead(group.start + index))
            })
        };
        let trees: Vec<_> = groups.par_iter().map(build).collect();
        let numbered = groups.iter().zip(&trees);
        let order: Vec<u32> = numbered
            .clone()
            .flat_map(|(group, tree)| tree.order.iter().map(|index| group.start as u32 + index))
            .collect();
        let pack = |&triangle: &u32| {
            let [a, b, c] = mesh.corners(triangle as usize);
            Triangle::new(a, b, c, lead(triangle as usize))
        };
        let mut nodes = Vec::with_capacity(mesh.triangles.len() / 6 + 1);
        let (roots, triangles) = rayon::join(
            || {
                numbered
                    .map(|(group, tree)| widen(&tree.nodes, &|first| group.start as u32 + first, &mut nodes))
                    .collect()
            },
            || order.par_iter().map(pack).collect(),
        );
        (Self { nodes, triangles, order, bounds: mesh.bounds() }, roots)
    }

    /// This tree without the triangles of the mesh that are `gone`. They keep their places, far from every query.
    pub fn without(&self, gone: impl Fn(usize) -> bool + Sync) -> Self {
        let far = Triangle::new(Vec3::splat(1e9), Vec3::splat(1e9), Vec3::splat(1e9), 0.0);
        let kept = |(triangle, &index): (&Triangle, &u32)| (!gone(index as usize)).then_some(*triangle);
        let triangles = || self.triangles.par_iter().zip(&self.order).with_min_len(1 << 14).map(kept);
        let around = |triangle: Triangle| Bounds::of(Vec3::AXES.map(|corner| triangle.point(corner).into()));
        Self {
            bounds: triangles().flatten_iter().map(around).reduce(|| Bounds::EMPTY, Bounds::union),
            triangles: triangles().map(|triangle| triangle.unwrap_or(far)).collect(),
            nodes: self.nodes.clone(),
            order: self.order.clone(),
        }
    }

    /// The index in the mesh of the triangle nearest to `point`, and the weights of its corners there.
    pub fn nearest(&self, point: Vec3) -> (usize, Vec3) {
        let hit = self.bvh().closest(point, f32::MAX, meshkiln_kernels::MISS);
        (self.order.get(hit.triangle as usize).map_or(0, |&index| index as usize), hit.weights)
    }

    /// Adds a tree whose leaves are `boxes`, numbered from one, and returns its root.
    pub(crate) fn add_top(&mut self, boxes: &[Bounds]) -> u32 {
        let tree = bvh::Bvh::new(boxes.len(), 1, |index| padded(boxes[index], 0.0));
        widen(&tree.nodes, &|place| tree.order[place as usize] + 1, &mut self.nodes)
    }

    /// Sets the fourth lane of one axis of each triangle, from its place in the tree and its index in the mesh.
    pub(crate) fn mark(&mut self, axis: usize, value: impl Fn(usize, usize) -> f32 + Sync) {
        let triangles = self.triangles.par_iter_mut().zip(&self.order).enumerate().with_min_len(1 << 14);
        triangles
            .for_each(|(place, (triangle, &index))| triangle.axes[axis].w = value(place, index as usize));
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

/// A ray in the plane of a box's side must not slip past, however the box test rounds.
fn padded(bounds: Bounds, lead: f32) -> Bounds {
    let margin = bounds.min.abs().max(bounds.max.abs()).max_element() * 4.0 * f32::EPSILON + lead;
    Bounds { min: bounds.min - margin, max: bounds.max + margin }
}

/// Appends the four-wide form of a tree, with each leaf's first place renumbered, and returns its root.
fn widen(binary: &[bvh::Node], renumber: &dyn Fn(u32) -> u32, nodes: &mut Vec<Node>) -> u32 {
    let mut heights = vec![0u8; binary.len()];
    for (at, node) in binary.iter().enumerate().rev().filter(|(_, node)| node.count == 0) {
        heights[at] = 1 + heights[at + 1].max(heights[at + node.offset as usize]);
    }
    if binary.is_empty() {
        nodes.push(EMPTY);
        return nodes.len() as u32 - 1;
    }
    add_node(binary, &heights, renumber, 0, STACK_SIZE, nodes)
}

/// Makes one wide node of the subtree at `root` by opening its largest boxes, so far as a traversal with
/// `room` on its stack could still finish below them.
fn add_node(
    binary: &[bvh::Node],
    heights: &[u8],
    renumber: &dyn Fn(u32) -> u32,
    root: usize,
    room: usize,
    nodes: &mut Vec<Node>,
) -> u32 {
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
            0 => add_node(binary, heights, renumber, at, room + 1 - count, nodes),
            triangles => LEAF | (renumber(child.offset) << 2) | (triangles - 1),
        };
    }
    nodes[index] = node;
    index as u32
}
