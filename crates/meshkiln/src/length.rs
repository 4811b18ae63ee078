use std::str::FromStr;

use glam::DVec3;
use meshkiln_scene::Frame;

use crate::Error;

/// A distance that is more than zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Length {
    /// In the model's own units.
    Units(f64),
    /// In hundredths of the longest side of the model's bounding box.
    Percent(f64),
}

impl Length {
    /// In the units of a model whose longest side is `size`.
    pub(crate) fn in_units(self, size: f64) -> f64 {
        match self {
            Self::Units(units) => units,
            Self::Percent(percent) => percent / 100.0 * size,
        }
    }
}

impl FromStr for Length {
    type Err = &'static str;

    /// Reads `0.01` or `0.5%`.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse =
            |number: &str| number.trim().parse().ok().filter(|&value: &f64| value.is_finite() && value > 0.0);
        let length = match text.trim_end().strip_suffix('%') {
            Some(number) => parse(number).map(Self::Percent),
            None => parse(text).map(Self::Units),
        };
        length.ok_or("expected a length above zero, such as 0.01 in the model's units or 0.5% of its size")
    }
}

/// The change of scale under which stages see a model: a power of two, so it loses nothing, that brings the
/// model's size near one, so that products of lengths stay within `f32`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    pub factor: f32,
    /// The model's size once scaled.
    size: f32,
}

impl Scale {
    pub fn for_size(size: f32) -> Self {
        let factor = Frame::around([DVec3::ZERO, DVec3::splat(size.into())]).scale as f32;
        Self { factor, size: size * factor }
    }

    /// The scaled value of an option, which may be at most `most` times the model's size.
    pub fn length(
        self,
        option: &'static str,
        length: Option<Length>,
        most: f32,
    ) -> Result<Option<f32>, Error> {
        let scaled = match length {
            None => return Ok(None),
            Some(Length::Units(units)) => (units * f64::from(self.factor)) as f32,
            Some(Length::Percent(percent)) => (percent / 100.0) as f32 * self.size,
        };
        if scaled > 0.0 && scaled <= most * self.size {
            return Ok(Some(scaled));
        }
        if !self.size.is_normal() {
            return Err(meshkiln_bake::Error::NoSurface.into());
        }
        let (limit, percent) = (most * self.size / self.factor, most * 100.0);
        Err(Error::option(
            option,
            format!("must be above zero and at most {limit} ({percent}% of this model's size)"),
        ))
    }
}
