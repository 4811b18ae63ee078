//! The CPU back end.

use fearless_simd::{Level, dispatch};
use meshkiln_kernels::Kernel;
use rayon::prelude::*;

/// Ids in one task: enough to hide the cost of scheduling, few enough to balance the threads.
const TASK: usize = 512;

/// Runs `work` compiled for the best instruction set of this processor. Only code that is inlined gains,
/// so mark the closure and what it calls `#[inline(always)]`.
#[inline(always)]
pub fn with_simd<R>(work: impl FnOnce() -> R) -> R {
    dispatch!(Level::new(), _ => work())
}

pub fn run<K: Kernel>(kernel: &K, first_id: u32, outputs: &mut [K::Output]) {
    outputs.par_chunks_mut(TASK).enumerate().for_each(|(task, outputs)| {
        let first = first_id + (task * TASK) as u32;
        with_simd(
            #[inline(always)]
            || {
                for (output, id) in outputs.iter_mut().zip(first..) {
                    kernel.call(id, output);
                }
            },
        );
    });
}
