use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::{bytes_of, bytes_of_mut, pod_collect_to_vec};
use glam::{DVec3, U16Vec3, UVec3};
use meshkiln_voxel::{
    self as voxel, Chunk, ChunkSize, Chunks, Cube, Grid, Header, Level, MAX_SIDE, Normal, REGION_LEVELS,
    Streams, Substance, Tree, Voxel,
};
use rustc_hash::FxHashMap;

use super::codec::{Layout, Steps, decode, from_green};
use super::{CHECKED, Entry, Head, IS_FILLED, MAGIC, PaletteEntry, VERSION, streams};
use crate::synthesis::in_file;
use crate::{ReadError, ReadFault};

/// The part of a file to read. Nothing else is touched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    /// The attributes, so far as the file has them.
    pub streams: Streams,
    /// The finest level, whose cells become the result's voxels.
    pub level: u32,
    /// The voxels, counted at the file's full resolution; all if absent.
    pub region: Option<Range<UVec3>>,
}

impl Default for Selection {
    fn default() -> Self {
        Self { streams: Streams::ALL, level: 0, region: None }
    }
}

/// An `.svo` file whose header and directory have been read.
#[derive(Debug)]
pub struct SvoFile {
    path: PathBuf,
    header: Header,
    root: Option<Voxel>,
    steps: [u8; 2],
    /// Each chunk's entry, and where its streams start.
    directory: FxHashMap<Chunk, (Entry, u64)>,
    length: u64,
    bytes_read: AtomicU64,
}

fn damaged(place: &str) -> ReadFault {
    ReadFault::malformed(place, "is damaged")
}

impl SvoFile {
    /// Reads and checks the header and the directory. The file is not held open.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        in_file(path, || {
            let (mut file, mut head) = (File::open(path)?, <Head as bytemuck::Zeroable>::zeroed());
            let length = file.metadata()?.len();
            if file.read_exact(bytes_of_mut(&mut head)).is_err() || head.magic != MAGIC {
                return Err(ReadFault::malformed("the file", "is cut short, or is not one of meshkiln's"));
            }
            if head.version != VERSION {
                let what = format!("version {} of the format", head.version);
                return Err(ReadFault::Unsupported { what, remedy: "use a newer meshkiln" });
            }
            let palette_bytes = u64::from(head.materials) * size_of::<PaletteEntry>() as u64;
            let table_bytes = palette_bytes + u64::from(head.chunks) * size_of::<Entry>() as u64;
            let mut tables = Vec::new();
            file.take(table_bytes).read_to_end(&mut tables)?;
            let checksum = crc32fast::hash(&[&bytes_of(&head)[CHECKED..], &tables].concat());
            if tables.len() as u64 != table_bytes || checksum != head.checksum {
                return Err(ReadFault::malformed("the header", "is damaged or cut short"));
            }
            let (palette, entries) = tables.split_at(palette_bytes as usize);
            let header =
                header_of(&head, &pod_collect_to_vec(palette)).ok_or_else(|| damaged("the header"))?;

            let (start, top) = (size_of::<Head>() as u64 + table_bytes, header.grid.root().level);
            let (mut directory, mut end) = (FxHashMap::default(), start);
            for entry in pod_collect_to_vec::<u8, Entry>(entries) {
                let (level, corner) = (u32::from(entry.level), U16Vec3::from(entry.corner).as_uvec3());
                let region = Cube { corner, level: top.min(level + REGION_LEVELS) };
                let is_sound = level < top && entry.masks <= 1 << 18 && entry.cells <= 64 * entry.masks;
                if !is_sound || directory.insert(Chunk { level, region }, (entry, end)).is_some() {
                    return Err(damaged("the directory"));
                }
                end += entry.streams.iter().map(|&[bytes, _]| u64::from(bytes)).sum::<u64>();
            }
            if end != length {
                return Err(ReadFault::malformed(
                    "the file",
                    format!("has {length} bytes, and should have {end}"),
                ));
            }
            let root = Voxel {
                material: head.root_material,
                colour: head.root_colour,
                normal: Normal(head.root_normal),
            };
            Ok(Self {
                path: path.to_owned(),
                header,
                root: (head.flags & IS_FILLED != 0).then_some(root),
                steps: [head.colour_step, head.normal_step],
                directory,
                length,
                bytes_read: start.into(),
            })
        })
    }

    /// Reads a part of the tree.
    pub fn read(&self, selection: &Selection) -> Result<Tree, ReadError> {
        let level = selection.level.min(self.header.grid.root().level - 1);
        let is_near =
            |cube: Cube| selection.region.as_ref().is_none_or(|region| cube.children_in(region) != 0);
        let tree =
            self.assemble(selection.streams, &|chunk| chunk.level >= level && is_near(chunk.region))?;
        let (tree, side) = (tree.coarsened(level), 1 << (2 * level));
        let Some(region) = &selection.region else { return Ok(tree) };
        let region = region.start / side..region.end.map(|end| end.div_ceil(side));
        let window = Tree::cuboid(Header::new(tree.header().grid, Streams::NONE), region, Voxel::default());
        Ok(tree.intersection(&window).expect("both have one grid"))
    }

    /// The bytes of the masks, the materials, the colours and the normals.
    pub fn stream_bytes(&self) -> [u64; 4] {
        [0, 1, 2, 3]
            .map(|stream| self.directory.values().map(|(entry, _)| u64::from(entry.streams[stream][0])).sum())
    }

    fn assemble(&self, streams: Streams, wanted: &(dyn Fn(Chunk) -> bool + Sync)) -> Result<Tree, ReadError> {
        let header =
            Header { streams: streams.zip(self.header.streams, |a, b| a && b), ..self.header.clone() };
        let kept = header.streams;
        let tree = Tree::assemble(header, self.root, |chunk, masks| {
            let listed = self.directory.get(&chunk).filter(|_| wanted(chunk));
            listed.map(|(entry, start)| self.chunk(entry, *start, masks, kept)).transpose()
        });
        tree.map_err(|fault| ReadError { file: self.path.clone(), fault })
    }

    fn chunk(&self, entry: &Entry, start: u64, masks: usize, kept: Streams) -> Result<Level, ReadFault> {
        let (mut file, cells) = (File::open(&self.path)?, entry.cells as usize);
        let broken = || damaged(&format!("the chunk at byte {start}"));
        let mut stream = |index: usize| {
            let ([length, checksum], before) = (entry.streams[index], &entry.streams[..index]);
            file.seek(SeekFrom::Start(start + before.iter().map(|it| u64::from(it[0])).sum::<u64>()))?;
            let mut bytes = vec![0; length as usize];
            file.read_exact(&mut bytes)?;
            self.bytes_read.fetch_add(length.into(), Ordering::Relaxed);
            if crc32fast::hash(&bytes) == checksum { Ok(bytes) } else { Err(broken()) }
        };
        let masks = decode(&stream(0)?, masks, Layout::Whole, u64::from_le_bytes);
        let names_cells =
            |masks: &Vec<u64>| masks.iter().map(|it| it.count_ones() as usize).sum::<usize>() == cells;
        let mut level = Level { masks: masks.filter(names_cells).ok_or_else(broken)?, ..Level::default() };
        let [colour_steps, normal_steps] = self.steps.map(Steps::new);
        if kept.materials {
            let materials = decode(&stream(1)?, cells, Layout::Differences, u16::from_le_bytes);
            let are_known =
                |it: &Vec<u16>| it.iter().all(|&index| usize::from(index) < self.header.palette.len());
            level.materials = materials.filter(are_known).ok_or_else(broken)?;
        }
        if kept.colours {
            let colour = |stored| colour_steps.restore(from_green(stored));
            level.colours = decode(&stream(2)?, cells, Layout::Differences, colour).ok_or_else(broken)?;
        }
        if kept.normals {
            let normal = |stored| normal_steps.restore(stored);
            level.normals = decode(&stream(3)?, cells, Layout::Differences, normal).ok_or_else(broken)?;
        }
        Ok(level)
    }
}

fn header_of(head: &Head, palette: &[PaletteEntry]) -> Option<Header> {
    let grid = Grid { size: head.size.into(), origin: DVec3::from(head.origin), pitch: head.pitch };
    let is_sound = head.size.iter().all(|side| (1..=MAX_SIDE).contains(side))
        && grid.bounds()[1].is_finite()
        && grid.pitch.is_normal()
        && grid.pitch > 0.0
        && (usize::from(head.root_material) + 1..=1 << 16).contains(&palette.len())
        && head.colour_step.min(head.normal_step) > 0;
    let palette = palette.iter().map(|entry| Substance::new(entry.colour, entry.finish)).collect();
    is_sound.then_some(Header { grid, streams: streams(head.flags), palette })
}

fn unfetched(error: ReadError) -> voxel::Error {
    voxel::Error::Fetch(error.to_string())
}

impl Chunks for SvoFile {
    fn header(&self) -> &Header {
        &self.header
    }

    fn catalogue(&self) -> Option<Vec<(Chunk, ChunkSize)>> {
        let sizes = self
            .directory
            .iter()
            .map(|(&chunk, (it, _))| (chunk, ChunkSize { masks: it.masks, cells: it.cells }));
        let mut sizes = Vec::from_iter(sizes);
        sizes.sort_by_key(|(chunk, _)| (std::cmp::Reverse(chunk.level), chunk.region.morton()));
        Some(sizes)
    }

    fn fetch(&self, wanted: &(dyn Fn(Chunk) -> bool + Sync)) -> Result<Tree, voxel::Error> {
        self.assemble(Streams::ALL, wanted).map_err(unfetched)
    }

    fn voxel_count(&self) -> Result<u64, voxel::Error> {
        Ok(self.assemble(Streams::NONE, &|_| true).map_err(unfetched)?.voxel_count())
    }

    fn traffic(&self) -> [u64; 2] {
        [self.bytes_read.load(Ordering::Relaxed), self.length]
    }
}
