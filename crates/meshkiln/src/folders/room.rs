//! Shares threads and memory among the files that run side by side.
//!
//! Each gets a pool of its own. In a shared one, a thread that waits for a part of one file would start another.

use std::sync::{Condvar, Mutex};

use rayon::{ThreadPoolBuildError, ThreadPoolBuilder};

pub(super) struct Room {
    threads: usize,
    memory: u64,
    /// Held by the one who is next, so that small files cannot pass a large one for ever.
    queue: Mutex<()>,
    /// The threads and bytes that are not taken.
    free: Mutex<(usize, u64)>,
    freed: Condvar,
}

const UNPOISONED: &str = "nothing that holds the lock panics";

impl Room {
    pub fn new(threads: usize, memory: u64) -> Self {
        let memory = memory.max(1);
        Self {
            threads,
            memory,
            queue: Mutex::new(()),
            free: Mutex::new((threads, memory)),
            freed: Condvar::new(),
        }
    }

    /// Runs `work` once `bytes` are free, or alone if they never will be. It is one of `left` that have yet to end.
    pub fn run<T: Send>(
        &self,
        bytes: u64,
        left: usize,
        work: impl FnOnce() -> T + Send,
    ) -> Result<T, ThreadPoolBuildError> {
        let bytes = bytes.clamp(1, self.memory);
        // What keeps others out by its memory gets the threads that they would have had.
        let side_by_side = left.min((self.memory / bytes) as usize).max(1);
        let threads = (self.threads / side_by_side).max(1);
        {
            let (_next, free) = (self.queue.lock().expect(UNPOISONED), self.free.lock().expect(UNPOISONED));
            let mut free =
                self.freed.wait_while(free, |free| free.0 < threads || free.1 < bytes).expect(UNPOISONED);
            *free = (free.0 - threads, free.1 - bytes);
        }
        let _taken = Taken { room: self, threads, bytes };
        Ok(ThreadPoolBuilder::new().num_threads(threads).build()?.install(work))
    }
}

struct Taken<'a> {
    room: &'a Room,
    threads: usize,
    bytes: u64,
}

impl Drop for Taken<'_> {
    fn drop(&mut self) {
        let mut free = self.room.free.lock().expect(UNPOISONED);
        *free = (free.0 + self.threads, free.1 + self.bytes);
        self.room.freed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU64, Ordering::SeqCst};

    use super::*;

    #[test]
    fn the_budget_holds_and_what_exceeds_it_runs_alone() {
        let (room, held) = (Room::new(4, 100), AtomicU64::new(0));
        let hold = |bytes: u64| {
            let before = held.fetch_add(bytes, SeqCst);
            std::thread::sleep(std::time::Duration::from_millis(2));
            let after = held.fetch_sub(bytes, SeqCst);
            assert!(if bytes > 100 { before == 0 && after == bytes } else { before + bytes <= 100 });
            rayon::current_num_threads()
        };
        std::thread::scope(|scope| {
            for (bytes, threads) in [(10, 1), (40, 2), (45, 2), (60, 4), (250, 4)].repeat(4) {
                let (room, hold) = (&room, &hold);
                scope.spawn(move || assert_eq!(room.run(bytes, 20, || hold(bytes)).unwrap(), threads));
            }
        });
    }
}
