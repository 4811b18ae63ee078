//! Makes the pictures that the window shows.

mod camera;
mod canvas;
mod easel;
mod splats;

pub use camera::Camera;
pub use canvas::Subject;
pub use easel::{Easel, Order};
use eframe::egui::{Color32, ColorImage};
use meshkiln::glam::Vec3;
use meshkiln::scene::Pixels;
pub use splats::Splats;

/// The linear colour behind a model: dark enough for pale points, and pale enough for black paint.
pub const BACKDROP: Vec3 = Vec3::new(0.047, 0.05, 0.058);

pub fn image_of(pixels: &Pixels) -> ColorImage {
    let colours = pixels.rgba.iter().map(|&[r, g, b, a]| Color32::from_rgba_unmultiplied(r, g, b, a));
    ColorImage::new([pixels.width as usize, pixels.height as usize], colours.collect())
}
