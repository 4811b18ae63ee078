//! Writes binary little-endian PLY, with the materials' colours on the vertices, or one texture.

use std::io::{self, Write};

use glam::{Vec2, Vec3, Vec3A, Vec4};
use meshkiln_scene::{Material, Texture};
use meshkiln_voxel::srgb;

use crate::WriteFault;
use crate::images::Encoding;
use crate::output::Output;
use crate::placed::{Placed, PlacedPart, write_each};
use crate::plain_maps::MapWriter;
use crate::text::one_line;
use crate::values::to_byte;

/// The one colour texture and its tint, if every part has the same.
pub(crate) fn sole_texture(placed: &Placed) -> Option<(Texture, Vec4)> {
    let of = |part: &PlacedPart| {
        let (tint, texture) = part.material?.colour();
        Some((texture?, tint))
    };
    let (texture, tint) = of(placed.parts.first()?)?;
    let same = |part| of(part).is_some_and(|other| other.0.image == texture.image && other.1 == tint);
    placed.parts.iter().all(same).then_some((texture, tint))
}

/// The properties that the vertices have.
struct Columns {
    doubles: bool,
    normals: bool,
    uvs: bool,
    colours: bool,
}

pub(crate) fn write(placed: &Placed, encoding: Encoding, output: &mut Output) -> Result<(), WriteFault> {
    let parts = &placed.parts;
    let vertex_count: usize = parts.iter().map(|part| part.primitive().positions.len()).sum();
    let face_count: usize = parts.iter().map(|part| part.primitive().triangle_count()).sum();
    if i32::try_from(vertex_count).is_err() {
        return Err(meshkiln_scene::Error::TooLarge { vertices: vertex_count as u64 }.into());
    }
    let mut maps = MapWriter::new(placed.scene, encoding, output);
    let texture = sole_texture(placed)
        .map(|(texture, tint)| maps.tinted(texture.image, tint.truncate()))
        .transpose()?;
    let colour_of =
        |part: &PlacedPart| part.material.map_or(Vec4::ONE, |material: &Material| material.colour().0);
    let is_coloured =
        |part: &PlacedPart| !part.primitive().colours.is_empty() || colour_of(part) != Vec4::ONE;
    let columns = Columns {
        doubles: placed.is_far,
        normals: parts.iter().all(|part| !part.primitive().normals.is_empty()),
        uvs: texture.is_some() || parts.iter().any(|part| part.uv(0).is_some()),
        colours: texture.is_none() && parts.iter().any(is_coloured),
    };
    output.stage_target(|out| {
        writeln!(out, "ply\nformat binary_little_endian 1.0\ncomment Written by meshkiln")?;
        placed
            .scene
            .copyright
            .iter()
            .try_for_each(|notice| writeln!(out, "comment Notice: {}", header_text(notice)))?;
        texture.iter().try_for_each(|name| writeln!(out, "comment TextureFile {name}"))?;
        writeln!(out, "element vertex {vertex_count}")?;
        columns.declare(out)?;
        writeln!(out, "element face {face_count}\nproperty list uchar int vertex_indices\nend_header")?;
        for part in parts {
            let count = part.primitive().positions.len();
            write_each(out, count, |out, vertex| columns.write(out, part, vertex, colour_of(part)))?;
        }
        let mut first = 0;
        for part in parts {
            write_each(out, part.primitive().triangle_count(), |out, triangle| {
                out.push(3);
                out.write_all(bytemuck::bytes_of(&part.triangle(triangle).map(|vertex| first + vertex)))
            })?;
            first += part.primitive().positions.len() as u32;
        }
        Ok(())
    })
}

/// Some readers end the header at `end_header` wherever in a line it stands.
fn header_text(text: &str) -> String {
    one_line(text).replace("end_header", "end header")
}

impl Columns {
    fn declare(&self, out: &mut impl Write) -> io::Result<()> {
        let groups = [
            (true, if self.doubles { "double" } else { "float" }, "x y z"),
            (self.normals, "float", "nx ny nz"),
            (self.uvs, "float", "s t"),
            (self.colours, "uchar", "red green blue alpha"),
        ];
        for (_, scalar, names) in groups.into_iter().filter(|&(present, ..)| present) {
            names.split(' ').try_for_each(|name| writeln!(out, "property {scalar} {name}"))?;
        }
        Ok(())
    }

    fn write(&self, out: &mut Vec<u8>, part: &PlacedPart, vertex: usize, tint: Vec4) -> io::Result<()> {
        let position = part.posed.position(vertex);
        if self.doubles {
            out.write_all(bytemuck::bytes_of(&position))?;
        } else {
            out.write_all(bytemuck::bytes_of::<Vec3>(&position.as_vec3()))?;
        }
        if self.normals {
            out.write_all(bytemuck::bytes_of(&part.posed.normal(vertex)))?;
        }
        if self.uvs {
            out.write_all(bytemuck::bytes_of(&part.uv(vertex).unwrap_or(Vec2::ZERO)))?;
        }
        if self.colours {
            let colour = part.primitive().colours.get(vertex).map_or(tint, |&colour| colour * tint);
            let [red, green, blue] = srgb(Vec3A::from_vec4(colour));
            out.write_all(&[red, green, blue, to_byte(colour.w)])?;
        }
        Ok(())
    }
}
