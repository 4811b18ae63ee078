//! Numbers that every format has to put right.

use glam::Vec3;

/// The direction at unit length. One that is so already keeps its bits, and one that has no length
/// or is NaN becomes zero, which stands for "none".
pub(crate) fn unit(direction: Vec3) -> Vec3 {
    if (direction.length_squared() - 1.0).abs() < 1e-5 { direction } else { direction.normalize_or_zero() }
}
