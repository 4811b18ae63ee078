//! Flattens each chart as rigidly as possible (Liu et al., "A Local/Global Approach to Mesh
//! Parameterization", 2008), starting from the rotations that unfold it along a spanning tree.
//!
//! Invariant: a chart that is returned has no flipped triangle and a simple outline, so it does not overlap.

use glam::DVec2;
use meshkiln_geometry::topology::{self, NONE, next};
use rayon::prelude::*;

use crate::charts::Tree;
use crate::mesh::{Connected, LEAST_HEIGHT};
use crate::outline;
use crate::solver::Envelope;

/// The most L2 stretch in a chart.
const MOST_STRETCH: f64 = 1.028;
const ITERATIONS: usize = 5;
/// How often flipped triangles are stiffened before the chart is split instead.
const STIFFENINGS: usize = 4;

/// A disc of triangles in the plane, at about the mesh's own scale.
pub struct Chart {
    /// Triangles of the [`Connected`] mesh.
    pub triangles: Vec<u32>,
    /// Each corner's point.
    pub corners: Vec<u32>,
    pub points: Vec<DVec2>,
    /// The points of the border, in order.
    pub outline: Vec<DVec2>,
    /// The area in the plane.
    pub area: f64,
    pub stretch: f64,
}

impl Chart {
    /// Multiplies the area by the mean of `density`, which has a value for each triangle of the input.
    pub fn scale_by(&mut self, mesh: &Connected, density: &[f32]) {
        let weighted = |&triangle: &u32| {
            let value =
                density.get(mesh.originals[triangle as usize] as usize).map_or(1.0, |&value| value.into());
            DVec2::new(value, 1.0) * f64::from(mesh.triangles[triangle as usize].area)
        };
        let sums: DVec2 = self.triangles.iter().map(weighted).sum();
        let growth = (sums.x / sums.y).clamp(0.05, 20.0);
        self.points.iter_mut().chain(&mut self.outline).for_each(|point| *point *= growth.sqrt());
        self.area *= growth;
    }
}

/// The triangles in an order in which those of every node of the tree lie together.
struct Leaves<'a> {
    tree: &'a Tree,
    order: Vec<u32>,
    /// Each node's first place in `order`, and its number of triangles.
    ranges: Vec<(u32, u32)>,
}

pub fn flatten_all(mesh: &Connected, tree: &Tree) -> Vec<Chart> {
    let count = mesh.triangles.len();
    let mut ranges = vec![(0, 1); count];
    tree.halves.iter().for_each(|&[a, b]| ranges.push((0, ranges[a as usize].1 + ranges[b as usize].1)));
    tree.roots.iter().fold(0, |first, &root| {
        ranges[root as usize].0 = first;
        first + ranges[root as usize].1
    });
    for (index, &[a, b]) in tree.halves.iter().enumerate().rev() {
        ranges[a as usize].0 = ranges[count + index].0;
        ranges[b as usize].0 = ranges[count + index].0 + ranges[a as usize].1;
    }
    let mut order = vec![0; count];
    (0..count).for_each(|triangle| order[ranges[triangle].0 as usize] = triangle as u32);
    let leaves = Leaves { tree, order, ranges };
    tree.roots.par_iter().flat_map_iter(|&root| flatten_or_split(mesh, &leaves, root)).collect()
}

fn flatten_or_split(mesh: &Connected, leaves: &Leaves, node: u32) -> Vec<Chart> {
    let Some(merge) = (node as usize).checked_sub(mesh.triangles.len()) else {
        let points = mesh.triangles[node as usize].points.to_vec();
        let area = (points[1] - points[0]).perp_dot(points[2] - points[0]) / 2.0;
        return vec![Chart {
            triangles: vec![node],
            corners: vec![0, 1, 2],
            outline: points.clone(),
            points,
            area,
            stretch: 1.0,
        }];
    };
    if let Some(chart) = Disc::new(mesh, leaves, node).flatten() {
        return vec![chart];
    }
    let [a, b] = leaves.tree.halves[merge];
    let (mut first, second) =
        rayon::join(|| flatten_or_split(mesh, leaves, a), || flatten_or_split(mesh, leaves, b));
    first.extend(second);
    first
}

struct Face {
    /// The gradient of each corner's hat function, in the triangle's own plane.
    gradients: [DVec2; 3],
    area: f64,
    stiffness: f64,
    /// From the triangle's plane to the chart's, as a unit complex number.
    rotation: DVec2,
}

/// One node's triangles in breadth-first order, with their own numbering.
struct Disc {
    triangles: Vec<u32>,
    faces: Vec<Face>,
    twins: Vec<u32>,
    corners: Vec<u32>,
    point_count: usize,
}

impl Disc {
    fn new(mesh: &Connected, leaves: &Leaves, node: u32) -> Self {
        let (first, count) = leaves.ranges[node as usize];
        // A half-edge's twin and the place of the twin's triangle within the node, if it is in the node.
        let across = |edge: u32| {
            let twin = Some(mesh.twins[edge as usize]).filter(|&twin| twin != NONE)?;
            Some((twin, leaves.ranges[twin as usize / 3].0.wrapping_sub(first)))
                .filter(|&(_, place)| place < count)
        };
        let mut numbers = vec![NONE; count as usize];
        numbers[0] = 0;
        let (mut triangles, mut rotations) = (vec![leaves.order[first as usize]], vec![DVec2::X]);
        let mut twins = Vec::with_capacity(3 * count as usize);
        for visited in 0..count as usize {
            for edge in (0..3).map(|side| 3 * triangles[visited] + side).collect::<Vec<_>>() {
                twins.push(across(edge).map_or(NONE, |(twin, place)| {
                    if numbers[place as usize] == NONE {
                        numbers[place as usize] = triangles.len() as u32;
                        triangles.push(twin / 3);
                        let (laid, own) = (rotations[visited].rotate(-mesh.side(edge)), mesh.side(twin));
                        rotations.push(laid.rotate(DVec2::new(own.x, -own.y)).normalize());
                    }
                    3 * numbers[place as usize] + twin % 3
                }));
            }
        }
        let face = |(&triangle, rotation): (&u32, DVec2)| {
            let sides = [1, 2, 0].map(|side| mesh.side(3 * triangle + side));
            let twice_area = sides[0].perp_dot(sides[1]);
            Face {
                gradients: sides.map(|side| side.perp() / twice_area),
                area: twice_area / 2.0,
                stiffness: 1.0,
                rotation,
            }
        };
        let faces = triangles.iter().zip(rotations).map(face).collect();
        let (point_count, mut corners) = topology::fans(&twins, |_, _| true);
        // Reversed breadth-first order gives the narrower envelope (George 1971).
        corners.iter_mut().for_each(|point| *point = point_count as u32 - 1 - *point);
        Self { triangles, faces, twins, corners, point_count }
    }

    fn flatten(mut self) -> Option<Chart> {
        let triangles = self.corners.as_chunks::<3>().0;
        let mut matrix = Envelope::for_triangles(self.point_count, triangles);
        let mut points = vec![DVec2::ZERO; self.point_count];
        for _ in 0..=STIFFENINGS {
            matrix.clear();
            matrix.add(0, 0, 1.0);
            for (face, triangle) in self.faces.iter().zip(triangles) {
                for (i, j) in [(0, 0), (1, 1), (2, 2), (0, 1), (1, 2), (2, 0)] {
                    matrix.add(
                        triangle[i],
                        triangle[j],
                        face.area * face.stiffness * face.gradients[i].dot(face.gradients[j]),
                    );
                }
            }
            matrix.factorise();
            for _ in 0..ITERATIONS {
                if relax(&mut self.faces, triangles, &matrix, &mut points) < 1e-5 {
                    break;
                }
            }

            let (mut surface, mut area, mut squared_stretch, mut is_folded) = (0.0, 0.0, 0.0, false);
            for (face, triangle) in self.faces.iter_mut().zip(triangles) {
                let corners = triangle.map(|point| points[point as usize]);
                let [along_x, along_y] = face.jacobian(corners);
                let growth = along_x.perp_dot(along_y);
                let longest = (0..3)
                    .map(|i| corners[i].distance_squared(corners[(i + 1) % 3]))
                    .fold(0.0, f64::max)
                    .sqrt();
                if growth > 0.08 && 2.0 * growth * face.area > LEAST_HEIGHT / 16.0 * longest {
                    squared_stretch += face.area * (along_x.length_squared() + along_y.length_squared())
                        / (2.0 * growth * growth);
                    (surface, area) = (surface + face.area, area + growth * face.area);
                } else {
                    (face.stiffness, is_folded) = (face.stiffness * 5.0, true);
                }
            }
            let stretch = (squared_stretch * area).sqrt() / surface;
            if stretch > MOST_STRETCH * if is_folded { 1.02 } else { 1.0 } {
                return None;
            }
            if !is_folded {
                let outline = self.outline(&points);
                let Self { triangles, corners, .. } = self;
                return outline::is_simple(&outline).then_some(Chart {
                    triangles,
                    corners,
                    points,
                    outline,
                    area,
                    stretch,
                });
            }
        }
        None
    }

    fn outline(&self, points: &[DVec2]) -> Vec<DVec2> {
        let start = self.twins.iter().position(|&twin| twin == NONE).expect("a disc has a border") as u32;
        let following = |&edge: &u32| {
            let mut edge = next(edge);
            while self.twins[edge as usize] != NONE {
                edge = next(self.twins[edge as usize]);
            }
            (edge != start).then_some(edge)
        };
        std::iter::successors(Some(start), following)
            .map(|edge| points[self.corners[edge as usize] as usize])
            .collect()
    }
}

impl Face {
    /// Where the chart takes the x and y axes of the triangle's plane.
    #[inline]
    fn jacobian(&self, corners: [DVec2; 3]) -> [DVec2; 2] {
        let [b, c] = [1, 2].map(|corner| corners[corner] - corners[0]);
        [b * self.gradients[1].x + c * self.gradients[2].x, b * self.gradients[1].y + c * self.gradients[2].y]
    }
}

/// Places the points to suit the rotations, then turns the rotations to suit the points. Returns the mean
/// squared turn.
fn relax(faces: &mut [Face], triangles: &[[u32; 3]], matrix: &Envelope, points: &mut [DVec2]) -> f64 {
    points.fill(DVec2::ZERO);
    for (face, triangle) in faces.iter().zip(triangles) {
        for (&point, gradient) in triangle.iter().zip(face.gradients) {
            points[point as usize] += face.rotation.rotate(gradient) * (face.area * face.stiffness);
        }
    }
    matrix.solve(points);
    let mut turned = 0.0;
    for (face, triangle) in faces.iter_mut().zip(triangles) {
        let [along_x, along_y] = face.jacobian(triangle.map(|point| points[point as usize]));
        let rotation = (along_x - along_y.perp()).normalize_or(face.rotation);
        turned += rotation.distance_squared(std::mem::replace(&mut face.rotation, rotation));
    }
    turned / faces.len() as f64
}
