//! Chunks of a world without end.
//!
//! Invariant: the world is a function of the rules, the base, the block size and the seed. It is a repeating
//! base modified in a few passes of blocks, so a cell depends on only the blocks near it, and a chunk is
//! made by solving just those.

use meshkiln_geometry::{Cells, Progress};

use crate::blocks::{shifts, spans_over, spans_within};
use crate::solve::{Job, default_block};
use crate::{Error, Label, Options, Problem, Solution};

/// The part of an endless world that has the problem's size and lies `chunk` such sizes from the origin.
///
/// The world ends along z, and along x or y if the restrictions vary along it. `base` must be a solution that
/// wraps along the endless axes; one is searched for if it is absent.
pub fn solve_chunk(
    problem: &Problem,
    chunk: [i32; 2],
    base: Option<&Cells<Label>>,
    options: &Options,
    progress: &Progress,
) -> Result<Solution, Error> {
    if !problem.counts.is_empty() || problem.path.is_some() || problem.periodic.contains(&true) {
        return Err(Error::Unsuitable("an endless world cannot wrap, or have counts or a path"));
    }
    let endless = [!problem.varies_along(0), !problem.varies_along(1), false];
    if (0..2).any(|axis| !endless[axis] && chunk[axis] != 0) {
        return Err(Error::Unsuitable(
            "ground, borders or pins bound the world on that axis, so it has only chunk 0",
        ));
    }
    let block = options.block.unwrap_or(default_block(problem));
    if block[..2].iter().any(|&side| side > 1 << 12) {
        return Err(Error::Unsuitable("the blocks of an endless world are at most 4096 cells wide"));
    }
    let mut job = Job::new(problem, options, progress)?;
    let base = match base {
        Some(base) => {
            let size =
                [0, 1, 2].map(|axis| if endless[axis] { base.size[axis].max(1) } else { problem.size[axis] });
            let unfit = Error::Unsuitable("the base does not wrap validly, or is not as high as a chunk");
            problem.resized(size, endless).check(base).map_err(|_| unfit)?;
            base.clone()
        }
        None => job.find_base(problem, endless, block)?.ok_or(Error::Unsuitable(
            "no repeating solution was found for the world to start from; give one with --base",
        ))?,
    };
    let corner =
        [0, 1, 2].map(|axis| chunk.get(axis).map_or(0, |&at| i64::from(at) * problem.size[axis] as i64));
    let mut needed = [0, 1, 2].map(|axis| corner[axis]..corner[axis] + problem.size[axis] as i64);
    let mut passes = Vec::new();
    for shift in shifts([0, 1, 2].map(|axis| endless[axis] || block[axis] < problem.size[axis])).iter().rev()
    {
        let spans_along = |axis: usize| {
            if !endless[axis] {
                return spans_within(problem, axis, block[axis], shift[axis]);
            }
            let spans = spans_over(&needed[axis], block[axis], shift[axis]);
            for span in &spans {
                needed[axis] = needed[axis].start.min(span.start - 1)..needed[axis].end.max(span.end + 1);
            }
            spans
        };
        passes.insert(0, [0, 1, 2].map(spans_along));
    }
    let origin = needed.each_ref().map(|span| span.start);
    let padded = problem.resized(needed.map(|span| (span.end - span.start) as usize), [false; 3]);
    let phase = [0, 1, 2].map(|axis| origin[axis].rem_euclid(base.size[axis] as i64) as usize);
    let mut grid =
        Cells::from_fn(padded.size, |cell| *base.wrapped([0, 1, 2].map(|axis| cell[axis] + phase[axis])));
    job.modify(&padded, &mut grid, origin, &passes)?;
    let crop = |grid: &Cells<Label>| {
        Cells::from_fn(problem.size, |cell| {
            grid[[0, 1, 2].map(|axis| cell[axis] + (corner[axis] - origin[axis]) as usize)]
        })
    };
    let Solution { labels, frames, report } = job.finish(&padded, grid)?;
    Ok(Solution { labels: crop(&labels), frames: frames.iter().map(crop).collect(), report })
}
