//! One result of the main job, from the shared surface to a scene.

use glam::{DAffine3, DVec3};
use meshkiln_bake::Target;
use meshkiln_geometry::TriangleMesh;
use meshkiln_geometry::topology::{compact, number_distinct, weld};
use meshkiln_scene::{Material, Primitive, Scene};
use meshkiln_simplify::Surface;
use rayon::prelude::*;

use super::cards;
use super::homes::Home;
use super::rig::Point;
use super::shape::{Dressed, Shaper};
use super::shared_atlas::within_atlas;
use super::sheets::{self, Sheet};
use super::stage::{Stage, filled};
use super::stock::Stock;
use crate::normals::mesh_of;
use crate::paint::Painting;
use crate::source::Source;
use crate::{Error, Paint, PaintOptions, Quality, RemeshReport, Runtime, Seconds};

/// The least side that a smaller budget or screen brings a map down to.
const SMALLEST_MAP: u32 = 64;
/// Texels along the side of a pixel, for a screen size, with what the atlas wastes.
const TEXELS_A_PIXEL: f32 = 1.3;
/// In voxels: how far from the result a point of the source counts as removed.
const REMOVED: f32 = 3.0;

/// Each step fills one field, and does nothing if that is filled already.
pub struct Level {
    /// The closed surface, and how far from it a point of the source counts as removed.
    reduced: Option<(TriangleMesh, f32)>,
    sheets: Vec<Sheet>,
    /// This level's budget over the first's.
    share: f32,
    /// The closed surface with its charts, and the body of each of its triangles.
    dressed: Option<(Dressed, Vec<usize>)>,
    packed: Option<Primitive>,
    painting: Option<Painting>,
    baked: Option<(Scene, RemeshReport)>,
    report: RemeshReport,
}

impl Level {
    /// Simplifies.
    pub fn new(
        shaper: Shaper,
        surface: Option<&Surface>,
        mut target: Option<meshkiln_simplify::Options>,
        share: f32,
        mut report: RemeshReport,
    ) -> Result<Self, Error> {
        let stock = shaper.stock;
        let copies = |body: usize| stock.rig.bodies.list[body].copies;
        let budget = target
            .and_then(|target| target.triangles)
            .map_or(usize::MAX, |all| sheets::share(&stock.sheets, stock.solid(), all));
        let error = target.and_then(|target| target.error).unwrap_or(0.0);
        let sheets;
        (sheets, report.cards_dropped) = cards::reduced(&stock.sheets, copies, budget, error);
        report.see_through_triangles =
            sheets.iter().map(|sheet| sheet.primitive.triangle_count() * copies(sheet.body)).sum();
        if let Some(budget) = target.as_mut().and_then(|target| target.triangles.as_mut()) {
            *budget -= report.see_through_triangles;
        }
        let reduce = |surface: &Surface| {
            shaper
                .reduce(surface, target, &mut report)
                .map(|mesh| (mesh, REMOVED * surface.detail.max(error)))
        };
        let reduced = surface.map(reduce).transpose()?;
        Ok(Self { reduced, sheets, share, dressed: None, packed: None, painting: None, baked: None, report })
    }

    /// Drops the results of `stage` and of those after it.
    pub fn forget(&mut self, stage: Stage) {
        self.dressed.take_if(|_| stage <= Stage::Chart || (stage <= Stage::Pack && self.report.shares_maps));
        self.painting.take_if(|_| stage <= Stage::Bake);
        self.packed.take_if(|_| stage <= Stage::Pack);
        self.baked.take_if(|_| stage <= Stage::Bake);
    }

    /// The stages after simplifying whose results it has.
    pub fn kept(&self) -> impl Iterator<Item = Stage> {
        let has = [self.dressed.is_some(), self.packed.is_some(), self.baked.is_some()];
        [Stage::Chart, Stage::Pack, Stage::Bake]
            .into_iter()
            .zip(has)
            .filter_map(|(stage, has)| has.then_some(stage))
    }

    /// The options for this level's maps.
    pub fn paint(&self, shaper: Shaper) -> PaintOptions {
        let mut paint = shaper.options.paint;
        if let Some((mesh, _)) = &self.reduced {
            paint.texture = map_side(shaper, mesh, self.share);
            paint.padding = paint.padding.map(|padding| padding.min(paint.texture / 8));
        }
        paint
    }

    pub fn shares_maps(&self) -> bool {
        self.report.shares_maps
    }

    /// Takes the atlas of a `finer` level if that costs little, and else cuts charts and packs them.
    pub fn unwrap(
        &mut self,
        shaper: Shaper,
        finer: Option<&Self>,
        seconds: &mut Seconds,
    ) -> Result<(), Error> {
        let Some((mesh, reach)) = self.reduced.as_ref().filter(|_| self.packed.is_none()) else {
            return Ok(());
        };
        let paint = self.paint(shaper);
        seconds.time("unwrap", || {
            let shared = finer.and_then(|finer| within_atlas(finer.packed.as_ref()?, mesh, shaper));
            self.report.shares_maps = shared.is_some();
            if let Some((primitive, finer)) = shared.zip(finer) {
                let bodies = shaper.bodies_of(&weld(&mesh_of(&primitive)));
                let RemeshReport { pieces, surface_removed, atlas, .. } = finer.report;
                (self.report.pieces, self.report.surface_removed, self.report.atlas) =
                    (pieces, surface_removed, atlas);
                self.dressed = Some((Dressed { shaded: primitive.clone(), charts: None }, bodies));
                self.packed = Some(primitive);
                return Ok(());
            }
            let (dressed, _) = filled(&mut self.dressed, || {
                let (dressed, removed) = rayon::join(
                    || shaper.finish(mesh, &mut self.report),
                    || shaper.stock.share_removed(mesh, *reach),
                );
                self.report.surface_removed = removed;
                Ok((dressed?, shaper.bodies_of(mesh)))
            })?;
            let (primitive, atlas) = shaper.pack(dressed, &paint)?;
            (self.packed, self.report.atlas) = (Some(primitive), atlas);
            Ok(())
        })
    }

    /// The painted result.
    pub fn bake(
        &mut self,
        shaper: Shaper,
        finer: Option<&Self>,
        source: &Source,
        runtime: &Runtime,
        seconds: &mut Seconds,
    ) -> Result<(Scene, RemeshReport), Error> {
        if self.baked.is_none() {
            let owner = finer.filter(|_| self.shares_maps()).unwrap_or(self);
            let painted = || owner.painted(shaper, source, runtime, seconds);
            let painting = owner.painting.clone().map_or_else(painted, Ok)?;
            let has_maps = owner.packed.is_some()
                && shaper.painted.is_some()
                && shaper.options.paint.mode == Paint::Texture;
            self.report.texture = if has_maps { owner.paint(shaper).texture } else { 0 };
            let (mut result, report) =
                self.assemble(shaper, painting.clone(), source.unlit && shaper.painted.is_some());
            sheets::limit_textures(&mut result, shaper.options.paint.texture)?;
            self.baked = Some((result, report));
            self.painting = Some(painting);
        }
        Ok(self.baked.clone().unwrap_or_default())
    }

    fn painted(
        &self,
        shaper: Shaper,
        source: &Source,
        runtime: &Runtime,
        seconds: &mut Seconds,
    ) -> Result<Painting, Error> {
        let (paint, quality) = (self.paint(shaper), shaper.options.quality);
        let Some((primitive, model)) = self.packed.as_ref().zip(shaper.painted) else {
            let mut painting = Painting::default();
            painting.report.device = meshkiln_compute::Device::cpu().name().to_owned();
            return Ok(painting);
        };
        let (mesh, uvs) = (mesh_of(primitive), primitive.uv_sets.first().map_or(&[][..], Vec::as_slice));
        let target = Target {
            mesh: &mesh,
            normals: &primitive.normals,
            tangents: &primitive.tangents,
            uvs,
            only: None,
        };
        let mut options = paint.bake_options(source.scale, None)?;
        (options.wraps_source, options.may_shrink, options.refines) =
            (true, quality != Quality::Best, quality != Quality::Draft);
        seconds.time("bake", || paint.paint(model, &[(target, false)], &options, runtime))
    }

    /// Puts each body where it belongs.
    fn assemble(&self, shaper: Shaper, mut painting: Painting, unlit: bool) -> (Scene, RemeshReport) {
        let solid = self.packed.clone().zip(self.dressed.as_ref().map(|(_, bodies)| bodies));
        let (rig, mut report) = (&shaper.stock.rig, self.report.clone());
        let plain = || Material { metallic: 0.0, roughness: 0.6, ..Material::default() };
        let baked = Material {
            unlit,
            double_sided: shaper.options.open,
            ..painting.materials.pop().unwrap_or_else(plain)
        };

        let mut materials = Vec::from_iter(solid.is_some().then_some(baked));
        let mut primitives = vec![Vec::new(); rig.bodies.list.len()];
        let mut add = |body: usize, primitive: Primitive, points: &[Point]| {
            let own = &rig.bodies.list[body];
            let unscale = DAffine3::from_scale(DVec3::splat(f64::from(rig.scale).recip()));
            let mut primitive =
                primitive.transformed(if own.home == Home::World { unscale } else { own.to_home * unscale });
            rig.transfer(body, &mut primitive, points);
            primitive.optimize_order();
            report.triangles += primitive.triangle_count() * own.copies;
            report.vertices += primitive.positions.len();
            primitives[body].push(primitive);
        };
        if let Some((whole, bodies)) = solid {
            let whole = Primitive { colours: painting.colours, material: Some(0), ..whole };
            by_body(&whole, bodies, shaper.stock)
                .for_each(|(body, primitive, points)| add(body, primitive, &points));
        }
        let scene = &rig.bodies.scene;
        // A volume's thickness is a length of its mesh.
        let has_volume = |sheet: &Sheet| {
            sheet.primitive.material.is_some_and(|index| scene.materials[index].volume.thickness > 0.0)
        };
        let key =
            |sheet: &Sheet| (sheet.primitive.material, has_volume(sheet).then_some(sheet.growth.to_bits()));
        let (numbers, firsts) = number_distinct(self.sheets.iter().map(key));
        for (Sheet { body, primitive, points, .. }, number) in self.sheets.iter().zip(numbers) {
            add(
                *body,
                Primitive { material: Some(materials.len() + number as usize), ..primitive.clone() },
                points,
            );
        }
        for sheet in firsts.into_iter().map(|first| &self.sheets[first as usize]) {
            let mut own =
                sheet.primitive.material.map(|index| scene.materials[index].clone()).unwrap_or_default();
            own.textures_mut().for_each(|texture| texture.image += painting.images.len());
            own.volume.thickness *= sheet.growth;
            materials.push(own);
        }

        let images = painting.images.into_iter().chain(scene.images.iter().cloned()).collect();
        let mut result = Scene { materials, images, ..rig.bodies.assemble(primitives) };
        result.remove_unused_images();
        (result, RemeshReport { paint: painting.report, ..report })
    }
}

/// Each body's part of `whole`, whose triangles belong to `bodies`, and for one that bends, where its vertices lie.
fn by_body<'a>(
    whole: &'a Primitive,
    bodies: &[usize],
    stock: &'a Stock,
) -> impl Iterator<Item = (usize, Primitive, Vec<Point>)> + 'a {
    let (rig, mut triangles) = (&stock.rig, vec![Vec::new(); stock.rig.bodies.list.len()]);
    whole
        .indices
        .as_chunks::<3>()
        .0
        .iter()
        .zip(bodies)
        .for_each(|(&triangle, &body)| triangles[body].push(triangle));
    let part = move |(body, mut triangles): (usize, Vec<[u32; 3]>)| {
        let vertices = compact(&mut triangles, whole.positions.len());
        let primitive = whole.select_vertices(&vertices, triangles.concat());
        let tracer = rig.bends(body).then(|| stock.tracer.without(|triangle| rig.body_of(triangle) != body));
        let points =
            tracer.map(|tracer| primitive.positions.par_iter().map(|&point| tracer.nearest(point)).collect());
        (body, primitive, points.unwrap_or_default())
    };
    triangles.into_iter().enumerate().filter(|(_, triangles)| !triangles.is_empty()).map(part)
}

/// The side of the maps: what was asked for, or less for a draft, a smaller level or a small screen.
fn map_side(shaper: Shaper, mesh: &TriangleMesh, share: f32) -> u32 {
    let (options, most) = (shaper.options, shaper.options.paint.texture);
    let mut wanted = most as f32 * share.sqrt() * if options.quality == Quality::Draft { 0.5 } else { 1.0 };
    if let Some(pixels) = options.screen_size {
        let area: f32 =
            (0..mesh.triangles.len()).map(|triangle| mesh.area_normal(triangle).length() / 2.0).sum();
        wanted = wanted.min(TEXELS_A_PIXEL * pixels as f32 * area.sqrt() / mesh.bounds().size());
    }
    // Only halvings, which keep a power of two one.
    (most >> ((most as f32 / wanted).log2() + 0.25).clamp(0.0, 16.0) as u32).max(SMALLEST_MAP.min(most))
}
