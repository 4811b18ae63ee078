//! A packed scene with its lights, on a device.

use std::f64::consts::PI;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::{DVec3, Vec3, Vec4};
use meshkiln_compute::{Device, Resident};
use meshkiln_kernels::{self as kernels, Albedos, Choice, Lamp, LightIndex, Lights, luminance};
use meshkiln_trace::PackedWorld;

use crate::sky::add_choices;
use crate::{Error, Sky, albedo_tables};

/// About the area of a model in its own frame, as seen from one side.
const CROSS_SECTION: f64 = 1.5;
/// Triangles are not drawn if none glows with this share of the sky's radiance: scattered rays find them as well.
const DIM: f32 = 0.25;

static STAGES_MADE: AtomicU64 = AtomicU64::new(0);

/// A lit scene, ready for any number of pictures.
pub struct Stage {
    /// No two stages have the same.
    serial: u64,
    world: Arc<PackedWorld>,
    sky: Arc<Sky>,
    lamps: Vec<Lamp>,
    choices: Vec<Choice>,
    index: LightIndex,
    tables: Vec<Vec4>,
    device: Device,
    resident: Resident,
}

impl Stage {
    /// Lights `world`, and copies it all to `device`.
    pub fn new(
        world: Arc<PackedWorld>,
        sky: Arc<Sky>,
        lamps: Vec<Lamp>,
        device: Device,
    ) -> Result<Self, Error> {
        let mut choices = sky.choices.clone();
        let (first_instance, glowing) = add_triangles(&world, DIM * sky.mean, &mut choices);
        let powers =
            [4.0 * PI * CROSS_SECTION * f64::from(sky.mean), lamps.iter().map(power).sum(), PI * glowing];
        let index = LightIndex {
            chances: chances(powers, sky.choices.is_empty()),
            sky_size: sky.size,
            sky_cells: sky.cells,
            lamps: lamps.len() as u32,
            first_instance,
            instances: world.tree_of_instances().len() as u32,
            ..LightIndex::default()
        };
        let materials = world.world().surfaces.materials;
        let has = |layer: usize| {
            materials.iter().any(|material| material.layers[layer].truncate().max_element() > 0.0)
        };
        let tables = albedo_tables(has(kernels::SHEEN_COLOUR), has(kernels::TRANSMISSION));
        let mut stage = Self {
            serial: STAGES_MADE.fetch_add(1, Ordering::Relaxed),
            world,
            sky,
            lamps,
            choices,
            index,
            tables,
            device,
            resident: Resident::default(),
        };
        stage.resident = stage.device.keep(&stage.view())?;
        Ok(stage)
    }

    /// Turns the sky to this angle, counter-clockwise as seen from above.
    pub fn turn_sky(&mut self, radians: f64) {
        self.index.sky_turn = (radians / (2.0 * PI)).rem_euclid(1.0) as f32;
    }

    /// Leaves all light for scattered rays to find: far noisier, but right, except that lamps give none.
    pub fn draw_no_lights(&mut self) {
        self.index.chances = Vec3::ZERO;
    }

    /// A value that is the same for two frames only if their light is.
    pub(crate) fn lighting(&self) -> (u64, f32) {
        (self.serial, self.index.sky_turn)
    }

    /// The scene.
    pub fn world(&self) -> &Arc<PackedWorld> {
        &self.world
    }

    /// Where it is.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// What runs that read [`Stage::view`] need not copy.
    pub fn resident(&self) -> &Resident {
        &self.resident
    }

    /// The view that kernels take.
    pub fn view(&self) -> kernels::Stage<'_> {
        kernels::Stage {
            world: self.world.world(),
            lights: Lights {
                sky: &self.sky.texels,
                lamps: &self.lamps,
                choices: &self.choices,
                index: self.index,
            },
            albedos: Albedos { tables: &self.tables },
        }
    }
}

/// About how much of a lamp's light reaches the model.
fn power(lamp: &Lamp) -> f64 {
    let share = if lamp.per_range < 0.0 { CROSS_SECTION } else { 4.0 * PI };
    f64::from(luminance(lamp.intensity.into())) * share
}

/// How often to draw the sky, a lamp and a triangle. A weak light may be all there is in some corner, so each kind
/// gets a fair share; but scattered rays find an even sky well enough, so that gets only its due.
fn chances(powers: [f64; 3], is_sky_even: bool) -> Vec3 {
    let shares = (DVec3::from(powers) / powers.iter().sum::<f64>().max(1e-300)).as_vec3();
    let fair = shares.map(|share| if share > 0.0 { share.sqrt() + 0.2 } else { 0.0 });
    let wanted = if is_sky_even { fair.with_x(shares.x.powi(2)) } else { fair };
    wanted / wanted.element_sum().max(1e-30)
}

/// Lists the glowing triangles of each tree, and then the instances. Returns where that last list starts, and the
/// sum of their luminances times their areas.
fn add_triangles(world: &PackedWorld, dim: f32, choices: &mut Vec<Choice>) -> (u32, f64) {
    let triangles = world.world().surfaces.bvh.triangles;
    if triangles.iter().all(|triangle| triangle.axes[2].w <= dim) {
        return (0, 0.0);
    }
    let list = |tree: &std::ops::Range<usize>| {
        let glowing = tree.clone().filter(|&index| triangles[index].axes[2].w > 0.0);
        let power = |index: usize| {
            (
                index as u32,
                f64::from(triangles[index].axes[2].w * triangles[index].area_normal().length()) / 2.0,
            )
        };
        let header = choices.len();
        choices.push(Choice { cumulative: 0.0, item: 0 });
        let total = add_choices(choices, glowing.map(power));
        choices[header] =
            Choice { cumulative: total.max(1e-30).recip() as f32, item: (choices.len() - header - 1) as u32 };
        (header as u32 + 1, total)
    };
    let lists: Vec<_> = world.trees().iter().map(list).collect();
    let instances = world.world().instances.iter().zip(world.tree_of_instances());
    let weighted =
        instances.map(|(instance, &tree)| (lists[tree].0, lists[tree].1 / f64::from(instance.area_scale)));
    (choices.len() as u32, add_choices(choices, weighted))
}
