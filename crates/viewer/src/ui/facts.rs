//! What is known of the open model and of the result beside it.

use eframe::egui::{Grid, Key, Rect, ScrollArea, Sense, Ui, vec2};
use indicatif::HumanCount;

use super::dialog::Wanted;
use super::{ACCENT, heading, path_field};
use crate::Viewer;
use crate::command::Edit;
use crate::jobs::{Content, Job, Made, Model};

impl Viewer {
    pub(super) fn facts(&mut self, ui: &mut Ui) {
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            self.file(ui);
            let (job, document) =
                (self.shown_job(), self.document.clone().filter(|_| self.tab != Job::Synth));
            let made =
                self.panels.iter().find(|panel| panel.job == job).and_then(|panel| panel.made.as_ref());
            if let Some(name) = document.as_ref().and_then(|document| document.path.file_name()) {
                heading(ui, &name.to_string_lossy());
            }
            counts(ui, document.as_ref().map(|document| &*document.model), made);
            for warning in document.iter().flat_map(|document| &document.warnings) {
                ui.colored_label(ui.visuals().warn_fg_color, warning);
            }
            if let Some(made) = made {
                self.atlas.show(ui, &made.atlas);
                stages(ui, made);
                ui.add_space(6.0);
                made.summary.iter().for_each(|line| drop(ui.weak(line)));
            }
            if job == Job::Synth {
                self.palette(ui);
            }
        });
    }

    fn file(&mut self, ui: &mut Ui) {
        let label = heading(ui, "Model");
        let (field, is_browsed) = path_field(ui, &mut self.path, "a path to open", "model");
        let is_entered =
            field.labelled_by(label.id).lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
        let is_edited = matches!(self.reading.show(ui, &[]), Some(Edit::Changed));
        let is_stale =
            is_edited && self.document.as_ref().is_none_or(|it| it.reading != self.reading.settings());
        if is_browsed {
            self.ask_for_file(Wanted::Model);
        } else if (is_entered || is_stale) && !self.path.trim().is_empty() {
            self.open(self.path.trim().into());
        }
    }
}

fn counts(ui: &mut Ui, before: Option<&Model>, made: Option<&Made>) {
    let after = match made.map(|made| &made.content) {
        Some(Content::Model(model)) => Some(model.counts.to_vec()),
        Some(Content::Splats(splats)) => Some(vec![("Elements", splats.count())]),
        _ => None,
    };
    let columns = Vec::from_iter([before.map(|model| model.counts.to_vec()), after].into_iter().flatten());
    let mut names = Vec::new();
    for &(name, count) in columns.iter().flatten() {
        if count > 0 && !names.contains(&name) {
            names.push(name);
        }
    }
    Grid::new("counts").min_col_width(76.0).striped(true).show(ui, |ui| {
        if columns.len() == 2 {
            ["", "Before", "After"].into_iter().for_each(|title| drop(ui.weak(title)));
            ui.end_row();
        }
        for name in names {
            ui.label(name);
            for column in &columns {
                let count = column.iter().find(|&&(own, count)| own == name && count > 0);
                ui.strong(count.map_or("–".to_owned(), |&(_, count)| HumanCount(count).to_string()));
            }
            ui.end_row();
        }
    });
    if let Some([min, max]) = before.map(|model| model.hull.bounds()) {
        let digits = (2.0 - (max - min).max_element().log10().floor()).clamp(0.0, 12.0) as usize;
        ui.weak(format!(
            "Size {}",
            (max - min).to_array().map(|side| format!("{side:.digits$}")).join(" × ")
        ));
    }
}

fn stages(ui: &mut Ui, made: &Made) {
    heading(ui, "Stages");
    let longest = made.seconds.0.iter().map(|&(_, seconds)| seconds).fold(1e-3, f64::max);
    Grid::new("stages").num_columns(3).min_col_width(56.0).min_row_height(14.0).show(ui, |ui| {
        for &(stage, seconds) in
            made.seconds.0.iter().filter(|(stage, seconds)| *stage != "read" || *seconds > 0.005)
        {
            ui.label(stage);
            ui.label(format!("{seconds:.2} s"));
            let (room, _) = ui.allocate_exact_size(vec2(ui.available_width(), 8.0), Sense::hover());
            let bar = Rect::from_min_size(
                room.min,
                vec2((room.width() * (seconds / longest) as f32).max(2.0), 8.0),
            );
            ui.painter().rect_filled(bar, 2, ACCENT);
            ui.end_row();
        }
    });
    if !made.reused.is_empty() {
        ui.label(format!("Kept from the last run: {}", made.reused.join(", ")));
    }
}
