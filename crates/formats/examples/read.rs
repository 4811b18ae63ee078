//! Reads a model, and prints how long that took and how large its geometry is in memory.

use std::path::PathBuf;
use std::time::Instant;

use meshkiln_formats::{ReadOptions, read};

/// The allocator of the `meshkiln` command.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = PathBuf::from(std::env::args_os().nth(1).ok_or("give the path of a model")?);
    let start = Instant::now();
    let scene = read(&path, &ReadOptions::default()).map_err(|error| error.to_string())?;
    let seconds = start.elapsed().as_secs_f64();
    let bytes: usize = scene.meshes.iter().flat_map(|mesh| &mesh.primitives).map(|p| p.byte_size()).sum();
    let triangles = scene.triangle_count();
    println!("{}", serde_json::json!({ "seconds": seconds, "triangles": triangles, "scene_bytes": bytes }));
    Ok(())
}
