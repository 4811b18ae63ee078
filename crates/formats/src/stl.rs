//! STL, as text and as binary. Triangles share no vertices, and their normals are ignored: many
//! writers leave them zero, and the winding says the same.

use std::io::Write;
use std::path::Path;

use glam::{DVec3, Vec3};
use meshkiln_scene::{MAX_TRIANGLES, Mesh, Primitive, Scene};
use rayon::prelude::*;

use crate::output::Output;
use crate::placed::{Placed, write_each};
use crate::plain::plain_scene;
use crate::room::check_room;
use crate::text::{Cause, Cursor, line_fault, parse_lines};
use crate::window::Window;
use crate::{ReadFault, WriteFault};

const HEADER: usize = 80;
const FIRST_RECORD: usize = HEADER + 4;
/// A normal, three corners and two spare bytes.
const RECORD: usize = 50;

pub(crate) fn read(path: &Path, origin: DVec3) -> Result<Scene, ReadFault> {
    let mut window = Window::binary(path)?;
    let count =
        window.bytes().get(HEADER..).and_then(<[u8]>::first_chunk).map(|&count| u32::from_le_bytes(count));
    let needed = FIRST_RECORD as u64 + RECORD as u64 * u64::from(count.unwrap_or(0));
    // Binary headers may begin with `solid` too, so the size is the surer sign.
    if needed != window.file_size {
        let mut text = Window::text(path)?;
        let start = &text.bytes()[..text.bytes().len().min(512)];
        let keyword = start.trim_ascii_start().first_chunk::<5>();
        if keyword.is_some_and(|word| word.eq_ignore_ascii_case(b"solid")) && !start.contains(&0) {
            return Ok(plain_scene(read_text(&mut text, origin)?, Vec::new()));
        }
    }
    let (Some(count), true) = (count, needed <= window.file_size) else {
        let cause = format!("has {} bytes, but as binary STL its header promises {needed}", window.file_size);
        return Err(ReadFault::malformed("the file", cause));
    };
    // Programs that write as they go may never come back to set the count.
    let room = window.file_size - FIRST_RECORD as u64;
    let count =
        if count == 0 && room.is_multiple_of(RECORD as u64) { room / RECORD as u64 } else { count.into() };
    if count > MAX_TRIANGLES {
        return Err(meshkiln_scene::Error::TooManyTriangles { count }.into());
    }
    check_room(3 * count as usize * (size_of::<Vec3>() + size_of::<u32>()))?;
    let positions = read_binary(&mut window, count as usize, origin)?;
    Ok(plain_scene(vec![solid(String::new(), positions)], Vec::new()))
}

fn solid(name: String, positions: Vec<Vec3>) -> Mesh {
    let indices = (0..positions.len() as u32).into_par_iter().with_min_len(1 << 16).collect();
    Mesh {
        name,
        primitives: vec![Primitive { indices, positions, ..Primitive::default() }],
        ..Mesh::default()
    }
}

fn read_binary(window: &mut Window, count: usize, origin: DVec3) -> Result<Vec<Vec3>, ReadFault> {
    let mut triangles: Vec<[Vec3; 3]> = Vec::with_capacity(count);
    window.consume(FIRST_RECORD);
    loop {
        let records = window.bytes().as_chunks::<RECORD>().0;
        let records = &records[..records.len().min(count - triangles.len())];
        triangles.par_extend(records.par_iter().with_min_len(1 << 12).map(|record| {
            let corners: [Vec3; 3] = bytemuck::pod_read_unaligned(&record[12..48]);
            if origin == DVec3::ZERO {
                corners
            } else {
                corners.map(|corner| (corner.as_dvec3() - origin).as_vec3())
            }
        }));
        if triangles.len() == count {
            return Ok(triangles.into_flattened());
        } else if window.is_last() {
            return Err(ReadFault::malformed(format_args!("triangle {}", triangles.len()), "is cut short"));
        }
        window.consume(records.len() * RECORD);
        window.read_more()?;
    }
}

/// The corners in some lines, and the marks between them with their line and the corners before them.
#[derive(Default)]
struct Piece {
    corners: Vec<Vec3>,
    marks: Vec<(Mark, usize, usize)>,
}

enum Mark {
    Solid(String),
    EndOfFacet,
    EndOfSolid,
}

impl Piece {
    fn parse_line(&mut self, cursor: &mut Cursor, origin: DVec3) -> Result<(), Cause> {
        while cursor.has_more() {
            let word = cursor.word();
            let mark = if word.eq_ignore_ascii_case(b"vertex") {
                self.corners.push((cursor.point()? - origin).as_vec3());
                continue;
            } else if word.eq_ignore_ascii_case(b"endfacet") {
                Mark::EndOfFacet
            } else if word.eq_ignore_ascii_case(b"solid") {
                Mark::Solid(cursor.name())
            } else if word.get(..8).is_some_and(|start| start.eq_ignore_ascii_case(b"endsolid")) {
                cursor.name();
                Mark::EndOfSolid
            } else {
                continue;
            };
            self.marks.push((mark, cursor.line, self.corners.len()));
        }
        Ok(())
    }
}

fn read_text(window: &mut Window, origin: DVec3) -> Result<Vec<Mesh>, ReadFault> {
    let mut solids = vec![(String::new(), Vec::new())];
    let (mut loose_corners, mut is_open) = (0, true);
    let merge = |piece: Piece, lines_before: usize| {
        let mut taken = 0;
        let marks = piece.marks.into_iter().map(|(mark, line, corners)| (Some((mark, line)), corners));
        for (mark, corners) in marks.chain([(None, piece.corners.len())]) {
            let current = solids.len() - 1;
            solids[current].1.extend_from_slice(&piece.corners[taken..corners]);
            (loose_corners, taken) = (loose_corners + corners - taken, corners);
            let Some((mark, line)) = mark else { break };
            let count = std::mem::take(&mut loose_corners);
            if count != if matches!(mark, Mark::EndOfFacet) { 3 } else { 0 } {
                return Err(line_fault(
                    lines_before + line,
                    format_args!("ends a facet with {count} vertices"),
                ));
            }
            is_open = !matches!(mark, Mark::EndOfSolid);
            if let Mark::Solid(name) = mark {
                solids.push((name, Vec::new()));
            }
        }
        Ok(())
    };
    parse_lines(window, |piece: &mut Piece, cursor| piece.parse_line(cursor, origin), merge)?;
    if is_open || loose_corners > 0 {
        return Err(ReadFault::malformed("the file", "is cut short: it does not end with `endsolid`"));
    }
    Ok(solids
        .into_iter()
        .filter(|(_, corners)| !corners.is_empty())
        .map(|(name, corners)| solid(name, corners))
        .collect())
}

pub(crate) fn write(placed: &Placed, output: &mut Output) -> Result<(), WriteFault> {
    let count: usize = placed.parts.iter().map(|part| part.primitive().triangle_count()).sum();
    output.stage_target(|out| {
        write!(out, "{:HEADER$}", "meshkiln")?;
        out.write_all(&(count as u32).to_le_bytes())?;
        placed.parts.iter().try_for_each(|part| {
            write_each(out, part.primitive().triangle_count(), |out, triangle| {
                let [a, b, c] = part.triangle(triangle).map(|vertex| part.posed.position(vertex as usize));
                let record =
                    [(b - a).cross(c - a).normalize_or_zero(), a, b, c].map(|vector| vector.as_vec3());
                out.write_all(bytemuck::bytes_of(&record))?;
                out.write_all(&[0; 2])
            })
        })
    })
}
