//! Merges triangles into charts, cheapest pairs first, after Garland, Willmott and Heckbert, "Hierarchical
//! Face Clustering on Polygonal Surfaces" (2001).
//!
//! Invariant: every cluster is a topological disc, because two merge only along one unbroken border. We judge
//! a merge by the Gaussian curvature that it encloses and not by planarity, so cylinders and cones stay whole.

use std::f32::consts::TAU;

use glam::Vec3;
use meshkiln_geometry::topology::{NONE, next};
use rayon::prelude::*;

use crate::mesh::Connected;

/// The most triangles in a chart, which keeps the flattening's time linear.
const MOST_TRIANGLES: u32 = 6000;
/// The largest chart, as a share of the surface, and the most perimeter squared over area; beyond these,
/// charts pack badly. A tiny chart fits into some gap whatever its shape.
const MOST_AREA: f32 = 0.04;
const MOST_RAGGED: f32 = 36.0;
const TINY_AREA: f32 = 3e-4;
/// What a chart's total curvature adds to the forecast of its distortion, which must stay below one.
const SPREAD_CURVATURE: f32 = 0.12;
/// The share of the possible merges, from the cheapest, that one round considers.
const SHARE_A_ROUND: f32 = 0.4;

/// The order of merges. Nodes below the number of triangles are triangles.
pub struct Tree {
    /// The two halves of each later node.
    pub halves: Vec<[u32; 2]>,
    pub roots: Vec<u32>,
}

#[derive(Clone, Copy, Default)]
struct Curvature {
    /// The sum of the angle defects.
    total: f32,
    /// The sum of their squares, each times the area around its vertex.
    local: f32,
}

impl Curvature {
    fn plus(self, other: Self, share: f32) -> Self {
        Self { total: self.total + other.total * share, local: self.local + other.local * share }
    }
}

#[derive(Clone, Copy)]
struct Cluster {
    node: u32,
    triangles: u32,
    area: f32,
    perimeter: f32,
    /// The sum of the normals, by area.
    normal: Vec3,
    /// Of the vertices inside it.
    curvature: Curvature,
}

/// An edge between two clusters.
#[derive(Clone, Copy)]
struct Border {
    clusters: [u32; 2],
    ends: [u32; 2],
    length: f32,
    /// 1 where the surface is flat, falling to 0 where it folds back.
    smoothness: f32,
}

/// The cluster that `a` and `b` would make along `borders`, and the cost, if they may merge.
fn merged(
    a: &Cluster,
    b: &Cluster,
    borders: &[Border],
    valence: &[u32],
    at: &[Curvature],
) -> Option<(f32, Cluster)> {
    let (mut curvature, mut enclosed_ends) = (a.curvature.plus(b.curvature, 1.0), 0);
    let (mut length, mut smooth_length) = (0.0, 0.0);
    for border in borders {
        length += border.length;
        smooth_length += border.length * border.smoothness;
        for end in border.ends.into_iter().filter(|&end| valence[end as usize] == 2) {
            curvature = curvature.plus(at[end as usize], 0.5);
            enclosed_ends += 1;
        }
    }
    let whole = Cluster {
        node: NONE,
        triangles: a.triangles + b.triangles,
        area: a.area + b.area,
        perimeter: a.perimeter + b.perimeter - 2.0 * length,
        normal: a.normal + b.normal,
        curvature,
    };
    let distortion = curvature.local / whole.area + curvature.total.powi(2) * SPREAD_CURVATURE;
    let raggedness = |cluster: &Cluster| cluster.perimeter.powi(2) / cluster.area;
    let larger = if a.area > b.area { a } else { b };
    let is_one_path = 2 * borders.len() == enclosed_ends + 2;
    let is_compact =
        raggedness(&whole) < MOST_RAGGED.max(raggedness(larger) * 1.05) || whole.area < TINY_AREA;
    let is_small = (whole.area < MOST_AREA || whole.area < larger.area * 1.02 || whole.triangles <= 2)
        && whole.triangles <= MOST_TRIANGLES;
    if !(is_one_path && distortion < 1.0 && is_compact && is_small) {
        return None;
    }
    let contact = (0.1 * length + smooth_length) / a.perimeter.min(b.perimeter);
    let bend = (1.0 - whole.normal.length() / whole.area).max(0.0);
    let cost = (0.05 + distortion + bend) / (contact * contact) * a.area.min(b.area).sqrt().sqrt();
    Some((cost, whole))
}

pub fn merge(mesh: &Connected) -> Tree {
    let count = mesh.triangles.len() as u32;
    let (curvatures, on_rim) = vertex_curvatures(mesh);
    let mut borders = borders(mesh);
    // The borders at each vertex. One with exactly two ends up inside when their clusters merge.
    let mut valence: Vec<u32> = on_rim.iter().map(|&on_rim| if on_rim { 3 } else { 0 }).collect();
    borders.iter().flat_map(|border| border.ends).for_each(|end| valence[end as usize] += 1);
    let single = |triangle: u32| {
        let shape = &mesh.triangles[triangle as usize];
        let perimeter = (0..3).map(|side| mesh.side(3 * triangle + side).length() as f32).sum();
        let (area, normal) = (shape.area, shape.normal * shape.area);
        Cluster { node: triangle, triangles: 1, area, perimeter, normal, curvature: Curvature::default() }
    };
    let mut clusters: Vec<Cluster> = (0..count).map(single).collect();
    let mut halves = Vec::with_capacity(count as usize);

    loop {
        borders.par_sort_by_key(|border| u64::from(border.clusters[0]) << 32 | u64::from(border.clusters[1]));
        let candidate = |shared: &[Border]| {
            let [a, b] = shared[0].clusters;
            merged(&clusters[a as usize], &clusters[b as usize], shared, &valence, &curvatures)
                .map(|(cost, whole)| (cost, a, b, whole))
        };
        let candidates: Vec<_> =
            borders.par_chunk_by(|a, b| a.clusters == b.clusters).filter_map(candidate).collect();
        if candidates.is_empty() {
            return Tree { halves, roots: clusters.iter().map(|cluster| cluster.node).collect() };
        }
        let mut order: Vec<(u32, u32)> =
            candidates.iter().map(|(cost, ..)| cost.to_bits()).zip(0..).collect();
        let last = (order.len() as f32 * SHARE_A_ROUND) as usize;
        order.select_nth_unstable(last);
        order[..=last].par_sort_unstable();

        let mut partner = vec![NONE; clusters.len()];
        for &(_, index) in &order[..=last] {
            let (_, a, b, whole) = candidates[index as usize];
            if partner[a as usize] == NONE && partner[b as usize] == NONE {
                (partner[a as usize], partner[b as usize]) = (b, a);
                halves.push([a, b].map(|half| clusters[half as usize].node));
                clusters[a as usize] = Cluster { node: count + halves.len() as u32 - 1, ..whole };
            }
        }
        renumber(&mut clusters, &mut borders, &mut valence, partner);
    }
}

/// Drops the later cluster of each merged pair, and the borders between the two.
fn renumber(clusters: &mut Vec<Cluster>, borders: &mut Vec<Border>, valence: &mut [u32], partner: Vec<u32>) {
    let (mut numbers, mut kept) = (partner, 0);
    for cluster in 0..clusters.len() {
        let partner = numbers[cluster] as usize;
        if partner < cluster {
            numbers[cluster] = numbers[partner];
        } else {
            (clusters[kept], numbers[cluster]) = (clusters[cluster], kept as u32);
            kept += 1;
        }
    }
    clusters.truncate(kept);
    borders.retain_mut(|border| {
        let [a, b] = border.clusters.map(|cluster| numbers[cluster as usize]);
        border.clusters = [a.min(b), a.max(b)];
        border.ends.iter().for_each(|&end| valence[end as usize] -= u32::from(a == b));
        a != b
    });
}

fn borders(mesh: &Connected) -> Vec<Border> {
    let border = |(edge, &twin): (u32, &u32)| {
        let normals = [edge, twin].map(|side| mesh.triangles[side as usize / 3].normal);
        Border {
            clusters: [edge / 3, twin / 3],
            ends: [edge, next(edge)].map(|corner| mesh.corners[corner as usize]),
            length: mesh.side(edge).length() as f32,
            smoothness: (0.5 + 0.5 * normals[0].dot(normals[1])).powi(3),
        }
    };
    (0..).zip(&mesh.twins).filter(|&(edge, &twin)| twin != NONE && edge < twin).map(border).collect()
}

/// Each vertex's curvature, and whether it lies on an open edge.
fn vertex_curvatures(mesh: &Connected) -> (Vec<Curvature>, Vec<bool>) {
    let mut curvatures = vec![Curvature { total: TAU, local: 0.0 }; mesh.vertex_count];
    let mut on_rim = vec![false; mesh.vertex_count];
    for (corner, &vertex) in mesh.corners.iter().enumerate() {
        let shape = &mesh.triangles[corner / 3];
        curvatures[vertex as usize].total -= shape.angles[corner % 3];
        curvatures[vertex as usize].local += shape.area / 3.0;
        on_rim[vertex as usize] |= mesh.twins[corner] == NONE;
    }
    curvatures.iter_mut().for_each(|curvature| curvature.local *= curvature.total.powi(2));
    (curvatures, on_rim)
}
