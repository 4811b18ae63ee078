//! Prints `src/portable` as WGSL, with the glue that binds it.

use std::path::PathBuf;
use std::{env, error::Error, fs, process};

use meshkiln_shader::{Source, translate};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/portable");
    let mut sources = Vec::new();
    for entry in fs::read_dir("src/portable")? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "rs") {
            sources.push(Source { code: fs::read_to_string(&path)?, path: path.display().to_string() });
        }
    }
    sources.sort_by(|a, b| a.path.cmp(&b.path));
    let translation = translate(&sources).unwrap_or_else(|error| {
        eprintln!("{error}");
        process::exit(1)
    });
    let folder = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(folder.join("kernels.wgsl"), translation.wgsl)?;
    Ok(fs::write(folder.join("glue.rs"), translation.glue)?)
}
