//! How far apart two models are, in shape and in looks.

mod distance;
mod flip;
mod looks;

pub use distance::{Distances, distances};
pub use flip::flip;
pub use looks::{Looks, Options, looks};
