//! Runs a whole job file.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::time::Instant;

use meshkiln_formats::synthesis::{
    Dialect, Heuristic, Job, JobFile, JobKind, Target, read_jobs, read_pixels, write_latest,
};
use meshkiln_formats::{ReadOptions, WriteError, WriteOptions, WriteReport};
use meshkiln_geometry::Progress;
use meshkiln_synth::{Options, Order, PatternOptions, mix_seed};
use rayon::prelude::*;

use super::{Example, ExampleOptions, Failure, Files, Report, Request};
use crate::{Error, Seconds, Written};

/// One output of a job.
struct Task<'a> {
    job: &'a Job,
    name: String,
    seed: u64,
}

impl Files {
    /// Runs every job of the `samples.xml` at `input` in parallel, writing into `folder` under the dialect's
    /// file names. `solver` gives the seed, the effort and the propagator, and `order` replaces the jobs' own.
    ///
    /// An output that fails does not keep the others from being written.
    pub fn run_jobs(
        input: &Path,
        folder: &Path,
        dialect: Option<Dialect>,
        (solver, order): (Options, Option<Order>),
        progress: &Progress,
    ) -> Result<Written<Report>, Error> {
        let (start, mut seconds) = (Instant::now(), Seconds::default());
        let JobFile { dialect, jobs } = read_jobs(input, dialect)?;
        let examples: Vec<_> =
            seconds.time("read", || jobs.par_iter().map(|job| example_of(job, dialect)).collect());
        let mut write = WriteOptions { inputs: vec![input.to_owned()], ..WriteOptions::default() };
        write.inputs.extend(examples.iter().flatten().flat_map(|example| example.files.clone()));
        // Only a file in the folder can be replaced, and each input costs a look at the disk for each output.
        fs::create_dir_all(folder)
            .map_err(|error| WriteError { file: folder.to_owned(), fault: error.into() })?;
        let real_folder = folder.canonicalize().ok();
        write.inputs.retain(|file| {
            file.canonicalize().ok().is_none_or(|real| real.parent() == real_folder.as_deref())
        });

        let tasks = tasks(&jobs, dialect, solver.seed);
        let totals = Mutex::new(Report::default());
        let run = |Task { job, name, seed }: &Task| -> Result<WriteReport, String> {
            let example = examples[job.number - 1].as_ref().map_err(Error::to_string)?;
            let request = request_of(job, dialect, Options { seed: *seed, ..solver }, order);
            let path = folder.join(name);
            let paths = [Some(path.clone()), job.text_output.then(|| path.with_extension("txt"))];
            let attempt = || -> Result<WriteReport, Error> {
                progress
                    .report("jobs", totals.lock().map_or(0.0, |it| it.outputs as f32 / tasks.len() as f32))?;
                example.check_output(&path, job.size, &write)?;
                let result = example.synthesise(&request, &Progress::none())?;
                totals.lock().expect("nothing that holds the lock panics").add(example, &result);
                paths.iter().flatten().map(|path| example.save(path, &result.cells, None, &write)).sum()
            };
            attempt().map_err(|error: Error| error.to_string())
        };
        let results: Vec<_> = seconds.time("solve", || tasks.par_iter().with_max_len(1).map(run).collect());
        progress.report("jobs", 1.0)?;
        let outcomes = || tasks.iter().zip(&results);
        if let Some((task, _)) =
            outcomes().rfind(|(task, result)| task.job.kind == JobKind::Model && result.is_ok())
        {
            write_latest(Target { path: &folder.join("latest.txt"), inputs: &write.inputs }, &task.name)?;
        }
        let failures = outcomes()
            .filter_map(|(task, result)| Some(format!("{}: {}", task.name, result.as_ref().err()?)));
        let failures = Vec::from_iter(failures);
        if !failures.is_empty() {
            return Err(Failure::in_file(input, Failure::Jobs { outputs: tasks.len(), failures }.into()));
        }
        let mut warnings = Vec::new();
        for (job, example) in jobs.iter().zip(examples.iter().flatten()) {
            let limit =
                job.has_limit.then_some("`limit` is ignored, since only finished results are written");
            let own = example.warnings.iter().map(String::as_str).chain(limit);
            warnings.extend(own.map(|warning| format!("job {} ({}): {warning}", job.number, job.name)));
        }
        let report = totals.into_inner().expect("nothing that holds the lock panics");
        let WriteReport { files, bytes, .. } = results.into_iter().flatten().sum();
        seconds.add("total", start.elapsed().as_secs_f64());
        Ok(Written { report, files, bytes, warnings, seconds, inputs: write.inputs })
    }
}

fn example_of(job: &Job, dialect: Dialect) -> Result<Example, Error> {
    let missing = |places| Failure::unsuitable(format!("{places} is not beside the job file; put it there"));
    let path = job.example.as_ref().map_err(missing)?;
    if job.kind != JobKind::Overlapping {
        let subset = job.subset.clone().filter(|_| job.kind == JobKind::Tiles);
        return Example::read(
            path,
            &ExampleOptions { subset, ..Default::default() },
            &ReadOptions::default(),
        );
    }
    let patterns = PatternOptions { side: job.pattern, symmetry: job.symmetry, periodic: job.periodic_input };
    let mut picture = read_pixels(path)?;
    if dialect == Dialect::Merrell {
        picture.rgba.iter_mut().for_each(|pixel| pixel[3] = 255);
    }
    Ok(Example { files: vec![path.clone()], ..Example::of_picture(&picture, patterns)? })
}

fn request_of(job: &Job, dialect: Dialect, solver: Options, order: Option<Order>) -> Request {
    let order = order.unwrap_or(match job.heuristic {
        Heuristic::Scan => Order::Scan,
        Heuristic::Entropy => Order::Entropy,
        Heuristic::Fewest => Order::Fewest,
    });
    Request {
        size: Some([job.size[0], job.size[1]]),
        layers: Some(job.size[2]),
        periodic: job.periodic,
        ground: job.ground,
        overhang: dialect == Dialect::Merrell,
        solver: Options { order, block: job.block, ..solver },
        ..Request::default()
    }
}

fn tasks<'a>(jobs: &'a [Job], dialect: Dialect, seed: u64) -> Vec<Task<'a>> {
    let mut taken = HashSet::new();
    let task = |(job, index): (&'a Job, usize)| {
        let Job { number, seed: fixed, .. } = job;
        // Gumin's seeds are part of a file's name, and have 31 bits.
        let seed =
            fixed.map_or(mix_seed(seed, [*number as u64, index as u64]) >> 33, |first| first + index as u64);
        let mut name = job.output_name(dialect, index, seed);
        while !taken.insert(name.to_lowercase()) {
            name = format!("{number} {name}");
        }
        Task { job, name, seed }
    };
    jobs.iter().flat_map(|job| (0..job.outputs).map(move |index| (job, index))).map(task).collect()
}
