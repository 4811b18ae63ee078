use std::collections::BTreeMap;

use dot_vox::{Color, DEFAULT_INDEX_MAP, Dict, DotVoxData, Frame, Model, SceneNode, ShapeModel, Size, Voxel};
use meshkiln_voxel::MAX_SIDE;

use super::Voxels;
use super::materials::material;
use crate::synthesis::Target;
use crate::{WriteError, WriteFault, WriteReport};

/// The longest side that MagicaVoxel's world holds. Other programs read longer ones.
pub const MAX_VOX_SIDE: u32 = 2000;

/// The longest side of one model.
const MODEL: usize = 256;

/// Writes voxels with up to 255 colours, as several models if one cannot hold them.
pub fn write_vox(target: Target, voxels: &Voxels) -> Result<WriteReport, WriteError> {
    target.write(|output| {
        let fits = |(position, colour): &([u32; 3], u32)| {
            *colour < 255 && (0..3).all(|axis| position[axis] < voxels.size[axis])
        };
        if voxels.size.iter().any(|&side| side > MAX_SIDE) || !voxels.voxels.iter().all(fits) {
            let cause = format!("a .vox file holds 255 colours, and {MAX_SIDE} voxels a side");
            return Err(WriteFault::Unsuitable { cause, remedy: "write .json or .glb" });
        }
        let size = voxels.size.map(|side| side as usize);
        // The first and the last model mark the box, even if they are empty.
        let ends = [[0; 3], size.map(|side| side.saturating_sub(1) / MODEL)];
        let mut parts = BTreeMap::from(ends.map(|part| (part, Vec::new())));
        for &(position, colour) in &voxels.voxels {
            let [x, y, z] = position.map(|at| at as u8);
            let part = parts.entry(position.map(|at| at as usize / MODEL)).or_default();
            part.push(Voxel { x, y, z, i: colour as u8 });
        }
        let node = |child: usize, frame: Dict, layer_id| SceneNode::Transform {
            attributes: Dict::new(),
            frames: vec![Frame::new(frame)],
            child: child as u32,
            layer_id,
        };
        let children = (0..parts.len() as u32).map(|part| 2 + 2 * part).collect();
        let mut scenes =
            vec![node(1, Dict::new(), u32::MAX), SceneNode::Group { attributes: Dict::new(), children }];
        let mut models = Vec::new();
        for (part, voxels) in parts {
            let sides = [0, 1, 2].map(|axis| MODEL.min(size[axis] - part[axis] * MODEL));
            // The world's origin is under the middle of the whole.
            let origin = [size[0] / 2, size[1] / 2, 0];
            let [x, y, z] =
                [0, 1, 2].map(|axis| (part[axis] * MODEL + sides[axis] / 2) as i64 - origin[axis] as i64);
            scenes.push(node(scenes.len() + 1, Dict::from_iter([("_t".into(), format!("{x} {y} {z}"))]), 0));
            let shape = ShapeModel { model_id: models.len() as u32, attributes: Dict::new() };
            scenes.push(SceneNode::Shape { attributes: Dict::new(), models: vec![shape] });
            let [x, y, z] = sides.map(|side| side as u32);
            models.push(Model { size: Size { x, y, z }, voxels });
        }
        let colours = voxels.palette.iter().copied().chain(std::iter::repeat([0, 0, 0, 255])).take(256);
        let file = DotVoxData {
            version: 150,
            index_map: DEFAULT_INDEX_MAP.to_vec(),
            models,
            palette: colours.map(|[r, g, b, a]| Color { r, g, b, a }).collect(),
            materials: (1..256)
                .zip(&voxels.materials)
                .map(|(id, substance)| material(id, substance))
                .collect(),
            scenes,
            layers: vec![dot_vox::Layer { attributes: Dict::new() }],
        };
        output.finish(|writer| file.write_vox(writer))
    })
}
