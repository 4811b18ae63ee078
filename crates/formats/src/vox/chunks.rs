//! The chunks of a `.vox` file.
//!
//! `dot_vox` only writes for us. Its reader numbers nodes and layers by their order and not by their ids, passes
//! over a chunk that is damaged or has a name that is not UTF-8, and recurses without a bound.

use dot_vox::{Color, DEFAULT_PALETTE, Dict, Material, Model, Size, Voxel};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::ReadFault;

/// A part of the scene graph, in its first frame.
pub enum Node {
    Transform { is_hidden: bool, child: u32, layer: u32, frame: Dict },
    Group(Vec<u32>),
    Shape { model: u32 },
}

/// What is read of a file.
#[derive(Default)]
pub struct Contents {
    pub models: Vec<Model>,
    pub palette: Vec<Color>,
    pub materials: Vec<Material>,
    /// By their ids.
    pub nodes: FxHashMap<u32, Node>,
    pub hidden_layers: FxHashSet<u32>,
    /// That of the model whose voxels come next.
    size: Option<Size>,
}

impl Contents {
    pub fn parse(file: &[u8]) -> Result<Self, ReadFault> {
        let main = file.strip_prefix(b"VOX ").and_then(|rest| Fields(rest.get(4..)?).chunk());
        let Some((b"MAIN", _, mut chunks)) = main else {
            return Err(ReadFault::malformed("the file", "is cut short, or is not a MagicaVoxel file"));
        };
        let mut contents = Self { palette: DEFAULT_PALETTE.to_vec(), ..Self::default() };
        for number in 1.. {
            if chunks.0.is_empty() {
                break;
            }
            let added = chunks.chunk().and_then(|(id, fields, _)| contents.add(id, fields));
            added.ok_or_else(|| ReadFault::malformed(format_args!("chunk {number}"), "is damaged"))?;
        }
        Ok(contents)
    }

    fn add(&mut self, id: &[u8], mut fields: Fields) -> Option<()> {
        match id {
            b"SIZE" => {
                self.size = Some(Size { x: fields.number()?, y: fields.number()?, z: fields.number()? })
            }
            b"XYZI" => {
                // Colours are numbered from 1.
                let voxel = |&[x, y, z, colour]: &[u8; 4]| Voxel { x, y, z, i: colour.saturating_sub(1) };
                let voxels = fields.list(|fields| fields.word().map(voxel))?;
                self.models.push(Model { size: self.size?, voxels });
            }
            b"RGBA" => {
                self.palette = fields
                    .0
                    .as_chunks()
                    .0
                    .iter()
                    .take(256)
                    .map(|&[r, g, b, a]| Color { r, g, b, a })
                    .collect();
            }
            b"MATL" => {
                self.materials.push(Material { id: fields.number()?, properties: fields.dictionary()? })
            }
            b"LAYR" => {
                let (layer, attributes) = (fields.number()?, fields.dictionary()?);
                self.hidden_layers.extend(is_hidden(&attributes).then_some(layer));
            }
            b"nTRN" | b"nGRP" | b"nSHP" => {
                let number = fields.number()?;
                self.nodes.insert(number, node(id, fields)?);
            }
            _ => {}
        }
        Some(())
    }
}

fn node(id: &[u8], mut fields: Fields) -> Option<Node> {
    let attributes = fields.dictionary()?;
    Some(match id {
        b"nTRN" => {
            let (child, _reserved, layer) = (fields.number()?, fields.number()?, fields.number()?);
            let frame = earliest(fields.list(Fields::dictionary)?, |frame| frame).unwrap_or_default();
            Node::Transform { is_hidden: is_hidden(&attributes), child, layer, frame }
        }
        b"nGRP" => Node::Group(fields.list(Fields::number)?),
        _ => {
            let models = fields.list(|fields| Some((fields.number()?, fields.dictionary()?)))?;
            Node::Shape { model: earliest(models, |(_, frame)| frame)?.0 }
        }
    })
}

fn is_hidden(attributes: &Dict) -> bool {
    attributes.get("_hidden").is_some_and(|hidden| hidden == "1")
}

/// Frames carry their numbers, and need not be stored in order.
fn earliest<T>(frames: Vec<T>, attributes: impl Fn(&T) -> &Dict) -> Option<T> {
    frames
        .into_iter()
        .min_by_key(|frame| attributes(frame).get("_f").and_then(|it| it.parse().ok()).unwrap_or(0))
}

/// Bytes that are yet to be read. Each method gives nothing if they end too soon.
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn bytes(&mut self, count: u32) -> Option<&'a [u8]> {
        self.0.split_off(..count as usize)
    }

    fn word(&mut self) -> Option<&'a [u8; 4]> {
        self.bytes(4)?.first_chunk()
    }

    fn number(&mut self) -> Option<u32> {
        self.word().copied().map(u32::from_le_bytes)
    }

    fn text(&mut self) -> Option<String> {
        let length = self.number()?;
        Some(String::from_utf8_lossy(self.bytes(length)?).into_owned())
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.number()?).map(|_| item(self)).collect()
    }

    fn dictionary(&mut self) -> Option<Dict> {
        self.list(|fields| Some((fields.text()?, fields.text()?))).map(Dict::from_iter)
    }

    /// A chunk's id, its own fields, and its children.
    fn chunk(&mut self) -> Option<(&'a [u8; 4], Self, Self)> {
        let (id, own, children) = (self.word()?, self.number()?, self.number()?);
        Some((id, Self(self.bytes(own)?), Self(self.bytes(children)?)))
    }
}
