//! What a voxel holds.

use std::sync::LazyLock;

use glam::{Vec2, Vec3, Vec3A};
use meshkiln_geometry::srgb::srgb_to_linear;

/// The attributes of a voxel, or the filtered ones of a larger cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Voxel {
    /// Index into the palette.
    pub material: u16,
    /// sRGB. It takes the place of the material's colour.
    pub colour: [u8; 3],
    /// Which way the surface faces.
    pub normal: Normal,
}

/// A direction on the octahedral map, to within a degree; or none, as inside a solid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Normal(pub [u8; 2]);

impl Normal {
    /// No direction.
    pub const NONE: Self = Self([0; 2]);
    /// Steps from the map's centre, at 128, to its edge. A multiple of four keeps the axes exact in files.
    const REACH: f32 = 124.0;

    /// The code of a vector of any length; none for zero.
    #[inline]
    pub fn new(vector: Vec3) -> Self {
        let on_octahedron = vector / vector.abs().element_sum();
        if !on_octahedron.is_finite() {
            return Self::NONE;
        }
        let mut flat = on_octahedron.truncate();
        if vector.z < 0.0 {
            flat = (1.0 - Vec2::new(flat.y, flat.x).abs()).copysign(flat);
        }
        Self((flat * Self::REACH + 128.5).to_array().map(|step| step as u8))
    }

    /// The unit vector; zero for none.
    #[inline]
    pub fn vector(self) -> Vec3 {
        let flat = (Vec2::from(self.0.map(f32::from)) - 128.0) * (1.0 / Self::REACH);
        let z = 1.0 - flat.abs().element_sum();
        let unfolded = (flat - Vec2::splat(z.min(0.0)).copysign(flat)).extend(z);
        if self == Self::NONE { Vec3::ZERO } else { unfolded.normalize() }
    }
}

/// An entry of a palette.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Substance {
    /// sRGB, for voxels with no colour of their own.
    pub colour: [u8; 3],
    /// Perceptual roughness, 0 to 1.
    pub roughness: f32,
    /// 0 for a dielectric, 1 for a metal.
    pub metalness: f32,
    /// The radiance that a voxel emits, as a multiple of its colour.
    pub emission: f32,
    /// The share of unreflected light that passes through, 0 to 1.
    pub transmission: f32,
    /// The index of refraction.
    pub ior: f32,
}

impl Default for Substance {
    /// Light grey and matte.
    fn default() -> Self {
        Self { colour: [204; 3], roughness: 0.9, metalness: 0.0, emission: 0.0, transmission: 0.0, ior: 1.5 }
    }
}

impl Substance {
    /// Roughness, metalness, emission, transmission and the index of refraction.
    pub fn finish(&self) -> [f32; 5] {
        [self.roughness, self.metalness, self.emission, self.transmission, self.ior]
    }

    /// The substance of this colour and [`finish`](Self::finish), with each number brought into its range.
    pub fn new(colour: [u8; 3], finish: [f32; 5]) -> Self {
        let [roughness, metalness, emission, transmission, ior] = finish.map(|number| number.max(0.0));
        let [roughness, metalness, transmission] = [roughness, metalness, transmission].map(|it| it.min(1.0));
        Self {
            colour,
            roughness,
            metalness,
            emission: emission.min(1e9),
            transmission,
            ior: ior.clamp(1.0, 5.0),
        }
    }
}

/// Which attributes a tree keeps beside its structure.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Streams {
    /// Without them, every voxel is of the palette's first material.
    pub materials: bool,
    /// Without them, every voxel has its material's colour.
    pub colours: bool,
    /// Without them, every normal is none.
    pub normals: bool,
}

impl Streams {
    /// Structure alone.
    pub const NONE: Self = Self { materials: false, colours: false, normals: false };
    /// Everything.
    pub const ALL: Self = Self { materials: true, colours: true, normals: true };

    /// The names of those that are kept.
    pub fn names(self) -> Vec<&'static str> {
        let all = [("materials", self.materials), ("colours", self.colours), ("normals", self.normals)];
        all.into_iter().filter_map(|(name, is_kept)| is_kept.then_some(name)).collect()
    }

    /// The streams for which `keep` is true, given whether each of the two has them.
    pub fn zip(self, other: Self, keep: impl Fn(bool, bool) -> bool) -> Self {
        Self {
            materials: keep(self.materials, other.materials),
            colours: keep(self.colours, other.colours),
            normals: keep(self.normals, other.normals),
        }
    }
}

/// Steps of the square root of a linear value, which are nearly even in sRGB.
const ROOTS: usize = 2048;

static LINEAR: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|byte| srgb_to_linear(byte as f32 / 255.0)));

static SRGB: LazyLock<[u8; ROOTS]> = LazyLock::new(|| {
    let borders = Vec::from_iter(LINEAR.windows(2).map(|pair| pair[0].midpoint(pair[1])));
    let value = |root: usize| (root as f32 / (ROOTS - 1) as f32).powi(2);
    std::array::from_fn(|root| borders.partition_point(|&border| border < value(root)) as u8)
});

/// An sRGB colour in linear light.
#[inline]
pub fn linear(colour: [u8; 3]) -> Vec3A {
    let table = &*LINEAR;
    Vec3A::from(colour.map(|byte| table[usize::from(byte)]))
}

/// The nearest sRGB colour to a linear one.
#[inline]
pub fn srgb(colour: Vec3A) -> [u8; 3] {
    let roots = colour.max(Vec3A::ZERO).min(Vec3A::ONE).sqrt() * (ROOTS - 1) as f32 + 0.5;
    let table = &*SRGB;
    roots.to_array().map(|root| table[usize::from(root as u16) % ROOTS])
}

impl Voxel {
    /// What stands for several voxels: their mean colour and normal, and the material of most of them. Those with
    /// no normal are taken to be hidden, and count only if all are.
    #[inline]
    pub fn mean(voxels: impl Iterator<Item = Self> + Clone) -> Self {
        let has_surface = voxels.clone().any(|voxel| voxel.normal != Normal::NONE);
        let (mut colour, mut normal, mut count) = (Vec3A::ZERO, Vec3::ZERO, 0.0);
        let (mut material, mut lead) = (0, 0);
        let mut last = (Normal::NONE, Vec3::ZERO);
        for voxel in voxels.filter(|voxel| !has_surface || voxel.normal != Normal::NONE) {
            if voxel.normal != last.0 {
                last = (voxel.normal, voxel.normal.vector());
            }
            colour += linear(voxel.colour);
            // The two sides of a thin wall would cancel. A renderer turns normals to the viewer anyway.
            normal += if normal.dot(last.1) < -0.7 * normal.length() { -last.1 } else { last.1 };
            count += 1.0;
            material = if lead == 0 { voxel.material } else { material };
            lead += if material == voxel.material { 1 } else { -1 };
        }
        Self { material, colour: srgb(colour / count), normal: Normal::new(normal) }
    }
}
