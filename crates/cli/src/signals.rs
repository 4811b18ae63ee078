//! Leaves no half-written file behind when the command is stopped.

use signal_hook::consts::{SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// The process still dies of the signal, which is how a shell knows to leave its loop.
pub fn tidy_up_when_stopped() -> std::io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ])?;
    let listen = move || {
        // A write past `ulimit -f` fails by itself, once its signal is no longer fatal.
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            meshkiln::formats::abandon_writes(|| drop(emulate_default_handler(signal)));
        }
    };
    std::thread::Builder::new().spawn(listen).map(drop)
}
