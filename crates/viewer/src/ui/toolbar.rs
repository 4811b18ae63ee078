//! The row of modes and camera controls.

use eframe::egui::{Align, Button, DragValue, Key, Layout, Modifiers, Popup, Ui};
use meshkiln::Aspect;

use super::dialog::Wanted;
use super::sentence_case;
use crate::Viewer;
use crate::jobs::{STYLES, style_name};
use crate::viewer::Mode;

const SURFACES: [(&str, Aspect); 3] =
    [("Shaded", Aspect::Shaded), ("Wireframe", Aspect::Clay), ("UV checker", Aspect::Checker)];

const MAPS: [(&str, Aspect); 7] = [
    ("Base colour", Aspect::Colour),
    ("Normal map", Aspect::NormalMap),
    ("Shading normals", Aspect::Normals),
    ("Occlusion", Aspect::Occlusion),
    ("Roughness", Aspect::Roughness),
    ("Metallic", Aspect::Metallic),
    ("Emissive", Aspect::Emissive),
];

impl Viewer {
    pub(super) fn toolbar(&mut self, ui: &mut Ui) {
        ui.add_space(4.0);
        ui.horizontal(|ui| {
            let is_asked = ui.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::O));
            if ui.button("Open…").clicked() || is_asked {
                self.ask_for_file(Wanted::Model);
            }
            ui.separator();
            SURFACES.into_iter().for_each(|(name, aspect)| self.mode_button(ui, name, Mode::Surface(aspect)));
            self.mode_menu(ui, "Map", &MAPS.map(|(name, aspect)| (name.to_owned(), Mode::Surface(aspect))));
            self.mode_button(ui, "Voxels", Mode::Voxels);
            self.mode_menu(
                ui,
                "Style",
                &STYLES.map(|style| (sentence_case(&style_name(style)), Mode::Style(style))),
            );
            self.mode_button(ui, "Path traced", Mode::Traced);
            ui.separator();
            ui.checkbox(&mut self.has_edges, "Edges").on_hover_text("Draw the triangles over any surface");
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| self.camera_controls(ui));
        });
        ui.add_space(2.0);
    }

    fn mode_button(&mut self, ui: &mut Ui, name: &str, mode: Mode) {
        if ui.selectable_label(self.mode == mode, name).clicked() {
            self.set_mode(mode);
        }
    }

    fn mode_menu(&mut self, ui: &mut Ui, title: &str, modes: &[(String, Mode)]) {
        let chosen = modes.iter().find(|(_, mode)| *mode == self.mode);
        let text = chosen
            .map_or_else(|| format!("{title}…"), |(name, _)| format!("{title}: {}", name.to_lowercase()));
        let button = ui.add(Button::selectable(chosen.is_some(), text));
        Popup::menu(&button)
            .show(|ui| modes.iter().for_each(|(name, mode)| self.mode_button(ui, name, *mode)));
    }

    fn camera_controls(&mut self, ui: &mut Ui) {
        if ui.button("Frame").on_hover_text("Fit the model into the picture (F)").clicked() {
            self.viewport.frame();
        }
        let fov = DragValue::new(&mut self.viewport.camera_mut().fov)
            .range(5.0..=120.0)
            .max_decimals(0)
            .suffix("°");
        ui.add(fov).on_hover_text("The vertical field of view");
        ui.selectable_value(&mut self.viewport.flies, true, "Fly");
        ui.selectable_value(&mut self.viewport.flies, false, "Orbit");
    }
}
