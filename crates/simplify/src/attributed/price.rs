//! What collapsing an edge costs, and where its ends had best meet.

use glam::Vec3A;
use meshkiln_geometry::Groups;

use super::edge::Edge;
use super::form::Form;
use super::state::State;

/// Breaks ties on flat ground in favour of short edges, which keeps fans from forming.
const LENGTH_COST: f32 = 1e-4;

/// Where an edge's ends would meet.
#[derive(Clone, Copy)]
pub struct Plan {
    /// The change in the picture for each drawn triangle that is saved.
    pub price: f32,
    /// From the first end.
    pub step: Vec3A,
    /// The end that lives on.
    pub kept: usize,
    /// Seen from the first end.
    pub error: Form,
}

impl State<'_> {
    /// The best collapse of `edge`, if one is allowed. Looking for folds is slow, so it waits until `is_due`.
    pub fn plan(&self, fans: &Groups, edge: &Edge, is_due: bool) -> Option<Plan> {
        let part_of = |&([wedge, _], _): &([u32; 2], u32)| self.wedges[wedge as usize].part as usize;
        let mut saved = 0;
        for pair in &edge.pairs {
            let lost = edge.pairs.iter().filter(|other| part_of(other) == part_of(pair)).map(|other| other.1);
            if lost.sum::<u32>() >= self.counts[part_of(pair)] {
                return None;
            }
            saved += self.all.parts[part_of(pair)].copies * u64::from(pair.1);
        }
        if saved == 0 {
            return None;
        }
        let [a, b] = edge.ends.map(|end| &self.points[end as usize]);
        let (span, seen) = (b.position - a.position, a.seen + b.seen);
        let mut error = a.error + b.error.moved(-span);
        for &([from, to], _) in &edge.pairs {
            for (own, other) in self.row(from).iter().zip(self.row(to)) {
                own.merged(other.moved(-span), &mut error);
            }
        }
        error.add_constant(self.vanishing(fans, edge));

        let is_pinned = edge.ends.map(|end| self.keeps_contacts && self.all.is_pinned[end as usize]);
        let is_free = !(a.is_fixed || b.is_fixed || is_pinned[0] || is_pinned[1]);
        let best = is_free.then(|| error.least_near(span));
        let anywhere = best.map(|step| (step, usize::from(step.dot(span) > 0.5 * span.length_squared())));
        let may_keep = |&kept: &usize| {
            is_free || !self.keeps_contacts || (!is_pinned[1 - kept] && self.has_anchors(fans, edge, kept))
        };
        let at_ends = (0..2).filter(may_keep).map(|kept| (span * kept as f32, kept));
        let mut chosen: Option<(f32, Vec3A, usize)> = None;
        for (step, kept) in anywhere.into_iter().chain(at_ends) {
            let folds = if is_due { self.folded_area(fans, edge, a.position + step) } else { 0.0 };
            let cost = error.at(step) + folds * seen / (a.area + b.area).max(1e-30);
            chosen = chosen.filter(|best| best.0 <= cost).or(Some((cost, step, kept)));
            if is_free && folds == 0.0 {
                break;
            }
        }
        let (cost, step, kept) =
            chosen.filter(|best| best.0 <= self.tolerance.mean_cost * seen.max(1e-30))?;
        let past = a.error.at(Vec3A::ZERO) + b.error.at(Vec3A::ZERO);
        let length =
            LENGTH_COST * seen * span.length_squared() / (a.area + b.area + self.tolerance.surface.powi(2));
        // The eye adds errors up more nearly than it adds their squares, which favours large areas.
        let breadth = (seen * edge.lost.len() as f32 / saved as f32).sqrt().sqrt();
        let price = (((cost - past).max(0.0) + length) * breadth / saved as f32).abs();
        Some(Plan { price, step, kept, error })
    }

    /// Whether every part at the end that goes has a vertex at the end that is `kept`, to take its place.
    fn has_anchors(&self, fans: &Groups, edge: &Edge, kept: usize) -> bool {
        let parts_at =
            |end: usize| self.wedges_at(fans, edge.ends[end]).map(|w| self.wedges[w as usize].part);
        parts_at(1 - kept).all(|part| parts_at(kept).any(|other| other == part))
    }

    /// The cost of the wedges that lose their last triangles, so that others show in their place.
    fn vanishing(&self, fans: &Groups, edge: &Edge) -> f32 {
        let cost = |&(pair, _): &([u32; 2], u32)| {
            let seen: f32 = pair.iter().map(|&wedge| self.wedges[wedge as usize].seen).sum();
            seen * self.heir(fans, edge, pair[0]).map_or(1.0, |heir| heir.1)
        };
        edge.pairs.iter().filter(|pair| self.is_last_of_its_kind(pair)).map(cost).sum()
    }

    /// Twice the area, before and after, of the triangles that would turn over if both ends went to `place`.
    fn folded_area(&self, fans: &Groups, edge: &Edge, place: Vec3A) -> f32 {
        let mut area = 0.0;
        for end in edge.ends {
            for (_, triangle) in self.fan(fans, end).filter(|(number, _)| !edge.lost.contains(number)) {
                let corners = self.corners(triangle);
                let at = triangle.iter().position(|&wedge| self.point_of(wedge) == end).unwrap_or(0);
                let [b, c] = [corners[(at + 1) % 3], corners[(at + 2) % 3]];
                let [before, after] = [corners[at], place].map(|a| (b - a).cross(c - a));
                let lengths = [before.length(), after.length()];
                if before.dot(after) < 0.1 * lengths[0] * lengths[1] {
                    area += lengths[0] + lengths[1];
                }
            }
        }
        area
    }
}
