//! Voxel trees in the one buffer that kernels read.

use std::ops::Range;

use glam::{DAffine3, DVec3, UVec4};
use meshkiln_geometry::Bounds;
use meshkiln_kernels::{self as kernels, GLAZED, NO_CHILD, PAINTED, Voxels};
use meshkiln_scene::{Frame, Scene};
use meshkiln_voxel::{Cell, ChunkSize, Header, Streams, Tree, Voxel};

use crate::Tracer;
use crate::world::packed;

/// What is loaded of each of a scene's trees. Each has a block of its own, whose numbers count from its start, so
/// that blocks can move.
#[derive(Clone)]
pub(crate) struct VoxelPool {
    entries: Vec<UVec4>,
    /// For each source: its block, and where in that its palette starts.
    blocks: Vec<(Range<usize>, u32)>,
    objects: Vec<kernels::VoxelObject>,
    source_of: Vec<u32>,
    top: u32,
}

const ENTRY: u64 = size_of::<UVec4>() as u64;

/// The bytes of a block before any chunk, at most.
pub(crate) fn least_bytes(header: &Header) -> u64 {
    ENTRY * (34 + 2 * header.palette.len() as u64)
}

/// The bytes that a chunk adds to its block, at most.
pub(crate) fn chunk_bytes(header: &Header, size: ChunkSize) -> u64 {
    ENTRY * u64::from(size.masks)
        + if header.streams == Streams::NONE { 0 } else { ENTRY / 2 * u64::from(size.cells) }
}

fn colour_word([red, green, blue]: [u8; 3]) -> u32 {
    u32::from_le_bytes([red, green, blue, 255])
}

impl VoxelPool {
    /// The scene's objects in `frame`, with nothing loaded. Their boxes are added to `tracer`.
    pub fn new(scene: &Scene, frame: Frame, tracer: &mut Tracer) -> Self {
        let (sources, source_of) = scene.voxel_sources();
        let (mut objects, mut boxes) = (Vec::new(), Vec::new());
        for object in &scene.voxels {
            let Header { grid, streams, palette } = object.source.header();
            let side = f64::from(grid.root().side());
            let to_space = grid.to_space() * DAffine3::from_scale(DVec3::splat(side));
            let is_glazed = palette.iter().any(|substance| substance.transmission > 0.0);
            objects.push(kernels::VoxelObject {
                to_local: packed((frame.transform() * object.transform * to_space).inverse()),
                extent: (grid.size.as_dvec3() / side).as_vec3(),
                side: (object.pitch() * side * frame.scale) as f32,
                root: 0,
                palette: 0,
                flags: (PAINTED * u32::from(*streams != Streams::NONE)) | (GLAZED * u32::from(is_glazed)),
                padding: 0,
            });
            boxes.push(Bounds::of(object.corners().map(|corner| frame.local(corner))));
        }
        let top = if boxes.is_empty() { NO_CHILD } else { tracer.add_top(&boxes) };
        // The first entry is the root of every tree that is not loaded.
        Self { entries: vec![UVec4::ZERO], blocks: vec![(0..0, 0); sources.len()], objects, source_of, top }
    }

    pub fn view(&self) -> Voxels<'_> {
        Voxels { entries: &self.entries, objects: &self.objects, top: self.top }
    }

    /// The bytes of all blocks.
    pub fn bytes(&self) -> u64 {
        ENTRY * (self.entries.len() as u64 - 1)
    }

    /// Makes room for this many bytes in all, so that growing never needs a second copy.
    pub fn reserve(&mut self, bytes: u64) {
        let more = ((bytes / ENTRY) as usize + 1).saturating_sub(self.entries.len());
        // If the system will not promise it all, it may still give what is used.
        drop(self.entries.try_reserve_exact(more));
    }

    /// Drops the blocks of the sources that are not to be kept, and closes the gaps.
    pub fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        let (mut order, mut end) = (Vec::from_iter(0..self.blocks.len()), 1);
        order.sort_by_key(|&source| self.blocks[source].0.start);
        for source in order {
            let (block, _) = &mut self.blocks[source];
            if keep(source) && block.start > 0 {
                self.entries.copy_within(block.clone(), end);
                *block = end..end + block.len();
                end = block.end;
            } else {
                *block = 0..0;
            }
        }
        self.entries.truncate(end);
        self.point_objects_at_blocks();
    }

    fn point_objects_at_blocks(&mut self) {
        for (object, &source) in self.objects.iter_mut().zip(&self.source_of) {
            let (block, palette) = &self.blocks[source as usize];
            (object.root, object.palette) = (block.start as u32, *palette);
        }
    }

    /// Adds the block of a source that has none.
    pub fn add(&mut self, source: usize, tree: &Tree) {
        let start = self.entries.len();
        match tree.root() {
            None => self.entries.push(UVec4::ZERO),
            // The root needs children to be hit.
            Some(root) if tree.mask(root) == 0 => {
                self.entries.push(UVec4::new(u32::MAX, u32::MAX, 0, 2));
                self.add_attributes(tree, std::iter::repeat_n(tree.voxel(root), 64));
            }
            Some(root) => {
                self.add_nodes(tree, root);
                let cells = (0..root.level).rev().flat_map(|level| {
                    (0..tree.cell_count(level) as u32).map(move |index| tree.voxel(Cell { level, index }))
                });
                self.add_attributes(tree, cells);
            }
        }
        let palette = (self.entries.len() - start) as u32;
        for substance in &tree.header().palette {
            let [roughness, metalness, emission, transmission, ior] = substance.finish().map(f32::to_bits);
            self.entries.push(UVec4::new(roughness, metalness, emission, transmission));
            self.entries.push(UVec4::new(ior, colour_word(substance.colour), 0, 0));
        }
        self.blocks[source] = (start..self.entries.len(), palette);
        self.point_objects_at_blocks();
    }

    /// Adds the root, and level by level the children of each node of which any has children itself.
    fn add_nodes(&mut self, tree: &Tree, root: Cell) {
        let start = self.entries.len();
        // Until its children are added, a node holds its index and its level.
        self.entries.push(UVec4::new(root.index, root.level, 0, 0));
        let before =
            |level: u32| (level..root.level).skip(1).map(|it| tree.cell_count(it) as u32).sum::<u32>();
        let cells_before: [u32; 9] = std::array::from_fn(|level| before(level as u32));
        let mut at = start;
        while at < self.entries.len() {
            let cell = Cell { index: self.entries[at].x, level: self.entries[at].y };
            let (mask, first, level) = (tree.mask(cell), tree.first_child(cell), cell.level - 1);
            let (children, mut nodes) = (first..first + mask.count_ones(), 0);
            if level > 0 && children.clone().any(|index| tree.mask(Cell { level, index }) != 0) {
                nodes = (self.entries.len() - start) as u32;
                self.entries.extend(children.map(|index| UVec4::new(index, level, 0, 0)));
            }
            self.entries[at] =
                UVec4::new(mask as u32, (mask >> 32) as u32, nodes, cells_before[level as usize] + first);
            at += 1;
        }
        self.entries[start..].iter_mut().for_each(|node| node.w += 2 * (at - start) as u32);
    }

    fn add_attributes(&mut self, tree: &Tree, voxels: impl Iterator<Item = Voxel>) {
        let mut words = voxels.map(|Voxel { material, colour, normal }| {
            [colour_word(colour), u32::from(u16::from_le_bytes(normal.0)) | u32::from(material) << 16]
        });
        while tree.header().streams != Streams::NONE
            && let Some([x, y]) = words.next()
        {
            let [z, w] = words.next().unwrap_or_default();
            self.entries.push(UVec4::new(x, y, z, w));
        }
    }
}
