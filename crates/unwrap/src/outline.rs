//! A chart's border as a polygon: whether it is simple, how to turn it, and which rows of the atlas it takes.

use glam::{DVec2, Vec2};

use crate::mesh::LEAST_HEIGHT;

pub fn bounds(points: impl Iterator<Item = DVec2>) -> (DVec2, DVec2) {
    points.fold((DVec2::MAX, DVec2::MIN), |(min, max), point| (min.min(point), max.max(point)))
}

pub fn sides<T: Copy>(outline: &[T]) -> impl Iterator<Item = (T, T)> {
    outline.iter().copied().zip(outline[1..].iter().chain(outline).copied())
}

/// Whether no two sides cross, or come so near that rounding could make them.
pub fn is_simple(outline: &[DVec2]) -> bool {
    const CLEARANCE: f64 = LEAST_HEIGHT / 32.0;
    let touch = |(a, b): (DVec2, DVec2), (c, d): (DVec2, DVec2)| {
        let is_beside = |from: DVec2, to: DVec2, p: DVec2, q: DVec2| {
            let along = (to - from).normalize();
            let [p, q] =
                [p, q].map(|point| DVec2::new(along.dot(point - from), along.perp_dot(point - from)));
            let (low, high) = (p.min(q) - CLEARANCE, p.max(q) + CLEARANCE);
            low.y > 0.0 || high.y < 0.0 || high.x < 0.0 || low.x > from.distance(to)
        };
        !is_beside(a, b, c, d) && !is_beside(c, d, a, b)
    };
    let mut sorted: Vec<_> =
        sides(outline).map(|(a, b)| (a.min(b) - CLEARANCE, a.max(b), a, b)).zip(0usize..).collect();
    sorted.sort_unstable_by(|a, b| a.0.0.x.total_cmp(&b.0.0.x));
    (0..sorted.len()).all(|at| {
        let ((low, high, a, b), index) = sorted[at];
        let in_reach = sorted[at + 1..].iter().take_while(|(other, _)| other.0.x <= high.x);
        in_reach.filter(|(other, _)| other.0.y <= high.y && low.y <= other.1.y).all(
            |&((_, _, c, d), other)| {
                [1, outline.len() - 1].contains(&index.abs_diff(other)) || !touch((a, b), (c, d))
            },
        )
    })
}

/// The rotation, as a unit complex number, after which the outline's bounding box is smallest and lies flat.
pub fn best_rotation(outline: &[DVec2]) -> DVec2 {
    let mut sorted = outline.to_vec();
    sorted.sort_unstable_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let mut hull: Vec<DVec2> = Vec::new();
    for _ in 0..2 {
        let start = hull.len();
        for &point in &sorted {
            while matches!(hull[start..], [.., a, b] if (b - a).perp_dot(point - a) <= 0.0) {
                hull.pop();
            }
            hull.push(point);
        }
        hull.pop();
        sorted.reverse();
    }
    let fit = |(a, b): (DVec2, DVec2)| {
        let rotation = DVec2::new(b.x - a.x, a.y - b.y).normalize_or(DVec2::X);
        let (min, max) = bounds(hull.iter().map(|&point| rotation.rotate(point)));
        let extent = max - min;
        (extent.element_product(), if extent.y > extent.x { rotation.perp() } else { rotation })
    };
    sides(&hull).map(fit).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(DVec2::X, |(_, rotation)| rotation)
}

/// A stretch of one row.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub row: i32,
    pub start: i32,
    pub end: i32,
}

/// The spans that cover the outline's inside and `margin` around it, in order. A row is one unit of y, and
/// every point is at least `margin` from the axes.
pub fn spans(outline: &[Vec2], margin: Vec2) -> Vec<Span> {
    let (mut spans, mut crossings) = (Vec::new(), Vec::new());
    for (a, b) in sides(outline) {
        let (low, high) = if a.y < b.y { (a, b) } else { (b, a) };
        let slope = (high.x - low.x) / (high.y - low.y).max(1e-12);
        let x_at = |y: f32| if y >= high.y { high.x } else { low.x + (y - low.y).max(0.0) * slope };
        for row in (low.y - margin.y) as i32..(high.y + margin.y) as i32 + 1 {
            let (bottom, middle, top) =
                (row as f32 - margin.y, row as f32 + 0.5, row as f32 + 1.0 + margin.y);
            let (from, to) = (if bottom <= low.y { low.x } else { x_at(bottom) }, x_at(top));
            spans.push(Span {
                row,
                start: (from.min(to) - margin.x) as i32,
                end: (from.max(to) + margin.x) as i32 + 1,
            });
            if low.y <= middle && middle < high.y {
                crossings.push((row, x_at(middle) as i32));
            }
        }
    }
    crossings.sort_unstable();
    spans.extend(crossings.chunks_exact(2).map(|pair| Span {
        row: pair[0].0,
        start: pair[0].1,
        end: pair[1].1,
    }));
    spans.sort_unstable_by_key(|span| (i64::from(span.row) << 32) + i64::from(span.start));
    spans.dedup_by(|later, earlier| {
        let joins = later.row == earlier.row && later.start <= earlier.end;
        earlier.end = if joins { earlier.end.max(later.end) } else { earlier.end };
        joins
    });
    spans
}
