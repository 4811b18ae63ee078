//! The entry points of the baker.
//!
//! Source textures are filtered by their mip maps, so one ray a texel suffices except where the source's
//! geometry or material changes within the texel. A second pass finds those texels and adds rays to them.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec3A, Vec4};

use super::atlas::{Atlas, Facets};
use super::material::Appearance;
use super::maths::unit_or;
use super::projection::Projection;
use super::surface::Surfaces;
use super::texture::{SRGB, pack_linear, unpack_bytes};
use super::triangle::MISS;

/// In the top byte of [`Texel::colour`]: the texel was baked.
pub const COVERED: u32 = 1;
/// In the top byte of [`Texel::colour`]: its ray met nothing, and the closest point was used.
pub const MISSED: u32 = 2;

/// [`Encoding::mode`]: colour is the only map, so it has to show occlusion, relief and emission too.
pub const FOLD: u32 = 1;
/// [`Encoding::mode`]: the core material has to stand in for the extensions.
pub const CORE: u32 = 2;
/// [`Encoding::mode`]: a [`Texel`] holds the extensions instead. Its colour is the sheen's, its normal the
/// clearcoat's strength and roughness and the transmission, its `orm` the sheen's roughness, the specular
/// strength and alpha, and its emission the specular colour.
pub const LAYERS: u32 = 3;

/// Steps between neighbours, out of 255, above which a change of material or of triangle is an edge.
const MATERIAL_CONTRAST: f32 = 8.0;
const TRIANGLE_CONTRAST: f32 = 48.0;
/// Rays along each side of the part of a triangle that lies nearest to one corner.
const CORNER_RAYS: u32 = 3;

/// One texel of every map, in the three low bytes of each word. All zero where no triangle is near.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct Texel {
    /// sRGB base colour, under [`COVERED`] and [`MISSED`].
    pub colour: u32,
    /// The tangent-space normal, under the low byte of the source's material.
    pub normal: u32,
    /// Occlusion, roughness and metalness, under the low byte of the source's triangle.
    pub orm: u32,
    /// sRGB emission.
    pub emissive: u32,
}

/// How appearances become values.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Encoding {
    /// Brings the brightest emission, or for [`LAYERS`] the brightest specular colour, down to one.
    pub emissive_scale: f32,
    /// [`FOLD`], [`CORE`] or [`LAYERS`], or zero for the usual maps.
    pub mode: u32,
    /// The roughness that is stored where there is no clearcoat, and where there is no sheen.
    pub usual_roughness: Vec2,
}

/// A bake's inputs, other than the atlas.
#[derive(Clone, Copy)]
pub struct Transfer<'a> {
    /// What is baked from.
    pub source: Surfaces<'a>,
    /// What is baked onto.
    pub target: Facets<'a>,
    /// What is stored.
    pub encoding: Encoding,
}

/// Rows of output from [`sample_texel`], with one to spare on each side of those that are refined.
pub struct FirstPass<'a> {
    /// The rows.
    pub texels: &'a [Texel],
    /// The id of the first texel.
    pub first_id: u32,
}

/// The mean appearance around a corner.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct CornerPaint {
    /// Linear colour.
    pub colour: Vec4,
    /// Occlusion, roughness and metalness.
    pub orm: Vec4,
}

impl Texel {
    /// How far the two differ in any channel of any map.
    #[inline(always)]
    fn contrast(&self, other: &Self) -> f32 {
        let steps = (unpack_bytes(self.colour) - unpack_bytes(other.colour))
            .abs()
            .max((unpack_bytes(self.normal) - unpack_bytes(other.normal)).abs())
            .max((unpack_bytes(self.orm) - unpack_bytes(other.orm)).abs())
            .max((unpack_bytes(self.emissive) - unpack_bytes(other.emissive)).abs());
        Vec3A::from_vec4(steps).max_element()
    }

    #[inline(always)]
    fn has_edge_with(&self, other: &Self) -> bool {
        if (self.orm ^ other.orm) >> 24 == 0 || other.colour >> 24 == 0 {
            return false;
        }
        let same_material = (self.normal ^ other.normal) >> 24 == 0;
        self.contrast(other) > if same_material { TRIANGLE_CONTRAST } else { MATERIAL_CONTRAST }
    }
}

impl Transfer<'_> {
    /// The source as seen from a point of a facet, with its normal in tangent space.
    #[inline(always)]
    fn seen_from(&self, facet: u32, weights: Vec3, share: f32) -> Projection {
        let target = &self.target.facets[facet as usize];
        let mut probe = target.probe(weights);
        probe.area *= share;
        let mut found = self.source.project(&probe);
        let look = found.look;
        found.look.normal = target.to_tangent_space(weights, look.normal);
        found.look.emissive = look.emissive * self.encoding.emissive_scale;
        if self.encoding.mode == LAYERS {
            let sheen = look.sheen.x + look.sheen.y + look.sheen.z;
            let roughness = (Vec2::new(look.coat.y, look.sheen.w) + self.encoding.usual_roughness * 1e-6)
                / (Vec2::new(look.coat.x, sheen) + 1e-6);
            found.look.colour = Vec3A::from_vec4(look.sheen);
            found.look.normal = Vec3A::new(look.coat.x, roughness.x, look.coat.z) * 2.0 - 1.0;
            found.look.orm = Vec3A::new(roughness.y, look.specular.w, found.cover);
            found.look.emissive = Vec3A::from_vec4(look.specular) * self.encoding.emissive_scale;
        } else if self.encoding.mode != 0 {
            let mut folded = found.look;
            folded.fold_layers();
            found.look = folded;
        }
        if self.encoding.mode == FOLD {
            // A slope sees only part of the sky above the surface.
            let sky = 0.5 + 0.5 * found.look.normal.z;
            found.look.colour = found.look.colour * (look.orm.x * sky) + look.emissive;
        }
        found
    }

    /// The source as seen from a point of a facet that stands for `share` of a sample, without the top bytes.
    #[inline(always)]
    pub fn texel_at(&self, facet: u32, weights: Vec3, share: f32) -> Texel {
        self.encode(&self.seen_from(facet, weights, share).look)
    }

    #[inline(always)]
    fn encode(&self, look: &Appearance) -> Texel {
        let normal: Vec3A =
            if self.encoding.mode == LAYERS { look.normal } else { unit_or(look.normal, Vec3A::Z) };
        Texel {
            colour: self.source.textures.pack_srgb(look.colour.extend(0.0)),
            // Zero lies between two bytes; the nudge keeps rounding noise from flickering between them.
            normal: pack_linear(normal.extend(0.0) * 0.5 + 0.5005),
            orm: pack_linear(look.orm.extend(0.0)),
            emissive: self.source.textures.pack_srgb(look.emissive.extend(0.0)),
        }
    }
}

/// Texel `id`, counted in rows, from one ray through its centre.
#[inline(always)]
pub fn sample_texel(id: u32, transfer: &Transfer, atlas: &Atlas) -> Texel {
    let x = id % atlas.size.x;
    let y = id / atlas.size.x;
    let place = atlas.locate(x, y, Vec2::new(x as f32, y as f32) + 0.5);
    if place.triangle == MISS {
        return Texel { colour: 0, normal: 0, orm: 0, emissive: 0 };
    }
    let found = transfer.seen_from(place.triangle, place.weights, 1.0);
    let mut texel = transfer.encode(&found.look);
    texel.colour |= (COVERED | (MISSED * found.missed as u32)) << 24;
    texel.normal |= transfer.source.material_of(found.triangle) << 24;
    texel.orm |= found.triangle << 24;
    texel
}

/// Texel `id` of the first pass, with four more rays if an edge of the source runs through it.
#[inline(always)]
pub fn refine_texel(id: u32, transfer: &Transfer, atlas: &Atlas, first: &FirstPass) -> Texel {
    let at = id - first.first_id;
    let centre = first.texels[at as usize];
    if centre.colour >> 24 == 0 {
        return centre;
    }
    let side = atlas.size.x;
    let x = id % side;
    let y = id / side;
    let on_edge = (x > 0 && centre.has_edge_with(&first.texels[(at - 1) as usize]))
        || (x + 1 < side && centre.has_edge_with(&first.texels[(at + 1) as usize]))
        || (y > 0 && centre.has_edge_with(&first.texels[(at - side) as usize]))
        || (y + 1 < side && centre.has_edge_with(&first.texels[(at + side) as usize]));
    if !on_edge {
        return centre;
    }

    let mut sum = Appearance {
        colour: Vec3A::from_vec4(transfer.source.textures.decode(centre.colour, SRGB)),
        normal: Vec3A::from_vec4(transfer.source.textures.decode(centre.normal, 0)) * 2.0 - 1.0,
        orm: Vec3A::from_vec4(transfer.source.textures.decode(centre.orm, 0)),
        emissive: Vec3A::from_vec4(transfer.source.textures.decode(centre.emissive, SRGB)),
        coat: Vec3A::ZERO,
        sheen: Vec4::ZERO,
        specular: Vec4::ZERO,
        alpha: 1.0,
    };
    // With the centre, these make a rotated grid of five rows and five columns.
    let mut offset = Vec2::new(0.4, 0.2);
    for _ in 0u32..4 {
        let place = atlas.locate(x, y, Vec2::new(x as f32, y as f32) + 0.5 + offset);
        if place.triangle != MISS {
            sum.accumulate(&transfer.seen_from(place.triangle, place.weights, 0.25).look, 1.0);
        }
        offset = Vec2::new(-offset.y, offset.x);
    }
    let mut texel = transfer.encode(&sum.mean());
    texel.colour |= centre.colour & 0xff00_0000;
    texel
}

/// The mean appearance over the third of facet `id / 3` that lies nearest to its corner `id % 3`.
#[inline(always)]
pub fn paint_corner(id: u32, transfer: &Transfer) -> CornerPaint {
    let rays = CORNER_RAYS * CORNER_RAYS;
    let mut sum = Appearance::nothing();
    for ray in 0..rays {
        // The region is a quadrilateral: the corner, the middles of its two edges, and the centroid.
        let cell =
            (Vec2::new((ray % CORNER_RAYS) as f32, (ray / CORNER_RAYS) as f32) + 0.5) / CORNER_RAYS as f32;
        let next = cell.x * (0.5 - cell.y / 6.0);
        let previous = cell.y * (0.5 - cell.x / 6.0);
        let own = 1.0 - next - previous;
        let weights: Vec3 = match id % 3 {
            0 => Vec3::new(own, next, previous),
            1 => Vec3::new(previous, own, next),
            _ => Vec3::new(next, previous, own),
        };
        let found = transfer.seen_from(id / 3, weights, 1.0 / (3 * rays) as f32);
        sum.accumulate(&found.look, 3.0 - cell.x - cell.y);
    }
    let mean = sum.mean();
    CornerPaint { colour: mean.colour.extend(0.0), orm: mean.orm.extend(0.0) }
}
