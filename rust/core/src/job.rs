//! What a long kernel shares with its caller: progress, cancellation and errors.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Input(String),
    #[error("interrupted")]
    Interrupted,
    #[error("cannot allocate {} MB. Free some memory, or use fewer workers.", .0.div_ceil(1_000_000))]
    Memory(usize),
    #[error("a kernel failed, which is a bug in cdep: {0}")]
    Panic(String),
}

pub type Result<T> = std::result::Result<T, Error>;

/// Turns a panic, on any of the kernel's threads, into an error.
pub fn contained<T>(kernel: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(kernel)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(panic.downcast_ref::<&str>().copied());
        Err(Error::Panic(message.unwrap_or_default().into()))
    })
}

#[derive(Default)]
pub struct Job {
    cancelled: AtomicBool,
    done: AtomicU64,
    total: AtomicU64,
}

impl Job {
    /// Announces more work, in any unit that `advance` also uses.
    pub fn expect(&self, work: usize) {
        self.total.fetch_add(work as u64, Relaxed);
    }

    /// Records finished work. Kernels call it many times a second, so that Ctrl-C is prompt.
    pub fn advance(&self, work: usize) -> Result<()> {
        self.done.fetch_add(work as u64, Relaxed);
        if self.cancelled.load(Relaxed) {
            return Err(Error::Interrupted);
        }
        Ok(())
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Relaxed);
    }

    pub fn fraction_done(&self) -> f64 {
        (self.done.load(Relaxed) as f64 / self.total.load(Relaxed).max(1) as f64).min(1.0)
    }
}
