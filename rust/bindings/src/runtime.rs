//! Runs a kernel: owns the thread pool, the release of the GIL, progress and Ctrl-C.

use std::sync::Mutex;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use cdep_core::{Error, Job, contained};
use pyo3::exceptions::{PyKeyboardInterrupt, PyMemoryError, PyRuntimeError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

pyo3::import_exception!(cdep.errors, InputError);

const POLL: Duration = Duration::from_millis(100);

/// The Python side's `cdep._runtime.Runtime`.
#[derive(FromPyObject)]
pub struct Runtime {
    threads: usize,
    progress: Py<PyAny>,
}

pub fn to_python(error: Error) -> PyErr {
    match error {
        Error::Input(message) => InputError::new_err(message),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        Error::Memory(_) => PyMemoryError::new_err(error.to_string()),
        Error::Panic(_) => PyRuntimeError::new_err(error.to_string()),
    }
}

/// Runs a kernel that is too short for threads or a progress bar, without the GIL.
pub fn briefly<T: Send>(
    py: Python<'_>,
    kernel: impl FnOnce() -> cdep_core::Result<T> + Send,
) -> PyResult<T> {
    py.detach(|| contained(kernel)).map_err(to_python)
}

/// The last pool, and the process that made it. Starting threads would be most of a small
/// study's time. A caller takes the pool out, so two callers never share one.
static IDLE_POOL: Mutex<Option<(u32, ThreadPool)>> = Mutex::new(None);

fn take_pool(threads: usize) -> PyResult<ThreadPool> {
    // Not `lock`: a fork may have happened while another thread held it.
    match IDLE_POOL.try_lock().ok().and_then(|mut idle| idle.take()) {
        // A forked child has none of its parent's threads, so it must not even stop them.
        Some((process, pool)) if process != std::process::id() => std::mem::forget(pool),
        Some((_, pool)) if pool.current_num_threads() == threads => return Ok(pool),
        _ => {}
    }
    let pool = ThreadPoolBuilder::new().num_threads(threads).build();
    pool.map_err(|error| PyRuntimeError::new_err(error.to_string()))
}

fn return_pool(pool: ThreadPool) {
    if let Ok(mut idle) = IDLE_POOL.try_lock() {
        *idle = Some((std::process::id(), pool));
    }
}

impl Runtime {
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        kernel: impl FnOnce(&Job) -> cdep_core::Result<T> + Send,
    ) -> PyResult<T> {
        py.detach(|| {
            let pool = take_pool(self.threads)?;
            let job = &Job::default();
            let (sender, receiver) = channel();
            let outcome = pool.in_place_scope(|scope| {
                scope.spawn(move |_| drop(sender.send(contained(|| kernel(job)))));
                loop {
                    match receiver.recv_timeout(POLL) {
                        Ok(outcome) => return outcome.map_err(to_python),
                        Err(RecvTimeoutError::Timeout) => {
                            self.poll(job).inspect_err(|_| job.cancel())?
                        }
                        Err(gone) => return Err(PyRuntimeError::new_err(gone.to_string())),
                    }
                }
            });
            return_pool(pool);
            outcome
        })
    }

    fn poll(&self, job: &Job) -> PyResult<()> {
        Python::attach(|py| {
            py.check_signals()?;
            self.progress.call1(py, (job.fraction_done(),)).map(drop)
        })
    }
}
