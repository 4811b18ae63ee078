//! One stream of one chunk: runs of equal values, compressed with Zstandard.
//!
//! The lengths of the runs come first. Masks follow whole, since a few patterns recur. Attributes follow one byte at
//! a time, each as its difference from the last run's, since neighbours are alike.

use std::io;

const LEVEL: i32 = 3;

/// How a run's value is stored.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    Whole,
    Differences,
}

pub(super) fn encode<const N: usize>(
    values: impl Iterator<Item = [u8; N]>,
    layout: Layout,
) -> io::Result<Vec<u8>> {
    let (mut plain, mut runs) = (Vec::<u8>::new(), Vec::<[u8; N]>::new());
    for value in values {
        match plain.last_mut() {
            Some(repeats) if *repeats < u8::MAX && runs.last() == Some(&value) => *repeats += 1,
            _ => {
                plain.push(0);
                runs.push(value);
            }
        }
    }
    if layout == Layout::Whole {
        plain.extend(runs.as_flattened());
    } else {
        for byte in 0..N {
            let earlier = std::iter::once(&[0; N]).chain(&runs);
            plain.extend(runs.iter().zip(earlier).map(|(run, last)| run[byte].wrapping_sub(last[byte])));
        }
    }
    zstd::bulk::compress(&plain, LEVEL)
}

/// The `count` values of a stream, each passed through `finish`; `None` if it does not hold exactly those.
pub(super) fn decode<const N: usize, T: Clone>(
    bytes: &[u8],
    count: usize,
    layout: Layout,
    finish: impl Fn([u8; N]) -> T,
) -> Option<Vec<T>> {
    let size = usize::try_from(zstd::zstd_safe::get_frame_content_size(bytes).ok()??).ok()?;
    let plain = zstd::bulk::decompress(bytes, Some(size).filter(|&size| size <= count * (N + 1))?).ok()?;
    let (repeats, stored) = plain.split_at(plain.len() / (N + 1));
    let total: usize = repeats.iter().map(|&more| usize::from(more) + 1).sum();
    if total != count || stored.len() != repeats.len() * N {
        return None;
    }
    let (mut values, mut value) = (Vec::with_capacity(count), [0u8; N]);
    for (run, &more) in repeats.iter().enumerate() {
        value = match layout {
            Layout::Whole => stored.as_chunks().0[run],
            Layout::Differences => {
                std::array::from_fn(|byte| value[byte].wrapping_add(stored[byte * repeats.len() + run]))
            }
        };
        values.extend(std::iter::repeat_n(finish(value), usize::from(more) + 1));
    }
    Some(values)
}

/// Rounds bytes to multiples of a step.
pub(super) struct Steps {
    step: u8,
    counts: [u8; 256],
}

impl Steps {
    pub fn new(step: u8) -> Self {
        Self {
            step,
            counts: std::array::from_fn(|byte| ((byte + usize::from(step / 2)) / usize::from(step)) as u8),
        }
    }

    pub fn count<const N: usize>(&self, bytes: [u8; N]) -> [u8; N] {
        bytes.map(|byte| self.counts[usize::from(byte)])
    }

    pub fn restore<const N: usize>(&self, counts: [u8; N]) -> [u8; N] {
        counts.map(|count| count.saturating_mul(self.step))
    }
}

/// Green, and how red and blue differ from it. Those differences change far less than the channels do.
pub(super) fn around_green([red, green, blue]: [u8; 3]) -> [u8; 3] {
    [green, red.wrapping_sub(green), blue.wrapping_sub(green)]
}

pub(super) fn from_green([green, red, blue]: [u8; 3]) -> [u8; 3] {
    [red.wrapping_add(green), green, blue.wrapping_add(green)]
}
