//! The system's dialog for choosing a file, which stays open while the window goes on.

use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::time::{Duration, Instant};

use rfd::{AsyncFileDialog, FileHandle};

use crate::Viewer;
use crate::jobs::Job;

/// Nobody closes a dialog this soon. One that the system does not have ends just as if it had been closed.
const UNSEEN: Duration = Duration::from_millis(300);

/// What a file is chosen for.
pub enum Wanted {
    Model,
    Example,
    Output(Job),
    Option(Job, String),
}

#[derive(Default)]
pub struct Dialog(Option<(Wanted, Receiver<Result<PathBuf, &'static str>>)>);

impl Viewer {
    pub(super) fn ask_for_file(&mut self, wanted: Wanted) {
        if self.dialog.0.is_some() {
            return;
        }
        let output =
            if let Wanted::Output(job) = wanted { self.line(job).map(|line| line.output) } else { None };
        let near = std::path::absolute(output.as_deref().unwrap_or(Path::new(&self.path))).ok();
        let dialog = near
            .as_deref()
            .and_then(Path::parent)
            .into_iter()
            .fold(AsyncFileDialog::new(), AsyncFileDialog::set_directory);
        let answer: Pin<Box<dyn Future<Output = Option<FileHandle>> + Send>> = match output {
            Some(output) => Box::pin(
                dialog.set_file_name(output.file_name().unwrap_or_default().to_string_lossy()).save_file(),
            ),
            None => Box::pin(dialog.pick_file()),
        };
        let ((sender, receiver), window) = (channel(), self.window.clone());
        std::thread::spawn(move || {
            let start = Instant::now();
            match pollster::block_on(answer) {
                Some(file) => drop(sender.send(Ok(file.path().to_owned()))),
                None if start.elapsed() < UNSEEN => drop(sender.send(Err(
                    "no file dialog opened; install xdg-desktop-portal or zenity, or type the path, or drop the file",
                ))),
                None => {}
            }
            drop(sender);
            window.request_repaint();
        });
        self.dialog.0 = Some((wanted, receiver));
    }

    pub(super) fn take_chosen_file(&mut self) {
        let Some((wanted, receiver)) = self.dialog.0.take() else { return };
        match (receiver.try_recv(), wanted) {
            (Err(TryRecvError::Empty), wanted) => self.dialog.0 = Some((wanted, receiver)),
            (Err(TryRecvError::Disconnected), _) => {}
            (Ok(Err(cause)), _) => self.complain(cause),
            (Ok(Ok(path)), Wanted::Model) => self.open(path),
            (Ok(Ok(path)), Wanted::Example) => self.use_example(&path),
            (Ok(Ok(path)), Wanted::Output(job)) => self.panel_mut(job).output = path.display().to_string(),
            (Ok(Ok(path)), Wanted::Option(job, option)) => {
                self.panel_mut(job).form.set(&option, path.display().to_string());
                self.follow_form(job);
            }
        }
    }
}
