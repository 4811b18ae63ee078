//! Maps for the Tiled editor, as XML (`.tmx`) or JSON (`.tmj`).

use std::io::Write;

use meshkiln_geometry::Cells;
use serde_json::json;

use super::{Mosaic, Target, extension};
use crate::{WriteError, WriteReport};

/// Writes a map of one layer, and beside it a sheet with a tile for each of `names`.
pub fn write_tiled_map(
    target: Target,
    mosaic: &Mosaic,
    names: &[String],
    cells: &Cells<u32>,
) -> Result<WriteReport, WriteError> {
    let ([width, height, _], [tile_width, tile_height], count) = (cells.size, mosaic.tile_size, names.len());
    let columns = count.isqrt().max(1);
    let sheet =
        Cells::from_fn([columns, count.div_ceil(columns), 1], |[x, y, _]| ((y * columns + x) % count) as u32);
    // Tiled keeps 0 for a cell with no tile.
    let row = |row: &[u32]| Vec::from_iter(row.iter().map(|tile| (tile + 1).to_string())).join(",");
    let data = Vec::from_iter(cells.values.chunks(width).map(row)).join(",\n");
    target.write(|mut output| {
        let size @ [sheet_width, sheet_height] = Mosaic::size_of(sheet.size, mosaic.tile_size)?;
        let image = output.beside("_tiles.png", |file| mosaic.encode(file, &sheet, size))?;
        if extension(target.path) == "tmj" {
            let tiles = names.iter().enumerate().map(|(id, name)| json!({ "id": id, "type": name }));
            let map = json!({
                "type": "map", "version": "1.10", "orientation": "orthogonal", "renderorder": "right-down",
                "width": width, "height": height, "tilewidth": tile_width, "tileheight": tile_height,
                "infinite": false, "nextlayerid": 2, "nextobjectid": 1,
                "tilesets": [{
                    "firstgid": 1, "name": "tiles", "tilewidth": tile_width, "tileheight": tile_height,
                    "tilecount": count, "columns": columns, "margin": 0, "spacing": 0, "image": image,
                    "imagewidth": sheet_width, "imageheight": sheet_height, "tiles": Vec::from_iter(tiles),
                }],
                "layers": [{
                    "id": 1, "name": "tiles", "type": "tilelayer", "x": 0, "y": 0, "width": width, "height": height,
                    "opacity": 1, "visible": true, "data": Vec::from_iter(cells.values.iter().map(|tile| tile + 1)),
                }],
            });
            return output.finish(|file| Ok(serde_json::to_writer(file, &map)?));
        }
        let map_size = format!(r#"width="{width}" height="{height}""#);
        let tile_size = format!(r#"tilewidth="{tile_width}" tileheight="{tile_height}""#);
        output.finish(|file| {
            writeln!(file, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
            writeln!(file, r#"<map version="1.10" orientation="orthogonal" {map_size} {tile_size}>"#)?;
            writeln!(file, r#" <tileset firstgid="1" name="tiles" {tile_size} tilecount="{count}" columns="{columns}">"#)?;
            writeln!(file, r#"  <image source="{}" width="{sheet_width}" height="{sheet_height}"/>"#, escaped(&image))?;
            for (id, name) in names.iter().enumerate() {
                writeln!(file, r#"  <tile id="{id}" type="{}"/>"#, escaped(name))?;
            }
            writeln!(file, " </tileset>\n <layer id=\"1\" name=\"tiles\" {map_size}>")?;
            writeln!(file, "  <data encoding=\"csv\">\n{data}\n</data>\n </layer>\n</map>")
        })
    })
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}
