//! Logic for one ray, texel or pixel, written once.
//!
//! The files in `portable` keep to the subset of Rust that `meshkiln-shader` describes. The CPU calls them
//! directly, and the build script prints them as [`WGSL`]. Each entry point gets a struct of the same name
//! that implements [`Kernel`], which `meshkiln-compute` runs on either.
//!
//! Everything on a hot path is `#[inline(always)]`, so that it is compiled into the caller's loop once for
//! each instruction set. A GPU may fuse multiplications and additions and flush denormals, so the two
//! back ends agree within rounding, not to the bit.

mod interface;
mod portable {
    pub mod atlas;
    pub mod bake;
    pub mod bsdf;
    pub mod bvh;
    pub mod camera;
    pub mod display;
    pub mod element;
    pub mod film;
    pub mod ggx;
    pub mod ground;
    pub mod inspect;
    pub mod layers;
    pub mod lights;
    pub mod lobes;
    pub mod material;
    pub mod maths;
    pub mod path;
    pub mod pixel;
    pub mod preview;
    pub mod probe;
    pub mod projection;
    pub mod sequence;
    pub mod shot;
    pub mod signals;
    pub mod spatial;
    pub mod surface;
    pub mod survey;
    pub mod temporal;
    pub mod texture;
    pub mod triangle;
    pub mod voxel_look;
    pub mod voxels;
    pub mod world;
}

use glam::{UVec4, Vec2, Vec4};
pub use interface::{Binding, BindingKind, Kernel, Paged, Resource, Slot};
pub use portable::{
    atlas::*, bake::*, bsdf::*, bvh::*, camera::*, display::*, element::*, film::*, ggx::*, ground::*,
    inspect::*, layers::*, lights::*, lobes::*, material::*, maths::*, path::*, pixel::*, preview::*,
    probe::*, projection::*, sequence::*, shot::*, signals::*, spatial::*, surface::*, survey::*,
    temporal::*, texture::*, triangle::*, voxel_look::*, voxels::*, world::*,
};

/// Every kernel, as one WGSL module.
pub const WGSL: &str = include_str!(concat!(env!("OUT_DIR"), "/kernels.wgsl"));

include!(concat!(env!("OUT_DIR"), "/glue.rs"));
