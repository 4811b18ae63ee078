use std::io::{self, Write};

use glam::DVec3;
use meshkiln_scene::Topology;
use rustc_hash::FxHashMap;

use super::write_mtl::{material_names, write_library};
use crate::WriteFault;
use crate::images::Encoding;
use crate::output::Output;
use crate::placed::{Placed, PlacedPart, write_each};
use crate::text::one_line;
use crate::values::linear_to_srgb;

pub(crate) fn write(placed: &Placed, encoding: Encoding, output: &mut Output) -> Result<(), WriteFault> {
    let names = material_names(placed);
    let library = write_library(placed.scene, &names, encoding, output)?;
    // Many readers take colours only if every vertex has one.
    let with_colours = placed.parts.iter().any(|part| !part.primitive().colours.is_empty());
    output.stage_target(|out| {
        writeln!(out, "{}", super::SIGNATURE)?;
        placed.scene.copyright.iter().try_for_each(|notice| writeln!(out, "# {}", one_line(notice)))?;
        library.iter().try_for_each(|library| writeln!(out, "mtllib {library}"))?;
        let mut writer = Writer { is_far: placed.is_far, with_colours, next: [1; 3] };
        for object in placed.parts.chunk_by(|a, b| a.object == b.object) {
            match one_line(object[0].name) {
                name if name.is_empty() => writeln!(out, "o object_{}", object[0].object)?,
                name => writeln!(out, "o {name}")?,
            }
            for part in object {
                if library.is_some() {
                    writeln!(out, "usemtl {}", names[&part.primitive().material])?;
                }
                writer.write_part(out, part)?;
            }
        }
        Ok(())
    })
}

struct Writer {
    is_far: bool,
    with_colours: bool,
    /// The numbers of the next position, UV and normal.
    next: [usize; 3],
}

impl Writer {
    fn write_part(&mut self, out: &mut impl Write, part: &PlacedPart) -> io::Result<()> {
        let (primitive, posed) = (part.primitive(), &part.posed);
        let count = primitive.positions.len();
        let colour = |vertex: usize| primitive.colours.get(vertex).map(|colour| colour.truncate());

        // Vertices that differ only in UV or normal share a position, so a closed mesh stays closed.
        let (mut distinct, mut numbers) = (Vec::new(), FxHashMap::default());
        let mut number = |vertex: usize| {
            let key = (
                posed.position(vertex).to_array().map(f64::to_bits),
                colour(vertex).map(|c| c.to_array().map(f32::to_bits)),
            );
            *numbers.entry(key).or_insert_with(|| {
                distinct.push(vertex);
                distinct.len() - 1
            })
        };
        let position_of: Vec<usize> = (0..count).map(&mut number).collect();
        write_each(out, distinct.len(), |out, index| {
            self.write_position(out, posed.position(distinct[index]))?;
            if self.with_colours {
                let srgb =
                    colour(distinct[index]).map_or([1.0; 3], |colour| colour.to_array().map(linear_to_srgb));
                srgb.iter().try_for_each(|channel| write!(out, " {channel:.4}"))?;
            }
            writeln!(out)
        })?;
        let is_surface = primitive.topology == Topology::Triangles;
        let uv_count = if is_surface && part.uv(0).is_some() { count } else { 0 };
        let normal_count = if is_surface { primitive.normals.len() } else { 0 };
        write_each(out, uv_count, |out, vertex| {
            let uv = part.uv(vertex).unwrap_or_default();
            writeln!(out, "vt {} {}", uv.x, uv.y)
        })?;
        write_each(out, normal_count, |out, vertex| {
            let normal = posed.normal(vertex);
            writeln!(out, "vn {:.6} {:.6} {:.6}", normal.x, normal.y, normal.z)
        })?;

        let [positions, uvs, normals] = self.next;
        let size = primitive.topology.corners();
        write_each(out, primitive.indices.len() / size, |out, element| {
            let corners = if is_surface {
                &part.triangle(element)[..]
            } else {
                &primitive.indices[element * size..][..size]
            };
            out.push(b"plf"[size - 1]);
            for vertex in corners.iter().map(|&vertex| vertex as usize) {
                write!(out, " {}", positions + position_of[vertex])?;
                match (uv_count, normal_count) {
                    (0, 0) => {}
                    (_, 0) => write!(out, "/{}", uvs + vertex)?,
                    (0, _) => write!(out, "//{}", normals + vertex)?,
                    _ => write!(out, "/{}/{}", uvs + vertex, normals + vertex)?,
                }
            }
            writeln!(out)
        })?;
        self.next = [positions + distinct.len(), uvs + uv_count, normals + normal_count];
        Ok(())
    }

    /// In as few digits as give back the same number.
    fn write_position(&self, out: &mut Vec<u8>, position: DVec3) -> io::Result<()> {
        let near = position.as_vec3();
        if self.is_far {
            write!(out, "v {} {} {}", position.x, position.y, position.z)
        } else {
            write!(out, "v {} {} {}", near.x, near.y, near.z)
        }
    }
}
