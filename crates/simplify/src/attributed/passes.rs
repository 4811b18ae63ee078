//! Chooses which edges collapse, in passes: all threads price the edges that have changed, and then one thread
//! collapses the cheapest of them that share no end.

use meshkiln_geometry::topology::NONE;
use meshkiln_geometry::{Cancelled, Groups, Progress};
use rayon::prelude::*;

use super::edge::Edge;
use super::state::State;

/// The most and the least share of the edges that a pass tries. More would stray from the order of price, and with
/// less the last few passes would not be worth their cost.
const MOST_SHARE: f32 = 0.125;
const LEAST_SHARE: f32 = 0.005;
/// Points that are priced as one task.
const GRAIN: usize = 2048;

/// The bits of a price, which order as it does, and the edge's ends.
type Offer = (u32, [u32; 2]);

impl State<'_> {
    /// Collapses edges until at most `budget` triangles are drawn, or none may collapse.
    pub fn reduce(&mut self, budget: u64, progress: &Progress) -> Result<(), Cancelled> {
        let (mut offers, mut has_changed) = (Vec::<Offer>::new(), vec![true; self.points.len()]);
        let (at_first, mut edge) = (self.drawn, Edge::default());
        while self.drawn > budget {
            progress.report("simplify", (at_first - self.drawn) as f32 / (at_first - budget) as f32)?;
            let fans = self.fans();
            offers
                .retain(|(price, ends)| *price != NONE && !ends.iter().any(|&end| has_changed[end as usize]));
            self.add_offers(&fans, &has_changed, &mut offers);
            has_changed.fill(false);
            if offers.is_empty() {
                break;
            }
            // An edge takes two triangles with it, and there are three edges to two triangles.
            let share =
                ((self.drawn - budget) as f32 / self.drawn as f32 / 3.0).clamp(LEAST_SHARE, MOST_SHARE);
            let last = (offers.len() as f32 * share) as usize;
            let limit = offers.select_nth_unstable(last).1.0;
            offers[..last].par_sort_unstable();
            for (price, ends) in &mut offers[..=last] {
                if self.drawn <= budget || ends.iter().any(|&end| has_changed[end as usize]) {
                    continue;
                }
                self.visit(&fans, *ends, &mut edge);
                let plan = self.plan(&fans, &edge, true);
                *price = plan.map_or(NONE, |plan| plan.price.to_bits());
                if let Some(plan) = plan.filter(|_| *price <= limit) {
                    self.collapse(&fans, &mut edge, &plan);
                    ends.iter().for_each(|&end| has_changed[end as usize] = true);
                }
            }
            self.triangles.retain(|triangle| triangle[0] != NONE);
        }
        Ok(())
    }

    /// The triangles at each point.
    fn fans(&self) -> Groups {
        let corners = self.triangles.as_flattened().iter().zip(0..);
        Groups::new(self.points.len(), corners.map(|(&wedge, corner)| (self.point_of(wedge), corner / 3)))
    }

    /// Prices each edge with an end that has changed.
    fn add_offers(&self, fans: &Groups, has_changed: &[bool], offers: &mut Vec<Offer>) {
        let price = |(chunk, flags): (usize, &[bool])| {
            let (mut offers, mut edge, mut neighbours) = (Vec::new(), Edge::default(), Vec::new());
            for (point, _) in ((chunk * GRAIN) as u32..).zip(flags).filter(|(_, has_changed)| **has_changed) {
                let around =
                    self.fan(fans, point).flat_map(|(_, wedges)| wedges).map(|wedge| self.point_of(wedge));
                neighbours.extend(around.filter(|&other| other > point || !has_changed[other as usize]));
                neighbours.sort_unstable();
                neighbours.dedup();
                for ends in neighbours.drain(..).map(|other| [point, other]) {
                    self.visit(fans, ends, &mut edge);
                    offers.extend(self.plan(fans, &edge, false).map(|plan| (plan.price.to_bits(), ends)));
                }
            }
            offers
        };
        offers.extend(
            has_changed.par_chunks(GRAIN).enumerate().map(price).collect::<Vec<_>>().into_iter().flatten(),
        );
    }
}
