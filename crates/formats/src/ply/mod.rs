//! Stanford PLY, as text and in both byte orders.

mod elements;
mod header;
mod read;
mod rows;
mod write;

pub(crate) use read::read;
pub(crate) use write::{sole_texture, write};
