//! Keyframes, sampled as appendix C of the glTF specification prescribes.

use glam::{DQuat, DVec3, DVec4};

use crate::validate::check_index;
use crate::{Error, Scene};

/// Channels that play together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Animation {
    /// The name in the file; may be empty.
    pub name: String,
    /// One for each property that moves.
    pub channels: Vec<Channel>,
}

/// The keyframes of one property of one node.
#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    /// Index into the scene's nodes.
    pub node: usize,
    /// What moves.
    pub property: Property,
    /// What happens between keys.
    pub interpolation: Interpolation,
    /// Seconds, in rising order; at least one.
    pub times: Vec<f32>,
    /// The property's numbers for each key. A cubic spline has three lots a key: the slope going in,
    /// the value, and the slope going out.
    pub values: Vec<f32>,
}

/// What a channel moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    /// Three numbers.
    Translation,
    /// A quaternion: x, y, z, w.
    Rotation,
    /// Three numbers.
    Scale,
    /// One number for each morph target.
    MorphWeights,
}

/// What happens between keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interpolation {
    /// The earlier key holds.
    Step,
    /// A straight line, or the shortest arc for rotations.
    Linear,
    /// A Hermite spline.
    CubicSpline,
}

impl Animation {
    /// The time of the last key, in seconds.
    pub fn duration(&self) -> f32 {
        self.channels.iter().filter_map(|channel| channel.times.last()).fold(0.0, |end, &time| end.max(time))
    }
}

impl Channel {
    /// How many lots of numbers `values` has for each key.
    pub fn lots_per_key(&self) -> usize {
        if self.interpolation == Interpolation::CubicSpline { 3 } else { 1 }
    }

    /// How many numbers a lot has.
    fn width(&self) -> usize {
        self.values.len() / (self.times.len() * self.lots_per_key()).max(1)
    }

    /// The property at each key, without the slopes of a spline.
    pub fn keys(&self) -> impl Iterator<Item = &[f32]> {
        let lots = self.lots_per_key();
        self.values.chunks(self.width().max(1)).skip(lots / 2).step_by(lots)
    }

    /// The property at `time`. The first and last keys hold before and after.
    fn sample(&self, time: f32) -> Vec<f64> {
        let (lots, width) = (self.lots_per_key(), self.width());
        let lot = |index: usize| self.values[index * width..][..width].iter().map(|&x| f64::from(x));
        let value = |key: usize| lot(key * lots + lots / 2).collect::<Vec<_>>();

        let after = self.times.partition_point(|&key| key <= time);
        let before = after.saturating_sub(1);
        if after == 0 || after == self.times.len() || self.interpolation == Interpolation::Step {
            return value(before);
        }
        let span = f64::from(self.times[after]) - f64::from(self.times[before]);
        let t = (f64::from(time) - f64::from(self.times[before])) / span;
        let (from, to) = (value(before), value(after));
        if self.interpolation == Interpolation::CubicSpline {
            let slopes = lot(before * 3 + 2).zip(lot(after * 3));
            let blend = t * t * (3.0 - 2.0 * t);
            let hermite = |((from, to), (leaving, arriving)): ((&f64, &f64), (f64, f64))| {
                from + (to - from) * blend + span * t * (1.0 - t) * ((1.0 - t) * leaving - t * arriving)
            };
            from.iter().zip(&to).zip(slopes).map(hermite).collect()
        } else if self.property == Property::Rotation {
            rotation(&from).slerp(rotation(&to), t).to_array().to_vec()
        } else {
            from.iter().zip(&to).map(|(from, to)| from + (to - from) * t).collect()
        }
    }
}

fn rotation(numbers: &[f64]) -> DQuat {
    DQuat::from_vec4(DVec4::from_slice(numbers).normalize_or(DVec4::W))
}

impl Scene {
    /// The animation with this name, or else with this index.
    pub fn find_animation(&self, name: &str) -> Result<usize, Error> {
        let named = self.animations.iter().position(|animation| animation.name == name);
        named.or(name.parse().ok().filter(|&index| index < self.animations.len())).ok_or_else(|| {
            let label = |(index, animation): (usize, &Animation)| match animation.name.as_str() {
                "" => index.to_string(),
                name => name.to_owned(),
            };
            let known = self.animations.iter().enumerate().map(label).collect();
            Error::NoSuchAnimation { name: name.to_owned(), known }
        })
    }

    /// Moves the nodes and morph weights to where an animation has them after `time` seconds.
    pub fn pose(&mut self, animation: usize, time: f32) -> Result<(), Error> {
        check_index("the pose", "animation", Some(animation), self.animations.len())?;
        self.validate_animation(animation)?;
        for channel in &self.animations[animation].channels {
            let value = channel.sample(time);
            let node = &mut self.nodes[channel.node];
            let mut trs = node.trs();
            match channel.property {
                Property::Translation => trs.translation = DVec3::from_slice(&value),
                Property::Rotation => trs.rotation = rotation(&value),
                Property::Scale => trs.scale = DVec3::from_slice(&value),
                Property::MorphWeights => {
                    node.morph_weights = value.iter().map(|&weight| weight as f32).collect();
                    continue;
                }
            }
            node.set_trs(trs);
        }
        Ok(())
    }
}
