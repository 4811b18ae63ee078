//! The order of collapses, on one thread.
//!
//! Nothing is forbidden outright. A collapse that folds a triangle or changes the topology pays a penalty,
//! and happens only when everything cheaper has been done; that is why the budget is always reached.

use glam::Vec3A;
use meshkiln_geometry::TriangleMesh;
use meshkiln_geometry::topology::{self, NONE, next};

use crate::collapse::Link;
use crate::guard::{EVERYWHERE, Guard, Scratch, Span, gap_for, is_within};
use crate::queue::{Entry, Level, Queue, TOP, highest_cost, level_of};
use crate::{Patch, Quadric, Report, Surface};

/// The share of an edge's squared length that counts as error. It orders collapses on flat ground.
const LENGTH_COST: f32 = 5e-6;
const REGULAR_LENGTH_COST: f32 = 4e-3;
/// The levels that a collapse waits beyond its price if it would make triangles clash.
const TANGLE: Level = 16;
/// In a patch, an edge that was put off this often is left to the later stages.
const PATCH_DELAYS: u8 = 3;

#[derive(Clone, Copy)]
pub struct Goal {
    /// Above this many triangles, edges collapse whatever their error.
    pub budget: usize,
    /// At this many triangles, none does.
    pub floor: usize,
    /// Between the two, those with a root-mean-square error up to this do.
    pub error: f32,
    /// An error that is sure to be less than any that matters.
    pub noise: f32,
    /// No edge that costs more than this collapses.
    pub cost: f32,
    pub may_change_topology: bool,
    pub regularize: bool,
}

impl Goal {
    /// No simplifying.
    pub const NONE: Self = Self {
        budget: usize::MAX,
        floor: 4,
        error: 0.0,
        noise: f32::INFINITY,
        cost: 0.0,
        may_change_topology: true,
        regularize: false,
    };
}

#[derive(Clone, Copy)]
pub struct Vertex {
    pub position: Vec3A,
    /// [`Quadric::facing`], kept at hand.
    pub facing: Vec3A,
    /// The collapse count when it last moved.
    pub moved_at: u32,
    /// Scratch space for finding the neighbours that two vertices share.
    pub mark: u32,
    /// The vertex of the input that it is, or was copied from.
    pub origin: u32,
    pub locked: bool,
    /// Whether it is the tip of a fan that closes a border, and no part of the mesh.
    pub is_ghost: bool,
}

pub struct Decimator {
    pub vertices: Vec<Vertex>,
    pub quadrics: Vec<Quadric>,
    /// Each corner's vertex; [`NONE`] in a triangle that is gone.
    pub corners: Vec<u32>,
    pub twins: Vec<u32>,
    pub triangles: usize,
    pub queue: Queue,
    /// The half-edges out of the two ends of the edge that is being examined.
    pub ring: Vec<u32>,
    pub marks: u32,
    pub clock: u32,
    pub report: Report,
    pub goal: Goal,
    pub detail: f32,
    keeps_cavities: bool,
    /// Once there is one, no change makes triangles clash unless it is forced.
    pub guard: Option<Guard>,
    /// The least room between triangles.
    pub gap: f32,
    /// The box that changes stay in, if this is a cell of a larger mesh.
    pub walls: Span,
    /// The level before which an edge that is put off is not tried again.
    pub retry_from: Level,
    pub scratch: Scratch,
    /// Triangles that a forced change may have made clash.
    pub unsure: Vec<u32>,
}

/// The cost of moving the planes of `quadric` to `target`, by collapsing an edge of this squared length.
#[inline]
pub fn cost(quadric: &Quadric, target: Vec3A, squared_length: f32, goal: &Goal) -> f32 {
    let for_length = match goal.regularize {
        true => REGULAR_LENGTH_COST * squared_length,
        // Long edges on flat ground must not outlast edges that matter.
        false => (LENGTH_COST * squared_length).min(goal.noise * goal.noise),
    };
    (quadric.at(target) + for_length * quadric.weight()) * quadric.salience()
}

impl Decimator {
    pub fn new(surface: Surface, locked: &[u32], goal: Goal) -> Self {
        let Surface { mesh, quadrics, detail, keeps_cavities } = surface;
        let vertex = |(origin, (&position, quadric)): (u32, (&glam::Vec3, &Quadric))| Vertex {
            origin,
            position: position.into(),
            facing: quadric.facing(),
            moved_at: 1,
            mark: 0,
            locked: false,
            is_ghost: false,
        };
        let mut vertices: Vec<Vertex> = (0..).zip(mesh.positions.iter().zip(&quadrics)).map(vertex).collect();
        let gap = gap_for(&mesh);
        let twins = topology::twins(&mesh.triangles, vertices.len());
        let corners = mesh.triangles.into_flattened();
        let open = (0..).zip(&twins).filter(|(_, twin)| **twin == NONE);
        let on_border = open.flat_map(|(edge, _)| [corners[edge as usize], corners[next(edge) as usize]]);
        on_border.chain(locked.iter().copied()).for_each(|vertex| vertices[vertex as usize].locked = true);
        Self {
            triangles: corners.len() / 3,
            queue: Queue::new(corners.len()),
            vertices,
            quadrics,
            corners,
            twins,
            ring: Vec::new(),
            marks: 0,
            clock: 1,
            report: Report::default(),
            goal,
            detail,
            keeps_cavities,
            guard: None,
            gap,
            walls: EVERYWHERE,
            retry_from: 0,
            scratch: Scratch::default(),
            unsure: Vec::new(),
        }
    }

    #[inline]
    pub fn is_ghost(&self, vertex: u32) -> bool {
        self.vertices[vertex as usize].is_ghost
    }

    #[inline]
    pub fn ends(&self, edge: u32) -> (usize, usize) {
        (self.corners[edge as usize] as usize, self.corners[next(edge) as usize] as usize)
    }

    #[inline]
    fn is_free(&self, edge: u32) -> bool {
        let (a, b) = self.ends(edge);
        !self.vertices[a].locked && !self.vertices[b].locked
    }

    /// Solves where the edge would collapse to. Returns its entry and its level.
    #[inline]
    fn price(&self, edge: u32, delays: u8) -> (Entry, Level) {
        let (a, b) = self.ends(edge);
        let (quadric, from, to) =
            (self.quadrics[a] + self.quadrics[b], self.vertices[a].position, self.vertices[b].position);
        let target = quadric.best_near(from, to);
        let level = level_of(cost(&quadric, target, from.distance_squared(to), &self.goal));
        (Entry { edge, priced_at: self.clock, target: target.into(), delays }, level)
    }

    pub fn run(&mut self) {
        loop {
            let before = self.triangles;
            self.sweep();
            // Edges that were given up on may have come free, which is worth a look while a sweep gains much.
            let least_gain = if self.triangles > self.goal.budget { 0 } else { before / 64 };
            if self.triangles + least_gain >= before {
                return;
            }
        }
    }

    /// Goes through the edges once, from cheap to dear.
    pub fn sweep(&mut self) {
        self.queue = Queue::new(self.corners.len());
        for edge in 0..self.corners.len() as u32 {
            if self.corners[edge as usize] != NONE && edge < self.twins[edge as usize] && self.is_free(edge) {
                let (entry, level) = self.price(edge, 0);
                if level <= level_of(self.goal.cost) {
                    self.queue.push(entry, level);
                }
            }
        }
        while let Some(entries) = self.queue.advance() {
            for entry in entries {
                if self.triangles < self.goal.floor + 2 || self.queue.current > level_of(self.goal.cost) {
                    return;
                }
                self.tidy_guard();
                self.consider(entry);
            }
        }
    }

    #[inline]
    fn consider(&mut self, mut entry: Entry) {
        let edge = entry.edge;
        self.queue.level_of_edge[edge as usize] = 0;
        if self.corners[edge as usize] == NONE
            || self.queue.level_of_edge[self.twins[edge as usize] as usize] != 0
        {
            return;
        }
        let (a, b) = self.ends(edge);
        if self.vertices[a].locked || self.vertices[b].locked {
            return;
        }
        if self.vertices[a].moved_at.max(self.vertices[b].moved_at) > entry.priced_at {
            let level;
            (entry, level) = self.price(edge, entry.delays);
            if level > self.queue.current {
                return self.queue.push(entry, level);
            }
        }

        let (quadric, target) = (self.quadrics[a] + self.quadrics[b], Vec3A::from(entry.target));
        let allowance = if self.triangles > self.goal.budget {
            f32::MAX
        } else {
            self.goal.error.powi(2) * quadric.weight()
        };
        let error = quadric.at(target);
        if error > allowance || !is_within([target - self.gap, target + self.gap], self.walls) {
            return;
        }
        let link = self.examine(edge);
        if link == Link::Sound {
            let keeps_shape = self.keeps_shape(edge, target);
            if keeps_shape && self.clashes_after_collapse(edge, target, 1) == 0 {
                return self.collapse(edge, target, quadric);
            }
            if let Some(other) = self.other_target(edge, &quadric, allowance, keeps_shape.then_some(target)) {
                return self.collapse(edge, other, quadric);
            }
        }

        let mut due = TOP;
        if self.goal.may_change_topology
            && let Some(penalty) = self.penalty(edge, link)
            && error + penalty <= allowance
        {
            due = level_of((error + penalty) * quadric.salience());
            if link == Link::Sound
                && due <= self.queue.current
                && self.clashes_after_collapse(edge, target, 1) > 0
            {
                due = (due + TANGLE).min(TOP);
            }
            if due <= self.queue.current {
                return self.force(edge, link, target, quadric);
            }
        } else if entry.delays >= PATCH_DELAYS && (!self.goal.may_change_topology || allowance < f32::MAX) {
            return;
        }
        if self.queue.current < TOP {
            entry.delays = entry.delays.saturating_add(1);
            let retry = self.retry_from.max(self.queue.current + 2 + Level::from(entry.delays.min(8)));
            self.queue.push(entry, due.min(retry));
        }
    }

    /// Another place to collapse the examined `edge` to, which is sound and not too dear by now: an end, the middle,
    /// or, if the best place was `blocked` by a clash, as far out from that as can be afforded. That is how the two
    /// sides of a thin sheet make room for each other.
    fn other_target(
        &mut self,
        edge: u32,
        quadric: &Quadric,
        allowance: f32,
        blocked: Option<Vec3A>,
    ) -> Option<Vec3A> {
        let (a, b) = self.ends(edge);
        let (from, to) = (self.vertices[a].position, self.vertices[b].position);
        let most =
            allowance.min(highest_cost(self.queue.current) / quadric.salience().max(f32::MIN_POSITIVE));
        let outside = blocked.map(|best| {
            let spare =
                (0.9 * (most - quadric.at(best)).max(0.0) / quadric.weight().max(f32::MIN_POSITIVE)).sqrt();
            best + self.ring_shape().0.normalize_or_zero() * spare.min(from.distance(to))
        });
        let mut targets = [from, to, from.midpoint(to)].map(|target| (quadric.at(target), target));
        targets.sort_by(|x, y| x.0.total_cmp(&y.0));
        let affordable = targets.into_iter().filter(|&(error, _)| error <= most).map(|(_, target)| target);
        affordable.chain(outside).find(|&target| {
            self.keeps_shape(edge, target) && self.clashes_after_collapse(edge, target, 1) == 0
        })
    }

    pub fn finish(self) -> (Patch, Report) {
        let mut triangles: Vec<[u32; 3]> = (0..self.corners.len() as u32 / 3)
            .filter_map(|triangle| Some(self.face(triangle)?.vertices))
            .collect();
        let origins = topology::compact(&mut triangles, self.vertices.len());
        let positions =
            origins.iter().map(|&vertex| self.vertices[vertex as usize].position.into()).collect();
        let surface = Surface {
            mesh: TriangleMesh { positions, triangles },
            quadrics: origins.iter().map(|&vertex| self.quadrics[vertex as usize]).collect(),
            detail: self.detail,
            keeps_cavities: self.keeps_cavities,
        };
        let origins = origins.into_iter().map(|vertex| self.vertices[vertex as usize].origin).collect();
        (Patch { surface, origins }, self.report)
    }
}
