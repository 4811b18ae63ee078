//! A path tracer for the glTF material model.
//!
//! Light a packed scene to get a [`Stage`], and hand that to a [`Renderer`] for one frame after another. The logic
//! for one path is in `meshkiln-kernels`; this crate prepares what it reads and runs it in passes.

mod albedos;
mod film;
mod framing;
mod lamps;
mod options;
mod picture;
mod renderer;
mod sky;
mod stage;
mod studio;
mod tonemap;
mod view;

pub use albedos::albedo_tables;
pub use film::gather;
pub use framing::best_direction;
pub use lamps::{lamps, sun};
pub use options::{Background, MAX_SAMPLES, Options};
pub use picture::{Pass, Picture};
pub use renderer::{Renderer, compile};
pub use sky::Sky;
pub use stage::Stage;
pub use tonemap::Tonemap;
pub use view::{Lens, View};

/// Why nothing was rendered.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// An option is out of range.
    #[error("--{option} {cause}")]
    Option {
        /// Its name on the command line.
        option: &'static str,
        /// What would be right.
        cause: &'static str,
    },
    /// The denoiser refused.
    #[error(transparent)]
    Denoise(meshkiln_denoise::Error),
    /// The GPU could not do it.
    #[error(transparent)]
    Device(#[from] meshkiln_compute::Error),
    /// The caller stopped the job.
    #[error(transparent)]
    Cancelled(#[from] meshkiln_geometry::Cancelled),
}

impl From<meshkiln_denoise::Error> for Error {
    fn from(error: meshkiln_denoise::Error) -> Self {
        match error {
            meshkiln_denoise::Error::Option { option, cause } => Self::Option { option, cause },
            meshkiln_denoise::Error::Device(error) => Self::Device(error),
            other => Self::Denoise(other),
        }
    }
}
