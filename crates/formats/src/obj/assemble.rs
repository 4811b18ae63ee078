//! Joins the pieces of an OBJ file into primitives, whose vertices have one index where OBJ has three.

use std::collections::HashMap;

use glam::{Vec2, Vec3, Vec4};
use meshkiln_scene::{Mesh, Primitive, Topology};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::parse::{ABSENT, Corner, Piece, Pools, Statement};
use crate::ReadFault;
use crate::polygon::Polygons;
use crate::text::line_fault;
use crate::values::linearise_colours;

const KINDS: [&str; 3] = ["vertex", "texture coordinate", "normal"];

/// How many earlier uses of a position are searched for an equal vertex. Past that it is repeated,
/// which changes no shape and keeps the apex of a huge fan from taking quadratic time.
const SEARCHED_USES: usize = 24;

/// Names, numbered in the order of their first use.
#[derive(Default)]
pub struct Names {
    pub list: Vec<String>,
    numbers: HashMap<String, usize>,
}

impl Names {
    fn number(&mut self, name: &str) -> usize {
        *self.numbers.entry(name.to_owned()).or_insert_with(|| {
            self.list.push(name.to_owned());
            self.list.len() - 1
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Shading {
    Flat,
    /// By the file's normals.
    Given,
    /// By smoothing groups, whose numbers take the place of the corners' normals.
    Smooth,
}

/// What the elements of one primitive share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    object: usize,
    material: Option<usize>,
    topology: Topology,
    shading: Shading,
}

/// A primitive in the making.
struct Part {
    key: Key,
    vertices: Vec<Corner>,
    /// For each vertex, the previous one with the same position, or `ABSENT`.
    previous: Vec<u32>,
    polygons: Polygons,
    /// The indices of points or lines.
    indices: Vec<u32>,
}

#[derive(Default)]
pub struct Assembly {
    pub materials: Names,
    pub libraries: Names,
    pub has_free_forms: bool,
    objects: Names,
    pools: Pools,
    parts: Vec<Part>,
    part_of_key: FxHashMap<Key, usize>,
    /// For each position, the part and the vertex that used it last.
    last_use: Vec<(u32, u32)>,
    /// How many positions there were when the last part was started.
    positions_claimed: usize,
    highest: [(i64, usize); 3],
    object: String,
    material: String,
    smoothing: u32,
}

impl Assembly {
    /// Adds the next piece of a file of `file_size` bytes.
    pub fn add(&mut self, mut piece: Piece, lines_before: usize, file_size: u64) -> Result<(), ReadFault> {
        let counts = self.pools.counts();
        for relative in &piece.relatives {
            let index = u32::try_from(counts[relative.kind] as i64 + relative.index).map_err(|_| {
                line_fault(
                    lines_before + relative.line,
                    format_args!("counts back past the first {}", KINDS[relative.kind]),
                )
            })?;
            piece.corners[relative.corner][relative.kind] = index;
        }
        for (highest, (index, line)) in self.highest.iter_mut().zip(piece.highest) {
            if index > highest.0 {
                *highest = (index, lines_before + line);
            }
        }
        self.pools.append(&piece.pools);
        // A face may come before its vertices, but no file has more of them than a quarter of its bytes.
        let (highest, line) = self.highest[0];
        if highest as u64 > (file_size / 4).min(ABSENT.into()) {
            return Err(line_fault(
                line,
                format_args!("refers to vertex {highest}, more than the file can hold"),
            ));
        }
        self.last_use.resize(self.pools.positions.len().max(highest as usize), (ABSENT, ABSENT));

        let mut rest = &piece.corners[..];
        for statement in piece.statements {
            match statement {
                Statement::Elements { topology, corners, count } => {
                    let (run, after) = rest.split_at(corners * count);
                    self.add_elements(topology, corners, run);
                    rest = after;
                }
                Statement::Object(name) => self.object = name,
                Statement::Material(name) => self.material = name,
                Statement::Library(name) => _ = self.libraries.number(&name),
                Statement::Smoothing(group) => self.smoothing = group,
                Statement::FreeForm => self.has_free_forms = true,
            }
        }
        Ok(())
    }

    fn add_elements(&mut self, topology: Topology, size: usize, corners: &[Corner]) {
        if size < topology.corners() {
            return;
        }
        let object = self.objects.number(&self.object);
        let material = (!self.material.is_empty()).then(|| self.materials.number(&self.material));
        let is_smooth = self.smoothing != 0 && topology == Topology::Triangles;
        let otherwise = if is_smooth { Shading::Smooth } else { Shading::Flat };
        let (mut current, mut indices) = (None, vec![0; size]);
        for element in corners.chunks_exact(size) {
            let shading = if element[0][2] == ABSENT { otherwise } else { Shading::Given };
            let number = match current {
                Some((same, number)) if same == shading => number,
                _ => current.insert((shading, self.part(Key { object, material, topology, shading }))).1,
            };
            let part = &mut self.parts[number];
            for (index, &[position, uv, normal]) in indices.iter_mut().zip(element) {
                let normal = match shading {
                    Shading::Flat => ABSENT,
                    Shading::Given => normal,
                    Shading::Smooth => self.smoothing,
                };
                *index =
                    part.vertex([position, uv, normal], number as u32, &mut self.last_use[position as usize]);
            }
            match topology {
                Topology::Triangles => part.polygons.push(&indices),
                Topology::Lines => part.indices.extend(indices.windows(2).flatten()),
                Topology::Points => part.indices.extend(&indices),
            }
        }
    }

    fn part(&mut self, key: Key) -> usize {
        *self.part_of_key.entry(key).or_insert_with(|| {
            // A part mostly uses the positions listed since the one before, and has twice as many
            // triangles. Growing to that size by doubling would nearly double the peak of memory.
            let listed = self.pools.positions.len();
            let expected = listed - std::mem::replace(&mut self.positions_claimed, listed);
            let (vertices, previous) = (Vec::with_capacity(expected), Vec::with_capacity(expected));
            let mut polygons = Polygons::default();
            polygons.reserve(if key.topology == Topology::Triangles { 2 * expected } else { 0 });
            self.parts.push(Part { key, vertices, previous, polygons, indices: Vec::new() });
            self.parts.len() - 1
        })
    }

    /// The meshes, whose materials index [`Assembly::materials`]. Vertices alone are a point cloud.
    pub fn take_meshes(&mut self) -> Result<Vec<Mesh>, ReadFault> {
        for ((kind, (index, line)), count) in KINDS.iter().zip(self.highest).zip(self.pools.counts()) {
            if index as usize > count {
                return Err(line_fault(
                    line,
                    format_args!("refers to {kind} {index}, but there are {count}"),
                ));
            }
        }
        if self.parts.is_empty() && !self.has_free_forms {
            let has_normals = self.pools.normals.len() == self.pools.positions.len();
            let corner = |index| [index, ABSENT, if has_normals { index } else { ABSENT }];
            let points: Vec<Corner> = (0..self.pools.positions.len() as u32).map(corner).collect();
            self.add_elements(Topology::Points, 1, &points);
        }
        self.last_use = Vec::new();
        if self.pools.colours.is_empty() {
            self.pools.colours = std::mem::take(&mut self.pools.paint);
        }
        linearise_colours(&mut self.pools.colours);
        let pools = &self.pools;
        let finish = |part: Part| (part.key.object, part.finish(pools));
        let primitives: Vec<_> = std::mem::take(&mut self.parts).into_par_iter().map(finish).collect();
        let mut meshes: Vec<Mesh> =
            self.objects.list.drain(..).map(|name| Mesh { name, ..Mesh::default() }).collect();
        for (object, primitive) in primitives {
            meshes[object].primitives.push(primitive);
        }
        meshes.retain(|mesh| !mesh.primitives.is_empty());
        Ok(meshes)
    }
}

impl Part {
    /// The index of the vertex for a corner. `number` is this part's.
    #[inline]
    fn vertex(&mut self, corner: Corner, number: u32, last_use: &mut (u32, u32)) -> u32 {
        let latest = if last_use.0 == number { last_use.1 } else { ABSENT };
        let mut candidate = latest;
        for _ in 0..SEARCHED_USES {
            match self.vertices.get(candidate as usize) {
                Some(&vertex) if vertex == corner => return candidate,
                Some(_) => candidate = self.previous[candidate as usize],
                None => break,
            }
        }
        *last_use = (number, self.vertices.len() as u32);
        self.vertices.push(corner);
        self.previous.push(latest);
        last_use.1
    }

    fn finish(self, pools: &Pools) -> Primitive {
        let Self { key, vertices, polygons, indices, .. } = self;
        let positions = pick(&vertices, 0, &pools.positions, Vec3::ZERO);
        let indices =
            if key.topology == Topology::Triangles { polygons.triangulate(&positions) } else { indices };
        let uvs = pick(&vertices, 1, &pools.uvs, Vec2::ZERO);
        Primitive {
            topology: key.topology,
            normals: match key.shading {
                Shading::Smooth => smooth_normals(&vertices, &positions, &indices),
                _ => pick(&vertices, 2, &pools.normals, Vec3::ZERO),
            },
            uv_sets: if uvs.is_empty() { Vec::new() } else { vec![uvs] },
            colours: pick(&vertices, 0, &pools.colours, Vec4::ONE),
            material: key.material,
            indices,
            positions,
            ..Primitive::default()
        }
    }
}

/// Each vertex's value from a pool; nothing if none of them has one.
fn pick<T: Copy + Send + Sync>(vertices: &[Corner], kind: usize, pool: &[T], absent: T) -> Vec<T> {
    let value = |vertex: &Corner| pool.get(vertex[kind] as usize).copied();
    if pool.is_empty() || !vertices.iter().any(|vertex| value(vertex).is_some()) {
        return Vec::new();
    }
    vertices.par_iter().with_min_len(1 << 15).map(|vertex| value(vertex).unwrap_or(absent)).collect()
}

/// Area-weighted normals, shared by the vertices with one position and smoothing group whatever their UVs.
fn smooth_normals(vertices: &[Corner], positions: &[Vec3], indices: &[u32]) -> Vec<Vec3> {
    let mut first_alike = FxHashMap::default();
    let leader = |(index, &[position, _, group]): (usize, &Corner)| {
        *first_alike.entry((position, group)).or_insert(index)
    };
    let leaders: Vec<usize> = vertices.iter().enumerate().map(leader).collect();
    let mut sums = vec![Vec3::ZERO; vertices.len()];
    for triangle in indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|vertex| positions[vertex as usize]);
        triangle.iter().for_each(|&vertex| sums[leaders[vertex as usize]] += (b - a).cross(c - a));
    }
    leaders.iter().map(|&leader| sums[leader].normalize_or_zero()).collect()
}
