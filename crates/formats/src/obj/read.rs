use std::path::Path;

use glam::DVec3;
use meshkiln_scene::Scene;

use super::SIGNATURE;
use super::assemble::Assembly;
use super::parse::Piece;
use super::read_mtl::read_materials;
use crate::ReadFault;
use crate::assets::Assets;
use crate::plain::{drop_colours_under_textures, plain_scene};
use crate::room::check_room;
use crate::text::parse_lines;
use crate::window::Window;

pub(crate) fn read(path: &Path, origin: DVec3, assets: &mut Assets) -> Result<Scene, ReadFault> {
    let mut window = Window::text(path)?;
    let (mut assembly, file_size) = (Assembly::default(), window.file_size);
    let multiplies_colours = window.bytes().starts_with(SIGNATURE.as_bytes());
    // The geometry takes a third of the text or more.
    check_room(file_size as usize / 3)?;
    parse_lines(
        &mut window,
        |piece: &mut Piece, cursor| piece.parse_line(cursor, origin),
        |piece, lines_before| assembly.add(piece, lines_before, file_size),
    )?;
    let meshes = assembly.take_meshes()?;
    match (meshes.is_empty(), assembly.has_free_forms) {
        (true, true) => {
            let what = "an OBJ file with only free-form curves or surfaces".into();
            return Err(ReadFault::Unsupported { what, remedy: "export the model as polygons" });
        }
        (true, false) => {
            return Err(ReadFault::malformed("the file", "has no `v` lines, so it is not an OBJ model"));
        }
        (false, true) => assets.warn("free-form curves and surfaces are left out".into()),
        (false, false) => {}
    }
    let mut scene =
        plain_scene(meshes, read_materials(&assembly.libraries.list, &assembly.materials.list, assets)?);
    if !multiplies_colours {
        drop_colours_under_textures(&mut scene, assets);
    }
    Ok(scene)
}
