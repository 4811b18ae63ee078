//! The window's layout, and the widgets that its parts share.

mod atlas;
mod dialog;
mod facts;
mod grid;
mod panel;
mod toolbar;
mod viewport;

use std::time::Duration;

pub use atlas::AtlasView;
pub use dialog::Dialog;
use eframe::egui::{
    Align, CentralPanel, Color32, Context, Frame, Id, Layout, Modal, Panel, Rect, Response, RichText, Role,
    Stroke, TextEdit, TextureId, Theme, Ui, WidgetInfo, pos2, vec2,
};
pub use grid::GridView;
pub use viewport::Viewport;

use crate::Viewer;
use crate::jobs::{Job, Purpose};

const ACCENT: Color32 = Color32::from_rgb(232, 131, 58);
const WHOLE: Rect = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
/// How often progress is looked at while a job runs.
const POLL: Duration = Duration::from_millis(60);

pub fn set_theme(window: &Context) {
    window.set_theme(Theme::Dark);
    window.style_mut_of(Theme::Dark, |style| {
        style.spacing.item_spacing = vec2(8.0, 5.0);
        style.spacing.button_padding = vec2(8.0, 3.0);
        style.visuals.panel_fill = Color32::from_rgb(30, 31, 35);
        style.visuals.selection.bg_fill = Color32::from_rgb(150, 78, 28);
        style.visuals.selection.stroke = Stroke::new(1.0, Color32::WHITE);
        style.visuals.error_fg_color = Color32::from_rgb(255, 125, 115);
        style.visuals.widgets.noninteractive.fg_stroke.color = Color32::from_gray(190);
        style.visuals.widgets.inactive.fg_stroke.color = Color32::from_gray(205);
    });
}

/// `screen-size` as `Screen size`.
pub fn sentence_case(name: &str) -> String {
    let mut letters = name.chars();
    letters
        .next()
        .into_iter()
        .flat_map(char::to_uppercase)
        .chain(letters)
        .collect::<String>()
        .replace('-', " ")
}

/// A field for the path of `what`, and whether the button for choosing one was clicked.
pub fn path_field(ui: &mut Ui, path: &mut String, hint: &str, what: &str) -> (Response, bool) {
    let row = |ui: &mut Ui| {
        let button = ui.button("…");
        button.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Choose the {what}")));
        (
            ui.add(TextEdit::singleline(path).hint_text(hint).desired_width(ui.available_width())),
            button.clicked(),
        )
    };
    let size = vec2(ui.available_width(), ui.spacing().interact_size.y);
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), row).inner
}

fn heading(ui: &mut Ui, text: &str) -> Response {
    ui.add_space(8.0);
    ui.label(RichText::new(text).strong().size(14.0))
}

fn paint_image(ui: &Ui, texture: TextureId, rect: Rect) {
    ui.painter().image(texture, rect, WHOLE, Color32::WHITE);
}

impl Viewer {
    /// Lays the viewer out in `ui`, for one frame.
    pub fn show(&mut self, ui: &mut Ui) {
        let dropped = ui.input(|input| input.raw.dropped_files.first().map(|file| file.path().to_owned()));
        dropped.into_iter().for_each(|path| self.open(path));
        self.take_chosen_file();
        self.collect();

        Panel::top("modes").show(ui, |ui| self.toolbar(ui));
        Panel::bottom("status").show(ui, |ui| ui.horizontal(|ui| self.status(ui)));
        Panel::left("facts").default_size(280.0).size_range(240.0..=540.0).show(ui, |ui| self.facts(ui));
        Panel::right("jobs").default_size(340.0).size_range(320.0..=600.0).show(ui, |ui| self.job_panel(ui));
        CentralPanel::default()
            .frame(Frame::NONE.fill(ui.visuals().extreme_bg_color))
            .show(ui, |ui| self.stage(ui));
        self.ask_before_replacing(ui);
        if !self.tasks.is_empty() {
            ui.request_repaint_after(POLL);
        }
    }

    fn stage(&mut self, ui: &mut Ui) {
        let (mut room, is_synth) = (ui.available_rect_before_wrap(), self.tab == Job::Synth);
        let model =
            if is_synth { self.made_model(Job::Synth) } else { self.document.as_ref().map(|it| &it.model) };
        let model = model.cloned();
        if is_synth {
            let (own, rest) = room.split_top_bottom_at_fraction(if model.is_some() { 0.42 } else { 1.0 });
            self.synth_grid(ui, own);
            room = rest;
        } else if model.is_none() && self.tasks.find(Purpose::Open).is_none() {
            ui.centered_and_justified(|ui| {
                ui.label(RichText::new("Drop a model, voxels or a world here").weak().size(20.0))
            });
        }
        let subjects = self.subjects();
        if let Some(failure) = self.viewport.show(ui, room, subjects, (model.as_deref(), is_synth)) {
            self.complain(failure);
        }
    }

    fn status(&mut self, ui: &mut Ui) {
        if self.tasks.find(Purpose::Open).is_some() {
            ui.spinner();
            ui.label(format!("Opening {}", self.path));
        } else if let Some(message) = &self.message {
            let colour =
                if message.is_error { ui.visuals().error_fg_color } else { ui.visuals().strong_text_color() };
            let is_dismissed = ui.small_button("Dismiss").clicked();
            ui.add(eframe::egui::Label::new(RichText::new(&message.text).color(colour)).wrap());
            self.message.take_if(|_| is_dismissed);
        } else {
            ui.weak(self.viewport.help());
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| ui.weak(self.viewport.status()));
        }
    }

    fn ask_before_replacing(&mut self, ui: &Ui) {
        let Some((line, file)) = self.replacing.take() else { return };
        let question = Modal::new(Id::unique("replace")).show(ui.ctx(), |ui| {
            let fate = if file == line.output { "" } else { ", and may be replaced" };
            ui.label(format!("{} exists already{fate}.", file.display()));
            ui.horizontal(|ui| [ui.button("Replace it").clicked(), ui.button("Keep it").clicked()]).inner
        });
        match question.inner {
            [true, _] => self.write(line),
            [_, false] if !question.should_close() => self.replacing = Some((line, file)),
            _ => {}
        }
    }
}
