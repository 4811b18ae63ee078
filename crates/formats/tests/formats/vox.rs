//! `.vox` files as other programs may lay them out.

use meshkiln_formats::vox::{Voxels, read_vox};

use crate::support::{Folder, assert_says};

fn numbers(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn dictionary(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let text = |text: &[u8]| [&numbers(&[text.len() as u32]), text].concat();
    let pairs = entries.iter().flat_map(|(key, value)| [text(key.as_bytes()), text(value)]);
    numbers(&[entries.len() as u32]).into_iter().chain(pairs.flatten()).collect()
}

fn chunk(id: &str, fields: &[Vec<u8>]) -> Vec<u8> {
    [id.as_bytes(), &numbers(&[fields.concat().len() as u32, 0]), &fields.concat()].concat()
}

fn transform(id: u32, name: &[u8], child: u32, layer: u32, frames: &[Vec<u8>]) -> Vec<u8> {
    let links = numbers(&[child, u32::MAX, layer, frames.len() as u32]);
    chunk("nTRN", &[numbers(&[id]), dictionary(&[("_name", name)]), links, frames.concat()])
}

/// Reads a model of one voxel, followed by more chunks.
fn read(more: &[Vec<u8>]) -> Result<Voxels, String> {
    let model = [chunk("SIZE", &[numbers(&[1; 3])]), chunk("XYZI", &[numbers(&[1, 1 << 24])])];
    let chunks = [model.concat(), more.concat()].concat();
    let file =
        [b"VOX ", &numbers(&[150])[..], b"MAIN", &numbers(&[0, chunks.len() as u32]), &chunks].concat();
    read_vox(&Folder::new().put("a.vox", file)).map_err(|error| error.to_string())
}

#[test]
fn nodes_layers_and_frames_go_by_their_numbers() {
    let frame = |number: &[u8], place: &[u8]| dictionary(&[("_f", number), ("_t", place)]);
    let voxels = read(&[
        chunk("nSHP", &[numbers(&[9, 0, 1, 0, 0])]),
        transform(4, b"caf\xE9", 9, 0, &[frame(b"3", b"7 0 0"), frame(b"0", b"2 0 0")]),
        transform(5, b"", 9, 0, &[dictionary(&[])]),
        transform(6, b"", 9, 3, &[frame(b"0", b"0 50 0")]),
        chunk("nGRP", &[numbers(&[1, 0, 3, 4, 5, 6])]),
        transform(0, b"", 1, u32::MAX, &[dictionary(&[])]),
        chunk("LAYR", &[numbers(&[3]), dictionary(&[("_hidden", b"1")]), numbers(&[u32::MAX])]),
    ]);
    assert_eq!(voxels.map(|it| (it.size, it.voxels)), Ok(([3, 1, 1], vec![([2, 0, 0], 0), ([0, 0, 0], 0)])));
}

#[test]
fn damage_is_named_and_nesting_does_no_harm() {
    assert_says(&read(&[chunk("XYZI", &[numbers(&[u32::MAX, 0])])]).unwrap_err(), "chunk 3 is damaged");
    let nested = (0..200_000).rev().map(|inside| [b"NEST", &numbers(&[0, 12 * inside])[..]].concat());
    assert_eq!(read(&Vec::from_iter(nested)).unwrap().voxels.len(), 1);
}
