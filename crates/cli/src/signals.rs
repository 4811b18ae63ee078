//! Leaves no half-written file behind when the command is stopped.

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::emulate_default_handler;

/// Whether `nohup` or the like has asked that a closed terminal should not stop the command.
#[allow(unsafe_code)]
fn outlives_terminal() -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only fills in the present one.
    unsafe {
        let mut present: libc::sigaction = std::mem::zeroed();
        libc::sigaction(SIGHUP, std::ptr::null(), &mut present) == 0 && present.sa_sigaction == libc::SIG_IGN
    }
}

/// The process still dies of the signal, which is how a shell knows to leave its loop.
pub fn tidy_up_when_stopped() -> std::io::Result<()> {
    let hang_up = (!outlives_terminal()).then_some(SIGHUP);
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGXFSZ].into_iter().chain(hang_up))?;
    let listen = move || {
        // A write past `ulimit -f` fails by itself, once its signal is no longer fatal.
        if let Some(signal) = signals.forever().find(|&signal| signal != SIGXFSZ) {
            meshkiln::formats::abandon_writes(|| drop(emulate_default_handler(signal)));
        }
    };
    std::thread::Builder::new().spawn(listen).map(drop)
}
