//! Patrick Min's binvox: a few lines of text, then runs of (value, count) with y changing fastest and x slowest.

use std::fs;
use std::io::Write;
use std::path::Path;

use glam::{DVec3, UVec3};
use meshkiln_voxel::{Cube, Grid, Header, MAX_SIDE, Streams, Tree, Voxel};
use rayon::prelude::*;

use super::VoxelFormat;
use crate::synthesis::{Target, in_file};
use crate::{ReadError, ReadFault, WriteError, WriteReport};

/// The longest side that is written. Runs are short, so even an empty file of this size takes 540 MB.
pub(super) const MOST_SIDE: u32 = 4096;

fn index(size: UVec3, voxel: UVec3) -> u64 {
    (u64::from(voxel.x) * u64::from(size.z) + u64::from(voxel.z)) * u64::from(size.y) + u64::from(voxel.y)
}

fn numbers<T: std::str::FromStr, const N: usize>(words: &[&str]) -> Option<[T; N]> {
    words.iter().map(|word| word.parse().ok()).collect::<Option<Vec<T>>>()?.try_into().ok()
}

/// The grid, and the runs that follow the header.
fn header(bytes: &[u8]) -> Result<(Grid, &[u8]), ReadFault> {
    let (mut size, mut origin, mut scale, mut rest) = (None, DVec3::ZERO, 1.0, bytes);
    for (line, number) in bytes.split_inclusive(|&byte| byte == b'\n').zip(1..) {
        rest = &rest[line.len()..];
        let line = String::from_utf8_lossy(&line[..line.len().min(1024)]).to_lowercase();
        if number == 1 && !line.trim_start_matches('\u{feff}').trim_start().starts_with("#binvox") {
            return Err(ReadFault::malformed("the file", "does not start with `#binvox`"));
        }
        let wrong = |what: &str| ReadFault::malformed(format!("line {number}"), format!("needs {what}"));
        match &Vec::from_iter(line.split('#').next().unwrap_or_default().split_whitespace())[..] {
            ["dim", words @ ..] => {
                let sides =
                    numbers(words).filter(|sides| sides.iter().all(|side| (1..=MAX_SIDE).contains(side)));
                let [x, z, y] = sides.ok_or_else(|| wrong(&format!("three sides from 1 to {MAX_SIDE}")))?;
                size = Some(UVec3::new(x, y, z));
            }
            ["translate", words @ ..] => {
                let point = numbers(words).map(DVec3::from_array).filter(|point| point.is_finite());
                origin = point.ok_or_else(|| wrong("three numbers"))?;
            }
            ["scale", words @ ..] => {
                let side = numbers(words).filter(|[side]: &[f64; 1]| side.is_normal() && *side > 0.0);
                [scale] = side.ok_or_else(|| wrong("one number above zero"))?;
            }
            ["data"] => {
                let size = size.ok_or_else(|| wrong("a line `dim` before it"))?;
                return Ok((Grid { size, origin, pitch: scale / f64::from(size.max_element()) }, rest));
            }
            _ => {}
        }
    }
    Err(ReadFault::malformed("the file", "ends before its line `data`"))
}

pub(super) fn read(path: &Path) -> Result<Tree, ReadError> {
    in_file(path, || {
        let bytes = fs::read(path)?;
        let (grid, runs) = header(&bytes)?;
        let (mut changes, mut end) = (Vec::new(), 0u64);
        let volume = grid.size.as_u64vec3().element_product();
        for &[value, count] in runs.as_chunks().0 {
            if end == volume && [value, count].trim_ascii().is_empty() {
                continue;
            }
            if count > 0 && (value != 0) != (changes.len() % 2 == 1) {
                changes.push(end);
            }
            end += u64::from(count);
        }
        if end != volume {
            return Err(ReadFault::malformed(
                "the data",
                format!("has {end} voxels, and `dim` needs {volume}"),
            ));
        }
        Ok(Tree::from_runs(Header::new(grid, Streams::NONE), Voxel::default(), 1, |voxel| {
            let at = index(grid.size, voxel);
            let passed = changes.partition_point(|&change| change <= at);
            (
                passed % 2 == 1,
                changes.get(passed).and_then(|next| (next - at).try_into().ok()).unwrap_or(u32::MAX),
            )
        }))
    })
}

pub(super) fn write(target: Target, tree: &Tree) -> Result<WriteReport, WriteError> {
    target.write(|output| {
        let Grid { size, origin, pitch } = tree.header().grid;
        let side = size.max_element();
        VoxelFormat::Binvox.check_side(side)?;
        let columns = |Cube { corner, .. }: Cube, end: UVec3| {
            let feet = (corner.x..end.x)
                .flat_map(move |x| (corner.z..end.z).map(move |z| UVec3::new(x, corner.y, z)));
            feet.map(move |foot| (index(UVec3::splat(side), foot), end.y.saturating_sub(corner.y)))
        };
        let cubes = tree.cells_down_to(0).map(|(cube, _)| cube);
        let mut runs = Vec::from_iter(cubes.flat_map(|cube| columns(cube, cube.range().end.min(size))));
        runs.retain(|run| run.1 > 0);
        runs.par_sort_unstable();
        output.finish(|file| {
            let (DVec3 { x, y, z }, scale) = (origin, pitch * f64::from(side));
            writeln!(
                file,
                "#binvox 1\ndim {side} {side} {side}\ntranslate {x} {y} {z}\nscale {scale}\ndata"
            )?;
            let mut done = 0;
            let mut reach = |value: u8, end: u64| {
                while done < end {
                    let count = (end - done).min(255);
                    file.write_all(&[value, count as u8])?;
                    done += count;
                }
                Ok(())
            };
            for joined in runs.chunk_by(|a, b| a.0 + u64::from(a.1) == b.0) {
                reach(0, joined[0].0)?;
                reach(1, joined[0].0 + joined.iter().map(|run| u64::from(run.1)).sum::<u64>())?;
            }
            reach(0, u64::from(side).pow(3))
        })
    })
}
