//! Collapses an edge.

use meshkiln_geometry::Groups;
use meshkiln_geometry::topology::NONE;

use super::edge::Edge;
use super::form::Form;
use super::price::Plan;
use super::state::State;

impl State<'_> {
    pub fn collapse(&mut self, fans: &Groups, edge: &mut Edge, plan: &Plan) {
        let (kept, gone) = (edge.ends[plan.kept], edge.ends[1 - plan.kept]);
        for pair in &edge.pairs {
            if let Some((heir, _)) =
                self.is_last_of_its_kind(pair).then(|| self.heir(fans, edge, pair.0[0])).flatten()
            {
                self.wedges[heir as usize].seen +=
                    pair.0.iter().map(|&w| self.wedges[w as usize].seen).sum::<f32>();
            }
        }
        edge.wedges.clear();
        edge.wedges.extend(edge.ends.into_iter().flat_map(|end| self.wedges_at(fans, end)));
        edge.wedges.sort_unstable();
        edge.wedges.dedup();
        let (position, count) =
            (self.points[edge.ends[0] as usize].position + plan.step, self.channels.count());
        let is_at_end =
            plan.step == (self.points[kept as usize].position - self.points[edge.ends[0] as usize].position);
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
            let gaps = self
                .channels
                .motion
                .clone()
                .map(|at| self.row(wedge)[at].value() - self.row(other)[at].value());
            gaps.map(f32::abs).sum()
        };
        let fitting = others
            .iter()
            .copied()
            .filter(|&other| self.point_of(other) == point && self.wedges[other as usize].part == own.part);
        fitting
            .min_by(|&a, &b| gap(a).total_cmp(&gap(b)))
            .map_or(own.anchor, |w| self.wedges[w as usize].anchor)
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
