//! The baked maps of a result, with its seams over them.

use eframe::egui::{Image, Sense, TextureHandle, TextureOptions, Ui, Vec2};

use super::{heading, paint_image};
use crate::jobs::Atlas;

#[derive(Default)]
pub struct AtlasView {
    map: usize,
    shows_seams: bool,
    /// Those of the maps, then that of the seams.
    textures: Vec<TextureHandle>,
}

impl AtlasView {
    /// Lets go of the pictures of an atlas that has been replaced.
    pub fn forget(&mut self) {
        self.textures.clear();
    }

    pub fn show(&mut self, ui: &mut Ui, atlas: &Atlas) {
        let Some(last) = atlas.maps.len().checked_sub(1) else { return };
        if self.textures.is_empty() {
            let pictures = atlas.maps.iter().map(|(_, _, picture)| picture).chain([&atlas.seams]);
            self.textures
                .extend(pictures.map(|it| ui.load_texture("atlas", it.clone(), TextureOptions::LINEAR)));
        }
        self.map = self.map.min(last);
        heading(ui, "Atlas");
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            for (index, (name, ..)) in atlas.maps.iter().enumerate() {
                ui.selectable_value(&mut self.map, index, name);
            }
        });
        let side = Vec2::splat(ui.available_width());
        let image =
            Image::new((self.textures[self.map].id(), side)).alt_text("The atlas").sense(Sense::hover());
        let rect = ui.add(image).rect;
        if self.shows_seams {
            paint_image(ui, self.textures[last + 1].id(), rect);
        }
        ui.horizontal(|ui| {
            ui.checkbox(&mut self.shows_seams, "Seams");
            ui.weak(format!("{0} × {0} texels", atlas.maps[self.map].1));
        });
    }
}
