//! Binary bounding volume hierarchies, built top-down with the binned surface area heuristic (Wald 2007).
//!
//! Subtrees are built in parallel, and the tree is the same on any number of threads.

use glam::{Vec3, Vec3A};
use rayon::prelude::*;

use crate::Bounds;

/// No path from the root has more nodes than this, so traversal can use a fixed stack.
pub const MAX_DEPTH: u32 = 56;
/// From this depth on, halving the items keeps 2^30 of them within [`MAX_DEPTH`].
const BALANCED_FROM: u32 = 26;
const BINS: usize = 16;
/// A thorough build tries every cut of this many items or fewer.
const SWEEP: usize = 12;
/// What one more box costs a query, in items.
const NODE_COST: f32 = 1.2;
const PARALLEL_FROM: usize = 1 << 10;
/// Bins are filled from a sample of this many items: more do not move the best plane.
const SAMPLE: usize = 1 << 9;

/// A box around a leaf's items or around two children.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    /// The box.
    pub bounds: Bounds,
    /// A leaf's first place in [`Bvh::order`]; otherwise how far after this node its second child lies.
    /// The first child follows it directly.
    pub offset: u32,
    /// A leaf's number of items; zero otherwise.
    pub count: u32,
}

/// A tree over numbered boxes.
#[derive(Clone, Debug, Default)]
pub struct Bvh {
    /// In depth-first order. Empty if there are no items.
    pub nodes: Vec<Node>,
    /// The items, leaf by leaf.
    pub order: Vec<u32>,
}

/// How hard to look for good splits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// Along the longest axis only, and leaves are filled. For about as many queries as items.
    Quick,
    /// Along all three, and a leaf is split if that pays. It takes three times as long.
    Thorough,
}

#[derive(Clone, Copy)]
struct Rule {
    leaf_size: usize,
    effort: Effort,
}

#[derive(Clone, Copy)]
struct Item {
    min: Vec3,
    index: u32,
    max: Vec3,
}

#[derive(Clone, Copy)]
struct Span {
    min: Vec3A,
    max: Vec3A,
}

impl Span {
    const EMPTY: Self = Self { min: Vec3A::INFINITY, max: Vec3A::NEG_INFINITY };

    #[inline]
    fn of(item: &Item) -> Self {
        Self { min: item.min.into(), max: item.max.into() }
    }

    #[inline]
    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline]
    fn half_area(self) -> f32 {
        let extent = (self.max - self.min).max(Vec3A::ZERO);
        extent.x * extent.y + extent.z * (extent.x + extent.y)
    }
}

impl Bvh {
    /// Builds a tree over `count` items, with at most `leaf_size` in a leaf.
    pub fn new(count: usize, leaf_size: usize, bounds_of: impl Fn(usize) -> Bounds + Sync) -> Self {
        Self::with_effort(count, leaf_size, Effort::Quick, bounds_of)
    }

    /// [`Bvh::new`], trying as hard as `effort` says.
    pub fn with_effort(
        count: usize,
        leaf_size: usize,
        effort: Effort,
        bounds_of: impl Fn(usize) -> Bounds + Sync,
    ) -> Self {
        let item = |index: usize| {
            let Bounds { min, max } = bounds_of(index);
            Item { min, index: index as u32, max }
        };
        let mut items: Vec<Item> = (0..count).into_par_iter().with_min_len(PARALLEL_FROM).map(item).collect();
        let mut nodes = Vec::new();
        if count > 0 {
            build(&mut items, 0, 1, Rule { leaf_size: leaf_size.max(1), effort }, &mut nodes);
        }
        Self { nodes, order: items.iter().map(|item| item.index).collect() }
    }

    /// Whether `accepts` holds for an item of some leaf whose box touches `region`. Stops at the first.
    pub fn any_near(&self, region: Bounds, mut accepts: impl FnMut(usize) -> bool) -> bool {
        let (mut stack, mut height) = ([0; MAX_DEPTH as usize + 1], usize::from(!self.nodes.is_empty()));
        while height > 0 {
            height -= 1;
            let at = stack[height];
            let node: &Node = &self.nodes[at];
            if !node.bounds.touches(region) {
                continue;
            }
            if node.count == 0 {
                stack[height..height + 2].copy_from_slice(&[at + 1, at + node.offset as usize]);
                height += 2;
            } else if self.order[node.offset as usize..][..node.count as usize]
                .iter()
                .any(|&i| accepts(i as usize))
            {
                return true;
            }
        }
        false
    }
}

/// Appends the subtree over `items`, which begin at place `first` of the whole order.
fn build(items: &mut [Item], first: usize, depth: u32, rule: Rule, nodes: &mut Vec<Node>) {
    let at = nodes.len();
    let Some(middle) = split(items, depth, rule) else {
        let span = items.iter().map(Span::of).fold(Span::EMPTY, Span::union);
        let bounds = Bounds { min: span.min.into(), max: span.max.into() };
        return nodes.push(Node { bounds, offset: first as u32, count: items.len() as u32 });
    };
    nodes.push(Node { bounds: Bounds::EMPTY, offset: 0, count: 0 });
    let parallel = items.len() >= PARALLEL_FROM;
    let (left, right) = items.split_at_mut(middle);
    let second;
    if parallel {
        let mut later = Vec::new();
        rayon::join(
            || build(left, first, depth + 1, rule, nodes),
            || build(right, first + middle, depth + 1, rule, &mut later),
        );
        second = nodes.len();
        nodes.append(&mut later);
    } else {
        build(left, first, depth + 1, rule, nodes);
        second = nodes.len();
        build(right, first + middle, depth + 1, rule, nodes);
    }
    let bounds = nodes[at + 1].bounds.union(nodes[second].bounds);
    nodes[at] = Node { bounds, offset: (second - at) as u32, count: 0 };
}

/// Reorders `items` into two groups, neither empty, and returns the size of the first; or nothing for a leaf.
fn split(items: &mut [Item], depth: u32, Rule { leaf_size, effort }: Rule) -> Option<usize> {
    let is_quick = effort == Effort::Quick || depth >= BALANCED_FROM;
    if items.len() <= if is_quick { leaf_size } else { 1 } {
        return None;
    }
    if !is_quick && items.len() <= SWEEP {
        return sweep(items, leaf_size);
    }
    let sample = items.iter().step_by((items.len() / SAMPLE) | 1);
    let centres = sample.clone().map(Span::of).fold(Span::EMPTY, |centres, span| {
        centres.union(Span { min: span.min + span.max, max: span.min + span.max })
    });
    let extent = centres.max - centres.min;
    let (longest, scales) = (extent.max_position(), (BINS as f32 - 0.01) / extent);
    let centre = |item: &Item, axis: usize| item.min[axis] + item.max[axis];
    if depth >= BALANCED_FROM || items.len() <= 2 * leaf_size || !scales[longest].is_normal() {
        let middle = items.len() / 2;
        items.select_nth_unstable_by(middle, |a, b| centre(a, longest).total_cmp(&centre(b, longest)));
        return Some(middle);
    }

    let bin_of = |item: &Item, axis: usize| {
        (((centre(item, axis) - centres.min[axis]) * scales[axis]) as usize).min(BINS - 1)
    };
    let best_plane = |axis: usize| {
        let mut bins = [(Span::EMPTY, 0.0f32); BINS];
        for item in sample.clone() {
            let bin = &mut bins[bin_of(item, axis)];
            *bin = (bin.0.union(Span::of(item)), bin.1 + 1.0);
        }
        let (plane, cost) = cheapest_cut::<BINS>(BINS, |bin| bins[bin]);
        (axis, plane, cost)
    };
    let others = (0..3).filter(|&axis| !is_quick && axis != longest && scales[axis].is_normal());
    let (axis, plane, _) = others
        .map(best_plane)
        .fold(best_plane(longest), |best, other| if other.2 < best.2 { other } else { best });

    // Swapping every item avoids a branch that no predictor can learn.
    let mut middle = 0;
    for index in 0..items.len() {
        let goes_first = bin_of(&items[index], axis) < plane;
        items.swap(index, middle);
        middle += usize::from(goes_first);
    }
    Some(middle.clamp(1, items.len() - 1))
}

/// Where to cut a row of `count` boxes, each with its number of items, and the cost of that.
#[inline]
fn cheapest_cut<const MOST: usize>(count: usize, entry: impl Fn(usize) -> (Span, f32)) -> (usize, f32) {
    let (mut costs, mut below, mut above) = ([0.0; MOST], (Span::EMPTY, 0.0), (Span::EMPTY, 0.0));
    for cut in 1..count {
        below = (below.0.union(entry(cut - 1).0), below.1 + entry(cut - 1).1);
        above = (above.0.union(entry(count - cut).0), above.1 + entry(count - cut).1);
        costs[cut] += below.0.half_area() * below.1;
        costs[count - cut] += above.0.half_area() * above.1;
    }
    let cut = (2..count).fold(1, |best, cut| if costs[cut] < costs[best] { cut } else { best });
    (cut, costs[cut])
}

/// [`split`] for a few items, trying every cut along every axis.
fn sweep(items: &mut [Item], leaf_size: usize) -> Option<usize> {
    let mut cut_along = |axis: usize| {
        items.sort_unstable_by(|a, b| (a.min[axis] + a.max[axis]).total_cmp(&(b.min[axis] + b.max[axis])));
        cheapest_cut::<SWEEP>(items.len(), |index| (Span::of(&items[index]), 1.0))
    };
    let costs = Vec3::from([0, 1, 2].map(|axis| cut_along(axis).1));
    let (cut, cost) = cut_along(costs.min_position());
    let area = items.iter().map(Span::of).fold(Span::EMPTY, Span::union).half_area();
    (items.len() > leaf_size || cost < area * (items.len() as f32 - NODE_COST)).then_some(cut)
}
