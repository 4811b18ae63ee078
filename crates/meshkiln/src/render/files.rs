//! Renders from file to file.

use std::path::{Path, PathBuf};
use std::time::Instant;

use meshkiln_formats::{AnimatedPng, PictureFiles, PictureFormat, WriteError, encode_exr, encode_png};
use meshkiln_render::{Background, Pass, Picture};

use crate::{Error, Files, RenderOptions, RenderReport, Rendered, Runtime, Seconds, Written};

/// `path` with `suffix` after its stem, and with a frame's number, from 1, for the last run of `#` in that. If it
/// has none, a number is added only if the frame `must_be_numbered`.
fn file_name(path: &Path, suffix: Option<&str>, frame: u32, must_be_numbered: bool) -> PathBuf {
    let stem = path.file_stem().unwrap_or_default();
    let text = stem.to_string_lossy();
    let mut name = match text.rsplit_once('#') {
        Some((head, tail)) => {
            let start = head.trim_end_matches('#');
            format!("{start}{:0width$}{tail}", frame + 1, width = head.len() - start.len() + 1).into()
        }
        None => stem.to_owned(),
    };
    if must_be_numbered && !text.contains('#') {
        name.push(format!("_{:04}", frame + 1));
    }
    name.push(suffix.map_or(".".to_owned(), |suffix| format!("_{suffix}.")));
    name.push(path.extension().unwrap_or_default());
    path.with_file_name(name)
}

impl Files {
    /// [`render`](crate::render) on the model, the voxels or the world at `input`.
    ///
    /// Several frames make an animated PNG, or numbered files if the output is EXR or has `#` in its name. Each
    /// pass goes beside its picture, as `name_depth.png` for example.
    pub fn render(
        &self,
        input: &Path,
        options: &RenderOptions,
        runtime: &Runtime,
    ) -> Result<Written<RenderReport>, Error> {
        if self.memory.keeps() {
            return self.keep_frames(input, options, runtime);
        }
        let (start, mut seconds, format) =
            (Instant::now(), Seconds::default(), PictureFormat::of(&self.output)?);
        options.start(runtime)?;
        let mut inputs = [&self.write.inputs[..], &[input.to_owned()]].concat();
        PictureFiles::new(&self.output, &inputs)?;
        let scene = seconds.time("read", || self.memory.read_world(input, &self.read))?.undeformed();
        inputs.extend(scene.source.files.iter().cloned());

        let mut files = PictureFiles::new(&self.output, &inputs)?;
        let has_pattern = self.output.file_stem().is_some_and(|stem| stem.as_encoded_bytes().contains(&b'#'));
        let passes: Vec<Option<Pass>> =
            [None].into_iter().chain(options.passes.iter().copied().map(Some)).collect();
        let has_alpha =
            |pass: &Option<Pass>| pass.is_none() && options.background == Some(Background::Transparent);
        let mut films: Vec<_> = passes.iter().map(|pass| AnimatedPng::new(has_alpha(pass))).collect();
        let mut writing = Seconds::default();
        let mut write =
            |frame: &Rendered, (picture, (pass, film)): (&Picture, (&Option<Pass>, &mut AnimatedPng))| {
                let is_series = frame.count > 1;
                let name = |is_numbered| match (pass, is_series) {
                    (None, false) => self.output.clone(),
                    _ => file_name(&self.output, pass.map(Pass::name), frame.index, is_numbered),
                };
                if format == PictureFormat::Exr {
                    return files.add(
                        name(is_series),
                        encode_exr(picture.size.into(), bytemuck::cast_slice(&picture.rgba)),
                    );
                }
                let pixels = pass
                    .map_or_else(|| picture.to_pixels(options.tonemap), |pass| picture.pass_to_pixels(pass));
                if has_pattern && is_series {
                    return files.add(name(true), encode_png(&pixels));
                }
                film.add(&pixels).map_err(|fault| WriteError { file: name(false), fault })?;
                if frame.index + 1 == frame.count {
                    files.add(name(false), film.encode(options.fps))
                } else {
                    Ok(())
                }
            };
        let report = crate::render_each(&scene, options, runtime, |frame| {
            let mut pictures =
                [&frame.picture].into_iter().chain(&frame.passes).zip(passes.iter().zip(&mut films));
            Ok(writing.time("write", || pictures.try_for_each(|picture| write(&frame, picture)))?)
        })?;
        let written = files.finish()?;
        seconds.extend(report.seconds.clone());
        seconds.extend(writing);
        seconds.add("total", start.elapsed().as_secs_f64());
        Ok(Written::new(report, written, scene.source.warnings, seconds, inputs))
    }

    fn keep_frames(
        &self,
        input: &Path,
        options: &RenderOptions,
        runtime: &Runtime,
    ) -> Result<Written<RenderReport>, Error> {
        let (start, mut seconds) = (Instant::now(), Seconds::default());
        options.start(runtime)?;
        let scene = seconds.time("read", || self.memory.read_world(input, &self.read))?.undeformed();
        let report = crate::render_each(&scene, options, runtime, |frame| {
            let pixels = frame.picture.to_pixels(options.tonemap);
            self.memory.keep(|kept| kept.frames.push((frame, pixels)));
            Ok(())
        })?;
        seconds.extend(report.seconds.clone());
        seconds.add("total", start.elapsed().as_secs_f64());
        Ok(Written {
            report,
            files: Vec::new(),
            bytes: 0,
            warnings: scene.source.warnings,
            seconds,
            inputs: scene.source.files,
        })
    }
}
