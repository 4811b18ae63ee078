//! Decides which chunks of a scene's voxels a camera calls for, and loads them within a budget.
//!
//! A stored chunk is wanted if the parents of its cells would be wider than a pixel, and the widest come first. A
//! parent's chunk is always wider than its child's, so what is loaded is a tree however early the budget ends.
//! Cells that are worked out on demand are opened where camera rays end on them (Crassin et al. 2009).

use std::collections::HashSet;
use std::sync::Arc;

use glam::Vec2;
use meshkiln_geometry::Bounds;
use meshkiln_kernels::{Camera, EQUIRECTANGULAR, Hit, MISS, Pending, ROOT_SHIFT};
use meshkiln_scene::{Scene, VoxelObject};
use meshkiln_voxel::{Chunk, ChunkSize, Chunks, Cube};
use rayon::prelude::*;

use crate::voxel_pool::{chunk_bytes, least_bytes};
use crate::{Error, PackedWorld};

/// What is out of view only casts shadows and shows in reflections, so it counts as this much smaller.
const OUT_OF_VIEW: f32 = 1.0 / 8.0;
/// Cells that are worked out on demand are opened everywhere until they are this small a share of their grid.
const COARSEST: u32 = 128;
/// About the bytes that opening such a cell takes: in the pool, on the way there, and to remember it.
const OPENING_BYTES: u64 = 1024;
const MOST_ROUNDS: u32 = 12;
/// Kernels count attributes with 32 bits.
const MOST_BYTES: u64 = 1 << 34;

struct Source {
    chunks: Arc<dyn Chunks>,
    objects: Vec<VoxelObject>,
    /// `None` if its cells are worked out on demand.
    catalogue: Option<Vec<(Chunk, ChunkSize)>>,
    loaded: Option<HashSet<Chunk>>,
}

/// Keeps the voxels of a [`PackedWorld`] as detailed as its pictures need.
pub struct Streamer {
    sources: Vec<Source>,
    source_of: Vec<u32>,
    budget: u64,
    peak: u64,
}

/// The bytes that a chunk takes in a tree on its way to the pool, at most.
fn passing_bytes(chunk: Chunk, size: ChunkSize) -> u64 {
    u64::from(size.cells) * if chunk.level == 0 { 14 } else { 26 }
}

/// How many pixels something `size` wide can span, if it is within `bounds`.
fn pixels(camera: &Camera, size: f32, bounds: Bounds) -> f32 {
    let distance = camera.eye.distance(camera.eye.clamp(bounds.min, bounds.max));
    let (offset, radius) = (bounds.centre() - camera.eye, bounds.extent().length() / 2.0);
    let ahead = offset.dot(camera.forward) + radius;
    let half = camera.size.as_vec2() / 2.0 * camera.pixel_width(ahead);
    let aside = Vec2::new(offset.dot(camera.right), offset.dot(camera.up)).abs() - radius;
    let is_in_view = camera.projection == EQUIRECTANGULAR || (ahead > 0.0 && aside.cmple(half).all());
    size / camera.pixel_width(distance.max(1e-9)) * if is_in_view { 1.0 } else { OUT_OF_VIEW }
}

impl Streamer {
    /// A streamer for the voxels of `scene`, which may take `budget` bytes.
    pub fn new(scene: &Scene, budget: u64) -> Self {
        let (sources, source_of) = scene.voxel_sources();
        let source = |chunks: Arc<dyn Chunks>| Source {
            catalogue: chunks.catalogue(),
            chunks,
            objects: Vec::new(),
            loaded: None,
        };
        let mut sources = Vec::from_iter(sources.into_iter().map(source));
        for (object, &source) in scene.voxels.iter().zip(&source_of) {
            sources[source as usize].objects.push(object.clone());
        }
        Self { sources, source_of, budget: budget.min(MOST_BYTES), peak: 0 }
    }

    /// The most bytes that have been loaded at once, and the bytes that all stored chunks would take.
    pub fn bytes(&self) -> [u64; 2] {
        [self.peak, self.sources.iter().map(|source| source.bytes(|_| true)[0]).sum()]
    }

    /// The bytes that have been read from storage, and all that it holds.
    pub fn traffic(&self) -> [u64; 2] {
        [0, 1].map(|part| self.sources.iter().map(|source| source.chunks.traffic()[part]).sum())
    }

    /// For each source, the stored chunks that `camera` calls for and the budget holds; and what is left of that.
    fn plan(&self, world: &PackedWorld, camera: &Camera) -> Result<(Vec<HashSet<Chunk>>, u64), Error> {
        let frame = world.frame();
        let rate = |(index, source): (usize, &Source)| {
            let grid = source.chunks.header().grid;
            let width = |chunk: Chunk, object: &VoxelObject| {
                let corners =
                    grid.corners(chunk.region).map(|it| frame.local(object.transform.transform_point3(it)));
                pixels(
                    camera,
                    (object.pitch() * frame.scale) as f32 * (4 << (2 * chunk.level)) as f32,
                    Bounds::of(corners),
                )
            };
            let rated = source.catalogue.iter().flatten().map(|&(chunk, size)| {
                // A root's cube can be far larger than its grid, so it never stands for the whole.
                let least = if chunk.level + 1 == grid.root().level { f32::INFINITY } else { 0.0 };
                (
                    source.objects.iter().map(|object| width(chunk, object)).fold(least, f32::max),
                    index,
                    chunk,
                    size,
                )
            });
            Vec::from_iter(rated.filter(|rated| rated.0 > 1.0))
        };
        let mut wanted: Vec<_> = self.sources.par_iter().enumerate().flat_map_iter(rate).collect();
        wanted.sort_by(|a, b| b.0.total_cmp(&a.0));

        let mut plans = vec![(HashSet::new(), 0); self.sources.len()];
        let mut spent: u64 = self.sources.iter().map(|source| least_bytes(source.chunks.header())).sum();
        let mut most_passing = 0;
        for (width, index, chunk, size) in wanted {
            let (bytes, (chunks, passing)) =
                (chunk_bytes(self.sources[index].chunks.header(), size), &mut plans[index]);
            let then_passing = most_passing.max(*passing + passing_bytes(chunk, size));
            if width.is_finite() && spent + bytes + then_passing > self.budget {
                break;
            }
            (spent, most_passing) = (spent + bytes, then_passing);
            *passing += passing_bytes(chunk, size);
            chunks.insert(chunk);
        }
        let spare =
            self.budget.checked_sub(spent + most_passing).ok_or(Error::VoxelMemory(spent + most_passing))?;
        Ok((plans.into_iter().map(|plan| plan.0).collect(), spare))
    }

    /// Whether [`Streamer::refine`] would have nothing to do.
    pub fn suffices(&self, world: &PackedWorld, camera: &Camera) -> Result<bool, Error> {
        let (plans, _) = self.plan(world, camera)?;
        Ok(self.sources.iter().zip(&plans).all(|(source, plan)| source.has(plan)))
    }

    /// Loads what `camera` calls for. What it does not is kept for later while there is room.
    pub fn refine(&mut self, world: &mut PackedWorld, camera: &Camera) -> Result<(), Error> {
        let (plans, mut spare) = self.plan(world, camera)?;
        let lazy = Vec::from_iter((0..plans.len()).filter(|&index| self.sources[index].catalogue.is_none()));
        for (source, plan) in self.sources.iter_mut().zip(&plans) {
            let surplus =
                |loaded: &HashSet<_>| source.bytes(|it| loaded.contains(it) && !plan.contains(it))[1];
            match source.loaded.as_ref().filter(|_| source.has(plan)).map(surplus) {
                Some(bytes) if bytes <= spare => spare -= bytes,
                _ => source.loaded = None,
            }
        }
        let pool = world.voxels_mut();
        pool.retain(|index| self.sources[index].loaded.is_some());
        pool.reserve(if lazy.is_empty() { self.budget.min(self.bytes()[1]) } else { self.budget });
        for (index, (source, plan)) in self.sources.iter_mut().zip(plans).enumerate() {
            if source.loaded.is_none() && source.catalogue.is_some() {
                pool.add(index, &source.chunks.fetch(&|chunk| plan.contains(&chunk))?);
                source.loaded = Some(plan);
            }
        }
        if !lazy.is_empty() {
            self.open_what_is_seen(world, camera, &lazy, (spare / OPENING_BYTES) as usize)?;
        }
        self.peak = self.peak.max(world.voxels_mut().bytes());
        Ok(())
    }

    /// Opens up to `most` cells of the `lazy` sources, a level at a time, until camera rays end on small ones.
    fn open_what_is_seen(
        &self,
        world: &mut PackedWorld,
        camera: &Camera,
        lazy: &[usize],
        most: usize,
    ) -> Result<(), Error> {
        let (mut opened, mut unsettled) = (HashSet::new(), Vec::from_iter(0..camera.size.element_product()));
        for _ in 0..MOST_ROUNDS {
            world.voxels_mut().retain(|index| !lazy.contains(&index));
            for &index in lazy {
                let (chunks, opened) = (&self.sources[index].chunks, &opened);
                let coarsest = chunks.header().grid.size.max_element() / COARSEST;
                let is_open =
                    |Chunk { region, .. }| region.side() > coarsest || opened.contains(&(index, region));
                world.voxels_mut().add(index, &chunks.fetch(&is_open)?);
            }
            let seen = |&id: &u32| {
                Some((id, self.closed_cell(world, camera, id).filter(|it| !opened.contains(it))?))
            };
            let cells: Vec<_>;
            (unsettled, cells) = unsettled.par_iter().filter_map(seen).unzip();
            if cells.len() * 2000 <= camera.size.element_product() as usize || opened.len() >= most {
                break;
            }
            for cell in cells {
                if opened.len() < most {
                    opened.insert(cell);
                }
            }
        }
        Ok(())
    }

    /// The source and the cell that the ray of a pixel ends on, if opening that would show more.
    fn closed_cell(&self, world: &PackedWorld, camera: &Camera, id: u32) -> Option<(usize, Cube)> {
        let ray = camera.ray_through(camera.pixel_centre(id), Vec2::ZERO);
        let (world, mut hit) = (world.world(), Hit::none(ray.far));
        world.cast_at_voxels(&ray, camera.cone(), &mut hit, &mut Pending::empty());
        let source = *self.source_of.get(hit.instance as usize).filter(|_| hit.triangle != MISS)? as usize;
        let root = self.sources[source].chunks.header().grid.root();
        let level = root.level - 1 - (ROOT_SHIFT - (hit.traits >> 6)) / 2;
        let cube = Cube::holding((hit.weights * root.side() as f32).as_uvec3(), level);
        let width =
            world.voxels.objects[hit.instance as usize].side * cube.side() as f32 / root.side() as f32;
        let is_coarse = level > 0 && width > camera.pixel_width(hit.distance);
        (is_coarse && self.sources[source].catalogue.is_none()).then_some((source, cube))
    }
}

impl Source {
    fn has(&self, plan: &HashSet<Chunk>) -> bool {
        self.loaded.as_ref().is_some_and(|loaded| plan.is_subset(loaded))
    }

    /// The bytes of its block with the chunks that `count`, and those of the chunks alone.
    fn bytes(&self, counts: impl Fn(&Chunk) -> bool) -> [u64; 2] {
        let (header, chunks) = (self.chunks.header(), self.catalogue.iter().flatten());
        let bytes =
            chunks.filter(|(chunk, _)| counts(chunk)).map(|&(_, size)| chunk_bytes(header, size)).sum();
        [least_bytes(header) + bytes, bytes]
    }
}
