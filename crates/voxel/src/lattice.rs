//! Free-form deformation by a lattice of points (Sederberg and Parry 1986), with linear interpolation.

use glam::{DMat3, DVec3, UVec3};

/// Points spread evenly over a box, each of which is moved. Space between them follows, and space outside the box
/// moves as its nearest point does. It must not fold over itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Lattice {
    bounds: [DVec3; 2],
    points: UVec3,
    moves: Vec<DVec3>,
}

impl Lattice {
    /// A lattice of `points` along each axis. `None` unless there are at least two, and `moves` has a finite one for
    /// each point, with x changing fastest and z slowest.
    pub fn new(bounds: [DVec3; 2], points: UVec3, moves: Vec<DVec3>) -> Option<Self> {
        let count =
            points.to_array().into_iter().try_fold(1usize, |count, side| count.checked_mul(side as usize));
        let is_valid =
            points.min_element() >= 2 && count == Some(moves.len()) && bounds[0].cmplt(bounds[1]).all();
        (is_valid && moves.iter().all(|it| it.is_finite())).then_some(Self { bounds, points, moves })
    }

    /// The distance between points, along each axis.
    pub(crate) fn spacing(&self) -> DVec3 {
        (self.bounds[1] - self.bounds[0]) / (self.points - 1).as_dvec3()
    }

    /// The least and the greatest move along each axis.
    pub fn reach(&self) -> [DVec3; 2] {
        self.moves.iter().fold([DVec3::MAX, DVec3::MIN], |[min, max], &it| [min.min(it), max.max(it)])
    }

    /// Where `point` goes.
    pub fn deform(&self, point: DVec3) -> DVec3 {
        let place =
            ((point - self.bounds[0]) / self.spacing()).clamp(DVec3::ZERO, (self.points - 1).as_dvec3());
        let low = place.as_uvec3().min(self.points - 2);
        let share = place - low.as_dvec3();
        let along_x = |y: u32, z: u32| {
            let first = (low.x + self.points.x * (low.y + y + self.points.y * (low.z + z))) as usize;
            self.moves[first].lerp(self.moves[first + 1], share.x)
        };
        let along_y = |z: u32| along_x(0, z).lerp(along_x(1, z), share.y);
        point + along_y(0).lerp(along_y(1), share.z)
    }

    /// The point that goes to `target`, by Newton's method, and how that changes with the target.
    pub(crate) fn undeform(&self, target: DVec3) -> (DVec3, DMat3) {
        let step = self.spacing().min_element() * 1e-6;
        let (mut point, mut inverse) = (2.0 * target - self.deform(target), DMat3::IDENTITY);
        for round in 0..24 {
            let reached = self.deform(point);
            let [x, y, z] = DVec3::AXES.map(|axis| (self.deform(point + axis * step) - reached) / step);
            inverse = DMat3::from_cols(x, y, z).try_inverse().unwrap_or(DMat3::IDENTITY);
            if reached.distance(target) < step {
                break;
            }
            // Whole steps can swing for ever across a crease between two cells.
            point += inverse * (target - reached) * if round < 4 { 1.0 } else { 0.5 };
        }
        (point, inverse)
    }

    /// A box that holds what the box `bounds` becomes.
    pub fn deformed_bounds(&self, [min, max]: [DVec3; 2]) -> [DVec3; 2] {
        // Extremes lie at the corners of the pieces that the lattice cuts the box into.
        let stops = |axis: usize| {
            let inner = (0..self.points[axis])
                .map(move |it| self.bounds[0][axis] + f64::from(it) * self.spacing()[axis]);
            inner.map(move |stop| stop.clamp(min[axis], max[axis])).chain([min[axis], max[axis]])
        };
        let points =
            stops(2).flat_map(|z| stops(1).flat_map(move |y| stops(0).map(move |x| DVec3::new(x, y, z))));
        points
            .map(|point| self.deform(point))
            .fold([DVec3::MAX, DVec3::MIN], |[min, max], it| [min.min(it), max.max(it)])
    }
}
