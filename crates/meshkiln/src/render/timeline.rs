//! The frames of a render, and the scene's pose in each.

use std::borrow::Cow;

use meshkiln_scene::{Hull, Scene};

use super::options::MOST_FRAMES;
use crate::{Error, RenderOptions, world};

/// When each frame is.
pub(super) struct Timeline {
    pub frames: u32,
    pub animation: Option<usize>,
    seconds_a_frame: f32,
}

impl Timeline {
    pub fn of(scene: &Scene, options: &RenderOptions) -> Result<Self, Error> {
        let animation = options.animation.as_ref().map(|name| scene.find_animation(name)).transpose()?;
        let duration = animation.map_or(0.0, |index| scene.animations[index].duration());
        let frames = options.moving_frames().unwrap_or(((duration * options.fps).round() as u32).max(1));
        if frames > MOST_FRAMES {
            return Err(Error::option(
                "fps",
                format!("gives {frames} frames, and the limit is {MOST_FRAMES}; lower it"),
            ));
        }
        Ok(Self { frames, animation, seconds_a_frame: duration / frames as f32 })
    }

    pub fn pose(&self, scene: &mut Cow<Scene>, frame: u32) -> Result<(), Error> {
        Ok(self.animation.map_or(Ok(()), |animation| {
            scene.to_mut().pose(animation, frame as f32 * self.seconds_a_frame)
        })?)
    }

    /// The hull of up to a dozen poses. The scene is left in the first.
    pub fn hull(&self, scene: &mut Cow<Scene>) -> Result<Hull, Error> {
        let poses = (0..self.animation.map_or(1, |_| self.frames)).step_by(self.frames.div_ceil(12) as usize);
        poses.rev().try_fold(Hull::default(), |hull, frame| {
            self.pose(scene, frame)?;
            Ok(hull.union(world::hull(scene)?))
        })
    }
}
