//! Lets a job that would not fit in memory say so before it starts.

use meshkiln_scene::Scene;

use crate::Error;

/// Below this many bytes, asking the system what is free takes longer than many jobs do.
const LITTLE: u64 = 1 << 27;
/// The least that a triangle takes in a job that expands instances and builds a tree.
const BYTES_A_TRIANGLE: u64 = 150;

/// What `ulimit -v` or `-d` lets the process have, as batch systems often set them.
#[cfg(target_os = "linux")]
fn process_limit() -> Option<u64> {
    use rustix::process::{Resource, getrlimit};
    [Resource::As, Resource::Data].into_iter().filter_map(|resource| getrlimit(resource).current).min()
}

#[cfg(not(target_os = "linux"))]
fn process_limit() -> Option<u64> {
    None
}

/// The bytes that the system can give, if it says.
pub(crate) fn free_memory() -> Option<u64> {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    let free = Some(system.available_memory() + system.free_swap()).filter(|&free| free > 0);
    // A container's file cache counts as used, though it would be given up.
    let container = system.cgroup_limits().map(|limits| limits.total_memory + limits.free_swap);
    [free, container, process_limit()].into_iter().flatten().min()
}

/// Fails if `needed` bytes, which grow with `option`, are more than the system can give.
pub(crate) fn check_memory(option: &'static str, needed: u64) -> Result<(), Error> {
    let free = (needed > LITTLE).then(free_memory).flatten();
    free.filter(|&free| needed > free).map_or(Ok(()), |free| Err(Error::Memory { option, needed, free }))
}

/// The triangles of `scene` with instances expanded, if they are within the limit and a job has room for them.
pub(crate) fn check_triangles(scene: &Scene) -> Result<u64, Error> {
    let count = scene.check_triangle_limit()?;
    check_memory("", count * BYTES_A_TRIANGLE).map(|()| count)
}
