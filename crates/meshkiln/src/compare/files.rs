//! Compares from file to file.

use std::path::Path;
use std::time::Instant;

use meshkiln_formats::{
    Format, PictureFiles, PictureFormat, ReadOptions, Up, WriteReport, encode_exr, encode_png,
};
use meshkiln_render::Tonemap;
use meshkiln_scene::Scene;

use super::p99_distance;
use crate::memory::Memory;
use crate::{CompareOptions, CompareReport, Error, Rendered, Runtime, Seconds, Written};

impl CompareOptions {
    /// [`compare`](crate::compare) on the models at `paths`, writing the picture of both to `sheet`.
    pub fn on_files(
        &self,
        paths: [&Path; 2],
        sheet: Option<&Path>,
        read: &ReadOptions,
        runtime: &Runtime,
    ) -> Result<Written<CompareReport>, Error> {
        self.in_memory(&Memory::default(), paths, sheet, read, runtime)
    }

    /// [`CompareOptions::on_files`], with `memory` in the place of some of the files.
    pub fn in_memory(
        &self,
        memory: &Memory,
        paths: [&Path; 2],
        sheet: Option<&Path>,
        read: &ReadOptions,
        runtime: &Runtime,
    ) -> Result<Written<CompareReport>, Error> {
        let (start, mut seconds) = (Instant::now(), Seconds::default());
        self.looks().check()?;
        let (has_sheet, sheet) = (sheet.is_some(), sheet.filter(|_| !memory.keeps()));
        let format = sheet.map(PictureFormat::of).transpose()?;
        let read_b = || {
            let mut b = memory.read(paths[1], &ReadOptions { pose: None, up: Up::Y, ..read.clone() })?;
            // A result that was made in this pose has no animation left.
            if let Some(moment) = &read.pose
                && let Ok(animation) = b.find_animation(&moment.animation)
            {
                b.pose(animation, moment.time).map_err(|error| Error::from(error).in_file_of(&b))?;
            }
            Ok::<_, Error>(b)
        };
        let (a, b) = seconds.time("read", || rayon::join(|| memory.read(paths[0], read), read_b));
        let mut scenes = [a?, b?];
        if read.up == Up::Z
            && !Format::of(paths[1]).is_some_and(Format::says_which_way_is_up)
            && seconds.time("read", || is_nearer_stood_up(&scenes))?
        {
            Up::Z.stand_up(&mut scenes[1]);
        }
        let inputs: Vec<_> = scenes.iter().flat_map(|scene| scene.source.files.clone()).collect();
        let files = sheet.map(|sheet| PictureFiles::new(sheet, &inputs)).transpose()?;
        let (picture, report) =
            crate::compare(&scenes[0], &scenes[1], &Self { sheet: has_sheet, ..*self }, runtime)?;
        seconds.extend(report.seconds.clone());
        let mut written = WriteReport::default();
        if let (Some(mut files), Some(path), Some(picture)) = (files, sheet, &picture) {
            let encode = || match format {
                Some(PictureFormat::Exr) => {
                    encode_exr(picture.size.into(), bytemuck::cast_slice(&picture.rgba))
                }
                _ => encode_png(&picture.to_pixels(Tonemap::None)),
            };
            files.add(path.to_owned(), seconds.time("write", encode))?;
            written = files.finish()?;
        } else if let Some(picture) = picture {
            let pixels = picture.to_pixels(Tonemap::None);
            let frame = Rendered { index: 0, count: 1, picture, passes: Vec::new() };
            memory.keep(|kept| kept.frames.push((frame, pixels)));
        }
        seconds.add("total", start.elapsed().as_secs_f64());
        let warnings = scenes.into_iter().flat_map(|scene| scene.source.warnings).collect();
        Ok(Written::new(report, written, warnings, seconds, inputs))
    }
}

/// `b` may be a result, which has Y up, or another source like `a`.
fn is_nearer_stood_up([a, b]: &[Scene; 2]) -> Result<bool, Error> {
    let distance = |up: Up| {
        let mut b = b.clone();
        up.stand_up(&mut b);
        p99_distance(a.clone(), b).map(|(distance, _)| distance)
    };
    Ok(distance(Up::Z)? < distance(Up::Y)?)
}
