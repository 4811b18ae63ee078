//! What lies around an edge.

use meshkiln_geometry::Groups;
use meshkiln_geometry::topology::NONE;

use super::state::State;

/// An edge, and what lies around it. The lists are kept from one edge to the next for their memory.
#[derive(Default)]
pub struct Edge {
    pub ends: [u32; 2],
    /// The triangles on it, which go.
    pub lost: Vec<u32>,
    /// The wedges that those have at its ends, which merge, and how many of the triangles have each pair.
    pub pairs: Vec<([u32; 2], u32)>,
    pub wedges: Vec<u32>,
}

impl State<'_> {
    /// The triangles that are left at `point`.
    pub fn fan<'s>(&'s self, fans: &'s Groups, point: u32) -> impl Iterator<Item = (u32, [u32; 3])> + 's {
        let all =
            fans.of(point as usize).iter().map(|&triangle| (triangle, self.triangles[triangle as usize]));
        all.filter(|(_, wedges)| wedges[0] != NONE)
    }

    fn wedge_at(&self, triangle: [u32; 3], point: u32) -> Option<u32> {
        triangle.into_iter().find(|&wedge| self.point_of(wedge) == point)
    }

    pub fn wedges_at<'s>(&'s self, fans: &'s Groups, point: u32) -> impl Iterator<Item = u32> + 's {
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

    /// Whether a pair of wedges has no triangles but those on the edge.
    pub fn is_last_of_its_kind(&self, &([a, b], count): &([u32; 2], u32)) -> bool {
        self.wedges[a as usize].uses == count && self.wedges[b as usize].uses == count
    }

    /// Of the wedges at `edge` that outlast it, the one most like `wedge`, and its contrast with that.
    pub fn heir(&self, fans: &Groups, edge: &Edge, wedge: u32) -> Option<(u32, f32)> {
        let outlasts = |other: &u32| {
            !edge.pairs.iter().any(|pair| pair.0.contains(other) && self.is_last_of_its_kind(pair))
        };
        let others = edge.ends.into_iter().flat_map(|end| self.wedges_at(fans, end)).filter(outlasts);
        others.map(|other| (other, self.contrast([wedge, other]))).min_by(|a, b| a.1.total_cmp(&b.1))
    }
}
