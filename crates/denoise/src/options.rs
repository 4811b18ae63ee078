use glam::UVec2;
use meshkiln_geometry::first_failed;
use meshkiln_kernels::Tuning;

use crate::Error;

/// How to denoise. A larger tolerance smooths more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Options {
    /// Whether each frame is filtered within itself.
    pub spatial: bool,
    /// Whether each frame is blended with those before it.
    pub temporal: bool,
    /// Steps of the spatial filter, each twice as wide as the last, from 1 to 8.
    pub iterations: u32,
    /// Taps along each side of a step: 3, 5 or 7.
    pub kernel: u32,
    /// The difference in normals, in radians, at which a tap counts for 1/e.
    pub normal_tolerance: f32,
    /// The same for depth, as a multiple of what the surface's slope explains.
    pub depth_tolerance: f32,
    /// The same for roughness.
    pub roughness_tolerance: f32,
    /// The same for light, in standard deviations of its noise.
    pub light_tolerance: f32,
    /// The most samples that earlier frames count for, from 1 to 1,024.
    pub history: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            spatial: true,
            temporal: true,
            iterations: 5,
            kernel: 3,
            normal_tolerance: 0.4,
            depth_tolerance: 2.0,
            roughness_tolerance: 0.5,
            light_tolerance: 2.2,
            history: 32,
        }
    }
}

impl Options {
    /// No denoising at all.
    pub fn none() -> Self {
        Self { spatial: false, temporal: false, ..Self::default() }
    }

    /// Whether either pass runs.
    pub fn is_on(&self) -> bool {
        self.spatial || self.temporal
    }

    /// Fails if a value is out of range.
    pub fn check(&self) -> Result<(), Error> {
        let is_in_range = |tolerance: f32| (1e-6..=1e6).contains(&tolerance);
        let range = "must be from 1e-6 to 1e6";
        let checks = [
            ("denoise-iterations", (1..=8).contains(&self.iterations), "must be from 1 to 8"),
            ("denoise-kernel", [3, 5, 7].contains(&self.kernel), "must be 3, 5 or 7"),
            ("denoise-normal", is_in_range(self.normal_tolerance), range),
            ("denoise-depth", is_in_range(self.depth_tolerance), range),
            ("denoise-roughness", is_in_range(self.roughness_tolerance), range),
            ("denoise-light", is_in_range(self.light_tolerance), range),
            ("denoise-history", (1..=1024).contains(&self.history), "must be from 1 to 1024"),
        ];
        first_failed(checks, |option, cause| Error::Option { option, cause })
    }

    pub(crate) fn tuning(&self, size: UVec2, picture_size: UVec2) -> Tuning {
        Tuning {
            size,
            picture_size,
            per_normal: self.normal_tolerance.powi(-2),
            per_depth: self.depth_tolerance.powi(-2),
            per_light: self.light_tolerance.powi(-2),
            roughness_scale: self.normal_tolerance / self.roughness_tolerance,
            step: 1,
            radius: self.kernel as i32 / 2,
            history: self.history as f32,
            padding: 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tolerance_out_of_range_is_told_both_ends() {
        for light_tolerance in [0.0, 1e7, f32::NAN] {
            let error = Options { light_tolerance, ..Options::default() }.check().unwrap_err();
            assert_eq!(error.to_string(), "--denoise-light must be from 1e-6 to 1e6");
        }
    }
}
