//! What the properties of vertices and faces mean.

use bytemuck::pod_read_unaligned;
use glam::{DVec3, Vec2, Vec3, Vec4};
use meshkiln_scene::Primitive;
use rayon::prelude::*;

use super::header::{Element, Property, Scalar};
use super::rows::{RowParser, Values};
use crate::polygon::{Polygons, strip};
use crate::text::Cause;
use crate::values::{flip_v, unit};

// Where a row's numbers are gathered.
const POSITION: usize = 0;
const NORMAL: usize = 3;
const UV: usize = 6;
const COLOUR: usize = 8;
const TEXTURE: usize = 12;
const IGNORED: usize = 13;
type Slots = [f64; 16];

/// The scalar properties of an element.
struct Layout<'a> {
    /// Each property with its slot.
    properties: Vec<(&'a Property, usize)>,
    /// What full brightness is written as.
    white: f64,
}

impl<'a> Layout<'a> {
    fn of(element: &'a Element) -> Self {
        let slot = |property: &Property| match property.name.trim_start_matches("diffuse_") {
            _ if property.list.is_some() => IGNORED,
            "x" => POSITION,
            "y" => POSITION + 1,
            "z" => POSITION + 2,
            "nx" | "normal_x" => NORMAL,
            "ny" | "normal_y" => NORMAL + 1,
            "nz" | "normal_z" => NORMAL + 2,
            "s" | "u" | "texture_u" | "texture_s" => UV,
            "t" | "v" | "texture_v" | "texture_t" => UV + 1,
            "red" | "r" => COLOUR,
            "green" | "g" => COLOUR + 1,
            "blue" | "b" => COLOUR + 2,
            "alpha" | "a" => COLOUR + 3,
            "texnumber" => TEXTURE,
            _ => IGNORED,
        };
        let properties: Vec<_> =
            element.properties.iter().map(|property| (property, slot(property))).collect();
        let white = match properties.iter().find(|&&(_, slot)| slot == COLOUR).map(|(red, _)| red.scalar) {
            Some(Scalar::F32 | Scalar::F64) => 1.0,
            Some(Scalar::U16) => 65535.0,
            _ => 255.0,
        };
        Self { properties, white }
    }

    fn has(&self, first: usize, count: usize) -> bool {
        (first..first + count).all(|wanted| self.properties.iter().any(|&(_, slot)| slot == wanted))
    }

    /// Reads a row. `list` reads the items of the lists that it wants, and says whether it did.
    #[inline(always)]
    fn read<V: Values>(
        &self,
        values: &mut V,
        mut list: impl FnMut(usize, i64, Scalar, &mut V) -> Result<bool, Cause>,
    ) -> Result<Slots, Cause> {
        let mut slots = [0.0; 16];
        slots[COLOUR + 3] = self.white;
        for (index, &(property, slot)) in self.properties.iter().enumerate() {
            let Some(length) = property.list else {
                slots[slot] = values.next(property.scalar)?;
                continue;
            };
            let count = values.next_integer(length)?;
            if !list(index, count, property.scalar, values)? {
                (0..count).try_for_each(|_| values.next(property.scalar).map(drop))?;
            }
        }
        Ok(slots)
    }

    fn colour(&self, slots: &Slots) -> Vec4 {
        Vec4::from_array(std::array::from_fn(|channel| (slots[COLOUR + channel] / self.white) as f32))
    }
}

/// The fewest rows worth handing to another thread.
const GRAIN: usize = 1 << 13;

/// The rows of `N` bytes before the first block with one that is not sound.
fn sound_rows<const N: usize>(
    bytes: &[u8],
    wanted: usize,
    is_sound: impl Fn(&[u8; N]) -> bool + Sync,
) -> &[[u8; N]] {
    let rows = bytes.as_chunks::<N>().0;
    let rows = &rows[..wanted.min(rows.len())];
    let unsound = rows.par_chunks(GRAIN).position_first(|block| !block.iter().all(&is_sound));
    &rows[..unsound.map_or(rows.len(), |block| block * GRAIN)]
}

/// Parses vertices into the attributes of a primitive.
pub struct Vertices<'a> {
    layout: Layout<'a>,
    origin: DVec3,
    has_normals: bool,
    has_uvs: bool,
    has_colours: bool,
}

#[derive(Default)]
pub struct VertexRows {
    pub positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    uvs: Vec<Vec2>,
    colours: Vec<Vec4>,
}

impl<'a> Vertices<'a> {
    /// Nothing if the element has no x, y and z.
    pub fn of(element: &'a Element, origin: DVec3) -> Option<Self> {
        let layout = Layout::of(element);
        let (has_normals, has_uvs, has_colours) =
            (layout.has(NORMAL, 3), layout.has(UV, 2), layout.has(COLOUR, 3));
        layout.has(POSITION, 3).then_some(Self { layout, origin, has_normals, has_uvs, has_colours })
    }
}

impl RowParser for Vertices<'_> {
    type Rows = VertexRows;

    fn append(all: &mut VertexRows, rows: VertexRows) {
        all.positions.extend(rows.positions);
        all.normals.extend(rows.normals);
        all.uvs.extend(rows.uvs);
        all.colours.extend(rows.colours);
    }

    fn copy_plain_rows(&self, bytes: &[u8], wanted: usize, all: &mut VertexRows) -> (usize, usize) {
        let columns = self.layout.properties.iter().map(|&(property, slot)| (property.scalar, slot));
        if self.origin != DVec3::ZERO || !columns.eq([0, 1, 2].map(|axis| (Scalar::F32, POSITION + axis))) {
            return (0, 0);
        }
        let position = |row: &[u8; 12]| pod_read_unaligned::<Vec3>(row);
        let rows = sound_rows(bytes, wanted, |row| position(row).is_finite());
        all.positions.par_extend(rows.par_iter().with_min_len(GRAIN).map(position));
        (rows.len(), 12)
    }

    #[inline]
    fn parse_row(&self, values: &mut impl Values, rows: &mut VertexRows) -> Result<(), Cause> {
        let slots = self.layout.read(values, |_, _, _, _| Ok(false))?;
        let position = (DVec3::from_slice(&slots[POSITION..]) - self.origin).as_vec3();
        if !position.is_finite() {
            return Err("has a position that is NaN or infinite".into());
        }
        rows.positions.push(position);
        if self.has_normals {
            rows.normals.push(unit(DVec3::from_slice(&slots[NORMAL..]).as_vec3()));
        }
        if self.has_uvs {
            rows.uvs.push(flip_v(Vec2::new(slots[UV] as f32, slots[UV + 1] as f32)));
        }
        if self.has_colours {
            rows.colours.push(self.layout.colour(&slots));
        }
        Ok(())
    }
}

impl VertexRows {
    pub fn into_primitive(self) -> Primitive {
        let Self { positions, normals, uvs, colours } = self;
        let uv_sets = if uvs.is_empty() { Vec::new() } else { vec![uvs] };
        Primitive { positions, normals, uv_sets, colours, ..Primitive::default() }
    }
}

/// Parses faces or triangle strips.
pub struct Faces<'a> {
    layout: Layout<'a>,
    vertex_count: usize,
    is_strip: bool,
    /// Which properties are the lists of vertices and of UVs.
    indices: usize,
    uvs: Option<usize>,
    has_colours: bool,
    /// Whether faces have data of their own, so that they cannot share vertices.
    is_detailed: bool,
}

/// Faces are in `polygons`, or else in the other lists.
#[derive(Default)]
pub struct FaceRows {
    pub polygons: Polygons,
    /// The number of corners and the texture of each face.
    pub faces: Vec<(usize, usize)>,
    /// For each corner.
    pub vertices: Vec<u32>,
    pub uvs: Vec<Vec2>,
    pub colours: Vec<Vec4>,
}

impl<'a> Faces<'a> {
    /// Nothing if the element has no list of vertices.
    pub fn of(element: &'a Element, vertex_count: usize) -> Option<Self> {
        let list = |names: &[&str]| {
            element.properties.iter().position(|p| p.list.is_some() && names.contains(&&*p.name))
        };
        let (layout, is_strip) = (Layout::of(element), element.name == "tristrips");
        let (indices, uvs) = (list(&["vertex_indices", "vertex_index"])?, list(&["texcoord"]));
        let has_colours = layout.has(COLOUR, 3);
        let is_detailed = !is_strip && (uvs.is_some() || has_colours || layout.has(TEXTURE, 1));
        Some(Self { layout, vertex_count, is_strip, indices, uvs, has_colours, is_detailed })
    }
}

/// Between the strips of one row.
const RESTART: u32 = u32::MAX;

impl RowParser for Faces<'_> {
    type Rows = FaceRows;

    fn append(all: &mut FaceRows, rows: FaceRows) {
        all.polygons.append(&rows.polygons);
        all.faces.extend(rows.faces);
        all.vertices.extend(rows.vertices);
        all.uvs.extend(rows.uvs);
        all.colours.extend(rows.colours);
    }

    fn copy_plain_rows(&self, bytes: &[u8], wanted: usize, all: &mut FaceRows) -> (usize, usize) {
        let [(Property { list: Some(Scalar::U8), scalar: Scalar::I32 | Scalar::U32, .. }, _)] =
            self.layout.properties[..]
        else {
            return (0, 0);
        };
        // A negative index reads as one past this limit.
        let limit = self.vertex_count.min(i32::MAX as usize) as u32;
        let corners = |row: &[u8; 13]| pod_read_unaligned::<[u32; 3]>(&row[1..]);
        let is_sound = |row: &[u8; 13]| {
            !self.is_strip & (row[0] == 3) & (corners(row).into_iter().fold(0, u32::max) < limit)
        };
        let rows = sound_rows(bytes, wanted, is_sound);
        all.polygons.push_triangles(rows.par_iter().with_min_len(GRAIN).map(corners));
        (rows.len(), 13)
    }

    #[inline]
    fn parse_row(&self, values: &mut impl Values, rows: &mut FaceRows) -> Result<(), Cause> {
        let first = rows.vertices.len();
        let slots = self.layout.read(values, |property, count, scalar, values| {
            if property == self.indices {
                for _ in 0..count {
                    rows.vertices.push(match values.next_integer(scalar)? {
                        index if (index as u64) < self.vertex_count as u64 => index as u32,
                        -1 if self.is_strip => RESTART,
                        index => {
                            return Err(format!(
                                "refers to vertex {index}, but there are {}",
                                self.vertex_count
                            ));
                        }
                    });
                }
            } else if Some(property) == self.uvs && count % 2 == 0 {
                for _ in 0..count / 2 {
                    rows.uvs
                        .push(flip_v(Vec2::new(values.next(scalar)? as f32, values.next(scalar)? as f32)));
                }
            } else {
                return Ok(false);
            }
            Ok(true)
        })?;
        if self.is_detailed {
            let end = rows.vertices.len();
            rows.faces.push((end - first, slots[TEXTURE] as usize));
            rows.uvs.resize(if self.uvs.is_some() { end } else { 0 }, Vec2::ZERO);
            rows.colours.resize(if self.has_colours { end } else { 0 }, self.layout.colour(&slots));
            return Ok(());
        }
        if self.is_strip {
            let triangles = rows.vertices.split(|&vertex| vertex == RESTART).flat_map(strip);
            triangles.for_each(|triangle| rows.polygons.push(&triangle));
            rows.uvs.clear();
        } else {
            rows.polygons.push(&rows.vertices);
        }
        rows.vertices.clear();
        Ok(())
    }
}

/// Passes over the rows of an element that is not read.
pub struct Skipped<'a>(Layout<'a>);

impl<'a> Skipped<'a> {
    pub fn of(element: &'a Element) -> Self {
        Self(Layout::of(element))
    }
}

impl RowParser for Skipped<'_> {
    type Rows = ();

    fn append((): &mut (), (): ()) {}

    fn parse_row(&self, values: &mut impl Values, (): &mut ()) -> Result<(), Cause> {
        self.0.read(values, |_, _, _, _| Ok(false)).map(drop)
    }
}
