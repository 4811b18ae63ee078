//! A small file may stand for much data, and an allocation that fails ends the process. So readers ask first.

use crate::ReadFault;

/// Less than this is not worth asking for.
const SMALL: usize = 1 << 28;

/// Whether the system would refuse this much memory now.
pub(crate) fn lacks_room(bytes: usize) -> bool {
    bytes > SMALL && std::hint::black_box(Vec::<u8>::new()).try_reserve_exact(bytes).is_err()
}

/// Fails if the system [`lacks_room`].
pub(crate) fn check_room(bytes: usize) -> Result<(), ReadFault> {
    if lacks_room(bytes) { Err(ReadFault::NoRoom { bytes }) } else { Ok(()) }
}
