//! Cuts a surface into boxes that can be changed side by side.
//!
//! Invariant: a triangle changes only in the box that holds all of it, and stays inside that box. One that crosses a
//! wall has its vertices locked, and stands as an obstacle in each box that it touches. So what is free of clashes in
//! every box is free of them in the whole.

use glam::Vec3A;
use meshkiln_geometry::topology::number_distinct;
use meshkiln_geometry::{Bounds, TriangleMesh};
use rayon::prelude::*;

use crate::decimator::{Decimator, Goal};
use crate::guard::{EVERYWHERE, Span, gap_for, is_within};
use crate::{Patch, Report, Surface};

/// Triangles that a core's cache holds.
pub const LARGEST_CELL: usize = 20_000;
const SAMPLES: usize = 256;

/// How to cut a surface.
#[derive(Clone, Copy)]
pub struct Cut {
    /// About how many triangles a cell has.
    pub size: usize,
    /// Walls fall elsewhere in each round.
    pub round: usize,
    /// The share of its triangles that a cell keeps, whatever they cost.
    pub least_kept: f32,
}

struct Cell {
    walls: Span,
    /// Those that touch it.
    triangles: Vec<u32>,
}

impl Cell {
    /// About `count` cells with as many triangles each.
    fn split(self, spans: &[Span], count: f32, round: usize) -> Vec<Self> {
        let sample = self.triangles.iter().step_by((self.triangles.len() / SAMPLES) | 1);
        let mut centres: Vec<Vec3A> =
            sample.map(|&triangle| spans[triangle as usize]).map(|[min, max]| min.midpoint(max)).collect();
        if count < 1.5 || centres.is_empty() {
            return vec![self];
        }
        let axis = Bounds::of(centres.iter().map(|&centre| centre.into())).extent().max_position();
        let share = [0.5, 0.38, 0.6, 0.44, 0.65, 0.33, 0.55][round % 7];
        let rank = (centres.len() as f32 * share) as usize;
        let plane = centres.select_nth_unstable_by(rank, |a, b| a[axis].total_cmp(&b[axis])).1[axis];
        let plane = plane.clamp(self.walls[0][axis], self.walls[1][axis]);
        let half = |side: usize, share: f32| {
            let mut walls = self.walls;
            walls[1 - side][axis] = plane;
            let touches = |triangle: &u32| {
                let [min, max] = spans[*triangle as usize];
                if side == 0 { min[axis] <= plane } else { max[axis] >= plane }
            };
            let triangles = self.triangles.iter().copied().filter(touches).collect();
            Self { walls, triangles }.split(spans, count * share, round)
        };
        let (mut low, high) = rayon::join(|| half(0, share), || half(1, 1.0 - share));
        low.extend(high);
        low
    }

    /// Whether `point` is this cell's. Each point is in just one.
    fn owns(&self, point: glam::Vec3) -> bool {
        (self.walls[0].cmple(point.into()) & self.walls[1].cmpgt(point.into())).all()
    }
}

/// `surface` after `change` has been made to each of its cells.
pub fn change_cells(
    surface: &Surface,
    goal: Goal,
    Cut { size, round, least_kept }: Cut,
    change: impl Fn(&mut Decimator) + Sync,
) -> (Patch, Report) {
    let (mesh, gap) = (&surface.mesh, gap_for(&surface.mesh));
    let span = |triangle: usize| {
        let [a, b, c] = mesh.corners(triangle).map(Vec3A::from);
        [a.min(b).min(c) - gap, a.max(b).max(c) + gap]
    };
    let spans: Vec<Span> = (0..mesh.triangles.len()).into_par_iter().with_min_len(4096).map(span).collect();
    let whole = Cell { walls: EVERYWHERE, triangles: (0..spans.len() as u32).collect() };

    let run = |cell: Cell| {
        let (inside, crossing): (Vec<u32>, Vec<u32>) =
            cell.triangles.iter().partition(|&&triangle| is_within(spans[triangle as usize], cell.walls));
        let corners: Vec<u32> =
            crossing.iter().chain(&inside).flat_map(|&triangle| mesh.triangles[triangle as usize]).collect();
        let (local, firsts) = number_distinct(corners.iter());
        let vertices = || firsts.iter().map(|&first| corners[first as usize] as usize);
        let part = Surface {
            mesh: TriangleMesh {
                positions: vertices().map(|vertex| mesh.positions[vertex]).collect(),
                triangles: local.as_chunks().0.to_vec(),
            },
            quadrics: vertices().map(|vertex| surface.quadrics[vertex]).collect(),
            ..*surface
        };
        let floor = crossing.len() + ((inside.len() as f32 * least_kept) as usize).max(4);
        let mut decimator = Decimator::new(part, &local[..3 * crossing.len()], Goal { floor, ..goal });
        (decimator.walls, decimator.gap) = (cell.walls, gap);
        change(&mut decimator);

        let (Patch { mut surface, mut origins }, report) = decimator.finish();
        let is_shared: Vec<bool> =
            origins.iter().map(|&origin| (firsts[origin as usize] as usize) < 3 * crossing.len()).collect();
        for (vertex, origin) in origins.iter_mut().enumerate() {
            *origin = corners[firsts[*origin as usize] as usize];
            if is_shared[vertex] && !cell.owns(surface.mesh.positions[vertex]) {
                surface.quadrics[vertex] = Default::default();
            }
        }
        let TriangleMesh { positions, triangles } = &mut surface.mesh;
        let mut index = 0;
        triangles.retain(|triangle| {
            index += 1;
            index > crossing.len() || cell.owns(positions[triangle[0] as usize])
        });
        (Patch { surface, origins }, (is_shared, report))
    };
    let cells = whole.split(&spans, spans.len() as f32 / size as f32, round);
    let (patches, notes): (Vec<_>, Vec<_>) = cells.into_par_iter().with_max_len(1).map(run).unzip();
    let shared = |patch: usize, vertex: usize| {
        notes[patch].0[vertex].then_some(patches[patch].origins[vertex] as usize)
    };
    let report = notes.iter().fold(Report::default(), |sum, (_, own)| sum + *own);
    (Patch::join(&patches, mesh.positions.len(), shared), report)
}
