use std::collections::BTreeMap;
use std::path::Path;

use glam::DVec3;
use meshkiln_scene::{Material, Mesh, Primitive, Scene, Texture, Topology};

use super::elements::{FaceRows, Faces, Skipped, VertexRows, Vertices};
use super::header::{Element, Header};
use super::rows::Body;
use crate::ReadFault;
use crate::assets::Assets;
use crate::plain::{drop_colours_under_textures, plain_material, plain_scene};
use crate::polygon::Polygons;
use crate::room::check_room;
use crate::values::linearise_colours;
use crate::window::Window;

pub(crate) fn read(path: &Path, origin: DVec3, assets: &mut Assets) -> Result<Scene, ReadFault> {
    let mut window = Window::text(path)?;
    let header = Header::parse(window.bytes())?;
    header.check_size(window.file_size)?;
    window.consume(header.bytes);
    let body = Body { window, encoding: header.encoding, lines_before: header.lines };
    let (vertices, faces) = read_elements(&header, body, origin, assets)?;
    let mut vertices = vertices.into_primitive();

    let mut by_texture = if !faces.faces.is_empty() {
        with_face_data(&vertices, faces)
    } else if faces.polygons.is_empty() {
        let indices = (0..vertices.positions.len() as u32).collect();
        vec![(0, Primitive { topology: Topology::Points, indices, ..vertices })]
    } else {
        vertices.indices = faces.polygons.triangulate(&vertices.positions);
        vec![(0, vertices)]
    };
    let mut materials = Vec::new();
    for (texture, primitive) in &mut by_texture {
        let name = header.textures.get(*texture).filter(|_| !primitive.uv_sets.is_empty());
        if let Some(image) = name.map(|name| assets.image_file(name, None)).transpose()?.flatten() {
            primitive.material = Some(materials.len());
            let texture = Texture { image, ..Texture::default() };
            materials.push(Material { base_colour_texture: Some(texture), ..plain_material() });
        }
        linearise_colours(&mut primitive.colours);
    }
    let primitives = by_texture.into_iter().map(|(_, primitive)| primitive).collect();
    let mut scene = plain_scene(vec![Mesh { primitives, ..Mesh::default() }], materials);
    drop_colours_under_textures(&mut scene, assets);
    Ok(scene)
}

fn read_elements(
    header: &Header,
    mut body: Body,
    origin: DVec3,
    assets: &mut Assets,
) -> Result<(VertexRows, FaceRows), ReadFault> {
    let first =
        |names: &[&str]| header.elements.iter().position(|e| names.contains(&&*e.name) && e.count > 0);
    let (vertex_element, face_element) = (first(&["vertex"]), first(&["face", "tristrips"]));
    let vertex_count = vertex_element.map_or(0, |index| header.elements[index].count);
    let lacks = |what| ReadFault::malformed("the header", format_args!("gives no {what}"));
    // Room for the rows is only taken ahead as far as the file's size vouches for them.
    let room = |element: &Element, body: &Body| element.count.min(body.window.file_size as usize / 12);
    let rows = [vertex_element, face_element].into_iter().flatten();
    check_room(rows.map(|index| size_of::<[u32; 3]>() * room(&header.elements[index], &body)).sum())?;
    let (mut vertices, mut faces) = (VertexRows::default(), FaceRows::default());
    for (index, element) in header.elements.iter().enumerate() {
        if Some(index) == vertex_element {
            let parser = Vertices::of(element, origin).ok_or_else(|| lacks("x, y and z for the vertices"))?;
            vertices.positions.reserve(room(element, &body));
            body.read(element, &parser, &mut vertices)?;
        } else if Some(index) == face_element {
            let parser =
                Faces::of(element, vertex_count).ok_or_else(|| lacks("vertex_indices for the faces"))?;
            faces.polygons.reserve(room(element, &body));
            body.read(element, &parser, &mut faces)?;
        } else if element.count > 0 {
            assets.warn(format!("the `{}` elements are left out", element.name));
            body.read(element, &Skipped::of(element), &mut ())?;
        }
    }
    Ok((vertices, faces))
}

/// The primitive for each texture, where faces have UVs, colours or textures of their own.
fn with_face_data(vertices: &Primitive, faces: FaceRows) -> Vec<(usize, Primitive)> {
    let mut corners = vertices.select_vertices(&faces.vertices, Vec::new());
    if !faces.uvs.is_empty() {
        corners.uv_sets = vec![faces.uvs];
    }
    // Programs that save both fill the unused kind with one colour.
    if !faces.colours.is_empty() && vertices.colours.windows(2).all(|pair| pair[0] == pair[1]) {
        corners.colours = faces.colours;
    }
    let mut by_texture = BTreeMap::<usize, Polygons>::new();
    let (mut next, mut face) = (0.., Vec::new());
    for (size, texture) in faces.faces {
        face.clear();
        face.extend(next.by_ref().take(size));
        by_texture.entry(texture).or_default().push(&face);
    }
    let primitive = |(texture, polygons): (usize, Polygons)| {
        let used = polygons.triangulate(&corners.positions);
        let mut primitive = corners.select_vertices(&used, (0..used.len() as u32).collect());
        primitive.weld();
        (texture, primitive)
    };
    by_texture.into_iter().map(primitive).collect()
}
