//! The grid of a synthesis as it fills in, and the cells that the user pins in it.

use eframe::egui::{
    Align2, Button, Color32, FontId, Image, Rect, Role, Sense, Slider, Stroke, StrokeKind, TextureHandle,
    TextureOptions, Ui, Vec2, WidgetInfo, vec2,
};
use meshkiln_commands::pinned_cell;

use super::{ACCENT, heading, paint_image};
use crate::jobs::{Job, Sketch, Sketchpad};
use crate::{Viewer, locked};

const SWATCH: f32 = 24.0;
const MARGIN: f32 = 16.0;

struct Shown {
    sketch: Sketch,
    picture: TextureHandle,
    swatches: Vec<TextureHandle>,
}

#[derive(Default)]
pub struct GridView {
    pub pad: Sketchpad,
    shown: Option<Shown>,
    /// The value and the layer that a click pins.
    brush: usize,
    layer: usize,
}

impl Sketch {
    /// The row of a cell's y, or the y of a row: a model is seen from above, with its y upwards.
    fn flipped(&self, at: usize) -> usize {
        if self.is_flat { at } else { (self.size[1] - 1).saturating_sub(at) }
    }
}

impl Viewer {
    pub(super) fn synth_grid(&mut self, ui: &mut Ui, room: Rect) {
        if let Some(sketch) = locked(&self.grid.pad).take() {
            let options = TextureOptions {
                minification: TextureOptions::LINEAR.minification,
                ..TextureOptions::NEAREST
            };
            let load =
                |picture: &eframe::egui::ColorImage| ui.load_texture("synth", picture.clone(), options);
            let swatches = sketch.swatches.iter().map(|(_, picture)| load(picture)).collect();
            self.grid.shown = Some(Shown { picture: load(&sketch.picture), swatches, sketch });
        }
        let Some(Shown { sketch, picture, .. }) = &self.grid.shown else {
            let (hint, colour) =
                ("Drop a picture, a tileset or a model (.txt) here", ui.visuals().weak_text_color());
            ui.painter().text(room.center(), Align2::CENTER_CENTER, hint, FontId::proportional(20.0), colour);
            return;
        };
        let zoom =
            ((room.size() - Vec2::splat(2.0 * MARGIN)) / picture.resolution_vec2()).min_elem().max(1e-3);
        let rect = Rect::from_center_size(room.center(), picture.resolution_vec2() * zoom);
        let cell = rect.size() / vec2(sketch.size[0] as f32, sketch.size[1] as f32);
        let response = ui.interact(rect, ui.scope_id().with("grid"), Sense::click());
        response.widget_info(|| {
            WidgetInfo::labeled(
                Role::Image,
                true,
                format!("Grid, {:.0}% decided", (100.0 * sketch.decided).floor()),
            )
        });
        paint_image(ui, picture.id(), rect);
        let outline = |[x, y, _]: [usize; 3], colour| {
            let own = Rect::from_min_size(rect.min + cell * vec2(x as f32, sketch.flipped(y) as f32), cell);
            ui.painter().rect_stroke(own, 0, Stroke::new(3.5, Color32::BLACK), StrokeKind::Outside);
            ui.painter().rect_stroke(own, 0, Stroke::new(2.0, colour), StrokeKind::Outside);
        };
        let pins = self.panel(Job::Synth).form.get("pin");
        pins.lines().filter_map(pinned_cell).for_each(|pinned| outline(pinned, ACCENT));

        let Some(pointer) = response.hover_pos().or(response.interact_pointer_pos()) else { return };
        let [x, row] =
            [0, 1].map(|axis| (((pointer - rect.min) / cell)[axis] as usize).min(sketch.size[axis] - 1));
        let (y, z) = (sketch.flipped(row), self.grid.layer.min(sketch.size[2] - 1));
        outline([x, y, z], Color32::WHITE);
        if response.clicked() || response.secondary_clicked() {
            // The right button frees the cell in every layer, since the view does not tell them apart.
            let is_replaced =
                |own: [usize; 3]| own[..2] == [x, y] && (own[2] == z || response.secondary_clicked());
            let others =
                pins.lines().filter(|pin| !pinned_cell(pin).is_some_and(is_replaced)).map(str::to_owned);
            let place = if sketch.is_flat { format!("{x},{y}") } else { format!("{x},{y},{z}") };
            let brush = sketch.swatches.get(self.grid.brush).filter(|_| response.clicked());
            let pins = Vec::from_iter(others.chain(brush.map(|(name, _)| format!("{place}={name}"))));
            self.set_pins(pins.join("\n"));
        }
    }

    fn set_pins(&mut self, pins: String) {
        self.panel_mut(Job::Synth).form.set("pin", pins);
        self.follow_form(Job::Synth);
    }

    pub(super) fn palette(&mut self, ui: &mut Ui) {
        let Some(Shown { sketch, swatches, .. }) = &self.grid.shown else { return };
        heading(ui, "Pins");
        ui.weak("Choose a value, then click a cell to pin it. The right button frees a cell.");
        ui.horizontal_wrapped(|ui| {
            (ui.spacing_mut().item_spacing, ui.spacing_mut().button_padding) =
                (Vec2::splat(3.0), Vec2::splat(3.0));
            for (index, ((name, _), swatch)) in sketch.swatches.iter().zip(swatches).enumerate() {
                let button = Button::image(Image::new((swatch.id(), Vec2::splat(SWATCH))).alt_text(name));
                if ui.add(button.selected(index == self.grid.brush)).on_hover_text(name).clicked() {
                    self.grid.brush = index;
                }
            }
        });
        if sketch.size[2] > 1 {
            ui.add(Slider::new(&mut self.grid.layer, 0..=sketch.size[2] - 1).text("Layer"));
        }
        let has_pins = !self.panel(Job::Synth).form.get("pin").is_empty();
        if ui.add_enabled(has_pins, Button::new("Free all cells")).clicked() {
            self.set_pins(String::new());
        }
    }
}
