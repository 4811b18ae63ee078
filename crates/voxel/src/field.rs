//! Solids that a function describes.
//!
//! A voxel is filled if the function is not above zero at its centre. Bounds on the function decide whole cubes at
//! once, so only those that the surface may cross are opened (Duff 1992).

use std::fmt::{self, Debug};
use std::sync::Arc;

use glam::{DVec3, UVec3};

use crate::{Builder, Chunk, ChunkSize, Chunks, Cube, Error, Grid, Header, Normal, Streams, Tree, Voxel};

/// A function of space that is negative inside a solid.
pub trait Field: Debug + Send + Sync {
    /// Its value at each point.
    fn values(&self, points: &[DVec3]) -> Vec<f64>;

    /// Bounds on its values within the box from one corner to the other. Tighter ones save time.
    fn range(&self, corners: [DVec3; 2]) -> [f64; 2];
}

/// A closure as a [`Field`].
pub struct Function<F> {
    /// The function.
    pub value: F,
    /// The most that it changes over a unit of length: 1 for a signed distance.
    pub steepness: f64,
}

impl<F> Debug for Function<F> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.debug_struct("Function").field("steepness", &self.steepness).finish_non_exhaustive()
    }
}

impl<F: Fn(DVec3) -> f64 + Send + Sync> Field for Function<F> {
    fn values(&self, points: &[DVec3]) -> Vec<f64> {
        points.iter().map(|&point| (self.value)(point)).collect()
    }

    fn range(&self, [min, max]: [DVec3; 2]) -> [f64; 2] {
        let (middle, reach) = ((self.value)(min.midpoint(max)), self.steepness * min.distance(max) / 2.0);
        [middle - reach, middle + reach]
    }
}

/// A field on a grid: voxels that are worked out when they are [fetched](Chunks::fetch).
#[derive(Clone, Debug)]
pub struct Solid {
    field: Arc<dyn Field>,
    header: Header,
}

impl Solid {
    /// Where a field is looked at unless something else is asked for.
    pub const BOUNDS: [DVec3; 2] = [DVec3::NEG_ONE, DVec3::ONE];
    /// Enough voxels for any picture of the whole, which works out only those that it shows.
    pub const LAZY_RESOLUTION: u32 = 4096;

    /// The part of `field` that lies in `grid`, with normals from its gradient.
    pub fn new(field: Arc<dyn Field>, grid: Grid) -> Self {
        Self { field, header: Header::new(grid, Streams { normals: true, ..Streams::NONE }) }
    }

    fn place(&self, voxels: DVec3) -> DVec3 {
        self.header.grid.origin + voxels * self.header.grid.pitch
    }

    fn describe(&self, builder: &mut Builder, cube: Cube, wanted: &(dyn Fn(Chunk) -> bool + Sync)) -> bool {
        let (grid, half) = (UVec3::ZERO..self.header.grid.size, f64::from(cube.side()) / 2.0);
        let range = |reach: f64| self.field.range([-reach, reach].map(|it| self.place(cube.centre() + it)));
        let [least, most] = range(half - 0.5);
        if least > 0.0 {
            return false;
        }
        // A voxel at the surface needs a normal of its own, so a full cube must have full neighbours.
        if most <= 0.0 && cube.is_within(&grid) && range(half + 0.5)[1] <= 0.0 {
            return builder.fill(cube, Voxel::default());
        }
        if !wanted(Chunk { level: cube.level - 1, region: cube }) {
            let around =
                [half, -half].map(|reach| DVec3::AXES.map(|axis| self.place(cube.centre() + axis * reach)));
            let values = self.field.values(around.as_flattened());
            let gradient = DVec3::from_slice(&values) - DVec3::from_slice(&values[3..]);
            return builder.fill(cube, facing(gradient));
        }
        match cube.level {
            1 => self.brick(builder, cube, cube.children_in(&grid)),
            _ => builder.par_split(cube, cube.children_in(&grid), |builder, slot| {
                self.describe(builder, cube.child(slot), wanted)
            }),
        }
    }

    /// Samples a cube of level 1, and a layer of voxels around it.
    fn brick(&self, builder: &mut Builder, cube: Cube, candidates: u64) -> bool {
        const STRIDES: [usize; 3] = [1, 6, 36];
        let point = |index: usize| {
            self.place(cube.corner.as_dvec3() + DVec3::from(STRIDES.map(|it| (index / it % 6) as f64)) - 0.5)
        };
        let values = self.field.values(&std::array::from_fn::<_, 216, _>(point));
        let index = |slot: u32| (43 + slot % 4 + slot / 4 % 4 * 6 + slot / 16 * 36) as usize;
        let filled = (0..64).fold(0, |mask, slot| mask | u64::from(values[index(slot)] <= 0.0) << slot);
        builder.brick(filled & candidates, |slot| {
            let ahead = DVec3::from(STRIDES.map(|stride| values[index(slot) + stride]));
            let behind = DVec3::from(STRIDES.map(|stride| values[index(slot) - stride]));
            if ahead.max(behind).max_element() <= 0.0 { Voxel::default() } else { facing(ahead - behind) }
        })
    }
}

fn facing(gradient: DVec3) -> Voxel {
    Voxel { normal: Normal::new(gradient.normalize_or_zero().as_vec3()), ..Voxel::default() }
}

impl Chunks for Solid {
    fn header(&self) -> &Header {
        &self.header
    }

    fn catalogue(&self) -> Option<Vec<(Chunk, ChunkSize)>> {
        None
    }

    fn fetch(&self, wanted: &(dyn Fn(Chunk) -> bool + Sync)) -> Result<Tree, Error> {
        Ok(Tree::build(self.header.clone(), |builder, root| self.describe(builder, root, wanted)))
    }
}
