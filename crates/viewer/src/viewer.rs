//! The viewer's state, and what the user can do to it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use eframe::egui::{ColorImage, Context};
use meshkiln::stages::compute::{self, Device};
use meshkiln::{Aspect, DeviceChoice, Facing, Glance, Runtime, Style};
use meshkiln_commands::Command;

use crate::ViewArgs;
use crate::command::{Form, Line, Setting};
use crate::jobs::{Content, Document, Done, Job, Made, Model, Purpose, Tasks, Workshop, is_example};
use crate::picture::{BACKDROP, Subject};
use crate::ui::{AtlasView, Dialog, GridView, Viewport};

/// What the picture shows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mode {
    Surface(Aspect),
    Voxels,
    Style(Style),
    Traced,
}

pub(crate) struct Panel {
    pub job: Job,
    pub form: Form,
    /// Where to export, if not beside the input.
    pub output: String,
    pub made: Option<Made>,
    /// The form's settings when it was last run, unless that has been undone.
    ran_with: Option<Vec<Setting>>,
}

pub(crate) struct Message {
    pub text: String,
    pub is_error: bool,
}

/// The whole of the window's contents.
pub struct Viewer {
    pub(crate) window: Context,
    pub(crate) document: Option<Arc<Document>>,
    /// What is typed as the model's path, and as the example's.
    pub(crate) path: String,
    pub(crate) example: String,
    pub(crate) reading: Form,
    pub(crate) panels: Vec<Panel>,
    pub(crate) tab: Job,
    pub(crate) mode: Mode,
    pub(crate) has_edges: bool,
    pub(crate) tasks: Tasks,
    pub(crate) message: Option<Message>,
    /// An export that waits for leave to replace a file.
    pub(crate) replacing: Option<(Line, PathBuf)>,
    pub(crate) dialog: Dialog,
    pub(crate) viewport: Viewport,
    pub(crate) grid: GridView,
    pub(crate) atlas: AtlasView,
    pub(crate) clipboard: Option<arboard::Clipboard>,
    gpu: Arc<OnceLock<Result<Device, compute::Error>>>,
}

impl Viewer {
    /// A viewer in `window`, whose jobs run on the device of `runtime` with `threads` each.
    pub fn new(window: &Context, args: ViewArgs, runtime: Runtime, threads: usize) -> Self {
        crate::ui::set_theme(window);
        let panel = |job: Job| Panel {
            job,
            form: job.form(runtime.seed),
            output: String::new(),
            made: None,
            ran_with: None,
        };
        let mut viewer = Self {
            window: window.clone(),
            document: None,
            path: String::new(),
            example: String::new(),
            reading: args.reading,
            panels: Job::all().map(panel).collect(),
            tab: Job::Remesh,
            mode: Mode::Surface(Aspect::Shaded),
            has_edges: false,
            tasks: Tasks::new(runtime, threads),
            message: None,
            replacing: None,
            dialog: Dialog::default(),
            viewport: Viewport::new(window.clone(), threads),
            grid: GridView::default(),
            atlas: AtlasView::default(),
            clipboard: None,
            gpu: Arc::default(),
        };
        args.file.into_iter().for_each(|file| viewer.open(file));
        viewer
    }

    /// Whether no job runs and the picture is finished.
    pub fn is_idle(&self) -> bool {
        self.tasks.is_empty() && self.viewport.is_finished()
    }

    /// The pictures before and after the split, so far as they are shown.
    pub fn pictures(&self) -> [Option<&ColorImage>; 2] {
        self.viewport.pictures()
    }

    pub(crate) fn panel(&self, job: Job) -> &Panel {
        self.panels.iter().find(|panel| panel.job == job).expect("each job has a panel")
    }

    pub(crate) fn panel_mut(&mut self, job: Job) -> &mut Panel {
        self.panels.iter_mut().find(|panel| panel.job == job).expect("each job has a panel")
    }

    pub(crate) fn complain(&mut self, cause: impl ToString) {
        self.message = Some(Message { text: cause.to_string(), is_error: true });
    }

    /// Opens a model, which takes the place of the open one only once it has been read; or takes an example.
    pub(crate) fn open(&mut self, path: PathBuf) {
        if is_example(&path) {
            return self.use_example(&path);
        }
        let reading = self.reading.settings();
        (self.path, self.message) = (path.display().to_string(), None);
        self.tasks
            .start(Purpose::Open, move |runtime| Document::open(path, reading, &runtime).map(Done::Opened));
    }

    pub(crate) fn use_example(&mut self, path: &Path) {
        self.revert(Job::Synth);
        (self.example, self.tab) = (path.display().to_string(), Job::Synth);
        let panel = self.panel_mut(Job::Synth);
        panel.form.set("pin", String::new());
        panel.output.clear();
        self.run(Job::Synth);
    }

    /// The command line that gives what the panel shows, if it has an input.
    pub(crate) fn line(&self, job: Job) -> Option<Line> {
        let (panel, document) = (self.panel(job), self.document.as_ref());
        // With no model open, lighting still has to be read for what synthesis makes.
        let takes_example = job == Job::Synth || (job == Job::Render && document.is_none());
        let example = Some(self.example.trim()).filter(|example| takes_example && !example.is_empty());
        let input = example.map(PathBuf::from).or(document.map(|document| document.path.clone()))?;
        let mut name = input.file_stem().unwrap_or_default().to_owned();
        name.push(job.ending(&input));
        let output = Some(panel.output.trim()).filter(|output| !output.is_empty());
        let output = output.map_or_else(|| input.with_file_name(name), PathBuf::from);

        let mut settings = Vec::from_iter(job.own_settings().into_iter().chain(panel.form.settings()));
        settings.extend(document.filter(|_| job != Job::Synth).into_iter().flat_map(|it| it.reading.clone()));
        let mut line = Line { command: job.command(), input, output, settings };
        self.add_own_settings(job, &mut line);
        Some(line)
    }

    /// Adds what the window knows and the form does not: the camera, the picture's size and the device.
    fn add_own_settings(&self, job: Job, line: &mut Line) {
        let has = |line: &Line, option: &str| line.settings.iter().any(|setting| setting.0 == option);
        let is_turned = || {
            let command = line.parse().map(|parsed| parsed.command);
            matches!(command, Ok(Command::Stylize(it)) if matches!(it.options().facing(), Facing::Camera | Facing::Upright))
        };
        if job == Job::Render || (matches!(job, Job::Stylize(_)) && is_turned()) {
            line.settings.extend(self.viewport.camera().settings());
        }
        let (size, runtime) = (self.viewport.size(), self.tasks.runtime());
        if job == Job::Render {
            line.settings.push(Setting::new("size", format!("{}x{}", size.x, size.y)));
            line.settings.extend((runtime.seed != 0).then(|| Setting::new("seed", runtime.seed)));
            // Without a moment, `render` would play the whole animation.
            line.settings
                .extend((has(line, "animation") && !has(line, "time")).then(|| Setting::new("time", 0)));
        }
        if runtime.device() != DeviceChoice::Auto {
            line.settings.push(Setting::new("device", format!("{:?}", runtime.device()).to_lowercase()));
        }
    }

    fn workshop(&self) -> Workshop {
        let (document, window, gpu) = (self.document.clone(), self.window.clone(), self.gpu.clone());
        Workshop { document, sketchpad: self.grid.pad.clone(), window, gpu }
    }

    /// Runs a panel's job, and turns to the mode that shows its result.
    pub(crate) fn run(&mut self, job: Job) {
        let (Some(line), workshop) = (self.line(job), self.workshop()) else { return };
        (self.mode, self.message) = (self.mode_for(job), None);
        let panel = self.panel_mut(job);
        panel.ran_with = Some(panel.form.settings());
        self.tasks.start(Purpose::Preview(job), move |runtime| {
            Ok(Done::Made(job, workshop.preview(&line, runtime)?))
        });
    }

    /// Runs a job again if its form has changed since it last ran.
    pub(crate) fn follow_form(&mut self, job: Job) {
        let panel = self.panel(job);
        if panel.ran_with.as_ref().is_some_and(|settings| *settings != panel.form.settings()) {
            self.run(job);
        }
    }

    pub(crate) fn revert(&mut self, job: Job) {
        self.tasks.cancel(|purpose| purpose == Purpose::Preview(job));
        let panel = self.panel_mut(job);
        (panel.made, panel.ran_with) = (None, None);
        if job == Job::Synth {
            self.grid = GridView::default();
            self.viewport.forget_camera(true);
        } else if self.shown_job() == job && job != Job::Remesh {
            self.mode = Mode::Surface(Aspect::Shaded);
        }
    }

    /// Runs the panel's command line, after asking if that would replace a file.
    pub(crate) fn export(&mut self, job: Job) {
        let Some(line) = self.line(job) else { return };
        match (&line.output, line.file_in_the_way()) {
            (folder, _) if folder.is_dir() || folder.extension().is_none() => {
                self.complain(format!("{}: give the output a file name with an extension", folder.display()));
            }
            (_, Some(file)) => self.replacing = Some((line, file)),
            _ => self.write(line),
        }
    }

    pub(crate) fn write(&mut self, line: Line) {
        let workshop = self.workshop();
        self.message = None;
        self.tasks.start(Purpose::Export, move |runtime| workshop.export(&line, runtime).map(Done::Exported));
    }

    /// Shows `mode` with its panel, and starts the job that it needs.
    pub(crate) fn set_mode(&mut self, mode: Mode) {
        self.mode = mode;
        let job = match mode {
            Mode::Surface(_) => None,
            Mode::Voxels => Some(Job::Voxelize),
            Mode::Style(style) => Some(Job::Stylize(style)),
            Mode::Traced => Some(Job::Render),
        };
        let shows_synthesis = self.tab == Job::Synth && matches!(mode, Mode::Surface(_) | Mode::Traced);
        if !(shows_synthesis && (self.document.is_none() || self.made_model(Job::Synth).is_some())) {
            self.tab = job.unwrap_or(if self.tab == Job::Synth { Job::Remesh } else { self.tab });
        }
        let is_ready =
            mode == Mode::Voxels && self.document.as_ref().is_some_and(|it| it.model.is_all_voxels);
        let is_needed =
            |job: &Job| self.panel(*job).made.is_none() && self.tasks.find(Purpose::Preview(*job)).is_none();
        job.filter(|job| !is_ready && is_needed(job)).into_iter().for_each(|job| self.run(job));
    }

    /// Shows a job's panel, and its result if it has one.
    pub(crate) fn turn_to(&mut self, job: Job) {
        self.tab = job;
        if job == Job::Render {
            self.set_mode(Mode::Traced);
        } else if self.panel(job).made.is_some() {
            self.mode = self.mode_for(job);
        }
    }

    fn mode_for(&self, job: Job) -> Mode {
        match (job, self.mode) {
            (Job::Voxelize, _) => Mode::Voxels,
            (Job::Stylize(style), _) => Mode::Style(style),
            (Job::Render, _) => Mode::Traced,
            (_, Mode::Voxels | Mode::Style(_)) => Mode::Surface(Aspect::Shaded),
            (_, mode) => mode,
        }
    }

    /// Takes in the results of the tasks that have ended.
    pub(crate) fn collect(&mut self) {
        while let Some(result) = self.tasks.next_finished() {
            match result {
                Ok(Done::Opened(document)) => self.replace_document(document),
                Ok(Done::Made(job, made)) => {
                    if job == Job::Remesh {
                        self.atlas.forget();
                    }
                    self.panel_mut(job).made = Some(made);
                }
                Ok(Done::Exported(outcome)) => {
                    let lines = outcome
                        .summary
                        .iter()
                        .skip(outcome.findings().len())
                        .take(1)
                        .chain(&outcome.warnings);
                    self.message =
                        Some(Message { text: Vec::from_iter(lines.cloned()).join("; "), is_error: false });
                }
                Err(failure) => self.complain(failure),
            }
        }
    }

    fn replace_document(&mut self, document: Document) {
        let mode = self.mode;
        for job in Job::all().filter(|job| !matches!(job, Job::Synth | Job::Render)) {
            self.revert(job);
        }
        self.panels.iter_mut().for_each(|panel| panel.output.clear());
        let title = format!("{} - meshkiln", document.path.file_name().unwrap_or_default().display());
        self.window.send_viewport_cmd(eframe::egui::ViewportCommand::Title(title));
        self.document = Some(Arc::new(document));
        self.viewport.forget_camera(false);
        self.tab = if self.tab == Job::Synth { Job::Remesh } else { self.tab };
        self.set_mode(mode);
    }

    /// The job whose result the picture shows, if it has one.
    pub(crate) fn shown_job(&self) -> Job {
        match self.mode {
            _ if self.tab == Job::Synth => Job::Synth,
            Mode::Voxels => Job::Voxelize,
            Mode::Style(style) => Job::Stylize(style),
            Mode::Surface(_) | Mode::Traced => Job::Remesh,
        }
    }

    fn content(&self, job: Job) -> Option<&Content> {
        self.panel(job).made.as_ref().map(|made| &made.content)
    }

    pub(crate) fn made_model(&self, job: Job) -> Option<&Arc<Model>> {
        if let Content::Model(model) = self.content(job)? { Some(model) } else { None }
    }

    /// What is drawn before and after the split.
    pub(crate) fn subjects(&self) -> [Option<Subject>; 2] {
        let aspect = if let Mode::Surface(aspect) = self.mode { aspect } else { Aspect::Shaded };
        let edges =
            if self.has_edges || aspect == Aspect::Clay { self.window.pixels_per_point() } else { 0.0 };
        let drawn = |model: &Arc<Model>| match (self.mode, self.content(Job::Render)) {
            (Mode::Traced, Some(Content::Lighting(options))) => {
                Subject::Traced(model.clone(), options.clone())
            }
            _ => Subject::Surface(
                model.clone(),
                Glance { aspect, edges, backdrop: BACKDROP, ..Glance::default() },
            ),
        };
        let after = match self.content(self.shown_job()) {
            Some(Content::Model(model)) => Some(drawn(model)),
            Some(Content::Splats(splats)) => Some(Subject::Splats(splats.clone())),
            _ => None,
        };
        [
            self.document.as_ref().filter(|_| self.tab != Job::Synth).map(|document| drawn(&document.model)),
            after,
        ]
    }
}
