//! Finds the triangles that a change would make clash.
//!
//! The tree's boxes only grow as triangles move, and it is built anew when many have gone.

use glam::Vec3A;
use meshkiln_geometry::bvh::{self, Bvh};
use meshkiln_geometry::topology::{NONE, next, previous};
use meshkiln_geometry::{Bounds, TriangleMesh};

use crate::clash::Face;
use crate::decimator::Decimator;

/// The least room between triangles, as a share of the largest coordinate or of the mesh's size.
const GAP: f32 = 1.5e-6;

/// The lowest and the highest corner of a box.
pub type Span = [Vec3A; 2];
pub const EVERYWHERE: Span = [Vec3A::NEG_INFINITY, Vec3A::INFINITY];
const NOWHERE: Span = [Vec3A::INFINITY, Vec3A::NEG_INFINITY];

#[inline]
fn touch(a: Span, b: Span) -> bool {
    (a[0].cmple(b[1]) & b[0].cmple(a[1])).all()
}

#[inline]
fn union(a: Span, b: Span) -> Span {
    [a[0].min(b[0]), a[1].max(b[1])]
}

#[inline]
pub fn is_within(inner: Span, outer: Span) -> bool {
    (outer[0].cmplt(inner[0]) & inner[1].cmplt(outer[1])).all()
}

/// The least room between the triangles of `mesh`.
pub fn gap_for(mesh: &TriangleMesh) -> f32 {
    let Bounds { min, max } = mesh.bounds();
    GAP * (min.abs().max(max.abs()) / 4.0).max(max - min).max_element()
}

pub struct Guard {
    tree: Bvh,
    boxes: Vec<Span>,
    parents: Vec<u32>,
    /// For each place in the tree's order, the box of its triangle and its leaf.
    items: Vec<(Span, u32)>,
    /// Each triangle's place. Those that were added later have none, and are always looked at.
    places: Vec<u32>,
    built_for: usize,
}

/// Space for the questions of one thread.
#[derive(Default)]
pub struct Scratch {
    /// The triangles that are asked about, with their boxes.
    pub fan: Vec<(Face, Span)>,
}

impl Decimator {
    /// A triangle, unless it is gone or only closes a border.
    #[inline]
    pub fn face(&self, triangle: u32) -> Option<Face> {
        let vertices: [u32; 3] = self.corners.as_chunks().0[triangle as usize];
        let is_real = vertices[0] != NONE && !vertices.iter().any(|&vertex| self.is_ghost(vertex));
        is_real.then(|| Face {
            vertices,
            points: vertices.map(|vertex| self.vertices[vertex as usize].position),
        })
    }

    pub fn build_guard(&mut self) {
        let count = self.corners.len() as u32 / 3;
        let faces: Vec<(u32, Span)> =
            (0..count).filter_map(|triangle| Some((triangle, self.face(triangle)?.span()))).collect();
        let mut tree = Bvh::new(faces.len(), 8, |index| Bounds {
            min: faces[index].1[0].into(),
            max: faces[index].1[1].into(),
        });
        let boxes: Vec<Span> =
            tree.nodes.iter().map(|node| [node.bounds.min.into(), node.bounds.max.into()]).collect();
        let mut items: Vec<_> = tree.order.iter().map(|&index| (faces[index as usize].1, 0)).collect();
        tree.order.iter_mut().for_each(|index| *index = faces[*index as usize].0);
        let (mut parents, mut places) = (vec![NONE; boxes.len()], vec![NONE; count as usize]);
        (0..).zip(&tree.order).for_each(|(place, &triangle)| places[triangle as usize] = place);
        for (at, &bvh::Node { offset, count, .. }) in (0..).zip(&tree.nodes) {
            match count {
                0 => [1, offset].into_iter().for_each(|step| parents[(at + step) as usize] = at),
                _ => items[offset as usize..][..count as usize].iter_mut().for_each(|item| item.1 = at),
            }
        }
        self.guard = Some(Guard { tree, boxes, parents, items, places, built_for: self.triangles });
    }

    /// Tells the guard that a triangle has moved or gone.
    #[inline]
    pub fn note(&mut self, triangle: u32) {
        let span = if self.guard.is_some() {
            self.face(triangle).map_or(NOWHERE, |face| face.span())
        } else {
            return;
        };
        let Some(guard) = &mut self.guard else { return };
        let Some(item) =
            guard.places.get(triangle as usize).and_then(|&place| guard.items.get_mut(place as usize))
        else {
            return;
        };
        item.0 = span;
        let mut node = item.1;
        while let Some(own) = guard.boxes.get_mut(node as usize).filter(|own| union(**own, span) != **own) {
            *own = union(*own, span);
            node = guard.parents[node as usize];
        }
    }

    /// Builds the guard anew if it has grown slack.
    #[inline]
    pub fn tidy_guard(&mut self) {
        let is_slack = |guard: &Guard| {
            self.triangles * 10 < guard.built_for * 7
                || self.corners.len() / 3 > guard.places.len() + 64 + guard.built_for / 256
        };
        if self.guard.as_ref().is_some_and(is_slack) {
            self.build_guard();
        }
    }

    /// Puts into `scratch` the triangles that `spokes` lead out of, with that corner as vertex `own` at `target`.
    #[inline]
    pub fn propose(&self, scratch: &mut Scratch, spokes: impl Iterator<Item = u32>, own: u32, target: Vec3A) {
        scratch.fan.clear();
        for spoke in spokes {
            let [b, c] = [next(spoke), previous(spoke)].map(|corner| self.corners[corner as usize]);
            if ![own, b, c].into_iter().any(|vertex| self.is_ghost(vertex)) {
                let points = [target, self.vertices[b as usize].position, self.vertices[c as usize].position];
                let face = Face { vertices: [own, b, c], points };
                scratch.fan.push((face, face.span()));
            }
        }
    }

    /// Counts, up to `most`, the clashes of the triangles in `scratch` with each other and with those that are not
    /// `replaced`, calling `found` with each of the latter. A flat triangle clashes with itself, and one
    /// that leaves the walls with everything.
    #[inline]
    pub fn count_clashes(
        &self,
        scratch: &Scratch,
        replaced: impl Fn(u32, &Face) -> bool,
        most: usize,
        mut found: impl FnMut(u32),
    ) -> usize {
        let (Some(guard), fan) = (&self.guard, &scratch.fan) else { return 0 };
        let (gap, grown) = (f64::from(self.gap), |[min, max]: Span| [min - self.gap, max + self.gap]);
        let region = grown(fan.iter().map(|(_, span)| *span).fold(NOWHERE, union));
        if !is_within(region, self.walls) {
            return most;
        }
        let mut count = 0;
        for (index, (face, _)) in fan.iter().enumerate() {
            count += usize::from(face.is_flat(gap))
                + fan[..index].iter().filter(|(other, _)| face.clashes(other, gap)).count();
            if count >= most {
                return most;
            }
        }
        let mut is_enough = |triangle: u32| {
            if let Some(other) = self.face(triangle).filter(|other| !replaced(triangle, other)) {
                let span = grown(other.span());
                let clashes =
                    fan.iter().filter(|(face, own)| touch(*own, span) && face.clashes(&other, gap)).count();
                if clashes > 0 {
                    count += clashes;
                    found(triangle);
                }
            }
            count >= most
        };
        let (mut stack, mut height) =
            ([0u32; bvh::MAX_DEPTH as usize + 2], usize::from(!guard.boxes.is_empty()));
        while height > 0 {
            height -= 1;
            let at = stack[height];
            let bvh::Node { offset, count, .. } = guard.tree.nodes[at as usize];
            if count == 0 {
                for child in [at + 1, at + offset] {
                    stack[height] = child;
                    height += usize::from(touch(guard.boxes[child as usize], region));
                }
            } else if (offset..offset + count).any(|place| {
                touch(guard.items[place as usize].0, region) && is_enough(guard.tree.order[place as usize])
            }) {
                return most;
            }
        }
        if (guard.places.len() as u32..self.corners.len() as u32 / 3).any(is_enough) { most } else { count }
    }

    /// The clashes, up to `most`, that the examined `edge` would leave by collapsing to `target`.
    #[inline]
    pub fn clashes_after_collapse(&mut self, edge: u32, target: Vec3A, most: usize) -> usize {
        if self.guard.is_none() {
            return 0;
        }
        let (mut scratch, (a, b)) = (std::mem::take(&mut self.scratch), self.ends(edge));
        let vanishing = [next(edge), next(self.twins[edge as usize])];
        self.propose(
            &mut scratch,
            self.ring.iter().copied().filter(|spoke| !vanishing.contains(spoke)),
            a as u32,
            target,
        );
        let replaced =
            |_, face: &Face| face.vertices.contains(&(a as u32)) || face.vertices.contains(&(b as u32));
        let count = self.count_clashes(&scratch, replaced, most, drop);
        self.scratch = scratch;
        count
    }
}
