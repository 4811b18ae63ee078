use std::path::PathBuf;

use clap::Args;
use indicatif::{DecimalBytes, HumanCount};
use meshkiln::formats::voxels::holds_voxels;
use meshkiln::memory::Held;
use meshkiln::{Error, Info, MeshHealth, VoxelInfo};

use crate::Outcome;
use crate::files::ReadArgs;

#[derive(Args)]
pub struct ShowInfo {
    /// The model: GLB, glTF, OBJ, PLY, STL or FBX; or voxels: SVO, VOX, binvox or a world
    #[arg(value_name = "IN")]
    input: PathBuf,
    #[command(flatten)]
    pub(super) read: ReadArgs,
}

impl ShowInfo {
    pub fn run(self) -> Result<Outcome, Error> {
        let (memory, options) = (&self.read.memory, self.read.options());
        let held = memory.get(&self.input);
        if holds_voxels(&self.input) {
            let info = match held {
                Some(Held::Voxels(tree)) => VoxelInfo::of_tree(tree, tree.header()),
                _ => meshkiln::voxel_info(&self.input, &options)?,
            };
            return Ok(Outcome::new(&info, &info.warnings, voxel_facts(&info)));
        }
        let info = match held {
            Some(_) => meshkiln::info(&memory.read(&self.input, &options)?)?,
            None => meshkiln::info_of_file(&self.input, &options)?,
        };
        let lines =
            [counts(&info), contents(&info), info.health.as_ref().map_or(Vec::new(), health)].concat();
        Ok(Outcome::new(&info, &info.warnings, lines))
    }
}

/// A line of the table. Text from the model cannot start another.
fn row(label: &str, value: impl ToString) -> String {
    format!("{label:28} {}", value.to_string().replace('\n', " "))
}

fn counts(info: &Info) -> Vec<String> {
    let always = [("triangles", info.triangles), ("vertices", info.vertices)];
    let parts = [
        ("nodes", info.nodes),
        ("meshes", info.meshes),
        ("skins", info.skins),
        ("morph targets", info.morph_targets),
        ("cameras", info.cameras),
        ("lights", info.lights),
    ];
    let others = [("lines", info.lines), ("points", info.points)]
        .into_iter()
        .chain(parts.map(|(label, n)| (label, n as u64)));
    let shown = always.into_iter().chain(others.filter(|&(_, count)| count > 0));
    let mut lines: Vec<String> = shown.map(|(label, count)| row(label, HumanCount(count))).collect();
    lines.extend(info.bounds.into_iter().flat_map(bounds));
    lines
}

fn bounds([min, max]: [[f64; 3]; 2]) -> [String; 2] {
    let size: [f64; 3] = std::array::from_fn(|axis| max[axis] - min[axis]);
    // Four digits of the longest side, however large or small the model is.
    let decimals = (3.0 - size.into_iter().fold(0.0, f64::max).log10().floor()).clamp(0.0, 12.0) as usize;
    let spell =
        |numbers: [f64; 3], between| numbers.map(|number| format!("{number:.decimals$}")).join(between);
    [
        row("size", spell(size, " x ")),
        row("bounds", format!("({}) to ({})", spell(min, ", "), spell(max, ", "))),
    ]
}

fn contents(info: &Info) -> Vec<String> {
    let named = |name: &str, facts: String| if name.is_empty() { facts } else { format!("{name}: {facts}") };
    let mut lines = Vec::from_iter(info.copyright.iter().map(|notice| row("copyright", notice)));
    for (index, material) in info.materials.iter().enumerate() {
        let sides = if material.double_sided { ", double-sided" } else { "" };
        let textures = if material.textures.is_empty() {
            String::new()
        } else {
            format!(", textures {:?}", material.textures)
        };
        lines.push(row(
            &format!("material {index}"),
            named(&material.name, format!("{}{sides}{textures}", material.alpha)),
        ));
    }
    for (index, texture) in info.textures.iter().enumerate() {
        let stored = |format| format!("{format}, {}", DecimalBytes(texture.bytes as u64));
        let facts = format!(
            "{}x{}, {}",
            texture.width,
            texture.height,
            texture.format.map_or("made from other maps".into(), stored)
        );
        lines.push(row(&format!("texture {index}"), named(&texture.name, facts)));
    }
    for (index, animation) in info.animations.iter().enumerate() {
        lines.push(row(
            &format!("animation {index}"),
            named(&animation.name, format!("{:.2} s", animation.seconds)),
        ));
    }
    lines
}

fn health(health: &MeshHealth) -> Vec<String> {
    let counts = [
        ("pieces", health.pieces),
        ("inside-out pieces", health.inside_out_pieces),
        ("open edges", health.open_edges),
        ("non-manifold edges", health.non_manifold_edges),
        ("non-manifold vertices", health.non_manifold_vertices),
        ("misoriented edges", health.misoriented_edges),
        ("degenerate triangles", health.degenerate_triangles),
        ("duplicate triangles", health.duplicate_triangles),
        ("self-intersecting triangles", health.self_intersecting_triangles),
    ];
    let uvs = health.overlapping_uv_triangles.map(|count| ("triangles overlapping in UV", count));
    let rows = counts.into_iter().chain(uvs).map(|(label, count)| row(label, HumanCount(count as u64)));
    [row("watertight", if health.watertight { "yes" } else { "no" })].into_iter().chain(rows).collect()
}

fn voxel_facts(info: &VoxelInfo) -> Vec<String> {
    let mut lines = vec![row("voxels", HumanCount(info.voxels))];
    match info.size {
        Some([x, y, z]) => lines.push(row("grid", format!("{x} x {y} x {z}"))),
        None => {
            lines.extend([row("voxel objects", info.objects), row("triangles", HumanCount(info.triangles))])
        }
    }
    let stored = info.models.zip(info.stored_voxels);
    lines.extend(
        stored.map(|(models, voxels)| {
            row("stored", format!("{} in {models} models", HumanCount(voxels as u64)))
        }),
    );
    lines.extend(info.voxel_size.map(|side| row("voxel size", side as f32)));
    lines.extend(bounds(info.bounds));
    lines.push(row("streams", [&["structure"], &info.streams[..]].concat().join(", ")));
    lines.push(row("materials", info.materials));
    let cells = info.cells.iter().enumerate();
    lines.extend(
        cells.map(|(level, &count)| row(&format!("cells of level {level}"), HumanCount(count as u64))),
    );
    let sizes = ["structure", "materials", "colours", "normals"]
        .into_iter()
        .zip(info.stream_bytes.unwrap_or_default());
    lines.extend(
        sizes
            .filter(|it| it.1 > 0)
            .map(|(name, bytes)| row(&format!("bytes of {name}"), DecimalBytes(bytes))),
    );
    lines
}
