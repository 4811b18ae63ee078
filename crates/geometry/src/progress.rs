use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The job stopped because [`Progress::cancel`] was called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cancelled")]
pub struct Cancelled;

type Listener = dyn Fn(&'static str, f32) + Send + Sync;

/// A running job's line to its caller: progress goes out, cancellation comes in. Clones share both.
#[derive(Clone, Default)]
pub struct Progress {
    listener: Option<Arc<Listener>>,
    cancelled: Arc<AtomicBool>,
}

impl Progress {
    /// Reports to nobody.
    pub fn none() -> Self {
        Self::default()
    }

    /// Calls `listener`, from any thread, with a stage's name and the share of it that is done (0 to 1).
    pub fn new(listener: impl Fn(&'static str, f32) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Arc::new(listener)), ..Self::default() }
    }

    /// Reports to nobody, but is cancelled together with this.
    pub fn silenced(&self) -> Self {
        Self { listener: None, cancelled: self.cancelled.clone() }
    }

    /// Makes the job return [`Cancelled`] at its next report.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Tells the listener how far `stage` has come, and the job whether to stop.
    pub fn report(&self, stage: &'static str, done: f32) -> Result<(), Cancelled> {
        if let Some(listener) = &self.listener {
            listener(stage, done);
        }
        if self.cancelled.load(Ordering::Relaxed) { Err(Cancelled) } else { Ok(()) }
    }
}
