//! Where the nodes put things in the world.

use glam::DAffine3;

use crate::validate::check_index;
use crate::{Error, MAX_DEPTH, MAX_TRIANGLES, Mesh, Node, Primitive, Scene};

/// One drawn copy of a mesh.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// The node that places it.
    pub node: usize,
    /// Index into the scene's meshes.
    pub mesh: usize,
    /// From the mesh's space to the world. Vertices that the node's skin moves ignore it.
    pub transform: DAffine3,
}

impl Scene {
    /// The parent of each node. Fails if a node has two.
    pub fn parents(&self) -> Result<Vec<Option<usize>>, Error> {
        let mut parents = vec![None; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate() {
            for &child in &node.children {
                check_index(format_args!("node {index}"), "node", Some(child), self.nodes.len())?;
                if let Some(other) = parents[child].replace(index) {
                    let cause = format!("is a child of both node {other} and node {index}");
                    return Err(Error::invalid(format_args!("node {child}"), cause));
                }
            }
        }
        Ok(parents)
    }

    /// From each node's space to the world, whether it is drawn or not.
    pub fn world_transforms(&self) -> Result<Vec<DAffine3>, Error> {
        let parents = self.parents()?;
        check_index("the scene", "node", self.roots.iter().copied().max(), self.nodes.len())?;
        let mut world = vec![None; self.nodes.len()];
        let tops = (0..self.nodes.len()).filter(|&node| parents[node].is_none());
        let mut pending: Vec<_> = tops.map(|node| (node, DAffine3::IDENTITY, 1)).collect();
        while let Some((index, above, depth)) = pending.pop() {
            if depth > MAX_DEPTH {
                let cause = format!("is nested deeper than the limit of {MAX_DEPTH} nodes");
                return Err(Error::invalid(format_args!("node {index}"), cause));
            }
            let transform = *world[index].insert(above * self.nodes[index].transform);
            pending.extend(self.nodes[index].children.iter().map(|&child| (child, transform, depth + 1)));
        }
        // With one parent each, only a cycle keeps a node from being reached.
        let cycle = |node| Error::invalid(format_args!("node {node}"), "is in or below a cycle of nodes");
        world.into_iter().enumerate().map(|(node, transform)| transform.ok_or_else(|| cycle(node))).collect()
    }

    /// The roots and their descendants, each once, depth first.
    pub fn drawn_nodes(&self) -> Vec<usize> {
        self.with_descendants(&self.roots)
    }

    /// Some nodes and their descendants, each once, depth first.
    pub fn with_descendants(&self, tops: &[usize]) -> Vec<usize> {
        let mut seen = vec![false; self.nodes.len()];
        let mut pending: Vec<usize> = tops.iter().rev().copied().collect();
        let mut found = Vec::new();
        while let Some(node) = pending.pop() {
            if seen.get_mut(node).is_some_and(|seen| !std::mem::replace(seen, true)) {
                found.push(node);
                pending.extend(self.nodes[node].children.iter().rev());
            }
        }
        found
    }

    /// Every drawn copy of every mesh, in the order of [`Scene::drawn_nodes`].
    pub fn placements(&self) -> Result<Vec<Placement>, Error> {
        let world = self.world_transforms()?;
        let mut placements = Vec::new();
        for node in self.drawn_nodes() {
            let Node { mesh: Some(mesh), ref instances, .. } = self.nodes[node] else { continue };
            check_index(format_args!("node {node}"), "mesh", Some(mesh), self.meshes.len())?;
            let copies = if instances.is_empty() { &[DAffine3::IDENTITY] } else { &instances[..] };
            placements.extend(copies.iter().map(|&copy| Placement {
                node,
                mesh,
                transform: world[node] * copy,
            }));
        }
        Ok(placements)
    }

    /// The triangles that are drawn, with instances expanded.
    pub fn triangle_count(&self) -> u64 {
        self.count_drawn(|primitive| primitive.triangle_count())
    }

    /// [`Scene::triangle_count`], for a job that expands instances and so fails past [`MAX_TRIANGLES`].
    pub fn check_triangle_limit(&self) -> Result<u64, Error> {
        match self.triangle_count() {
            count @ ..=MAX_TRIANGLES => Ok(count),
            count => Err(Error::TooManyTriangles { count }),
        }
    }

    /// The sum of `count` over every drawn copy of every primitive.
    pub fn count_drawn(&self, count: impl Fn(&Primitive) -> usize) -> u64 {
        let of_mesh = |mesh: &Mesh| mesh.primitives.iter().map(|primitive| count(primitive) as u64).sum();
        let counts: Vec<u64> = self.meshes.iter().map(of_mesh).collect();
        let nodes = self.drawn_nodes().into_iter().map(|node| &self.nodes[node]);
        nodes
            .filter_map(|node| {
                Some(counts.get(node.mesh?)?.saturating_mul(node.instances.len().max(1) as u64))
            })
            .fold(0, u64::saturating_add)
    }

    /// Puts all that is drawn under one new root.
    pub fn add_root(&mut self, name: &str, transform: DAffine3) {
        let children = std::mem::replace(&mut self.roots, vec![self.nodes.len()]);
        self.nodes.push(Node { name: name.to_owned(), transform, children, ..Node::default() });
    }
}
