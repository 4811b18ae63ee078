//! What collapsing one edge costs, and doing it.

use glam::Vec3A;
use meshkiln_geometry::Groups;
use meshkiln_geometry::topology::NONE;

use super::form::Form;
use super::state::State;
use super::tunable;

tunable!(VANISH = 1.0);
tunable!(FOLD = 1.0);
tunable!(PAST = 0.0);
tunable!(POWER = 0.0);
/// Breaks ties on flat ground in favour of short edges, which keeps fans from forming.
const LENGTH_COST: f32 = 1e-4;

/// An edge, and what lies around it. The lists are kept from one edge to the next for their memory.
#[derive(Default)]
pub struct Edge {
    ends: [u32; 2],
    /// The triangles on it, which go.
    lost: Vec<u32>,
    /// The wedges that those have at its ends, which merge, and how many of the triangles have each pair.
    pairs: Vec<([u32; 2], u32)>,
    wedges: Vec<u32>,
}

/// Where an edge's ends would meet.
#[derive(Clone, Copy)]
pub struct Plan {
    /// The change in the picture for each drawn triangle that is saved.
    pub price: f32,
    /// From the first end.
    step: Vec3A,
    /// The end that lives on.
    kept: usize,
    /// Seen from the first end.
    error: Form,
}

impl State<'_> {
    /// The triangles that are left at `point`.
    pub fn fan<'s>(&'s self, fans: &'s Groups, point: u32) -> impl Iterator<Item = (u32, [u32; 3])> + 's {
        let all = fans.of(point as usize).iter().map(|&triangle| (triangle, self.triangles[triangle as usize]));
        all.filter(|(_, wedges)| wedges[0] != NONE)
    }

    fn wedge_at(&self, triangle: [u32; 3], point: u32) -> Option<u32> {
        triangle.into_iter().find(|&wedge| self.point_of(wedge) == point)
    }

    fn wedges_at<'s>(&'s self, fans: &'s Groups, point: u32) -> impl Iterator<Item = u32> + 's {
        self.fan(fans, point).filter_map(move |(_, triangle)| self.wedge_at(triangle, point))
    }

    pub fn visit(&self, fans: &Groups, ends: [u32; 2], edge: &mut Edge) {
        edge.ends = ends;
        edge.lost.clear();
        edge.pairs.clear();
        let hub = ends.into_iter().min_by_key(|&end| fans.of(end as usize).len()).unwrap_or_default();
        for (number, triangle) in self.fan(fans, hub) {
            let [Some(a), Some(b)] = ends.map(|end| self.wedge_at(triangle, end)) else { continue };
            edge.lost.push(number);
            match edge.pairs.iter_mut().find(|(pair, _)| *pair == [a, b]) {
                Some((_, count)) => *count += 1,
                None => edge.pairs.push(([a, b], 1)),
            }
        }
    }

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
            let cost = error.at(step) + *FOLD * folds * seen / (a.area + b.area).max(1e-30);
            chosen = chosen.filter(|best| best.0 <= cost).or(Some((cost, step, kept)));
            if is_free && folds == 0.0 {
                break;
            }
        }
        let (cost, step, kept) = chosen.filter(|best| !(best.0 > self.tolerance.mean_cost * seen))?;
        let past = a.error.at(Vec3A::ZERO) + b.error.at(Vec3A::ZERO);
        let length = LENGTH_COST * seen * span.length_squared() / (a.area + b.area + self.tolerance.surface.powi(2));
        let lost = edge.lost.len() as f32;
        let copies = saved as f32 / lost;
        let mut price = ((cost - *PAST * past).max(0.0) + length) / copies;
        if *POWER != 0.0 { price *= (seen / copies + 1e-20).powf(*POWER); }
        Some(Plan { price: price / lost, step, kept, error })
    }

    /// Whether every part at the end that goes has a vertex at the end that is `kept`, to take its place.
    fn has_anchors(&self, fans: &Groups, edge: &Edge, kept: usize) -> bool {
        let parts_at = |end: usize| self.wedges_at(fans, edge.ends[end]).map(|w| self.wedges[w as usize].part);
        parts_at(1 - kept).all(|part| parts_at(kept).any(|other| other == part))
    }

    fn is_last_of_its_kind(&self, &([a, b], count): &([u32; 2], u32)) -> bool {
        self.wedges[a as usize].uses == count && self.wedges[b as usize].uses == count
    }

    /// Of the wedges at `edge` that outlast it, the one most like `wedge`, and its contrast with that.
    fn heir(&self, fans: &Groups, edge: &Edge, wedge: u32) -> Option<(u32, f32)> {
        let outlasts =
            |other: &u32| !edge.pairs.iter().any(|pair| pair.0.contains(other) && self.is_last_of_its_kind(pair));
        let others = edge.ends.into_iter().flat_map(|end| self.wedges_at(fans, end)).filter(outlasts);
        others.map(|other| (other, self.contrast([wedge, other]))).min_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// The cost of the wedges that lose their last triangles, so that others show in their place.
    fn vanishing(&self, fans: &Groups, edge: &Edge) -> f32 {
        let cost = |&(pair, _): &([u32; 2], u32)| {
            let seen: f32 = pair.iter().map(|&wedge| self.wedges[wedge as usize].seen).sum();
            *VANISH * seen * self.heir(fans, edge, pair[0]).map_or(1.0, |heir| heir.1)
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

    pub fn collapse(&mut self, fans: &Groups, edge: &mut Edge, plan: &Plan) {
        let (kept, gone) = (edge.ends[plan.kept], edge.ends[1 - plan.kept]);
        for pair in &edge.pairs {
            if let Some((heir, _)) = self.is_last_of_its_kind(pair).then(|| self.heir(fans, edge, pair.0[0])).flatten() {
                self.wedges[heir as usize].seen += pair.0.iter().map(|&w| self.wedges[w as usize].seen).sum::<f32>();
            }
        }
        edge.wedges.clear();
        edge.wedges.extend(edge.ends.into_iter().flat_map(|end| self.wedges_at(fans, end)));
        edge.wedges.sort_unstable();
        edge.wedges.dedup();
        let (position, count) = (self.points[edge.ends[0] as usize].position + plan.step, self.channels.count());
        let is_at_end = plan.step == (self.points[kept as usize].position - self.points[edge.ends[0] as usize].position);
        let position = if is_at_end { self.points[kept as usize].position } else { position };
        for &wedge in &edge.wedges {
            let step = position - self.points[self.point_of(wedge) as usize].position;
            self.fits[wedge as usize * count..][..count].iter_mut().for_each(|fit| *fit = fit.moved(step));
            if self.point_of(wedge) == gone {
                self.wedges[wedge as usize].anchor = self.anchor_for(wedge, kept, &edge.wedges);
            }
        }
        edge.wedges.iter().for_each(|&wedge| self.wedges[wedge as usize].point = kept);

        for &number in &edge.lost {
            let triangle = std::mem::replace(&mut self.triangles[number as usize], [NONE; 3]);
            triangle.iter().for_each(|&wedge| self.wedges[wedge as usize].uses -= 1);
            let part = self.wedges[triangle[0] as usize].part as usize;
            self.counts[part] -= 1;
            self.drawn -= self.all.parts[part].copies;
        }
        for index in 0..edge.pairs.len() {
            let pair = edge.pairs[index].0;
            let (into, from) = (pair[plan.kept], pair[1 - plan.kept]);
            if into != from {
                self.merge_wedges(into, from);
                let rename = |wedge: &mut u32| *wedge = if *wedge == from { into } else { *wedge };
                edge.pairs.iter_mut().flat_map(|pair| &mut pair.0).for_each(rename);
                for &number in edge.ends.iter().flat_map(|&end| fans.of(end as usize)) {
                    self.triangles[number as usize].iter_mut().for_each(rename);
                }
            }
        }
        let gone = self.points[gone as usize];
        let point = &mut self.points[kept as usize];
        (point.position, point.error) = (position, plan.error.moved(plan.step));
        (point.area, point.seen) = (point.area + gone.area, point.seen + gone.seen);
        point.is_fixed |= gone.is_fixed;
    }

    /// The anchor of the wedge at `point`, among `others`, that is of the same part and moves most like `wedge`.
    fn anchor_for(&self, wedge: u32, point: u32, others: &[u32]) -> u32 {
        let own = self.wedges[wedge as usize];
        let gap = |other: u32| -> f32 {
            let gaps = self.channels.motion.clone().map(|at| self.row(wedge)[at].value() - self.row(other)[at].value());
            gaps.map(f32::abs).sum()
        };
        let fitting = others.iter().copied().filter(|&other| {
            self.point_of(other) == point && self.wedges[other as usize].part == own.part
        });
        fitting.min_by(|&a, &b| gap(a).total_cmp(&gap(b))).map_or(own.anchor, |w| self.wedges[w as usize].anchor)
    }

    fn merge_wedges(&mut self, into: u32, from: u32) {
        let (into, from, count) = (into as usize, from as usize, self.channels.count());
        // The plan has counted this error already.
        let mut counted = Form::ZERO;
        for channel in 0..count {
            let other = self.fits[from * count + channel];
            self.fits[into * count + channel] = self.fits[into * count + channel].merged(other, &mut counted);
        }
        self.wedges[into].uses += std::mem::take(&mut self.wedges[from].uses);
        self.wedges[into].seen += self.wedges[from].seen;
    }
}
