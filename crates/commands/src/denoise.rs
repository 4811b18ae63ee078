//! The denoiser's options.

use clap::{Args, ValueEnum};
use meshkiln::DenoiseOptions;

#[derive(Args)]
#[command(next_help_heading = "Denoising")]
pub struct DenoiseArgs {
    /// Which passes run. The temporal one needs several frames
    #[arg(long, value_enum, value_name = "PASSES", default_value_t = Passes::Both, ignore_case = true)]
    denoise: Passes,
    /// Steps of the spatial filter, each twice as wide as the last
    #[arg(long, value_name = "N", default_value_t = DenoiseOptions::default().iterations)]
    denoise_iterations: u32,
    /// Taps along each side of a step: 3, 5 or 7
    #[arg(long, value_name = "TAPS", default_value_t = DenoiseOptions::default().kernel)]
    denoise_kernel: u32,
    /// The difference in normals that stops the filter
    #[arg(long, value_name = "RADIANS", default_value_t = DenoiseOptions::default().normal_tolerance)]
    denoise_normal: f32,
    /// The difference in depth that does, as a multiple of what the slope explains
    #[arg(long, value_name = "TIMES", default_value_t = DenoiseOptions::default().depth_tolerance)]
    denoise_depth: f32,
    /// The difference in roughness that does
    #[arg(long, value_name = "STEP", default_value_t = DenoiseOptions::default().roughness_tolerance)]
    denoise_roughness: f32,
    /// The difference in light that does, in standard deviations of the noise
    #[arg(long, value_name = "TIMES", default_value_t = DenoiseOptions::default().light_tolerance)]
    denoise_light: f32,
    /// The most samples that earlier frames count for; an eighth of it while the light changes
    #[arg(long, value_name = "SAMPLES", default_value_t = DenoiseOptions::default().history)]
    denoise_history: u32,
}

#[derive(Clone, Copy, ValueEnum)]
enum Passes {
    None,
    Spatial,
    Temporal,
    Both,
}

impl DenoiseArgs {
    pub fn options(&self) -> DenoiseOptions {
        DenoiseOptions {
            spatial: matches!(self.denoise, Passes::Spatial | Passes::Both),
            temporal: matches!(self.denoise, Passes::Temporal | Passes::Both),
            iterations: self.denoise_iterations,
            kernel: self.denoise_kernel,
            normal_tolerance: self.denoise_normal,
            depth_tolerance: self.denoise_depth,
            roughness_tolerance: self.denoise_roughness,
            light_tolerance: self.denoise_light,
            history: self.denoise_history,
        }
    }
}
