//! The sky, lamps and glowing triangles, and how a direction to one of them is drawn.

use std::f32::consts::PI;

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec2, Vec3, Vec3A, Vec4};

use super::material::DOUBLE_SIDED;
use super::maths::{cosines, luminance, turns_of};
use super::texture::{CLAMP, REPEAT, round_small, texels_around};
use super::triangle::{Hit, MISS};
use super::world::World;

/// The distance to what has none.
pub const FAR: f32 = 1e15;
/// Lamps that are weighed against each other for one sample.
const LAMP_CANDIDATES: u32 = 8;

/// One entry of a list to draw from.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Choice {
    /// The chance of it and all before it.
    pub cumulative: f32,
    /// What it stands for.
    pub item: u32,
}

/// A light without size.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub struct Lamp {
    /// Where it is.
    pub position: Vec3,
    /// One over the distance at which it has faded to nothing; negative if it is infinitely far.
    pub per_range: f32,
    /// The unit direction that it shines along.
    pub direction: Vec3,
    /// The root of its cone's falloff is this times the cosine, plus `cone_offset`.
    pub cone_scale: f32,
    /// Radiant intensity; irradiance if it is infinitely far.
    pub intensity: Vec3,
    /// See `cone_scale`.
    pub cone_offset: f32,
}

/// Where each kind of light is listed, and how often it is drawn.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
pub struct LightIndex {
    /// The chances of the sky, of a lamp and of a triangle. They may sum to less than one.
    pub chances: Vec3,
    /// How far the sky is turned about y, in turns.
    pub sky_turn: f32,
    /// The sky's texels across and down.
    pub sky_size: UVec2,
    /// The cells that it is drawn from. The list of rows comes first, and then that of each row.
    pub sky_cells: UVec2,
    /// The number of lamps.
    pub lamps: u32,
    /// Where the list of instances starts. Each item is where the list of that instance's triangles starts,
    /// after an entry whose item is their number and whose `cumulative` is one over the sum of their powers.
    pub first_instance: u32,
    /// The number of instances.
    pub instances: u32,
    /// Pads the struct to a multiple of 16 bytes.
    pub padding: u32,
}

/// All the light in a scene.
#[derive(Clone, Copy)]
pub struct Lights<'a> {
    /// The sky's radiance in an equirectangular map, whose middle lies along x.
    pub sky: &'a [Vec4],
    /// The lamps.
    pub lamps: &'a [Lamp],
    /// The lists that `index` refers to.
    pub choices: &'a [Choice],
    /// How to use them.
    pub index: LightIndex,
}

/// The way to a light.
#[derive(Clone, Copy)]
pub struct Incident {
    /// The unit direction to it.
    pub direction: Vec3A,
    /// What it sends this way, over the chance of drawing it. Zero if there is no light.
    pub weight: Vec3A,
    /// How far away it is.
    pub distance: f32,
    /// The density of the direction; negative for a lamp, which no other ray can find.
    pub pdf: f32,
    /// The triangle that glows, or [`MISS`].
    pub triangle: u32,
}

struct Chosen {
    index: u32,
    chance: f32,
    /// The number that chose, stretched to be uniform again.
    rest: f32,
}

/// Where a unit direction lies in an equirectangular map.
#[inline(always)]
pub fn to_equirectangular(direction: Vec3A) -> Vec2 {
    let level = (direction.x * direction.x + direction.z * direction.z).sqrt();
    Vec2::new(turns_of(direction.x, direction.z) + 0.5, 2.0 * turns_of(direction.y, level))
}

/// The unit direction of a place in an equirectangular map.
#[inline(always)]
pub fn from_equirectangular(place: Vec2) -> Vec3A {
    let c = cosines(Vec4::new(place.x - 0.5, place.x - 0.75, 0.5 * place.y, 0.5 * place.y - 0.25));
    Vec3A::new(c.x * c.w, c.z, c.y * c.w)
}

impl Incident {
    /// No light.
    #[inline(always)]
    pub fn dark() -> Self {
        Self { direction: Vec3A::Y, weight: Vec3A::ZERO, distance: FAR, pdf: -1.0, triangle: MISS }
    }
}

impl Lamp {
    /// What reaches `point`, if nothing is in the way.
    #[inline(always)]
    pub fn shine_on(&self, point: Vec3A) -> Incident {
        let mut light = Incident::dark();
        light.direction = -Vec3A::from(self.direction);
        light.weight = Vec3A::from(self.intensity);
        if self.per_range >= 0.0 {
            let offset = Vec3A::from(self.position) - point;
            let squared = offset.length_squared().max(1e-12);
            light.distance = squared.sqrt();
            let cone = (offset.dot(light.direction) / light.distance * self.cone_scale + self.cone_offset)
                .clamp(0.0, 1.0);
            let reached = (squared * self.per_range * self.per_range).min(1.0);
            light.direction = offset / light.distance;
            light.weight *= cone * cone * (1.0 - reached * reached) / squared;
        }
        light
    }
}

impl Lights<'_> {
    #[inline(always)]
    fn before(&self, first: u32, index: u32) -> f32 {
        if index == 0 {
            return 0.0;
        }
        self.choices[(first + index - 1) as usize].cumulative
    }

    #[inline(always)]
    fn chance_of(&self, first: u32, index: u32) -> f32 {
        self.choices[(first + index) as usize].cumulative - self.before(first, index)
    }

    #[inline(always)]
    fn choose(&self, first: u32, count: u32, u: f32) -> Chosen {
        let mut index = 0u32;
        let mut left = count;
        while left > 1 {
            let half = left >> 1;
            index += half * (self.choices[(first + index + half - 1) as usize].cumulative <= u) as u32;
            left -= half;
        }
        let chance = self.chance_of(first, index);
        Chosen {
            index,
            chance,
            rest: ((u - self.before(first, index)) / chance.max(1e-30)).clamp(0.0, 0.999_999),
        }
    }

    #[inline(always)]
    fn sky_texel(&self, place: Vec2) -> Vec3A {
        let size = self.index.sky_size;
        let across = texels_around(place.x, size.x, REPEAT);
        let down = texels_around(place.y, size.y, CLAMP);
        let upper = self.sky[(down.first * size.x + across.first) as usize]
            .lerp(self.sky[(down.first * size.x + across.second) as usize], across.share);
        let lower = self.sky[(down.second * size.x + across.first) as usize]
            .lerp(self.sky[(down.second * size.x + across.second) as usize], across.share);
        Vec3A::from_vec4(upper.lerp(lower, down.share))
    }

    /// The density over directions of a cell that is drawn with this chance.
    #[inline(always)]
    fn sky_density(&self, chance: f32, direction: Vec3A) -> f32 {
        let sine = (direction.x * direction.x + direction.z * direction.z).sqrt().max(1e-6);
        let cells = (self.index.sky_cells.x * self.index.sky_cells.y) as f32;
        self.index.chances.x * chance * cells / (2.0 * PI * PI * sine)
    }

    /// The sky's radiance along a unit direction, and in w how densely [`Lights::draw_light`] gives it.
    #[inline(always)]
    pub fn sky_towards(&self, direction: Vec3A) -> Vec4 {
        if self.index.sky_size.x == 1 {
            return Vec3A::from_vec4(self.sky[0]).extend(0.0);
        }
        let turned = to_equirectangular(direction) + Vec2::new(self.index.sky_turn, 0.0);
        let place = Vec2::new(turned.x - turned.x.floor(), turned.y);
        let cells = self.index.sky_cells;
        let corner = (place * cells.as_vec2()).floor();
        let row = round_small(corner.y).min(cells.y - 1);
        let column = round_small(corner.x).min(cells.x - 1);
        let chance = self.chance_of(0, row) * self.chance_of(cells.y + row * cells.x, column);
        self.sky_texel(place).extend(self.sky_density(chance, direction))
    }

    /// The chance of drawing the sky if it is even, and otherwise zero. Such a sky has no direction of its own:
    /// [`Lights::draw_light`] gives just its radiance.
    #[inline(always)]
    pub fn even_chance(&self) -> f32 {
        if self.index.sky_size.x == 1 { self.index.chances.x } else { 0.0 }
    }

    #[inline(always)]
    fn draw_sky(&self, u: Vec2) -> Incident {
        if self.index.sky_size.x == 1 {
            let mut light = Incident::dark();
            light.weight = Vec3A::from_vec4(self.sky[0]);
            return light;
        }
        let cells = self.index.sky_cells;
        let row = self.choose(0, cells.y, u.x);
        let column = self.choose(cells.y + row.index * cells.x, cells.x, u.y);
        let place =
            Vec2::new(column.index as f32 + column.rest, row.index as f32 + row.rest) / cells.as_vec2();
        let direction = from_equirectangular(place - Vec2::new(self.index.sky_turn, 0.0));
        let pdf = self.sky_density(row.chance * column.chance, direction).max(1e-20);
        Incident { direction, weight: self.sky_texel(place) / pdf, distance: FAR, pdf, triangle: MISS }
    }

    /// One of a few evenly spaced lamps, by how brightly each shines on `point`.
    #[inline(always)]
    fn draw_lamp(&self, point: Vec3A, u: Vec2) -> Incident {
        let candidates = self.index.lamps.min(LAMP_CANDIDATES);
        let stride = self.index.lamps as f32 / candidates as f32;
        let mut kept = Incident::dark();
        let mut total = 0.0f32;
        let mut rest = u.x;
        for candidate in 0..candidates {
            let index = round_small(((candidate as f32 + u.y) * stride).floor()).min(self.index.lamps - 1);
            let light = self.lamps[index as usize].shine_on(point);
            let brightness = luminance(light.weight);
            if brightness > 0.0 {
                total += brightness;
                let chance = brightness / total;
                if rest < chance {
                    kept = light;
                    rest /= chance;
                } else {
                    rest = (rest - chance) / (1.0 - chance).max(1e-20);
                }
            }
        }
        kept.weight *= total * stride / (luminance(kept.weight) * self.index.chances.y).max(1e-30);
        kept
    }

    /// How densely [`Lights::draw_light`] gives the direction to `hit`. `flat` is the triangle's unit normal in its
    /// tree, and `offset` the way to the hit in the world.
    #[inline(always)]
    pub fn triangle_density(&self, world: &World, hit: &Hit, flat: Vec3A, offset: Vec3A) -> f32 {
        let glow = world.surfaces.bvh.triangles[hit.triangle as usize].axes[2].w;
        if glow == 0.0 || self.index.chances.z == 0.0 {
            return 0.0;
        }
        let list = self.choices[(self.index.first_instance + hit.instance) as usize].item;
        let chance = self.index.chances.z * self.chance_of(self.index.first_instance, hit.instance);
        // The triangle's unit of area becomes the transform's determinant times this normal.
        let to_world = &world.instances[hit.instance as usize].to_world;
        let across = Vec3A::from_vec4(to_world.rows[0]).cross(Vec3A::from_vec4(to_world.rows[1]));
        let volume = across.dot(Vec3A::from_vec4(to_world.rows[2]));
        let area = world.instances[hit.instance as usize].to_local.pull_back(flat) * volume;
        let squared = offset.length_squared();
        chance * glow * self.choices[(list - 1) as usize].cumulative * squared * squared.sqrt()
            / area.dot(offset).abs().max(1e-20)
    }

    #[inline(always)]
    fn draw_triangle(&self, world: &World, point: Vec3A, u: Vec2) -> Incident {
        let instance = self.choose(self.index.first_instance, self.index.instances, u.x);
        let list = self.choices[(self.index.first_instance + instance.index) as usize].item;
        let chosen = self.choose(list, self.choices[(list - 1) as usize].item, instance.rest);
        let root = chosen.rest.sqrt();
        let mut hit = Hit::none(0.0);
        hit.triangle = self.choices[(list + chosen.index) as usize].item;
        hit.instance = instance.index;
        hit.weights = Vec3::new(1.0 - root, root * u.y, root * (1.0 - u.y));

        let mut place = world.place_of(&hit, 0.0);
        let spot = world.spot(&hit, &place);
        let offset = spot.position - point;
        let pdf = self.triangle_density(world, &hit, place.flat, offset);
        let is_double = world.surfaces.materials[place.corners.w as usize].flags & DOUBLE_SIDED != 0;
        if pdf < 1e-20 || (offset.dot(spot.flat) > 0.0 && !is_double) {
            return Incident::dark();
        }
        let colour = world.surfaces.base_colour(&mut place);
        let distance = offset.length();
        let weight = world.surfaces.emission_at(&mut place, colour, offset.dot(spot.flat) / distance)
            * (colour.w / pdf);
        Incident { direction: offset / distance, weight, distance, pdf, triangle: hit.triangle }
    }

    /// A direction from `point` to some light, for the uniform numbers `u`.
    #[inline(always)]
    pub fn draw_light(&self, world: &World, point: Vec3A, u: Vec3) -> Incident {
        let chances = self.index.chances;
        if u.x < chances.x {
            return self.draw_sky(Vec2::new(u.x / chances.x, u.y));
        }
        if u.x < chances.x + chances.y {
            return self.draw_lamp(point, Vec2::new((u.x - chances.x) / chances.y, u.y));
        }
        if u.x < chances.x + chances.y + chances.z {
            let rest = ((u.x - chances.x - chances.y) / chances.z).clamp(0.0, 0.999_999);
            return self.draw_triangle(world, point, Vec2::new(rest, u.y));
        }
        Incident::dark()
    }
}
