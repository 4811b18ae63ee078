//! Someone at the viewer, with a folder of their own.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use clap::{Args, FromArgMatches, Parser};
use eframe::egui::{self, ColorImage, Key, Modifiers, Pos2, Role, Vec2};
use egui_kittest::kittest::{NodeT, Queryable};
use egui_kittest::{Harness, Node};
use meshkiln::{DeviceChoice, Progress, Runtime, Scene, formats};
use meshkiln_commands::{Command, RuntimeArgs};
use meshkiln_viewer::{ViewArgs, Viewer};
use tempfile::TempDir;

/// A name that a shell would act on.
const NAME: &str = "it's a $(model);.glb";

pub struct User {
    pub window: Harness<'static, Option<Viewer>>,
    pub folder: TempDir,
}

/// All tests share one GPU, since a software driver takes long to compile each kernel.
pub fn runtime(device: DeviceChoice) -> Runtime {
    static ON_GPU: LazyLock<Runtime> = LazyLock::new(|| Runtime::new(DeviceChoice::Gpu, Progress::none()));
    match device {
        DeviceChoice::Gpu => ON_GPU.with_progress(Progress::none()),
        _ => Runtime::new(device, Progress::none()),
    }
}

#[derive(Debug)]
struct Dropped(PathBuf);

impl egui::DroppedFile for Dropped {
    fn path(&self) -> &Path {
        &self.0
    }

    fn bytes(&self) -> Result<Vec<u8>, String> {
        std::fs::read(&self.0).map_err(|error| error.to_string())
    }
}

impl User {
    /// Starts the viewer with `scene` as its argument.
    pub fn new(scene: Option<&Scene>, device: DeviceChoice) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join(NAME);
        scene.inspect(|scene| drop(formats::write(scene, &path, &Default::default()).unwrap()));
        let words = [PathBuf::from("view")].into_iter().chain(scene.map(|_| path));
        let matches = ViewArgs::augment_args(clap::Command::new("view")).get_matches_from(words);
        let show = move |ui: &mut egui::Ui, viewer: &mut Option<Viewer>| {
            let args = || ViewArgs::from_arg_matches(&matches).unwrap();
            viewer.get_or_insert_with(|| Viewer::new(ui.ctx(), args(), runtime(device), 2)).show(ui);
        };
        let window = Harness::builder()
            .with_size([1000.0, 1000.0])
            .with_pixels_per_point(0.4)
            .build_ui_state(show, None);
        let mut user = Self { window, folder };
        user.wait();
        user
    }

    pub fn input(&self) -> PathBuf {
        self.folder.path().join(NAME)
    }

    pub fn viewer(&self) -> &Viewer {
        self.window.state().as_ref().unwrap()
    }

    pub fn wait_until(&mut self, mut is_done: impl FnMut(&Self) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            assert!(start.elapsed() < Duration::from_secs(300), "the viewer never got there");
            // Frames would take the processor from a long job.
            std::thread::sleep(
                (start.elapsed() / 10).clamp(Duration::from_millis(10), Duration::from_millis(300)),
            );
            self.window.step();
        }
    }

    /// Until the jobs and the picture are finished.
    pub fn wait(&mut self) {
        for _ in 0..2 {
            self.window.run_steps(2);
            self.wait_until(|user| user.viewer().is_idle());
        }
    }

    fn control<'a>(&'a self, label: &'a str) -> Node<'a> {
        let mut named = self.window.get_all_by_label(label);
        named
            .find(|node| node.accesskit_node().role() != Role::Label)
            .unwrap_or_else(|| panic!("no control is `{label}`"))
    }

    pub fn press(&mut self, label: &str) {
        self.control(label).click();
        // A panel takes a frame to find its new size.
        self.window.run_steps(4);
    }

    pub fn click(&mut self, label: &str) {
        self.press(label);
        self.wait();
    }

    /// Chooses from the menu whose title starts so.
    pub fn choose(&mut self, menu: &str, item: &str) {
        let is_menu = |node: &Node| {
            node.accesskit_node().label().is_some_and(|label| {
                [format!("{menu}…"), format!("{menu}:")].iter().any(|start| label.starts_with(start))
            })
        };
        self.window.get_all_by_role(Role::Button).find(is_menu).unwrap().click();
        self.window.run_steps(2);
        self.click(item);
    }

    /// Replaces the text of a field, and presses Enter.
    pub fn enter(&mut self, label: &str, text: &str) {
        self.control(label).focus();
        self.window.step();
        self.window.key_press_modifiers(Modifiers::COMMAND, Key::A);
        self.control(label).type_text(text);
        self.window.step();
        self.window.key_press(Key::Enter);
        self.window.run_steps(2);
    }

    pub fn drag(&mut self, from: Pos2, by: Vec2) {
        self.window.hover_at(from);
        self.window.drag_at(from);
        self.window.hover_at(from + by / 2.0);
        self.window.hover_at(from + by);
        self.window.drop_at(from + by);
        self.wait();
    }

    pub fn drop_file(&mut self, path: &Path) {
        self.window.input_mut().dropped_files.push(Arc::new(Dropped(path.to_owned())));
        self.window.step();
    }

    /// Where a widget is, in points.
    pub fn place(&self, label: &str) -> egui::Rect {
        self.window.get_by_label_contains(label).rect()
    }

    /// The first text in the window that contains `part`.
    pub fn text(&self, part: &str) -> Option<String> {
        let node = self.window.query_all_by_label_contains(part).next()?;
        node.accesskit_node().label().or(node.value())
    }

    #[track_caller]
    pub fn assert_reads(&self, part: &str) {
        assert!(self.text(part).is_some(), "`{part}` is not in {:#?}", self.window.root());
    }

    /// The picture before the split, or the one after it.
    pub fn picture(&self, side: usize) -> Option<ColorImage> {
        self.viewer().pictures()[side].cloned()
    }

    /// Runs the command line that the panel shows, as a shell would split it, and returns its output's path.
    pub fn run_shown_command(&self) -> PathBuf {
        #[derive(Parser)]
        struct Line {
            #[command(subcommand)]
            command: Command,
            #[command(flatten)]
            runtime: RuntimeArgs,
        }
        let words = shlex::split(&self.text("meshkiln ").unwrap()).unwrap();
        let line = Line::try_parse_from(&words).unwrap();
        let asked = line.runtime.runtime(Progress::none());
        let mut shared = runtime(asked.device());
        shared.seed = asked.seed;
        line.command.run(&shared).unwrap();
        PathBuf::from(&words[4])
    }

    /// Checks that exporting writes what the shown command line does, and returns the file.
    pub fn export_and_compare(&mut self) -> PathBuf {
        let output = self.run_shown_command();
        let expected = std::fs::read(&output).unwrap();
        std::fs::remove_file(&output).unwrap();
        self.click("Export");
        self.assert_reads("wrote ");
        assert!(std::fs::read(&output).unwrap() == expected, "the export differs from the command's output");
        output
    }
}
