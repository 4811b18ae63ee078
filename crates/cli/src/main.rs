//! The `meshkiln` binary.

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Mesa's layer for choosing a display's GPU prints errors where there is no desktop, and we need no display.
#[allow(unsafe_code)]
fn silence_mesa_without_a_desktop() {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: this runs first in `main`, so no other thread can be reading the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}

fn main() -> ExitCode {
    silence_mesa_without_a_desktop();
    meshkiln_cli::run(std::env::args_os()).into()
}
