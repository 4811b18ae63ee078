//! Reduces a scene's meshes together, keeping their attributes and everything else in the scene.
//!
//! All the meshes compete for one budget: the edge that collapses next is the one, in any of them, that changes
//! the picture least for each drawn triangle that it saves. The change is a quadric over position, normals, UVs,
//! colours and motion, after Hoppe, "New Quadric Metric for Simplifying Meshes with Appearance Attributes"
//! (1999), weighed by how often rays from outside meet the surface and by the contrast of its textures there.
//!
//! Invariants: vertices that coincide move as one, across primitives and meshes, so no crack opens; and every
//! primitive keeps a triangle. Topology is not kept: small pieces of a primitive vanish, and holes close.

mod channels;
mod collapse;
mod contacts;
mod edge;
mod form;
mod parts;
mod passes;
mod price;
mod rebuild;
mod sight;
mod state;

use meshkiln_geometry::{Cancelled, Progress};
use meshkiln_scene::Scene;
pub use parts::Parts;
pub use sight::Sight;
use state::{State, Tolerance};

/// How many times its root-mean-square error the surface around a vertex may be off.
const PEAK_OVER_MEAN: f32 = 3.0;
/// Under a budget: how far a surface and a border have moved when they are plainly wrong, in mean edges.
const SURFACE_TOLERANCE: f32 = 0.4;
const BORDER_TOLERANCE: f32 = 0.5;

/// A scene with fewer triangles.
#[derive(Clone, Debug)]
pub struct Reduced {
    /// The scene. It is over the budget only if that leaves some primitive without a triangle.
    pub scene: Scene,
    /// Whether the budget could be met only by moving borders along which copies of a mesh meet other surfaces.
    pub may_have_cracks: bool,
}

impl Parts<'_> {
    /// The scene with as few triangles as keep it, and its textures, within about `error` of where they are.
    /// That is in the scene's units, and holds for hidden surfaces too.
    pub fn within(&self, error: f64, progress: &Progress) -> Result<Reduced, Cancelled> {
        let error = ((error * self.frame.scale) as f32).clamp(1e-9, 1e3);
        let tolerance = Tolerance { surface: error, border: error, mean_cost: PEAK_OVER_MEAN.powi(-2) };
        let mut state = State::new(self, &Sight::even(self, error), tolerance);
        state.reduce(0, progress)?;
        Ok(Reduced { scene: state.rebuild(), may_have_cracks: false })
    }

    /// The scene in at most `budget` drawn triangles.
    pub fn in_budget(&self, budget: u64, sight: &Sight, progress: &Progress) -> Result<Reduced, Cancelled> {
        let edge = (2.0 * sight.area() / budget.max(1) as f32).sqrt().max(1e-6);
        let tolerance = Tolerance {
            surface: SURFACE_TOLERANCE * edge,
            border: BORDER_TOLERANCE * edge,
            mean_cost: f32::MAX,
        };
        let mut state = State::new(self, sight, tolerance);
        state.reduce(budget, progress)?;
        let may_have_cracks = state.drawn > budget;
        if may_have_cracks {
            state.keeps_contacts = false;
            state.reduce(budget, progress)?;
        }
        Ok(Reduced { scene: state.rebuild(), may_have_cracks })
    }
}
