//! The operations of equations, on numbers and on ranges of them.
//!
//! Invariant: an operation's range holds its value for any numbers in its arguments' ranges, to within rounding. To
//! keep that simple, roots, logarithms and fractional powers take a negative number for zero.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

/// The least and the greatest value.
pub(crate) type Interval = [f64; 2];

const ANYTHING: Interval = [f64::NEG_INFINITY, f64::INFINITY];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Unary {
    Negate,
    Abs,
    Sqrt,
    Exp,
    Ln,
    Sin,
    Cos,
    Tan,
    Atan,
    Floor,
    Power(i32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Min,
    Max,
    Pow,
    Mod,
    Atan2,
}

fn hull<const N: usize>(values: [f64; N]) -> Interval {
    if values.iter().any(|value| value.is_nan()) {
        return ANYTHING;
    }
    values.into_iter().fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], it| [low.min(it), high.max(it)])
}

impl Unary {
    #[inline(always)]
    pub fn of(self, a: f64) -> f64 {
        match self {
            Self::Negate => -a,
            Self::Abs => a.abs(),
            Self::Sqrt => a.max(0.0).sqrt(),
            Self::Exp => a.exp(),
            Self::Ln => a.max(0.0).ln(),
            Self::Sin => a.sin(),
            Self::Cos => a.cos(),
            Self::Tan => a.tan(),
            Self::Atan => a.atan(),
            Self::Floor => a.floor(),
            Self::Power(2) => a * a,
            Self::Power(exponent) => a.powi(exponent),
        }
    }

    pub fn over(self, [low, high]: Interval) -> Interval {
        let (ends, holds_zero) = (hull([self.of(low), self.of(high)]), low <= 0.0 && high >= 0.0);
        let passes = |phase: f64, period: f64| ((low - phase) / period).ceil() * period + phase <= high;
        let wave = |crest: f64| {
            [
                if passes(crest + PI, TAU) { -1.0 } else { ends[0] },
                if passes(crest, TAU) { 1.0 } else { ends[1] },
            ]
        };
        match self {
            Self::Power(..0) if holds_zero => ANYTHING,
            Self::Abs | Self::Power(_) if holds_zero => hull([ends[0], ends[1], self.of(0.0)]),
            Self::Sin => wave(FRAC_PI_2),
            Self::Cos => wave(0.0),
            Self::Tan if passes(FRAC_PI_2, PI) => ANYTHING,
            _ => ends,
        }
    }
}

impl Binary {
    #[inline(always)]
    pub fn of(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Min => a.min(b),
            Self::Max => a.max(b),
            Self::Pow => a.max(0.0).powf(b),
            Self::Mod => a.rem_euclid(b),
            Self::Atan2 => a.atan2(b),
        }
    }

    pub fn over(self, a: Interval, b: Interval) -> Interval {
        let holds_zero = |range: Interval| range[0] <= 0.0 && range[1] >= 0.0;
        let is_in_one_period = || b[0] == b[1] && a[0].div_euclid(b[0]) == a[1].div_euclid(b[0]);
        match self {
            Self::Divide | Self::Mod if holds_zero(b) => ANYTHING,
            Self::Mod if !is_in_one_period() => [0.0, b[0].abs().max(b[1].abs())],
            Self::Atan2 if holds_zero(a) && b[0] <= 0.0 => [-PI, PI],
            _ => hull([self.of(a[0], b[0]), self.of(a[0], b[1]), self.of(a[1], b[0]), self.of(a[1], b[1])]),
        }
    }
}
