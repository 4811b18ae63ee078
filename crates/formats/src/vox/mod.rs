//! MagicaVoxel `.vox` files, as a plain list of coloured voxels.

mod chunks;
mod materials;
mod palette;
mod read;
mod tree;
mod write;

use meshkiln_voxel::Substance;
pub use read::{read_vox, stored_counts};
pub use write::{MAX_VOX_SIDE, write_vox};

/// Coloured voxels in a box, with z up.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Voxels {
    /// The box's extents.
    pub size: [u32; 3],
    /// Each filled voxel's position, and its index into `palette`.
    pub voxels: Vec<([u32; 3], u32)>,
    /// Colours in sRGB, with alpha.
    pub palette: Vec<[u8; 4]>,
    /// What each colour is made of; empty if all are plain. The colours are those of `palette`.
    pub materials: Vec<Substance>,
}
