//! A widget for each option of a command.

use std::any::TypeId;
use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args, Command};
use eframe::egui::{CollapsingHeader, ComboBox, Grid, Response, RichText, TextEdit, Ui};
use meshkiln_commands::TexturedReadArgs;

use super::Setting;
use crate::ui::sentence_case;

const LABEL_WIDTH: f32 = 122.0;

enum Kind {
    Flag,
    OneOf(Vec<String>),
    SomeOf(Vec<String>),
    Text,
    Path,
    /// An option that may be repeated, with a line for each value.
    Lines,
}

struct Field {
    option: String,
    heading: Option<String>,
    help: String,
    /// What holds while the value is empty.
    usual: String,
    kind: Kind,
    value: String,
}

/// What the user did to a form.
pub enum Edit {
    /// Finished changing a value.
    Changed,
    /// Asked to choose a file for this option.
    Browse(String),
}

pub struct Form {
    fields: Vec<Field>,
}

impl Field {
    fn of(arg: &Arg) -> Option<Self> {
        let help = arg.get_help().map(ToString::to_string).unwrap_or_default();
        let stated = help.split_once("[default: ").map(|(_, rest)| brief(rest.trim_end_matches(']')));
        let given = arg.get_default_values().first().map(|value| value.to_string_lossy().into_owned());
        let names = Vec::from_iter(arg.get_possible_values().iter().map(|value| value.get_name().to_owned()));
        let kind = match (arg.get_action(), arg.get_value_delimiter()) {
            (ArgAction::SetTrue, _) => Kind::Flag,
            (_, Some(_)) if !names.is_empty() => Kind::SomeOf(names),
            (ArgAction::Append, None) => Kind::Lines,
            _ if !names.is_empty() => Kind::OneOf(names),
            _ if arg.get_value_parser().type_id() == TypeId::of::<PathBuf>() => Kind::Path,
            _ => Kind::Text,
        };
        // A default that only holds for an option without a value would mislead.
        let is_optional = arg.get_num_args().is_some_and(|range| range.min_values() == 0);
        Some(Self {
            option: arg.get_long()?.to_owned(),
            heading: arg.get_help_heading().map(str::to_owned),
            usual: given.or(stated).filter(|_| !is_optional).unwrap_or_default(),
            help,
            kind,
            value: String::new(),
        })
    }

    fn settings(&self) -> impl Iterator<Item = Setting> {
        let values = self.value.lines().map(str::trim).filter(|value| !value.is_empty());
        let takes_value = !matches!(self.kind, Kind::Flag);
        values.map(move |value| Setting(self.option.clone(), takes_value.then(|| value.to_owned())))
    }

    fn show(&mut self, ui: &mut Ui) -> Option<Edit> {
        let label = ui.label(sentence_case(&self.option)).on_hover_text(&self.help);
        let (before, width) = (self.value.clone(), ui.available_width());
        let mut is_browsed = false;
        let response = match &self.kind {
            Kind::Flag => {
                let mut is_on = !self.value.is_empty();
                let response = ui.checkbox(&mut is_on, "");
                self.value = if is_on { "on" } else { "" }.to_owned();
                response
            }
            Kind::OneOf(names) => menu(ui, [&self.option, &self.usual], &mut self.value, |ui, value| {
                ui.selectable_value(value, String::new(), "default");
                names.iter().for_each(|name| drop(ui.selectable_value(value, name.clone(), name)));
            }),
            Kind::SomeOf(names) => menu(ui, [&self.option, &self.usual], &mut self.value, |ui, value| {
                let is_chosen = |name: &&String| {
                    let mut is_on = value.split(',').any(|own| own == *name);
                    ui.checkbox(&mut is_on, *name);
                    is_on
                };
                *value = Vec::from_iter(names.iter().filter(is_chosen).cloned()).join(",");
            }),
            Kind::Text => {
                ui.add(TextEdit::singleline(&mut self.value).hint_text(&self.usual).desired_width(width))
            }
            Kind::Lines => ui.add(
                TextEdit::multiline(&mut self.value)
                    .hint_text("one on each line")
                    .desired_rows(1)
                    .desired_width(width),
            ),
            Kind::Path => {
                let (response, is_clicked) =
                    crate::ui::path_field(ui, &mut self.value, &self.usual, &self.option);
                is_browsed = is_clicked;
                response
            }
        };
        let response = response.labelled_by(label.id).on_hover_text(&self.help);
        let is_typed = matches!(self.kind, Kind::Text | Kind::Lines | Kind::Path);
        let is_changed = if is_typed { response.lost_focus() } else { self.value != before };
        is_browsed.then(|| Edit::Browse(self.option.clone())).or(is_changed.then_some(Edit::Changed))
    }
}

/// A default that has conditions would not fit its field; the help has them all.
fn brief(default: &str) -> String {
    match default.split_once(", ") {
        None => default,
        Some((number, _)) if number.parse::<f64>().is_ok() => number,
        Some(_) => "auto",
    }
    .to_owned()
}

/// A menu that shows `value`, or else `usual`.
fn menu(
    ui: &mut Ui,
    [option, usual]: [&str; 2],
    value: &mut String,
    items: impl FnOnce(&mut Ui, &mut String),
) -> Response {
    let shown = if value.is_empty() { RichText::new(usual).weak() } else { RichText::new(&*value) };
    let menu = ComboBox::from_id_salt(option).width(ui.available_width()).truncate().selected_text(shown);
    menu.show_ui(ui, |ui| items(ui, value)).response
}

impl Form {
    /// A form for `args`, without those whose long name or heading is `left_out`.
    pub fn new<'a>(args: impl Iterator<Item = &'a Arg>, left_out: &[&str]) -> Self {
        let is_wanted = |field: &Field| {
            !left_out.contains(&&*field.option)
                && field.heading.as_ref().is_none_or(|own| !left_out.contains(&&**own))
        };
        Self { fields: args.filter_map(Field::of).filter(is_wanted).collect() }
    }

    /// The options for reading a file, as they were given in `matches`.
    pub fn for_reading(matches: &ArgMatches) -> Self {
        let command = TexturedReadArgs::augment_args(Command::new("view"));
        let mut form = Self::new(command.get_arguments(), &[]);
        let is_given =
            |arg: &&Arg| matches.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine);
        for arg in command.get_arguments().filter(is_given) {
            let values = matches.get_raw(arg.get_id().as_str()).into_iter().flatten();
            let text = Vec::from_iter(values.map(|value| value.to_string_lossy())).join("\n");
            form.set(arg.get_long().unwrap_or_default(), text);
        }
        form
    }

    pub fn get(&self, option: &str) -> &str {
        self.fields.iter().find(|field| field.option == option).map_or("", |field| &field.value)
    }

    pub fn set(&mut self, option: &str, value: String) {
        if let Some(field) = self.fields.iter_mut().find(|field| field.option == option) {
            field.value = value;
        }
    }

    pub fn settings(&self) -> Vec<Setting> {
        self.fields.iter().flat_map(Field::settings).collect()
    }

    /// Shows the fields under their headings, with those named `first` at the top and the rest folded away.
    pub fn show(&mut self, ui: &mut Ui, first: &[&str]) -> Option<Edit> {
        let heading = |field: &Field| {
            (!first.contains(&&*field.option)).then(|| field.heading.clone().unwrap_or("More".to_owned()))
        };
        let mut headings = vec![None];
        for own in self.fields.iter().map(heading) {
            if !headings.contains(&own) {
                headings.push(own);
            }
        }
        let mut edit = None;
        for own in headings {
            let mut fields = Vec::from_iter(self.fields.iter_mut().filter(|field| heading(field) == own));
            fields.sort_by_key(|field| first.iter().position(|option| *option == field.option));
            let given = fields.iter().filter(|field| !field.value.is_empty()).count();
            let mut rows = |ui: &mut Ui| {
                Grid::new(&own).num_columns(2).min_col_width(LABEL_WIDTH).show(ui, |ui| {
                    for field in &mut fields {
                        edit = field.show(ui).or(edit.take());
                        ui.end_row();
                    }
                });
            };
            match &own {
                None => rows(ui),
                Some(name) => {
                    let title = if given > 0 { format!("{name} ({given} set)") } else { name.clone() };
                    CollapsingHeader::new(title).id_salt(name).show_unindented(ui, rows);
                }
            }
        }
        edit
    }
}
