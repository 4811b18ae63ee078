//! The panel of a job: its options, its command line, and the buttons that run it.

use std::path::PathBuf;

use eframe::egui::{Button, Frame, Key, Label, Panel, ProgressBar, RichText, ScrollArea, Ui};
use meshkiln::Style;

use super::dialog::Wanted;
use super::{path_field, sentence_case};
use crate::Viewer;
use crate::command::{Edit, Line};
use crate::jobs::{Job, Purpose, STYLES, style_name};
use crate::viewer::Mode;

impl Viewer {
    pub(super) fn job_panel(&mut self, ui: &mut Ui) {
        ui.add_space(6.0);
        ui.horizontal(|ui| self.tabs(ui));
        ui.separator();
        let job = self.tab;
        Panel::bottom("command").frame(Frame::NONE).show(ui, |ui| self.command(ui, job));
        ScrollArea::vertical().id_salt(job.command()).auto_shrink(false).show(ui, |ui| {
            match job {
                Job::Stylize(style) => self.style_choice(ui, style),
                Job::Synth => self.example_field(ui),
                Job::Render => self.denoiser_switches(ui),
                _ => {}
            }
            let edit =
                ui.push_id(format!("{job:?}"), |ui| self.panel_mut(job).form.show(ui, job.main_options()));
            match edit.inner {
                Some(Edit::Changed) => self.follow_form(job),
                Some(Edit::Browse(option)) => self.ask_for_file(Wanted::Option(job, option)),
                None => {}
            }
        });
    }

    fn tabs(&mut self, ui: &mut Ui) {
        let style = match (self.tab, self.mode) {
            (Job::Stylize(style), _) | (_, Mode::Style(style)) => style,
            _ => Style::Cubes,
        };
        ui.spacing_mut().item_spacing.x = 2.0;
        for job in [Job::Remesh, Job::Voxelize, Job::Stylize(style), Job::Synth, Job::Render] {
            if ui.selectable_label(self.tab == job, sentence_case(job.command())).clicked() {
                self.turn_to(job);
            }
        }
    }

    fn style_choice(&mut self, ui: &mut Ui, chosen: Style) {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            for style in STYLES {
                if ui.selectable_label(style == chosen, style_name(style)).clicked() {
                    self.set_mode(Mode::Style(style));
                }
            }
        });
        ui.add_space(4.0);
    }

    fn example_field(&mut self, ui: &mut Ui) {
        let label = ui.label("Example file");
        let (field, is_browsed) =
            path_field(ui, &mut self.example, "a picture, a tileset or a model", "example");
        if field.labelled_by(label.id).lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
            self.use_example(&PathBuf::from(self.example.trim()));
        } else if is_browsed {
            self.ask_for_file(Wanted::Example);
        }
        ui.add_space(4.0);
    }

    fn denoiser_switches(&mut self, ui: &mut Ui) {
        const PASSES: [&str; 4] = ["none", "temporal", "spatial", ""];
        let form = &mut self.panel_mut(Job::Render).form;
        let passes = PASSES.iter().position(|name| *name == form.get("denoise")).unwrap_or(3);
        let (mut temporal, mut spatial) = (passes & 1 != 0, passes & 2 != 0);
        let switches = ui.horizontal(|ui| {
            ui.checkbox(&mut temporal, "Temporal denoiser") | ui.checkbox(&mut spatial, "Spatial denoiser")
        });
        if switches.inner.changed() {
            form.set("denoise", PASSES[usize::from(temporal) + 2 * usize::from(spatial)].to_owned());
            self.follow_form(Job::Render);
        }
        ui.add_space(4.0);
    }

    fn command(&mut self, ui: &mut Ui, job: Job) {
        let Some(line) = self.line(job).filter(|_| job == Job::Synth || self.document.is_some()) else {
            ui.add_space(8.0);
            ui.weak(if job == Job::Synth {
                "Choose or drop an example first."
            } else {
                "Open a model first."
            });
            return ui.add_space(8.0);
        };
        let mistake = line.parse().err();
        ui.add_space(8.0);
        // The panel grows upwards, so what comes and goes is above the buttons.
        if let Some(mistake) = &mistake {
            ui.colored_label(ui.visuals().error_fg_color, mistake.to_string());
        }
        self.progress(ui, Purpose::Preview(job), "Cancel");
        self.progress(ui, Purpose::Export, "Stop exporting");
        ui.horizontal(|ui| {
            if job != Job::Render {
                let run = Button::new(RichText::new(format!("Run {}", job.command())).strong());
                if ui.add_enabled(mistake.is_none(), run.fill(ui.visuals().selection.bg_fill)).clicked() {
                    self.run(job);
                }
                if ui.add_enabled(self.panel(job).made.is_some(), Button::new("Revert")).clicked() {
                    self.revert(job);
                }
            }
            let is_free = mistake.is_none() && self.tasks.find(Purpose::Export).is_none();
            if ui
                .add_enabled(is_free, Button::new("Export"))
                .on_hover_text("Run the command line below")
                .clicked()
            {
                self.export(job);
            }
        });
        ui.horizontal(|ui| {
            let (label, usual) = (ui.label("Output"), line.output.display().to_string());
            let (field, is_browsed) = path_field(ui, &mut self.panel_mut(job).output, &usual, "output");
            field.labelled_by(label.id);
            if is_browsed {
                self.ask_for_file(Wanted::Output(job));
            }
        });
        self.command_line(ui, &line);
        ui.add_space(6.0);
    }

    fn progress(&mut self, ui: &mut Ui, purpose: Purpose, cancel: &str) {
        let Some((stage, done)) = self.tasks.find(purpose).map(|task| task.stage()) else { return };
        ui.horizontal(|ui| {
            if ui.button(cancel).clicked() {
                self.tasks.cancel(|other| other == purpose);
            }
            ui.add(
                ProgressBar::new(done)
                    .text(if stage.is_empty() { "starting" } else { stage })
                    .corner_radius(2),
            );
        });
    }

    fn command_line(&mut self, ui: &mut Ui, line: &Line) {
        let Some(text) = line.text() else {
            ui.weak("No command line is shown, since a name in it cannot be typed.");
            return;
        };
        let copy = ui.horizontal(|ui| (ui.strong("Command line"), ui.small_button("Copy")).1);
        let frame = Frame::NONE.fill(ui.visuals().extreme_bg_color).inner_margin(6).corner_radius(3);
        frame.show(ui, |ui| {
            ui.set_width(ui.available_width());
            let label = Label::new(RichText::new(&text).monospace().size(11.5)).wrap().selectable(false);
            ScrollArea::vertical().max_height(130.0).show(ui, |ui| ui.add(label));
        });
        if copy.inner.clicked() {
            // On X11 the text is there for only as long as its owner is.
            let clipboard = self.clipboard.take().map_or_else(arboard::Clipboard::new, Ok);
            if let Err(error) =
                clipboard.and_then(|clipboard| self.clipboard.insert(clipboard).set_text(text))
            {
                self.complain(error);
            }
        }
    }
}
