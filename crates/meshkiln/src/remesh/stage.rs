//! The stages of the main job, and the first of them that each option has a say in.
//!
//! An option that is not named here counts as one of the first stage, so a kept result is never stale.

use crate::{Error, Paint, PaintOptions, RemeshOptions};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Flattening, the tree and the textures.
    Load,
    /// Sorting the triangles by their roles.
    Sort,
    /// Remeshing and simplifying. The grid follows the budget, so neither runs without the other.
    Shape,
    Chart,
    Pack,
    Bake,
    Light,
}

impl Stage {
    /// The first stage whose result differs between `old` and `new`.
    pub fn first_changed(old: &RemeshOptions, new: &RemeshOptions) -> Self {
        let mut mixed = old.clone();
        // From the last stage back, each takes its options from `new`, until none is left that differs.
        let stages = [Self::Light, Self::Bake, Self::Pack, Self::Chart, Self::Shape, Self::Sort];
        let is_enough = |stage: &Self| {
            stage.copy_options(new, &mut mixed);
            mixed == *new
        };
        stages.into_iter().find(is_enough).unwrap_or(Self::Load)
    }

    fn copy_options(self, from: &RemeshOptions, to: &mut RemeshOptions) {
        let PaintOptions { mode, texture, padding, maps, max_distance, cage, core_materials, light } =
            from.paint;
        match self {
            Self::Light => to.paint.light = light,
            Self::Bake => to.paint = PaintOptions { maps, max_distance, cage, core_materials, ..to.paint },
            Self::Pack => to.paint = PaintOptions { texture, padding, ..to.paint },
            Self::Chart => to.crease = from.crease,
            Self::Shape => {
                (to.triangles, to.error, to.screen_size) = (from.triangles, from.error, from.screen_size);
                (to.no_simplify, to.regularize) = (from.no_simplify, from.regularize);
                (to.quality, to.resolution, to.thickness) = (from.quality, from.resolution, from.thickness);
            }
            Self::Sort => {
                (to.watertight, to.open, to.shell) = (from.watertight, from.open, from.shell);
                to.keep.clone_from(&from.keep);
                // Without paint, the textures are not loaded.
                if ![mode, to.paint.mode].contains(&Paint::None) {
                    to.paint.mode = mode;
                }
            }
            Self::Load => {}
        }
    }

    /// What reports call it.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Load => &["load"],
            Self::Sort => &["prepare"],
            Self::Shape => &["remesh", "simplify"],
            Self::Chart => &["chart"],
            Self::Pack => &["pack"],
            Self::Bake => &["bake"],
            Self::Light => &["light"],
        }
    }
}

/// What `slot` holds, once `make` has filled it if it was empty.
pub fn filled<T>(slot: &mut Option<T>, make: impl FnOnce() -> Result<T, Error>) -> Result<&mut T, Error> {
    let value = slot.take().map_or_else(make, Ok)?;
    Ok(slot.insert(value))
}
