//! A few points that stand for a model's outline from any side.

use std::sync::LazyLock;

use glam::{DAffine3, DVec3, IVec3};
use rayon::prelude::*;

use crate::posed::GRAIN;
use crate::{Error, Placement, Pose, Scene, VoxelObject};

/// The directions to the points of a cube of five by five by five, each once.
static DIRECTIONS: LazyLock<Vec<DVec3>> = LazyLock::new(|| {
    let points = (0..125).map(|index| IVec3::new(index % 5, index / 5 % 5, index / 25) - 2);
    points.filter(|point| (*point & 1) != IVec3::ZERO).map(|point| point.as_dvec3()).collect()
});

/// The outermost vertices in 98 directions. The axes are among those, so its bounds are exact, and in any other
/// direction it falls short by no more than a few percent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hull {
    /// One for each direction; none if there are no vertices.
    pub points: Vec<DVec3>,
}

impl Hull {
    /// The hull of some points.
    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Self {
        let (directions, mut hull) = (&*DIRECTIONS, Self::default());
        let mut reaches = vec![f64::NEG_INFINITY; directions.len()];
        for point in points {
            hull.points.resize(directions.len(), point);
            // Few points are the outermost so far, and asking first lets the common case use SIMD.
            let is_beyond = |(direction, reach): (&DVec3, &f64)| direction.dot(point) > *reach;
            if directions.iter().zip(&reaches).fold(false, |any, pair| any | is_beyond(pair)) {
                for ((direction, reach), outermost) in
                    directions.iter().zip(&mut reaches).zip(&mut hull.points)
                {
                    if is_beyond((direction, reach)) {
                        (*reach, *outermost) = (direction.dot(point), point);
                    }
                }
            }
        }
        hull
    }

    /// The hull around both.
    pub fn union(self, other: Self) -> Self {
        Self::of(self.points.into_iter().chain(other.points))
    }

    /// The lowest and the highest corner of the box around it; zero if it is empty.
    pub fn bounds(&self) -> [DVec3; 2] {
        let boxes = self.points.iter().map(|&point| [point; 2]);
        boxes.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).unwrap_or_default()
    }
}

impl Scene {
    /// Whether the mesh of `placement` keeps its shape, so that its copies differ only by their transforms.
    pub fn is_rigid(&self, placement: &Placement) -> bool {
        self.nodes[placement.node].skin.is_none() && self.meshes[placement.mesh].morph_target_count() == 0
    }

    /// The hull of the drawn triangles, and of the grids of voxels.
    pub fn hull(&self) -> Result<Hull, Error> {
        Ok(self.triangle_hull()?.union(Hull::of(self.voxels.iter().flat_map(VoxelObject::corners))))
    }

    /// The hull of the drawn triangles. A mesh with many copies is read once, and its copies' outlines may then
    /// fall short along the axes too.
    pub fn triangle_hull(&self) -> Result<Hull, Error> {
        const FEW_COPIES: usize = 4;
        let (pose, mut placements) = (Pose::of(self)?, self.placements()?);
        let hull_of = |placement: &Placement| {
            let primitives =
                self.meshes[placement.mesh].primitives.par_iter().filter(|p| p.triangle_count() > 0);
            let hulls = primitives.flat_map(|primitive| {
                let (posed, count) = (pose.place(placement, primitive), primitive.positions.len());
                let block = move |block: usize| {
                    Hull::of((block * GRAIN..count.min((block + 1) * GRAIN)).map(|v| posed.position(v)))
                };
                (0..count.div_ceil(GRAIN)).into_par_iter().map(block)
            });
            hulls.reduce(Hull::default, Hull::union)
        };
        placements.sort_by_key(|placement| (placement.mesh, self.is_rigid(placement)));
        let groups = placements.par_chunk_by(|a, b| a.mesh == b.mesh && self.is_rigid(a) && self.is_rigid(b));
        let hulls = groups.map(|copies| {
            if copies.len() <= FEW_COPIES {
                return copies.iter().map(hull_of).fold(Hull::default(), Hull::union);
            }
            let mut own = hull_of(&Placement { transform: DAffine3::IDENTITY, ..copies[0] }).points;
            own.sort_by_key(|point| point.to_array().map(f64::to_bits));
            own.dedup();
            let moved = |copies: &[Placement]| {
                Hull::of(
                    copies
                        .iter()
                        .flat_map(|copy| own.iter().map(|&point| copy.transform.transform_point3(point))),
                )
            };
            copies.par_chunks(256).map(moved).reduce(Hull::default, Hull::union)
        });
        Ok(hulls.reduce(Hull::default, Hull::union))
    }
}
