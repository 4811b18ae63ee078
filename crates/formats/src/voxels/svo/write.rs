use std::io::{self, Write};

use bytemuck::{bytes_of, cast_slice};
use meshkiln_voxel::{Header, Tree};
use rayon::prelude::*;

use super::codec::{Layout, Steps, around_green, encode};
use super::{CHECKED, Entry, Head, IS_FILLED, MAGIC, PaletteEntry, VERSION, flags};
use crate::synthesis::Target;
use crate::{WriteError, WriteReport};

/// How exactly an `.svo` file keeps colours and normals. Structure and materials are always exact.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    /// Each channel to within 2 of 255, which is over 42 dB; normals to about 1.4° on average.
    #[default]
    Compact,
    /// As the tree has them.
    Lossless,
}

pub(crate) fn write(target: Target, tree: &Tree, precision: Precision) -> Result<WriteReport, WriteError> {
    let Header { grid, streams, palette } = tree.header();
    let [colour_step, normal_step] = if precision == Precision::Compact { [5, 4] } else { [1, 1] };
    let [colour_steps, normal_steps] = [colour_step, normal_step].map(Steps::new);
    target.write(|output| {
        let chunks =
            Vec::from_iter(tree.chunks()).into_par_iter().with_max_len(1).map(|(chunk, masks, cells)| {
                let (own, above) =
                    (&tree.levels()[chunk.level as usize], &tree.levels()[chunk.level as usize + 1]);
                let materials =
                    own.materials.get(cells.clone()).map(|it| it.iter().map(|it| it.to_le_bytes()));
                let colours =
                    own.colours.get(cells.clone()).map(|it| it.iter().map(|&it| colour_steps.count(it)));
                let normals =
                    own.normals.get(cells.clone()).map(|it| it.iter().map(|&it| normal_steps.count(it)));
                let coded = [
                    encode(above.masks[masks.clone()].iter().map(|mask| mask.to_le_bytes()), Layout::Whole)?,
                    materials.map_or(Ok(Vec::new()), |values| encode(values, Layout::Differences))?,
                    colours.map_or(Ok(Vec::new()), |values| {
                        encode(values.map(around_green), Layout::Differences)
                    })?,
                    normals.map_or(Ok(Vec::new()), |values| encode(values, Layout::Differences))?,
                ];
                let entry = Entry {
                    level: chunk.level as u16,
                    corner: chunk.region.corner.as_u16vec3().into(),
                    masks: masks.len() as u32,
                    cells: cells.len() as u32,
                    streams: coded.each_ref().map(|bytes| [bytes.len() as u32, crc32fast::hash(bytes)]),
                };
                Ok((entry, coded))
            });
        let (directory, coded): (Vec<_>, Vec<_>) = chunks.collect::<io::Result<_>>()?;

        let root = tree.root().map(|root| tree.levels()[root.level as usize].voxel(0)).unwrap_or_default();
        let mut head = Head {
            magic: MAGIC,
            version: VERSION,
            checksum: 0,
            origin: grid.origin.into(),
            pitch: grid.pitch,
            size: grid.size.into(),
            materials: palette.len() as u32,
            chunks: directory.len() as u32,
            flags: flags(*streams) | if tree.root().is_some() { IS_FILLED } else { 0 },
            colour_step,
            normal_step,
            root_colour: root.colour,
            root_normal: root.normal.0,
            root_material: root.material,
            reserved: [0; 2],
        };
        let palette = Vec::from_iter(palette.iter().map(|it| PaletteEntry {
            colour: it.colour,
            reserved: 0,
            finish: it.finish(),
        }));
        let tables = [cast_slice(&palette), cast_slice::<Entry, u8>(&directory)].concat();
        head.checksum = crc32fast::hash(&[&bytes_of(&head)[CHECKED..], &tables].concat());
        output.finish(|file| {
            let streams = coded.iter().flatten().map(Vec::as_slice);
            [bytes_of(&head), &tables].into_iter().chain(streams).try_for_each(|bytes| file.write_all(bytes))
        })
    })
}
