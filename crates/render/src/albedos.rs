//! Integrates the kernels' own lobes into the tables that make the material model conserve energy.

use std::f32::consts::PI;
use std::sync::LazyLock;

use glam::{Vec2, Vec3A, Vec4};
use meshkiln_kernels::{ALBEDO_SIDE, GLASS_TABLES, Ggx, fresnel, on_circle, schlick, sheen_lobe};

const SIDE: usize = ALBEDO_SIDE as usize;
/// A Fibonacci lattice: its points, and the step between their second coordinates.
const POINTS: (u32, u32) = (144, 89);

/// The tables. Those for sheen and for glass take tens of milliseconds, so they are made only if asked for.
pub fn albedo_tables(with_sheen: bool, with_glass: bool) -> Vec<Vec4> {
    static PLAIN: LazyLock<Vec<Vec4>> = LazyLock::new(|| first_table(false));
    static SHEEN: LazyLock<Vec<Vec4>> = LazyLock::new(|| first_table(true));
    static GLASS: LazyLock<Vec<Vec4>> = LazyLock::new(|| {
        let glass_table = |index: u32| {
            let ior = 1.0 + (index as f32 / 4.0).powi(2).max(0.005);
            table(move |ggx, _| Vec4::new(glass(ggx, ior), glass(ggx, 1.0 / ior), 0.0, 0.0))
        };
        (0..GLASS_TABLES).flat_map(glass_table).collect()
    });
    [if with_sheen { &SHEEN } else { &PLAIN }.as_slice(), if with_glass { &GLASS } else { &[] }].concat()
}

/// The mean of `value` over the unit square, with points crowded towards both ends of x, where lobes have tails.
fn mean(value: impl Fn(Vec2) -> Vec2) -> Vec2 {
    let (count, step) = POINTS;
    let term = |index: u32| {
        let u = (Vec2::new(index as f32, (index * step % count) as f32) + 0.5) / count as f32;
        value(Vec2::new(u.x * u.x * (3.0 - 2.0 * u.x), u.y)) * (6.0 * u.x * (1.0 - u.x))
    };
    (0..count).map(term).sum::<Vec2>() / count as f32
}

fn table(entry: impl Fn(&Ggx, f32) -> Vec4) -> Vec<Vec4> {
    let entry = |index: usize| {
        let place = Vec2::new((index % SIDE) as f32, (index / SIDE) as f32) / (SIDE - 1) as f32;
        let cosine = (place.x * place.x).max(1e-3);
        let wo = Vec3A::new((1.0 - cosine * cosine).sqrt(), 0.0, cosine);
        entry(&Ggx::new(Vec3A::Z, Vec3A::X, Vec2::splat(place.y * place.y), wo), place.y)
    };
    (0..SIDE * SIDE).map(entry).collect()
}

fn first_table(with_sheen: bool) -> Vec<Vec4> {
    let mut entries = table(|ggx, roughness| {
        let white = mean(|u| {
            let wi = ggx.mirrored(ggx.visible_normal(u, true));
            let lobe = ggx.reflection(wi);
            if wi.z > 0.0 {
                Vec2::new(1.0, schlick(lobe.cosine)) * lobe.value / lobe.bounded_pdf
            } else {
                Vec2::ZERO
            }
        });
        let sheen = |u: Vec2| {
            let wi = (on_circle(u.y) * (1.0 - u.x * u.x).sqrt()).extend(u.x).into();
            Vec2::splat(2.0 * PI * sheen_lobe(ggx.wo, wi, roughness))
        };
        Vec4::new(white.x.min(1.0), white.y, 0.0, if with_sheen { mean(sheen).x } else { 0.0 })
    });
    for row in entries.chunks_mut(SIDE) {
        // Columns step by the cosine's root, so the cosine-weighted mean weighs them by the cube of that.
        let weight = |column: usize| (column as f32).powi(3) * if column == SIDE - 1 { 0.5 } else { 1.0 };
        let overall = (0..SIDE).map(|column| row[column].x * weight(column)).sum::<f32>()
            / (0..SIDE).map(weight).sum::<f32>();
        row.iter_mut().for_each(|entry| entry.z = overall);
    }
    entries
}

fn glass(ggx: &Ggx, eta: f32) -> f32 {
    let kept = |u: Vec2| {
        let h = ggx.visible_normal(u, false);
        let (reflectance, mirrored, bent) = (fresnel(ggx.wo.dot(h), eta), ggx.mirrored(h), ggx.bent(h, eta));
        let back = if mirrored.z > 0.0 { reflectance * ggx.unshadowed(mirrored) } else { 0.0 };
        Vec2::splat(back + if bent.z < 0.0 { (1.0 - reflectance) * ggx.unshadowed(bent) } else { 0.0 })
    };
    mean(kept).x.clamp(0.05, 1.0)
}
