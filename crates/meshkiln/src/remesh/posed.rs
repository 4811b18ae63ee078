//! Extends the guarantees of a character from its bind pose to the pose of its nodes, in which it is first seen.

use glam::{DAffine3, Vec3};
use meshkiln_geometry::{TriangleMesh, pieces};
use meshkiln_simplify::{Surface, untangle};
use meshkiln_trace::Tracer;
use rayon::prelude::*;

use super::stock::Stock;

/// How often a posed mesh is untangled, and how far that may move the surface, as a share of its size.
const ATTEMPTS: i32 = 32;
const MOST_CHANGE: f32 = 0.06;
/// How much larger the changes of each attempt may be.
const BOLDER: f32 = 1.3;
/// The most area of a chip, as a share of the whole.
const CHIP: f64 = 1e-3;

/// `mesh`, which is in a bind pose, changed a little so that it is sound as the nodes pose it too. `None` if that is
/// the same pose, or one that drives limbs deep into each other.
pub fn clear_when_posed(stock: &Stock, mesh: &TriangleMesh, like: &Surface) -> Option<TriangleMesh> {
    let moved = |point: Vec3, by: DAffine3| by.transform_point3(point.as_dvec3()).as_vec3();
    let mut changed = mesh.clone();
    for attempt in 0..ATTEMPTS {
        // Small changes can undo each other between the two poses for ever.
        let detail = like.detail * BOLDER.powi(attempt);
        let surface =
            |mesh| Surface { keeps_cavities: like.keeps_cavities, ..Surface::with_detail(mesh, detail) };
        let posing =
            stock.rig.posing(changed.positions.par_iter().map(|&point| stock.tracer.nearest(point)))?;
        let positions = changed.positions.iter().zip(&posing).map(|(&point, &by)| moved(point, by)).collect();
        let posed = TriangleMesh { positions, triangles: changed.triangles.clone() };
        let (mut clear, origins) = untangle(surface(posed.clone()));
        // Untangling asks for a little room too, which a player's own rounding cannot use up.
        let is_unmoved = |(point, &origin): (&Vec3, &u32)| *point == posed.positions[origin as usize];
        if clear.triangles.len() == posed.triangles.len()
            && clear.positions.iter().zip(&origins).all(is_unmoved)
        {
            let is_chip = chips(mesh, &changed, &posed);
            changed = changed.subset(|triangle| !is_chip[triangle]);
            return (is_near(&changed, mesh) && is_near(mesh, &changed)).then_some(changed);
        }
        for (point, origin) in clear.positions.iter_mut().zip(origins) {
            *point =
                Some(moved(*point, posing[origin as usize].inverse())).filter(|point| point.is_finite())?;
        }
        changed = untangle(surface(clear)).0;
    }
    None
}

/// For each triangle, whether its piece is a chip that untangling cut off `original`, or is inside out when posed.
fn chips(original: &TriangleMesh, bound: &TriangleMesh, posed: &TriangleMesh) -> Vec<bool> {
    let [original, before, after] = [original, bound, posed].map(pieces);
    let areas = || original.iter().map(|piece| piece.area);
    let least = (areas().fold(f64::MAX, f64::min) / 2.0).min(CHIP * areas().sum::<f64>());
    // A mirrored skeleton turns all of them.
    let way: f64 = after.iter().map(|piece| piece.volume).sum();
    let mut is_chip = vec![false; bound.triangles.len()];
    for (before, after) in before.iter().zip(&after) {
        let goes = before.area < least || before.volume * after.volume * way < 0.0;
        after.triangles.iter().for_each(|&triangle| is_chip[triangle as usize] = goes);
    }
    is_chip
}

fn is_near(from: &TriangleMesh, to: &TriangleMesh) -> bool {
    let tracer = Tracer::new(to);
    from.positions.par_iter().all(|&point| tracer.distance(point) < MOST_CHANGE * tracer.bounds().size())
}
