//! The lines of one piece of an OBJ file, which a thread can parse without knowing those before.

use glam::{DVec3, Vec2, Vec3, Vec4};
use meshkiln_scene::Topology;

use crate::text::{Cause, Cursor};
use crate::values::{flip_v, unit};

/// The indices of a position, a UV and a normal, from zero.
pub type Corner = [u32; 3];

/// In a corner that has no UV or no normal.
pub const ABSENT: u32 = u32::MAX;

/// What `v`, `vt` and `vn` lines give.
#[derive(Default)]
pub struct Pools {
    pub positions: Vec<Vec3>,
    /// May be shorter than the positions; the rest are white.
    pub colours: Vec<Vec4>,
    pub uvs: Vec<Vec2>,
    pub normals: Vec<Vec3>,
    /// ZBrush's colours, which it lists apart from the positions.
    pub paint: Vec<Vec4>,
}

impl Pools {
    /// How many there are of each thing that a corner refers to.
    pub fn counts(&self) -> [usize; 3] {
        [self.positions.len(), self.uvs.len(), self.normals.len()]
    }

    pub fn append(&mut self, other: &Self) {
        if !other.colours.is_empty() {
            self.colours.resize(self.positions.len(), Vec4::ONE);
            self.colours.extend(&other.colours);
        }
        self.positions.extend(&other.positions);
        self.uvs.extend(&other.uvs);
        self.normals.extend(&other.normals);
        self.paint.extend(&other.paint);
    }
}

pub enum Statement {
    /// So many faces, lines or groups of points, with `corners` corners each.
    Elements {
        topology: Topology,
        corners: usize,
        count: usize,
    },
    Object(String),
    Material(String),
    Library(String),
    /// Zero for flat shading.
    Smoothing(u32),
    /// A curve or a surface.
    FreeForm,
}

/// A negative index, which cannot be resolved until the earlier pieces are counted.
pub struct Relative {
    pub corner: usize,
    /// Position, UV or normal.
    pub kind: usize,
    /// From the first of its kind in this piece.
    pub index: i64,
    pub line: usize,
}

#[derive(Default)]
pub struct Piece {
    pub pools: Pools,
    pub statements: Vec<Statement>,
    pub corners: Vec<Corner>,
    pub relatives: Vec<Relative>,
    /// For each kind, the highest index as written, and its line.
    pub highest: [(i64, usize); 3],
}

impl Piece {
    pub fn parse_line(&mut self, cursor: &mut Cursor, origin: DVec3) -> Result<(), Cause> {
        match cursor.word() {
            b"v" | b"V" => self.vertex(cursor, origin)?,
            b"f" | b"F" => self.element(cursor, Topology::Triangles)?,
            b"vt" | b"VT" => {
                let (u, v) = (cursor.number()?, if cursor.has_more() { cursor.number()? } else { 0.0 });
                self.pools.uvs.push(flip_v(Vec2::new(u as f32, v as f32)));
            }
            b"vn" | b"VN" => {
                let mut start = cursor.clone();
                let mut read = || Ok(DVec3::new(cursor.number()?, cursor.number()?, cursor.number()?));
                // Windows spells NaN as `-1.#IND00`, most of which passes for a comment.
                let normal = read().or_else(|cause: Cause| {
                    start.name().contains(".#").then_some(DVec3::ZERO).ok_or(cause)
                })?;
                self.pools.normals.push(unit(normal.as_vec3()));
            }
            b"" if b"#MRGB ".iter().all(|&byte| cursor.skip(byte)) => {
                let colour = |digits: &[u8; 8]| {
                    let [_mask, red, green, blue] =
                        u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?.to_be_bytes();
                    Some(Vec4::from([red, green, blue, 255].map(f32::from)) / 255.0)
                };
                self.pools.paint.extend(cursor.word().as_chunks().0.iter().map_while(colour));
            }
            b"" => {}
            other => return self.rare_line(&other.to_ascii_lowercase(), cursor),
        }
        Ok(())
    }

    fn rare_line(&mut self, keyword: &[u8], cursor: &mut Cursor) -> Result<(), Cause> {
        self.statements.push(match keyword {
            b"l" => return self.element(cursor, Topology::Lines),
            b"p" => return self.element(cursor, Topology::Points),
            b"o" | b"g" => Statement::Object(cursor.name()),
            b"usemtl" => Statement::Material(cursor.name()),
            b"mtllib" => Statement::Library(cursor.name()),
            b"s" => Statement::Smoothing(match cursor.word() {
                word if word.eq_ignore_ascii_case(b"on") => 1,
                word => Cursor::new(word).integer().map_or(0, |group| group as u32),
            }),
            b"curv" | b"surf" => Statement::FreeForm,
            _ => return Ok(()),
        });
        Ok(())
    }

    #[inline]
    fn vertex(&mut self, cursor: &mut Cursor, origin: DVec3) -> Result<(), Cause> {
        let position = (cursor.point()? - origin).as_vec3();
        let (mut colour, mut extras) = (Vec4::ONE, 0);
        while extras < 4 && cursor.has_more() {
            (colour[extras], extras) = (cursor.finite()? as f32, extras + 1);
        }
        // A lone fourth number is a weight, which only curves use.
        if extras >= 3 {
            self.pools.colours.resize(self.pools.positions.len(), Vec4::ONE);
            self.pools.colours.push(colour);
        }
        self.pools.positions.push(position);
        Ok(())
    }

    #[inline]
    fn element(&mut self, cursor: &mut Cursor, topology: Topology) -> Result<(), Cause> {
        let first = self.corners.len();
        while cursor.has_more() {
            let mut start = cursor.clone();
            let corner = self.corner(cursor).filter(|_| cursor.at_word_end());
            self.corners.push(corner.ok_or_else(|| start.expected("an index other than 0"))?);
        }
        let size = self.corners.len() - first;
        if size < topology.corners() && cursor.is_empty() {
            return Err("is cut short".into());
        }
        match self.statements.last_mut() {
            Some(Statement::Elements { topology: last, corners, count })
                if (*last, *corners) == (topology, size) =>
            {
                *count += 1;
            }
            _ if size == 0 => {}
            _ => self.statements.push(Statement::Elements { topology, corners: size, count: 1 }),
        }
        Ok(())
    }

    #[inline]
    fn corner(&mut self, cursor: &mut Cursor) -> Option<Corner> {
        let mut corner = [ABSENT; 3];
        for (kind, slot) in corner.iter_mut().enumerate() {
            match cursor.integer() {
                Some(index @ 1..) => {
                    *slot = (index - 1) as u32;
                    if index > self.highest[kind].0 {
                        self.highest[kind] = (index, cursor.line);
                    }
                }
                Some(back @ ..=-1) => {
                    let index = self.pools.counts()[kind] as i64 + back;
                    self.relatives.push(Relative {
                        corner: self.corners.len(),
                        kind,
                        index,
                        line: cursor.line,
                    });
                }
                // Some programs write 0 for a UV or normal that is absent.
                _ if kind > 0 => {}
                _ => return None,
            }
            if !cursor.skip(b'/') {
                break;
            }
        }
        Some(corner)
    }
}
