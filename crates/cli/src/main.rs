//! The `meshkiln` binary.

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[allow(unsafe_code)]
fn main() -> ExitCode {
    if let Some((name, value)) = meshkiln_cli::variable_to_quiet_mesa() {
        // SAFETY: no other thread has started, so none can be reading the environment.
        unsafe { std::env::set_var(name, value) };
    }
    meshkiln_cli::run(std::env::args_os()).into()
}
