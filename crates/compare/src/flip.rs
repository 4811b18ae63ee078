//! The perceived difference between two pictures, after Andersson et al., "FLIP: A Difference Evaluator for
//! Alternating Images" (2020), in its form for low dynamic range.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use glam::{Mat3A, UVec2, Vec3A};
use meshkiln_compute::with_simd;

/// Those of a 4K monitor 0.7 m wide, seen from 0.7 m.
const PIXELS_A_DEGREE: f32 = 67.0206;
const RADIUS: usize = 10;
type Taps = [f32; 2 * RADIUS + 1];

const TO_XYZ: Mat3A = Mat3A::from_cols_array(&[
    0.412_386_6,
    0.212_636_8,
    0.019_330_6,
    0.357_591_5,
    0.715_183,
    0.119_197_2,
    0.180_450_5,
    0.072_180_2,
    0.950_372_6,
]);

fn taps(weight: impl Fn(f32) -> f32) -> Taps {
    std::array::from_fn(|tap| weight(tap as f32 - RADIUS as f32))
}

/// `taps`, with the positive ones summing to one and the negative ones to minus one.
fn balanced(taps: Taps) -> Taps {
    let sum = |sign: f32| taps.iter().map(|tap| (tap * sign).max(0.0)).sum::<f32>();
    taps.map(|tap| tap / sum(tap.signum()).max(1e-30))
}

#[inline(always)]
fn weighted_sum<'a>(sums: &mut [f32], taps: &Taps, row: impl Fn(usize) -> &'a [f32]) {
    for (tap, &weight) in taps.iter().enumerate().filter(|(_, weight)| weight.abs() > 1e-7) {
        sums.iter_mut().zip(row(tap)).for_each(|(sum, value)| *sum += weight * value);
    }
}

/// `plane` filtered along both axes, with its border repeated.
fn filtered(plane: &[f32], width: usize, across: &Taps, down: &Taps) -> Vec<f32> {
    let (height, mut result, mut line) =
        (plane.len() / width, vec![0.0; plane.len()], vec![0.0; width + 2 * RADIUS]);
    with_simd(
        #[inline(always)]
        || {
            for (y, row) in result.chunks_mut(width).enumerate() {
                line.fill(0.0);
                let source =
                    |tap: usize| &plane[(y + tap).saturating_sub(RADIUS).min(height - 1) * width..][..width];
                weighted_sum(&mut line[RADIUS..RADIUS + width], down, source);
                let (first, last) = (line[RADIUS], line[RADIUS + width - 1]);
                line[..RADIUS].fill(first);
                line[RADIUS + width..].fill(last);
                weighted_sum(row, across, |tap| &line[tap..]);
            }
        },
    );
    result
}

/// CIELAB, with chroma fading in the dark (the Hunt effect).
fn hunt_lab(rgb: Vec3A) -> Vec3A {
    const KNEE: f32 = 6.0 / 29.0;
    let root = |share: f32| {
        if share > KNEE.powi(3) { share.cbrt() } else { share / (3.0 * KNEE * KNEE) + 4.0 / 29.0 }
    };
    let f = (TO_XYZ * rgb / (TO_XYZ * Vec3A::ONE)).map(root);
    let lightness = 116.0 * f.y - 16.0;
    Vec3A::new(lightness, 5.0 * lightness * (f.x - f.y), 2.0 * lightness * (f.y - f.z))
}

fn colour_distance(a: Vec3A, b: Vec3A) -> f32 {
    let step = hunt_lab(a) - hunt_lab(b);
    (step.x.abs() + (step.y * step.y + step.z * step.z).sqrt()).powf(0.7)
}

/// A picture as the eye resolves it.
struct Seen {
    colours: Vec<Vec3A>,
    edges: Vec<f32>,
    points: Vec<f32>,
}

impl Seen {
    fn of(rgb: &[Vec3A], width: usize) -> Self {
        let (white, from_xyz) = (TO_XYZ * Vec3A::ONE, TO_XYZ.inverse());
        let opponent = |pick: fn(Vec3A) -> f32| -> Vec<f32> {
            rgb.iter().map(|colour| pick(TO_XYZ * colour.clamp(Vec3A::ZERO, Vec3A::ONE) / white)).collect()
        };
        let (luma, red, blue) = (opponent(|c| c.y), opponent(|c| c.x - c.y), opponent(|c| c.y - c.z));
        let bell = |spread: f32| taps(|x| (-(PI * x / PIXELS_A_DEGREE).powi(2) / spread).exp());
        let blurred = |plane: &[f32], spread: f32| {
            filtered(plane, width, &balanced(bell(spread)), &balanced(bell(spread)))
        };
        let strength = |height: f32, spread: f32| {
            height * (PI / spread).sqrt() * bell(spread).iter().sum::<f32>().powi(2)
        };
        let wide_share = strength(34.1, 0.04) / (strength(34.1, 0.04) + strength(13.5, 0.025));
        let planes =
            [blurred(&luma, 0.0047), blurred(&red, 0.0053), blurred(&blue, 0.04), blurred(&blue, 0.025)];
        let colour = |at: usize| {
            let (y, blue) = (planes[0][at], planes[2][at] * wide_share + planes[3][at] * (1.0 - wide_share));
            (from_xyz * (Vec3A::new(y + planes[1][at], y, y - blue) * white)).clamp(Vec3A::ZERO, Vec3A::ONE)
        };

        let sigma = 0.041 * PIXELS_A_DEGREE;
        let gaussian =
            |x: f32| if x.abs() <= (3.0 * sigma).ceil() { (-0.5 * (x / sigma).powi(2)).exp() } else { 0.0 };
        let feature = |shape: &dyn Fn(f32) -> f32| {
            let (along, across) = (balanced(taps(|x| shape(x) * gaussian(x))), balanced(taps(gaussian)));
            let (x, y) = (filtered(&luma, width, &along, &across), filtered(&luma, width, &across, &along));
            x.iter().zip(y).map(|(x, y)| (x * x + y * y).sqrt()).collect()
        };
        Self {
            colours: (0..rgb.len()).map(colour).collect(),
            edges: feature(&|x| -x),
            points: feature(&|x| (x / sigma).powi(2) - 1.0),
        }
    }
}

/// The error of each pixel, from 0 for none to 1, between two pictures of `size` in linear sRGB.
///
/// # Panics
/// If a picture does not have that many pixels.
pub fn flip(reference: &[Vec3A], test: &[Vec3A], size: UVec2) -> Vec<f32> {
    assert!(
        [reference, test].iter().all(|picture| picture.len() == size.element_product() as usize),
        "sizes differ"
    );
    let (a, b) = rayon::join(|| Seen::of(reference, size.x as usize), || Seen::of(test, size.x as usize));
    let most = colour_distance(Vec3A::Y, Vec3A::Z);
    let error = |at: usize| {
        if a.colours[at] == b.colours[at] {
            return 0.0;
        }
        let share = colour_distance(a.colours[at], b.colours[at]) / most;
        let colour = if share < 0.4 { share * (0.95 / 0.4) } else { 0.95 + 0.05 * (share - 0.4) / 0.6 };
        let feature = (a.edges[at] - b.edges[at]).abs().max((a.points[at] - b.points[at]).abs());
        colour.powf(1.0 - (feature * FRAC_1_SQRT_2).sqrt())
    };
    (0..reference.len()).map(error).collect()
}
