//! Triangles into a sparse tree.
//!
//! Triangles are handed down the tree to the cubes that they may touch, until a cube is a tile that fits a core's
//! cache. Time follows the number of voxels, and no write needs to be atomic.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::{UVec3, Vec3, Vec3A};
use meshkiln_geometry::{Cancelled, Progress, TriangleMesh};
use meshkiln_voxel::{Builder, Cube, Header, Normal, Streams, Tree, Voxel, slots};

use crate::interior::interior;
use crate::rasterize::MARGIN;
use crate::tile::{TILE_LEVEL, Tile};

/// Which voxels a mesh fills.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Coverage {
    /// Every voxel whose closed box touches a triangle, to within a millionth of the grid's side.
    #[default]
    Conservative,
    /// Fewer, but so that no path through the faces of empty voxels crosses the surface (Schwarz and Seidel 2010).
    Thin,
    /// The conservative surface and all that it encloses once its holes are covered. For sides up to 65,535.
    Solid,
}

/// What a mesh looks like. A point of it is a triangle and the weights of its corners.
pub trait Paint: Sync {
    /// Whether any of a triangle may be see-through.
    fn has_alpha(&self, triangle: u32) -> bool;

    /// How much of what lies behind a point it covers; zero where it is cut out.
    fn alpha(&self, triangle: u32, weights: Vec3) -> f32;

    /// The voxel that shows a point.
    fn voxel(&self, triangle: u32, weights: Vec3) -> Voxel;
}

/// The paint of a mesh that has nothing but its shape.
pub struct Unpainted;

impl Paint for Unpainted {
    fn has_alpha(&self, _: u32) -> bool {
        false
    }

    fn alpha(&self, _: u32, _: Vec3) -> f32 {
        1.0
    }

    fn voxel(&self, _: u32, _: Vec3) -> Voxel {
        Voxel::default()
    }
}

/// What every tile needs to know.
pub(crate) struct Job<'a, P> {
    pub mesh: &'a TriangleMesh,
    pub paint: &'a P,
    pub size: UVec3,
    pub has_attributes: bool,
    pub is_thin: bool,
    pub margin: f32,
    tiles: Mutex<Vec<Tile>>,
    progress: &'a Progress,
    /// How much is done, in 2⁻⁴⁰ths.
    done: AtomicU64,
}

/// The tree of `mesh`, whose positions are in voxels of the header's grid. A voxel shows the point of the nearest
/// triangle that is nearest to its centre. Voxels inside a solid all have the mean look of its surface.
pub fn sparse_tree(
    header: Header,
    mesh: &TriangleMesh,
    coverage: Coverage,
    paint: &impl Paint,
    progress: &Progress,
) -> Result<Tree, Cancelled> {
    let size = header.grid.size;
    let rounding = size.max_element() as f32 * 2.0 * f32::EPSILON;
    let job = Job {
        mesh,
        paint,
        size,
        has_attributes: header.streams != Streams::NONE,
        is_thin: coverage == Coverage::Thin,
        // The surface must cover the one that the interior is found from, or there would be gaps between them.
        margin: if coverage == Coverage::Solid { MARGIN + 3.0 * rounding } else { rounding },
        tiles: Mutex::default(),
        progress,
        done: AtomicU64::new(0),
    };
    let all = Vec::from_iter(0..mesh.triangles.len() as u32);
    let surface = Tree::build(header, |builder, root| job.describe(builder, root, &all, 1 << 40));
    progress.report("voxelize", 1.0)?;
    Ok(match surface.root().filter(|_| coverage == Coverage::Solid) {
        Some(root) => {
            let inner = Voxel { normal: Normal::NONE, ..surface.voxel(root) };
            surface.union(&interior(surface.header().clone(), mesh, inner)).expect("both have one header")
        }
        None => surface,
    })
}

impl<P: Paint> Job<'_, P> {
    fn describe(&self, builder: &mut Builder, cube: Cube, triangles: &[u32], share: u64) -> bool {
        let report = |more: u64| {
            let done = self.done.fetch_add(more, Ordering::Relaxed) + more;
            self.progress.report("voxelize", done as f32 / (1u64 << 40) as f32).is_ok()
        };
        if cube.level <= TILE_LEVEL {
            let tiles = || self.tiles.lock().expect("nothing panics while it is held");
            let spare = tiles().pop();
            let mut tile = spare.unwrap_or_else(|| Tile::new(self.has_attributes));
            let is_filled = tile.describe(self, builder, cube, triangles);
            tiles().push(tile);
            report(share);
            return is_filled;
        }
        let mut lists: [Vec<u32>; 64] = std::array::from_fn(|_| Vec::new());
        for &triangle in triangles {
            self.children_near(cube, triangle).for_each(|slot| lists[slot as usize].push(triangle));
        }
        let candidates = (0..64).fold(0u64, |mask, slot| mask | u64::from(!lists[slot].is_empty()) << slot);
        let share = share / u64::from(candidates.count_ones().max(1));
        builder.par_split(cube, candidates, |builder, slot| {
            report(0) && self.describe(builder, cube.child(slot), &lists[slot as usize], share)
        })
    }

    /// The children of `cube` that a triangle may touch, by its box and by the planes that face and bound it.
    fn children_near(&self, cube: Cube, triangle: u32) -> impl Iterator<Item = u32> {
        let corners @ [a, b, c] = self.mesh.corners(triangle as usize).map(Vec3A::from);
        let range = (a.min(b).min(c) - 0.1).as_uvec3()..(a.max(b).max(c) + 1.1).as_uvec3().min(self.size);
        let in_box = cube.children_in(&range);
        let is_near = move |&slot: &u32| {
            let (child, normal) = (cube.child(slot), (b - a).cross(c - a));
            let [a, b, c] = corners.map(|corner| corner - child.centre().as_vec3a());
            let separates = |axis: Vec3A| {
                let along = Vec3A::new(a.dot(axis), b.dot(axis), c.dot(axis));
                let reach = axis.abs().element_sum() * (child.side() as f32 / 2.0 + 0.5);
                along.min_element() > reach || along.max_element() < -reach
            };
            let mut edges =
                [b - a, c - b, a - c].into_iter().flat_map(|edge| Vec3A::AXES.map(|it| edge.cross(it)));
            !separates(normal) && !edges.any(separates)
        };
        slots(in_box).filter(move |slot| in_box.count_ones() <= 2 || is_near(slot))
    }
}
